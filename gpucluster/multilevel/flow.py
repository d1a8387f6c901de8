"""The one flow: a minimum cut by FIFO push-relabel (Goldberg and Tarjan, 1988), on the host.

It finds in one step what single moves never would, such as a straighter boundary some way off.
"""

from typing import Any

import numpy as np

from ..backend import Array, Csr, helper, host_loop, int64

RELABELS = 0.5
"""Exact distances are found again after this many relabellings for each vertex."""
PHASES = 64
"""After so many such phases the flow is left unfinished. It then gives a cut, but not the least."""


def min_cut(
    matrix: Csr,
    labels: np.ndarray,
    pair: tuple[int, int],
    rows: np.ndarray,
    position: np.ndarray,
    bonus: np.ndarray | None = None,
) -> tuple[np.ndarray, float]:
    """Which of these rows to put in part b rather than a, and how much edge weight that saves.

    It is the largest set that minimises the weight between the two parts, less the ``bonus`` of
    each row in b. All other rows keep their labels. ``position`` is scratch: zeros, one a row.
    """
    n, indptr = len(rows), matrix.indptr
    first = np.cumulative_sum(indptr[rows + 1] - indptr[rows], dtype=np.int64, include_initial=True)
    arcs = np.empty(first[-1], np.int32), np.empty(first[-1], np.int64), np.empty(first[-1])
    excess = np.zeros(n) if bonus is None else bonus.copy()
    height, queue = np.empty(n, np.int32), np.empty(n + 1, np.int32)
    network = first, first[:-1].copy(), *arcs, excess, height, queue
    saved = _solve(*matrix, labels, *pair, rows, position, np.empty(n, np.int32), *network)
    return height == n, saved


@host_loop
def _solve(
    indptr: Array,
    indices: Array,
    weights: Array,
    labels: Array,
    a: int,
    b: int,
    rows: Array,
    position: Array,
    order: Array,
    first: Array,
    last: Array,
    head: Array,
    twin: Array,
    residual: Array,
    excess: Array,
    height: Array,
    queue: Array,
) -> float:
    """An edge between two rows becomes two arcs, and one to another vertex a supply or demand."""
    n, network = rows.shape[0], (first, last, head, twin, residual, excess, height, queue)
    for u in range(n):
        position[rows[u]] = u + 1
    for u in range(n):
        for p in range(indptr[rows[u]], indptr[rows[u] + 1]):
            v, label = int64(position[indices[p]]) - 1, labels[indices[p]]
            if v < 0:
                excess[u] += weights[p] * (int64(label == b) - int64(label == a))
            elif v > u:
                out, back = last[u], last[v]
                head[out], head[back], twin[out], twin[back] = v, u, back, out
                residual[out] = residual[back] = weights[p]
                last[u], last[v] = out + 1, back + 1
    for phase in range(PHASES + 1):
        active = 0
        # Farthest first, so that excesses gather on their way down and do not each walk all of it.
        for q in range(_global_relabel(network) - 1, -1, -1):
            order[active] = queue[q]
            active += int64(excess[queue[q]] > 0)
        if active == 0 or phase == PHASES:
            break
        for q in range(active):
            queue[q] = order[q]
        _discharge(network, active, int64(RELABELS * n) + 1)
    saved = 0.0
    for u in range(n):
        was, now = labels[rows[u]] == b, height[u] == n
        for p in range(indptr[rows[u]], indptr[rows[u] + 1] if was != now else 0):
            v, label = int64(position[indices[p]]) - 1, labels[indices[p]]
            stays = v < 0 or (label == b) == (height[v] == n)
            if stays and (label == a) | (label == b):
                saved += weights[p] if (label == b) == now else -weights[p]
    for u in range(n):
        position[rows[u]] = 0
    return saved


@helper
def _global_relabel(network: Any) -> int:
    """Set each height to the distance to an unmet demand along residual arcs, or n if none is.

    Returns how many vertices reach one. ``queue`` lists them, nearest first.
    """
    first, last, head, twin, residual, excess, height, queue = network
    n, front, tail = height.shape[0], 0, 0
    for u in range(n):
        height[u] = 0 if excess[u] < 0 else n
        queue[tail] = u
        tail += int64(excess[u] < 0)
    while front < tail:
        u = int64(queue[front])
        front += 1
        above = height[u] + 1
        for p in range(first[u], last[u]):
            v = head[p]
            reached = (height[v] == n) & (residual[twin[p]] > 0)
            height[v] += (above - n) * reached  # a branch here could not be predicted
            queue[tail] = v
            tail += int64(reached)
    return tail


@helper
def _discharge(network: Any, tail: int, relabels: int) -> None:
    """Push on each excess in the queue in turn, and relabel a vertex that cannot."""
    first, last, head, twin, residual, excess, height, queue = network
    n, front = height.shape[0], 0
    while front != tail and relabels > 0:
        u = queue[front]
        front = front + 1 if front < n else 0
        left = excess[u]
        while left > 0 and height[u] < n:
            own, lowest = int64(height[u]), n
            for p in range(first[u], last[u]):
                v = head[p]
                other = int64(height[v]) + n * (residual[p] <= 0)
                if other < own:
                    amount = min(left, residual[p])
                    residual[p] -= amount
                    residual[twin[p]] += amount
                    queue[tail] = v
                    tail += int64((excess[v] <= 0) & (excess[v] + amount > 0))
                    tail = tail if tail <= n else 0
                    excess[v] += amount
                    left -= amount
                    if left == 0:
                        break
                else:
                    lowest = min(lowest, other)
            if left > 0:
                height[u] = min(lowest + 1, n)
                relabels -= 1
        excess[u] = left
