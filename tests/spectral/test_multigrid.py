import numpy as np
import pytest
import scipy.sparse

import gpucluster
from gpucluster import generators
from gpucluster.graph.layout import fast_layout
from gpucluster.spectral import chebyshev
from gpucluster.spectral.aggregation import aggregate
from gpucluster.spectral.elimination import Elimination
from gpucluster.spectral.hierarchy import build_hierarchy
from gpucluster.spectral.multigrid import multigrid_preconditioner
from gpucluster.spectral.problem import Problem
from tests import cases


def dense(problem):
    indptr, indices, weights = problem.matrix
    weights = scipy.sparse.csr_array((weights.copy(), indices, indptr), (problem.n,) * 2).toarray()
    return np.diag(weights.sum(axis=1) + problem.shift) - weights


@pytest.mark.parametrize("regularization", [0, 0.01])
def test_each_level_is_the_galerkin_product_of_the_last(regularization):
    graph = cases.reweighted(generators.roads(1500), 1)
    hierarchy = build_hierarchy(
        Problem.of(fast_layout(graph), seed=0, regularization=regularization), coarsest=40
    )
    assert {isinstance(level, Elimination) for level in hierarchy.levels} == {True, False}
    assert "elimination" in str(hierarchy)
    for level in hierarchy.levels:
        prolongation = np.zeros((level.fine.n, level.coarse.n))
        level.prolong(np.eye(level.coarse.n), prolongation)
        expected = prolongation.T @ dense(level.fine) @ prolongation
        np.testing.assert_allclose(dense(level.coarse), expected, atol=1e-12)
        np.testing.assert_allclose(level.coarse.mass, prolongation.T @ level.fine.mass)


@pytest.mark.parametrize("seed", range(8))
def test_heavy_vertices_never_merge_through_a_light_one(device, seed):
    """Each vertex of a ring of cliques shares a light leaf with a vertex of the opposite clique."""
    heavy = scipy.sparse.triu(generators.ring_of_cliques(10, 12).to_scipy())
    leaves = 120 + np.arange(120) % 60
    graph = gpucluster.Graph.from_edges(
        [*heavy.row, *range(120)], [*heavy.col, *leaves], [*heavy.data, *[1e-9] * 120]
    )
    problem = Problem.of(fast_layout(graph.on(device)), seed=seed)
    labels = device.to_host(aggregate(problem, device.zeros(180, device.xp.bool)).labels)
    assert not np.any(labels[:60] == labels[60:120])


def test_the_cycle_solves_a_tree_exactly():
    problem = Problem.of(fast_layout(cases.random_tree(1500, 0)), seed=0)
    cycle = multigrid_preconditioner(build_hierarchy(problem), 1, np.float64)
    b = np.random.default_rng(0).standard_normal((1500, 1))
    cycle.input[...] = b = b - b.mean()
    cycle.apply()
    np.testing.assert_allclose(dense(problem) @ cycle.output, b, atol=1e-8)


@pytest.mark.parametrize(
    "make",
    [
        lambda: generators.mesh(40_000),
        lambda: generators.roads(60_000),
        lambda: generators.grid(30, 35, 40, shuffle=True),
        lambda: generators.grid(100_000),
        lambda: cases.random_tree(50_000, 0),
        lambda: cases.reweighted(generators.mesh(30_000), 12),
        lambda: cases.reweighted(generators.grid(200, 200, shuffle=True), 12),
    ],
    ids=["mesh", "roads", "box", "path", "tree", "twelve decades", "twelve on a grid"],
)
def test_narrow_gaps_take_few_iterations(make):
    cut = gpucluster.spectral_cut(make(), refine=False)
    assert cut.iterations <= 20
    assert cut.lower_bound >= 0.9 * cut.gap


@pytest.mark.parametrize("degree", [6, 40])
def test_a_crowded_spectrum_takes_longer_steps_to_the_same_gap(backend, degree):
    """A random graph has no eigenvalue that stands apart."""
    n, rng = 21_000, np.random.default_rng(degree)
    u = np.tile(np.arange(n), degree // 2)
    graph = gpucluster.Graph.from_edges(u, np.concatenate([rng.permutation(n) for _ in u[::n]]))
    pairs = gpucluster.eigenpairs(graph, 2, tol=0.1, backend=backend)
    assert pairs.gaps[1] == pytest.approx(cases.lowest(graph, 2)[1] / 2, rel=1e-3)
    assert pairs.iterations < 25


def test_a_separate_cluster_of_eigenvalues_keeps_to_plain_steps(monkeypatch):
    monkeypatch.setattr(chebyshev, "_shifted_steps", lambda _: pytest.fail("it shifted"))
    graph = generators.planted_blocks(24_000, 20, degree=12, mixing=0.2)
    pairs = gpucluster.eigenpairs(graph, 2, tol=0.1)
    assert pairs.gaps[1] == pytest.approx(cases.lowest(graph, 2)[1] / 2, rel=1e-3)


def test_a_dangling_path_that_coarsening_merges_away_is_still_found():
    """Among many dangling trees the longest is lost in pieces, and the start must recover it."""
    rng = np.random.default_rng(3)
    graph = gpucluster.Graph.from_edges(*rng.integers(24_000, size=(2, 28_800))).largest_component()
    gaps = [gpucluster.spectral_gap(graph, seed=seed) for seed in range(8)]
    np.testing.assert_allclose(gaps, cases.lowest(graph, 2)[1] / 2, rtol=1e-3)
