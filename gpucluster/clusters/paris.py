"""Agglomerative clustering of a small graph by Paris (Bonald et al., 2018).

The distance of two clusters is  vol(A) · vol(B) / (w(A, B) · vol(V)),  the inverse of the
resolution below which joining them raises the modularity. The nearest-neighbour chain finds the
same merges as always joining the nearest two would.
"""

import numpy as np

from ..backend import Array, helper, host_loop, int64
from ..multilevel import Partition


def paris(parts: Partition) -> tuple[np.ndarray, int]:
    """SciPy's linkage matrix over the vertices of a host level, and how many merges follow edges.

    Each part becomes one cluster before it joins another. The last merges join whole components,
    the lightest first, at twice the height of the others.
    """
    level, n = parts.level, parts.level.n
    indptr, indices, weights = level.matrix
    # Clusters are numbered as in SciPy: the vertices, and then one for each merge.
    volume, size, height = np.zeros(2 * n), np.ones(2 * n), np.zeros(2 * n)
    part, first, last = np.zeros((3, 2 * n), np.int64)
    volume[:n], part[:n] = level.vertex_weight, parts.labels
    first[:n], last[:n] = indptr[:-1], indptr[1:]
    room = 3 * len(indices)
    ends, ties = np.resize(indices.astype(np.int64), room), np.resize(weights, room)
    owner, children = np.arange(2 * n), np.zeros((n - 1, 2), np.int64)
    rows, tree = (first, last, ends, ties), (owner, volume, size, height, children)
    scratch = np.zeros(2 * n), np.empty(2 * n, np.int64), np.array([n, len(indices)])
    _follow_chains(*rows, part, *tree, level.total_weight, *scratch)
    part[:] = 0
    count = _follow_chains(*rows, part, *tree, level.total_weight, *scratch)
    components = np.flatnonzero(owner[:count] == np.arange(count))
    height[count:] = 2 * max(height.max(), 1.0)
    _join_lightest(components[np.argsort(volume[components], stable=True)], count, *tree)
    return _sorted_linkage(children, height[n:-1], size[n:-1]), count - n


def _sorted_linkage(children: np.ndarray, heights: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The merges by height. Equal heights are moved apart by their last bits."""
    n, order = len(heights) + 1, np.argsort(heights, stable=True)
    number, steps = np.arange(2 * n - 1), np.arange(n - 1)
    number[n + order] = n + steps
    bits = np.maximum.accumulate(heights[order].view(np.int64) - steps) + steps
    return np.column_stack([np.sort(number[children[order]]), bits.view(float), sizes[order]])


@helper
def _merge(
    a: int, b: int, new: int, owner: Array, volume: Array, size: Array, children: Array
) -> None:
    owner[a] = owner[b] = new
    volume[new], size[new] = volume[a] + volume[b], size[a] + size[b]
    row = new - children.shape[0] - 1
    children[row, 0], children[row, 1] = a, b


@helper
def _tidy_row(
    a: int, first: Array, last: Array, ends: Array, ties: Array, owner: Array, sums: Array
) -> None:
    """Rewrite cluster a's row in place, with one entry for each cluster that it now touches."""
    end = first[a]
    for p in range(first[a], last[a]):
        b = ends[p]
        while owner[b] != b:
            owner[b] = owner[owner[b]]
            b = owner[b]
        if b != a:
            ends[end] = b
            end += int64(sums[b] == 0)
            sums[b] += ties[p]
    last[a] = end
    for p in range(first[a], end):
        ties[p], sums[ends[p]] = sums[ends[p]], 0.0


@helper
def _copy_row(a: int, end: int, first: Array, last: Array, ends: Array, ties: Array) -> int:
    for p in range(first[a], last[a]):
        ends[end], ties[end] = ends[p], ties[p]
        end += 1
    return end


@host_loop
def _follow_chains(
    first: Array,
    last: Array,
    ends: Array,
    ties: Array,
    part: Array,
    owner: Array,
    volume: Array,
    size: Array,
    height: Array,
    children: Array,
    total: float,
    sums: Array,
    chain: Array,
    used: Array,
) -> int:
    """Merge clusters of one part until no edge joins two. ``used`` counts clusters and entries."""
    count, end, start, length = used[0], used[1], 0, 0
    while length > 0 or start < count:
        if length == 0:
            chain[0], length = start, int64(owner[start] == start)
            start += 1
            continue
        a, before = chain[length - 1], chain[length - 2] if length > 1 else -1
        _tidy_row(a, first, last, ends, ties, owner, sums)
        nearest, least = -1, np.inf
        for p in range(first[a], last[a]):
            b, distance = ends[p], volume[a] * volume[ends[p]] / ties[p]
            if part[b] == part[a] and (distance < least or (distance == least and b == before)):
                nearest, least = b, distance
        if nearest < 0:
            length -= 1
        elif nearest != before:
            chain[length] = nearest
            length += 1
        else:
            if end + last[a] - first[a] + last[before] - first[before] > ends.shape[0]:
                end = 0  # out of room: close the gaps that merged clusters have left
                for c in range(count):
                    if owner[c] == c:
                        first[c], end = end, _copy_row(c, end, first, last, ends, ties)
                        last[c] = end
            first[count] = end
            end = _copy_row(a, end, first, last, ends, ties)
            last[count] = end = _copy_row(before, end, first, last, ends, ties)
            part[count], height[count] = part[a], max(least / total, max(height[a], height[before]))
            _merge(a, before, count, owner, volume, size, children)
            count, length = count + 1, length - 2
    used[0], used[1] = count, end
    return count


@host_loop
def _join_lightest(
    waiting: Array,
    count: int,
    owner: Array,
    volume: Array,
    size: Array,
    height: Array,
    children: Array,
) -> None:
    """Huffman's tree over clusters sorted by volume, from two queues: those, and the new ones."""
    old, made, held = 0, count, -1
    for _ in range(2 * waiting.shape[0] - 2):
        if old < waiting.shape[0] and (made == count or volume[waiting[old]] <= volume[made]):
            taken, old = waiting[old], old + 1
        else:
            taken, made = made, made + 1
        if held >= 0:
            _merge(held, taken, count, owner, volume, size, children)
            count, taken = count + 1, -1
        held = taken


@host_loop
def cut_tree(children: Array, merges: int, top: Array) -> None:
    """Set ``top[c]``, at first c, to the cluster that holds c after the first so many merges."""
    n = children.shape[0] + 1
    for row in range(merges - 1, -1, -1):
        top[children[row, 0]] = top[children[row, 1]] = top[n + row]
