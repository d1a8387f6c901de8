"""Clusters of similar volume, for a graph in which small clusters are no better than large ones.

In a small world, the leading eigenvectors sit on the few short stretches that happen to leak least.
They would leave nearly all vertices in one cluster, for a slight gain in the normalized cut.
"""

import numpy as np

from ...backend import Array
from .levels import Level
from .pyramid import Pyramid
from .search import search

SLIGHT = 0.5
"""Clusters are lopsided if all but the largest have on average under this share of volume / k."""
WORTH = 2.0
"""Even clusters replace them if they raise the normalized cut by less than this factor, and the
modularity by more than they raise that."""
KEPT = 0.85
"""An even cluster keeps this share of its volume, or refinement would make it lopsided again."""


def evened(pyramid: Pyramid, labels: Array, k: int) -> Array:
    """Labels of the finest level as they are, or even ones in place of lopsided ones."""
    given = pyramid[0].totals(labels, k)
    if np.sort(given.volumes)[:-1].mean() >= SLIGHT * given.volumes.mean():
        return labels
    depth = 0
    while pyramid.reaches(depth + 1, k):
        depth += 1
    level, places = pyramid[depth].canonical()
    even = _packed(level, k)
    floors = KEPT * level.totals(even, k).volumes
    even = pyramid[0].backend.asarray(search(level, even, k, floors)[0][places])
    even = pyramid.refined(even, floors, depth)
    found, volume = pyramid[0].totals(even, k), given.volumes.sum()
    gain = found.modularity(volume) / max(given.modularity(volume), 1e-9)
    return even if found.normalized_cut < min(WORTH, gain) * given.normalized_cut else labels


def _packed(level: Level, k: int) -> np.ndarray:
    """The k heaviest vertices each start a cluster. The others join, from the heaviest down,
    where they raise the modularity most."""
    (indptr, indices, weights), shares = level.matrix, level.degree / level.degree.sum()
    labels, volumes = np.full(level.n, k, indices.dtype), np.zeros(k)
    for place, i in enumerate(np.argsort(-level.degree, stable=True).tolist()):
        row = slice(indptr[i], indptr[i + 1])
        ties = np.bincount(labels[indices[row]], weights[row], k + 1)[:k]
        labels[i] = place if place < k else np.argmax(ties - shares[i] * volumes)
        volumes[labels[i]] += level.degree[i]
    return labels
