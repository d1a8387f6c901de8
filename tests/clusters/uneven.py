"""Random graphs whose clusters are beyond dispute, however uneven their sizes and weights are.

Each builder takes a random generator and the cluster sizes, and gives a graph and its true labels.
"""

import numpy as np
import scipy.sparse as sp
import scipy.spatial

import gpucluster


def draw_sizes(rng, total, most=10):
    """2 to ``most`` sizes of at least 30, up to 200-fold apart, that add up to about ``total``."""
    shares = rng.choice([3, 20, 200]) ** -np.r_[0, 1, rng.random(rng.integers(most - 1))]
    return np.maximum(np.sort(total * shares / shares.sum())[::-1], 30).astype(int)


def _truth(sizes):
    return np.repeat(np.arange(len(sizes)), sizes)


def _weighted(rng, u, v, truth):
    """Each cluster has a scale, up to 1,000-fold apart, and an edge has its lighter end's."""
    scale = (rng.choice([1, 30, 1000]) ** rng.random(truth.max() + 1))[truth]
    u, v = np.unique(np.sort([u[u != v], v[u != v]], axis=0), axis=1)
    return gpucluster.Graph.from_edges(u, v, np.minimum(scale[u], scale[v])), truth


def blocks(rng, sizes):
    """Random graphs with 10 to 20 neighbours inside, and about 0.5 anywhere."""
    truth, n = _truth(sizes), sizes.sum()
    u = np.repeat(np.arange(n), rng.integers(5, 11))
    v = (np.cumsum(sizes) - sizes)[truth[u]] + rng.integers(sizes[truth[u]])
    far = rng.integers(n, size=(2, n // 4))
    return _weighted(rng, np.r_[u, far[0]], np.r_[v, far[1]], truth)


def cliques_on_a_core(rng, sizes):
    """Cliques of up to 150 vertices, each on 1 to 3 edges from a grid, mesh or random graph."""
    n, generators = int(sizes.sum()), gpucluster.generators
    side = int(n**0.5)
    core = [
        lambda: generators.grid(side, side),
        lambda: generators.mesh(n),
        lambda: generators.planted_blocks(n, 2, degree=10, mixing=0.5),
        lambda: generators.planted_blocks(n, 2, degree=10, mixing=0.5, exponent=2.5),
    ][rng.integers(4)]().largest_component()
    sizes = np.r_[core.n_vertices, np.clip(sizes[1:], n // 200, max(150, n // 200))]
    pairs = [np.array(core.to_scipy().nonzero())]
    for first, size in zip(np.cumsum(sizes), sizes[1:], strict=False):
        links = np.arange(rng.integers(1, 4))
        pairs += [first + np.array(np.triu_indices(size, 1))]
        pairs += [np.array([first + links, rng.integers(sizes[0], size=len(links))])]
    return _weighted(rng, *np.hstack(pairs), _truth(sizes))


def blobs(rng, sizes):
    """Gaussians in 2 to 30 dimensions, whose centres are 7 to 20 deviations apart at the least."""
    centres = rng.normal(size=(len(sizes), rng.choice([2, 3, 5, 10, 30])))
    centres *= 7 * (20 / 7) ** rng.random() / scipy.spatial.distance.pdist(centres).min()
    truth = _truth(sizes)
    return centres[truth] + rng.normal(size=(len(truth), centres.shape[1])), truth


def neighbours(rng, sizes):
    points, truth = blobs(rng, sizes)
    return gpucluster.knn_graph(points, int(rng.choice([10, 15]))), truth


def kernel(rng, sizes):
    points, truth = blobs(rng, sizes)
    squares = scipy.spatial.distance.cdist(points, points, "sqeuclidean")
    weights = np.exp(-rng.uniform(0.3, 2) * squares / points.shape[1])
    return gpucluster.as_graph(weights, min_weight=1e-100), truth


def cosines(rng, sizes):
    truth, dimensions = _truth(sizes), rng.choice([64, 192, 256])
    voices = rng.normal(size=(len(sizes), dimensions))
    points = voices[truth] + rng.uniform(0.6, 1.2) * rng.normal(size=(len(truth), dimensions))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return points @ points.T, truth


def speakers(rng, sizes):
    """(1 + cosine)/2, in which every pair has a weight of about a half or more."""
    similarities, truth = cosines(rng, sizes[:8])
    return gpucluster.as_graph((1 + similarities) / 2), truth


def positive_cosines(rng, sizes):
    similarities, truth = cosines(rng, sizes[:8])
    return gpucluster.as_graph(np.maximum(similarities, 0)), truth


def families(rng, sizes):
    """Thresholded similarities: a component for each family, and many of 1 to 6 vertices."""
    tiny = np.minimum(rng.geometric(0.5, rng.integers(100)), 6)
    parts = []
    for size in (*sizes, *tiny):
        kept = (rng.random((size, size)) < max(0.3, 6 / size)) * rng.uniform(0.5, 1, (size, size))
        parts.append(sp.csr_array(np.triu(kept, 1) * 1000 ** rng.random()))
    truth = np.r_[_truth(sizes), np.full(tiny.sum(), -1)]
    return gpucluster.as_graph(sp.block_diag(parts, "csr")), truth


SPARSE = blocks, cliques_on_a_core, neighbours
DENSE = kernel, speakers, positive_cosines, families


def recovered(truth, labels):
    """Whether each true cluster has a found one that shares nine tenths of their union."""
    shared = sp.coo_array((np.ones(len(truth)), (truth + 1, np.asarray(labels) + 1))).toarray()
    overlap = shared / np.maximum(shared.sum(0) + shared.sum(1)[:, None] - shared, 1)
    return bool(overlap[1:, 1:].max(axis=1).min() >= 0.9)
