"""Start blocks. One that lacks the lowest eigenvector converges to another, without a sign."""

from typing import Any

import numpy as np

from ..backend import Array
from .aggregation import Aggregation
from .blocks import add_noise, scale_rows
from .elimination import Elimination
from .hierarchy import Hierarchy, prolong
from .lobpcg import Preconditioner
from .problem import Problem

STRAY = 0.3
"""How much of each rival to the coarse eigenvectors goes into a start vector, since the coarse
order is only rough. More takes longer to iterate away."""
SUSPECT = 5
"""A vertex of any level that leaks under this many times a wanted coarse μ is such a rival: it
may be part of a dangling cluster that was merged away in pieces."""
BURIED = 2
"""A suspect is buried in an aggregate that leaks this many times more. The cycle may then see far
too high a μ in it, so that an inverse iteration would damp it in the start."""
SPREAD = 1e3
"""Where eigenvalues differ by more, inverse iteration would make the columns all alike."""


def random_start(problem: Problem, width: int, dtype: Any) -> Array:
    """A block that favours no eigenvector."""
    start = problem.backend.zeros((problem.n, width), dtype)
    add_noise(problem, start, problem.n**-0.5)
    return start


def coarse_start(
    hierarchy: Hierarchy, preconditioner: Preconditioner, count: int, seed: int
) -> Array:
    """The coarsest eigenvectors, with rivals to the first ``count``, and an inverse iteration."""
    problem, values = hierarchy.finest, np.maximum(hierarchy.modes.values, 1e-300)
    width, dtype = preconditioner.input.shape[1], preconditioner.input.dtype
    if len(values) < width:
        return random_start(problem, width, dtype)
    mixture = np.eye(len(values), width)
    signs = np.random.default_rng(seed % 2**64).choice([-1, 1], mixture[width:].shape)
    mixture[width:] = STRAY * signs * values[:width] / values[width:, None]
    start = problem.backend.asarray(hierarchy.modes.vectors @ mixture, dtype)
    buried = False
    for level in reversed(hierarchy.levels):
        start = prolong([level], start)
        buried |= _add_suspects(level, start, float(values[count - 1]), problem.scale)
    if not buried and values[: width + 1][-1] < SPREAD * values[0]:
        scale_rows(problem.n, problem.mass, start, preconditioner.input)
        preconditioner.apply()
        start[...] = preconditioner.output
    return start


def _add_suspects(
    level: Aggregation | Elimination, start: Array, value: float, scale: float
) -> bool:
    """Returns whether the next level buries any of them."""
    xp, leak = level.fine.backend.xp, level.fine.leak
    # A vertex that leaks all that it has is only itself, and no cluster.
    suspected = leak < min(4 * SUSPECT * value, 0.9 * scale)
    if not bool(xp.any(suspected)):
        return False
    nearness = SUSPECT * value / xp.maximum(leak, SUSPECT * value)
    add_noise(level.fine, start, xp.where(suspected, STRAY * nearness**2, 0.0))
    if not isinstance(level, Aggregation):
        return False
    return bool(xp.any(suspected & (xp.take(level.coarse.leak, level.labels) > BURIED * leak)))
