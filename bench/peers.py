"""The partitioners and community finders that we are timed beside. Each gives labels."""

import random
import tempfile

import numpy as np
import scipy.sparse

from gpucluster.backend import thread_count

from .measure import peer

LIMIT = 60
"""Seconds that a peer is given."""


def whole_weights(matrix, by_volume):
    """The vertex and edge weights as integers, which is all that the partitioners take."""
    degrees, weights = np.diff(matrix.indptr), None
    if np.any(matrix.data != 1):
        scale = 1000 / matrix.data.mean()
        degrees, weights = (
            np.ceil(w * scale).astype(np.int64) for w in (matrix.sum(axis=1), matrix.data)
        )
    return degrees if by_volume else None, weights


def metis(matrix, us, parts=2, *, by_volume=True, recursive=None, limit=LIMIT, **options):
    sizes, weights = whole_weights(matrix, by_volume)

    def split():
        import pymetis

        rows = pymetis.CSRAdjacency(matrix.indptr, matrix.indices)
        settings = {"recursive": recursive, "options": pymetis.Options(**options)}
        return pymetis.part_graph(parts, rows, vweights=sizes, eweights=weights, **settings)[1]

    return peer(lambda: np.array(split()), us, needs="pymetis", limit=limit)


def kaminpar(matrix, us, parts=2, *, by_volume=True, imbalance=0.03):
    """It reads only files, so it is handed one in ParHIP's binary format, untimed."""
    loaded = {}

    def load():
        import kaminpar

        (sizes, weights), n = whole_weights(matrix, by_volume), matrix.shape[0]
        header = [(weights is None) + 2 * (sizes is None), n, matrix.nnz]
        arrays = (header, 8 * (matrix.indptr + np.int64(n + 4)), matrix.indices, sizes, weights)
        with tempfile.NamedTemporaryFile() as file:
            words = [np.asarray(array, np.int64) for array in arrays if array is not None]
            np.concatenate(words).tofile(file.name)
            loaded["graph"] = kaminpar.load_graph(file.name, kaminpar.GraphFileFormat.PARHIP)
        loaded["tool"] = kaminpar.KaMinPar(thread_count(), kaminpar.default_context())

    def split():
        return np.array(loaded["tool"].compute_partition(loaded["graph"], parts, imbalance))

    return peer(split, us, needs="kaminpar", limit=LIMIT, warm=load)


def leiden(matrix, us, *, limit=2 * LIMIT):
    """igraph's, for modularity, with its default two iterations. Building its graph is untimed."""
    loaded = {}

    def load():
        import igraph

        upper = scipy.sparse.triu(matrix)
        loaded["graph"] = igraph.Graph(matrix.shape[0], np.column_stack(upper.coords))
        loaded["weights"] = upper.data.tolist() if np.ptp(upper.data) else None

    def find():
        random.seed(0)
        found = loaded["graph"].community_leiden("modularity", loaded["weights"])
        return np.array(found.membership)

    return peer(find, us, needs="igraph", limit=limit, warm=load)


def plm(matrix, us, *, limit=2 * LIMIT):
    """NetworKit's parallel Louvain method, with refinement. Building its graph is untimed."""
    loaded = {}

    def load():
        import networkit

        upper = scipy.sparse.triu(matrix)
        entries = (upper.data, tuple(ends.astype(np.uint64) for ends in upper.coords))
        weighted = bool(np.ptp(upper.data))
        loaded["graph"] = networkit.GraphFromCoo(entries, n=matrix.shape[0], weighted=weighted)

    def find():
        import networkit

        method = networkit.community.PLM(loaded["graph"], refine=True)
        method.run()
        return np.array(method.getPartition().getVector())

    return peer(find, us, needs="networkit", limit=limit, warm=load)
