"""The GPU's templates for the kernels of ``entries``: each thread takes a short run of entries."""

from functools import cached_property
from typing import Any

import numpy as np

from .base import Array, Csr
from .cpu_entries import NO_RATING
from .dialect import atomic_add, atomic_cas, atomic_max, helper, int64
from .kernels import kernel
from .selection import backend_of

RUN = 16
"""Entries for one thread. Most rows are one run, so an unmarked row costs one glance."""

# Bound by ``specialize``.
BODY: Any = None
RATE: Any = None
DECIDE: Any = None


class Runs:
    """The row and the first entry of each run. There is room for more runs than there are."""

    def __init__(self, matrix: Csr) -> None:
        self._matrix, backend = matrix, backend_of(matrix.indptr)
        self.count = matrix.n_rows + matrix.n_entries // RUN
        self.arrays = tuple(backend.empty(self.count, matrix.indices.dtype) for _ in range(2))
        _lay_runs(self.count, matrix.indptr, *self.arrays)

    @cached_property
    def tables(self) -> tuple[Array, ...]:
        """Hash tables of two cells an entry, as keys and sums. Then, for each row, its weight to
        its own label, its best rating, and minus the first entry with that rating."""
        backend, n = backend_of(self._matrix.indptr), self._matrix.n_rows
        xp, cells = backend.xp, 2 * self._matrix.n_entries
        keys = backend.zeros(cells, xp.int32 if n < 2**31 - 1 else xp.uint64)
        best, first = (backend.full(n, NO_RATING, xp.int64) for _ in range(2))
        return keys, backend.zeros(cells, xp.int64), backend.zeros(n, xp.int64), best, first


@kernel
def _lay_runs(r: int, indptr: Array, rows: Array, starts: Array) -> None:
    """Row i's runs are numbered from i + indptr[i] // RUN. Its last one may be empty."""
    low = int64(0)
    high = int64(indptr.shape[0]) - 1
    while high - low > 1:
        middle = (low + high) >> 1
        if middle + int64(indptr[middle]) // RUN <= r:
            low = middle
        else:
            high = middle
    skipped = RUN * (r - low - int64(indptr[low]) // RUN)
    rows[r] = low
    starts[r] = min(int64(indptr[low]) + skipped, int64(indptr[low + 1]))


@helper
def _run(r: int, marks: Array, chosen: Array, indptr: Array, rows: Array, starts: Array) -> Any:
    """A run's row, and where its entries start and end. An unmarked row has none."""
    i = int64(rows[r])
    start = int64(0)
    end = int64(0)
    if marks[i] == chosen[0]:
        start = int64(starts[r])
        end = min(start + RUN, int64(indptr[i + 1]))
    return i, start, end


def _marked(i: int, marks: Array, chosen: Array, *args: Any) -> None:
    if marks[i] == chosen[0]:
        BODY(i, *args)


def _summed(
    r: int,
    marks: Array,
    chosen: Array,
    indptr: Array,
    indices: Array,
    weights: Array,
    rows: Array,
    starts: Array,
    out: Array,
    *args: Any,
) -> None:
    i, start, end = _run(r, marks, chosen, indptr, rows, starts)
    total = int64(0)
    for p in range(start, end):
        total += BODY(i, int64(indices[p]), int64(weights[p]), *args)
    if total != 0 and out.shape[0] > 0:
        atomic_add(out, i, total)


@helper
def _claim(keys: Array, indptr: Array, i: int, key: int) -> int:
    """The cell of row i's table that holds a key, which takes an empty one if it has none yet."""
    base = 2 * int64(indptr[i])
    size = 2 * int64(indptr[i + 1]) - base
    hashed = np.uint64((key * 2654435761) & 0xFFFFFFFF)
    place = int64((hashed * np.uint64(size)) >> np.uint64(32))
    while True:
        held = int64(keys[base + place])
        if held == 0:
            held = int64(atomic_cas(keys, base + place, np.uint8(0), np.uint64(key)))
        if held == 0 or held == key:
            break
        place = place + 1 if place + 1 < size else int64(0)
    return base + place


@kernel
def fill_tables(
    r: int,
    marks: Array,
    chosen: Array,
    indptr: Array,
    indices: Array,
    weights: Array,
    rows: Array,
    starts: Array,
    labels: Array,
    keys: Array,
    sums: Array,
    own: Array,
    best: Array,
    first: Array,
) -> None:
    i, start, end = _run(r, marks, chosen, indptr, rows, starts)
    staying = int64(0)
    for p in range(start, end):
        label = int64(labels[indices[p]])
        if label == labels[i]:
            staying += int64(weights[p])
        else:
            atomic_add(sums, _claim(keys, indptr, i, label + 1), int64(weights[p]))
    if staying != 0:
        atomic_add(own, i, staying)


def _rated(
    r: int,
    marks: Array,
    chosen: Array,
    indptr: Array,
    indices: Array,
    weights: Array,
    rows: Array,
    starts: Array,
    labels: Array,
    keys: Array,
    sums: Array,
    own: Array,
    best: Array,
    first: Array,
    breaking_ties: bool,
    *args: Any,
) -> None:
    """Find each row's best rating or, once that is known, the first entry that has it."""
    i, start, end = _run(r, marks, chosen, indptr, rows, starts)
    top = int64(NO_RATING)
    at = start
    for p in range(start, end):
        label = int64(labels[indices[p]])
        if label != labels[i]:
            rating = RATE(i, label, sums[_claim(keys, indptr, i, label + 1)], *args)
            if rating > top:
                top = rating
                at = p
    if top > NO_RATING and top >= best[i]:
        if breaking_ties:
            atomic_max(first, i, -at)
        else:
            atomic_max(best, i, top)


@kernel
def clear_tables(
    r: int,
    marks: Array,
    chosen: Array,
    indptr: Array,
    indices: Array,
    weights: Array,
    rows: Array,
    starts: Array,
    labels: Array,
    keys: Array,
    sums: Array,
    own: Array,
    best: Array,
    first: Array,
) -> None:
    _i, start, end = _run(r, marks, chosen, indptr, rows, starts)
    for cell in range(2 * start, 2 * end):
        keys[cell] = np.uint8(0)
        sums[cell] = 0


def _decided(
    i: int,
    marks: Array,
    chosen: Array,
    indices: Array,
    labels: Array,
    own: Array,
    best: Array,
    first: Array,
    *args: Any,
) -> None:
    if marks[i] == chosen[0]:
        choice = int64(-1)
        if best[i] > NO_RATING:
            choice = int64(labels[indices[-first[i]]])
        DECIDE(i, choice, best[i], own[i], *args)
        own[i] = 0
        best[i] = NO_RATING
        first[i] = NO_RATING
