"""A label for each vertex of a level, with the totals that objectives are made of."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..backend import CPU, Array, Backend, Marks, entry_kernel, int64, kernel, to_host
from ..graph.components import connected_components
from ..graph.rows import positions
from .level import Level, renumbered, scatter


@dataclass(frozen=True, eq=False)
class Partition:
    """The engine's working state: a label for each vertex of one level, balanced or not.

    Communities, clusters to contract and the two sides of a cut are all held as one. Users never
    see it: the public ``partition`` returns ``Parts``. Its arrays are on its level's backend, and
    are never changed.
    """

    level: Level
    labels: Array
    k: int
    """The labels are below this. A part may be empty."""
    coarser: "tuple[Partition, Array] | None" = None
    """The partition that this one was projected from, and the vertex there of each one here."""
    cover: Array | None = None
    """Rows that hold an end of every edge between parts. No others need be read to find those."""

    @staticmethod
    def whole(level: Level) -> "Partition":
        """All vertices in one part."""
        return Partition(level, level.backend.zeros(level.n, level.matrix.indices.dtype), 1)

    @staticmethod
    def singletons(level: Level) -> "Partition":
        """A part for each vertex."""
        return Partition(level, level.backend.arange(level.n, level.matrix.indices.dtype), level.n)

    @cached_property
    def loads(self) -> Array:
        """Each part's total vertex weight, as int64."""
        if self.coarser:
            coarse = self.coarser[0]
            return self.level.backend.adopt(coarse.loads, coarse.level.backend)
        return self.level.sum_by_label(self.level.vertex_weight, self.labels, self.k)

    @cached_property
    def volumes(self) -> Array:
        """Each part's volume, as int64."""
        level = self.level
        if level.degree is None:
            return self.loads
        return level.sum_by_label(level.degree, self.labels, self.k)

    @cached_property
    def host_totals(self) -> np.ndarray:
        """The loads and the volumes, as two rows on the host."""
        return to_host(self.level.backend.xp.stack([self.loads, self.volumes]))

    def with_totals(self, cut: int, loads: list[int], volumes: list[int]) -> "Partition":
        """This partition, told what it would otherwise need a pass over the level for."""
        totals = np.array([loads, volumes], np.int64)
        loads, volumes = map(self.level.backend.asarray, totals)
        vars(self).update(cut=cut, host_totals=totals, loads=loads, volumes=volumes)
        return self

    @cached_property
    def leaving(self) -> Array:
        """Each vertex's edge weight to other parts than its own, as int64."""
        level = self.level
        out = level.backend.zeros(level.n, level.backend.xp.int64)
        known = self.coarser or self.cover is not None
        rows = self.boundary() if known else level.work.everywhere
        _crossing_weight(level.work, rows, out, self.labels)
        return out

    @cached_property
    def boundary_entries(self) -> int:
        """How many entries the vertices with an edge to another part have."""
        return self.level.entries_at(self.leaving > 0)

    @cached_property
    def cut(self) -> int:
        """The weight of the edges between parts."""
        if self.coarser:
            return self.coarser[0].cut
        return int(self.level.backend.xp.sum(self.leaving)) // 2

    def boundary(self) -> Marks:
        """New marks on every vertex with an edge to another part, and perhaps on some more."""
        backend, n = self.level.backend, self.level.n
        marks = Marks.none(backend, n)
        if self.coarser:
            coarse, parents = self.coarser
            _mark_children(
                n, backend.adopt(coarse.leaving, coarse.level.backend), parents, marks[0]
            )
        elif self.cover is not None:
            covered, cover = Marks.none(backend, n), self.cover
            scatter(
                cover.shape[0], cover, backend.full(cover.shape, 1, backend.xp.uint8), covered[0]
            )
            _mark_ends(self.level.work, covered, covered.chosen[:0], self.labels, marks.values)
        else:
            marks.values[:n] = backend.xp.astype(self.leaving > 0, backend.xp.uint8)
        return marks

    def compact(self) -> "Partition":
        """The same parts in the same order, numbered without gaps."""
        return Partition(self.level, *renumbered(self.labels, self.k))

    def connected(self) -> "Partition":
        """Each part's connected components, as parts of their own."""
        components = connected_components(self.level.matrix, (self.labels, self.k))
        return Partition(self.level, components.labels, components.count)

    def by_falling_load(self) -> "Partition":
        """The same parts, numbered from the heaviest."""
        xp = self.level.backend.xp
        order = xp.astype(xp.argsort(-self.loads, stable=True), self.labels.dtype)
        return Partition(self.level, xp.take(positions(order, self.k), self.labels), self.k)

    def contracted(self, coarse: Level, parents: Array) -> "Partition":
        """This partition on a coarser level, each of whose vertices lies within one part."""
        backend = self.level.backend
        if self.k == 1:
            return Partition.whole(coarse)
        labels = backend.empty(coarse.n, self.labels.dtype)
        scatter(self.level.n, parents, self.labels, labels)
        return Partition(coarse, coarse.backend.adopt(labels, backend), self.k)

    def projected(self, fine: Level, parents: Array) -> "Partition":
        """This partition on a finer level, whose vertex i is part of vertex ``parents[i]`` here."""
        labels = fine.backend.adopt(self.labels, self.level.backend)
        return Partition(fine, fine.backend.xp.take(labels, parents), self.k, (self, parents))

    def with_labels(self, labels: np.ndarray) -> "Partition":
        """The partition of this level, on its backend, under labels from the host."""
        return Partition(self.level, self.level.backend.adopt(labels, CPU), self.k)

    def on(self, backend: Backend) -> "Partition":
        home = self.level.backend
        if home is backend:
            return self
        return Partition(self.level.on(backend), backend.adopt(self.labels, home), self.k)


@entry_kernel
def _crossing_weight(i: int, j: int, weight: int, labels: Array) -> int:
    """Summed over a row, this is the vertex's edge weight to other parts."""
    return weight * int64(labels[j] != labels[i])


@entry_kernel
def _mark_ends(i: int, j: int, weight: int, labels: Array, marks: Array) -> int:
    """Mark both ends of an edge between parts."""
    if labels[j] != labels[i]:
        marks[i] = True
        marks[j] = True
    return int64(0)


@kernel
def _mark_children(i: int, leaving: Array, parents: Array, marks: Array) -> None:
    """Mark a vertex if the coarse vertex that holds it is on the boundary."""
    marks[i] = leaving[parents[i]] > 0
