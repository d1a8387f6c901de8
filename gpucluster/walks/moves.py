"""Refines a local cluster by single moves, as Fiduccia and Mattheyses (1982) do a partition.

A pass moves the best vertex in or out, again and again, even where that makes things worse, and
then goes back to the best cluster that it saw. Rows are opened as the cluster grows.
"""

from typing import Any

import numpy as np

from ..backend import Array, helper, host_loop, int64
from .patch import DEGREE, FIRST, LAST, LOOP, MET, Patch, Source, open_row

BUCKETS = 64
"""Gains are told apart to this many levels, so that finding the best takes no sorting."""
PATIENCE = 25
"""A pass ends after this many moves without a better cluster, plus four times the square root of
the cluster's size. More climbs out of deeper hollows."""
MOST_PASSES = 6
WORTHWHILE = 0.99
"""Another pass follows one that brought the conductance under this share of what it was."""

INSIDE, MOVED, BUCKET = range(3)
"""Columns of a vertex's state. It sits in a bucket only while ``BUCKET`` names it."""
NONE = -1


@helper
def _cost(v: int, degrees: Array, tie: Array, state: Array) -> float:
    """How much moving a vertex to the other side adds to the cut."""
    return (degrees[v, DEGREE] - degrees[v, LOOP] - 2 * tie[v]) * (1 - 2 * state[v, INSIDE])


@helper
def _offer(v: int, degrees: Array, tie: Array, state: Array, queue: Any) -> None:
    """Put a vertex on top of the bucket for its cost. Each side has its own buckets."""
    heads, lowest, nodes = queue
    share = (1 + _cost(v, degrees, tie, state) / degrees[v, DEGREE]) / 2
    side, level = state[v, INSIDE], int64(min(max(share * BUCKETS, 0.0), BUCKETS - 1.0))
    node = lowest[2]
    nodes[node, 0], nodes[node, 1] = v, heads[side, level]
    heads[side, level], state[v, BUCKET] = node, level
    lowest[side], lowest[2] = min(lowest[side], level), node + 1


@helper
def _cheapest(side: int, state: Array, queue: Any) -> int:
    """The vertex on top of a side's lowest bucket, once stale entries are dropped, or NONE."""
    heads, lowest, nodes = queue
    while lowest[side] < BUCKETS:
        node = heads[side, lowest[side]]
        if node == NONE:
            lowest[side] += 1
        elif state[nodes[node, 0], BUCKET] == lowest[side]:
            return int64(nodes[node, 0])
        else:
            heads[side, lowest[side]] = nodes[node, 1]
    return NONE


@helper
def _flip(v: int, patch: Any, tie: Array, state: Array) -> None:
    _, _, spans, _, neighbours, strengths = patch
    state[v, INSIDE] = 1 - state[v, INSIDE]
    for q in range(spans[v, FIRST], spans[v, LAST]):
        tie[neighbours[q]] += strengths[q] * (2 * state[v, INSIDE] - 1)


@host_loop
def _pass(
    pinned: int,
    most_volume: float,
    total: float,
    state: Array,
    tie: Array,
    log: Array,
    heads: Array,
    lowest: Array,
    nodes: Array,
    indptr: Array,
    indices: Array,
    weights: Array,
    degree: Array,
    loops: Array,
    counts: Array,
    table: Array,
    spans: Array,
    degrees: Array,
    neighbours: Array,
    strengths: Array,
) -> bool:
    source = indptr, indices, weights, degree, loops
    patch = counts, table, spans, degrees, neighbours, strengths
    queue = heads, lowest, nodes
    cut, volume, size = 0.0, 0.0, 0
    for v in range(counts[MET] - 1, -1, -1):
        loose = degrees[v, DEGREE] - degrees[v, LOOP] - tie[v] if state[v, INSIDE] else tie[v]
        if state[v, INSIDE]:
            cut, volume, size = cut + loose, volume + degrees[v, DEGREE], size + 1
        state[v, MOVED], state[v, BUCKET] = v < pinned, NONE
        if v >= pinned and loose > 0:
            _offer(v, degrees, tie, state, queue)
    first = best = cut / min(volume, total - volume)
    moves = kept = 0
    while moves - kept < PATIENCE + 4 * size**0.5 and best > 0:
        v, leaver = _cheapest(0, state, queue), _cheapest(1, state, queue)
        if v == NONE or volume > most_volume or lowest[1] + best * BUCKETS < lowest[0]:
            v = leaver
        if v == NONE:
            break
        state[v, MOVED], state[v, BUCKET] = 1, NONE
        if degrees[v, DEGREE] > most_volume or not open_row(v, source, patch):
            continue
        cut += _cost(v, degrees, tie, state)
        volume += degrees[v, DEGREE] * (1 - 2 * state[v, INSIDE])
        _flip(v, patch, tie, state)
        for q in range(spans[v, FIRST], spans[v, LAST]):
            if not state[neighbours[q], MOVED]:
                _offer(int64(neighbours[q]), degrees, tie, state, queue)
        log[moves] = v
        moves += 1
        if volume <= most_volume and cut < best * min(volume, total - volume) * (1 - 1e-12):
            best, kept = cut / min(volume, total - volume), moves
    for k in range(kept, moves):
        _flip(log[k], patch, tie, state)
    return best < WORTHWHILE * first


@host_loop
def _tie_to(members: Array, spans: Array, neighbours: Array, strengths: Array, tie: Array) -> None:
    for k in range(members.shape[0]):
        for q in range(spans[members[k], FIRST], spans[members[k], LAST]):
            tie[neighbours[q]] += strengths[q]


def refine(
    source: Source, patch: Patch, members: np.ndarray, pinned: int, most_volume: float, total: float
) -> np.ndarray:
    """The mask of a cluster no worse than ``members``. The first ``pinned`` vertices stay in it."""
    size, index = len(patch.degrees), patch.spans.dtype
    state, tie, log = np.zeros((size, 3), np.int8), np.zeros(size), np.empty(size, np.int64)
    nodes = np.empty((size + len(patch.neighbours), 2), index)
    state[members, INSIDE] = 1
    _tie_to(members, patch.spans, patch.neighbours, patch.strengths, tie)
    for _ in range(MOST_PASSES):
        queue = np.full((2, BUCKETS), NONE), np.array([BUCKETS, BUCKETS, 0]), nodes
        if not _pass(pinned, most_volume, total, state, tie, log, *queue, *source, *patch):
            break
    return state[: patch.counts[MET], INSIDE] == 1
