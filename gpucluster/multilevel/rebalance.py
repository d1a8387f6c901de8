"""Brings parts within their caps by evicting what loses least for its weight, on the host."""

import numpy as np

from ..backend import CPU, Array, host_loop, int64
from .partition import Partition

SWEEPS = 8


def rebalanced(start: Partition, caps: np.ndarray) -> Partition:
    """Vertices of overfull parts go to a neighbouring part with room, or else to the emptiest.

    Parts that no single move can bring within their caps stay over them.
    """
    host = start.on(CPU)
    level, labels, room = host.level, host.labels.copy(), caps - host.loads
    graph = (*level.matrix, level.vertex_weight, labels, room, np.zeros(start.k))
    for _ in range(SWEEPS):
        rows = np.flatnonzero(room[labels] < 0)
        loss = np.empty(len(rows))
        _evict(*graph, rows, loss, False)
        if not _evict(*graph, rows[np.argsort(loss, stable=True)], loss, True):
            break
    return Partition(start.level, start.level.backend.adopt(labels, CPU), start.k)


@host_loop
def _evict(
    indptr: Array,
    indices: Array,
    weights: Array,
    weight: Array,
    labels: Array,
    room: Array,
    ties: Array,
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
            for part in range(room.shape[0]):
                emptiest = part if room[part] > room[emptiest] else emptiest
        for p in range(indptr[i], indptr[i + 1]):
            ties[labels[indices[p]]] += weights[p]
        target = emptiest
        for p in range(indptr[i], indptr[i + 1]):
            part = int64(labels[indices[p]])
            if room[part] >= weight[i] and ties[part] > ties[target]:
                target = part
        if room[target] >= weight[i]:
            loss[q] = (ties[own] - ties[target]) / min(weight[i], -room[own])
            if move:
                labels[i], moves = target, moves + 1
                room[own], room[target] = room[own] + weight[i], room[target] - weight[i]
        for p in range(indptr[i], indptr[i + 1]):
            ties[labels[indices[p]]] = 0.0
    return moves
