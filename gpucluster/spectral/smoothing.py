"""The last digits of a residual, by smoothing alone.

Once its eigenvalue has settled, what is left of a vector's residual is rough. A walk step removes
some of that for a small part of the cost of an iteration with multigrid.
"""

import math

from ..backend import Array, Column, block_kernel
from .laplacian import differences
from .problem import Problem

SMOOTHABLE = 48
"""Shrinking a residual by a factor takes about that many steps. Past this, iterating is cheaper."""


def smooth(problem: Problem, value: float, x: Array, factor: float) -> Array:
    """The column x, which is overwritten, with about 1/factor of its residual.

    Chebyshev polynomials of the fourth kind do this in the fewest steps (Lottes, 2023).
    """
    if factor <= 1:
        return x
    previous, inverse = problem.backend.zeros(x.shape, x.dtype), 1 / (problem.diagonal + 1e-300)
    shift = problem.shift - float(value) * problem.mass
    for k in range(1, math.ceil(1.35 * factor) + 1):
        momentum, length = max(0.0, (2 * k - 3) / (2 * k + 1)), (4 * k - 2) / (2 * k + 1)
        _step(problem.n, *problem.laplacian.operands(shift, x), inverse, momentum, length, previous)
        x, previous = previous, x
    return x


@block_kernel
def _step(
    i: int,
    c: Column,
    indptr: Array,
    indices: Array,
    weights: Array,
    shift: Array,
    runs: Array,
    x: Array,
    inverse: Array,
    momentum: float,
    length: float,
    previous: Array,
) -> None:
    drift = differences(i, c, indptr, indices, weights, shift, runs, x) * inverse[i]
    previous[i, c] = x[i, c] + (x[i, c] - previous[i, c]) * momentum - drift * length
