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
    CAP,
    FLOOR,
    LABELS,
    LOAD,
    VERTEX_WEIGHTS,
    bounds_of_b,
    fm_passes,
    fm_scratch,
    labelled,
    part_totals,
    violation,
)
from .partition import Partition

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
    graph = labelled(level, labels)
    parts = part_totals(np.zeros(start.k), -np.inf, np.inf)
    parts[pairs[:, 1], FLOOR], parts[pairs[:, 1], CAP] = bounds.T

    def split(share: np.ndarray) -> None:
        tasks, best = (pairs[share], spans[share], members, parts), np.empty_like(labels)
        _grow_each(graph, tasks, tries, seed, level.edge_weight, best, fm_scratch(level.n))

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
    parts = part_totals(band.partition.loads, floors, caps)
    graph = labelled(level, labels)
    slack, typical = 1 - parts[:, LOAD].sum() / caps.sum(), 2 * start.cut / len(seeds)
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
        work = pairs[share], spans[share], seeds, parts
        _flow_on_pairs(graph, work, band.fixed, slack, entries / len(seeds), corridor, network)
        fm_on_pairs(graph, work, 0.0, seeds[:0], typical, queues)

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
    pairs, spans, seeds, parts = tasks
    (position, rows), excess, height = corridor, network[EXCESS], network[HEIGHT]
    for row in range(pairs.shape[0]):
        a, b, start, end = pairs[row, 0], pairs[row, 1], spans[row, 0], spans[row, 1]
        (low, high), tried = bounds_of_b(parts, a, b), 0
        load_a, load_b = parts[a, LOAD], parts[b, LOAD]
        for width in CORRIDOR_WIDTHS:
            extra = (width - 1) * slack * (load_a + load_b) / 2
            room_a = min(high - load_b + extra, MOST_CORRIDOR_SHARE * load_a)
            room_b = min(load_b - low + extra, MOST_CORRIDOR_SHARE * load_b)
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
            if violation(load_b + shift, low, high) <= violation(load_b, low, high):
                for u in range(n):
                    labels[rows[u]] = b if height[u] == n else a
                parts[a, LOAD], parts[b, LOAD] = load_a - shift, load_b + shift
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
    indptr, indices, _, labels, vertex_weight = graph[:5]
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
def fm_on_pairs(
    graph: Any, tasks: Any, cut: float, reserve: Array, typical: float, scratch: Any
) -> float:
    """Run FM on each pair, from its span of the seeds, and return what is left of ``cut``.

    Any of the ``reserve`` may move to bring the loads within their bounds.
    """
    (pairs, spans, seeds, parts), spare = tasks, (reserve, int64(0), reserve.shape[0])
    for row in range(pairs.shape[0]):
        goal, own = (
            (pairs[row, 0], pairs[row, 1], 0.0, False),
            (seeds, spans[row, 0], spans[row, 1]),
        )
        cut = fm_passes(graph, parts, goal, cut, own, spare, typical, scratch)
    return cut


@host_loop
def _grow_each(
    graph: Any, tasks: Any, tries: int, seed: int, typical: float, best_labels: Array, scratch: Any
) -> None:
    """For each pair, whose span of the members is all of a, grow b from a random one of them.

    b starts empty and under its floor, so FM's first moves are those of greedy graph growing.
    """
    (pairs, spans, members, parts), labels = tasks, graph[LABELS]
    for row in range(pairs.shape[0]):
        a, b, start, end = pairs[row, 0], pairs[row, 1], spans[row, 0], spans[row, 1]
        best = np.inf, np.inf
        for attempt in range(tries if end > start else 0):
            for q in range(start, end):
                labels[members[q]] = a
            q = start + int64(mix(seed + 1009 * b + attempt) >> np.uint64(1)) % (end - start)
            members[start], members[q], parts[b, LOAD] = members[q], members[start], 0.0
            none, spare = (members, start, start), (members, start, end)
            cut = fm_passes(graph, parts, (a, b, 0.0, False), 0.0, none, spare, typical, scratch)
            over = violation(parts[b, LOAD], parts[b, FLOOR], parts[b, CAP])
            if over < best[0] or (over == best[0] and cut < best[1]):
                best = over, cut
                for q in range(start, end):
                    best_labels[members[q]] = labels[members[q]]
        for q in range(start, end):
            labels[members[q]] = best_labels[members[q]]
