"""Push-based PageRank around some seeds (Andersen, Chung and Lang, 2006), and its sweep."""

import numpy as np

from ..backend import Array, host_loop
from .patch import CLOSED, DEGREE, ENTRIES, FIRST, LAST, LOOP, MET, Patch, Source, meet, open_row

ALPHA = 0.98
"""The share of a residual that is passed on. Nearer 1 sees wider clusters, and settles later."""
COOLING = 0.7
"""The push threshold falls by this factor each round. Slower gives a truer order for more work."""
SETTLED = 0.01
"""A residual under this share of what its vertex has passed on hardly changes the order."""
MOST_ROUNDS = 250
"""Ends the pushing on long chains, where a round adds few vertices. Refinement grows those."""
LAST_ROUNDS = 3
"""Rounds after the last row is opened, so that the newest vertices find their place."""


@host_loop
def _push(
    seeds: Array,
    most_volume: float,
    most_entries: int,
    rank: Array,
    residual: Array,
    indptr: Array,
    indices: Array,
    weights: Array,
    degree: Array,
    loops: Array,
    counts: Array,
    table: Array,
    spans: Array,
    degrees: Array,
    neighbours: Array,
    strengths: Array,
) -> bool:
    source = indptr, indices, weights, degree, loops
    patch = counts, table, spans, degrees, neighbours, strengths
    volume = 0.0
    for v in range(seeds.shape[0]):
        meet(seeds[v], counts, table, spans)
        degrees[v, DEGREE], degrees[v, LOOP] = degree[seeds[v]], loops[seeds[v]]
        residual[v] = degrees[v, DEGREE]
        volume += degrees[v, DEGREE]
    for v in range(seeds.shape[0]):
        open_row(v, source, patch)
    threshold, rounds_left, cramped = 1.0, MOST_ROUNDS, False
    while rounds_left > 0:
        threshold *= COOLING
        v = -1
        while v + 1 < counts[MET]:
            v += 1
            if residual[v] <= (threshold + SETTLED * rank[v]) * degrees[v, DEGREE]:
                continue
            if spans[v, FIRST] == CLOSED:
                if rounds_left <= LAST_ROUNDS or degrees[v, DEGREE] > most_volume:
                    continue
                if not open_row(v, source, patch):
                    cramped = True
                    continue
                volume += degrees[v, DEGREE]
                if volume >= most_volume or counts[ENTRIES] >= most_entries:
                    rounds_left, cramped = LAST_ROUNDS, volume < most_volume
            share = residual[v] / degrees[v, DEGREE]
            rank[v] += share
            residual[v] = ALPHA * share * degrees[v, LOOP]
            for q in range(spans[v, FIRST], spans[v, LAST]):
                residual[neighbours[q]] += ALPHA * share * strengths[q]
        rounds_left -= 1
    return cramped


def push(
    source: Source, patch: Patch, seeds: np.ndarray, most_volume: float, most_entries: int
) -> tuple[np.ndarray, bool]:
    """Open rows around the seeds, at an ever lower threshold, until either limit is reached.

    Returns the opened vertices, seeds first and then by falling PageRank over degree, and whether
    it was a lack of entries that held the push back.
    """
    rank, residual = np.zeros((2, len(patch.degrees)))
    cramped = _push(seeds, most_volume, most_entries, rank, residual, *source, *patch)
    opened = np.flatnonzero(patch.spans[: patch.counts[MET], FIRST] != CLOSED)
    score = rank[opened] + residual[opened] / patch.degrees[opened, DEGREE]
    score[: len(seeds)] = np.inf
    return opened[np.argsort(-score)], cramped


@host_loop
def _changes_in_cut(
    order: Array, spans: Array, neighbours: Array, strengths: Array, sign: Array, out: Array
) -> None:
    for k in range(order.shape[0]):
        v, change = order[k], 0.0
        for q in range(spans[v, FIRST], spans[v, LAST]):
            change += sign[neighbours[q]] * strengths[q]
        sign[v], out[k] = -1.0, change


def sweep_profile(patch: Patch, order: np.ndarray, total: float) -> tuple[np.ndarray, np.ndarray]:
    """The volume and the conductance of each prefix, in a graph of volume ``total``."""
    change = np.empty(len(order))
    sign = np.ones(patch.counts[MET])
    _changes_in_cut(order, patch.spans, patch.neighbours, patch.strengths, sign, change)
    volume, cut = patch.degrees[order, DEGREE].cumsum(), np.maximum(change.cumsum(), 0)
    smaller = np.minimum(volume, total - volume)
    return volume, np.divide(cut, smaller, out=np.ones(len(cut)), where=smaller > 0)
