"""Start blocks. One that lacks the lowest eigenvector converges to another, without a sign."""

from typing import Any

import numpy as np

from ..backend import Array
from .blocks import add_noise, scale_rows
from .hierarchy import Hierarchy, prolong
from .lobpcg import Preconditioner
from .problem import Problem

STRAY = 0.3
"""How much of each rival to the coarse eigenvectors goes into a start vector, since the coarse
order is only rough. More takes longer to iterate away."""
SUSPECT = 5
"""A vertex of any level that leaks under this many times a wanted coarse μ is such a rival: it
may be part of a dangling cluster that was merged away in pieces."""
SPREAD = 1e3
"""Where eigenvalues differ by more, inverse iteration would make the columns all alike."""


def random_start(problem: Problem, width: int, dtype: Any) -> Array:
    """A block that favours no eigenvector."""
    start = problem.backend.zeros((problem.n, width), dtype)
    add_noise(problem, start, problem.n**-0.5)
    return start


def is_compact(hierarchy: Hierarchy, width: int) -> bool:
    """Whether a block's coarse eigenvalues, and the next one, lie within the factor SPREAD."""
    values = np.maximum(hierarchy.modes.values[: width + 1], 1e-300)
    return bool(np.all(values < SPREAD * values[:1]))


def coarse_start(
    hierarchy: Hierarchy, preconditioner: Preconditioner, dtype: Any, count: int, seed: int
) -> Array:
    """The coarsest eigenvectors, with rivals to the first ``count``, and an inverse iteration."""
    problem, values = hierarchy.finest, np.maximum(hierarchy.modes.values, 1e-300)
    width = preconditioner.input.shape[1]
    if len(values) < width:
        return random_start(problem, width, dtype)
    mixture = np.eye(len(values), width)
    signs = np.random.default_rng(seed % 2**64).choice([-1, 1], mixture[width:].shape)
    mixture[width:] = STRAY * signs * values[:width] / values[width:, None]
    start = problem.backend.asarray(hierarchy.modes.vectors @ mixture, dtype)
    for level in reversed(hierarchy.levels):
        start = prolong([level], start)
        _add_suspects(level.fine, start, float(values[count - 1]), problem.scale)
    if is_compact(hierarchy, width):
        scale_rows(problem.n, problem.mass, start, preconditioner.input)
        preconditioner.apply()
        start[...] = problem.backend.xp.astype(preconditioner.output, dtype, copy=False)
    return start


def _add_suspects(level: Problem, start: Array, value: float, scale: float) -> None:
    xp, leak = level.backend.xp, level.leak
    # A vertex that leaks all that it has is only itself, and no cluster.
    suspected = leak < min(4 * SUSPECT * value, 0.9 * scale)
    if bool(xp.any(suspected)):
        nearness = SUSPECT * value / xp.maximum(leak, SUSPECT * value)
        add_noise(level, start, xp.where(suspected, STRAY * nearness**2, 0.0))
        if level.singular:  # the inverse iteration would blow up the noise's mean
            total = xp.sum(level.mass[:, None] * xp.astype(start, xp.float64, copy=False), axis=0)
            start -= xp.astype(total / level.total_mass, start.dtype)
