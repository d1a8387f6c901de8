"""One level of a multilevel hierarchy: a graph whose vertices may each stand for many."""

import math
from dataclasses import dataclass
from functools import cached_property

from ..backend import (
    CPU,
    Array,
    Backend,
    Csr,
    RowWork,
    atomic_add,
    backend_of,
    int64,
    kernel,
)
from ..graph import Graph
from ..graph.rows import row_lengths, row_sums

FIXED_POINT_BITS = 51
"""Weights are scaled to whole numbers whose sum has at most this many bits. A float64 holds such
sums exactly, so they do not depend on the order in which a device adds them."""
HOST_ENTRIES = 40_000
"""A level with fewer entries and vertices is worked on by the host, which is quicker at it."""


@dataclass(frozen=True, eq=False)
class Level:
    """A graph as symmetric CSR rows without a diagonal, and a weight for each vertex."""

    matrix: Csr
    vertex_weight: Array
    degree: Array | None = None
    """Each vertex's volume, where ``vertex_weight`` is something else, such as a count."""

    @property
    def volume(self) -> Array:
        """Each vertex's share of a conductance's denominator."""
        return self.vertex_weight if self.degree is None else self.degree

    @property
    def weights(self) -> tuple[Array, ...]:
        """The one or two weights of the vertices."""
        return (self.vertex_weight,) if self.degree is None else (self.vertex_weight, self.degree)

    @property
    def n(self) -> int:
        return self.matrix.n_rows

    @property
    def backend(self) -> Backend:
        return backend_of(self.vertex_weight)

    @cached_property
    def work(self) -> RowWork:
        """The rows, with the scratch that entry and tally kernels need."""
        return RowWork(self.matrix)

    @cached_property
    def total_weight(self) -> float:
        """The sum of the vertex weights."""
        return float(self.backend.xp.sum(self.vertex_weight))

    @cached_property
    def edge_weight(self) -> float:
        """The mean weight of an edge."""
        weights, count = self.matrix.weights, self.matrix.n_entries
        if count and self.backend.is_constant(weights):
            return float(weights[0])
        return float(self.backend.xp.sum(weights)) / max(count, 1)

    def entries_at(self, mask: Array) -> int:
        """How many entries the rows of a mask have."""
        xp, indptr = self.backend.xp, self.matrix.indptr
        rows = xp.astype(xp.nonzero(mask)[0], indptr.dtype)
        return int(xp.sum(xp.take(indptr, rows + 1) - xp.take(indptr, rows)))

    def sum_by_label(self, values: Array, labels: Array, k: int) -> Array:
        """The sum of the vertices' whole ``values`` for each of k labels, as int64."""
        totals = self.backend.zeros(k, self.backend.xp.int64)
        _add_by_label(self.n, values, labels, totals)
        return totals

    def rows_by_label(self, rows: Array, labels: Array, k: int) -> Csr:
        """k empty rows and then these, with the entries of equal label added up into one column.

        Starting at k keeps a row from losing its column for a label under k as the diagonal.
        """
        backend = self.backend
        offsets = backend.zeros(k + rows.shape[0] + 1, rows.dtype)
        offsets[k:] = backend.arange(rows.shape[0] + 1, rows.dtype)
        return backend.contract(self.matrix, labels, (offsets, rows))

    def contracted(self, labels: Array, k: int) -> "Level":
        """The quotient graph, whose vertex c stands for the vertices with label c.

        Its rows are the Galerkin product PᵀAP without the diagonal, where P is the labels'
        indicator.
        """
        backend = self.backend
        matrix = backend.contract(self.matrix, labels, backend.group(labels, k))
        sums = (self.sum_by_label(values, labels, k) for values in self.weights)
        coarse = Level(matrix, *(backend.xp.astype(values, backend.xp.float64) for values in sums))
        return coarse.on(CPU) if matrix.n_entries + k < HOST_ENTRIES else coarse

    def on(self, backend: Backend) -> "Level":
        """This level on a backend. It is copied only once."""
        home, copies = self.backend, self.__dict__.setdefault("copies", {})
        if home is not backend and backend not in copies:
            matrix = Csr(*(backend.adopt(array, home) for array in self.matrix))
            copies[backend] = Level(matrix, *(backend.adopt(w, home) for w in self.weights))
        return copies.get(backend, self)


def finest_level(graph: Graph, vertex_weight: Array | None = None) -> Level:
    """A graph with its weights in fixed point. Vertices weigh their degrees, unless given."""
    return fixed_point_level(graph.adjacency, graph.loops, vertex_weight)


def fixed_point_level(rows: Csr, loops: Array | None, vertex_weight: Array | None = None) -> Level:
    """The finest level of these rows and self-loops, with the weights scaled to whole numbers."""
    backend, (indptr, indices, weights) = backend_of(rows.indptr), rows
    xp = backend.xp
    if loops is None and backend.is_constant(weights):
        unit = 2.0 ** (FIXED_POINT_BITS - indices.shape[0].bit_length())
        matrix = Csr(indptr, indices, backend.constant(indices.shape[0], unit))
        if vertex_weight is None:
            vertex_weight = xp.astype(row_lengths(matrix), xp.float64) * unit
        return Level(matrix, vertex_weight)
    whole = fixed_point(weights if loops is None else xp.concat([weights, loops]))
    matrix = Csr(indptr, indices, whole[: indices.shape[0]])
    if vertex_weight is None:
        vertex_weight = row_sums(matrix)
        if loops is not None:
            vertex_weight += whole[indices.shape[0] :]
    return Level(matrix, vertex_weight)


def fixed_point(values: Array) -> Array:
    """Values times a power of two, rounded to whole numbers. Positive ones stay positive."""
    backend = backend_of(values)
    xp, count = backend.xp, values.shape[0]
    out = backend.empty(count, xp.float64)
    power = FIXED_POINT_BITS - math.frexp(float(xp.max(values)))[1] - count.bit_length()
    _round(count, values, 2.0**power, out)
    # That scale allowed for every value being the largest. If few are that large, there is room.
    spare = FIXED_POINT_BITS - int(xp.sum(out)).bit_length() - 1
    if spare > 8:
        _round(count, values, 2.0 ** (power + spare), out)
    return out


def renumbered(labels: Array, bound: int) -> tuple[Array, int]:
    """Labels below ``bound``, numbered from 0 without gaps in the same order, and their count."""
    backend = backend_of(labels)
    used = backend.zeros(bound, labels.dtype)
    _mark_used(labels.shape[0], labels, used)
    numbers = backend.offsets(used, labels.dtype)
    return backend.xp.take(numbers, labels), int(numbers[-1])


@kernel
def _round(p: int, values: Array, scale: float, out: Array) -> None:
    """Scale and round a value, but never a positive one to 0."""
    out[p] = max(int64(values[p] * scale + 0.5), int64(values[p] > 0))


@kernel
def scatter(q: int, places: Array, values: Array, out: Array) -> None:
    """out[places] = values, which the array API lacks."""
    out[places[q]] = values[q]


@kernel
def _add_by_label(i: int, values: Array, labels: Array, totals: Array) -> None:
    atomic_add(totals, labels[i], int64(values[i]))


@kernel
def _mark_used(i: int, labels: Array, used: Array) -> None:
    used[labels[i]] = 1
