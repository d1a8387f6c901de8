"""Small graphs with known answers, and dense references to check against."""

import numpy as np
import scipy.linalg
import scipy.sparse
from scipy.sparse.linalg import eigsh

import gpucluster


def from_edges(*edges):
    return gpucluster.Graph.from_edges(*zip(*edges, strict=True))


def cliques(*bridges):
    """A chain of K5s, each joined to the next by one edge of the given weight."""
    matrix = np.kron(np.eye(len(bridges) + 1), 1 - np.eye(5))
    for k, weight in enumerate(bridges):
        matrix[5 * k + 4, 5 * k + 5] = matrix[5 * k + 5, 5 * k + 4] = weight
    return matrix


def path(weights):
    return gpucluster.Graph.from_edges(
        np.arange(len(weights)), np.arange(len(weights)) + 1, weights
    )


def square():
    return from_edges((1, 2, 3), (1, 4, 2), (2, 3, 5), (3, 4, 1))


def eight():
    pairs = "13 14 17 25 26 27 34 38 47 56 58 68"
    return from_edges(*((int(u), int(v)) for u, v in pairs.split()))


def apart(*blocks):
    """Matrices as the components of one."""
    return scipy.sparse.block_diag([scipy.sparse.csr_array(block) for block in blocks], "csr")


def joined(first, second, weight):
    """Two graphs side by side, with one edge between their first vertices."""
    matrix = apart(first, second).tolil()
    matrix[0, first.shape[0]] = matrix[first.shape[0], 0] = weight
    return matrix.tocsr()


def with_cliques(core, cliques, seed=0):
    """A graph and, for each (size, links), a clique that hangs on it by so many edges."""
    rng, n = np.random.default_rng(seed), core.n_vertices
    matrix = apart(core.to_scipy(), *(1 - np.eye(size) for size, _ in cliques))
    firsts = n + np.cumsum([0] + [size for size, _ in cliques])
    u = np.concatenate([firsts[k] + np.arange(links) for k, (_, links) in enumerate(cliques)])
    ties = scipy.sparse.csr_array(
        (np.ones(len(u)), (u, rng.integers(n, size=len(u)))), matrix.shape
    )
    return matrix + ties + ties.T


def random_tree(n, seed):
    parents = (np.random.default_rng(seed).random(n - 1) * np.arange(1, n)).astype(int)
    return gpucluster.Graph.from_edges(np.arange(1, n), parents)


def reweighted(graph, decades, seed=0):
    """The same edges, with weights spread over this many orders of magnitude."""
    upper = scipy.sparse.triu(graph.to_scipy())
    weights = 10.0 ** (-decades * np.random.default_rng(seed).random(upper.nnz))
    return gpucluster.Graph.from_edges(upper.row, upper.col, weights)


def true_gaps(graph, count):
    """1 − λ for the lazy walk's first eigenvalues, by LAPACK."""
    weights = gpucluster.as_graph(graph).to_scipy().toarray()
    root = np.sqrt(weights.sum(axis=1))
    laplacian = np.eye(len(root)) - weights / root / root[:, None]
    return scipy.linalg.eigvalsh(laplacian, subset_by_index=[0, count - 1]) / 2


def lowest(graph, count, regularization=0.0):
    """The ``count`` lowest μ, by ARPACK."""
    weights = graph.to_scipy() / graph.unit
    root = (weights.sum(axis=1) + regularization) ** -0.5
    start = np.random.default_rng(0).random(len(root))
    return 1 - eigsh(weights * root * root[:, None], count, which="LA", v0=start)[0][::-1]


def true_conductance(weights, mask):
    degree = weights.sum(axis=1)
    return weights[mask][:, ~mask].sum() / min(degree[mask].sum(), degree[~mask].sum())
