"""Refines a local cluster by single moves, as Fiduccia and Mattheyses (1982) do a partition.

A pass moves the best vertex in or out, again and again, even where that makes things worse, and
then goes back to the best cluster that it saw. Unlike the engine's FM, it reads a row only when
that vertex moves. So a cluster can grow past what the push has seen, and no hub's row is read.
"""

from typing import Any

from ..backend import Array, helper, int64
from .patch import (
    BUCKET,
    CONNECTION,
    DEGREE,
    FIRST,
    INSIDE,
    LAST,
    LOOP,
    MET,
    NONE,
    SEEN,
    cost,
    flip,
    open_row,
)

BUCKETS = 64
"""Gains are told apart to this many levels, so that finding the best takes no sorting."""
MOVES_PAST_BEST = 25
"""A pass ends after this many moves without a better cluster, plus four times the square root of
the cluster's size. More climbs out of deeper hollows."""
MOST_PASSES = 6
LEAST_PROGRESS = 0.99
"""Another pass follows one that brought the conductance under this share of what it was."""

LOWEST = BUCKETS
"""A side's row of ``heads`` has each bucket's top node, and here the lowest bucket in use."""
VERTEX, BELOW = range(2)
"""Columns of ``nodes``."""


@helper
def _offer(v: int, node: int, patch: Any, heads: Array, nodes: Array) -> None:
    """Put a vertex on top of its side's bucket for its cost. Its older nodes go stale."""
    marks, amounts = patch[2], patch[3]
    share = (1 + cost(v, patch) / amounts[v, DEGREE]) / 2
    side, level = marks[v, INSIDE], int64(min(max(share * BUCKETS, 0.0), BUCKETS - 1.0))
    nodes[node, VERTEX], nodes[node, BELOW] = v, heads[side, level]
    heads[side, level], marks[v, BUCKET] = node, level
    heads[side, LOWEST] = min(heads[side, LOWEST], level)


@helper
def _cheapest(side: int, marks: Array, heads: Array, nodes: Array) -> int:
    """The vertex on top of a side's lowest bucket, once stale nodes are dropped, or NONE."""
    while heads[side, LOWEST] < BUCKETS:
        level = heads[side, LOWEST]
        node = heads[side, level]
        if node == NONE:
            heads[side, LOWEST] += 1
        elif marks[nodes[node, VERTEX], BUCKET] == level:
            return int64(nodes[node, VERTEX])
        else:
            heads[side, level] = nodes[node, BELOW]
    return NONE


@helper
def _begin(n_seeds: int, patch: Any, heads: Array, nodes: Array) -> tuple[float, float, int]:
    """Offer each vertex beside the cut, as the node of its own number. Returns the cluster's cut,
    volume and size."""
    counts, _, marks, amounts, _, _ = patch
    for side in range(2):
        for level in range(BUCKETS):
            heads[side, level] = NONE
        heads[side, LOWEST] = BUCKETS
    cut, volume, size = 0.0, 0.0, 0
    for v in range(counts[MET] - 1, -1, -1):
        across = amounts[v, CONNECTION]
        if marks[v, INSIDE]:
            across = amounts[v, DEGREE] - amounts[v, LOOP] - across
            cut, volume, size = cut + across, volume + amounts[v, DEGREE], size + 1
        marks[v, SEEN], marks[v, BUCKET] = v < n_seeds, NONE
        if v >= n_seeds and across > 0:
            _offer(v, v, patch, heads, nodes)
    return cut, volume, size


@helper
def denominator(volume: float, total: float, normalized: bool) -> float:
    """What a set's cut weight is divided by, for its normalized cut or its conductance."""
    return volume * (1 - volume / total) if normalized else min(volume, total - volume)


@helper
def improve(
    n_seeds: int,
    most_volume: float,
    total: float,
    normalized: bool,
    source: Any,
    patch: Any,
    heads: Array,
    nodes: Array,
    log: Array,
) -> bool:
    """One pass, in which the seeds stay and no vertex moves twice. Returns whether it paid.

    It lowers the conductance or, if ``normalized``, the normalized cut.
    """
    counts, _, marks, amounts, neighbours, _ = patch
    cut, volume, size = _begin(n_seeds, patch, heads, nodes)
    first = best = cut / denominator(volume, total, normalized)
    node, moves, kept = counts[MET], 0, 0
    while moves - kept < MOVES_PAST_BEST + 4 * size**0.5 and best > 0:
        v, leaver = _cheapest(0, marks, heads, nodes), _cheapest(1, marks, heads, nodes)
        # A unit of volume is worth this much cut weight, which favours taking a vertex in.
        worth = best * (1 - 2 * volume / total) if normalized else best
        if (
            v == NONE
            or volume > most_volume
            or heads[1, LOWEST] + worth * BUCKETS < heads[0, LOWEST]
        ):
            v = leaver
        if v == NONE:
            break
        marks[v, SEEN], marks[v, BUCKET] = 1, NONE
        if amounts[v, DEGREE] > most_volume or not open_row(v, source, patch):
            continue
        cut += cost(v, patch)
        volume += flip(v, patch)
        for q in range(marks[v, FIRST], marks[v, LAST]):
            if not marks[neighbours[q], SEEN]:
                _offer(int64(neighbours[q]), node, patch, heads, nodes)
                node += 1
        log[moves], moves = v, moves + 1
        below = denominator(volume, total, normalized)
        if volume <= most_volume and max(cut, 0.0) < best * below * (1 - 1e-12):
            best, kept = cut / below, moves
    for k in range(kept, moves):
        flip(int64(log[k]), patch)
    return best < LEAST_PROGRESS * first


@helper
def around_seeds(n_seeds: int, patch: Any, out: Array) -> tuple[int, float, float]:
    """List the part of the cluster that is connected to the seeds. Returns its size, and its cut
    and volume from its own edges, so that no sum cancels."""
    counts, _, marks, amounts, neighbours, strengths = patch
    for v in range(counts[MET]):
        out[v], marks[v, SEEN] = v, v < n_seeds
    cut, volume, head, tail = 0.0, 0.0, 0, n_seeds
    while head < tail:
        v, head = out[head], head + 1
        volume += amounts[v, DEGREE]
        for q in range(marks[v, FIRST], marks[v, LAST]):
            u = neighbours[q]
            if not marks[u, INSIDE]:
                cut += strengths[q]
            elif not marks[u, SEEN]:
                out[tail], marks[u, SEEN], tail = u, 1, tail + 1
    return tail, cut, volume
