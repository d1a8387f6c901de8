"""The best cut of a single edge. On a social graph, it is often the best cut of all.

Give each edge a random word, and each vertex the exclusive or of its edges' words. Over any set of
vertices, the inner edges then cancel. So a subtree of a spanning tree hangs by its top edge alone
if it adds up to that edge's word.
"""

import numpy as np

from ...backend import CPU, Array, Csr, helper, host_loop, int64, kernel, mix, prefetch
from ...graph.rows import LOOKAHEAD


def best_bridge(matrix: Csr, degree: np.ndarray, ids: np.ndarray) -> tuple[float, np.ndarray]:
    """Its conductance, infinite if there is none, and a side. The edges must be connected.

    Ties go by the vertices' ``ids``, so the order of the rows plays no part.
    """
    n, index = matrix.n_rows, matrix.indices.dtype
    queue, above, entries = np.zeros((3, n), index)
    words, seen = np.empty(n, np.uint64), np.zeros(n, bool)
    heaviest = np.flatnonzero(degree == degree.max())
    queue[0] = root = heaviest[np.argmin(ids[heaviest])]
    seen[root] = True
    queue = queue[: _span(matrix.indptr, matrix.indices, seen, queue, above, entries)]
    _add_words(n, matrix.indptr, matrix.indices, words)
    words, volume = CPU.xp.take(words, queue), CPU.xp.take(degree, queue)
    below, side = np.zeros((2, n), bool)
    tree = queue, above, entries
    conductance = _pick(*tree, matrix.weights, ids, words, volume, float(degree.sum()), below, side)
    return float(conductance), side


@helper
def _word(i: int, j: int) -> np.uint64:
    return mix((min(i, j) << 32) + max(i, j))


@kernel
def _add_words(i: int, indptr: Array, indices: Array, out: Array) -> None:
    word = np.uint64(0)
    for p in range(indptr[i], indptr[i + 1]):
        word ^= _word(i, int64(indices[p]))
    out[i] = word


@host_loop
def _span(
    indptr: Array, indices: Array, seen: Array, queue: Array, above: Array, entries: Array
) -> int:
    """A breadth-first tree. By place in the queue: the parent, and its entry that leads here."""
    head, tail = 0, 1
    while head < tail:
        if head + 2 * LOOKAHEAD < tail:
            prefetch(indptr, queue[head + 2 * LOOKAHEAD])
            prefetch(indices, indptr[queue[head + LOOKAHEAD]])
        i = queue[head]
        for p in range(indptr[i], indptr[i + 1]):
            j = int64(indices[p])
            if not seen[j]:
                queue[tail], above[tail], entries[tail], seen[j] = j, head, p, True
                tail += 1
        head += 1
    return tail


@host_loop
def _pick(
    queue: Array,
    above: Array,
    entries: Array,
    weights: Array,
    ids: Array,
    words: Array,
    volume: Array,
    total: float,
    below: Array,
    side: Array,
) -> float:
    """Adds up each subtree, and marks the best of those that hang by one edge."""
    best, least = 0, np.inf
    for k in range(volume.shape[0] - 1, 0, -1):
        smaller = min(volume[k], total - volume[k])
        bridge = words[k] == _word(int64(queue[k]), int64(queue[above[k]]))
        if bridge and smaller > 0 and weights[entries[k]] / smaller <= least:
            conductance = weights[entries[k]] / smaller
            best = k if conductance < least or ids[queue[k]] < ids[queue[best]] else best
            least = conductance
        words[above[k]] ^= words[k]
        volume[above[k]] += volume[k]
    for k in range(best, volume.shape[0]):
        side[queue[k]] = below[k] = k == best or below[above[k]]
    return least
