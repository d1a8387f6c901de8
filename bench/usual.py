"""What a user would otherwise call, from a SciPy matrix."""

import numpy as np
import scipy.sparse


def metis_bisection(matrix):
    """With degrees as vertex weights. METIS takes whole numbers, so other weights are rounded."""
    import pymetis

    options, degree = {}, np.diff(matrix.indptr)
    if np.ptp(matrix.data):
        weights = np.ceil(matrix.data * (1e6 / matrix.data.max())).astype(np.int64)
        options, degree = {"eweights": weights}, np.add.reduceat(weights, matrix.indptr[:-1])
    rows = pymetis.CSRAdjacency(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64))
    return pymetis.part_graph(2, rows, vweights=degree.astype(np.int64), **options).edge_cuts


def metis_parts(matrix, k):
    import pymetis

    rows = pymetis.CSRAdjacency(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64))
    return pymetis.part_graph(k, rows, recursive=False).edge_cuts


def louvain(matrix):
    import networkit

    ends = tuple(side.astype(np.uint64) for side in scipy.sparse.triu(matrix).coords)
    method = networkit.community.PLM(networkit.GraphFromCoo(ends, n=matrix.shape[0]), refine=True)
    return method.run().getPartition().getVector()


def from_edges(u, v, w=None):
    entries = np.ones(len(u)) if w is None else w, (u, v)
    matrix = scipy.sparse.coo_array(entries, (max(u.max(), v.max()) + 1,) * 2).tocsr()
    return matrix.maximum(matrix.T)


def read_columns(path):
    import pandas

    return pandas.read_csv(path, usecols=[0, 1]).to_numpy(np.int32).T


def write_csv(matrix, path):
    import pandas

    upper = scipy.sparse.triu(matrix)
    pandas.DataFrame({"source": upper.row, "target": upper.col}).to_csv(path, index=False)


def components(matrix):
    from scipy.sparse.csgraph import connected_components

    return connected_components(matrix, directed=False)[1]


def largest_component(matrix):
    labels = components(matrix)
    kept = labels == np.bincount(labels).argmax()
    return matrix if kept.all() else matrix[kept][:, kept]


def transition_matrix(matrix):
    moves = scipy.sparse.diags_array(1 / matrix.sum(axis=1)) @ matrix
    return (scipy.sparse.eye_array(matrix.shape[0]) + moves) / 2


def _solver(matrix):
    """scikit-learn's quickest: ARPACK's factorisation is cheap only on small graphs."""
    return "arpack" if matrix.shape[0] < 100_000 else "amg"


def embedding(matrix, k):
    from sklearn.manifold import spectral_embedding

    return spectral_embedding(matrix, n_components=k, eigen_solver=_solver(matrix), random_state=0)


def clustering(matrix, k):
    from sklearn.cluster import SpectralClustering

    options = {"eigen_solver": _solver(matrix), "assign_labels": "cluster_qr", "random_state": 0}
    return SpectralClustering(k, affinity="precomputed", **options).fit_predict(matrix)


def default_clustering(points, k):
    from sklearn.cluster import SpectralClustering

    return SpectralClustering(k, random_state=0).fit_predict(points)


def neighbours(points, k):
    from sklearn.neighbors import kneighbors_graph

    directed = kneighbors_graph(points, k, n_jobs=-1 if len(points) >= 10_000 else 1)
    return directed.maximum(directed.T)


def conductance(matrix, mask):
    inside = matrix @ mask.astype(float)
    return inside[~mask].sum() / min(inside.sum(), matrix.data.sum() - inside.sum())


def modularity(matrix, labels):
    from sknetwork.clustering import get_modularity

    return get_modularity(scipy.sparse.csr_matrix(matrix), labels)


def walk(matrix, start, steps):
    degree, mass = matrix.sum(axis=1), np.zeros(matrix.shape[0])
    mass[start] = 1
    for _ in range(steps):
        mass = (mass + matrix @ (mass / degree)) / 2
    return mass


def pagerank(matrix):
    from sknetwork.ranking import PageRank

    return PageRank(n_iter=1000, tol=1e-9).fit_predict(scipy.sparse.csr_matrix(matrix))


def local_cluster(matrix, seed, volume):
    import stag.cluster
    import stag.graph

    return stag.cluster.local_cluster(
        stag.graph.Graph(scipy.sparse.csc_matrix(matrix)), seed, volume
    )
