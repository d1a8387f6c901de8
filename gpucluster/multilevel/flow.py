"""A minimum s-t cut by FIFO push-relabel (Goldberg and Tarjan, 1988), on the host.

It finds in one step what single moves never would, such as a straighter boundary some way off.
"""

from typing import Any

import numpy as np

from ..backend import Array, Csr, helper, host_loop, int64

RELABELS = 0.5
"""A phase ends in a global relabelling after this many local ones for each vertex."""
PHASES = 64
"""After so many such phases the flow is left unfinished. It then gives a cut, but not the least."""
EXCESS, HEIGHT = 5, 6
"""Indices into the tuple from :func:`flow_scratch`."""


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
    scratch = flow_scratch(n, int((indptr[rows + 1] - indptr[rows]).sum()))
    excess, height = scratch[EXCESS], scratch[HEIGHT]
    excess[:] = 0 if bonus is None else bonus
    saved = _push_relabel_all((*matrix, labels), *pair, rows, position, scratch)
    return height == n, saved


def flow_scratch(n: int, entries: int) -> tuple[np.ndarray, ...]:
    """Room for the residual network of up to n rows with so many entries.

    In order: each vertex's first arc and the end of its arcs; each arc's head, reverse arc and
    residual capacity; each vertex's excess and height; and two queues.
    """
    spans = np.empty(n, np.int64), np.empty(n, np.int64)
    arcs = np.empty(entries, np.int32), np.empty(entries, np.int64), np.empty(entries)
    return *spans, *arcs, np.empty(n), *(np.empty(size, np.int32) for size in (n, n + 1, n))


@host_loop
def _push_relabel_all(
    graph: Any, a: int, b: int, rows: Array, position: Array, network: Any
) -> float:
    return push_relabel(graph, a, b, rows, rows.shape[0], position, network)


@helper
def push_relabel(
    graph: Any, a: int, b: int, rows: Array, n: int, position: Array, network: Any
) -> float:
    """Split the first n ``rows`` between a and b by a minimum cut; return the weight saved.

    The caller sets each row's excess to its bonus for being in b. Afterwards the rows of height n
    belong in b. An edge between two rows becomes two arcs, and any other a supply or a demand.
    """
    indptr, indices, weights, labels = graph[:4]
    first, last, head, twin, residual, excess, height, queue, order = network
    arcs = 0
    for u in range(n):
        position[rows[u]], first[u], last[u] = u + 1, arcs, arcs
        arcs += indptr[rows[u] + 1] - indptr[rows[u]]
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
        for q in range(_global_relabel(network, n) - 1, -1, -1):
            order[active] = queue[q]
            active += int64(excess[queue[q]] > 0)
        if active == 0 or phase == PHASES:
            break
        for q in range(active):
            queue[q] = order[q]
        _discharge(network, n, active, int64(RELABELS * n) + 1)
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
def _global_relabel(network: Any, n: int) -> int:
    """Set each height to the distance to an unmet demand along residual arcs, or n if none is.

    Returns how many vertices reach one. ``queue`` lists them, nearest first.
    """
    first, last, head, twin, residual, excess, height, queue, _ = network
    front = tail = 0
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
def _discharge(network: Any, n: int, tail: int, relabels: int) -> None:
    """Push on each excess in the queue in turn, and relabel a vertex that cannot."""
    first, last, head, twin, residual, excess, height, queue, _ = network
    front = 0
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
