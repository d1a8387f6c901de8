"""Localized FM on any number of parts: a short search from each boundary vertex in turn.

Each search is taken back to its own best state, so a loss in one place cannot hide a gain in
another (Sanders and Schulz, 2011).
"""

from typing import Any

import numpy as np

from ..backend import Array, helper, host_loop, int64
from ..graph.boundary import entries_of
from .band import band_around
from .fm import (
    COUNTERS,
    FIXED,
    GAINS,
    LABELS,
    LOCKS,
    PASS,
    fm_scratch,
    fm_search,
    forget_gains,
    labelled,
    learn_gain,
    part_totals,
    unlock,
)
from .partition import Partition

MOST_PASSES, LEAST_GAIN = 12, 1e-3
"""The most passes. Another follows only if the last one took this share off the cut."""
MOVES_PAST_BEST = 100
"""Moves that a search makes past its best state. On a lattice, a gain takes a whole row."""
MOST_SEED_LOSS = 0.55
"""No search starts at a vertex whose move loses more than this share of its edges' weight."""
LONGEST_ROW = 400
"""A vertex with more neighbours stays, or every search beside it would read its row."""


def localized_fm(
    start: Partition, congestion: float, floors: np.ndarray, entries: float, seed: int
) -> Partition:
    """A partition whose  cut + congestion · Σ load² / 2  is no higher, within the loads' floors.

    The searches run on the host, in a band of some ``entries`` around the boundary.
    """
    band = band_around(start, entries)
    if band is None:
        return start
    level, labels = band.partition.level, band.partition.labels.copy()
    graph = labelled(level, labels)
    parts = part_totals(band.partition.loads, floors, np.inf)
    scratch = fm_scratch(level.n, band.fixed)
    seeds, rng = np.flatnonzero(band.partition.leaving), np.random.default_rng(seed % 2**64)
    limits = congestion, MOVES_PAST_BEST, 2 * start.cut / max(len(seeds), 1)
    for _ in range(MOST_PASSES):
        before, seeds = labels.copy(), rng.permutation(seeds).astype(np.int64)
        if -search_from_each(graph, parts, 0.0, seeds, *limits, scratch) <= LEAST_GAIN * start.cut:
            break
        seeds = np.unique(entries_of(level.matrix, np.flatnonzero(labels != before))[1])
    return band.applied(labels)


@helper
def _rival(i: int, graph: Any) -> tuple[int, float]:
    """The part across vertex i's heaviest crossing edge, or −1, and the weight of all its edges."""
    indptr, indices, weights, labels = graph[:4]
    rival, heaviest, total = int64(-1), 0.0, 0.0
    for p in range(indptr[i], indptr[i + 1]):
        total += weights[p]
        if labels[indices[p]] != labels[i] and weights[p] > heaviest:
            rival, heaviest = int64(labels[indices[p]]), weights[p]
    return rival, total


@helper
def _lock_hubs(indptr: Array, lock: Array, value: int) -> None:
    for i in range(lock.shape[0]):
        if indptr[i + 1] - indptr[i] > LONGEST_ROW:
            lock[i] = value


@host_loop
def search_from_each(
    graph: Any,
    parts: Array,
    cut: float,
    seeds: Array,
    congestion: float,
    patience: int,
    typical: float,
    scratch: Any,
) -> float:
    """An FM search from each seed that none has yet moved. Returns what is left of ``cut``.

    The arguments are those of :func:`fm_search`.
    """
    gain, lock, first_pass, pair = scratch[GAINS], scratch[LOCKS], scratch[COUNTERS][PASS] + 1, -1
    _lock_hubs(graph[0], lock, FIXED)
    for q in range(seeds.shape[0]):
        i = seeds[q]
        if lock[i] >= first_pass:
            continue
        a, (b, weight) = int64(graph[LABELS][i]), _rival(i, graph)
        if b < 0:
            continue
        before, pair = pair, min(a, b) * parts.shape[0] + max(a, b)
        if pair != before:
            forget_gains(scratch)
        learn_gain(i, graph, a, b, scratch)
        if gain[i] >= -MOST_SEED_LOSS * weight:
            unlock(scratch)
            goal, limits = (a, b, congestion, False), (patience, weight, typical)
            own, none = (seeds, q, q + 1), (seeds, q, q)
            cut = fm_search(graph, parts, goal, cut, own, none, limits, scratch, None)[1]
    _lock_hubs(graph[0], lock, 0)
    return cut
