"""The part of a graph that a local query has seen, under numbers of its own.

A vertex is *met* when a neighbour's row names it, and *opened* when its own row is copied here.
Rows are found through a hash table, so nothing here grows with the graph. The seeds come first.
"""

from typing import Any, NamedTuple

import numpy as np

from ..backend import helper, int64, prefetch

ROW, FIRST, LAST, INSIDE, SEEN, BUCKET = range(6)
"""Columns of ``Patch.marks``: the graph's row; where its entries are, once it is opened; whether it
is in the cluster; whether the loop at work has dealt with it; and its bucket in refinement."""
DEGREE, LOOP, RANK, RESIDUAL, CONNECTION = range(5)
"""Columns of ``Patch.amounts``: the degree and self-loop; PageRank over degree, and what is yet to
be pushed; and the weight to the cluster."""
MET, ENTRIES = range(2)
"""Places in ``Patch.counts``."""
NONE = -1


class Source(NamedTuple):
    """A graph's arrays on the host."""

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray
    degree: np.ndarray
    loops: np.ndarray


class Patch(NamedTuple):
    """Compiled code takes it, and the source, as a plain tuple."""

    counts: np.ndarray
    table: np.ndarray
    """One more than the number here of the row that hashes to each place, or 0."""
    marks: np.ndarray
    amounts: np.ndarray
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
            np.empty((vertices, 6), index),
            np.empty((vertices, 5)),
            np.empty(room, index),
            np.empty(room),
        )


@helper
def meet(row: int, source: Any, patch: Any) -> int:
    """The number here of one of the graph's rows, which is given one if it is new."""
    indptr, _, _, degree, loops = source
    counts, table, marks, amounts, _, _ = patch
    last = table.shape[0] - 1
    place = int64((np.uint64(row) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(28)) & last
    while table[place] != 0:
        if marks[table[place] - 1, ROW] == row:
            return int64(table[place] - 1)
        place = (place + 1) & last
    v = counts[MET]
    counts[MET] = table[place] = v + 1
    prefetch(indptr, row)
    marks[v, ROW], marks[v, FIRST] = row, NONE
    marks[v, INSIDE] = marks[v, SEEN] = 0
    amounts[v, DEGREE], amounts[v, LOOP] = degree[row], loops[row]
    amounts[v, RANK] = amounts[v, RESIDUAL] = amounts[v, CONNECTION] = 0.0
    return v


@helper
def open_row(v: int, source: Any, patch: Any) -> bool:
    """Copy a vertex's row unless it is here already. False if there is no room for it."""
    indptr, indices, weights, degree, _ = source
    counts, _, marks, _, neighbours, strengths = patch
    if marks[v, FIRST] != NONE:
        return True
    start, end, q = int64(indptr[marks[v, ROW]]), int64(indptr[marks[v, ROW] + 1]), counts[ENTRIES]
    if q + end - start > neighbours.shape[0]:
        return False
    marks[v, FIRST] = q
    for p in range(start, end):
        prefetch(degree, indices[p])
    for p in range(start, end):
        neighbours[q], strengths[q] = meet(int64(indices[p]), source, patch), weights[p]
        q += 1
    counts[ENTRIES] = marks[v, LAST] = q
    return True


@helper
def flip(v: int, patch: Any) -> float:
    """Move an opened vertex into the cluster or out of it. Returns the change in volume."""
    _, _, marks, amounts, neighbours, strengths = patch
    sign = 1.0 - 2 * marks[v, INSIDE]
    marks[v, INSIDE] = 1 - marks[v, INSIDE]
    for q in range(marks[v, FIRST], marks[v, LAST]):
        amounts[neighbours[q], CONNECTION] += sign * strengths[q]
    return sign * amounts[v, DEGREE]


@helper
def cost(v: int, patch: Any) -> float:
    """How much flipping a vertex would add to the cut."""
    marks, amounts = patch[2], patch[3]
    return (amounts[v, DEGREE] - amounts[v, LOOP] - 2 * amounts[v, CONNECTION]) * (
        1 - 2 * marks[v, INSIDE]
    )
