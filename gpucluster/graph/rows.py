"""Operations on sparse rows that several algorithms share."""

from typing import Any

import numpy as np

from ..backend import Array, Csr, backend_of, helper, int64, kernel, prefetch, read_ahead, to_host

LOOKAHEAD = 8
"""How many rows ahead a scattered row is fetched."""
PIECE = 1024
"""A long row is added up in pieces of this many entries, so that no GPU thread takes a hub."""


def index_dtype(largest: int) -> Any:
    """The narrower integer type that holds every index and count up to ``largest``."""
    return np.int32 if largest < 2**31 - 2 else np.int64


@helper
def _sum_entries(
    i: int, start: int, end: int, indices: Array, weights: Array, parts: Array
) -> float:
    total = 0.0
    if parts.shape[0] == 0:
        for p in range(start, end):
            total += weights[p]
    else:
        read_ahead(indices, weights, start)
        for p in range(start, end):
            total += weights[p] * int64(parts[indices[p]] != parts[i])
    return total


@kernel
def _sum_piece(
    s: int, indptr: Array, indices: Array, weights: Array, parts: Array, pieces: Array
) -> None:
    """Add up the whole piece, if there is one, that holds entry s · PIECE."""
    low = int64(0)
    high = int64(indptr.shape[0]) - 1
    while high - low > 1:
        middle = (low + high) >> 1
        if indptr[middle] <= s * PIECE:
            low = middle
        else:
            high = middle
    start = s * PIECE - (s * PIECE - int64(indptr[low])) % PIECE
    if start + PIECE <= indptr[low + 1]:
        pieces[s] = _sum_entries(low, start, start + PIECE, indices, weights, parts)


@kernel
def _sum_row(
    i: int, indptr: Array, indices: Array, weights: Array, parts: Array, pieces: Array, out: Array
) -> None:
    start = int64(indptr[i])
    end = int64(indptr[i + 1])
    total = 0.0
    while start + PIECE <= end:
        total += pieces[(start + PIECE - 1) // PIECE]
        start += PIECE
    out[i] = total + _sum_entries(i, start, end, indices, weights, parts)


def row_sums(matrix: Csr, parts: Array | None = None) -> Array:
    """Each row's weight or, given a mask or labels, its weight to other parts than its own."""
    backend = backend_of(matrix.indptr)
    xp = backend.xp
    if parts is None and matrix.n_entries and backend.is_constant(matrix.weights):
        return xp.astype(row_lengths(matrix), xp.float64) * matrix.weights[:1]
    parts = matrix.indices[:0] if parts is None else parts
    pieces = backend.empty(-(-matrix.n_entries // PIECE), xp.float64)
    sums = backend.empty(matrix.n_rows, xp.float64)
    _sum_piece(pieces.shape[0], *matrix, parts, pieces)
    _sum_row(matrix.n_rows, *matrix, parts, pieces, sums)
    return sums


def row_lengths(matrix: Csr) -> Array:
    return matrix.indptr[1:] - matrix.indptr[:-1]


def row_chunks(matrix: Csr, size: int) -> tuple[int, int]:
    """How many runs of about ``size`` rows and entries there are, and how many rows a run has."""
    rows = size * matrix.n_rows // (matrix.n_rows + matrix.n_entries) + 1
    return -(-matrix.n_rows // rows), rows


def dense(matrix: Csr) -> np.ndarray:
    """A small matrix in full, on the host. Repeated entries add up."""
    n, (indptr, indices, weights) = matrix.n_rows, map(to_host, matrix)
    places = np.repeat(n * np.arange(n), np.diff(indptr)) + indices
    return np.bincount(places, weights, n * n).reshape(n, n)


def group_sums(groups: tuple[Array, Array], values: Array) -> Array:
    """The sum of float64 ``values`` over each group of :meth:`Backend.group`."""
    return row_sums(Csr(*groups, backend_of(values).xp.take(values, groups[1])))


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
    k: int, indptr: Array, indices: Array, rows: Array, position: Array, out: Array
) -> None:
    count = 0
    for p in range(indptr[rows[k]], indptr[rows[k] + 1]):
        count += int64(position[indices[p]] >= 0)
    out[k] = count


@kernel
def _copy_kept(
    k: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    rows: Array,
    position: Array,
    new_indptr: Array,
    new_indices: Array,
    new_weights: Array,
) -> None:
    last = int64(rows.shape[0]) - 1
    prefetch(indptr, rows[min(k + 2 * LOOKAHEAD, last)])
    ahead = indptr[rows[min(k + LOOKAHEAD, last)]]
    prefetch(indices, ahead)
    prefetch(weights, ahead)
    q = int64(new_indptr[k])
    for p in range(indptr[rows[k]], indptr[rows[k] + 1]):
        if position[indices[p]] >= 0:
            new_indices[q] = position[indices[p]]
            if new_weights.shape[0] > 0:
                new_weights[q] = weights[p]
            q += 1


def induced(matrix: Csr, rows: Array) -> Csr:
    """These distinct rows and the same columns, renumbered in the order given."""
    backend = backend_of(rows)
    xp, index, n = backend.xp, matrix.indices.dtype, rows.shape[0]
    position = positions(rows, matrix.n_rows)
    if n == matrix.n_rows:
        lengths = xp.take(row_lengths(matrix), rows)
    else:
        lengths = backend.empty(n, index)
        _count_kept(n, matrix.indptr, matrix.indices, rows, position, lengths)
    indptr = backend.offsets(lengths, index)
    count = int(indptr[-1])
    constant = backend.is_constant(matrix.weights)
    indices = backend.empty(count, index)
    weights = backend.empty(0 if constant else count, xp.float64)
    _copy_kept(n, *matrix, rows, position, indptr, indices, weights)
    return Csr(indptr, indices, matrix.weights[:count] if constant else weights)
