"""Start blocks. One that lacks the lowest eigenvector converges to another, without a sign."""

from typing import Any

import numpy as np

from ..backend import Array
from .blocks import add_noise, scale_rows
from .hierarchy import Hierarchy
from .lobpcg import Preconditioner
from .problem import Problem

STRAY, NOISE = 0.3, 0.1
"""How much of the later coarse eigenvectors, and of noise, goes into each start vector, since the
coarse order is only rough. More takes longer to iterate away."""
SPREAD = 1e3
"""Where eigenvalues differ by more, inverse iteration would make the columns all alike."""


def random_start(problem: Problem, width: int, dtype: Any) -> Array:
    start = problem.backend.zeros((problem.n, width), dtype)
    add_noise(problem, start, 1.0)
    return start


def coarse_start(hierarchy: Hierarchy, preconditioner: Preconditioner, seed: int) -> Array:
    """The coarsest level's eigenvectors, blurred, after one step of inverse iteration."""
    problem, values = hierarchy.finest, np.maximum(hierarchy.modes.values, 1e-300)
    width, dtype = preconditioner.input.shape[1], preconditioner.input.dtype
    mixture = np.eye(len(values), width)
    if len(values) > width:
        signs = np.random.default_rng(seed % 2**64).choice([-1, 1], mixture[width:].shape)
        mixture[width:] = STRAY * signs * values[:width] / values[width:, None]
    start = hierarchy.prolong(hierarchy.modes.vectors @ mixture, dtype)
    add_noise(problem, start, NOISE, lightest=1e-2)
    if len(values) > width and values[width] < SPREAD * values[0]:
        scale_rows(problem.n, problem.mass, start, preconditioner.input)
        preconditioner.apply()
        start[...] = preconditioner.output
    return start
