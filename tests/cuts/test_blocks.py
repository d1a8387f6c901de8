"""Graphs with many cuts that are nearly as good as the best, which no one eigenvector shows."""

import itertools

import numpy as np
import pytest
from scipy.sparse.linalg import eigsh
from scipy.spatial.distance import pdist, squareform

from gpucluster import Graph, as_graph, spectral_cut, sweep_cut


def uneven_blocks(seed, k=12, size=1000):
    """Equal blocks, each two joined more or less strongly."""
    rng, count = np.random.default_rng(seed), 12 * k * size
    odds = rng.lognormal(0, 0.5, (k, k)) + 45 * np.eye(k)
    first, second = np.divmod(rng.choice(k * k, count, p=odds.ravel() / odds.sum()), k)
    u, v = (block * size + rng.integers(size, size=count) for block in (first, second))
    return Graph.from_edges(u, v).to_scipy(), np.repeat(np.eye(k), size, axis=0)


def best_union(matrix, members):
    between = members.T @ (matrix @ members)
    sides = np.array(list(itertools.product([0.0, 1.0], repeat=len(between)))[1:-1])
    volume = sides @ between.sum(axis=1)
    cuts = np.sum(sides @ between * (1 - sides), axis=1)
    return np.min(cuts / np.minimum(volume, between.sum() - volume))


@pytest.mark.parametrize("seed", range(4))
def test_the_cut_is_nearly_the_best_union_of_blocks(backend, seed):
    matrix, members = uneven_blocks(seed)
    cut = spectral_cut(matrix, backend=backend)
    assert cut.conductance <= 1.025 * best_union(matrix, members)


def test_mixing_eigenvectors_does_not_lose_their_own_sweeps():
    """The third eigenvector cuts this kernel 8% better than its smoothest mixtures do."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(8, 5)) * 3 / 5**0.5
    points = centres[rng.integers(8, size=5000)] + rng.normal(size=(5000, 5))
    kernel = squareform(np.exp(-pdist(points, "sqeuclidean") / 4))
    root = np.sqrt(kernel.sum(axis=1))
    third = eigsh(kernel / root / root[:, None], 3, which="LA", v0=points[:, 0])[1][:, 0] / root
    graph = as_graph(kernel)
    assert spectral_cut(graph).conductance <= 1.01 * sweep_cut(graph, third).conductance
