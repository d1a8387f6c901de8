"""Grouping and contraction by counting, where the GPU sorts."""

import itertools

import numpy as np

from .base import Array, Csr
from .dialect import int64, prefetch
from .kernels import host_loop, kernel
from .pieces import PIECE
from .session import THREADED_WORK, concurrently, thread_count

LOOKAHEAD = 16
"""How many members ahead a row is fetched, since a group's rows may lie far apart."""


@kernel
def gather(k: int, values: Array, indices: Array, out: Array) -> None:
    i = int64(indices[k])
    out[k] = values[i + values.shape[0] if i < 0 else i]


@host_loop
def _counting_sort(keys: Array, offsets: Array, members: Array) -> None:
    for i in range(keys.shape[0]):
        if keys[i] >= 0:
            offsets[keys[i] + 2] += 1
    for g in range(2, offsets.shape[0]):
        offsets[g] += offsets[g - 1]
    for i in range(keys.shape[0]):
        if keys[i] >= 0:
            members[offsets[keys[i] + 1]] = i
            offsets[keys[i] + 1] += 1


def group(keys: np.ndarray, n_groups: int) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.zeros(n_groups + 2, keys.dtype)
    members = np.empty(keys.shape[0], keys.dtype)
    _counting_sort(keys, offsets, members)
    return offsets[:-1], members[: offsets[n_groups]]


@host_loop
def _count_entries(first: int, last: int, indptr: Array, members: Array) -> int:
    count = 0
    for q in range(first, last):
        count += indptr[members[q] + 1] - indptr[members[q]]
    return count


@host_loop
def _merge_rows(
    first: int,
    last: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    labels: Array,
    offsets: Array,
    members: Array,
    terms: Array,
    totals: Array,
    carried: Array,
    lengths: Array,
    columns: Array,
    sums: Array,
) -> int:
    """Gustavson's method. For the label c, which may be −1, place c + 1 holds the number of
    ``terms`` so far, the sum ``carried`` from whole pieces of them, and the ``totals`` of the rest.

    Whether a column is new cannot be predicted, so no branch depends on it.
    """
    end = 0
    for g in range(first, last):
        start = end
        terms[0] = terms[g + 1] = 1  # so that they are never new
        for q in range(offsets[g], offsets[g + 1]):
            i = members[q]
            ahead = indptr[members[min(q + LOOKAHEAD, members.shape[0] - 1)]]
            prefetch(indptr, members[min(q + 2 * LOOKAHEAD, members.shape[0] - 1)])
            prefetch(indices, ahead)
            prefetch(indices, ahead + 12)
            prefetch(weights, ahead)
            prefetch(weights, ahead + 8)
            for p in range(indptr[i], indptr[i + 1]):
                c = int64(labels[indices[p]])
                columns[end] = c
                count = terms[c + 1] + 1
                end += int64(count == 1)
                terms[c + 1] = count
                totals[c + 1] += weights[p]
                if count & (PIECE - 1) == 0:
                    carried[c + 1] += totals[c + 1]
                    totals[c + 1] = 0.0
        for p in range(start, end):
            place = columns[p] + 1
            sums[p] = totals[place]
            if terms[place] >= PIECE:
                sums[p] += carried[place]
                carried[place] = 0.0
            terms[place], totals[place] = 0, 0.0
        terms[g + 1], totals[g + 1], carried[g + 1] = 0, 0.0, 0.0
        lengths[g] = end - start
    return end


def contract(matrix: Csr, labels: np.ndarray, groups: tuple[np.ndarray, np.ndarray]) -> Csr:
    offsets, members = groups
    n_groups, index = offsets.shape[0] - 1, matrix.indices.dtype
    n_parts = max(1, min(thread_count(), matrix.n_entries // THREADED_WORK))
    bounds = np.searchsorted(offsets, np.linspace(0, offsets[-1], n_parts + 1).astype(index))
    bounds[-1] = n_groups
    lengths = np.empty(n_groups, index)

    spans = list(itertools.pairwise(bounds.tolist()))

    def room(span: tuple[int, int]) -> int:
        first, last = span
        entries = _count_entries(int(offsets[first]), int(offsets[last]), matrix.indptr, members)
        return 1 + min(entries, (last - first) * n_groups)

    starts = [0, *itertools.accumulate(concurrently(room, spans))]
    out = np.empty(starts[-1], index), np.empty(starts[-1])

    def merge(part: int) -> int:
        scratch = [np.zeros(n_groups + 1, dtype) for dtype in (index, float, float)]
        own = (array[starts[part] :] for array in out)
        return _merge_rows(*spans[part], *matrix, labels, *groups, *scratch, lengths, *own)

    counts = concurrently(merge, range(n_parts))
    for array in out:  # closing the gaps in place spares the system's clearing of new pages
        end = counts[0]
        for start, count in zip(starts[1:], counts[1:], strict=False):
            array[end : end + count] = array[start : start + count]
            end += count
        array.resize(end, refcheck=False)
    return Csr(np.cumulative_sum(lengths, dtype=index, include_initial=True), *out)
