"""Refinement where most vertices are on a boundary: all follow their neighbours at once.

The moves raise the likelihood of a block model, in which each cluster has a density of its own and
one more holds between clusters. With equal densities, that is modularity (Newman, 2016). Unlike the
normalized cut, it gains little from cutting off a dangling tree.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..backend import Array, backend_of, int64, kernel
from ..graph.totals import Totals
from .levels import Level

ROUNDS = 20
WORTHWHILE = 1e-3
"""Another round follows only if the last one raised the log-likelihood by this share."""
INERTIA, COARSE_INERTIA = 0.05, 0.01
"""A move must gain this much for each unit of degree. Where the neighbours are about evenly split,
the embedding, which has seen further, keeps the say. A community's degree is mostly inside it."""
SHRINK = 0.3137
"""No cluster falls under this share of its volume, or a k above the true one would end in single
vertices. It is no simple fraction, which rounding could put on either side."""
LEAST_SHARE = 1e-12
"""Stands for a share of 0 under a logarithm."""


class Model(NamedTuple):
    """The block model that fits some clusters best. Densities are weights over chance."""

    rewards: np.ndarray
    """What a vertex gains in each cluster for a unit of weight to it."""
    prices: np.ndarray
    """What it pays there for a unit of its degree."""
    priors: np.ndarray
    """What it gains there since more vertices belong to a large cluster. The unit is the mean
    weight of its own edges, or a faintly attached vertex would ignore them."""
    likelihood: float
    """The logarithm, for each unit of weight, over that of having no clusters. Where the densities
    are not fitted, the modularity rises with it, and stands in for it."""
    inertia: float = INERTIA

    @staticmethod
    def of(sums: Totals, entries: int) -> "Model":
        """``entries`` is twice the number of edges, each of which counts as one observation."""
        volume, surprise = sums.volumes.sum(), np.log(sums.sizes / sums.sizes.sum())
        shares, inside = sums.volumes / volume, (sums.volumes - sums.cuts) / volume
        cut = max(float(sums.cuts.sum() / volume), LEAST_SHARE)
        between = cut / max(1 - float(shares @ shares), LEAST_SHARE)
        within = np.maximum(inside / np.maximum(shares, LEAST_SHARE) ** 2, between)
        likelihood = float(inside @ np.log(within) + cut * np.log(between))
        likelihood += 2 * float(sums.sizes @ surprise) / entries
        # Rounded, so that equal clusters are equal on every backend.
        terms = np.round([np.log(within / between), shares * (within - between), surprise], 9)
        return Model(terms[0], terms[1], terms[2], likelihood)

    @staticmethod
    def plain(sums: Totals, _entries: int) -> "Model":
        """Modularity. It moves whole communities, which fitted densities would leave in place."""
        volume, ones = sums.volumes.sum(), np.ones(len(sums.volumes))
        prices = np.round(sums.volumes / volume, 9)
        return Model(ones, prices, 0 * ones, sums.modularity(volume), COARSE_INERTIA)


@kernel
def _wish(
    t: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    degree: Array,
    labels: Array,
    rewards: Array,
    prices: Array,
    priors: Array,
    inertia: float,
    tally: Array,
    wishes: Array,
) -> None:
    """The best cluster for each of k rows, which share one row of ``tally`` as scratch."""
    k = int64(tally.shape[1])
    for i in range(t * k, min((t + 1) * k, int64(labels.shape[0]))):
        for p in range(indptr[i], indptr[i + 1]):
            tally[t, labels[indices[p]]] += weights[p]
        own = int64(labels[i])
        best = own
        length = int64(indptr[i + 1] - indptr[i])
        edge = degree[i] / length
        most = tally[t, own] * rewards[own] - degree[i] * (prices[own] - inertia)
        most += edge * priors[own]
        # Whichever is shorter, the clusters or the row, leads to every tally that is not zero.
        for q in range(min(k, length)):
            c = q if k <= length else int64(labels[indices[indptr[i] + q]])
            worth = tally[t, c] * rewards[c] - degree[i] * prices[c] + edge * priors[c]
            if tally[t, c] > 0 and (worth > most or (worth == most and c < best)):
                best = c
                most = worth
            tally[t, c] = 0.0
        wishes[i] = best


@kernel
def _confirm(
    i: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    degree: Array,
    labels: Array,
    rewards: Array,
    prices: Array,
    priors: Array,
    inertia: float,
    keys: Array,
    wishes: Array,
    out: Array,
) -> None:
    """A vertex moves if it still gains once its neighbours of lower key have moved."""
    own = labels[i]
    wish = wishes[i]
    out[i] = own
    if wish != own:
        gain = degree[i] * (prices[own] - prices[wish] - inertia)
        gain += degree[i] / (indptr[i + 1] - indptr[i]) * (priors[wish] - priors[own])
        for p in range(indptr[i], indptr[i + 1]):
            j = indices[p]
            c = wishes[j] if keys[j] < keys[i] else labels[j]
            gain += weights[p] * rewards[c] * (int64(c == wish) - int64(c == own))
        if gain > 0:
            out[i] = wish


def vote(
    level: Level, labels: Array, k: int, fit: Callable[[Totals, int], Model] = Model.of
) -> tuple[Array, Totals]:
    """Better labels and their totals."""
    backend, n, entries = backend_of(labels), level.n, level.matrix.n_entries
    tally = backend.zeros((-(-n // k), k), backend.xp.float64)
    wishes, sums = backend.empty(n, labels.dtype), level.totals(labels, k)
    floors = SHRINK * sums.volumes
    for _ in range(ROUNDS):
        model, moved = fit(sums, entries), backend.empty(n, labels.dtype)
        state = *level.matrix, level.degree, labels, *map(backend.asarray, model[:3]), model.inertia
        _wish(tally.shape[0], *state, tally, wishes)
        _confirm(n, *state, level.keys, wishes, moved)
        while np.any(drained := (after := level.totals(moved, k)).volumes < floors):
            stay = backend.xp.take(backend.asarray(drained), labels)
            moved = backend.xp.where(stay, labels, moved)
        gain = fit(after, entries).likelihood - model.likelihood
        if gain > LEAST_SHARE:
            labels, sums = moved, after
        if gain <= WORTHWHILE * abs(model.likelihood):
            break
    return labels, sums
