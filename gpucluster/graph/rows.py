"""Operations on sparse rows that several algorithms share."""

from typing import Any

import numpy as np

from ..backend import (
    Array,
    Csr,
    Pieces,
    backend_of,
    int64,
    kernel,
    owner,
    piece,
    prefetch,
    read_ahead,
    to_host,
)
from ..backend import group_sums as group_sums

LOOKAHEAD = 8
"""How many rows ahead a scattered row is fetched."""


def index_dtype(largest: int) -> Any:
    """The narrower integer type that holds every index and count up to ``largest``."""
    return np.int32 if largest < 2**31 - 2 else np.int64


@kernel
def _sum_row(
    t: int,
    first: Array,
    owners: Array,
    size: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    parts: Array,
    out: Array,
) -> None:
    i = owner(t, owners)
    start, end = piece(t, first, owners, size, indptr, i)
    total = 0.0
    if parts.shape[0] == 0:
        for p in range(start, end):
            total += weights[p]
    else:
        read_ahead(indices, weights, start)
        for p in range(start, end):
            total += weights[p] * int64(parts[indices[p]] != parts[i])
    out[t] = total


def row_sums(matrix: Csr, parts: Array | None = None) -> Array:
    """Each row's weight or, given a mask or labels, its weight to other parts than its own."""
    backend = backend_of(matrix.indptr)
    xp = backend.xp
    if parts is None and matrix.n_entries and backend.is_constant(matrix.weights):
        return xp.astype(row_lengths(matrix), xp.float64) * matrix.weights[:1]
    parts = matrix.indices[:0] if parts is None else parts
    sums = backend.empty(matrix.n_rows, xp.float64)
    Pieces.of(matrix.indptr).add_up(_sum_row, *matrix, parts, sums)
    return sums


def row_lengths(matrix: Csr) -> Array:
    return matrix.indptr[1:] - matrix.indptr[:-1]


def dense(matrix: Csr) -> np.ndarray:
    """A small matrix in full, on the host. Repeated entries add up."""
    n, (indptr, indices, weights) = matrix.n_rows, map(to_host, matrix)
    places = np.repeat(n * np.arange(n), np.diff(indptr)) + indices
    return np.bincount(places, weights, n * n).reshape(n, n)


@kernel
def _number(k: int, rows: Array, out: Array) -> None:
    out[rows[k]] = k


def positions(rows: Array, n: int) -> Array:
    """Where each of 0 to n - 1 stands in ``rows``, or -1: the inverse of a permutation."""
    out = backend_of(rows).full(n, -1, rows.dtype)
    _number(rows.shape[0], rows, out)
    return out


def spread(values: Array, mask: Array, fill: Any) -> Array:
    """Rows of values for the true entries of a mask, with ``fill`` for the other entries."""
    xp = backend_of(mask).xp
    if values.shape[0] == mask.shape[0]:
        return values
    place = xp.maximum(xp.cumulative_sum(xp.astype(mask, xp.int64)) - 1, 0)
    return xp.where(
        mask if values.ndim == 1 else mask[:, None], xp.take(values, place, axis=0), fill
    )


@kernel
def _count_kept(
    t: int,
    first: Array,
    owners: Array,
    size: int,
    indptr: Array,
    indices: Array,
    rows: Array,
    position: Array,
    out: Array,
) -> None:
    start, end = piece(t, first, owners, size, indptr, int64(rows[owner(t, owners)]))
    count = end - start
    if rows.shape[0] < position.shape[0]:
        for p in range(start, end):
            count -= int64(position[indices[p]] < 0)
    out[t] = count


@kernel
def _copy_kept(
    t: int,
    first: Array,
    owners: Array,
    size: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    rows: Array,
    position: Array,
    new_indptr: Array,
    new_indices: Array,
    new_weights: Array,
) -> None:
    k, last = owner(t, owners), int64(rows.shape[0]) - 1
    prefetch(indptr, rows[min(k + 2 * LOOKAHEAD, last)])
    ahead = indptr[rows[min(k + LOOKAHEAD, last)]]
    prefetch(indices, ahead)
    prefetch(weights, ahead)
    q = int64(new_indptr[t])
    start, end = piece(t, first, owners, size, indptr, int64(rows[k]))
    for p in range(start, end):
        if position[indices[p]] >= 0:
            new_indices[q] = position[indices[p]]
            if new_weights.shape[0] > 0:
                new_weights[q] = weights[p]
            q += 1


def induced(matrix: Csr, rows: Array, columns: Array | None = None) -> Csr:
    """These distinct rows and the same columns, renumbered in the order given.

    With ``columns``, all entries are kept, and column j gets the number ``columns[j]``.
    """
    backend = backend_of(rows)
    xp, index, n = backend.xp, matrix.indices.dtype, rows.shape[0]
    position = positions(rows, matrix.n_rows) if columns is None else columns
    lengths = xp.take(row_lengths(matrix), rows)
    pieces = Pieces(lengths)
    if (n < matrix.n_rows and columns is None) or not pieces.whole:
        lengths = backend.empty(pieces.count, index)
        _count_kept(pieces.count, *pieces.args, *matrix[:2], rows, position, lengths)
    indptr = backend.offsets(lengths, index)
    count = int(indptr[-1])
    constant = backend.is_constant(matrix.weights)
    indices = backend.empty(count, index)
    weights = backend.empty(0 if constant else count, xp.float64)
    _copy_kept(pieces.count, *pieces.args, *matrix, rows, position, indptr, indices, weights)
    return Csr(pieces.by_row(indptr), indices, matrix.weights[:count] if constant else weights)
