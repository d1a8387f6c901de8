"""Graphs unlike those of the other suites. Each takes its class: 100, 10,000 or a million."""

import numpy as np
import scipy.sparse

from gpucluster import Graph, generators

from . import graphs


def wild_weights(n):
    u, v = scipy.sparse.triu(generators.grid(*[round(n**0.5)] * 2, shuffle=True).to_scipy()).coords
    return Graph.from_edges(u, v, 10 ** np.random.default_rng(0).uniform(-6, 6, len(u)))


def star(n):
    return Graph.from_edges(np.zeros(n, int), np.arange(1, n + 1))


def random_tree(n):
    rng = np.random.default_rng(0)
    name = rng.permutation(n)
    return Graph.from_edges(name[1:], name[rng.integers(np.arange(1, n))])


def bipartite(n):
    """Each of three quarters of the vertices picks five of the rest."""
    left = np.repeat(np.arange(n // 4, n), 5)
    right = np.random.default_rng(0).integers(n // 4, size=len(left))
    return Graph.from_edges(left, right).largest_component()


def blobs(n, dimensions):
    """Points around eight centres, close enough to overlap."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(8, dimensions)) * 3 / dimensions**0.5
    return centres[rng.integers(8, size=n)] + rng.normal(size=(n, dimensions))


def kernel_points(n):
    return blobs(round(5 * n**0.5), 5)


def dense_kernel(n):
    from scipy.spatial.distance import pdist

    points = kernel_points(n)
    u, v = np.triu_indices(len(points), 1)
    return Graph.from_edges(u, v, np.exp(-pdist(points, "sqeuclidean") / 4))


def high_dimensional(n):
    from sklearn.neighbors import kneighbors_graph

    return Graph.from_edges(*kneighbors_graph(blobs(max(n // 20, 100), 50), 50).nonzero())


def small_components(n):
    """Rings of ten vertices."""
    vertex = np.random.default_rng(0).permutation(n).reshape(-1, 10)
    return Graph.from_edges(vertex.ravel(), np.roll(vertex, 1, axis=1).ravel())


def small_world(n):
    """A ring with three neighbours to each side, and one edge in a hundred rewired."""
    rng = np.random.default_rng(0)
    name, u = rng.permutation(n), np.tile(np.arange(n), 3)
    v = np.where(rng.random(3 * n) < 0.01, rng.integers(n, size=3 * n), u + np.repeat([1, 2, 3], n))
    return Graph.from_edges(name[u], name[v % n]).largest_component()


def scale_free(n):
    """Each vertex picks three earlier ones, with the odds of preferential attachment."""
    rng = np.random.default_rng(0)
    name, u = rng.permutation(n), np.tile(np.arange(1, n), 3)
    return Graph.from_edges(name[u], name[(u * rng.random(len(u)) ** 2).astype(int)])


KINDS = {
    "weights over 12 orders": wild_weights,
    "star": star,
    "path": lambda n: generators.grid(n, shuffle=True),
    "random tree": random_tree,
    "bipartite": bipartite,
    "dense kernel": dense_kernel,
    "50-NN in 50-D": high_dimensional,
    "small components": small_components,
    "ladder": lambda n: generators.grid(n // 4, 4, shuffle=True),
    "small world": small_world,
    "scale-free": scale_free,
}


def plane_points(n):
    return np.random.default_rng(0).random((n, 2))


def plane(n: int) -> graphs.Matrix:
    """The 12-NN graph of :func:`plane_points`."""
    return graphs.cached(
        f"12-NN-plane-{n}", lambda: graphs.nearest_neighbours(plane_points(n), 12).to_scipy()
    )


def generated(kind: str, n: int) -> graphs.Matrix:
    return graphs.cached(f"{kind}-{n}", lambda: KINDS[kind](n).to_scipy())
