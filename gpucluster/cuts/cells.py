"""Cells that follow a graph's blocks. Each block points its own way in the space of a few
eigenvectors, even where no single vector tells them all apart."""

import numpy as np

from ..backend import Array, int64, kernel, to_host
from ..clusters.kmeans import Sample, directions, spread_rows
from ..graph.layout import Layout
from .refinement.overlay import CELLS

SAMPLE = 1024
"""How many vertices the cells' directions are picked from. A smaller graph needs no cells."""


def cells(layout: Layout, vectors: Array, seed: int) -> Array:
    """For each vertex, the nearest of some well-spread directions."""
    backend, rng = layout.backend, np.random.default_rng(seed % 2**64)
    xp = backend.xp
    rows = xp.take(layout.position, backend.asarray(rng.integers(layout.n, size=SAMPLE)))
    points, degree = (to_host(xp.take(a, rows, axis=0)) for a in (vectors, layout.degree))
    sample = Sample(to_host(rows), directions(points.astype(np.float64)), degree)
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
