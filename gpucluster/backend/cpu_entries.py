"""The CPU's templates for the kernels of ``entries``: each thread takes whole rows."""

from functools import cached_property
from typing import Any

import numpy as np

from .base import Array, Csr
from .cpu import THREADED_WORK
from .dialect import helper, int64, lowest_bit, matching_bytes, prefetch
from .session import thread_count

NO_RATING = -(2**62)
"""The rating of a label that may not be chosen."""
LINE = 64
"""Marks that are compared at once."""
LONGEST_SPAN = 16_384
"""The most rows that a thread takes in one go."""
SMALLEST_TABLE = 10
"""A row's hash table has at least 2 to this power of cells, which makes collisions rare."""
AHEAD = 6
"""How many marked rows ahead the neighbours' labels are fetched."""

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
    def tables(self) -> tuple[np.ndarray, np.ndarray]:
        """Cells of two words, a label plus 1 and its weight, and a list of the cells in use."""
        indptr = self._matrix.indptr
        longest = int((indptr[1:] - indptr[:-1]).max(initial=0))
        cells = 1 << max(SMALLEST_TABLE, (4 * longest).bit_length())
        return np.zeros(self.count * 2 * cells, np.int64), np.empty(self.count * cells, np.int64)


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


@helper
def _cell(table: Array, base: int, bits: int, key: int) -> int:
    """The cell that holds a key, or else the empty one where it belongs: linear probing."""
    place = ((key * 2654435761) & 0xFFFFFFFF) >> (32 - bits)
    while min(table[base + 2 * place], table[base + 2 * place] ^ key) != 0:
        place = (place + 1) & ((1 << bits) - 1)
    return base + 2 * place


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
    used: Array,
    *args: Any,
) -> None:
    base, listed = t * (table.shape[0] // threads), t * (used.shape[0] // threads)
    for first in range(t * span, marks.shape[0], threads * span):
        end = _list_marked(marks, chosen[0], first, span, rows, t * span)
        for q in range(t * span, end):
            _fetch_rows(rows, q, end - 1, indptr, indices, weights)
            soon = rows[min(q + AHEAD, end - 1)]
            for p in range(indptr[soon], indptr[soon + 1]):
                prefetch(labels, indices[p])
            i, bits = rows[q], SMALLEST_TABLE
            start, stop = int64(indptr[i]), int64(indptr[i + 1])
            while (1 << bits) <= 4 * (stop - start):
                bits += 1
            own = _cell(table, base, bits, int64(labels[i]) + 1)
            table[own], count = labels[i] + 1, listed
            for p in range(start, stop):
                key = int64(labels[indices[p]]) + 1
                cell = _cell(table, base, bits, key)
                used[count] = cell  # kept only if it is new: a branch here could not be predicted
                count += int64(table[cell] == 0)
                table[cell] = key
                table[cell + 1] += int64(weights[p])
            choice, best = int64(-1), int64(NO_RATING)
            for u in range(listed, count):
                cell = used[u]
                rating = RATE(i, table[cell] - 1, table[cell + 1], *args)
                choice += (table[cell] - 1 - choice) & -int64(rating > best)
                best = max(best, rating)
                table[cell] = table[cell + 1] = 0
            DECIDE(i, choice, best, table[own + 1], *args)
            table[own] = table[own + 1] = 0
