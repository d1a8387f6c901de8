"""Walk steps of Chebyshev lengths: a preconditioner for wide gaps, and a finish for narrow ones."""

import math
from typing import Any

import numpy as np

from ..backend import Array, Column, block_kernel
from .blocks import scale_rows
from .laplacian import differences
from .lobpcg import Preconditioner
from .problem import Problem

SMOOTHABLE = 48
"""Shrinking a residual by a factor takes about that many steps. Past this, iterating is cheaper."""


def smoothing_preconditioner(
    problem: Problem,
    width: int,
    dtype: Any,
    steps: int,
    damped: tuple[float, float],
    aim: float = 0,
) -> Preconditioner:
    """Inverts L + S − aim·M roughly, where its spectrum over the diagonal lies in ``damped``."""
    n, inverse = problem.n, problem.backend.xp.astype(problem.inverse_diagonal(), dtype)
    shift = problem.shift - aim * problem.mass if aim else problem.shift
    b, *blocks = (problem.backend.empty((n, width), dtype) for _ in range(1 + min(steps, 2)))
    nodes = np.interp(np.polynomial.chebyshev.chebpts1(steps), (-1, 1), damped).tolist()
    # Short and long steps alternate, or rounding errors would grow from one to the next.
    lengths = [1 / nodes[k // 2 if k % 2 else -1 - k // 2] for k in range(steps)]
    first = lengths[0] * inverse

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
    x: Array,
    step: Array,
    length: float,
    b: Array,
    out: Array,
) -> None:
    remainder = b[i, c] - differences(i, c, indptr, indices, weights, shift, runs, x)
    out[i, c] = x[i, c] + remainder * (step[i] * length)


def smooth(problem: Problem, value: float, x: Array, factor: float) -> Array:
    """The column x, which is overwritten, with about 1/factor of its residual.

    Once its eigenvalue has settled, what is left of the residual is rough. Chebyshev polynomials
    of the fourth kind remove that in the fewest steps (Lottes, 2023).
    """
    if factor <= 1:
        return x
    previous, inverse = problem.backend.zeros(x.shape, x.dtype), problem.inverse_diagonal()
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
