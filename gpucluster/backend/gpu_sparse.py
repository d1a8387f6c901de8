"""Grouping and contraction by stable sorts, which repeat exactly where atomics would not."""

from .base import Array, Backend, Csr
from .dialect import int64
from .kernels import kernel
from .pieces import find_owners, group_sums


def group(backend: Backend, keys: Array, n_groups: int) -> tuple[Array, Array]:
    xp = backend.xp
    last = xp.where(keys < 0, n_groups, keys)
    order = xp.argsort(last, stable=True)
    offsets = xp.searchsorted(xp.take(last, order), backend.arange(n_groups + 1, keys.dtype))
    return xp.astype(offsets, keys.dtype), xp.astype(order[: int(offsets[-1])], keys.dtype)


@kernel
def _label_members(q: int, members: Array, groups: Array, out: Array) -> None:
    out[members[q]] = groups[q]


@kernel
def _pair_keys(
    p: int, rows: Array, indices: Array, row_labels: Array, labels: Array, n: int, out: Array
) -> None:
    row = int64(row_labels[rows[p]])
    column = int64(labels[indices[p]])
    out[p] = row * n + column if row >= 0 and column >= 0 and row != column else n * n


def contract(backend: Backend, matrix: Csr, labels: Array, groups: tuple[Array, Array]) -> Csr:
    xp, index, count = backend.xp, matrix.indices.dtype, matrix.n_entries
    offsets, members = groups
    n = offsets.shape[0] - 1
    row_labels = backend.full(matrix.n_rows, -1, index)
    owners, rows = backend.empty(members.shape[0], index), backend.empty(count, index)
    find_owners(members.shape[0], offsets, owners)
    _label_members(members.shape[0], members, owners, row_labels)
    find_owners(count, matrix.indptr, rows)
    # The last key stands for all dropped entries, so that every kept run has an end.
    keys = backend.full(count + 1, n * n, xp.int64)
    _pair_keys(count, rows, matrix.indices, row_labels, labels, n, keys)
    order = xp.argsort(keys, stable=True)
    keys = xp.take(keys, order)
    starts = xp.nonzero(xp.concat([keys[:1] >= 0, keys[1:] != keys[:-1]]))[0]
    sums = group_sums((starts, order), matrix.weights)
    pairs = xp.take(keys, starts[:-1])
    indptr = xp.searchsorted(pairs, backend.arange(n + 1, xp.int64) * n)
    first_met = xp.argsort(pairs // max(n, 1) * count + xp.take(order, starts[:-1]), stable=True)
    columns = xp.astype(xp.take(pairs, first_met) % max(n, 1), index)
    return Csr(xp.astype(indptr, index), columns, xp.take(sums, first_met))
