"""A graph's ever coarser levels, built as they are needed, and the way back up for labels."""

import numpy as np

from ..backend import Array, report
from ..graph.totals import Totals
from .levels import Level
from .search import SHRINK, search
from .votes import vote

LEAST_PER_CLUSTER = 4
"""No level with fewer vertices for each cluster is used."""
THIN, SHORT_ROWS = 0.2, 40
"""Searches serve up to this share of cut weight and this mean row length; votes serve beyond."""
LONG_ROWS = 60
"""A coarse level with longer rows is passed over: a search costs their square, and gains little."""
CROWDED, STALLED = 3, 0.7
"""In a mesh, a vertex with this many times the mean number of neighbours is not merged, unless the
level would then keep this share of its vertices. Merging would blur the edge of a dense set."""


class Pyramid:
    def __init__(self, finest: Level, *, mesh: bool = False) -> None:
        self._levels, self._mesh = [finest], mesh
        self._parents: list[Array] = []
        """For each level but the last, the vertex on the next one of each of its own."""

    def __getitem__(self, depth: int) -> Level:
        return self._levels[depth]

    def reaches(self, depth: int, k: int) -> bool:
        """Whether the level at this depth, which is built if need be, has room for k clusters."""
        if depth == len(self._levels) and self._levels[-1].n > LEAST_PER_CLUSTER * k:
            report("Coarsening")
            level, parents = self._coarser(self._levels[-1])
            self._levels.append(level)
            self._parents.append(parents)
        return depth < len(self._levels) and self[depth].n >= LEAST_PER_CLUSTER * k

    def _coarser(self, level: Level) -> tuple[Level, Array]:
        if self._mesh:
            usual = self[0].matrix.n_entries / self[0].n
            coarse, parents = level.coarser(alone=level.ends > CROWDED * usual * level.counts)
            if coarse.n < STALLED * level.n:
                return coarse, parents
        return level.coarser()

    def is_thin(self, sums: Totals) -> bool:
        """Whether the boundaries of clusters with these totals are for searches to refine."""
        if not self[0].geometric or self[0].matrix.n_entries > SHORT_ROWS * self[0].n:
            return False
        return bool(sums.cuts.sum() < (THIN - 1e-9) * sums.volumes.sum())

    def improved(self, level: Level, labels: Array, k: int) -> Array:
        """Labels of one level after refinement, if that lowers their normalized cut."""
        sums = level.totals(labels, k)
        moved, found = (search if self.is_thin(sums) else vote)(level, labels, k)
        return moved if found.normalized_cut < sums.normalized_cut * (1 - 1e-9) else labels

    def refined(self, labels: Array, k: int, start: int, floors: np.ndarray | None = None) -> Array:
        """Labels carried from the depth ``start`` to the finest level, and improved on each.

        No search takes a cluster under its volume in ``floors``, by default a share of its first.
        """
        if start == 0:
            return labels
        sums = self[start].totals(labels, k)
        thin = self.is_thin(sums)
        floors = SHRINK * sums.volumes if floors is None else floors
        for depth in reversed(range(start)):
            report("Refining", 1 - (depth + 1) / start)
            level = self[depth]
            labels = level.backend.xp.take(labels, self._parents[depth])
            if not thin:
                labels, _ = vote(level, labels, k)
            elif level.matrix.n_entries <= LONG_ROWS * level.n:
                labels, _ = search(level, labels, k, floors)
        return labels
