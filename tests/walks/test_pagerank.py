"""PageRank, against NetworkX and against a direct solve."""

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from hypothesis import given
from hypothesis import strategies as st

import gpucluster
from gpucluster import ConvergenceError, InputError, generators, personalized_pagerank
from gpucluster.walks import pagerank
from tests import cases


def direct(graph, start, alpha=0.85):
    """p = alpha·pD⁻¹W + (the rest)·start, by sparse LU."""
    weights = gpucluster.as_graph(graph).to_scipy()
    degree = weights.sum(axis=1)
    moves = weights @ scipy.sparse.diags_array(1 / np.where(degree > 0, degree, 1))
    operator = scipy.sparse.eye_array(len(degree)) - alpha * moves
    ranks = scipy.sparse.linalg.spsolve(operator.tocsc(), start)
    return ranks / ranks.sum()


def at(graph, vertex):
    return np.eye(1, graph.n_vertices, vertex)[0]


def error(ranks, truth):
    return np.abs(ranks - truth).sum()


@pytest.fixture(params=["dense", "iterative"])
def method(request, monkeypatch):
    if request.param == "iterative":
        monkeypatch.setattr(pagerank, "DENSE", 0)


@pytest.mark.parametrize("start", [None, {"a": 1}, {"b": 3, "alone": 1}, {"alone": 1}])
def test_agrees_with_networkx_on_loops_and_isolated_vertices(start, method, backend):
    nx = pytest.importorskip("networkx")
    theirs = nx.relabel_nodes(nx.karate_club_graph(), {0: "a", 5: "b"})
    theirs.add_node("alone")
    theirs.add_weighted_edges_from([("a", "a", 2.5), ("loop", "loop", 1), ("x", "y", 1)])
    truth = nx.pagerank(theirs, alpha=0.7, personalization=start, tol=1e-14, max_iter=1000)
    graph = gpucluster.as_graph(theirs, self_loops="keep")
    ranks = personalized_pagerank(graph, start, alpha=0.7, backend=backend)
    assert error(ranks, [truth[name] for name in graph.names]) < 1e-9


@pytest.mark.parametrize("alpha", [0, 1e-30, 0.01, 0.85, 0.999, 1 - 1e-6])
@pytest.mark.parametrize(
    "build",
    [
        lambda: generators.roads(700),
        lambda: generators.planted_blocks(600, 3, degree=6, exponent=2.5),
        lambda: cases.reweighted(generators.grid(25, 25), 12),
        lambda: gpucluster.as_graph(cases.apart(*[cases.cliques(1)] * 40)),
    ],
)
def test_is_within_its_tolerance(build, alpha):
    graph = build()
    ranks = personalized_pagerank(graph, 7, alpha=alpha)
    assert error(ranks, direct(graph, at(graph, 7), alpha)) < 2e-9
    assert ranks.min() >= 0


@pytest.mark.parametrize("alpha", [0.85, 0.9999])
def test_a_renumbered_graph_on_any_backend_and_threads(alpha, backend):
    graph = generators.roads(25_000)
    ranks = personalized_pagerank(graph, alpha=alpha, backend=backend, threads=1)
    assert error(ranks, direct(graph, np.ones(graph.n_vertices), alpha)) < 1e-9
    if backend == "numpy":
        np.testing.assert_array_equal(personalized_pagerank(graph, alpha=alpha, threads=3), ranks)


@pytest.mark.parametrize("digits", [0, 12, 24])
@pytest.mark.parametrize("alpha", [0.9995, 0.99999])
def test_a_long_walk_is_within_its_tolerance_whatever_the_weights(digits, alpha):
    rows, columns = scipy.sparse.triu(generators.roads(12_000).to_scipy()).coords
    weights = 10 ** (digits * np.random.default_rng(0).random(len(rows)))
    graph = gpucluster.Graph.from_edges(rows, columns, weights)
    truth = direct(graph, np.ones(graph.n_vertices), alpha)
    for tol in (1e-3, 1e-6, 1e-9):
        assert error(personalized_pagerank(graph, alpha=alpha, tol=tol), truth) < tol


def test_a_long_walk_on_a_grid_with_a_hub(backend):
    edges, n = scipy.sparse.triu(generators.grid(160, 160).to_scipy()), 160 * 160
    corner = np.arange(n).reshape(160, 160)[:18, :18].ravel()
    graph = gpucluster.Graph.from_edges(
        np.r_[edges.row, np.full_like(corner, n)], np.r_[edges.col, corner]
    )
    ranks = personalized_pagerank(graph, n, alpha=0.9999, backend=backend)
    assert error(ranks, direct(graph, at(graph, n), 0.9999)) < 1e-9


@pytest.mark.parametrize("count", [0, 1, 3, 11])
def test_many_starts_give_a_column_each(count, method, backend):
    graph = generators.ring_of_cliques(6)
    starts = [4, {0: 1, 29: 3}, None, *range(8)][:count]
    ranks = personalized_pagerank(graph, starts=starts, backend=backend)
    assert ranks.shape == (30, count)
    vectors = [at(graph, 4), at(graph, 0) + 3 * at(graph, 29), np.ones(30), *np.eye(8, 30)]
    assert all(error(ranks[:, k], direct(graph, vectors[k])) < 1e-9 for k in range(count))


def test_a_graph_on_the_device_gives_ranks_there(device):
    graph = generators.grid(20, 20)
    ranks = personalized_pagerank(graph.on(device), 3)
    assert type(ranks) is type(device.zeros(1, device.xp.float64))
    assert error(device.to_host(ranks), direct(graph, at(graph, 3))) < 1e-9


@given(
    st.integers(2, 15), st.integers(0, 99), st.floats(0, 0.99), st.sampled_from([1e-300, 1, 1e300])
)
def test_any_small_graph(n, seed, alpha, scale):
    rng = np.random.default_rng(seed)
    matrix = rng.random((n, n)) * (rng.random((n, n)) < 0.2)
    matrix[0, 1], start = 1, rng.random(n)
    ranks = personalized_pagerank(gpucluster.as_graph(matrix * scale), start, alpha=alpha)
    assert error(ranks, direct(matrix, start, alpha)) < 1e-9


def test_directed_input_is_refused_unless_made_a_graph():
    one_way = np.triu(cases.cliques(1))
    for data in (one_way, scipy.sparse.csr_array(one_way)):
        with pytest.raises(InputError, match="as_graph"):
            personalized_pagerank(data)
    ranks = personalized_pagerank(gpucluster.as_graph(one_way))
    assert error(ranks, direct(cases.cliques(1), np.ones(10))) < 1e-9
    nx = pytest.importorskip("networkx")
    with pytest.raises(InputError, match="directed"):
        personalized_pagerank(nx.DiGraph([(0, 1), (1, 2)]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "nobody"}, "no vertex 'nobody'"),
        ({"starts": [*range(9), 77]}, "no vertex 77"),
        ({"start": [1, 2]}, "starts="),
        ({"start": {1: -1}}, "negative"),
        ({"start": 1, "starts": [2]}, "not both"),
        ({"starts": 3}, "list"),
        ({"starts": {1: 1}}, "list"),
        ({"alpha": 1}, "alpha"),
        ({"alpha": np.nan}, "alpha"),
        ({"tol": 0}, "tol"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        personalized_pagerank(cases.cliques(1), **options)


def test_running_out_of_iterations_raises():
    with pytest.raises(ConvergenceError, match="alpha"):
        personalized_pagerank(generators.grid(20, 20), 0, max_iter=3)


@pytest.mark.parametrize("digits", [12, 24, 100])
def test_weights_may_span_many_digits(digits, method):
    for seed in range(5):
        weights = 10 ** (digits * np.random.default_rng(seed).random(59))
        path = gpucluster.Graph.from_edges(np.arange(59), np.arange(1, 60), weights)
        assert error(personalized_pagerank(path), direct(path, np.ones(60))) < 1e-9
