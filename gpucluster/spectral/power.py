"""Block power iteration (subspace iteration) on the lazy walk, with a Rayleigh–Ritz step."""

from collections.abc import Iterator

import numpy as np

from ..backend import Array, to_host
from .blocks import product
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
    pi = mass / problem.total_mass
    while True:
        if problem.singular:
            x = x - xp.sum(pi * x, axis=0)  # take out the constant eigenvector
        drift = product(problem, x) / mass
        inner = to_host(xp.matmul((pi * x).T, xp.concat([drift, x], axis=1)))
        values, rotation = ritz_pairs(*np.hsplit(inner, 2))
        x, drift = (xp.matmul(block, backend.asarray(rotation)) for block in (x, drift))
        residual = drift - x * backend.asarray(values)
        yield Modes(values, x, np.sqrt(to_host(xp.sum(pi * residual * residual, axis=0))))
        x = x - drift * (MOVING / problem.scale)
