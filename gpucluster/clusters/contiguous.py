"""Makes each part of a balanced partition connected, on the host.

A part keeps its heaviest component, and the others join a neighbouring part. Overfull parts then
hand on branches of their breadth-first trees, which leaves both parts connected, in the direction
of the nearest part that has room.
"""

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import dijkstra

from ..backend import CPU, Array, helper, host_loop, int64, report
from ..graph.boundary import entries_of
from ..multilevel import Partition

MOST_IDLE_ROUNDS = 40
"""Rounds to go on for without lowering the weight that is over the caps."""


def contiguous(start: Partition, caps: np.ndarray, seed: int) -> Partition | None:
    """Connected, non-empty parts within their caps, or None if none are found."""
    found = _strays_merged(start.on(CPU))
    rng, least, idle = np.random.default_rng(seed % 2**64), np.inf, 0
    while found is not None and (over := np.maximum(found.loads - caps, 0).sum()):
        report("Connecting parts")
        least, idle = min(least, over), 0 if over < least else idle + 1
        found = _rebalancing_round(found, caps, rng, idle) if idle < MOST_IDLE_ROUNDS else None
    return found and start.with_labels(found.labels)


def _strays_merged(start: Partition) -> Partition | None:
    """Each part keeps its heaviest piece, and the other pieces join a part that they touch.

    None if some component of the graph holds no part's heaviest piece.
    """
    pieces = start.connected()
    if pieces.k == start.k:
        return start
    between = start.level.contracted(pieces.labels, pieces.k)
    part, by_weight = start.contracted(between, pieces.labels).labels, np.argsort(pieces.loads)
    main = np.empty(start.k, np.int64)
    main[part[by_weight]] = by_weight
    settled = np.zeros(pieces.k, bool)
    settled[main] = True
    while not settled.all():
        u, v, ties = entries_of(between.matrix, np.flatnonzero(~settled))
        order = np.flatnonzero(settled[v])[np.argsort(ties[settled[v]], stable=True)]
        if not len(order):
            return None
        part[u[order]], settled[u[order]] = part[v[order]], True
    return Partition(start.level, part[pieces.labels], start.k)


def _rebalancing_round(
    start: Partition, caps: np.ndarray, rng: np.random.Generator, idle: int
) -> Partition:
    """One round in which overfull parts hand branches to their neighbours.

    After ``idle`` rounds that did not help, the way to a part with room is chosen more at random.
    """
    level, labels, room = start.level, start.labels.copy(), caps - start.loads
    u, v, weights = entries_of(level.matrix, np.flatnonzero(start.leaving))
    u, v = u[labels[u] != labels[v]], v[labels[u] != labels[v]]
    touching = scipy.sparse.csr_array((np.ones(len(u)), (labels[u], labels[v])), (start.k,) * 2)
    touching.data = 1 + idle * rng.random(touching.nnz)
    roomy = np.flatnonzero(room >= min(room.max(), (1 + idle) * level.total_weight / level.n))
    distance = dijkstra(touching, indices=roomy, min_only=True)
    wanted = (room[labels[u]] < 0) & (room[labels[v]] >= 0)
    u, v = u[wanted], v[wanted]
    order, parent = np.empty(level.n, np.int64), np.full(level.n, -1)
    branch, inward = level.vertex_weight.copy(), np.zeros(level.n)
    tree = order, parent, branch
    count = _grow_trees(*level.matrix, labels, np.unique(u), np.zeros(start.k, bool), *tree, inward)
    lost = (inward[u] - start.leaving[u]) / weights.mean() + branch[u] / level.vertex_weight[u]
    best = np.argsort(lost + rng.random(len(u)), stable=True)
    moves = u[best], labels[v[best]], np.zeros(level.n, bool)
    _move_branches(*moves, distance, 1 + idle / 4, room, labels, order[:count], parent, branch)
    return Partition(level, labels, start.k)


@helper
def _search(
    indptr: Array, indices: Array, labels: Array, order: Array, parent: Array, head: int, tail: int
) -> int:
    """Go on with a breadth-first search within parts, and return where its queue ends."""
    while head < tail:
        i, head = order[head], head + 1
        for p in range(indptr[i], indptr[i + 1]):
            j = int64(indices[p])
            if parent[j] < 0 and labels[j] == labels[i]:
                parent[j], order[tail], tail = i, j, tail + 1
    return tail


@host_loop
def _grow_trees(
    indptr: Array,
    indices: Array,
    weights: Array,
    labels: Array,
    rim: Array,
    rooted: Array,
    order: Array,
    parent: Array,
    branch: Array,
    inward: Array,
) -> int:
    """Span each part that has ``rim`` vertices by a tree, from its vertex farthest from them.

    The rim is where a part may hand on a branch. This fills in the trees' breadth-first ``order``,
    each vertex's ``parent`` and ``branch`` weight, and each rim vertex's ``inward`` edge weight to
    its own part. It returns how many vertices the trees have.
    """
    for q in range(rim.shape[0]):
        i = order[q] = parent[rim[q]] = rim[q]
        for p in range(indptr[i], indptr[i + 1]):
            inward[i] += weights[p] * int64(labels[indices[p]] == labels[i])
    count = _search(indptr, indices, labels, order, parent, 0, rim.shape[0])
    for q in range(count - 1, -1, -1):
        i = order[q]
        parent[i] = -1 if rooted[labels[i]] else i
        rooted[labels[i]] = True
    roots = 0
    for q in range(count):
        if parent[order[q]] >= 0:
            order[roots], roots = order[q], roots + 1
    count = _search(indptr, indices, labels, order, parent, 0, roots)
    for q in range(count - 1, roots - 1, -1):
        branch[parent[order[q]]] += branch[order[q]]
    return count


@host_loop
def _move_branches(
    tops: Array,
    targets: Array,
    moved: Array,
    distance: Array,
    leeway: float,
    room: Array,
    labels: Array,
    order: Array,
    parent: Array,
    branch: Array,
) -> None:
    """Move a branch where it fits or, if that is on the way to room, where it overfills little.

    The candidates are the branches below ``tops``, for the parts in ``targets``. ``distance`` is
    from each part to one with room, and a target may end up ``leeway`` times as overfull as the
    giver was.
    """
    for q in range(tops.shape[0]):
        top, own, target = tops[q], labels[tops[q]], targets[q]
        weight, above = branch[top], top
        onward = distance[target] < distance[own] and weight - room[target] <= -leeway * room[own]
        if room[own] >= 0 or parent[top] == top or not (weight <= room[target] or onward):
            continue
        while parent[above] != above and not moved[above]:
            above = parent[above]
        if not moved[above]:
            labels[top], moved[top], above = target, True, top
            room[own], room[target] = room[own] + weight, room[target] - weight
            while parent[above] != above:
                above = parent[above]
                branch[above] -= weight
    for q in range(order.shape[0]):
        if not moved[order[q]]:
            labels[order[q]] = labels[parent[order[q]]]
