"""Start blocks. One that lacks the lowest eigenvector converges to another, without a sign."""

from typing import Any

import numpy as np

from ..backend import Array
from .blocks import add_noise, scale_rows
from .hierarchy import Hierarchy, prolong
from .lobpcg import Preconditioner
from .problem import Problem

RIVAL_SHARE = 0.3
"""A rival is a vector that may be a lower eigenvector than the coarsest level shows. This much of
each goes into a start vector. More takes longer to iterate away."""
RIVAL_WITHIN = 5
"""A vertex of any level is a rival if its own Rayleigh quotient is under this many times a wanted
coarse μ: it may be part of a loosely attached cluster that was merged away in pieces."""
COMPACT_WITHIN = 1e3
"""Where eigenvalues differ by more, inverse iteration would make the columns all alike."""


def random_start(problem: Problem, width: int, dtype: Any) -> Array:
    """A block that favours no eigenvector."""
    start = problem.backend.zeros((problem.n, width), dtype)
    add_noise(problem, start, problem.n**-0.5)
    return start


def is_compact(hierarchy: Hierarchy, width: int) -> bool:
    """Whether a block's coarse eigenvalues, and the next, lie within COMPACT_WITHIN."""
    values = np.maximum(hierarchy.modes.values[: width + 1], 1e-300)
    return bool(np.all(values < COMPACT_WITHIN * values[:1]))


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
    mixture[width:] = RIVAL_SHARE * signs * values[:width] / values[width:, None]
    start = problem.backend.asarray(hierarchy.modes.vectors @ mixture, dtype)
    for level in reversed(hierarchy.levels):
        start = prolong([level], start)
        _add_rivals(level.fine, start, float(values[count - 1]), problem.scale)
    if is_compact(hierarchy, width):
        scale_rows(problem.n, problem.mass, start, preconditioner.input)
        preconditioner.apply()
        start[...] = problem.backend.xp.astype(preconditioner.output, dtype, copy=False)
    return start


def _add_rivals(level: Problem, start: Array, value: float, scale: float) -> None:
    xp, leak = level.backend.xp, level.leak
    # A vertex with no weight inside it is no cluster.
    rivals = leak < min(4 * RIVAL_WITHIN * value, 0.9 * scale)
    if bool(xp.any(rivals)):
        nearness = RIVAL_WITHIN * value / xp.maximum(leak, RIVAL_WITHIN * value)
        add_noise(level, start, xp.where(rivals, RIVAL_SHARE * nearness**2, 0.0))
        if level.singular:  # the inverse iteration would blow up the noise's mean
            total = xp.sum(level.mass[:, None] * xp.astype(start, xp.float64, copy=False), axis=0)
            start -= xp.astype(total / level.total_mass, start.dtype)
