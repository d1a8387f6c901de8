"""Sets from eigenvectors by the inner simplex method (PCCA: Deuflhard and Weber, 2005).

Where j sets are well separated, the rows of the j leading eigenvectors lie in a simplex with a
corner for each set. A row's barycentric coordinates are its memberships. Unlike the distances that
k-means compares, they do not depend on how large or heavy the sets are.
"""

import numpy as np

from ..backend import to_host
from ..multilevel import Partition
from .embedding import Embedding
from .kmeans import best_columns, draw_sample, independent_rows

CORNER_ROUNDS = 4
"""How often each corner moves to the mean of its members."""


def simplex_sets(embedding: Embedding, j: int) -> Partition:
    """At most j sets, from the j leading eigenvectors."""
    walk = embedding.walk
    sample, lengths = draw_sample(embedding, j)
    points, weights = sample.points, sample.weights
    # Scaled by the root of its degree, a faint vertex with an inexact row is never a corner.
    mass = to_host(walk.backend.xp.take(walk.walk.mass, walk.backend.asarray(sample.rows)))
    corners = points[independent_rows(points * np.sqrt(mass / mass.sum())[:, None], j)]
    inverse, nearest = np.linalg.pinv(corners), np.zeros(0)
    for _ in range(CORNER_ROUNDS):
        before, nearest = nearest, np.argmax(np.round(points @ inverse, 9), axis=1)
        if np.array_equal(nearest, before):
            break
        members = (nearest == np.unique(nearest)[:, None]) * weights
        inverse = np.linalg.pinv(members @ points / members.sum(axis=1)[:, None])
    labels = best_columns(embedding, inverse.T, np.zeros(inverse.shape[1]), lengths)
    return Partition(walk.level, labels, inverse.shape[1]).compact()
