"""Sets from eigenvectors by the inner simplex method (PCCA: Deuflhard and Weber, 2005).

Where j sets are well separated, the rows of the j leading eigenvectors lie in a simplex with a
corner for each set. A row's barycentric coordinates are its memberships. Unlike the distances that
k-means compares, they do not depend on how large or heavy the sets are.
"""

import numpy as np

from ..backend import Array, to_host
from .embedding import Embedding
from .kmeans import SCORES_AT_ONCE, draw_sample, independent_rows

ROUNDS = 4
"""How often each corner moves to the mean of its members."""


def simplex_sets(embedding: Embedding, j: int) -> tuple[Array, int]:
    """Labels from the j leading eigenvectors, and how many sets they name: at most j."""
    level, vectors = embedding.level, embedding.leading(j)
    backend, xp = level.backend, level.backend.xp
    squares = xp.astype(xp.sum(vectors * vectors, axis=1), xp.float64)
    sample = draw_sample(vectors, squares, level.degree, level.keys, j)
    points, weights = sample.points, sample.weights
    # Scaled by the root of its degree, a faint vertex with an inexact row is never a corner.
    mass = to_host(xp.take(level.degree, backend.asarray(sample.rows)))
    corners = points[independent_rows(points * np.sqrt(mass / mass.sum())[:, None], j)]
    for _ in range(ROUNDS):
        nearest = np.argmax(np.round(points @ np.linalg.pinv(corners), 9), axis=1)
        members = (nearest == np.unique(nearest)[:, None]) * weights
        corners = members @ points / members.sum(axis=1)[:, None]
    inverse = backend.asarray(np.linalg.pinv(corners), vectors.dtype)
    step = max(1, SCORES_AT_ONCE // j)
    runs = (vectors[first : min(first + step, level.n), :] for first in range(0, level.n, step))
    labels = xp.concat([xp.argmax(run @ inverse, axis=1) for run in runs])
    used = np.bincount(to_host(labels)) > 0
    number = backend.asarray(np.cumsum(used) - 1, level.matrix.indices.dtype)
    return xp.take(number, labels), int(used.sum())
