"""Sums of floats in one fixed order, so that every backend and thread count rounds them alike.

NumPy adds pairwise and CuPy by warps. Here consecutive chunks are summed from left to right, in
float64, and then the chunks' sums in the same way. Both backends' namespaces offer these functions
in place of their own. Each takes the underlying namespace first, and leaves to it the sums that are
exact, and those of arrays with more than two dimensions.
"""

import math
from typing import Any

from .base import Array
from .dialect import Column, int64
from .kernels import block_kernel, kernel

SERIAL_TERMS = 256
"""Terms that one thread adds up."""


def _is_rounded(xp: Any, x: Array) -> bool:
    return getattr(x, "ndim", 0) in (1, 2) and x.dtype in (xp.float32, xp.float64) and x.size > 0


@kernel
def _sum_chunk(t: int, terms: Array, out: Array) -> None:
    chunk = t // int64(terms.shape[1])
    column = t - chunk * int64(terms.shape[1])
    total = 0.0
    for i in range(chunk * SERIAL_TERMS, min((chunk + 1) * SERIAL_TERMS, int64(terms.shape[0]))):
        total += terms[i, column]
    out[chunk, column] = total


def _chunk_sums(xp: Any, terms: Array) -> Array:
    out = xp.empty((-(-terms.shape[0] // SERIAL_TERMS), terms.shape[1]), dtype=xp.float64)
    _sum_chunk(out.size, terms, out)
    return out


def sum(xp: Any, x: Array, /, *, axis: Any = None, keepdims: bool = False, **options: Any) -> Array:
    if options or isinstance(axis, tuple) or not _is_rounded(xp, x):
        return xp.sum(x, axis=axis, keepdims=keepdims, **options)
    summed = range(x.ndim) if axis is None else [range(x.ndim)[axis]]
    terms = xp.reshape(x, (-1, 1)) if len(summed) == x.ndim else x if 0 in summed else x.T
    while terms.shape[0] > 1 or terms.dtype != xp.float64:
        terms = _chunk_sums(xp, terms)
    sizes = [1 if a in summed else n for a, n in enumerate(x.shape) if keepdims or a not in summed]
    total = xp.reshape(xp.astype(terms, x.dtype, copy=terms.size == x.size), tuple(sizes))
    return total if sizes else total[()]


def mean(xp: Any, x: Array, /, *, axis: Any = None, **options: Any) -> Array:
    if isinstance(axis, tuple) or not _is_rounded(xp, x):
        return xp.mean(x, axis=axis, **options)
    return sum(xp, x, axis=axis, **options) / (
        math.prod(x.shape) if axis is None else x.shape[axis]
    )


def vecdot(xp: Any, x: Array, y: Array, /, *, axis: int = -1) -> Array:
    return sum(xp, x * y, axis=axis) if _is_rounded(xp, x) else xp.vecdot(x, y, axis=axis)


@kernel
def _scan_chunk(chunk: int, terms: Array, chunk_ends: Array, out: Array) -> None:
    before = chunk_ends[chunk - 1] if chunk > 0 else 0.0
    total = 0.0
    for i in range(chunk * SERIAL_TERMS, min((chunk + 1) * SERIAL_TERMS, int64(terms.shape[0]))):
        total += terms[i]
        out[i] = before + total


def cumulative_sum(xp: Any, x: Array, /, *, axis: int | None = None, **options: Any) -> Array:
    if options or not (_is_rounded(xp, x) and x.ndim == 1 and x.dtype == xp.float64):
        return xp.cumulative_sum(x, axis=axis, **options)
    out, chunks = xp.empty(x.shape, dtype=x.dtype), -(-x.shape[0] // SERIAL_TERMS)
    ends = cumulative_sum(xp, _chunk_sums(xp, x[:, None])[:, 0]) if chunks > 1 else x
    _scan_chunk(chunks, x, ends, out)
    return out


@block_kernel
def _multiply_chunk(t: int, c: Column, x: Array, y: Array, out: Array) -> None:
    chunk = t // int64(x.shape[0])
    i, first = t - chunk * int64(x.shape[0]), chunk * SERIAL_TERMS
    total = x[i, first] * y[first, c]
    for k in range(first + 1, min(first + SERIAL_TERMS, int64(y.shape[0]))):
        total += x[i, k] * y[k, c]
    out[t, c] = total


def _by_rows(xp: Any, x: Array, dtype: Any) -> Array:
    """A copy in which each row is contiguous."""
    return xp.reshape(xp.reshape(xp.astype(x, dtype, copy=False), (-1,), copy=True), x.shape)


def matmul(xp: Any, x: Array, y: Array, /) -> Array:
    """Slower than ``x @ y``, which is left to BLAS or cuBLAS and to their own orders."""
    if not (_is_rounded(xp, x) and _is_rounded(xp, y) and x.ndim == y.ndim == 2):
        return xp.matmul(x, y)
    (rows, inner), columns, dtype = x.shape, y.shape[1], xp.result_type(x, y)
    if inner != y.shape[0]:
        raise ValueError(f"cannot multiply the shapes {x.shape} and {y.shape}")
    chunks = -(-inner // SERIAL_TERMS)
    out = xp.empty((chunks * rows, columns), dtype=dtype)
    _multiply_chunk(chunks * rows, _by_rows(xp, x, dtype), _by_rows(xp, y, dtype), out)
    if chunks > 1:
        out = xp.reshape(sum(xp, xp.reshape(out, (chunks, -1)), axis=0), (rows, columns))
    return out


ORDERED: dict[str, Any] = {f.__name__: f for f in (sum, mean, vecdot, cumulative_sum, matmul)}
