"""Refinement where boundaries are thin: local searches that lower the normalized cut.

A search starts at one boundary vertex and moves the best vertex near it, again and again, even at a
loss. Then it goes back to the best state it has seen (Sanders and Schulz, 2011). Ties are broken
by the vertices' keys, so the order of the rows plays no part.
"""

import numpy as np

from ..backend import CPU, Array, helper, host_loop, int64, mix, to_host
from ..multilevel import Partition

PASSES = 12
WORTHWHILE = 1e-3
"""Another pass follows only if the last one lowered the normalized cut by this share."""
PATIENCE = 100
"""Moves that a search makes beyond its best state. On a lattice, a gain takes a whole row."""
EXHAUSTIVE, THOROUGH, BRISK = (0.0, 1.0), (0.3, 1.0), (0.6, 0.4)
"""A search starts only where the weight to the rival is at least the first share of that at home.
It gives up once it has lost the second share of the weight at its first vertex."""
SHORT_BOUNDARY, LONG_BOUNDARY = 500, 100_000
"""By the entries in the rows on a boundary: on a short one, a search starts at every vertex, even
one that an earlier search tried. On a long one, searches are brisk."""
FRONTIER = 400
"""The most vertices that a search chooses from, by looking at each."""
SHRINK = 0.5
"""No cluster falls under this share of its volume: it would end as a speck."""
ROUNDING = 1e-11


@helper
def _weights_to(
    v: int, a: int, b: int, indptr: Array, indices: Array, weights: Array, labels: Array
) -> tuple[float, float, float]:
    """The weight from a vertex to cluster a, to cluster b, and to the others."""
    to_a = to_b = to_others = 0.0
    for p in range(indptr[v], indptr[v + 1]):
        c = labels[indices[p]]
        to_a += weights[p] * (c == a)
        to_b += weights[p] * (c == b)
        to_others += weights[p] * ((c != a) & (c != b))
    return to_a, to_b, to_others


@helper
def _rival(v: int, indptr: Array, indices: Array, weights: Array, labels: Array) -> int:
    """The other cluster that a vertex has most weight to, or −1."""
    best, most, last = int64(-1), 0.0, int64(-1)
    for p in range(indptr[v], indptr[v + 1]):
        c = int64(labels[indices[p]])
        if c != labels[v] and c != best and c != last:
            weight, last = _weights_to(v, c, c, indptr, indices, weights, labels)[0], c
            if weight > most or (weight == most and c < best):
                best, most = c, weight
    return best


@helper
def _pop_best(size: int, frontier: Array, gains: Array, order: Array, place: Array) -> int:
    """Take out the vertex of most gain, and of equals the one that was touched last."""
    best, most = 0, gains[0]
    for q in range(1, size):
        if gains[q] >= most and (gains[q] > most or order[q] > order[best]):
            best, most = q, gains[q]
    v, last = frontier[best], size - 1
    frontier[best], gains[best], order[best] = frontier[last], gains[last], order[last]
    place[frontier[last]] = best
    place[v] = -1
    return v


@helper
def _cost(cut: float, volume: float, pull: float, total: float) -> float:
    """A cluster's term of  Ncut − pull · Q,  up to a constant."""
    return cut / volume + pull * (cut + volume * (volume / total)) / total


@host_loop
def _search_from_each(
    seeds: Array,
    promising: float,
    daring: float,
    pull: float,
    total: float,
    indptr: Array,
    indices: Array,
    weights: Array,
    degree: Array,
    labels: Array,
    volumes: Array,
    cuts: Array,
    floors: Array,
    place: Array,
    tried: Array,
    changed: Array,
    frontier: Array,
    gains: Array,
    order: Array,
    moves: Array,
) -> None:
    """``place`` is a vertex's index in the frontier, −1 once it has moved, and −2 if unseen."""
    for s in range(seeds.shape[0]):
        seed = int64(seeds[s])
        a, b = int64(labels[seed]), _rival(seed, indptr, indices, weights, labels)
        if (tried[seed] and promising > 0) or b < 0:
            continue
        to_a, to_b, _ = _weights_to(seed, a, b, indptr, indices, weights, labels)
        if to_b < promising * to_a:
            continue
        depth = daring * (to_a + to_b)
        cut_a, cut_b, volume_a, volume_b = cuts[a], cuts[b], volumes[a], volumes[b]
        least = _cost(cut_a, volume_a, pull, total) + _cost(cut_b, volume_b, pull, total)
        frontier[0], gains[0], order[0] = seed, 0.0, 0
        size, count, kept, lost, handled = 1, 0, 0, 0.0, 0.0
        while 0 < size <= FRONTIER and count < min(kept + PATIENCE, moves.shape[0]):
            v = _pop_best(size, frontier, gains, order, place)
            size -= 1
            to_a, to_b, to_others = _weights_to(v, a, b, indptr, indices, weights, labels)
            sign = 1.0 if labels[v] == a else -1.0
            cut_a += sign * (to_a - to_b - to_others)
            cut_b += sign * (to_a - to_b + to_others)
            volume_a -= sign * degree[v]
            volume_b += sign * degree[v]
            lost += sign * (to_a - to_b)
            handled += to_a + to_b + to_others
            labels[v], moves[count], tried[v] = a + b - labels[v], v, True
            count += 1
            if volume_a < floors[a] or volume_b < floors[b]:
                break
            value = _cost(cut_a, volume_a, pull, total) + _cost(cut_b, volume_b, pull, total)
            if value < least - ROUNDING * (least + handled / min(volume_a, volume_b)):
                least, kept, lost = value, count, 0.0
                cuts[a], cuts[b], volumes[a], volumes[b] = cut_a, cut_b, volume_a, volume_b
            if lost > depth or indptr[v + 1] - indptr[v] > FRONTIER:
                break
            for p in range(indptr[v], indptr[v + 1]):
                u = int64(indices[p])
                q, own = int64(place[u]), int64(labels[u])
                if q == -1 or (own != a and own != b):
                    continue
                if q >= 0:
                    gains[q] += weights[p] * (-2.0 if own == labels[v] else 2.0)
                else:
                    stay, go, _ = _weights_to(u, own, a + b - own, indptr, indices, weights, labels)
                    q, size = int64(size), size + 1
                    frontier[q], place[u], gains[q] = u, q, go - stay
                order[q] = (count << 40) + int64(mix(u) >> np.uint64(24))
        for q in range(size):
            place[frontier[q]] = -2
        for q in range(count):
            v = moves[q]
            place[v] = -2
            if q >= kept:
                labels[v] = a + b - labels[v]
            else:
                for p in range(indptr[v], indptr[v + 1]):
                    changed[indices[p]] = True


def localized_fm(start: Partition, pull: float, seed: int) -> Partition:
    """The same k clusters, with  Ncut − pull · Q  no higher."""
    level, backend = start.level, start.level.backend
    seeds = np.flatnonzero(to_host(start.leaving))
    entries = len(seeds) * level.matrix.n_entries / level.n
    short = entries <= min(SHORT_BOUNDARY, level.n / 10)  # or a search could roam the whole graph
    effort = EXHAUSTIVE if short else BRISK if entries > LONG_BOUNDARY else THOROUGH
    cuts = to_host(level.sum_by_label(start.leaving, start.labels, start.k)) * 1.0
    labels, volumes, host = to_host(start.labels).copy(), to_host(start.loads) * 1.0, level.on(CPU)
    state = labels, volumes, cuts, SHRINK * volumes, np.full(level.n, -2, np.int32)
    room, rng = 2 * FRONTIER + 1, np.random.default_rng(seed % 2**64)
    scratch = np.empty(room, np.int64), np.empty(room), *np.empty((2, room), np.int64)
    for _ in range(PASSES):
        before, marks = (
            np.sum(_cost(cuts, volumes, pull, level.total_weight)),
            np.zeros((2, level.n), bool),
        )
        graph = (*host.matrix, host.vertex_weight)
        _search_from_each(
            rng.permutation(seeds),
            *effort,
            pull,
            level.total_weight,
            *graph,
            *state,
            *marks,
            *scratch,
        )
        gain = before - np.sum(_cost(cuts, volumes, pull, level.total_weight))
        if gain <= WORTHWHILE * np.sum(cuts / volumes):
            break
        seeds = np.flatnonzero(marks[1])
    return Partition(level, backend.asarray(labels), start.k)
