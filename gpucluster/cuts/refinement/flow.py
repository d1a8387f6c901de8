"""The best way to split a band's free vertices, as a least cut (Goldberg and Tarjan, 1988).

It finds in one step what single moves never would, such as a straighter boundary some way off.
"""

import numpy as np

from ...backend import Array, host_loop, int64
from .levels import Level

RELABELS = 0.5
"""Exact distances are found again after this many relabellings for each vertex."""
PHASES = 64
"""After so many such phases the flow is left unfinished. It then gives a cut, but not the least."""


def least_cut(level: Level, side: np.ndarray, pull: float = 0.0) -> np.ndarray:
    """The largest S that minimises w(S, V∖S) − pull · vol S, with fixed vertices as in ``side``."""
    indptr, indices, _ = level.matrix
    n, index = level.n, indices.dtype
    last, surplus = indptr[:-1].copy(), np.where(level.fixed, 0.0, pull * level.volume)
    arcs = np.empty_like(indices), np.empty_like(indices), np.empty(len(indices))
    _lay_arcs(*level.matrix, level.fixed, side, last, *arcs, surplus)
    height, queue = np.empty(n, index), np.empty(n + 1, index)
    network = (indptr, last, *arcs, surplus, height, queue)
    for _ in range(PHASES):
        farthest_first = queue[: _measure_heights(*network)][::-1]
        # In this order surpluses gather on their way down, and do not each walk the whole way.
        active = farthest_first[surplus[farthest_first] > 0]
        if not len(active):
            break
        queue[: len(active)] = active
        _push_downhill(*network, len(active), int(RELABELS * n) + 1)
    return np.where(level.fixed, side, height == n)


@host_loop
def _lay_arcs(
    indptr: Array,
    indices: Array,
    weights: Array,
    fixed: Array,
    side: Array,
    last: Array,
    ends: Array,
    twin: Array,
    room: Array,
    surplus: Array,
) -> None:
    """An edge between free vertices becomes two arcs; one to a fixed vertex, a supply or demand."""
    for i in range(last.shape[0]):
        if fixed[i]:
            continue
        for p in range(indptr[i], indptr[i + 1]):
            j = indices[p]
            if fixed[j]:
                surplus[i] += weights[p] if side[j] else -weights[p]
            elif j > i:
                a, b = last[i], last[j]
                ends[a], ends[b], twin[a], twin[b] = j, i, b, a
                room[a] = room[b] = weights[p]
                last[i], last[j] = a + 1, b + 1


@host_loop
def _measure_heights(
    first: Array,
    last: Array,
    ends: Array,
    twin: Array,
    room: Array,
    surplus: Array,
    height: Array,
    queue: Array,
) -> int:
    """Each vertex's distance to an unmet demand along arcs with room, or n if there is no way.

    Returns how many have a way. ``queue`` lists them, nearest first.
    """
    n, head, tail = height.shape[0], 0, 0
    for i in range(n):
        height[i] = 0 if surplus[i] < 0 else n
        queue[tail] = i
        tail += int64(surplus[i] < 0)
    while head < tail:
        i = queue[head]
        head += 1
        above = height[i] + 1
        for p in range(first[i], last[i]):
            j = ends[p]
            reached = (height[j] == n) & (room[twin[p]] > 0)
            height[j] += (above - n) * reached  # a branch here could not be predicted
            queue[tail] = j
            tail += int64(reached)
    return tail


@host_loop
def _push_downhill(
    first: Array,
    last: Array,
    ends: Array,
    twin: Array,
    room: Array,
    surplus: Array,
    height: Array,
    queue: Array,
    tail: int,
    relabels: int,
) -> None:
    """Pass on each surplus in the queue in turn, raising a vertex that cannot."""
    n, head = height.shape[0], 0
    while head != tail and relabels > 0:
        i = queue[head]
        head = head + 1 if head < n else 0
        left = surplus[i]
        while left > 0 and height[i] < n:
            own, lowest = int64(height[i]), n
            for p in range(first[i], last[i]):
                j = ends[p]
                other = int64(height[j]) + n * (room[p] <= 0)
                if other < own:
                    amount = min(left, room[p])
                    room[p] -= amount
                    room[twin[p]] += amount
                    queue[tail] = j
                    tail += int64((surplus[j] <= 0) & (surplus[j] + amount > 0))
                    tail = tail if tail <= n else 0
                    surplus[j] += amount
                    left -= amount
                    if left == 0:
                        break
                else:
                    lowest = min(lowest, other)
            if left > 0:
                height[i] = min(lowest + 1, n)
                relabels -= 1
        surplus[i] = left
