"""The best union of a graph's blocks. Each points its own way in the space of a few eigenvectors,
even where no single vector tells them all apart."""

import numpy as np

from ..backend import Array, int64, kernel, read_ahead, to_host
from ..graph.layout import Layout
from .balance import Balance
from .kway.kmeans import Sample, directions, spread_rows
from .refinement.exact import EXACT, best_side
from .totals import add_up

CELLS = EXACT
"""As many as can be shared out exactly. Twice as many cut a fifth of a percent better."""
SAMPLE = 1024
"""How many vertices the cells' directions are picked from. A smaller graph needs no cells."""
VOTES = 2
"""Rounds in which each vertex follows its neighbours, so that cells end where blocks do."""
CHUNK = 32
"""One thread polls this many times its ``serial_rows`` in vertices and entries."""


def best_union(layout: Layout, vectors: Array, balance: Balance, seed: int) -> Array | None:
    """The best side that is made of whole cells, unless the votes leave only one."""
    backend, cell = layout.backend, _cells(layout, vectors, seed)
    for _ in range(VOTES):
        cell = _poll(layout, cell)[0]
    counts, volumes, _ = add_up(cell, CELLS, layout.degree, layout.degree)
    if len(used := np.flatnonzero(volumes)) < 2:
        return None
    weights, loads = _poll(layout, cell)[1], counts if balance.by_vertices else volumes
    side = np.zeros(CELLS, bool)
    side[used] = best_side(
        weights[used][:, used], volumes[used], loads[used], balance.within(layout)
    )
    return backend.xp.take(backend.asarray(side), cell)


def _cells(layout: Layout, vectors: Array, seed: int) -> Array:
    """For each vertex, the nearest of some well-spread directions."""
    backend, rng = layout.backend, np.random.default_rng(seed % 2**64)
    xp = backend.xp
    rows = xp.take(layout.position, backend.asarray(rng.integers(layout.n, size=SAMPLE)))
    points, degree = (to_host(xp.take(a, rows, axis=0)) for a in (vectors, layout.degree))
    sample = Sample(to_host(rows), directions(points.astype(np.float64))[0], degree)
    centres = backend.asarray(sample.points[spread_rows(sample, CELLS, rng)])
    cell = backend.empty(layout.n, xp.uint8)
    _nearest(layout.n, vectors, centres, cell)
    return cell


@kernel
def _nearest(i: int, vectors: Array, centres: Array, out: Array) -> None:
    best = int64(0)
    most = -1e300
    for cell in range(CELLS):
        along = 0.0
        for c in range(vectors.shape[1]):
            along += centres[cell, c] * vectors[i, c]
        best = int64(cell) if along > most else best
        most = max(most, along)
    out[i] = np.uint8(best)


def _poll(layout: Layout, cell: Array) -> tuple[Array, np.ndarray]:
    """The cell that each vertex has most weight to, and the weight between each two cells."""
    backend, n = layout.backend, layout.n
    rows = CHUNK * backend.serial_rows * n // (n + layout.matrix.n_entries) + 1
    tables = backend.zeros((-(-n // rows), CELLS * (CELLS + 1)), backend.xp.float64)
    votes = backend.empty(n, cell.dtype)
    _vote(tables.shape[0], rows, *layout.matrix, cell, tables, votes)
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
