"""A band that grows on demand: the part of a graph that a local query has seen, renumbered.

A vertex is *met* when a neighbour's row names it, and *opened* when its own row is copied here.
Rows are found through a hash table, so nothing here grows with the graph.
"""

from typing import Any, NamedTuple

import numpy as np

from ..backend import helper, int64, prefetch

MET, ENTRIES = range(2)
"""Indices into ``Patch.counts``."""
DEGREES, LOOPS, PATCH_GAINS = range(5, 8)
"""Indices into a patch, which compiled code takes as a plain tuple."""
NONE = -1


class Source(NamedTuple):
    """A graph's arrays on the host."""

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray
    degree: np.ndarray
    loops: np.ndarray


class Patch(NamedTuple):
    """Its rows are those of the vertices met, in that order."""

    counts: np.ndarray
    first: np.ndarray
    """Where each vertex's entries start, or NONE until it is opened."""
    last: np.ndarray
    neighbours: np.ndarray
    strengths: np.ndarray
    degrees: np.ndarray
    loops: np.ndarray
    gains: np.ndarray
    """What moving each vertex would take off the cut. One that was just met is in part 0, and so
    are all its neighbours."""
    rows: np.ndarray
    """The graph's own number for each vertex."""
    table: np.ndarray
    """One more than the number here of the row that hashes to each place, or 0."""

    @staticmethod
    def empty(source: Source, n_seeds: int, room: int) -> "Patch":
        """A patch that can hold this many entries."""
        index, room = source.indices.dtype, min(room, len(source.indices))
        vertices = min(room + n_seeds, len(source.degree))
        first, last, rows = np.empty((3, vertices), index)
        entries, amounts = (np.empty(room, index), np.empty(room)), np.empty((3, vertices))
        table = np.zeros(1 << (3 * vertices // 2).bit_length(), index)
        return Patch._make((np.zeros(2, np.int64), first, last, *entries, *amounts, rows, table))


@helper
def meet(row: int, source: Any, patch: Any) -> int:
    """The number here of one of the graph's rows, which is given one if it is new."""
    indptr, _, _, degree, loop = source
    counts, first, _, _, _, degrees, loops, gains, rows, table = patch
    last = table.shape[0] - 1
    place = int64((np.uint64(row) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(28)) & last
    while table[place] != 0:
        if rows[table[place] - 1] == row:
            return int64(table[place] - 1)
        place = (place + 1) & last
    v = counts[MET]
    counts[MET] = table[place] = v + 1
    prefetch(indptr, row)
    rows[v], first[v] = row, NONE
    degrees[v], loops[v], gains[v] = degree[row], loop[row], loop[row] - degree[row]
    return v


@helper
def open_row(v: int, source: Any, patch: Any) -> bool:
    """Copy a vertex's row unless it is here already. False if there is no room for it."""
    indptr, indices, weights, degree, _ = source
    counts, first, last, neighbours, strengths, _, _, _, rows, _ = patch
    if first[v] != NONE:
        return True
    row, q = rows[v], counts[ENTRIES]
    start, end = int64(indptr[row]), int64(indptr[row + 1])
    if q + end - start > neighbours.shape[0]:
        return False
    first[v] = q
    for p in range(start, end):
        prefetch(degree, indices[p])
    for p in range(start, end):
        neighbours[q], strengths[q] = meet(int64(indices[p]), source, patch), weights[p]
        q += 1
    counts[ENTRIES] = last[v] = q
    return True
