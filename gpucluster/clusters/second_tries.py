"""Other clusters to try where the eigenvectors sit on specks, and say little about the rest.

In a small world the specks are the stretches that happen to leak least, and in a social graph its
tightest communities. But they may also be the true clusters, so a try has to prove better.
"""

import numpy as np

from ..backend import Array
from ..graph.totals import Totals
from .fragments import set_labels
from .levels import Level
from .pyramid import Pyramid
from .search import search
from .votes import Model, vote

SLIGHT = 0.5
"""Clusters are lopsided if all but the largest have on average under this share of volume / k."""
WORTH = 2.0
"""A try is better if it multiplies the normalized cut by less than this, and the modularity by
more than it does the normalized cut."""
KEPT = 0.85
"""An even cluster keeps this share of its volume, or refinement would make it lopsided again."""
GROUPS, STALLED = 100, 0.8
"""Communities merge until a cluster has this many, or a level keeps this share of them."""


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
    even = pyramid.refined(even, k, depth, floors)
    return even if _is_better(pyramid[0].totals(even, k), given) else labels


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


def regrouped(level: Level, labels: Array, k: int) -> Array:
    """Labels after whole communities have moved, the largest first, and then single vertices."""
    moved, found = vote(level, _moved_in_groups(level, labels, k), k)
    return moved if _is_better(found, level.totals(labels, k)) else labels


def _moved_in_groups(level: Level, labels: Array, k: int) -> Array:
    if level.n <= GROUPS * k:
        return labels
    coarse, parents = level.coarser(labels)
    if coarse.n > STALLED * level.n:
        return labels
    inherited = level.backend.empty(coarse.n, labels.dtype)
    set_labels(level.n, parents, labels, inherited)
    moved, _ = vote(coarse, _moved_in_groups(coarse, inherited, k), k, Model.plain)
    return level.backend.xp.take(moved, parents)


def _is_better(found: Totals, given: Totals) -> bool:
    volume = given.volumes.sum()
    gain = found.modularity(volume) / max(given.modularity(volume), 1e-9)
    return found.normalized_cut < min(WORTH, gain) * given.normalized_cut
