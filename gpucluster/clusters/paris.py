"""Agglomerative clustering of a small graph by Paris (Bonald et al., 2018).

The distance of two clusters is  vol(A) · vol(B) / (w(A, B) · vol(V)),  the inverse of the
resolution below which joining them raises the modularity. The nearest-neighbour chain finds the
same merges as always joining the nearest two would. A cluster with thousands of neighbours takes
them in batches instead, since reading its row for each would take quadratic time.
"""

from typing import Any

import numpy as np

from ..backend import Array, helper, host_loop, int64
from ..multilevel import Partition

LONG_ROW, BATCH_GROWTH = 4_000, 0.05
"""A cluster with more neighbours than this grows by up to this share of its volume in a batch."""
COUNT, END, START = range(3)
"""The cursors: the next cluster's number, the next free entry, and where the next chain starts."""


def paris(parts: Partition) -> tuple[np.ndarray, int]:
    """SciPy's linkage matrix over the vertices of a host level, and how many merges follow edges.

    Each part becomes one cluster before it joins another. The last merges join whole components,
    the lightest first, at twice the height of the others.
    """
    level, n = parts.level, parts.level.n
    indptr, indices, weights = level.matrix
    # Clusters are numbered as in SciPy: the vertices, and then one for each merge. Cluster c has
    # edges to adjacent[first[c]:last[c]], of the same span of edge_weight.
    # It has been merged into owner[c].
    volume, size, height = np.zeros(2 * n), np.ones(2 * n), np.zeros(2 * n)
    part, first, last = np.zeros((3, 2 * n), np.int64)
    volume[:n], part[:n] = level.vertex_weight, parts.labels
    first[:n], last[:n] = indptr[:-1], indptr[1:]
    room = 3 * len(indices)
    adjacent, edge_weight = np.resize(indices.astype(np.int64), room), np.resize(weights, room)
    owner, children = np.arange(2 * n), np.zeros((n - 1, 2), np.int64)
    rows, tree = (first, last, adjacent, edge_weight), (owner, volume, size, height, children)
    cursors, chain = np.array([n, len(indices), 0]), np.empty(2 * n, np.int64)
    state = rows, tree, part, level.total_weight, np.zeros(2 * n), cursors
    for _ in ("within parts", "between parts"):
        while (hub := _follow_chains(*state, chain, LONG_ROW)) >= 0:
            row = slice(first[hub], last[hub])
            by_distance = np.argsort(volume[adjacent[row]] / edge_weight[row], stable=True)
            _absorb(*state, adjacent[row][by_distance])
        part[:], cursors[START] = 0, 0
    count = int(cursors[COUNT])
    components = np.flatnonzero(owner[:count] == np.arange(count))
    height[count:] = 2 * max(height.max(), 1.0)
    _join_lightest(components[np.argsort(volume[components], stable=True)], count, tree)
    return _sorted_linkage(children, height[n:-1], size[n:-1]), count - n


def _sorted_linkage(children: np.ndarray, heights: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The merges by height. Equal heights are moved apart by their last bits."""
    n, order = len(heights) + 1, np.argsort(heights, stable=True)
    number, steps = np.arange(2 * n - 1), np.arange(n - 1)
    number[n + order] = n + steps
    bits = np.maximum.accumulate(heights[order].view(np.int64) - steps) + steps
    return np.column_stack([np.sort(number[children[order]]), bits.view(float), sizes[order]])


@helper
def _merge(a: int, b: int, new: int, tree: Any) -> None:
    owner, volume, size, _, children = tree
    owner[a] = owner[b] = new
    volume[new], size[new] = volume[a] + volume[b], size[a] + size[b]
    row = new - children.shape[0] - 1
    children[row, 0], children[row, 1] = a, b


@helper
def _tidy_row(a: int, rows: Any, owner: Array, sums: Array) -> None:
    """Rewrite cluster a's row in place, with one entry for each cluster that it now touches."""
    first, last, adjacent, edge_weight = rows
    end = first[a]
    for p in range(first[a], last[a]):
        b = adjacent[p]
        while owner[b] != b:
            owner[b] = owner[owner[b]]
            b = owner[b]
        if b != a:
            adjacent[end] = b
            end += int64(sums[b] == 0)
            sums[b] += edge_weight[p]
    last[a] = end
    for p in range(first[a], end):
        edge_weight[p], sums[adjacent[p]] = sums[adjacent[p]], 0.0


@helper
def _copy_row(a: int, end: int, rows: Any) -> int:
    first, last, adjacent, edge_weight = rows
    for p in range(first[a], last[a]):
        adjacent[end], edge_weight[end] = adjacent[p], edge_weight[p]
        end += 1
    return end


@helper
def _nearest(a: int, favoured: int, leeway: float, rows: Any, volume: Array, part: Array) -> Any:
    """The nearest cluster of a's part or −1, and vol(V) times its distance.

    It is ``favoured`` if that is at most ``leeway`` times as far.
    """
    first, last, adjacent, edge_weight = rows
    nearest, least, to_favoured = int64(-1), np.inf, np.inf
    for p in range(first[a], last[a]):
        b, distance = adjacent[p], volume[a] * volume[adjacent[p]] / edge_weight[p]
        if part[b] == part[a]:
            if distance < least:
                nearest, least = b, distance
            if b == favoured:
                to_favoured = distance
    if nearest >= 0 and to_favoured <= leeway * least:
        nearest, least = favoured, to_favoured
    return nearest, least


@helper
def _join(
    a: int, b: int, distance: float, rows: Any, tree: Any, part: Array, cursors: Array
) -> None:
    """Merge two clusters. The new row is a's, which must be the last one, and then b's."""
    (first, last, _, _), height, new = rows, tree[3], cursors[COUNT]
    first[new] = first[a]
    last[new] = _copy_row(b, last[a], rows)
    part[new], height[new] = part[a], max(distance, max(height[a], height[b]))
    _merge(a, b, new, tree)
    cursors[COUNT], cursors[END] = new + 1, last[new]


@host_loop
def _follow_chains(
    rows: Any,
    tree: Any,
    part: Array,
    total: float,
    sums: Array,
    cursors: Array,
    chain: Array,
    long_row: int,
) -> int:
    """Merge clusters of one part until no edge joins two, and return −1.

    Stop early, and return the newest cluster, if its row is long.
    """
    (first, last, adjacent, _), (owner, volume, _, _, _), length = rows, tree, 0
    while length > 0 or cursors[START] < cursors[COUNT]:
        if length == 0:
            start = chain[0] = cursors[START]
            length, cursors[START] = int64(owner[start] == start), start + 1
            continue
        a, before = chain[length - 1], chain[length - 2] if length > 1 else -1
        _tidy_row(a, rows, owner, sums)
        nearest, least = _nearest(a, before, 1.0, rows, volume, part)
        if nearest < 0:
            length -= 1
        elif nearest != before:
            chain[length] = nearest
            length += 1
        else:
            new, end, length = cursors[COUNT], cursors[END], length - 2
            if 3 * end > 2 * adjacent.shape[0]:  # all live rows together fill at most a third
                end = 0  # close the gaps that merged clusters have left
                for c in range(new):
                    if owner[c] == c:
                        first[c], end = end, _copy_row(c, end, rows)
                        last[c] = end
            first[a], last[a] = end, _copy_row(a, end, rows)
            _join(a, before, least / total, rows, tree, part, cursors)
            if last[new] - first[new] > long_row:
                _tidy_row(new, rows, owner, sums)
                if last[new] - first[new] > long_row:
                    cursors[START] = chain[0]
                    return new
    return -1


@host_loop
def _absorb(
    rows: Any, tree: Any, part: Array, total: float, sums: Array, cursors: Array, neighbours: Array
) -> None:
    """The newest cluster takes those of its first ``neighbours`` that have none much nearer."""
    owner, volume = tree[0], tree[1]
    budget = BATCH_GROWTH * volume[cursors[COUNT] - 1]
    for q in range(neighbours.shape[0]):
        b, hub = neighbours[q], cursors[COUNT] - 1
        if part[b] == part[hub]:
            budget -= volume[b]
            if budget < 0:
                break
            _tidy_row(b, rows, owner, sums)
            nearest, distance = _nearest(b, hub, 1 + BATCH_GROWTH, rows, volume, part)
            if nearest == hub:
                _join(hub, b, distance / total, rows, tree, part, cursors)


@host_loop
def _join_lightest(waiting: Array, count: int, tree: Any) -> None:
    """Huffman's tree over clusters sorted by volume, from two queues: those, and the new ones."""
    volume, old, made, held = tree[1], 0, count, -1
    for _ in range(2 * waiting.shape[0] - 2):
        if old < waiting.shape[0] and (made == count or volume[waiting[old]] <= volume[made]):
            taken, old = waiting[old], old + 1
        else:
            taken, made = made, made + 1
        if held >= 0:
            _merge(held, taken, count, tree)
            count, taken = count + 1, -1
        held = taken


@host_loop
def cut_tree(children: Array, merges: int, top: Array) -> None:
    """Set ``top[c]``, at first c, to the cluster that holds c after the first so many merges."""
    n = children.shape[0] + 1
    for row in range(merges - 1, -1, -1):
        top[children[row, 0]] = top[children[row, 1]] = top[n + row]
