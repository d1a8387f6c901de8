"""The multigrid preconditioner: a K-cycle (Notay and Vassilevski, 2008) smoothed by the walk.

Each coarse correction is scaled to minimise the energy. A fixed over-correction is cheaper and
works on meshes, but diverges on real roads and web graphs.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ..backend import Array, Column, block_kernel, record
from .aggregation import Aggregation
from .blocks import scale_rows
from .elimination import Elimination
from .hierarchy import Hierarchy
from .k_cycle import KrylovSteps
from .laplacian import differences
from .lobpcg import Preconditioner
from .problem import Problem
from .smoothing import relax

DAMPING = 0.8
"""Of the Jacobi smoother, which is a walk step. At 1, bipartite graphs would oscillate."""
TWICE_IF_SMALLER = 2.2
"""A level is visited twice if it and those below have this many times fewer entries than the
last such level. Less converges in fewer, dearer cycles."""
MOST_VISITS = 8
"""Bounds the visits to the small levels, which cost launches more than work."""
EIGENVALUE_FLOOR = 1e-15
"""Eigenvalues are inverted as if they were at least this, lest rounding errors be blown up."""

Step = Callable[[], object]


def multigrid_preconditioner(hierarchy: Hierarchy, width: int, dtype: Any) -> Preconditioner:
    finest = hierarchy.finest
    cycle = _KCycle(hierarchy, width, dtype, finest.scale)
    b, x = cycle.block(finest), cycle.block(finest)

    @functools.cache  # a start that is already good enough never needs it
    def launches() -> Callable[[], object]:
        return record(finest.backend, cycle.at(0, b, x, 1, finest.matrix.n_entries))

    return Preconditioner(b, x, lambda: launches()())


class _KCycle:
    """Allocates each level's blocks, and builds the step that solves (L + S)x = b roughly."""

    def __init__(self, hierarchy: Hierarchy, width: int, dtype: Any, scale: float) -> None:
        self._hierarchy, self._width, self._dtype = hierarchy, width, dtype
        self._floor = EIGENVALUE_FLOOR * scale

    def block(self, problem: Problem) -> Array:
        return problem.backend.empty((problem.n, self._width), self._dtype)

    def at(self, depth: int, b: Array, x: Array, visits: int, entries: int) -> Step:
        if depth == len(self._hierarchy.levels):
            return self._dense(b, x)
        level = self._hierarchy.levels[depth]
        coarse_b, coarse_x = self.block(level.coarse), self.block(level.coarse)
        if isinstance(level, Elimination):
            solve = self.at(depth + 1, coarse_b, coarse_x, visits, entries)
            return self._eliminated(level, b, x, coarse_b, coarse_x, solve)
        if depth + 1 == len(self._hierarchy.levels):
            return self._smoothed(level, b, x, coarse_b, coarse_x, self._dense(coarse_b, coarse_x))
        below = sum(lower.fine.matrix.n_entries for lower in self._hierarchy.levels[depth + 1 :])
        twice = below * TWICE_IF_SMALLER <= entries and visits < MOST_VISITS
        if twice:
            visits, entries = 2 * visits, level.coarse.matrix.n_entries
        guess = self.block(level.coarse)
        improve = record(level.fine.backend, self.at(depth + 1, coarse_b, guess, visits, entries))
        solve = KrylovSteps(level.coarse, coarse_b, guess, coarse_x, improve, twice=twice)
        return self._smoothed(level, b, x, coarse_b, coarse_x, solve)

    def _smoothed(
        self, level: Aggregation, b: Array, x: Array, coarse_b: Array, coarse_x: Array, solve: Step
    ) -> Step:
        fine, guess = level.fine, self.block(level.fine)
        step = fine.inverse_diagonal(self._dtype, times=DAMPING, floor=self._floor)

        def run() -> None:
            scale_rows(fine.n, step, b, guess)
            _remainder(fine.n, *fine.operands(guess), b, x)
            level.restrict(x, coarse_b)
            solve()
            _correct(fine.n, level.labels, coarse_x, guess)
            relax(fine.n, *fine.operands(guess), step, 1.0, b, x)

        return run

    def _eliminated(
        self, level: Elimination, b: Array, x: Array, coarse_b: Array, coarse_x: Array, solve: Step
    ) -> Step:
        fine, xp = level.fine, level.fine.backend.xp
        inverse = xp.take(fine.inverse_diagonal(xp.float64, floor=self._floor), level.removed)

        def run() -> None:
            level.restrict(b, coarse_b)
            solve()
            level.substitute(coarse_x, inverse, b, x)

        return run

    def _dense(self, b: Array, x: Array) -> Step:
        problem, modes = self._hierarchy.coarsest, self._hierarchy.modes
        scaled = modes.vectors / ((np.maximum(modes.values, 0) + self._floor) * problem.total_mass)
        inverse = problem.backend.asarray(scaled @ modes.vectors.T)
        return lambda: _multiply(problem.n, inverse, b, x)


@block_kernel
def _remainder(
    i: int,
    c: Column,
    indptr: Array,
    indices: Array,
    weights: Array,
    shift: Array,
    runs: Array,
    fetched: int,
    x: Array,
    b: Array,
    out: Array,
) -> None:
    out[i, c] = b[i, c] - differences(i, c, indptr, indices, weights, shift, runs, fetched, x)


@block_kernel
def _correct(i: int, c: Column, labels: Array, coarse: Array, x: Array) -> None:
    x[i, c] = x[i, c] + coarse[labels[i], c]


@block_kernel
def _multiply(i: int, c: Column, symmetric: Array, b: Array, out: Array) -> None:
    total = b[0, c] * symmetric[0, i]
    for j in range(1, symmetric.shape[0]):
        total += b[j, c] * symmetric[j, i]
    out[i, c] = total
