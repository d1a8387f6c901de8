"""Connected parts under a cap, by cutting edges of a spanning tree (Kundu and Misra, 1977).

On a tree or a path this finds such parts whenever they exist. It ignores the cut weight, so it is
the last resort of ``partition(connected=True)``.
"""

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components

from ..backend import CPU, Array, host_loop, int64
from ..multilevel import Level, Partition


def tree_partition(level: Level, k: int, cap: float) -> Partition | None:
    """k connected parts of at most ``cap``, or None if one depth-first tree has none."""
    host, n = level.on(CPU), level.n
    indptr, indices, _ = host.matrix
    unvisited = np.diff(indptr).astype(np.int64)
    order, parent, stack = np.empty(n, np.int64), np.full(n, -1), np.empty(len(indices) + 1, int)
    roots = np.argsort(unvisited, stable=True)
    _depth_first(indptr, indices, roots, unvisited, np.zeros(n, bool), stack, order, parent)
    branch = _cut_heaviest_branches(order, parent, host.vertex_weight, cap)
    attached = np.flatnonzero(parent >= 0)
    missing = k - (n - len(attached))
    if missing < 0 or branch.max() > cap:
        return None
    attached = attached[np.argsort(abs(branch[attached] - cap / 2), stable=True)[missing:]]
    forest = scipy.sparse.coo_array((np.ones(len(attached)), (attached, parent[attached])), (n, n))
    labels = connected_components(forest, directed=False)[1].astype(indices.dtype)
    return Partition(level, level.backend.adopt(labels, CPU), k)


def _cut_heaviest_branches(
    order: np.ndarray, parent: np.ndarray, weight: np.ndarray, cap: float
) -> np.ndarray:
    """From the leaves up, each vertex keeps its lightest branches, as far as the cap allows.

    The others get a ``parent`` of −1. Returns the weight of what is left of each vertex's branch.
    """
    branch, above = weight.tolist(), parent.tolist()
    children: dict[int, list[int]] = {}
    for i in order[::-1].tolist():
        for child in sorted(children.pop(i, ()), key=branch.__getitem__):
            if branch[i] + branch[child] <= cap:
                branch[i] += branch[child]
            else:
                parent[child] = -1
        children.setdefault(above[i], []).append(i)
    return np.array(branch)


@host_loop
def _depth_first(
    indptr: Array,
    indices: Array,
    roots: Array,
    unvisited: Array,
    visited: Array,
    stack: Array,
    order: Array,
    parent: Array,
) -> None:
    """A spanning forest with few branches, and its vertices with each before its children.

    The search goes on to the neighbour with the fewest ``unvisited`` ones (Warnsdorff's rule).
    """
    count = 0
    for q in range(roots.shape[0]):
        stack[0], height = roots[q], 1
        while height > 0:
            height -= 1
            i, base = stack[height], height
            if visited[i]:
                continue
            visited[i], order[count], count = True, i, count + 1
            for p in range(indptr[i], indptr[i + 1]):
                j = int64(indices[p])
                if not visited[j]:
                    parent[j], stack[height] = i, j
                    unvisited[j] -= 1
                    if height > base and unvisited[stack[height - 1]] <= unvisited[j]:
                        stack[height], stack[height - 1] = stack[height - 1], j
                    height += 1
