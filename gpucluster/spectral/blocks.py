"""Products with blocks of vectors: the fused steps that the eigen-solvers spend their time in.

A block is an (n, width) array of float32 or float64. Sums over its rows are taken in float64,
unless they may be rough, and in a fixed order. Each function's docstring gives the array expression
that it equals, with A = L + diag(shift) as a dense matrix, m = mass[:, None] and π = m / sum(m).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..backend import (
    Array,
    Column,
    block_kernel,
    int64,
    kernel,
    mix,
    to_host,
    unrolled,
)
from .laplacian import differences
from .problem import Problem

PARTIAL_SUMS = 2**21
"""The most partial sums in one Gram matrix. It bounds their memory for wide blocks."""


@block_kernel
def _residual(
    i: int,
    c: Column,
    indptr: Array,
    indices: Array,
    weights: Array,
    shift: Array,
    runs: Array,
    fetched: int,
    x: Array,
    mass: Array,
    values: Array,
    out: Array,
) -> None:
    product = differences(i, c, indptr, indices, weights, shift, runs, fetched, x)
    out[i, c] = product - x[i, c] * values[0, c] * mass[i]


@block_kernel
def _product(
    i: int,
    c: Column,
    indptr: Array,
    indices: Array,
    weights: Array,
    shift: Array,
    runs: Array,
    fetched: int,
    x: Array,
    out: Array,
) -> None:
    out[i, c] = differences(i, c, indptr, indices, weights, shift, runs, fetched, x)


def product(problem: Problem, x: Array, out: Array | None = None) -> Array:
    """``A @ x``, written to ``out`` if that is given."""
    out = problem.backend.empty(x.shape, x.dtype) if out is None else out
    _product(problem.n, *problem.operands(x), out)
    return out


@block_kernel
def _squares(t: int, c: Column, rows: int, mass: Array, r: Array, out: Array) -> None:
    zero = out[t, c]
    total = zero
    for i in range(t * rows, min((t + 1) * rows, int64(r.shape[0]))):
        entry = zero + r[i, c]
        total += entry / mass[i] * entry
    out[t, c] = total


@block_kernel
def _subtract(
    i: int, c: Column, mass: Array, values: Array, x: Array, lx: Array, out: Array
) -> None:
    out[i, c] = lx[i, c] - x[i, c] * values[0, c] * mass[i]


def residual(
    problem: Problem, values: np.ndarray, x: Array, out: Array, lx: Array | None = None
) -> np.ndarray:
    """Set ``out = A @ x - m * x * values``, and return ``sqrt(sum(π * (out / m) ** 2, axis=0))``.

    ``lx`` is ``A @ x``, if that is known.
    """
    backend, rows = problem.backend, problem.backend.serial_rows
    mu = backend.asarray(values[None, :], x.dtype)
    if lx is None:
        _residual(problem.n, *problem.operands(x), problem.mass, mu, out)
    else:
        _subtract(problem.n, problem.mass, mu, x, lx, out)
    partial = backend.zeros((-(-problem.n // rows), x.shape[1]), backend.xp.float64)
    _squares(partial.shape[0], rows, problem.mass, out, partial)
    return np.sqrt(to_host(backend.xp.sum(partial, axis=0)) / problem.total_mass)


@block_kernel
def _gram(
    t: int, c: Column, rows: int, mass: Array, x: Array, p: Array, w: Array, lw: Array, out: Array
) -> None:
    width = int64(w.shape[1])
    first = t // width * rows
    r = t % width
    zero = out[7 * t, c]
    xl, pl, wl, xm, pm, wm, total = zero, zero, zero, zero, zero, zero, zero
    for i in range(first, min(first + rows, int64(w.shape[0]))):
        stiff = zero + lw[i, c]
        heavy = (zero + w[i, c]) * mass[i]
        xl += stiff * x[i, r]
        pl += stiff * p[i, r]
        wl += stiff * w[i, r]
        xm += heavy * x[i, r]
        pm += heavy * p[i, r]
        wm += heavy * w[i, r]
        total += heavy
    out[7 * t, c] = xl
    out[7 * t + 1, c] = pl
    out[7 * t + 2, c] = wl
    out[7 * t + 3, c] = xm
    out[7 * t + 4, c] = pm
    out[7 * t + 5, c] = wm
    out[7 * t + 6, c] = total


def gram(
    problem: Problem, x: Array, p: Array, w: Array, lw: Array, *, rough: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """``s.T @ lw / sum(m)``, ``s.T @ (π * w)`` and ``sum(π * w, axis=0)``, on the host, where
    ``s = concat([x, p, w], axis=1)`` and ``lw = A @ w``.

    If ``rough``, each run of rows is summed in x's own type. For float32 that takes a third of the
    time, and leaves errors of about 10⁻⁷.
    """
    backend, width = problem.backend, w.shape[1]
    xp = backend.xp
    rows = max(backend.serial_rows, problem.n * 7 * width * width // PARTIAL_SUMS)
    n_parts = -(-problem.n // rows)
    partial = backend.zeros((n_parts * width * 7, width), x.dtype if rough else xp.float64)
    _gram(n_parts * width, rows, problem.mass, x, p, w, lw, partial)
    sums = to_host(xp.sum(xp.reshape(partial, (n_parts, -1)), axis=0)).astype(float)
    if rough and not np.isfinite(sums).all():  # w is too large for its squares to fit
        return gram(problem, x, p, w, lw)
    sums = sums.reshape(width, 7, width).transpose(1, 0, 2) / problem.total_mass
    return sums[:3].reshape(-1, width), sums[3:6].reshape(-1, width), sums[6, 0]


@block_kernel
@unrolled
def _combine(
    i: int, c: Column, x: Array, p: Array, w: Array, coefficients: Array, out: Array, step: Array
) -> None:
    width = int64(x.shape[1])
    from_w = coefficients[3 * width, c]
    from_x, from_p = from_w - from_w, from_w - from_w
    for r in range(width):
        from_x += coefficients[r, c] * x[i, r]
        from_p += coefficients[width + r, c] * p[i, r]
        from_w += coefficients[2 * width + r, c] * w[i, r]
    step[i, c] = from_p + from_w
    out[i, c] = from_x + (from_p + from_w)


def combine(
    problem: Problem,
    blocks: Sequence[Array],
    coefficients: np.ndarray,
    out: Array,
    step: Array,
) -> None:
    """For blocks x, p and w, set ``out = concat([x, p, w, ones], axis=1) @ coefficients``, and
    ``step`` to the same without x's part."""
    on_device = problem.backend.asarray(np.ascontiguousarray(coefficients), out.dtype)
    _combine(problem.n, *blocks, on_device, out, step)


@block_kernel
def scale_rows(i: int, c: Column, factors: Array, x: Array, out: Array) -> None:
    out[i, c] = x[i, c] * factors[i]


@kernel
def _noise(i: int, keys: Array, amplitude: Array, out: Array) -> None:
    for c in range(out.shape[1]):
        draw = int64(mix(keys[i] + np.uint64(c)) >> np.uint64(40))
        out[i, c] += amplitude[i] * ((draw - 2**23) * (3**0.5 / 2**23))


def add_noise(problem: Problem, x: Array, overlap: Any) -> None:
    """Add random columns that have about this overlap with each vertex's own unit vector."""
    xp = problem.backend.xp
    share = xp.maximum(problem.mass / problem.total_mass, 1e-250)
    _noise(problem.n, problem.keys, overlap / xp.sqrt(share), x)
