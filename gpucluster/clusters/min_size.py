"""Makes k connected clusters as large as ``min_size`` asks."""

import numpy as np

from ..backend import Array, to_host
from ..errors import InputError
from ..graph.rows import spread
from ..multilevel import Partition
from ..spectral.settings import Settings
from .embedding import embed
from .levels import WalkLevel
from .quotient import Quotient, connected_clusters


def without_small(walk: WalkLevel, parts: Partition, least: int) -> Partition:
    """Parts of fewer than ``least`` vertices join a neighbour, the smallest first."""
    sets = Quotient(walk, parts)
    while sets.sizes[smallest := sets.alive[np.argmin(sets.sizes[sets.alive])]] < least:
        sets.absorb(int(smallest))
    return sets.partition()


def large_enough(walk: WalkLevel, parts: Partition, least: int, settings: Settings) -> Partition:
    """Smaller clusters join a neighbour, and halving the largest makes up their number."""
    xp, kept = walk.backend.xp, without_small(walk, parts, least)
    labels = kept.labels
    for count in range(kept.k, parts.k):
        mask = labels == int(np.argmax(walk.part_sizes(walk.parts(labels, count))))
        half = _half(walk.within(mask), least, settings)
        if half is None:
            raise no_room(parts.k, least, walk.n)
        labels = xp.where(spread(walk.parts(half, 2).labels, mask, 0) == 1, count, labels)
    return walk.parts(labels, parts.k)


def _half(walk: WalkLevel, least: int, settings: Settings) -> Array | None:
    """Two connected sides of ``least`` vertices each, along a plain or regularised eigenvector."""
    if walk.n < 2 * least:
        return None
    size = walk.n * (walk.n // least // 2) // (walk.n // least)
    for tau in (0.0, walk.mean_degree):
        vector = to_host(embed(walk, 2, tau, settings).vectors)[:, 1]
        ranks = np.argsort(np.argsort(vector, stable=True))
        for side in (ranks < size, ranks >= walk.n - size):
            sides = connected_clusters(walk, walk.parts(side, 2))
            if walk.part_sizes(sides).min() >= least:
                return sides.labels
    return None


def no_room(k: int, least: int, n: int) -> InputError:
    return InputError(
        f"No {k:,} connected clusters of at least {least:,} vertices were found among {n:,}. "
        "Lower min_size, or ask for fewer."
    )
