"""The working copy of a graph: the same rows, in the order that is quickest to compute on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..backend import Array, Backend, Csr, backend_of, int64, kernel, mix, search_order, to_host
from .components import Components, connected_components
from .core import Graph
from .rows import induced, positions, row_lengths, row_sums
from .rules import weight_range

RENUMBER_FROM = 20_000
"""Smaller graphs fit in the cache in any order."""
SHORT_ROWS = 12
"""Where no order keeps neighbours close, rows of a lower mean length are still worth sorting."""
SORTED_FROM = 4_000
"""On fewer rows, sorting them by length costs more than it saves."""
WINDOW = 8192
"""Rows are sorted by length within windows this long, so that loops end predictably. Longer
windows scatter the reads again."""
LONG_ROW = 255
"""Rows at least this long sort as equals."""

PROBE_STARTS, PROBE_WALKERS, PROBE_STEPS = 5, 192, 24
PROBE_EXCESS = 30
"""A graph is geometric if its walkers meet this many times as often as mixed ones would."""


@dataclass(frozen=True, eq=False)
class Layout:
    """A graph's rows as the solver and the sweep see them, in one order on every backend."""

    matrix: Csr
    degree: Array
    ids: Array
    """The graph's own row number for each row here."""
    geometric: bool = False
    """Whether walks stay near their start, as on a mesh, and unlike on a social graph."""
    renumbered: bool = False

    @property
    def backend(self) -> Backend:
        return backend_of(self.degree)

    @property
    def n(self) -> int:
        return self.matrix.n_rows

    @cached_property
    def position(self) -> Array:
        """The row here of each of the graph's own rows."""
        return positions(self.ids, self.n) if self.renumbered else self.ids

    @cached_property
    def lightest(self) -> float:
        """The least weight of an edge."""
        return weight_range(self.matrix.weights)[0]

    def restore(self, values: Array) -> Array:
        """Values by row here, put in the graph's own order."""
        return self.backend.xp.take(values, self.position, axis=0) if self.renumbered else values

    def arrange(self, values: Array) -> Array:
        """Values in the graph's own order, put in the order here."""
        return self.backend.xp.take(values, self.ids, axis=0) if self.renumbered else values

    @cached_property
    def components(self) -> Components:
        """Numbered in the order of the rows here."""
        return connected_components(self.matrix)

    def largest_components(self, limit: int) -> list[Array]:
        """Masks of the components of most volume, largest first. Isolated vertices are in none."""
        labels, count = self.components.labels, self.components.count
        if count == 1:
            return [self.degree > 0]
        in_order = to_host(self.restore(labels))
        volumes = np.bincount(in_order, to_host(self.restore(self.degree)), count)
        first_vertex = np.empty(count, np.int64)
        first_vertex[in_order[::-1]] = np.arange(self.n)[::-1]
        ranked = np.lexsort((first_vertex, -volumes))[:limit]
        return [labels == int(label) for label in ranked if volumes[label] > 0]

    def restricted(self, mask: Array) -> "Layout":
        """The layout of the subgraph on some whole components, with its rows in the same order."""
        xp, index = self.backend.xp, self.ids.dtype
        rows = xp.astype(xp.nonzero(mask)[0], index)
        if rows.shape[0] == self.n:
            return self
        number = xp.cumulative_sum(xp.astype(self.restore(mask), index), dtype=index) - 1
        ids = xp.take(number, xp.take(self.ids, rows))
        matrix, degree = induced(self.matrix, rows), xp.take(self.degree, rows)
        return Layout(matrix, degree, ids, self.geometric, self.renumbered)


def plain_layout(graph: Graph, *, geometric: bool = False) -> Layout:
    """The graph's rows as they are, for work that visits them only once or twice."""
    ids = graph.home.arange(graph.n_vertices, graph.adjacency.indices.dtype)
    return Layout(graph.adjacency, graph.degree, ids, geometric)


def fast_layout(graph: Graph) -> Layout:
    """The graph's rows, renumbered so that neighbours lie close, where that pays."""
    n, matrix = graph.n_vertices, graph.adjacency
    geometric = is_geometric(matrix)
    pays = n >= RENUMBER_FROM and (geometric or matrix.n_entries < SHORT_ROWS * n)
    if not (pays and matrix.n_entries) or _is_lattice(matrix):
        return plain_layout(graph, geometric=geometric)
    xp, lengths = graph.home.xp, row_lengths(matrix)
    if geometric:
        order = search_order(matrix)
        ids = xp.take(order, _by_length(xp.take(lengths, order)))
    else:
        ids = _by_length(lengths)
    matrix = induced(matrix, ids)
    degree = row_sums(matrix) if graph.loops is None else xp.take(graph.degree, ids)
    return Layout(matrix, degree, ids, geometric, renumbered=True)


def predictable_order(lengths: Array) -> Array | None:
    """An order of a coarse level's rows that groups equal lengths, or None if none would pay."""
    return _by_length(lengths) if lengths.shape[0] >= SORTED_FROM else None


def _by_length(lengths: Array) -> Array:
    """The rows, sorted by their lengths within each window."""
    backend, n = backend_of(lengths), lengths.shape[0]
    keys = backend.empty(n, lengths.dtype)
    _window_and_length(n, lengths, keys)
    return backend.group(keys, (n // WINDOW + 1) * (LONG_ROW + 1))[1]


@kernel
def _window_and_length(i: int, lengths: Array, out: Array) -> None:
    out[i] = i // WINDOW * (LONG_ROW + 1) + min(int64(lengths[i]), LONG_ROW)


def _is_lattice(matrix: Csr) -> bool:
    """Whether most rows are the row before them shifted by one, which no order improves on."""
    backend = backend_of(matrix.indptr)

    def sample(array: Array, places: np.ndarray) -> np.ndarray:
        places = np.minimum(places, array.shape[0] - 1).astype(np.int64)
        return to_host(backend.xp.take(array, backend.asarray(places.ravel()))).reshape(
            places.shape
        )

    rows = np.arange(0, matrix.n_rows - 1, matrix.n_rows // 199)
    start, middle, end = sample(matrix.indptr, np.add.outer(range(3), rows))
    first, second = sample(matrix.indices, np.stack([start, middle]))
    return bool(np.mean((middle - start == end - middle) & (second - first == 1)) > 0.8)


@kernel
def _wander(t: int, indptr: Array, indices: Array, out: Array) -> None:
    i = int64(indices[int64(mix(t // PROBE_WALKERS) % np.uint64(indices.shape[0]))])
    for step in range(PROBE_STEPS):
        start = int64(indptr[i])
        choice = mix((t + 1) * PROBE_STEPS + step) % np.uint64(indptr[i + 1] - start)
        i = int64(indices[start + int64(choice)])
    out[t, 0] = i
    out[t, 1] = indptr[i + 1] - indptr[i]


def is_geometric(matrix: Csr) -> bool:
    """Whether walkers from one vertex still meet after a few steps. It only steers the speed."""
    if matrix.n_entries == 0 or matrix.n_rows < PROBE_EXCESS * PROBE_STEPS:
        return False  # walkers that stay within their steps' reach would fill too much of it
    backend = backend_of(matrix.indptr)
    out = backend.empty((PROBE_STARTS * PROBE_WALKERS, 2), backend.xp.int64)
    _wander(out.shape[0], matrix.indptr, matrix.indices, out)
    ends, lengths = to_host(out).T.reshape(2, PROBE_STARTS, PROBE_WALKERS)
    meetings = (ends[:, :, None] == ends[:, None, :]).sum(axis=2) - 1
    # Mixed walkers meet at a vertex in proportion to its degree.
    excess = (meetings / lengths).mean(axis=1) * matrix.n_entries / PROBE_WALKERS
    return bool(np.median(excess) > PROBE_EXCESS)
