"""Each generator has the structure that it promises."""

import numpy as np
import pytest

from gpucluster import InputError, generators

RANDOM = {
    "grid": lambda seed: generators.grid(9, 8, shuffle=True, seed=seed),
    "mesh": lambda seed: generators.mesh(200, seed=seed),
    "roads": lambda seed: generators.roads(300, seed=seed),
    "blocks": lambda seed: generators.planted_blocks(200, 3, degree=8, exponent=2.5, seed=seed),
}


def degrees(graph):
    return np.diff(graph.to_scipy().indptr)


@pytest.mark.parametrize("kind", RANDOM)
def test_a_seed_fixes_a_clean_connected_graph(kind):
    graph, again, other = (RANDOM[kind](seed) for seed in (1, 1, 2))
    dense = graph.to_scipy().toarray()
    assert np.array_equal(dense, again.to_scipy().toarray())
    assert not np.array_equal(dense, other.to_scipy().toarray())
    assert np.array_equal(dense, dense.T) and not dense.trace() and dense.max() == 1
    assert graph.components.count == 1 and not graph.notes


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_grid_has_the_spectrum_of_a_product_of_paths(shuffle):
    dense = generators.grid(4, 3, 2, shuffle=shuffle).to_scipy().toarray()
    a, b, c = (2 * np.cos(np.pi * np.arange(1, n + 1) / (n + 1)) for n in (4, 3, 2))
    expected = np.sort(np.add.outer(np.add.outer(a, b), c).ravel())
    np.testing.assert_allclose(np.linalg.eigvalsh(dense), expected, atol=1e-12)


def test_a_mesh_is_a_triangulation():
    from scipy.spatial import ConvexHull

    hull = ConvexHull(np.random.default_rng(0).random((500, 2)))
    assert generators.mesh(500).n_edges == 3 * 500 - 3 - len(hull.vertices)


def test_roads_are_mostly_chains():
    degree = degrees(generators.roads(5000))
    assert 4000 < len(degree) < 6000 and degree.max() == 4 and np.mean(degree <= 2) > 0.5


@pytest.mark.parametrize("exponent", [None, 2.5])
def test_planted_blocks_mix_as_asked(exponent):
    graph = generators.planted_blocks(20_000, 4, degree=10, mixing=0.2, exponent=exponent)
    u, v = graph.to_scipy().nonzero()
    assert np.mean(u % 4 != v % 4) == pytest.approx(0.2, abs=0.02)
    assert degrees(graph).mean() == pytest.approx(10, rel=0.1) and degrees(graph).min() > 0
    assert (degrees(graph).max() > 200) == (exponent is not None)


def test_a_ring_of_cliques():
    dense = generators.ring_of_cliques(4, 3).to_scipy().toarray()
    between = dense.reshape(4, 3, 4, 3).sum(axis=(1, 3))
    assert between.tolist() == [[6, 1, 0, 1], [1, 6, 1, 0], [0, 1, 6, 1], [1, 0, 1, 6]]


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: generators.grid(), "side 1"),
        (lambda: generators.grid(3, 0), "side 2"),
        (lambda: generators.mesh(2), "at least 3"),
        (lambda: generators.roads(1e6), "whole number"),
        (lambda: generators.planted_blocks(5, 3), "at least 6"),
        (lambda: generators.planted_blocks(50, mixing=2), "mixing"),
        (lambda: generators.ring_of_cliques(0), "count"),
    ],
)
def test_impossible_sizes_are_refused(build, cause):
    with pytest.raises(InputError, match=cause):
        build()
