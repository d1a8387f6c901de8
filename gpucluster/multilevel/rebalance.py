"""Greedy rebalancing on the host: overfull parts evict the vertices of least loss per weight."""

import numpy as np

from ..backend import CPU, Array, helper, host_loop, int64
from .partition import Partition

MOST_PASSES = 8
"""The most passes over the vertices of overfull parts."""


def rebalanced(start: Partition, caps: np.ndarray) -> Partition:
    """Vertices of overfull parts go to a neighbouring part with room, or else to the emptiest.

    Parts that no single move can bring within their caps stay over them.
    """
    host = start.on(CPU)
    level, labels = host.level, host.labels.copy()
    tree, room = room_tree(caps - host.loads)
    graph = (*level.matrix, level.vertex_weight, labels, tree, room, np.zeros(start.k))
    for _ in range(MOST_PASSES):
        rows = np.flatnonzero(room[labels] < 0)
        loss = np.empty(len(rows))
        _evict(*graph, rows, loss, False)
        if not _evict(*graph, rows[np.argsort(loss, stable=True)], loss, True):
            break
    return start.with_labels(labels)


def room_tree(room: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A tournament tree over the parts' room, and a view of its leaves, which hold that room.

    Node p holds the greater of nodes 2p and 2p + 1, so node 1 holds the most room of all.
    """
    width = 1 << len(room).bit_length()
    tree = np.full(2 * width, -np.inf)
    leaves = tree[width : width + len(room)]
    leaves[:] = room
    while width := width // 2:
        tree[width : 2 * width] = tree[2 * width : 4 * width].reshape(-1, 2).max(axis=1)
    return tree, leaves


@helper
def add_room(tree: Array, part: int, weight: float) -> None:
    """Add to a part's room in a :func:`room_tree`."""
    node = tree.shape[0] // 2 + int64(part)
    tree[node] += weight
    while node > 1:
        node //= 2
        tree[node] = max(tree[2 * node], tree[2 * node + 1])


@helper
def first_fit(tree: Array, weight: float) -> int:
    """The first part with room for this weight, which must be at most ``tree[1]``."""
    node, width = int64(1), tree.shape[0] // 2
    while node < width:
        node = 2 * node + int64(tree[2 * node] < weight)
    return node - width


@host_loop
def _evict(
    indptr: Array,
    indices: Array,
    weights: Array,
    weight: Array,
    labels: Array,
    tree: Array,
    room: Array,
    connection: Array,
    rows: Array,
    loss: Array,
    move: bool,
) -> int:
    """Find each row's loss for its weight, and with ``move`` evict it. Returns how many moved."""
    moves = emptiest = 0
    for q in range(rows.shape[0]):
        i = rows[q]
        own, loss[q] = int64(labels[i]), np.inf
        if room[own] >= 0:
            continue
        if room[emptiest] < weight[i] or q == 0:
            emptiest = first_fit(tree, tree[1])
        for p in range(indptr[i], indptr[i + 1]):
            connection[labels[indices[p]]] += weights[p]
        target = emptiest
        for p in range(indptr[i], indptr[i + 1]):
            part = int64(labels[indices[p]])
            if room[part] >= weight[i] and connection[part] > connection[target]:
                target = part
        if room[target] >= weight[i]:
            loss[q] = (connection[own] - connection[target]) / min(weight[i], -room[own])
            if move:
                labels[i], moves = target, moves + 1
                add_room(tree, own, weight[i])
                add_room(tree, target, -weight[i])
        for p in range(indptr[i], indptr[i + 1]):
            connection[labels[indices[p]]] = 0.0
    return moves
