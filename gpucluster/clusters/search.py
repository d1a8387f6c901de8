"""Refinement where boundaries are thin: local searches that lower the normalized cut.

A search starts at one boundary vertex and moves the best vertex near it, again and again, even at a
loss. Then it goes back to the best state it has seen (Sanders and Schulz, 2011). Ties are broken
by the vertices' keys, so the order of the rows plays no part.
"""

import numpy as np

from ..backend import CPU, Array, helper, host_loop, int64, to_host
from ..graph.boundary import leaving_weights
from ..graph.totals import Totals, add_up
from .levels import Level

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


@host_loop
def _search_from_each(
    seeds: Array,
    promising: float,
    daring: float,
    indptr: Array,
    indices: Array,
    weights: Array,
    degree: Array,
    keys: Array,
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
        least = cut_a / volume_a + cut_b / volume_b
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
            value = cut_a / volume_a + cut_b / volume_b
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
                order[q] = (count << 40) + int64(keys[u] >> np.uint64(24))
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


def search(
    level: Level, labels: Array, k: int, floors: np.ndarray | None = None
) -> tuple[Array, Totals]:
    """Better labels and their totals. No move takes a cluster under its volume in ``floors``."""
    backend = level.backend
    leaving = leaving_weights(level.matrix, labels)
    sums = add_up(labels, k, level.degree, leaving)
    seeds = to_host(backend.xp.nonzero(leaving > 0)[0])
    *graph, keys = (CPU.adopt(a, backend) for a in (*level.matrix, level.degree, level.keys))
    entries = len(seeds) * level.matrix.n_entries / level.n
    short = entries <= min(SHORT_BOUNDARY, level.n / 10)  # or a search could roam the whole graph
    effort = EXHAUSTIVE if short else BRISK if entries > LONG_BOUNDARY else THOROUGH
    labels = to_host(labels).copy()
    floors = SHRINK * sums.volumes if floors is None else floors
    state = labels, sums.volumes, sums.cuts, floors, np.full(level.n, -2, np.int32)
    room = 2 * FRONTIER + 1
    scratch = np.empty(room, np.int64), np.empty(room), *np.empty((2, room), np.int64)
    for _ in range(PASSES):
        before, (tried, changed) = sums.normalized_cut, np.zeros((2, level.n), bool)
        seeds = seeds[np.argsort(keys[seeds])]
        _search_from_each(seeds, *effort, *graph, keys, *state, tried, changed, *scratch)
        if sums.normalized_cut >= before * (1 - WORTHWHILE):
            break
        seeds = np.flatnonzero(changed)
    return backend.asarray(labels), sums._replace(sizes=np.bincount(labels, minlength=k))
