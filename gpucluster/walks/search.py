"""Finds one local cluster: push, sweep, choose a prefix, refine."""

from typing import NamedTuple

import numpy as np

from ..partition.boundary import Measures
from .moves import refine
from .patch import DEGREE, ROW, Patch, Source, around_seeds
from .push import push, sweep_profile

MOST_SHARE = 2 / 3
"""A cluster holds at most this share of the graph's volume. It is over a half so that the larger
of two groups can be found, and not so large that all but some far corner would count."""
REACH = 1.5
"""The push opens this many times ``max_volume``. More finds leaky clusters, and takes longer."""
SPARE = 2
"""A patch has room for this many times the push's entries. The rest is for refinement."""
LOOKS = ((2_048, 0.0), (8_192, 0.15), (32_768, 0.3), (131_072, 1.0))
"""Without ``max_volume``: the entries opened at each try, and the conductance that ends the search
there even if the cluster is still growing."""
RISE = 1.2
"""A prefix is a cluster in itself if the sweep rises by this factor before it falls lower (Yang
and Leskovec, 2012)."""
NEARNESS = 2.2
"""A wider cluster must beat such a one by this factor. A union of equal, unrelated groups gains up
to a factor of 2 over one of them just by holding half the graph."""
CLUSTER = 0.5
"""At a conductance above this, more edges leave a set than stay in it."""
GROWTH = 1.3
"""Without ``max_volume``, how far refinement may grow the prefix chosen. More could take in a
neighbouring cluster."""


class Found(NamedTuple):
    rows: np.ndarray
    """The graph's rows, ascending."""
    measures: Measures
    profile: np.ndarray


class _Look:
    """One push and its sweep."""

    def __init__(
        self, source: Source, total: float, seeds: np.ndarray, volume: float, entries: int
    ) -> None:
        self.source, self.total, self.n_seeds = source, total, len(seeds)
        self.patch = Patch.empty(source, len(seeds), SPARE * entries)
        self.order, self.cramped = push(source, self.patch, seeds, REACH * volume, entries)
        self.volumes, self.profile = sweep_profile(self.patch, self.order, total)
        # Only prefixes that hold every seed count, and of those the first always does.
        last = max(self.n_seeds, int(self.volumes.searchsorted(volume, "right")))
        self.allowed = self.profile[self.n_seeds - 1 : last]

    def refined(self, prefix: int, most_volume: float) -> Found:
        members = self.order[: self.n_seeds + prefix]
        swept = np.zeros(len(self.patch.degrees), bool)
        swept[members] = True
        masks = [swept]
        if self.volumes[self.n_seeds - 1] < most_volume:
            masks += [
                refine(self.source, self.patch, members, self.n_seeds, most_volume, self.total)
            ]
        members, measures = min(map(self._measured, masks), key=lambda m: m[1].conductance)
        return Found(np.sort(self.patch.spans[members, ROW]), measures, self.profile)

    def _measured(self, mask: np.ndarray) -> tuple[np.ndarray, Measures]:
        members, cut = around_seeds(self.patch, self.n_seeds, mask)
        volume = float(self.patch.degrees[members, DEGREE].sum())
        return members, Measures(cut, volume, self.total - volume)


def find_cluster(
    source: Source, total: float, seeds: np.ndarray, max_volume: float | None
) -> Found:
    """The cluster around some distinct rows, in a graph of volume ``total``."""
    own = int((source.indptr[seeds + 1] - source.indptr[seeds]).sum())
    if max_volume is None:
        return _natural(source, total, seeds, own)
    volume = min(max_volume, MOST_SHARE * total)
    weight = max(
        float(source.degree[seeds].sum()) / max(own, 1), total / max(len(source.indices), 1)
    )
    entries = own + int(1.25 * REACH * volume / weight)
    while (look := _Look(source, total, seeds, volume, entries)).cramped:
        if entries > len(source.indices):
            break
        entries *= 4
    return look.refined(int(look.allowed.argmin()), volume)


def _natural(source: Source, total: float, seeds: np.ndarray, own: int) -> Found:
    """Look ever wider, until there is a clear cluster."""
    for entries, enough in LOOKS:
        look = _Look(source, total, seeds, MOST_SHARE * total, entries + 2 * own)
        prefix, distinct = _nearest_cluster(look.allowed)
        if not look.cramped or look.allowed[prefix] <= (CLUSTER if distinct else enough):
            break
    volume = float(look.volumes[len(seeds) - 1 + prefix])
    return look.refined(prefix, min(GROWTH * volume, MOST_SHARE * total))


def _nearest_cluster(profile: np.ndarray) -> tuple[int, bool]:
    """The first valley of a sweep that is nearly as deep as any, or else its lowest point."""
    least = np.minimum.accumulate(profile)
    risen = (profile >= RISE * least) & (least <= min(NEARNESS * least[-1], CLUSTER))
    distinct = bool(risen.any())
    return int(profile[: risen.argmax() + 1 if distinct else None].argmin()), distinct
