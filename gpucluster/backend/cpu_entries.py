"""The CPU's templates for the kernels of ``entries``: each thread takes whole rows."""

from functools import cached_property
from typing import Any

import numpy as np

from .base import Array, Csr
from .cpu import THREADED_WORK
from .dialect import choose, helper, int64, lowest_bit, matching_bytes, prefetch
from .session import thread_count

NO_RATING = -(2**62)
"""The rating of a label that may not be chosen."""
LINE = 64
"""Marks that are compared at once."""
LONGEST_SPAN = 16_384
"""The most rows that a thread takes in one go."""
BLOCK_BITS = 8
BLOCK = 1 << BLOCK_BITS
"""Rows are tallied together until they and their entries number this many."""
SMALLEST_TABLE = 11
"""A block's hash table has at least 2 to this power of cells, which makes collisions rare."""
AHEAD = 6
"""How many marked rows ahead memory is fetched."""

# Bound by ``specialize``.
BODY: Any = None
RATE: Any = None
DECIDE: Any = None


class Shares:
    """Threads take turns at spans of rows. Each has its own stretch of every scratch array."""

    def __init__(self, matrix: Csr) -> None:
        self._matrix, n = matrix, matrix.n_rows
        self.count = max(1, min(thread_count(), 4 * (matrix.n_entries + n) // THREADED_WORK))
        turns = 16 * self.count if self.count > 1 else 1
        span = min(LONGEST_SPAN, LINE * (n // (LINE * turns) + 1))
        self.arrays = (self.count, span, np.empty(self.count * span, np.int64))

    @cached_property
    def tables(self) -> tuple[np.ndarray, ...]:
        """For a block of rows: a hash table of (key, weight), a list of the same for its entries,
        and for each row its best label, that label's rating, its own weight and its own label."""
        indptr = self._matrix.indptr
        entries = BLOCK + int((indptr[1:] - indptr[:-1]).max(initial=0))
        cells = 1 << max(SMALLEST_TABLE, (2 * entries).bit_length())
        sizes = 2 * cells, 2 * entries, 4 * BLOCK
        return tuple(np.zeros(self.count * size, np.int64) for size in sizes)


def _marked(line: int, marks: Array, chosen: Array, *args: Any) -> None:
    bits = matching_bytes(marks, line * LINE, chosen[0])
    while bits != 0:
        BODY(line * LINE + lowest_bit(bits), *args)
        bits &= bits - 1


@helper
def _list_marked(marks: Array, value: int, first: int, span: int, rows: Array, start: int) -> int:
    """Write the marked rows of a span to ``rows[start:]``, and return where they end."""
    end = start
    for line in range(first, min(first + span, marks.shape[0]), LINE):
        bits = matching_bytes(marks, line, value)
        while bits != 0:
            rows[end] = line + lowest_bit(bits)
            end += 1
            bits &= bits - 1
    return end


@helper
def _fetch_rows(rows: Array, q: int, last: int, indptr: Array, indices: Array, w: Array) -> None:
    prefetch(indptr, rows[min(q + 3 * AHEAD, last)])
    entry = indptr[rows[min(q + 2 * AHEAD, last)]]
    prefetch(indices, entry)
    prefetch(indices, entry + 12)
    prefetch(w, entry)
    prefetch(w, entry + 7)


def _summed(
    t: int,
    marks: Array,
    chosen: Array,
    indptr: Array,
    indices: Array,
    weights: Array,
    threads: int,
    span: int,
    rows: Array,
    out: Array,
    *args: Any,
) -> None:
    for first in range(t * span, marks.shape[0], threads * span):
        end = _list_marked(marks, chosen[0], first, span, rows, t * span)
        for q in range(t * span, end):
            _fetch_rows(rows, q, end - 1, indptr, indices, weights)
            i, total = rows[q], int64(0)
            for p in range(indptr[i], indptr[i + 1]):
                total += BODY(i, int64(indices[p]), int64(weights[p]), *args)
            if out.shape[0] > 0:
                out[i] += total


def _tallied(
    t: int,
    marks: Array,
    chosen: Array,
    indptr: Array,
    indices: Array,
    weights: Array,
    threads: int,
    span: int,
    rows: Array,
    labels: Array,
    table: Array,
    pairs: Array,
    outcomes: Array,
    *args: Any,
) -> None:
    """A block of rows at a time, in flat loops: the ends of short loops cannot be predicted."""
    base, listed = t * (table.shape[0] // threads), t * (pairs.shape[0] // threads)
    results = t * 4 * BLOCK
    for first in range(t * span, marks.shape[0], threads * span):
        q, end = t * span, _list_marked(marks, chosen[0], first, span, rows, t * span)
        while q < end:
            count, stop = 0, listed
            while q + count < end and stop - listed + 2 * count < 2 * BLOCK:
                _fetch_rows(rows, q + count, end - 1, indptr, indices, weights)
                i, at = rows[q + count], results + 4 * count
                outcomes[at], outcomes[at + 1] = -1, NO_RATING
                outcomes[at + 2], outcomes[at + 3] = 0, labels[i]
                for p in range(indptr[i], indptr[i + 1]):
                    pairs[stop] = (int64(labels[indices[p]]) + 1) * BLOCK + count
                    pairs[stop + 1] = int64(weights[p])
                    stop += 2
                count += 1
            for u in range(listed, _add_up(pairs, listed, stop, table, base), 2):
                key, weight = table[pairs[u]], table[pairs[u] + 1]
                table[pairs[u]] = table[pairs[u] + 1] = 0
                label, place = (key >> BLOCK_BITS) - 1, key & (BLOCK - 1)
                at = results + 4 * place
                own = -int64(label == outcomes[at + 3])
                rating = (RATE(rows[q + place], label, weight, *args) & ~own) | (NO_RATING & own)
                outcomes[at] = choose(rating > outcomes[at + 1], label, outcomes[at])
                outcomes[at + 1] = max(outcomes[at + 1], rating)
                outcomes[at + 2] += weight & own
            for place in range(count):
                at = results + 4 * place
                DECIDE(rows[q + place], outcomes[at], outcomes[at + 1], outcomes[at + 2], *args)
            q += count


@helper
def _add_up(pairs: Array, start: int, stop: int, table: Array, base: int) -> int:
    """Add (key, weight) pairs into a hash table with linear probing.

    The first pairs' keys are replaced by the cells in use, as first met. Returns where those end.
    """
    bits, used = SMALLEST_TABLE, start
    while (1 << bits) < stop - start:
        bits += 1
    for u in range(start, stop, 2):
        key = pairs[u]
        place = int64((np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - bits))
        while min(table[base + 2 * place], table[base + 2 * place] ^ key) != 0:
            place = (place + 1) & ((1 << bits) - 1)
        cell = base + 2 * place
        table[cell + 1] += pairs[u + 1]
        pairs[used] = cell  # kept only if it is new: a branch here could not be predicted
        used += 2 * int64(table[cell] == 0)
        table[cell] = key
    return used
