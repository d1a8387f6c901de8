"""FM: two-way refinement by single moves (Fiduccia and Mattheyses, 1982), on the host.

A search moves the vertex that gains most, even at a loss, and then takes back all that came after
the best state. It works on two parts a and b of any labelling, in place, and reads only the rows
that it reaches. A state is better if the loads are nearer to their bounds, and then if the cut is
lower: by weight or, where the vertices have volumes, by conductance.
"""

from typing import Any

import numpy as np

from ..backend import Array, helper, int64
from .level import Level
from .patch import open_row

BUCKETS = 64
"""Gains are queued in this many buckets, last in first out, which keeps a search local."""
MOVE_ERROR = 1e-14
"""What a move may add to the error of the running sums, as a share of its vertex's volume."""
EDGES_A_VERTEX = 6
"""A gain of a vertex's whole volume is queued like one of so many typical edges."""
MOST_PASSES, MOVES_PAST_BEST = 4, 30
"""The most passes over a pair, and the fewest moves that each makes past its best state."""
FIXED = 2**62
"""The lock of a vertex that never moves."""
LOAD, VOLUME, FLOOR, CAP = range(4)
"""Columns of the table from :func:`part_totals`."""
EPOCH, PASS, KNOWN = range(2, 5)
"""Indices into the counters, whose first two are each side's highest bucket. A gain is valid for
one epoch, and a lock for one pass. ``KNOWN`` counts the valid gains."""
GAINS, COUNTERS, GAIN_EPOCHS, LOCKS, KNOWN_ROWS = range(5)
"""Indices into the tuple from :func:`fm_scratch`."""
LABELS, VERTEX_WEIGHTS, ROW_ENDS = 3, 4, 6
"""Indices into the tuple from :func:`labelled`."""


def labelled(level: Level, labels: np.ndarray, *, volumes: bool = False) -> tuple[np.ndarray, ...]:
    """A level on the host, as the ``graph`` that FM and flows take. They change the labels.

    It holds the CSR rows, the labels, the vertex weights, the volumes or none, and each row's end.
    """
    volume = level.volume if volumes else level.volume[:0]
    return *level.matrix, labels, level.vertex_weight, volume, level.matrix.indptr[1:]


def part_totals(loads: Any, floors: Any, caps: Any, volumes: Any = 1.0) -> np.ndarray:
    """A row for each part, which searches keep up to date. Without volumes, each part's is 1."""
    table = np.empty((len(loads), 4))
    table[:, LOAD], table[:, VOLUME], table[:, FLOOR], table[:, CAP] = loads, volumes, floors, caps
    return table


def fm_scratch(n: int, fixed: int = 0) -> tuple[np.ndarray, ...]:
    """What searches on one thread need, for a graph whose first vertices may be ``fixed``.

    That is: each vertex's gain, the counters, the epoch of each gain, and the pass that locked each
    vertex. Then lists of the vertices whose gain is known, that are queued, and that have moved,
    and the two links of the bucket lists.
    """
    after, before = (np.arange(n + 2 * BUCKETS) for _ in range(2))
    (epoch, lock), lists = np.zeros((2, n), np.int64), np.empty((3, n + 1), np.int64)
    lock[:fixed] = FIXED
    return np.zeros(n), np.zeros(5, np.int64), epoch, lock, *lists, after, before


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
        for p in range(indptr[i], graph[ROW_ENDS][i]):
            label = int64(labels[indices[p]])
            total += weights[p] * (int64(label == a + b - own) - int64(label == own))
        gain[i], epoch[i], known[counters[KNOWN]] = total, counters[EPOCH], i
        counters[KNOWN] += 1


@helper
def flip(i: int, graph: Any, a: int, b: int, gain: Array) -> None:
    """Move vertex i to the other of the two parts, and update the gains."""
    indptr, indices, weights, labels = graph[:4]
    left, entered = int64(labels[i]), a + b - labels[i]
    labels[i], gain[i] = entered, -gain[i]
    for p in range(indptr[i], graph[ROW_ENDS][i]):
        j = int64(indices[p])
        gain[j] += 2 * weights[p] * (int64(labels[j] == left) - int64(labels[j] == entered))


@helper
def bounds_of_b(parts: Array, a: int, b: int) -> tuple[float, float]:
    """The least and the most that b may weigh, so that both parts keep within their bounds."""
    both = parts[a, LOAD] + parts[b, LOAD]
    return max(parts[b, FLOOR], both - parts[a, CAP]), min(parts[b, CAP], both - parts[a, FLOOR])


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
def cut_ratio(cut: float, volume_a: float, volume_b: float, normalized: bool) -> float:
    """The conductance, or the normalized cut. With volumes of 1, the former is the cut weight."""
    smaller = min(volume_a, volume_b)
    if smaller <= 0:
        return np.inf
    return cut / volume_a + cut / volume_b if normalized else cut / smaller


@helper
def _key(i: int, gain: Array, volume: Array, scale: float) -> float:
    """A move's priority: its gain in crossing edges or, for a ratio, for each unit of volume."""
    if volume.shape[0] > 0 and volume[i] > 0:
        return EDGES_A_VERTEX * gain[i] / volume[i]
    return gain[i] * scale


@helper
def fm_search(
    graph: Any,
    parts: Array,
    goal: Any,
    cut: float,
    seeds: Any,
    reserve: Any,
    limits: Any,
    scratch: Any,
    lazy: Any,
) -> tuple[int, float]:
    """One FM search. It returns how many moves it kept, and what is then left of ``cut``.

    Args:
        graph: from :func:`labelled`.
        parts: from :func:`part_totals`.
        goal: the parts a and b; a congestion, which adds itself times (half the difference of their
            loads)² to the cost; and whether the normalized cut takes the place of conductance.
        seeds: an array, and the start and end in it of the first vertices. Their gains are known.
        reserve: the same, of vertices to turn to when no neighbour can mend the bounds.
        limits: how many moves to make past the best state, the most weight to lose, and the weight
            of a typical crossing edge, which matters only without volumes.
        lazy: None, or the source and the patch that ``graph`` is a view of. A row is then read only
            when its vertex moves, so that a search reads no hub's row and can leave the patch.
    """
    indptr, indices, _, labels, vertex_weight, volume, ends = graph
    gain, counters, _, lock, _, queued, moved, after, before = scratch
    (a, b, congestion, normalized), (patience, deepest, typical) = goal, limits
    (seed_rows, seeds_start, seeds_end), (reserve_rows, spare, reserve_end) = seeds, reserve
    volume_a, volume_b, load_b = parts[a, VOLUME], parts[b, VOLUME], parts[b, LOAD]
    both, (low, high) = parts[a, LOAD] + load_b, bounds_of_b(parts, a, b)
    scale = 1 / max(typical, 1e-250)  # a key that overflowed would have no bucket
    n_queued = n_moved = kept = 0
    for q in range(seeds_start, seeds_end):
        i = int64(seed_rows[q])
        if lock[i] < counters[PASS] and after[i] == i:
            side = int64(labels[i] == b)
            _enqueue(i, side, _key(i, gain, volume, scale), after, before, counters)
            queued[n_queued] = i
            n_queued += 1
    now = cut_ratio(cut, volume_a, volume_b, normalized) + congestion * (load_b - both / 2) ** 2
    best = violation(load_b, low, high), now
    best_cut, doubt = cut, 0.0  # the latter bounds the rounding error of the running sums
    while n_moved - kept < patience and cut - best_cut < deepest:
        i, cost, change, steepest = -1, (np.inf, np.inf), 0.0, np.inf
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
                error, load = doubt + MOVE_ERROR * size, load_b + sign * vertex_weight[j]
                left_a, left_b = volume_a - sign * size - error, volume_b + sign * size - error
                ratio = cut_ratio(cut - gain[j] + error, left_a, left_b, normalized)
                ratio += congestion * (load - both / 2) ** 2
                over = violation(load, low, high)
                # By the change itself, the lightest vertex would always seem the least loss.
                slope = (ratio - now) / size if size > 0 else ratio
                if ratio < np.inf and (over < cost[0] or (over == cost[0] and slope < steepest)):
                    i, cost, change, steepest = j, (over, ratio), sign * size, slope
        if i < 0:
            break
        _unlink(i, after, before)
        lock[i] = counters[PASS]
        if lazy is not None and not open_row(i, lazy[0], lazy[1]):
            continue
        sign = 1 - 2 * int64(labels[i] == b)
        cut, load_b = cut - gain[i], load_b + sign * vertex_weight[i]
        volume_a, volume_b = volume_a - change, volume_b + change
        now = cost[1]
        doubt += MOVE_ERROR * sign * change
        flip(i, graph, a, b, gain)
        moved[n_moved], n_moved = i, n_moved + 1
        for p in range(indptr[i], ends[i]):
            j = int64(indices[p])
            if ((labels[j] == a) | (labels[j] == b)) & (lock[j] < counters[PASS]):
                learn_gain(j, graph, a, b, scratch)
                queued[n_queued] = j
                n_queued += int64(after[j] == j)
                side = int64(labels[j] == b)
                _enqueue(j, side, _key(j, gain, volume, scale), after, before, counters)
        if cost[0] < best[0] or (cost[0] == best[0] and cost[1] < best[1]):
            best, best_cut, kept = cost, cut, n_moved
            parts[a, LOAD], parts[b, LOAD] = both - load_b, load_b
            parts[a, VOLUME], parts[b, VOLUME] = volume_a, volume_b
    for q in range(kept, n_moved):
        flip(moved[q], graph, a, b, gain)
    for q in range(n_queued):
        _unlink(queued[q], after, before)
    return kept, best_cut


@helper
def fm_passes(
    graph: Any,
    parts: Array,
    goal: Any,
    cut: float,
    seeds: Any,
    reserve: Any,
    typical: float,
    scratch: Any,
) -> float:
    """Classic FM: searches from all the ``seeds`` in either part at once, until one gains nothing.

    It returns what is left of ``cut``. The arguments are those of :func:`fm_search`.
    """
    (listed, start, end), counters, labels = seeds, scratch[COUNTERS], graph[LABELS]
    forget_gains(scratch)
    for q in range(start, end):
        if labels[listed[q]] == goal[0] or labels[listed[q]] == goal[1]:
            learn_gain(int64(listed[q]), graph, goal[0], goal[1], scratch)
    for _ in range(MOST_PASSES):
        unlock(scratch)
        known = scratch[KNOWN_ROWS], int64(0), counters[KNOWN]
        limits = MOVES_PAST_BEST + counters[KNOWN] // 16, np.inf, typical
        kept, cut = fm_search(graph, parts, goal, cut, known, reserve, limits, scratch, None)
        if kept == 0:
            break
    return cut
