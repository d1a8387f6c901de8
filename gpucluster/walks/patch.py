"""The part of a graph that a local query has seen, under numbers of its own.

A vertex is *met* when a neighbour's row names it, and *opened* when its own row is copied here.
Rows are found through a hash table, so nothing here grows with the graph.
"""

from typing import Any, NamedTuple

import numpy as np

from ..backend import Array, helper, host_loop, int64, prefetch

ROW, FIRST, LAST = range(3)
"""Columns of ``Patch.spans``: the graph's row, and where its entries are once it is opened."""
CLOSED = -1
DEGREE, LOOP = range(2)
"""Columns of ``Patch.degrees``."""
MET, ENTRIES = range(2)
"""Places in ``Patch.counts``."""


class Source(NamedTuple):
    """A graph's arrays on the host."""

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray
    degree: np.ndarray
    loops: np.ndarray


class Patch(NamedTuple):
    """Compiled loops take its arrays, and the source's, one by one."""

    counts: np.ndarray
    table: np.ndarray
    """One more than the number here of the row that hashes to each place, or 0."""
    spans: np.ndarray
    degrees: np.ndarray
    neighbours: np.ndarray
    strengths: np.ndarray

    @staticmethod
    def empty(source: Source, n_seeds: int, room: int) -> "Patch":
        """A patch that can hold this many entries."""
        index, room = source.indices.dtype, min(room, len(source.indices))
        vertices = min(room + n_seeds, len(source.degree))
        return Patch(
            np.zeros(2, np.int64),
            np.zeros(1 << (3 * vertices // 2).bit_length(), index),
            np.empty((vertices, 3), index),
            np.empty((vertices, 2)),
            np.empty(room, index),
            np.empty(room),
        )


@helper
def meet(row: int, counts: Array, table: Array, spans: Array) -> int:
    """The number here of one of the graph's rows, which is given one if it is new."""
    last = table.shape[0] - 1
    place = int64((np.uint64(row) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(28)) & last
    while table[place] != 0:
        if spans[table[place] - 1, ROW] == row:
            return int64(table[place] - 1)
        place = (place + 1) & last
    v = counts[MET]
    counts[MET] = table[place] = v + 1
    spans[v, ROW], spans[v, FIRST] = row, CLOSED
    return v


@helper
def open_row(v: int, source: Any, patch: Any) -> bool:
    """Copy a vertex's row unless it is here already. False if there is no room for it."""
    indptr, indices, weights, degree, loops = source
    counts, table, spans, degrees, neighbours, strengths = patch
    if spans[v, FIRST] != CLOSED:
        return True
    row, q, known = spans[v, ROW], counts[ENTRIES], counts[MET]
    if q + indptr[row + 1] - indptr[row] > neighbours.shape[0]:
        return False
    spans[v, FIRST] = q
    for p in range(indptr[row], indptr[row + 1]):
        prefetch(degree, indices[p])
        neighbours[q], strengths[q] = meet(int64(indices[p]), counts, table, spans), weights[p]
        q += 1
    counts[ENTRIES] = spans[v, LAST] = q
    for u in range(known, counts[MET]):
        prefetch(indptr, spans[u, ROW])
        degrees[u, DEGREE], degrees[u, LOOP] = degree[spans[u, ROW]], loops[spans[u, ROW]]
    return True


@host_loop
def _flood(
    n_seeds: int, inside: Array, spans: Array, neighbours: Array, strengths: Array, queue: Array
) -> tuple[int, float]:
    cut, head, tail = 0.0, 0, n_seeds
    for v in range(n_seeds):
        queue[v], inside[v] = v, 2
    while head < tail:
        for q in range(spans[queue[head], FIRST], spans[queue[head], LAST]):
            u = neighbours[q]
            if inside[u] == 0:
                cut += strengths[q]
            elif inside[u] == 1:
                queue[tail], inside[u] = u, 2
                tail += 1
        head += 1
    return tail, cut


def around_seeds(patch: Patch, n_seeds: int, mask: np.ndarray) -> tuple[np.ndarray, float]:
    """The vertices of a mask that it connects to the seeds, and the weight of their cut."""
    queue, inside = np.empty(len(mask), np.int64), mask.astype(np.int8)
    count, cut = _flood(n_seeds, inside, patch.spans, patch.neighbours, patch.strengths, queue)
    return queue[:count], float(cut)
