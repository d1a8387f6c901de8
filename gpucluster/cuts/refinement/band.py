"""The vertices near the boundary of a partition, as a small graph of their own."""

from typing import NamedTuple

import numpy as np

from ...backend import Array, Csr, host_loop, int64, prefetch
from ...graph.rows import LOOKAHEAD
from .levels import Level

ROUNDING = 1e-12
"""Where the band leaves less than this share of a part's total, it holds the whole part."""


class Band(NamedTuple):
    level: Level
    """Its first vertices, one for each part, are fixed: they stand for all outside the band."""
    labels: np.ndarray
    """The part of each of its vertices."""
    rows: np.ndarray
    """The whole graph's row for each of its other vertices, nearest to the boundary first."""


def band_around(
    whole: Level,
    labels: np.ndarray,
    boundary: np.ndarray,
    entries: int,
    volumes: np.ndarray,
    loads: np.ndarray,
) -> Band:
    """The ``boundary`` rows and those fewest steps from them, until their rows have ``entries``.

    ``labels`` is a mask or numbers from 0, and ``volumes`` and ``loads`` are each part's totals.
    ``boundary`` has an end of every edge between parts. The cost is that of the band alone.
    """
    indptr, indices, _ = whole.matrix
    k, index = len(volumes), indices.dtype
    least = int((indptr[boundary + 1] - indptr[boundary]).sum())
    entries = min(max(entries, least), whole.matrix.n_entries)
    rows = np.empty(min(entries + len(boundary), whole.n), index)
    rows[: len(boundary)] = boundary
    position = np.zeros(whole.n, index)
    position[boundary] = np.arange(k, k + len(boundary))
    inner = Csr(np.zeros(len(rows) + 1, index), np.empty(entries, index), np.empty(entries))
    count = _grow(*whole.matrix, labels, k, len(boundary), entries - least, rows, position, *inner)
    rows, own = rows[:count], labels[rows[:count]]

    def with_rest(values: np.ndarray, totals: np.ndarray) -> np.ndarray:
        values = values[rows]
        rest = totals - np.bincount(own, values, k)
        return np.concatenate([np.where(rest > ROUNDING * totals, rest, 0.0), values])

    volume = with_rest(whole.volume, volumes)
    load = volume if whole.load is whole.volume else with_rest(whole.load, loads)
    fixed = np.concatenate([np.ones(k, bool), whole.fixed[rows]])
    level = Level(_with_outer_rows(inner, count, k), volume, load, fixed)
    return Band(level, np.concatenate([np.arange(k).astype(labels.dtype), own]), rows)


def _with_outer_rows(inner: Csr, count: int, k: int) -> Csr:
    """The first ``count`` rows, after k more that mirror their entries in the first k columns."""
    indptr = inner.indptr[: count + 1]
    indices, weights = inner.indices[: indptr[-1]], inner.weights[: indptr[-1]]
    outward = np.flatnonzero(indices < k)
    ends = np.searchsorted(indptr, outward.astype(indptr.dtype), side="right") + (k - 1)
    order = np.argsort(indices[outward], stable=True)
    starts = np.searchsorted(indices[outward[order]], np.arange(k))
    return Csr(
        np.concatenate([starts, indptr + len(outward)], dtype=indptr.dtype),
        np.concatenate([ends[order], indices], dtype=indices.dtype),
        np.concatenate([weights[outward[order]], weights]),
    )


@host_loop
def _grow(
    indptr: Array,
    indices: Array,
    weights: Array,
    labels: Array,
    k: int,
    tail: int,
    room: int,
    rows: Array,
    position: Array,
    new_indptr: Array,
    new_indices: Array,
    new_weights: Array,
) -> int:
    """A breadth-first search that copies each row as it goes. Returns how many rows it took."""
    head = q = 0
    while head < tail:
        if head + LOOKAHEAD < tail:
            prefetch(indices, indptr[rows[head + LOOKAHEAD]])
            near = rows[head + LOOKAHEAD // 2]
            for p in range(indptr[near], indptr[near + 1]):
                prefetch(position, indices[p])
                prefetch(indptr, indices[p])
        for p in range(indptr[rows[head]], indptr[rows[head] + 1]):
            j = indices[p]
            if position[j] == 0 and indptr[j + 1] - indptr[j] <= room:
                room -= indptr[j + 1] - indptr[j]
                position[j], rows[tail] = k + tail, j
                tail += 1
            new_indices[q] = int64(position[j]) if position[j] else int64(labels[j])
            new_weights[q] = weights[p]
            q += 1
        head += 1
        new_indptr[head] = q
    return tail
