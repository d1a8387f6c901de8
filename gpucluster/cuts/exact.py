"""The best cut where it can be found exactly: of a tiny graph, and of a tree."""

import numpy as np

from ..backend import CPU, Array, Csr, backend_of, host_loop, prefetch, to_host
from ..graph.rows import LOOKAHEAD, induced, row_lengths, row_sums
from ..multilevel.level import scatter

EXACT = 16
"""Graphs with up to this many vertices are solved exactly. Each one more doubles the time."""


def best_side(
    weights: np.ndarray, volumes: np.ndarray, loads: np.ndarray, cap: float
) -> np.ndarray:
    """The side of least conductance, among those whose loads exceed the cap least.

    Entry s of each table here is for the set whose members are the bits of s.
    """
    n, cut = len(volumes), np.zeros(1)
    for i in range(n):
        to_set = _subset_sums(weights[i, :i])
        cut = np.concatenate([cut + to_set, cut + to_set[::-1]])
    volume, load = _subset_sums(volumes), _subset_sums(loads)
    smaller = np.minimum(volume, volume[::-1])
    heavier = np.where(smaller > 0, np.maximum(load, load[::-1]), np.inf)
    allowed = np.flatnonzero((smaller > 0) & (heavier <= max(heavier.min(), cap)))
    best = allowed[np.argmin(cut[allowed] / smaller[allowed])]
    return (best >> np.arange(n)) % 2 == 1


def _subset_sums(values: np.ndarray) -> np.ndarray:
    sums = np.zeros(2 ** len(values))
    for i, value in enumerate(values.tolist()):
        np.add(sums[: 2**i], value, out=sums[2**i : 2 ** (i + 1)])
    return sums


def best_subtree(tree: Csr, degree: Array) -> Array:
    """A side of a tree's best cut.

    Some best cut of any graph leaves both sides connected, so a tree's is of one edge. That of a
    leaf without a loop has the highest conductance there is. So where most vertices are such
    leaves, they join their neighbours on the device, and the host searches only the rest.
    """
    backend = backend_of(degree)
    xp, n, leaf = backend.xp, tree.n_rows, row_lengths(tree) == 1
    if 2 * int(xp.count_nonzero(leaf)) <= n:
        return backend.asarray(_search_on_host(tree, degree))
    leaf = leaf & (degree == row_sums(tree))
    rows = xp.astype(xp.nonzero(~leaf)[0], tree.indices.dtype)
    if rows.shape[0] < 2:
        return backend.arange(n, rows.dtype) == 0
    inner = _search_on_host(induced(tree, rows), xp.take(degree + row_sums(tree, leaf), rows))
    side = backend.zeros(n, xp.bool)
    scatter(rows.shape[0], rows, backend.asarray(inner), side)
    return side | (leaf & xp.take(side, xp.take(tree.indices, tree.indptr[:-1])))


def _search_on_host(tree: Csr, volumes: Array) -> np.ndarray:
    """The subtree under the edge of least conductance."""
    tree, degree = Csr(*(CPU.adopt(a, backend_of(volumes)) for a in tree)), to_host(volumes)
    n, index = tree.n_rows, tree.indices.dtype
    queue, above, entries = np.zeros((3, n), index)
    # Under the heaviest vertex, what is left of the volume by a subtree does not cancel.
    queue[0] = np.argmax(degree)
    _breadth_first(*tree[:2], queue, above, entries)
    volume, below = CPU.xp.take(degree, queue), np.zeros(n, bool)
    _add_up_subtrees(above, volume)
    smaller = np.minimum(volume[1:], volume[0] - volume[1:])
    with np.errstate(divide="ignore", over="ignore"):
        below[1 + np.argmin(tree.weights[entries[1:]] / smaller)] = True
    _mark_subtree(above, below)
    side = np.empty(n, bool)
    side[queue] = below
    return side


@host_loop
def _breadth_first(
    indptr: Array, indices: Array, queue: Array, above: Array, entries: Array
) -> None:
    """By place in the queue: each vertex, its parent's place, and the entry that leads to it."""
    tail = 1
    for head in range(queue.shape[0]):
        if head + 2 * LOOKAHEAD < tail:
            prefetch(indptr, queue[head + 2 * LOOKAHEAD])
            prefetch(indices, indptr[queue[head + LOOKAHEAD]])
        parent = queue[above[head]]
        for p in range(indptr[queue[head]], indptr[queue[head] + 1]):
            if indices[p] != parent:
                queue[tail], above[tail], entries[tail] = indices[p], head, p
                tail += 1


@host_loop
def _add_up_subtrees(above: Array, volume: Array) -> None:
    for place in range(above.shape[0] - 1, 0, -1):
        volume[above[place]] += volume[place]


@host_loop
def _mark_subtree(above: Array, below: Array) -> None:
    for place in range(1, above.shape[0]):
        below[place] |= below[above[place]]
