"""Moves whole clusters, then ever smaller ones, and at last single vertices."""

import numpy as np

from .levels import Level, coarsen
from .moves import moved
from .split import Bounds, split_of

CLUSTERS = 14
"""Coarsening stops at clusters of about one part in this many of the free volume."""
PROPAGATION = 2
"""Rounds of clustering on each level where there is no cut yet to keep clusters apart."""
TRIES = 6
"""How many sides are grown on the coarsest level."""
GROWN_TO = 0.45
"""The share of the load that a side is grown to from one vertex, before it may shrink again."""


def cycle(level: Level, side: np.ndarray, bounds: Bounds, seed: int) -> np.ndarray:
    """A side improved on levels whose clusters each lie within one side."""
    largest = level.free_volume / CLUSTERS
    levels, parents, labels = coarsen(level, side, largest=largest, seed=seed)
    return _uncoarsened(levels, parents, labels == 1, bounds)


def fresh_side(level: Level, bounds: Bounds, seed: int) -> np.ndarray:
    """A side that owes nothing to eigenvectors: the best of some grown on the coarsest level."""
    largest, together = level.free_volume / CLUSTERS, np.zeros(level.n, bool)
    levels, parents, _ = coarsen(level, together, largest=largest, seed=seed, rounds=PROPAGATION)
    coarsest, total = levels[-1], float(level.load.sum())
    loose = _loosened(bounds, coarsest) if parents else bounds
    even = Bounds(GROWN_TO * total, (1 - GROWN_TO) * total)

    def grown(first: int) -> np.ndarray:
        return moved(coarsest, np.arange(coarsest.n) == first, even if bounds.low <= 0 else loose)

    shares = coarsest.volume / coarsest.volume.sum()
    firsts = np.unique(np.random.default_rng(seed % 2**64).choice(coarsest.n, TRIES, p=shares))
    side = min(map(grown, firsts), key=lambda side: split_of(coarsest, side).cost(loose))
    return _uncoarsened(levels, parents, side, bounds)


def _uncoarsened(
    levels: list[Level], parents: list[np.ndarray], side: np.ndarray, bounds: Bounds
) -> np.ndarray:
    """Carries a side from the last level to the first, and lets go of each level once past it."""
    while parents:
        coarse = levels.pop()
        side = moved(coarse, side, _loosened(bounds, coarse))[parents.pop()]
    return moved(levels[0], side, bounds)


def _loosened(bounds: Bounds, level: Level) -> Bounds:
    """Bounds far enough apart for any one vertex to move. The finer levels make up for it."""
    heaviest = float(level.load.max(where=~level.fixed, initial=0))
    slack = max(0.0, heaviest - (bounds.high - bounds.low)) / 2
    return Bounds(bounds.low - slack, bounds.high + slack)
