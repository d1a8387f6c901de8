"""Within a repeated eigenvalue, a solver returns any basis. This finds one that cuts well.

It is the basis of least total variation, found by Jacobi rotations on a sample of the edges.
"""

import itertools

import numpy as np

from ..backend import Array, to_host
from ..graph.layout import Layout
from ..spectral.problem import Modes

REPEATED = 1.8
"""Eigenvalues within this factor of the lowest count as equal, so their vectors may be mixed."""
SPREAD = 0.2
"""A unit vector of lower mean size lives on a few vertices, which a sample would miss."""
FEWEST, MOST = 1024, 16_384
"""How many edges a mixture is judged on: one in a hundred, within these limits."""
ANGLES, SPANS = 12, (1.0, 0.5, 0.2, 0.05)
"""Each pair of vectors is turned through this many angles, over these shares of a half turn."""


def best_mixtures(layout: Layout, block: Modes) -> np.ndarray:
    """A row of coefficients for each mixture of the block's vectors, within the lowest value."""
    steps, values, degree = _sample(layout, block.vectors)
    repeated = block.values <= REPEATED * block.values[0]
    mixed = np.flatnonzero(repeated & (np.abs(values).mean(axis=1) > SPREAD * degree))
    if len(mixed) < 2:
        return np.empty((0, len(values)))
    return _least_variation(steps[mixed], values[mixed]) @ np.eye(len(values))[mixed]


def _sample(layout: Layout, vectors: Array) -> tuple[np.ndarray, np.ndarray, float]:
    """w·(f(x) − f(y)) on some edges and d·f(x) at their ends, a row a vector, and the mean d."""
    backend, (indptr, indices, weights) = layout.backend, layout.matrix
    xp, count = backend.xp, min(max((layout.n + indices.shape[0]) // 100, FEWEST), MOST)
    draws = np.random.default_rng(0).integers(2**62, size=(2, count))
    rows = xp.take(layout.position, backend.asarray(draws[0] % layout.n))
    starts = xp.take(indptr, rows)
    lengths = to_host(xp.take(indptr, rows + 1) - starts)
    entries = starts + backend.asarray(draws[1] % lengths, starts.dtype)
    here, there = (
        to_host(xp.take(vectors, at, axis=0)).T for at in (rows, xp.take(indices, entries))
    )
    weight = to_host(weights[:1] if backend.is_constant(weights) else xp.take(weights, entries))
    degree = to_host(xp.take(layout.degree, rows))
    return (here - there) * (weight * to_host(lengths)), here * degree, float(degree.mean())


def _least_variation(steps: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A rotation whose rows each have a low Σ w|f(x) − f(y)| / Σ d|f(x)|, the first the lowest.

    That ratio is a mean of the conductances along a sweep. On a grid it picks out the axes.
    """
    rotation = np.eye(len(steps))
    terms = np.ascontiguousarray(np.hstack([steps, values]), np.float32)
    mixed = np.empty((ANGLES, terms.shape[1]), np.float32)
    for span in SPANS:
        angles = span * np.pi * (np.arange(ANGLES) / ANGLES - 0.5)
        turns = np.column_stack([np.cos(angles), np.sin(angles)])
        for a, b in itertools.combinations(range(len(steps)), 2):
            np.matmul((turns @ rotation[[a, b]]).astype(np.float32), terms, out=mixed)
            variation, size = np.abs(mixed, out=mixed).reshape(ANGLES, 2, -1).sum(axis=2).T
            cos, sin = turns[np.argmin(variation / (size + 1e-30))]
            rotation[[a, b]] = np.array([[cos, sin], [-sin, cos]]) @ rotation[[a, b]]
    return rotation
