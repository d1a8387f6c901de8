"""An order of the vertices in which neighbours lie close, the same on every backend.

Breadth-first searches start from ever more vertices as the layers go by, and each vertex belongs
to the first that reaches it (Miller, Peng and Xu, 2013). So even a path takes only a few hundred
layers, which a GPU can afford. The order is by search, then by layer, then by vertex number.
"""

import numpy as np

from .base import Array, Csr
from .dialect import atomic_max, helper, int64, prefetch
from .kernels import host_loop, kernel
from .pieces import Pieces, owner, piece
from .selection import CPU, backend_of

VERTICES_A_SEARCH = 2**16
"""At first there is one search for this many vertices."""
DOUBLING = 32
"""The searches double in number every so many layers."""
SCATTER = 2654435761
"""Search k starts from vertex k·SCATTER mod n. It is prime, so every vertex has its turn."""
LAYER = 2**40
"""A GPU keeps −(layer·LAYER + search) for each vertex, so that the first arrival is the largest."""
LOOKAHEAD = 16
"""How many places ahead in the queue a row is fetched."""


def search_order(matrix: Csr) -> Array:
    return (_by_queue if backend_of(matrix.indptr) is CPU else _by_layers)(matrix)


@helper
def _searches_by(layer: int, n: int) -> int:
    """How many searches have started by a layer."""
    return min((n // VERTICES_A_SEARCH + 1) << (layer // DOUBLING), n)


def _by_queue(matrix: Csr) -> np.ndarray:
    n, index = matrix.n_rows, matrix.indices.dtype
    queue, searches, rings, ring_searches = (np.empty(n + 1, index) for _ in range(4))
    count = _search(*matrix[:2], np.zeros(n, np.uint8), queue, searches, rings, ring_searches)
    ranks = np.argsort(np.argsort(ring_searches[:count], stable=True)).astype(index)
    return CPU.group(CPU.xp.take(ranks, rings[:n]), count)[1]


@host_loop
def _search(
    indptr: Array,
    indices: Array,
    seen: Array,
    queue: Array,
    searches: Array,
    rings: Array,
    ring_searches: Array,
) -> int:
    """Give each vertex its ring, which is one layer of one search, and count the rings."""
    n = seen.shape[0]
    head = tail = started = layer = count = 0
    while head < n:
        while started < _searches_by(layer, n):
            source = started * SCATTER % n
            queue[tail], searches[tail] = source, started
            tail += 1 - int64(seen[source])
            seen[source] = 1
            started += 1
        search, end = -1, tail
        for place in range(head, end):
            if searches[place] != search:
                search = ring_searches[count] = int64(searches[place])
                count += 1
            prefetch(indptr, queue[min(place + 2 * LOOKAHEAD, tail - 1)])
            ahead = queue[min(place + LOOKAHEAD, tail - 1)]
            prefetch(rings, ahead)
            prefetch(indices, indptr[ahead])
            prefetch(indices, indptr[ahead] + 8)
            i = queue[place]
            rings[i] = count - 1
            for p in range(indptr[i], indptr[i + 1]):
                j = indices[p]
                queue[tail], searches[tail] = j, search  # kept only if new, without a branch
                tail += 1 - int64(seen[j])
                seen[j] = 1
        head, layer = end, layer + 1
    return count


def _by_layers(matrix: Csr) -> Array:
    backend, n, pieces = backend_of(matrix.indptr), matrix.n_rows, Pieces.of(matrix.indptr)
    xp, done = backend.xp, 0
    arrivals = backend.empty(n, xp.int64)
    _schedule(n, arrivals)
    while not xp.all(arrivals > -(done + 1) * LAYER):
        for layer in range(done, done + DOUBLING):
            _expand(pieces.count, *pieces.args, *matrix[:2], layer, arrivals)
        done += DOUBLING
    _by_search(n, done + 1, arrivals)
    return xp.astype(xp.argsort(arrivals, stable=True), matrix.indices.dtype)


@kernel
def _schedule(k: int, arrivals: Array) -> None:
    n, layer = int64(arrivals.shape[0]), int64(0)
    while _searches_by(layer, n) <= k:
        layer += DOUBLING
    arrivals[k * SCATTER % n] = -(layer * LAYER + k)


@kernel
def _expand(
    t: int,
    first: Array,
    owners: Array,
    size: int,
    indptr: Array,
    indices: Array,
    layer: int,
    arrivals: Array,
) -> None:
    i = owner(t, owners)
    if -arrivals[i] // LAYER == layer:
        start, end = piece(t, first, owners, size, indptr, i)
        for p in range(start, end):
            atomic_max(arrivals, indices[p], arrivals[i] - LAYER)


@kernel
def _by_search(i: int, layers: int, arrivals: Array) -> None:
    """Turn an arrival into a key that sorts by search, and then by layer."""
    arrivals[i] = -arrivals[i] % LAYER * layers + -arrivals[i] // LAYER
