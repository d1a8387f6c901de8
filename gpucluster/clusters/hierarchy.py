"""Clusterings that nest, for every k, from one run."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from ..backend import CPU, Array, Csr, Progress, backend_of, report, session_notes, to_host
from ..errors import InputError
from ..graph import Graph, borrow_graph
from ..graph.arrays import device_of
from ..graph.result import Result
from ..graph.rows import positions
from ..graph.totals import Totals, add_up, totals
from ..multilevel import Partition, coarsened, finest_level, small_clusters
from ..spectral.settings import Settings
from ..text import printable
from .communities import Communities, checked_resolution
from .louvain import louvain
from .paris import cut_tree, paris

FEWEST_GROUPS = 1_000
"""A graph is contracted to no fewer groups than this before they are merged one by one."""
SHOWN_RESOLUTIONS = (0.01, 0.1, 1.0, 10.0)
"""The summary gives the number of clusters at each of these."""


def hierarchy(
    graph: Any,
    *,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> "Hierarchy":
    """A tree of nested clusterings, whose level at resolution 1 is close to :func:`communities`.

    Each community is divided into small, tightly knit groups. These are then merged two at a time,
    in the order of the resolution at which they would join (Paris: Bonald et al., 2018).
    """
    seed = Settings(seed=seed).seed
    graph = borrow_graph(graph, threads=threads)
    graph.require_edges()

    def job(moved: Graph) -> Hierarchy:
        level = finest_level(moved)
        leaves, groups = _finest_groups(louvain(level, 1.0, seed), seed)
        report("Merging")
        linkage, joined = paris(groups.on(CPU))
        home, count = moved.home, groups.level.n
        if home.is_constant(level.matrix.weights):  # then fixed point has lost nothing
            between = groups.level.matrix
            unit = float(moved.adjacency.weights[0]) / level.edge_weight
            between = between._replace(weights=between.weights * unit)
        else:
            between = home.contract(moved.adjacency, leaves, home.group(leaves, count))
        return Hierarchy(
            graph=graph,
            leaves=graph.deliver(leaves),
            linkage=linkage,
            n_leaves=count,
            n_components=count - joined,
            backend=home.name,
            notes=(*graph.notes, *session_notes()),
            _between=Csr(*map(to_host, between)),
            _sums=np.array(add_up(leaves, count, moved.degree, moved.degree)[:2]),
            _loads=to_host(groups.level.vertex_weight),
        )

    return graph.compute(job, backend=backend, threads=threads, progress=progress)


def _finest_groups(found: Partition, seed: int) -> tuple[Array, Partition]:
    """Each vertex's group within its community, and the communities of the groups."""

    def coarsen(parts: Partition) -> Partition | None:
        heaviest = found.level.total_weight / FEWEST_GROUPS
        while parts.level.n > 2 * FEWEST_GROUPS and (
            groups := small_clusters(parts, heaviest, seed)
        ):
            if groups.k >= FEWEST_GROUPS:
                return groups
            heaviest /= 3  # hubs hold much of the weight, and so leave fewer groups for the rest
        return None

    finer, coarsest = coarsened(found, coarsen)
    leaves = Partition.singletons(coarsest.level)
    while finer:
        leaves = leaves.projected(*finer.pop())
    return leaves.labels, coarsest


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Hierarchy(Result):
    """A binary tree over the finest groups of a graph's vertices."""

    graph: Graph
    leaves: Array
    """Each vertex's finest group, in the order of ``graph.names``."""
    linkage: np.ndarray
    """SciPy's linkage matrix over those groups. A height is the inverse of a resolution."""
    n_leaves: int
    n_components: int
    """Of the graph. The last merges join them, at a height that stands for infinity."""
    backend: str
    notes: tuple[str, ...] = ()
    _between: Csr
    """The graph of the groups, with its true weights."""
    _sums: np.ndarray
    """A row of the groups' sizes, and one of their volumes."""
    _loads: np.ndarray
    """Their volumes in fixed point, which order the clusters alike on every backend."""

    def clusters(self, k: int) -> Communities:
        """The k clusters, numbered by falling volume. Each lies within one of those for k − 1."""
        if isinstance(k, bool) or not isinstance(k, Integral) or not 1 <= k <= self.n_leaves:
            raise InputError(
                f"k must be a whole number from 1 to the {self.n_leaves:,} finest groups, "
                f"not {k!r}."
            )
        return self._level(int(k), None)

    def at(self, resolution: float) -> Communities:
        """The clusters after each merge that raises the modularity at this resolution."""
        resolution = checked_resolution(resolution)
        return self._level(self._count_at(resolution), resolution)

    def _count_at(self, resolution: float) -> int:
        heights = self.linkage[: self.n_leaves - self.n_components, 2]
        with np.errstate(over="ignore"):
            return self.n_leaves - int(np.count_nonzero(heights * resolution <= 1))

    def _level(self, k: int, resolution: float | None) -> Communities:
        """The clustering before the last k − 1 merges, measured on the graph of the groups."""
        n, (sizes, volumes) = self.n_leaves, self._sums
        top = np.arange(2 * n)
        cut_tree(self.linkage[:, :2].astype(np.int64), n - k, top)
        merged = np.unique_inverse(top[:n]).inverse_indices
        order = np.argsort(-np.bincount(merged, self._loads), stable=True)
        merged = positions(order, k)[merged].astype(self._between.indices.dtype)
        _, volumes, cuts = totals(self._between, volumes, merged + 1, k + 1)
        sums = Totals(np.bincount(merged + 1, sizes), volumes, cuts)
        with device_of(self.leaves):
            home = backend_of(self.leaves)
            labels = home.xp.take(home.asarray(merged), self.leaves)
        known = {"resolution": resolution, "backend": self.backend}
        return Communities.of(self.graph, labels, sums, **known)

    def _details(self) -> dict[str, Any]:
        return {"linkage": self.linkage}

    def __repr__(self) -> str:
        lines = [
            f"A hierarchy of {self.n_leaves:,} groups of {self.graph.n_vertices:,} vertices",
            f"backend         {self.backend}",
            f"{'resolution':>10} {'clusters':>12}",
            *(f"{value:>10g} {self._count_at(value):>12,}" for value in SHOWN_RESOLUTIONS),
        ]
        return printable("\n  ".join([*lines, *self.notes]))
