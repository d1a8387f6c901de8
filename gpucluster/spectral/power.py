"""Power iteration: let the lazy walk run, and the slowest modes are what is left."""

from collections.abc import Iterator

import numpy as np

from ..backend import Array
from .blocks import combine, residual
from .lobpcg import rayleigh_ritz
from .problem import Modes, Problem


def power_iteration(problem: Problem, start: Array) -> Iterator[Modes]:
    """Ever better estimates of the lowest eigenpairs. It takes about 1/gap steps."""
    backend = problem.backend
    x, r = backend.empty(start.shape, start.dtype), backend.empty(start.shape, start.dtype)
    while True:
        values, best, mean = rayleigh_ritz(problem, start, r)
        centred = np.vstack([best, -mean @ best[-len(mean) :]])
        combine(problem, (start, start, start), centred, x, r)
        yield Modes(values, x, residual(problem, values, x, r))
        drift = r / problem.mass[:, None] + x * backend.asarray(values)  # D⁻¹Lx
        # Px = x − D⁻¹Lx / 2. A shade lazier, so that no vector is sent to zero.
        start = x - drift * (0.499 / problem.scale)
