"""Block power iteration (subspace iteration) on the lazy walk, with a Rayleigh–Ritz step."""

from collections.abc import Iterator

import numpy as np

from ..backend import Array, to_host
from .blocks import product, residual
from .lobpcg import ritz_pairs
from .problem import Modes, Problem

MOVING = 0.499
"""The walk's chance of moving. Just under the lazy walk's ½, no vector is sent to zero."""


def power_iteration(problem: Problem, x: Array) -> Iterator[Modes]:
    """Ever better estimates of the lowest eigenpairs, from the block x. It takes about 1/gap steps.

    The lazy walk is P = I − M⁻¹L/2, and inner products are under its stationary distribution π.
    """
    backend, xp = problem.backend, problem.backend.xp
    mass = problem.mass[:, None]
    pi, step = mass / problem.total_mass, MOVING / problem.scale / mass
    while True:
        if problem.singular:
            x = x - xp.matmul(pi.T, x)  # take out the constant eigenvector
        lx = product(problem, x)
        inner = to_host(xp.matmul(x.T, xp.concat([lx, mass * x], axis=1))) / problem.total_mass
        values, rotation = ritz_pairs(*np.hsplit(inner, 2))
        x, lx = (xp.matmul(block, backend.asarray(rotation)) for block in (x, lx))
        yield Modes(values, x, residual(problem, values, x, xp.empty_like(x), lx))
        x = x - step * lx  # Px
