"""Refinement where most vertices are on a boundary: all follow their neighbours at once.

The moves raise the likelihood of a planted partition, which is modularity at a resolution that the
partition itself gives (Newman, 2016). Unlike the normalized cut, it shuns dangling trees.
"""

import math

import numpy as np

from ...backend import Array, backend_of, int64, kernel
from ...graph.rows import positions
from .levels import Level
from .totals import Totals

ROUNDS = 20
WORTHWHILE = 1e-4
"""Another round follows only if the last one gained this much modularity."""
TIE = 1e-9
"""A move must gain this share of the vertex's degree, so that rounding never decides one."""


@kernel
def _wish(
    t: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    degree: Array,
    labels: Array,
    prices: Array,
    own_price: float,
    anchor: Array,
    tally: Array,
    wishes: Array,
) -> None:
    """The best cluster for each of k rows, which share one row of ``tally`` as scratch."""
    k = int64(tally.shape[1])
    for i in range(t * k, min((t + 1) * k, int64(labels.shape[0]))):
        own = int64(labels[i])
        for p in range(indptr[i], indptr[i + 1]):
            tally[t, labels[indices[p]]] += weights[p]
        best = own
        most = tally[t, own] - degree[i] * (prices[own] - degree[i] * own_price - TIE)
        tally[t, own] = 0.0
        # Whichever is shorter, the clusters or the row, leads to every tally that is not zero.
        length = int64(indptr[i + 1] - indptr[i])
        for q in range(min(k, length)):
            c = q if k <= length else int64(labels[indices[indptr[i] + q]])
            worth = tally[t, c] - degree[i] * prices[c]
            if tally[t, c] > 0 and (worth > most or (worth == most and c < best)):
                best = c
                most = worth
            tally[t, c] = 0.0
        wishes[i] = best if anchor[i] < 0 else own


@kernel
def _confirm(
    i: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    degree: Array,
    labels: Array,
    prices: Array,
    own_price: float,
    keys: Array,
    wishes: Array,
    out: Array,
) -> None:
    """A vertex moves if it still gains once its neighbours of lower key have moved."""
    own = labels[i]
    wish = wishes[i]
    out[i] = own
    if wish != own:
        gain = degree[i] * (prices[own] - degree[i] * own_price - prices[wish])
        for p in range(indptr[i], indptr[i + 1]):
            j = indices[p]
            c = wishes[j] if keys[j] < keys[i] else labels[j]
            gain += weights[p] * (int64(c == wish) - int64(c == own))
        if gain > TIE * degree[i]:
            out[i] = wish


def vote(level: Level, labels: Array, anchors: np.ndarray) -> tuple[Array, Totals]:
    """Better labels and their totals. The anchors, one in each cluster, do not move."""
    backend, n, k = backend_of(labels), level.n, len(anchors)
    xp, graph = backend.xp, (*level.matrix, level.degree)
    anchor = positions(backend.asarray(anchors, labels.dtype), n)
    tally = backend.zeros((-(-n // k), k), xp.float64)
    wishes = backend.empty(n, labels.dtype)
    sums = level.totals(labels, k)
    volume = float(sums.volumes.sum())
    for _ in range(ROUNDS):
        gamma = resolution(sums)
        # Rounded, so that clusters of equal volume cost the same on every backend.
        prices = backend.asarray(np.round(gamma * sums.volumes / volume, 12)), gamma / volume
        _wish(tally.shape[0], *graph, labels, *prices, anchor, tally, wishes)
        moved = backend.empty(n, labels.dtype)
        _confirm(n, *graph, labels, *prices, level.keys, wishes, moved)
        after = level.totals(moved, k)
        gain = after.modularity(volume, gamma) - sums.modularity(volume, gamma)
        if gain > TIE:
            labels, sums = moved, after
        if gain < WORTHWHILE:
            break
    return labels, sums


def _densities(sums: Totals) -> tuple[float, float, float]:
    """The share of the weight that is cut, and weight over chance within and between clusters."""
    shares = sums.volumes / sums.volumes.sum()
    cut = min(max(float(sums.cuts.sum() / sums.volumes.sum()), 1e-12), 1 - 1e-12)
    within = float(shares @ shares)
    return cut, (1 - cut) / within, cut / max(1 - within, 1e-12)


def resolution(sums: Totals) -> float:
    _, within, between = _densities(sums)
    return (within - between) / math.log(within / between) if within > 1.001 * between else 1.0


def likelihood(sums: Totals) -> float:
    """The log-likelihood of the planted partition with these clusters, for each unit of weight."""
    cut, within, between = _densities(sums)
    return math.copysign((1 - cut) * math.log(within) + cut * math.log(between), within - between)
