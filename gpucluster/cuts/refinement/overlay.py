"""The best union of a few cells, such as those of some cuts that are laid over each other."""

from collections.abc import Sequence

import numpy as np

from ...backend import Array, Csr, backend_of, int64, kernel, read_ahead, to_host
from ...graph.rows import row_chunks
from ...graph.totals import add_up
from .exact import EXACT, best_side
from .split import Bounds

CELLS, OVERLAID = EXACT, 4
"""As many cells as can be shared out exactly, and how many cuts make so many."""
VOTES = 2
"""Rounds in which each vertex follows its neighbours, so that cells end where blocks do."""
CHUNK = 32
"""One thread polls this many times its ``serial_rows`` in vertices and entries."""


def overlaid(sides: Sequence[np.ndarray]) -> np.ndarray:
    """A cell for each vertex, by its side in each of the first few cuts."""
    return np.packbits(sides[:OVERLAID], axis=0, bitorder="little")[0]


def best_union(
    matrix: Csr, volume: Array, load: Array, cell: Array, bounds: Bounds
) -> Array | None:
    """The best side that is made of whole cells, unless the votes leave only one."""
    for _ in range(VOTES):
        cell = _poll(matrix, cell)[0]
    _, volumes, loads = add_up(cell, CELLS, volume, load)
    if len(used := np.flatnonzero(volumes)) < 2:
        return None
    backend, weights, side = backend_of(cell), _poll(matrix, cell)[1], np.zeros(CELLS, bool)
    side[used] = best_side(weights[used][:, used], volumes[used], loads[used], bounds)
    return backend.xp.take(backend.asarray(side), cell)


def _poll(matrix: Csr, cell: Array) -> tuple[Array, np.ndarray]:
    """The cell that each vertex has most weight to, and the weight between each two cells."""
    backend = backend_of(cell)
    count, rows = row_chunks(matrix, CHUNK * backend.serial_rows)
    tables = backend.zeros((count, CELLS * (CELLS + 1)), backend.xp.float64)
    votes = backend.empty(matrix.n_rows, cell.dtype)
    _vote(count, rows, *matrix, cell, tables, votes)
    return votes, to_host(backend.xp.sum(tables, axis=0))[CELLS:].reshape(CELLS, CELLS)


@kernel
def _vote(
    t: int,
    rows: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    cell: Array,
    tables: Array,
    votes: Array,
) -> None:
    """A row of ``tables`` starts with one vertex's tally, which then joins its cell's."""
    for i in range(t * rows, min((t + 1) * rows, int64(cell.shape[0]))):
        read_ahead(indices, weights, indptr[i])
        for p in range(indptr[i], indptr[i + 1]):
            tables[t, int64(cell[indices[p]])] += weights[p]
        own = int64(cell[i])
        best = own
        most = tables[t, own]
        for c in range(CELLS):
            tie = tables[t, c]
            best = int64(c) if tie > most else best
            most = max(most, tie)
            tables[t, (own + 1) * CELLS + c] += tie
            tables[t, c] = 0.0
        votes[i] = np.uint8(best)
