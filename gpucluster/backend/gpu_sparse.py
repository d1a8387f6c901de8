"""Grouping and contraction by stable sorts, which repeat exactly where atomics would not."""

from .base import Array, Backend, Csr
from .dialect import int64
from .kernels import kernel
from .pieces import group_sums


def group(backend: Backend, keys: Array, n_groups: int) -> tuple[Array, Array]:
    xp = backend.xp
    last = xp.where(keys < 0, n_groups, keys)
    order = xp.argsort(last, stable=True)
    offsets = xp.searchsorted(xp.take(last, order), backend.arange(n_groups + 1, keys.dtype))
    return xp.astype(offsets, keys.dtype), xp.astype(order[: int(offsets[-1])], keys.dtype)


@kernel
def _find_owners(p: int, offsets: Array, out: Array) -> None:
    """out[p] = the last k with offsets[k] ≤ p, by binary search."""
    low = int64(0)
    high = int64(offsets.shape[0]) - 1
    while high - low > 1:
        middle = (low + high) >> 1
        if offsets[middle] <= p:
            low = middle
        else:
            high = middle
    out[p] = low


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


@kernel
def _starts_run(p: int, keys: Array, out: Array) -> None:
    out[p] = p == 0 or keys[p] != keys[max(p - 1, 0)]


@kernel
def _describe_pair(
    e: int,
    starts: Array,
    keys: Array,
    order: Array,
    n: int,
    rows: Array,
    columns: Array,
    met: Array,
) -> None:
    """A contracted entry's row and column, and a key that sorts it by row and by its first term."""
    row = keys[starts[e]] // n
    rows[e] = row
    columns[e] = keys[starts[e]] - row * n
    met[e] = row * int64(keys.shape[0]) + order[starts[e]]


def contract(backend: Backend, matrix: Csr, labels: Array, groups: tuple[Array, Array]) -> Csr:
    xp, index, count = backend.xp, matrix.indices.dtype, matrix.n_entries
    offsets, members = groups
    n = offsets.shape[0] - 1
    row_labels = backend.full(matrix.n_rows, -1, index)
    owners, rows = backend.empty(members.shape[0], index), backend.empty(count, index)
    _find_owners(members.shape[0], offsets, owners)
    _label_members(members.shape[0], members, owners, row_labels)
    _find_owners(count, matrix.indptr, rows)
    # The last key stands for all dropped entries, so that every kept run has an end.
    keys = backend.full(count + 1, n * n, xp.int64)
    _pair_keys(count, rows, matrix.indices, row_labels, labels, n, keys)
    order = xp.argsort(keys, stable=True)
    keys = xp.take(keys, order)
    new = backend.empty(count + 1, xp.bool)
    _starts_run(count + 1, keys, new)
    starts = xp.astype(xp.nonzero(new)[0], index)
    sums = group_sums((starts, order), matrix.weights)
    rows, columns, met = (backend.empty(sums.shape, kind) for kind in (index, index, xp.int64))
    _describe_pair(sums.shape[0], starts, keys, order, n, rows, columns, met)
    indptr = xp.astype(xp.searchsorted(rows, backend.arange(n + 1, index)), index)
    first_met = xp.argsort(met, stable=True)
    return Csr(indptr, xp.take(columns, first_met), xp.take(sums, first_met))
