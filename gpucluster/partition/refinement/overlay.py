"""Lays cuts over each other. Where a graph is made of blocks, their cells are those blocks."""

from collections.abc import Sequence

import numpy as np

from ...backend import Array, host_loop, int64, read_ahead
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
        _vote(*level.matrix, cell, np.zeros(count))
    cells = level.contracted(cell.astype(level.matrix.indices.dtype), count)
    return best_side(cells, bounds)[cell] if np.count_nonzero(cells.volume) > 1 else sides[0]


@host_loop
def _vote(indptr: Array, indices: Array, weights: Array, cell: Array, tie: Array) -> None:
    for i in range(cell.shape[0]):
        read_ahead(indices, weights, indptr[i])
        for p in range(indptr[i], indptr[i + 1]):
            tie[cell[indices[p]]] += weights[p]
        best = int64(cell[i])
        most = tie[best]
        for c in range(tie.shape[0]):
            best = c if tie[c] > most else best
            most = max(most, tie[c])
            tie[c] = 0.0
        cell[i] = best
