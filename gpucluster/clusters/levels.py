"""Ever coarser versions of a graph, in which each vertex stands for a set of finer ones."""

from dataclasses import dataclass

import numpy as np

from ..backend import CPU, Array, Backend, Csr, backend_of, int64, kernel, to_host
from ..graph.layout import Layout
from ..graph.rows import group_sums, induced, positions, row_lengths, row_sums
from ..graph.totals import Totals, totals
from ..spectral.aggregation import aggregate
from ..spectral.problem import Problem

FORGETFUL = 0.5
"""Regularised by this share of the mean degree, even a walk on a mesh needs no multigrid."""
ROUNDING = 1e-8
"""A degree that exceeds its row's sum by less than this share does so by rounding alone."""


@dataclass(frozen=True, eq=False)
class Level:
    """A connected graph whose degrees also count the edges inside its vertices."""

    matrix: Csr
    degree: Array
    keys: Array
    counts: Array
    """How many of the graph's own vertices each one here stands for."""
    ends: Array
    """How many ends of the graph's own edges those have."""
    geometric: bool

    @staticmethod
    def of(layout: Layout, seed: int) -> "Level":
        backend, keys = layout.backend, Problem.of(layout, seed=seed).keys
        ends = backend.xp.astype(row_lengths(layout.matrix), backend.xp.float64)
        ones = backend.constant(layout.n, 1.0)
        return Level(layout.matrix, layout.degree, keys, ones, ends, layout.geometric)

    @property
    def n(self) -> int:
        return self.matrix.n_rows

    @property
    def backend(self) -> Backend:
        return backend_of(self.degree)

    def problem(self, regularization: float = 0.0) -> Problem:
        """The walk's eigenproblem, with ``regularization`` added to the graph's own degrees."""
        if not regularization:
            shift = self.backend.constant(self.n, 0.0)
            return Problem(self.matrix, self.degree, shift, self.keys, True, self.geometric)
        xp, shift = self.backend.xp, self.counts * regularization
        local = self.geometric and bool(xp.sum(shift) < FORGETFUL * xp.sum(self.degree))
        return Problem(self.matrix, self.degree + shift, shift, self.keys, False, local)

    def totals(self, labels: Array, k: int) -> Totals:
        return totals(self.matrix, self.degree, labels, k)

    def within(self, mask: Array) -> "Level":
        """The subgraph on a connected set, whose degrees no longer count the edges that leave."""
        xp = self.backend.xp
        rows = xp.astype(xp.nonzero(mask)[0], self.matrix.indices.dtype)
        inside = xp.maximum(self.degree - row_sums(self.matrix), 0.0)
        inside = xp.where(inside > ROUNDING * self.degree, inside, 0.0)
        inside, keys, counts, ends = (
            xp.take(values, rows) for values in (inside, self.keys, self.counts, self.ends)
        )
        matrix = induced(self.matrix, rows)
        degree = row_sums(matrix) + inside if rows.shape[0] > 1 else xp.take(self.degree, rows)
        return Level(matrix, degree, keys, counts, ends, self.geometric)

    def coarser(
        self, labels: Array | None = None, alone: Array | None = None
    ) -> tuple["Level", Array]:
        """The next level, and the vertex there of each one here.

        Unequal labels stay apart, and the vertices of the mask ``alone`` merge with none.
        """
        backend, ties = self.backend, None
        if labels is not None:
            ties = backend.empty(self.matrix.n_entries, backend.xp.float64)
            _inner_weights(self.n, *self.matrix, labels, ties)
        alone = backend.zeros(self.n, backend.xp.bool) if alone is None else alone
        step = aggregate(self.problem(), alone, ties)
        coarse = step.coarse
        matrix = coarse.matrix._replace(weights=_rounded(coarse.matrix.weights))
        counts, ends = (group_sums(step.groups, values) for values in (self.counts, self.ends))
        level = Level(matrix, _rounded(coarse.mass), coarse.keys, counts, ends, self.geometric)
        return level, step.labels

    def canonical(self) -> tuple["Level", np.ndarray]:
        """This level on the host in an order that no backend has a say in, and each row's place."""
        matrix = Csr(*(CPU.adopt(array, self.backend) for array in self.matrix))
        order = np.argsort(to_host(self.keys)).astype(matrix.indices.dtype)
        indptr, indices, weights = induced(matrix, order)
        # A symmetric matrix is its own transpose, whose rows come out in ascending order.
        entries = CPU.group(indices, self.n)[1]
        rows = np.repeat(np.arange(self.n, dtype=indices.dtype), np.diff(indptr))
        matrix = Csr(
            indptr, rows[entries], weights if CPU.is_constant(weights) else weights[entries]
        )
        vectors = self.degree, self.keys, self.counts, self.ends
        degree, keys, counts, ends = (CPU.adopt(v, self.backend)[order] for v in vectors)
        return Level(matrix, degree, keys, counts, ends, self.geometric), positions(order, self.n)


@kernel
def _inner_weights(
    i: int, indptr: Array, indices: Array, weights: Array, labels: Array, out: Array
) -> None:
    for p in range(indptr[i], indptr[i + 1]):
        out[p] = weights[p] * int64(labels[indices[p]] == labels[i])


def _rounded(sums: Array) -> Array:
    """Sums cut to 30 bits, which leaves no trace of the order that a backend added them in."""
    scaled = sums * (2.0**23 + 1)
    return scaled - (scaled - sums)
