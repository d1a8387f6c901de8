"""FM: two-way refinement by single moves (Fiduccia and Mattheyses, 1982), on the host.

A search moves the vertex that gains most, even at a loss, and then takes back all that came after
the best state. It works on two parts a and b of any labelling, in place, and reads only the rows
that it reaches. A state is better if b's load is nearer to its bounds, and then if the cut is
lower: by weight or, where the vertices have volumes, by conductance.
"""

from typing import Any

import numpy as np

from ..backend import Array, helper, int64

BUCKETS = 64
"""Gains are queued in this many buckets, last in first out, which keeps a search local."""
MOVE_ERROR = 1e-14
"""What a move may add to the error of the running sums, as a share of its vertex's volume."""
FIXED = 2**62
"""The lock of a vertex that never moves."""
CUT, VOLUME_A, VOLUME_B, LOAD_B = range(4)
"""Indices into ``sums``, the running totals of a search."""
CONGESTION, EVEN = range(4, 6)
"""Two optional further ``sums``, which add  congestion · (b's load − even)²  to the cost."""
EPOCH, PASS, KNOWN = range(2, 5)
"""Indices into the counters, whose first two are each side's highest bucket. A gain is valid for
one epoch, and a lock for one pass. ``KNOWN`` counts the valid gains."""
COUNTERS, GAINS, GAIN_EPOCHS, LOCKS, KNOWN_ROWS = range(2, 7)
"""Indices into the tuple from :func:`fm_scratch`."""
LABELS, VERTEX_WEIGHTS = 3, 4
"""Indices into ``graph``: (indptr, indices, edge weights, labels, vertex weights, volumes)."""


def fm_scratch(n: int, fixed: int = 0) -> tuple[np.ndarray, ...]:
    """What searches on one thread need, for a graph whose first vertices may be ``fixed``.

    That is: the two links of the bucket lists, the counters, and for each vertex its gain, the
    epoch of that gain and the pass that locked it. Then lists of the vertices whose gain is known,
    that are queued, and that have moved.
    """
    after, before = (np.arange(n + 2 * BUCKETS) for _ in range(2))
    epoch, lock, known, queued, moved = np.zeros((5, n), np.int64)
    lock[:fixed] = FIXED
    return after, before, np.zeros(5, np.int64), np.zeros(n), epoch, lock, known, queued, moved


@helper
def forget_gains(scratch: Any) -> None:
    """Invalidate all gains, for another pair of parts or after labels changed outside a search."""
    scratch[COUNTERS][EPOCH] += 1
    scratch[COUNTERS][KNOWN] = 0


@helper
def unlock(scratch: Any) -> None:
    """Start a pass: every vertex may move once more."""
    scratch[COUNTERS][PASS] += 1


@helper
def learn_gain(i: int, graph: Any, a: int, b: int, scratch: Any) -> None:
    """Find what moving vertex i would save, unless that is known, and list it as known."""
    indptr, indices, weights, labels = graph[:4]
    counters, gain = scratch[COUNTERS], scratch[GAINS]
    epoch, known = scratch[GAIN_EPOCHS], scratch[KNOWN_ROWS]
    if epoch[i] != counters[EPOCH]:
        own, total = int64(labels[i]), 0.0
        for p in range(indptr[i], indptr[i + 1]):
            label = int64(labels[indices[p]])
            total += weights[p] * (int64(label == a + b - own) - int64(label == own))
        gain[i], epoch[i], known[counters[KNOWN]] = total, counters[EPOCH], i
        counters[KNOWN] += 1


@helper
def violation(load: float, low: float, high: float) -> float:
    """How far a load is outside its bounds."""
    return max(max(low - load, load - high), 0.0)


@helper
def _unlink(i: int, after: Array, before: Array) -> None:
    """Take vertex i out of its bucket's doubly linked list, if it is in one."""
    after[before[i]] = after[i]
    before[after[i]] = before[i]
    after[i] = before[i] = i


@helper
def _enqueue(i: int, side: int, key: float, after: Array, before: Array, top: Array) -> None:
    """Put vertex i first in its side's bucket for this key. List heads follow the vertices."""
    _unlink(i, after, before)
    bucket = int64((BUCKETS - 1) / 2 * (1 + key / (max(key, -key) + 4)) + 0.5)
    head = after.shape[0] - (2 - side) * BUCKETS + bucket
    after[i], before[i] = after[head], head
    before[after[head]] = i
    after[head] = i
    top[side] = max(top[side], bucket)


@helper
def _first(side: int, after: Array, top: Array) -> int:
    """A side's vertex with the best gain, or -1."""
    heads = after.shape[0] - (2 - side) * BUCKETS
    while top[side] > 0 and after[heads + top[side]] >= heads:
        top[side] -= 1
    first = after[heads + top[side]]
    return first if first < heads else -1


@helper
def _cut_cost(cut: float, volume_a: float, volume_b: float, doubt: float) -> float:
    """The conductance, at the worst that rounding allows. With volumes of 1, that is the cut."""
    smaller = min(volume_a, volume_b) - doubt
    return (cut + doubt) / smaller if smaller > doubt else np.inf


@helper
def fm_search(
    graph: Any, pair: Any, sums: Array, seeds: Any, reserve: Any, limits: Any, scratch: Any
) -> int:
    """One FM search, which returns how many moves it kept and leaves ``sums`` up to date.

    Args:
        graph: CSR rows, labels, vertex weights and volumes. With no volumes, ``sums`` has 1 and 1.
        pair: the parts a and b, and the least and the most that b's load may be.
        seeds: an array, and the start and end in it of the first vertices. Their gains are known.
        reserve: the same, of vertices to turn to when no neighbour can mend the bounds.
        limits: how many moves to make past the best state, the most weight to lose, the weight of
            a typical crossing edge, and what a unit of volume is worth in b.
    """
    indptr, indices, weights, labels, vertex_weight, volume = graph
    after, before, counters, gain, _, lock, _, queued, moved = scratch
    (a, b, low, high), (patience, deepest, typical, pull) = pair, limits
    (seed_rows, seeds_start, seeds_end), (reserve_rows, spare, reserve_end) = seeds, reserve
    scale = 1 / max(typical, 1e-250)  # a key that overflowed would have no bucket
    n_queued = n_moved = kept = 0
    for q in range(seeds_start, seeds_end):
        i = int64(seed_rows[q])
        if lock[i] < counters[PASS] and after[i] == i:
            side = int64(labels[i] == b)
            bonus = pull * (1 - 2 * side) * volume[i] if volume.shape[0] > 0 else 0.0
            _enqueue(i, side, (gain[i] + bonus) * scale, after, before, counters)
            queued[n_queued] = i
            n_queued += 1
    cut, volume_a, volume_b, load_b = sums[CUT], sums[VOLUME_A], sums[VOLUME_B], sums[LOAD_B]
    congestion, even = (sums[CONGESTION], sums[EVEN]) if sums.shape[0] > EVEN else (0.0, 0.0)
    crowding = congestion * (load_b - even) ** 2
    best = violation(load_b, low, high), _cut_cost(cut, volume_a, volume_b, 0.0) + crowding
    doubt = 0.0  # a bound on the rounding error of the sums
    while n_moved - kept < patience and cut - sums[CUT] < deepest:
        i, cost, change = -1, (np.inf, np.inf), 0.0
        for side in range(2):
            j, sign = _first(side, after, counters), 1 - 2 * side
            while j < 0 and spare < reserve_end and (load_b > high if side else load_b < low):
                j, spare = int64(reserve_rows[spare]), spare + 1
                if lock[j] < counters[PASS] and labels[j] == (b if side else a):
                    learn_gain(j, graph, a, b, scratch)
                else:
                    j = -1
            if j >= 0:
                size = volume[j] if volume.shape[0] > 0 else 0.0
                error = doubt + MOVE_ERROR * size
                phi = _cut_cost(
                    cut - gain[j], volume_a - sign * size, volume_b + sign * size, error
                )
                over = violation(load_b + sign * vertex_weight[j], low, high)
                phi += congestion * (load_b + sign * vertex_weight[j] - even) ** 2
                if phi < np.inf and (over < cost[0] or (over == cost[0] and phi < cost[1])):
                    i, cost, change = j, (over, phi), sign * size
        if i < 0:
            break
        sign = 1 - 2 * int64(labels[i] == b)
        cut, load_b = cut - gain[i], load_b + sign * vertex_weight[i]
        volume_a, volume_b = volume_a - change, volume_b + change
        doubt += MOVE_ERROR * sign * change
        _unlink(i, after, before)
        labels[i], gain[i] = a + b - labels[i], -gain[i]
        lock[i], moved[n_moved] = counters[PASS], i
        n_moved += 1
        for p in range(indptr[i], indptr[i + 1]):
            j = int64(indices[p])
            side = int64(labels[j] == b)
            if side or labels[j] == a:
                gain[j] += 2 * weights[p] * (sign * (1 - 2 * side))
                if lock[j] < counters[PASS]:
                    learn_gain(j, graph, a, b, scratch)
                    if after[j] == j:
                        queued[n_queued] = j
                        n_queued += 1
                    bonus = pull * (1 - 2 * side) * volume[j] if volume.shape[0] > 0 else 0.0
                    _enqueue(j, side, (gain[j] + bonus) * scale, after, before, counters)
        if cost[0] < best[0] or (cost[0] == best[0] and cost[1] < best[1]):
            best, kept = cost, n_moved
            sums[CUT], sums[LOAD_B] = cut, load_b
            sums[VOLUME_A], sums[VOLUME_B] = volume_a, volume_b
    for q in range(kept, n_moved):  # roll back to the best state
        i = moved[q]
        labels[i], gain[i] = a + b - labels[i], -gain[i]
        for p in range(indptr[i], indptr[i + 1]):
            j = int64(indices[p])
            if labels[j] == a or labels[j] == b:
                gain[j] += 2 * weights[p] * (1 - 2 * int64(labels[j] == labels[i]))
    for q in range(n_queued):
        _unlink(queued[q], after, before)
    return kept
