"""What is left of a dense affinity once its uniform part is taken away.

Where most pairs have some weight, as with (1 + cosine)/2, no set has a low conductance, and the
eigenvector of a small cluster drowns in the noise of a large one. So each vertex keeps only its
heaviest edges, less the weight of the next heaviest.
"""

import numpy as np

from ..backend import Array, Csr, int64, kernel, mix, to_host
from .levels import WalkLevel

DENSE, FEWEST_VERTICES = 0.25, 12
"""An affinity is dense if this share of all pairs have a weight, among at least this many."""
KEPT = 20
"""The edges that a vertex keeps, or those to a third of the vertices if that is fewer."""
OVER_MEAN = 0.1
"""A kept edge also keeps this share of its weight over its row's mean, or equal ones would go."""
FAINT = 1e-6
"""The weight, over the mean, of a path through all vertices. The solver needs a connected graph."""


def is_dense(walk: WalkLevel) -> bool:
    many = walk.n >= FEWEST_VERTICES and walk.level.matrix.n_entries >= DENSE * walk.n**2
    return many and not walk.backend.is_constant(walk.level.matrix.weights)


@kernel
def _heaviest(
    i: int, indptr: Array, indices: Array, weights: Array, keys: Array, ends: Array, scores: Array
) -> None:
    """A row's heaviest entries in falling order, by insertion. A hash of the pair breaks ties."""
    last = int64(scores.shape[1]) - 1
    for p in range(indptr[i], indptr[i + 1]):
        draw = int64(mix(keys[i] ^ keys[indices[p]]) >> np.uint64(44))
        score = weights[p] * (1.0 + draw * 2.0**-50)
        if score > scores[i, last]:
            q = last
            while q > 0 and scores[i, max(q - 1, 0)] < score:
                scores[i, q] = scores[i, q - 1]
                ends[i, q] = ends[i, q - 1]
                q -= 1
            scores[i, q] = score
            ends[i, q] = indices[p]


def excess(walk: WalkLevel) -> WalkLevel | None:
    """The sparse graph that is left, on the host, or None if all weights are alike."""
    from scipy.sparse import coo_array

    level = walk.walk
    backend, n, index = level.backend, level.n, level.matrix.indices.dtype
    shape = n, min(KEPT, n // 3) + 1
    ends, scores = backend.zeros(shape, index), backend.zeros(shape, backend.xp.float64)
    _heaviest(n, *level.matrix, level.keys, ends, scores)
    ends, scores, keys = to_host(ends), to_host(scores), to_host(level.keys)
    means = (to_host(level.mass) / (n - 1)).astype(np.float32)[:, None]
    left = scores - scores[:, -1:] + OVER_MEAN * np.maximum(scores - means, 0)
    rows, places = np.nonzero(left > FAINT * scores)
    if len(rows) == 0:
        return None
    order, kept = np.argsort(keys), left[rows, places]
    pairs = np.r_[rows, order[:-1]], np.r_[ends[rows, places], order[1:]]
    half = coo_array((np.r_[kept / kept.mean(), np.full(n - 1, FAINT)], pairs), (n, n)).tocsr()
    both = half + half.T
    matrix = Csr(both.indptr.astype(ends.dtype), both.indices.astype(ends.dtype), both.data)
    return WalkLevel.of(matrix, both.sum(axis=1), False, walk.seed)
