"""Push-based PageRank around some seeds (Andersen, Chung and Lang, 2006), and its sweep."""

from typing import Any

from ..backend import Array, helper, int64
from ..multilevel.fm import flip
from ..multilevel.patch import DEGREES, ENTRIES, MET, NONE, PATCH_GAINS, open_row

RANK, RESIDUAL = range(2)
"""Columns of ``amounts``: each vertex's PageRank over its degree, and what is yet to be pushed."""
ALPHA = 0.98
"""The share of a residual that is passed on. Nearer 1 sees wider clusters, and settles later."""
COOLING = 0.55
"""The push threshold falls by this factor each round. Slower gives a truer order for more work."""
SMALL_RESIDUAL = 0.03
"""A residual under this share of what its vertex has passed on hardly changes the order."""
MOST_PUSH_ROUNDS = 250
"""Ends the pushing on long chains, where a round adds few vertices. Refinement grows those."""
LAST_ROUNDS = 3
"""Rounds after the last row is opened, so that the newest vertices find their place."""


@helper
def push(
    n_seeds: int,
    most_volume: float,
    most_entries: int,
    source: Any,
    patch: Any,
    amounts: Array,
    opened: Array,
) -> tuple[int, bool]:
    """Push at an ever lower threshold, opening rows until either limit is reached.

    Returns how many vertices it listed in ``opened``, and whether it lacked entries for more.
    """
    counts, first, last, neighbours, strengths, degrees, loops = patch[:7]
    for v in range(n_seeds):
        amounts[v, RESIDUAL] = degrees[v]
    count, volume, cramped = 0, 0.0, False
    threshold, rounds_left = 1.0, MOST_PUSH_ROUNDS
    while rounds_left > 0:
        threshold *= COOLING
        v = -1
        while v + 1 < counts[MET]:
            v += 1
            degree = degrees[v]
            if amounts[v, RESIDUAL] <= (threshold + SMALL_RESIDUAL * amounts[v, RANK]) * degree:
                continue
            if first[v] == NONE:
                if v >= n_seeds and (rounds_left <= LAST_ROUNDS or degree > most_volume):
                    continue
                if not open_row(v, source, patch):
                    cramped = True
                    continue
                opened[count], count, volume = v, count + 1, volume + degree
                if volume >= most_volume or counts[ENTRIES] >= most_entries:
                    rounds_left, cramped = LAST_ROUNDS, volume < most_volume
            share = amounts[v, RESIDUAL] / degree
            amounts[v, RANK] += share
            amounts[v, RESIDUAL] = ALPHA * share * loops[v]
            for q in range(first[v], last[v]):
                amounts[neighbours[q], RESIDUAL] += ALPHA * share * strengths[q]
        rounds_left -= 1
    return count, cramped


@helper
def sort_by_rank(
    first: int, last: int, degrees: Array, amounts: Array, order: Array, keys: Array
) -> None:
    """Put part of ``order`` by falling PageRank over degree. Shell's sort needs no more room, and
    is quick here because vertices are opened nearly in that order."""
    for k in range(first, last):
        v = order[k]
        keys[k] = amounts[v, RANK] + amounts[v, RESIDUAL] / degrees[v]
    stride = last - first
    while stride > 1:
        stride = max(1, stride // 3) | 1
        for k in range(first + stride, last):
            v, key, place = order[k], keys[k], k
            while place - stride >= first and keys[place - stride] < key:
                order[place], keys[place] = order[place - stride], keys[place - stride]
                place -= stride
            order[place], keys[place] = v, key


@helper
def sweep(
    n_seeds: int,
    count: int,
    most_volume: float,
    total: float,
    patch: Any,
    graph: Any,
    order: Array,
    out: Array,
) -> int:
    """Take the seeds into the cluster, and then the rest of ``order`` for as long as it fits.

    Writes the conductance of each prefix, and returns the length of the last.
    """
    cut = volume = 0.0
    for k in range(count):
        v = int64(order[k])
        if k >= n_seeds and volume + patch[DEGREES][v] > most_volume:
            return k
        cut, volume = cut - patch[PATCH_GAINS][v], volume + patch[DEGREES][v]
        flip(v, graph, int64(0), int64(1), patch[PATCH_GAINS])
        out[k] = max(cut, 0.0) / min(volume, total - volume)
    return count
