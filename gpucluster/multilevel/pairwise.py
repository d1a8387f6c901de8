"""Two parts at a time on the host: bisection by greedy graph growing, and flow and FM refinement.

Pairs that share no part run at once, by an edge colouring of the quotient graph.
"""

from typing import Any

import numpy as np

from ..backend import Array, concurrently, helper, host_loop, int64, mix, thread_count
from ..graph.boundary import entries_of
from .band import band_around
from .flow import EXCESS, HEIGHT, flow_scratch, push_relabel
from .fm import (
    COUNTERS,
    CUT,
    KNOWN,
    KNOWN_ROWS,
    LABELS,
    LOAD_B,
    VERTEX_WEIGHTS,
    VOLUME_A,
    VOLUME_B,
    fm_scratch,
    fm_search,
    forget_gains,
    learn_gain,
    unlock,
    violation,
)
from .partition import Partition

MOST_PASSES, MOVES_PAST_BEST = 4, 30
"""FM's most passes over a pair, and the fewest moves that each makes past its best state."""
CORRIDOR_WIDTHS = (8, 3, 1)
"""A flow may shift this many times the caps' slack. If that overfills a part, it shifts less."""
MOST_CORRIDOR_SHARE = 0.7
"""A corridor holds at most this share of a part, so that the rest anchors it."""


def bisected(
    start: Partition, pairs: np.ndarray, bounds: np.ndarray, tries: int, seed: int
) -> Partition:
    """For each row (a, b) of ``pairs``, part a of a host partition split into a and the new b.

    Each is the best of some ``tries`` of greedy graph growing and FM, with b's load within that
    row of ``bounds`` where possible.
    """
    level, labels = start.level, start.labels.copy()
    offsets, members = (x.astype(np.int64) for x in level.backend.group(labels, start.k))
    spans = np.column_stack([offsets[pairs[:, 0]], offsets[pairs[:, 0] + 1]])
    graph = (*level.matrix, labels, level.vertex_weight, level.vertex_weight[:0])

    def split(share: np.ndarray) -> None:
        tasks = pairs[share], bounds[share], spans[share], members, np.zeros(start.k)
        best, scratch = np.empty_like(labels), fm_scratch(level.n)
        _fm_on_pairs(graph, tasks, tries, seed, level.edge_weight, best, np.empty(4), scratch)

    shares = np.array_split(np.arange(len(pairs)), min(thread_count(), len(pairs)))
    concurrently(split, shares, level.matrix.n_entries * tries)
    return Partition(level, labels, start.k)


def refine_pairs(
    start: Partition, floors: np.ndarray, caps: np.ndarray, entries: float
) -> Partition:
    """A partition after a flow and FM on each two neighbouring parts, in a band of some entries."""
    band = band_around(start, entries)
    if band is None:
        return start
    level, labels = band.partition.level, band.partition.labels.copy()
    pairs, spans, seeds = _boundaries(band.partition)
    loads, bounds = band.partition.loads.astype(float), np.column_stack([floors, caps])
    graph = (*level.matrix, labels, level.vertex_weight, level.vertex_weight[:0])
    slack, typical = 1 - loads.sum() / caps.sum(), 2 * start.cut / len(seeds)
    threads = min(thread_count(), start.k // 2)
    scratches = [
        (
            (np.zeros(level.n, np.int32), np.empty(level.n, np.int64)),
            flow_scratch(level.n, level.matrix.n_entries),
            fm_scratch(level.n, band.fixed),
        )
        for _ in range(threads)
    ]

    def refine(task: tuple[np.ndarray, Any]) -> None:
        share, (corridor, network, queues) = task
        work = pairs[share], bounds, spans[share], seeds, loads
        _flow_on_pairs(graph, work, band.fixed, slack, entries / len(seeds), corridor, network)
        _fm_on_pairs(graph, work, 0, 0, typical, labels[:0], np.empty(4), queues)

    for matching in _matchings(pairs, start.k):
        shares = [(matching[t::threads], scratches[t]) for t in range(min(threads, len(matching)))]
        concurrently(refine, shares, level.matrix.n_entries)
    return band.applied(labels)


def _boundaries(partition: Partition) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs of parts that touch, and each pair's span in a list of the crossing edges' ends."""
    labels, k = partition.labels, partition.k
    u, v, _ = entries_of(partition.level.matrix, np.flatnonzero(partition.leaving))
    own, other = labels[u].astype(np.int64), labels[v]
    crossing = own != other
    keys = (np.minimum(own, other) * k + np.maximum(own, other))[crossing]
    order = np.argsort(keys, stable=True)
    keys, firsts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    spans = np.column_stack([firsts, firsts + counts])
    return np.column_stack(np.divmod(keys, k)), spans, u[crossing][order]


def _matchings(pairs: np.ndarray, k: int) -> list[np.ndarray]:
    """The pairs' numbers in groups that share no part, and so may be refined at once."""
    taken, colours = [0] * k, []
    for a, b in pairs.tolist():
        colour = ~(taken[a] | taken[b]) & ((taken[a] | taken[b]) + 1)  # the lowest free bit
        taken[a], taken[b] = taken[a] | colour, taken[b] | colour
        colours.append(colour.bit_length())
    return np.split(np.argsort(colours, stable=True), np.cumsum(np.bincount(colours))[1:-1])


@helper
def _bounds_of_b(a: int, b: int, bounds: Array, loads: Array) -> Any:
    """The least and most that b may weigh, so that both parts keep within their ``bounds``."""
    total = loads[a] + loads[b]
    return max(bounds[b, 0], total - bounds[a, 1]), min(bounds[b, 1], total - bounds[a, 0])


@host_loop
def _flow_on_pairs(
    graph: Any,
    tasks: Any,
    fixed: int,
    slack: float,
    entries_per_seed: float,
    corridor: Any,
    network: Any,
) -> None:
    """Replace each pair's boundary by the minimum cut of a corridor around it, if that fits.

    A corridor that is too wide for the caps is narrowed (Sanders and Schulz, 2011).
    """
    labels, vertex_weight = graph[LABELS], graph[VERTEX_WEIGHTS]
    pairs, bounds, spans, seeds, loads = tasks
    (position, rows), excess, height = corridor, network[EXCESS], network[HEIGHT]
    for row in range(pairs.shape[0]):
        a, b, start, end = pairs[row, 0], pairs[row, 1], spans[row, 0], spans[row, 1]
        (low, high), tried = _bounds_of_b(a, b, bounds, loads), 0
        for width in CORRIDOR_WIDTHS:
            extra = (width - 1) * slack * (loads[a] + loads[b]) / 2
            room_a = min(high - loads[b] + extra, MOST_CORRIDOR_SHARE * loads[a])
            room_b = min(loads[b] - low + extra, MOST_CORRIDOR_SHARE * loads[b])
            limits = fixed, room_a, room_b, entries_per_seed * (end - start)
            n = _corridor(graph, a, b, (seeds, start, end), limits, position, rows)
            if n in (0, tried):
                continue
            tried, shift = n, 0.0
            for u in range(n):
                excess[u] = 0.0
            if push_relabel(graph, a, b, rows, n, position, network) <= 0:
                break
            for u in range(n):
                entering = int64(height[u] == n) - int64(labels[rows[u]] == b)
                shift += vertex_weight[rows[u]] * entering
            if violation(loads[b] + shift, low, high) <= violation(loads[b], low, high):
                for u in range(n):
                    labels[rows[u]] = b if height[u] == n else a
                loads[a], loads[b] = loads[a] - shift, loads[b] + shift
                break


@host_loop
def grow_corridor(
    graph: Any, a: int, b: int, seeds: Array, fixed: int, limits: Array, seen: Array, rows: Array
) -> int:
    """Fill ``rows`` with the vertices of a and b nearest to the seeds, and return their count.

    ``limits`` holds the most vertex weight to take from a, the most from b, and the most entries.
    """
    listed, rooms = (seeds, 0, seeds.shape[0]), (fixed, limits[0], limits[1], limits[2])
    return _corridor(graph, a, b, listed, rooms, seen, rows)


@helper
def _corridor(graph: Any, a: int, b: int, seeds: Any, limits: Any, seen: Array, rows: Array) -> int:
    """Grow a flow's corridor breadth first from the seeds, up to each side's room in load."""
    indptr, indices, _, labels, vertex_weight, _ = graph
    (listed, start, end), (fixed, room_a, room_b, entries) = seeds, limits
    count, front = 0, start - end  # the seeds come first, as if they stood before the queue
    while front < count and entries > 0:
        i = listed[end + front] if front < 0 else rows[front]
        for p in range(indptr[i], indptr[i + 1] if front >= 0 else indptr[i] + 1):
            j = int64(indices[p]) if front >= 0 else i
            room = room_b if labels[j] == b else room_a if labels[j] == a else 0.0
            if vertex_weight[j] <= room and j >= fixed and not seen[j]:
                room_a -= vertex_weight[j] * (labels[j] == a)
                room_b -= vertex_weight[j] * (labels[j] == b)
                entries -= indptr[j + 1] - indptr[j]
                seen[j], rows[count] = 1, j
                count += 1
        front += 1
    for q in range(count):
        seen[rows[q]] = 0
    return count


@host_loop
def _fm_on_pairs(
    graph: Any,
    tasks: Any,
    tries: int,
    seed: int,
    typical: float,
    best_labels: Array,
    sums: Array,
    scratch: Any,
) -> None:
    """Run FM on each pair, whose span of ``listed`` has vertices on its boundary.

    With ``tries``, the span has all of a instead, and b is grown from random ones of them. Then
    ``bounds`` has a row for each pair's b, and otherwise one for each part.
    """
    pairs, bounds, spans, listed, loads = tasks
    labels, counters, known = graph[LABELS], scratch[COUNTERS], scratch[KNOWN_ROWS]
    for row in range(pairs.shape[0]):
        a, b, start, end = pairs[row, 0], pairs[row, 1], spans[row, 0], spans[row, 1]
        total, best = loads[a] + loads[b], (np.inf, np.inf)
        if tries > 0:
            low, high = bounds[row, 0], bounds[row, 1]
        else:
            low, high = _bounds_of_b(a, b, bounds, loads)
        for attempt in range(max(tries, 1)):
            forget_gains(scratch)
            sums[CUT], sums[VOLUME_A], sums[VOLUME_B], sums[LOAD_B] = 0.0, 1.0, 1.0, loads[b]
            for q in range(start, end):
                if tries > 0:
                    labels[listed[q]] = a
                elif labels[listed[q]] == a or labels[listed[q]] == b:
                    learn_gain(listed[q], graph, a, b, scratch)
            if tries > 0 and end > start:
                q = start + int64(mix(seed + 1009 * b + attempt) >> np.uint64(1)) % (end - start)
                listed[start], listed[q] = listed[q], listed[start]
            for _ in range(MOST_PASSES):
                unlock(scratch)
                seeds, reserve = (known, 0, counters[KNOWN]), (listed, start, end)
                limits = MOVES_PAST_BEST + counters[KNOWN] // 16, np.inf, typical, 0.0
                if fm_search(graph, (a, b, low, high), sums, seeds, reserve, limits, scratch) == 0:
                    break
            over = violation(sums[LOAD_B], low, high)
            if tries > 0 and (over < best[0] or (over == best[0] and sums[CUT] < best[1])):
                best = over, sums[CUT]
                for q in range(start, end):
                    best_labels[listed[q]] = labels[listed[q]]
        if tries > 0:
            for q in range(start, end):
                labels[listed[q]] = best_labels[listed[q]]
        else:
            loads[a], loads[b] = total - sums[LOAD_B], sums[LOAD_B]
