"""The best cut of a single edge. On a social graph, it is often the best cut of all.

Give each edge a random word, and each vertex the exclusive or of its edges' words. Over any set of
vertices, the inner edges then cancel. So a subtree of a spanning tree hangs by its top edge alone
if it adds up to that edge's word.
"""

import numpy as np

from ...backend import Array, Csr, helper, host_loop, int64, mix, prefetch
from ...graph.rows import LOOKAHEAD


def best_bridge(matrix: Csr, degree: np.ndarray, ids: np.ndarray) -> tuple[float, np.ndarray]:
    """Its conductance, infinite if there is none, and a side. The edges must be connected.

    Ties go by the vertices' ``ids``, so the order of the rows plays no part.
    """
    n, index = matrix.n_rows, matrix.indices.dtype
    queue, above, ties = np.empty(n + 1, index), np.zeros(n + 1, index), np.empty(n + 1)
    words, seen = np.zeros(n, np.uint64), np.zeros(n, bool)
    heaviest = np.flatnonzero(degree == degree.max())
    queue[0] = root = heaviest[np.argmin(ids[heaviest])]
    seen[root] = True
    count = _span(*matrix, seen, queue, above, ties, words)
    volume, below = degree[queue[:count]], np.zeros(count, bool)
    conductance = _pick(queue, ids, above, ties, words, volume, float(degree.sum()), below)
    side = np.zeros(n, bool)
    side[queue[:count][below]] = True
    return float(conductance), side


@helper
def _word(i: int, j: int) -> np.uint64:
    return mix((min(i, j) << 32) + max(i, j))


@host_loop
def _span(
    indptr: Array,
    indices: Array,
    weights: Array,
    seen: Array,
    queue: Array,
    above: Array,
    ties: Array,
    words: Array,
) -> int:
    """A breadth-first tree. By place in the queue: the parent, the weight to it, and the word."""
    head, tail = 0, 1
    while head < tail:
        if head + 2 * LOOKAHEAD < tail:
            prefetch(indptr, queue[head + 2 * LOOKAHEAD])
            prefetch(indices, indptr[queue[head + LOOKAHEAD]])
        i, word = int64(queue[head]), np.uint64(0)
        for p in range(indptr[i], indptr[i + 1]):
            j = int64(indices[p])
            word ^= _word(i, j)
            queue[tail], above[tail], ties[tail] = j, head, weights[p]  # kept only if j is new
            tail += 1 - int64(seen[j])
            seen[j] = True
        words[head] = word
        head += 1
    return tail


@host_loop
def _pick(
    queue: Array,
    ids: Array,
    above: Array,
    ties: Array,
    words: Array,
    volume: Array,
    total: float,
    below: Array,
) -> float:
    """Adds up each subtree, and marks the best of those that hang by one edge."""
    best, least = 0, np.inf
    for k in range(volume.shape[0] - 1, 0, -1):
        smaller = min(volume[k], total - volume[k])
        bridge = words[k] == _word(int64(queue[k]), int64(queue[above[k]]))
        if bridge and smaller > 0 and ties[k] / smaller <= least:
            conductance = ties[k] / smaller
            best = k if conductance < least or ids[queue[k]] < ids[queue[best]] else best
            least = conductance
        words[above[k]] ^= words[k]
        volume[above[k]] += volume[k]
    for k in range(best, volume.shape[0]):
        below[k] = k == best or below[above[k]]
    return least
