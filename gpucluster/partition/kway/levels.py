"""Ever coarser versions of a graph, in which each vertex stands for a set of finer ones."""

from dataclasses import dataclass, replace

import numpy as np

from ...backend import CPU, Array, Backend, Csr, backend_of
from ...graph.rows import group_sums, induced
from ...spectral.aggregation import aggregate
from ...spectral.problem import Problem
from .totals import Totals, totals


@dataclass(frozen=True, eq=False)
class Level:
    """A connected graph whose degrees also count the edges inside its vertices."""

    matrix: Csr
    degree: Array
    keys: Array
    counts: Array
    """How many of the graph's own vertices each one here stands for."""
    geometric: bool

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
        shift = self.counts * regularization
        return Problem(self.matrix, self.degree + shift, shift, self.keys, False, self.geometric)

    def totals(self, labels: Array, k: int) -> Totals:
        return totals(self.matrix, self.degree, labels, k)

    def coarser(self) -> tuple["Level", Array]:
        """The next level, and the vertex there of each one here."""
        step = aggregate(self.problem(), self.backend.zeros(self.n, self.backend.xp.bool))
        coarse, counts = step.coarse, group_sums(step.groups, self.counts)
        matrix = coarse.matrix._replace(weights=_rounded(coarse.matrix.weights))
        return Level(
            matrix, _rounded(coarse.mass), coarse.keys, counts, self.geometric
        ), step.labels

    def on_host(self) -> "Level":
        indptr, indices, weights, degree, keys, counts = (
            CPU.adopt(array, self.backend)
            for array in (*self.matrix, self.degree, self.keys, self.counts)
        )
        return Level(Csr(indptr, indices, weights), degree, keys, counts, self.geometric)

    def canonical(self) -> tuple["Level", np.ndarray]:
        """This level on the host in an order that no backend has a say in, and each row's place."""
        level = self.on_host()
        order = np.argsort(level.keys).astype(level.matrix.indices.dtype)
        indptr, indices, weights = induced(level.matrix, order)
        # A symmetric matrix is its own transpose, whose rows come out in ascending order.
        entries = CPU.group(indices, level.n)[1]
        rows = np.repeat(np.arange(level.n, dtype=indices.dtype), np.diff(indptr))
        weights = weights if CPU.is_constant(weights) else weights[entries]
        arranged = {name: getattr(level, name)[order] for name in ("degree", "keys", "counts")}
        level = replace(level, matrix=Csr(indptr, rows[entries], weights), **arranged)
        return level, np.argsort(order).astype(order.dtype)


def _rounded(sums: Array) -> Array:
    """Sums cut to 30 bits, which leaves no trace of the order that a backend added them in."""
    scaled = sums * (2.0**23 + 1)
    return scaled - (scaled - sums)
