"""Polynomial smoothers made of damped Jacobi steps, which are steps of a lazy walk.

Chebyshev iteration preconditions where the gap is wide, and a Jacobi polynomial finishes the
eigenvector where it is narrow.
"""

import math
from typing import Any

import numpy as np

from ..backend import Array, Column, block_kernel
from .blocks import residual, scale_rows
from .laplacian import differences
from .lobpcg import Preconditioner
from .problem import Problem

SMOOTHABLE = 48
"""Shrinking a residual by a factor takes about that many steps. Past this, iterating is cheaper."""
QUICKEST = 0.75
"""On a mesh it takes this share of them, so the residual is first looked at then."""


def smoothing_preconditioner(
    problem: Problem,
    width: int,
    dtype: Any,
    steps: int,
    damped: tuple[float, float],
    aim: float = 0,
) -> Preconditioner:
    """Inverts L + S − aim·M roughly, where its spectrum over the diagonal lies in ``damped``."""
    n, inverse = problem.n, problem.inverse_diagonal(dtype)
    shift = problem.shift - aim * problem.mass if aim else problem.shift
    b, *blocks = (problem.backend.empty((n, width), dtype) for _ in range(1 + min(steps, 2)))
    nodes = np.interp(np.polynomial.chebyshev.chebpts1(steps), (-1, 1), damped).tolist()
    # Short and long steps alternate, or rounding errors would grow from one to the next.
    lengths = [1 / nodes[k // 2 if k % 2 else -1 - k // 2] for k in range(steps)]
    first = problem.inverse_diagonal(dtype, times=lengths[0])

    def run() -> None:
        scale_rows(n, first, b, blocks[0])
        for k in range(1, steps):
            operands = problem.laplacian.operands(shift, blocks[1 - k % 2])
            relax(n, *operands, inverse, lengths[k], b, blocks[k % 2])

    return Preconditioner(b, blocks[1 - steps % 2], run)


@block_kernel
def relax(
    i: int,
    c: Column,
    indptr: Array,
    indices: Array,
    weights: Array,
    shift: Array,
    runs: Array,
    fetched: int,
    x: Array,
    step: Array,
    length: float,
    b: Array,
    out: Array,
) -> None:
    remainder = b[i, c] - differences(i, c, indptr, indices, weights, shift, runs, fetched, x)
    out[i, c] = x[i, c] + remainder * (step[i] * length)


def smooth(problem: Problem, value: float, x: Array, shortfall: float, target: float) -> Array:
    """The column x, which is overwritten, with its residual of about ``shortfall`` times
    ``target`` brought down to that, unless it takes too long.

    Once its eigenvalue has settled, what is left of the residual is rough, and spread evenly over
    the spectrum. The Jacobi polynomials with α = 1 and β = 0 remove that in the fewest steps.
    """
    if shortfall <= 1:
        return x
    previous, scratch = (problem.backend.zeros(x.shape, x.dtype) for _ in range(2))
    inverse, shift = problem.inverse_diagonal(x.dtype), problem.shift - value * problem.mass
    done, needed = 0, math.ceil(QUICKEST * shortfall)
    while done < needed <= 2 * SMOOTHABLE:
        for k in range(done + 1, needed + 1):
            momentum = (k - 1) ** 2 * (2 * k + 1) / ((k + 1) ** 2 * (2 * k - 1))
            length = k * (2 * k + 1) / (k + 1) ** 2
            operands = problem.laplacian.operands(shift, x)
            _step(problem.n, *operands, inverse, momentum, length, previous)
            x, previous = previous, x
        shortfall = residual(problem, np.array([value]), x, scratch)[0] / target
        done, needed = needed, math.ceil((needed + 1) * shortfall) if shortfall > 1 else 0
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
    fetched: int,
    x: Array,
    inverse: Array,
    momentum: float,
    length: float,
    previous: Array,
) -> None:
    drift = differences(i, c, indptr, indices, weights, shift, runs, fetched, x) * inverse[i]
    previous[i, c] = x[i, c] + (x[i, c] - previous[i, c]) * momentum - drift * length
