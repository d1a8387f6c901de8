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
    CUT,
    EVEN,
    FIXED,
    GAINS,
    LABELS,
    LOAD_B,
    LOCKS,
    PASS,
    VOLUME_A,
    VOLUME_B,
    fm_scratch,
    fm_search,
    forget_gains,
    learn_gain,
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
    graph = (*level.matrix, labels, level.vertex_weight, level.vertex_weight[:0])
    loads, scratch = band.partition.loads.astype(float), fm_scratch(level.n, band.fixed)
    scratch[LOCKS][np.diff(level.matrix.indptr) > LONGEST_ROW] = FIXED
    seeds, rng = np.flatnonzero(band.partition.leaving), np.random.default_rng(seed % 2**64)
    typical, sums = 2 * start.cut / max(len(seeds), 1), np.full(EVEN + 1, congestion)
    for _ in range(MOST_PASSES):
        before, seeds = labels.copy(), rng.permutation(seeds).astype(np.int64)
        saved = _search_from_each(graph, seeds, loads, floors, typical, sums, scratch)
        if saved <= LEAST_GAIN * start.cut:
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


@host_loop
def _search_from_each(
    graph: Any, seeds: Array, loads: Array, floors: Array, typical: float, sums: Array, scratch: Any
) -> float:
    """An FM search from each seed not yet moved in this pass. Returns the cut weight saved."""
    counters, gain, lock = scratch[COUNTERS], scratch[GAINS], scratch[LOCKS]
    first_pass, saved = counters[PASS] + 1, 0.0
    for q in range(seeds.shape[0]):
        i = seeds[q]
        if lock[i] >= first_pass:
            continue
        a, (b, weight) = int64(graph[LABELS][i]), _rival(i, graph)
        if b < 0:
            continue
        forget_gains(scratch)
        learn_gain(i, graph, a, b, scratch)
        if gain[i] >= -MOST_SEED_LOSS * weight:
            both = loads[a] + loads[b]
            sums[CUT], sums[VOLUME_A], sums[VOLUME_B] = 0.0, 1.0, 1.0
            sums[LOAD_B], sums[EVEN] = loads[b], both / 2
            pair = a, b, floors[b], both - floors[a]
            limits = MOVES_PAST_BEST, weight, typical, 0.0
            unlock(scratch)
            fm_search(graph, pair, sums, (seeds, q, q + 1), (seeds, 0, 0), limits, scratch)
            loads[a], loads[b], saved = both - sums[LOAD_B], sums[LOAD_B], saved - sums[CUT]
    return saved
