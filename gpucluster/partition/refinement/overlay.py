"""Lays cuts over each other. Where a graph is made of blocks, their cells are those blocks."""

from collections.abc import Sequence

import numpy as np

from ...backend import Array, int64, kernel, read_ahead
from .exact import best_side
from .levels import Level
from .split import Bounds

COMBINED = 4
"""How many cuts are laid over each other. Their cells must be few enough to solve exactly."""
VOTES = 2
"""Rounds in which each vertex follows its neighbours, so that cells favour none of the cuts."""


def best_union(level: Level, sides: Sequence[np.ndarray], bounds: Bounds) -> np.ndarray:
    """The best side that is made of whole cells."""
    cell, count = np.zeros(level.n, np.uint8), 2 ** len(sides)
    for side in sides:
        cell += cell + side
    for _ in range(VOTES):
        cell = _poll(level, cell, count)[0]
    weights = _poll(level, cell, count)[1]
    volumes, loads = (np.bincount(cell, values, count) for values in (level.volume, level.load))
    if len(used := np.flatnonzero(volumes)) < 2:
        return sides[0]
    chosen = np.zeros(count, bool)
    chosen[used] = best_side(weights[used][:, used], volumes[used], loads[used], bounds)
    return chosen[cell]


def _poll(level: Level, cell: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The cell that each vertex has most weight to, and the weight between each two cells."""
    votes, tables = np.empty_like(cell), np.zeros((level.chunks[0], count * (count + 1)))
    _vote(*level.chunks, *level.matrix, cell, count, tables, votes)
    return votes, tables.sum(axis=0)[count:].reshape(count, count)


@kernel
def _vote(
    t: int,
    rows: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    cell: Array,
    count: int,
    tables: Array,
    votes: Array,
) -> None:
    """A row of ``tables`` starts with one vertex's tally, which then joins its cell's."""
    for i in range(t * rows, min((t + 1) * rows, cell.shape[0])):
        read_ahead(indices, weights, indptr[i])
        for p in range(indptr[i], indptr[i + 1]):
            tables[t, cell[indices[p]]] += weights[p]
        own = best = int64(cell[i])
        most = tables[t, own]
        for c in range(count):
            tie = tables[t, c]
            best = c if tie > most else best
            most = max(most, tie)
            tables[t, (own + 1) * count + c] += tie
            tables[t, c] = 0.0
        votes[i] = best
