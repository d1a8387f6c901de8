"""Sparse rows to and from SciPy, for tests that work below the Graph."""

import numpy as np
import scipy.sparse

from gpucluster.backend import Csr, to_host


def random_matrix(n, m, seed=0):
    """Symmetric, without loops, with about m edges of random weight."""
    rng = np.random.default_rng(seed)
    pairs = scipy.sparse.coo_array((rng.random(m) + 0.1, rng.integers(n, size=(2, m))), (n, n))
    upper = scipy.sparse.triu(pairs, 1) + scipy.sparse.tril(pairs, -1).T
    return scipy.sparse.csr_array(upper + upper.T).sorted_indices()


def rows_of(matrix, device, index=np.int32):
    parts = matrix.indptr.astype(index), matrix.indices.astype(index), matrix.data.astype(float)
    return Csr(*map(device.asarray, parts))


def scipy_of(rows):
    indptr, indices, weights = (np.array(to_host(part)) for part in rows)
    return scipy.sparse.csr_array((weights, indices, indptr), (rows.n_rows, rows.n_rows))
