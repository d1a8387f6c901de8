"""Grouping and contraction by stable sorts, which repeat exactly where atomics would not."""

from .base import Array, Backend, Csr
from .dialect import int64
from .kernels import kernel

RUN = 256
"""No thread adds up more entries than this, however many fall on one pair of groups."""


def group(backend: Backend, keys: Array, n_groups: int) -> tuple[Array, Array]:
    xp = backend.xp
    last = xp.where(keys < 0, n_groups, keys)
    order = xp.argsort(last, stable=True)
    offsets = xp.searchsorted(xp.take(last, order), backend.arange(n_groups + 1, keys.dtype))
    return xp.astype(offsets, keys.dtype), xp.astype(order[: int(offsets[-1])], keys.dtype)


@kernel
def _label_members(q: int, offsets: Array, members: Array, out: Array) -> None:
    low = 0
    high = int64(offsets.shape[0]) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if offsets[middle] <= q:
            low = middle
        else:
            high = middle
    out[members[q]] = low


@kernel
def _pair_keys(
    p: int, rows: Array, indices: Array, row_labels: Array, labels: Array, n: int, out: Array
) -> None:
    row = int64(row_labels[rows[p]])
    column = int64(labels[indices[p]])
    out[p] = row * n + column if row >= 0 and column >= 0 and row != column else n * n


@kernel
def _sum_pieces(p: int, keys: Array, order: Array, weights: Array, out: Array) -> None:
    if p % RUN == 0 or keys[p] != keys[p - 1]:
        total = weights[order[p]]
        q = p + 1
        while q % RUN != 0 and q < keys.shape[0] and keys[q] == keys[p]:
            total += weights[order[q]]
            q += 1
        out[p] = total


@kernel
def _sum_runs(e: int, starts: Array, pieces: Array, out: Array) -> None:
    total = pieces[starts[e]]
    for q in range((starts[e] // RUN + 1) * RUN, starts[e + 1], RUN):
        total += pieces[q]
    out[e] = total


def contract(backend: Backend, matrix: Csr, labels: Array, groups: tuple[Array, Array]) -> Csr:
    xp, index, count = backend.xp, matrix.indices.dtype, matrix.n_entries
    offsets, members = groups
    n = offsets.shape[0] - 1
    row_labels = backend.full(matrix.n_rows, -1, index)
    _label_members(members.shape[0], offsets, members, row_labels)
    rows = backend.empty(count, index)
    _label_members(count, matrix.indptr, backend.arange(count, index), rows)
    # The last key stands for all dropped entries, so that every kept run has an end.
    keys = backend.full(count + 1, n * n, xp.int64)
    _pair_keys(count, rows, matrix.indices, row_labels, labels, n, keys)
    order = xp.argsort(keys, stable=True)
    keys = xp.take(keys, order)
    starts = xp.nonzero(xp.concat([keys[:1] >= 0, keys[1:] != keys[:-1]]))[0]
    kept = int(starts[-1])
    pieces, sums = backend.empty(kept, xp.float64), backend.empty(starts.shape[0] - 1, xp.float64)
    _sum_pieces(kept, keys, order, matrix.weights, pieces)
    _sum_runs(sums.shape[0], starts, pieces, sums)
    pairs = xp.take(keys, starts[:-1])
    indptr = xp.searchsorted(pairs, backend.arange(n + 1, xp.int64) * n)
    first_met = xp.argsort(pairs // max(n, 1) * count + xp.take(order, starts[:-1]), stable=True)
    columns = xp.astype(xp.take(pairs, first_met) % max(n, 1), index)
    return Csr(xp.astype(indptr, index), columns, xp.take(sums, first_met))
