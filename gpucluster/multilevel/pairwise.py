"""Two parts at a time on the host: new bisections, and refinement of neighbouring parts."""

import numpy as np

from ..backend import Array, concurrently, host_loop, int64, mix, thread_count
from .band import band_around
from .flow import min_cut
from .fm import (
    CUT,
    KNOWN,
    LOAD_B,
    fm_scratch,
    fm_search,
    forget_gains,
    learn_gain,
    unlock,
    violation,
)
from .partition import Partition

PASSES, PATIENCE = 4, 30
"""FM's most passes over a pair, and the fewest moves that each makes past its best state."""
WIDTHS = (8, 3, 1)
"""A flow may shift this many times the caps' slack. If that overfills a part, it shifts less."""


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
        best = np.empty_like(labels)
        _improve(
            *graph, *tasks, tries, seed, level.edge_weight, best, *fm_scratch(level.n), np.empty(4)
        )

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
    level, labels, k = band.partition.level, band.partition.labels.copy(), start.k
    indptr, indices, _ = level.matrix
    loads, rows = band.partition.loads.astype(float), np.arange(level.n).repeat(np.diff(indptr))
    crossing = np.flatnonzero(labels[rows] != labels[indices])
    ends = np.sort([labels[rows[crossing]], labels[indices[crossing]]], axis=0).astype(np.int64)
    order = np.argsort(keys := ends[0] * k + ends[1], stable=True)
    keys, firsts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    pairs, seeds = np.column_stack(np.divmod(keys, k)), rows[crossing[order]]
    spans = np.column_stack([firsts, firsts + counts])
    graph = (*level.matrix, labels, level.vertex_weight, level.vertex_weight[:0])
    scratch, position = fm_scratch(level.n, band.fixed), np.zeros(level.n, np.int32)
    position_rows = np.empty(level.n, np.int64)
    slack = (caps.sum() - loads.sum()) / caps.sum()
    typical = start.cut / max(len(crossing) / 2, 1)
    for pair, span in zip(pairs, spans, strict=True):
        (a, b), budget = pair.tolist(), entries * (span[1] - span[0]) / len(seeds)
        if budget < 300:
            continue
        total = loads[a] + loads[b]
        low, high = max(total - caps[a], floors[b]), min(caps[b], total - floors[a])
        size = -1
        for width in WIDTHS:
            extra = (width - 1) * slack * total / 2
            rooms = np.minimum(
                np.array([high - loads[b], loads[b] - low]) + extra, 0.7 * loads[pair]
            )
            arguments = a, b, seeds[span[0] : span[1]], band.fixed, rooms, budget
            count = grow_corridor(*graph[:5], *arguments, position, position_rows)
            if count in (0, size):
                continue
            free, size = position_rows[:count], count
            in_b, saved = min_cut(level.matrix, labels, (a, b), free, position)
            shift = level.vertex_weight[free] @ (in_b.astype(float) - (labels[free] == b))
            if saved <= 0:
                break
            if violation(loads[b] + shift, low, high) <= violation(loads[b], low, high):
                labels[free] = np.where(in_b, b, a)
                loads[pair] += (-shift, shift)
                break
    bounds = np.column_stack([floors, caps])
    _improve(
        *graph, pairs, bounds, spans, seeds, loads, 0, 0, typical, labels[:0], *scratch, np.empty(4)
    )
    return band.applied(labels)


@host_loop
def grow_corridor(
    indptr: Array,
    indices: Array,
    weights: Array,
    labels: Array,
    load: Array,
    a: int,
    b: int,
    seeds: Array,
    fixed: int,
    rooms: Array,
    entries: float,
    seen: Array,
    rows: Array,
) -> int:
    """List the vertices of a and b nearest to the seeds, up to each side's room in load."""
    count, front = 0, -seeds.shape[0]
    while front < count:
        i = seeds[front + seeds.shape[0]] if front < 0 else rows[front]
        for p in range(indptr[i], indptr[i + 1] if front >= 0 else indptr[i] + 1):
            j = int64(indices[p]) if front >= 0 else i
            side = int64(labels[j] == b)
            if (side or labels[j] == a) and j >= fixed and not seen[j] and load[j] <= rooms[side]:
                rooms[side] -= load[j]
                entries -= indptr[j + 1] - indptr[j]
                seen[j], rows[count] = 1, j
                count += 1
        front = front + 1 if entries > 0 else count
    for q in range(count):
        seen[rows[q]] = 0
    return count


@host_loop
def _improve(
    indptr: Array,
    indices: Array,
    weights: Array,
    labels: Array,
    load: Array,
    volume: Array,
    pairs: Array,
    bounds: Array,
    spans: Array,
    listed: Array,
    loads: Array,
    tries: int,
    seed: int,
    typical: float,
    best_labels: Array,
    after: Array,
    before: Array,
    counters: Array,
    gain: Array,
    epoch: Array,
    lock: Array,
    known: Array,
    queued: Array,
    moved: Array,
    sums: Array,
) -> None:
    """Run FM on each pair, whose span of ``listed`` has vertices on its boundary.

    With ``tries``, the span has all of a instead, and b is grown from random ones of them. Then
    ``bounds`` has a row for each pair's b, and otherwise one for each part.
    """
    graph = indptr, indices, weights, labels, load, volume
    scratch = after, before, counters, gain, epoch, lock, known, queued, moved
    for row in range(pairs.shape[0]):
        a, b, start, end = pairs[row, 0], pairs[row, 1], spans[row, 0], spans[row, 1]
        total, best = loads[a] + loads[b], (np.inf, np.inf)
        if tries > 0:
            low, high = bounds[row, 0], bounds[row, 1]
        else:
            low = max(bounds[b, 0], total - bounds[a, 1])
            high = min(bounds[b, 1], total - bounds[a, 0])
        for attempt in range(max(tries, 1)):
            forget_gains(scratch)
            sums[0], sums[1], sums[2], sums[3] = 0.0, 1.0, 1.0, loads[b]
            for q in range(start, end):
                if tries > 0:
                    labels[listed[q]] = a
                elif labels[listed[q]] == a or labels[listed[q]] == b:
                    learn_gain(listed[q], graph, a, b, scratch)
            if tries > 0 and end > start:
                q = start + int64(mix(seed + 1009 * b + attempt) >> np.uint64(1)) % (end - start)
                listed[start], listed[q] = listed[q], listed[start]
            for _ in range(PASSES):
                unlock(scratch)
                seeds, reserve = (known, 0, counters[KNOWN]), (listed, start, end)
                limits = PATIENCE + counters[KNOWN] // 16, np.inf, typical, 0.0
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
