import sys

import numpy as np
import pytest
import scipy.sparse

import gpucluster
from gpucluster.graph.layout import plain_layout
from gpucluster.spectral.bipartite import folded
from gpucluster.spectral.problem import Problem
from gpucluster.spectral.settings import Settings
from gpucluster.spectral.solve import solve
from gpucluster.spectral.stopping import value_shortfall
from tests import cases


def ratings(users, items, decades=0, extra=()):
    """Each user rates five items, and the vertices are shuffled."""
    rng = np.random.default_rng(users)
    u = np.repeat(np.arange(users), 5)
    pairs = np.vstack([np.column_stack([u, users + rng.integers(items, size=len(u))]), *extra])
    u, v = rng.permutation(users + items)[pairs].T
    weights = 10 ** rng.uniform(0, decades, len(u)) if decades else None
    return gpucluster.Graph.from_edges(u, v, weights).largest_component()


@pytest.mark.parametrize(("items", "decades"), [(4000, 0), (25_000, 0), (4000, 1)])
def test_the_gap_of_a_random_bipartite_graph(backend, items, decades):
    graph = ratings(18_000, items, decades)
    cut = gpucluster.spectral_cut(graph, refine=False, backend=backend)
    assert cut.gap == pytest.approx(cases.lowest(graph, 2)[1] / 2, rel=1e-3)
    assert cut.residual <= 0.1 * cut.gap


@pytest.mark.parametrize("regularization", [0.0, 3.0])
def test_one_side_has_the_squares_of_the_eigenvalues(regularization):
    graph = ratings(1500, 400, decades=1)
    problem = Problem.of(plain_layout(graph), seed=0, regularization=regularization)
    side = folded(problem, 20)
    block = solve(side, 3, Settings("power"), tol=1e-2).modes
    expected = cases.lowest(graph, 3 + problem.singular, regularization)[-3:]
    assert side.n == 400
    np.testing.assert_allclose(1 - block.values, (1 - expected) ** 2, rtol=1e-4)
    x, mass = folded(problem, 20).unfolded(block), problem.mass[:, None]
    errors = graph.to_scipy() @ x / mass - x * (1 - expected)
    assert np.all(np.sum(mass * errors**2, axis=0) < 0.01**2 * np.sum(mass * x**2, axis=0))


def test_the_whole_graph_needs_next_to_no_iterations_after_one_side(monkeypatch):
    rows = []

    def counted(modes, *rest):
        rows.append(len(modes.vectors))
        return value_shortfall(modes, *rest)

    monkeypatch.setattr(sys.modules[solve.__module__], "value_shortfall", counted)
    graph = ratings(18_000, 4000)
    gpucluster.spectral_gap(graph, backend="numpy")
    assert rows.count(graph.n_vertices) <= 5 < len(rows)


def test_one_odd_cycle_or_a_kept_loop_rules_it_out():
    bipartite = ratings(1500, 400).to_scipy()
    looped = gpucluster.as_graph(bipartite + scipy.sparse.eye_array(1900), self_loops="keep")
    for graph in (ratings(1500, 400, extra=[(3, 900)]), looped):
        assert folded(Problem.of(plain_layout(graph), seed=0), 20) is None


def test_a_complete_bipartite_graph_whose_sides_say_nothing_of_each_other(backend):
    u, v = np.divmod(np.arange(24 * 20_000), 20_000)
    cut = gpucluster.spectral_cut(gpucluster.Graph.from_edges(u, 24 + v), backend=backend)
    assert (cut.gap, cut.conductance) == pytest.approx((0.5, 0.5))


def test_a_narrow_gap_between_two_bipartite_graphs():
    part = ratings(9000, 2000).to_scipy()
    graph = gpucluster.as_graph(cases.joined(part, part, 1.0))
    cut = gpucluster.spectral_cut(graph)
    assert cut.gap == pytest.approx(cases.lowest(graph, 2)[1] / 2, rel=1e-3)
    assert cut.weight == 1


def test_the_partial_result_covers_both_sides():
    graph = ratings(18_000, 4000)
    with pytest.raises(gpucluster.ConvergenceError, match="in 3 iterations") as caught:
        gpucluster.eigenpairs(graph, 2, max_iter=3)
    assert caught.value.partial.vectors.shape == (graph.n_vertices, 2)
