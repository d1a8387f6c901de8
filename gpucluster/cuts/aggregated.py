"""Ever coarser versions of a graph, in which each vertex stands for a set of finer ones."""

from dataclasses import dataclass

import numpy as np

from ..backend import CPU, Array, Backend, Csr, backend_of, to_host
from ..graph.layout import Layout
from ..graph.rows import group_sums, induced, positions, row_lengths
from ..spectral.aggregation import aggregate
from ..spectral.problem import Problem

FRINGE = 0.02
"""The least share of a ragged graph's vertices that have few neighbours. kNN graphs have none."""
UNEVEN = 0.75
"""From this standard deviation of the row lengths, over their mean, a graph has hubs."""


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

    def coarser(self) -> tuple["Level", Array]:
        """The next level, and the vertex there of each one here."""
        backend, shift = self.backend, self.backend.constant(self.n, 0.0)
        problem = Problem(self.matrix, self.degree, shift, self.keys, True, self.geometric)
        step = aggregate(problem, backend.zeros(self.n, backend.xp.bool))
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


def is_ragged(level: Level) -> bool:
    """Whether poorly attached vertices hang on a core that has hubs or mixes quickly."""
    xp, mean = level.backend.xp, level.matrix.n_entries / level.n
    few = xp.astype(level.ends <= max(2.0, mean / 4), xp.float64)
    fringe, squares = to_host(xp.stack([xp.mean(few), xp.mean(level.ends**2)]))
    return bool(fringe >= FRINGE and (not level.geometric or squares > (1 + UNEVEN**2) * mean**2))


def _rounded(sums: Array) -> Array:
    """Sums cut to 30 bits, which leaves no trace of the order that a backend added them in."""
    scaled = sums * (2.0**23 + 1)
    return scaled - (scaled - sums)
