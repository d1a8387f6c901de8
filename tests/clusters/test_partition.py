"""partition() against its promises, closed forms and brute force."""

import itertools
import json

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import gpucluster
from gpucluster import Graph, InputError, generators, partition
from gpucluster.cli import app
from gpucluster.clusters.tree_partition import tree_partition
from gpucluster.multilevel import finest_level
from tests.clusters.test_communities import GRAPHS, cliques, pieces, random_matrix


def assert_balanced(found, k, imbalance, weights, shares=None):
    shares = np.ones(k) if shares is None else np.asarray(shares)
    targets = weights.sum() * shares / shares.sum()
    loads = np.bincount(found.labels, weights, k)
    assert set(found.labels) == set(range(k))
    assert found.imbalance == pytest.approx((loads / targets).max() - 1, abs=1e-6)
    whole = np.all(weights % 1 == 0)
    assert np.all(loads <= (1 + imbalance) * (np.ceil(targets) if whole else targets * (1 + 1e-12)))


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.integers(2, 400), st.floats(0, 1), st.sampled_from([0, 0.03, 0.5]))
def test_any_k_gives_even_parts_and_true_figures(seed, n, share, imbalance):
    matrix, k = random_matrix(seed, n + 2, 3 * (seed % 2)), 1 + round(share**2 * (n + 4))
    found = partition(matrix, k, imbalance, seed=seed)
    assert_balanced(found, k, imbalance, np.ones(n + 5))
    u, v = matrix.nonzero()
    crossing = found.labels[u] != found.labels[v]
    assert found.cut_weight == pytest.approx(matrix.data[crossing].sum() / 2)
    sent = set(zip(u[crossing], found.labels[v[crossing]], strict=True))
    assert found.communication_volume == len(sent)


@given(st.integers(0, 10**6), st.integers(2, 12), st.sampled_from(["whole", "real", "volume"]))
def test_weights_and_shares_are_kept(seed, k, kind):
    rng, matrix = np.random.default_rng(seed), random_matrix(seed, 600, 1)
    weights = {
        "whole": rng.geometric(0.3, 603) - 1.0,
        "real": 1e-30 * rng.lognormal(0, 0.7, 603),
        "volume": matrix.sum(axis=1),
    }[kind]
    shares = rng.uniform(1, 5, k)
    found = partition(matrix, k, 0.01, "volume" if kind == "volume" else weights, shares)
    assert_balanced(found, k, 0.01, weights, shares)


@pytest.mark.parametrize(("k", "best"), [(2, 60), (4, 120)])
def test_a_grid_is_cut_nearly_straight(k, best):
    assert partition(generators.grid(60, 60, shuffle=True), k).cut_weight <= 1.05 * best


@pytest.mark.parametrize("k", [2, 3, 5, 30])
def test_a_ring_of_cliques_is_cut_between_them(backend, k):
    assert partition(cliques(30, 7), k, backend=backend).cut_weight == k


@pytest.mark.parametrize("seed", range(5))
def test_more_effort_finds_the_best_bisection_of_a_tiny_graph(seed):
    dense = random_matrix(seed, 11, 1).toarray()
    sides = (np.isin(np.arange(14), side) for side in itertools.combinations(range(14), 7))
    best = min(dense[side][:, ~side].sum() for side in sides)
    assert partition(dense, 2, 0, effort=10).cut_weight == pytest.approx(best)


def test_heavy_vertices_are_packed_or_named():
    path = Graph.from_edges(list("abcd"), list("bcde"))
    weights = np.array([3, 2, 3, 2, 2])
    assert_balanced(partition(path, 2, 0, weights), 2, 0, weights)
    assert partition(path, 5, 4, dict(zip("edcba", [9, 0, 0, 0, 0], strict=True))).k == 5
    with pytest.raises(InputError, match="Vertex 'b' alone weighs 9, and no part may weigh over 7"):
        partition(path, 2, balance=[1, 9, 1, 1, 1])
    with pytest.raises(InputError, match="No way was found to pack"):
        partition(path, 2, balance=[4, 4, 4, 0, 0])


@pytest.mark.parametrize("unit", [10**9, 10**12])
def test_huge_whole_weights_round_the_share_up_exactly(unit):
    weights = np.full(600, unit)
    weights[0] += 1  # so the share is 200 units and a third, and one part needs it rounded up
    assert_balanced(partition(generators.grid(20, 30), 3, 0, weights), 3, 0, weights)
    weights[0] += 1
    with pytest.raises(InputError, match="No way was found to pack"):
        partition(generators.grid(20, 30), 3, 0, weights)


def test_fractions_that_add_up_exactly_allow_a_perfect_split():
    weights = np.tile([0.5, 0.5, 0.5, 1.5], 6)
    assert_balanced(partition(nx.path_graph(24), 12, 0, weights), 12, 0, weights)


def test_extreme_shares_are_kept_or_named():
    path = nx.path_graph(10)
    assert partition(path, 2, 0, shares=[1e-300, 1e300]).sizes.tolist() == [1, 9]
    with pytest.raises(InputError, match=r"Part 0 may weigh only .* lightest vertex weighs 0.5"):
        partition(path, 2, balance=np.full(10, 0.5), shares=[1e-9, 1])


def test_a_vertex_with_two_weights_is_refused():
    weights = pytest.importorskip("pandas").Series([1, 1, 1, 2], [0, 1, 2, 2])
    with pytest.raises(InputError, match="a vertex twice"):
        partition(nx.path_graph(3), 2, balance=weights)


@pytest.mark.parametrize(("name", "k"), [("mesh", 300), ("roads", 40), ("hubs", 16)])
def test_connected_parts(name, k):
    graph = (generators.roads(8_000) if name == "roads" else GRAPHS[name]()).largest_component()
    found = partition(graph, k, connected=True)
    assert_balanced(found, k, 0.03, np.ones(graph.n_vertices))
    assert pieces(graph.to_scipy(), found.labels) == k
    assert found.cut_weight < 1.15 * partition(graph, k).cut_weight


@given(st.integers(0, 10**6), st.integers(2, 5), st.integers(2, 6))
def test_a_tree_is_cut_into_connected_parts_whenever_they_exist(seed, k, cap):
    tree = nx.random_labeled_tree(10, seed=seed)
    exists = any(
        max(map(len, nx.connected_components(nx.restricted_view(tree, [], cut)))) <= cap
        for cut in itertools.combinations(tree.edges, k - 1)
    )
    graph = gpucluster.as_graph(tree)
    found = tree_partition(finest_level(graph, np.ones(10)), k, cap)
    assert (found is not None) == exists
    if exists:
        assert found.loads.max() <= cap and pieces(graph.to_scipy(), found.labels) == k


@pytest.mark.parametrize(("shape", "k"), [((20, 30), 150), ((2_000,), 200)])
def test_connected_parts_without_slack(monkeypatch, shape, k):
    monkeypatch.setattr("gpucluster.clusters.contiguous.MOST_IDLE_ROUNDS", 1)  # to need the tree
    graph = generators.grid(*shape, shuffle=True)
    found = partition(graph, k, 0, connected=True)
    assert set(found.sizes) == {graph.n_vertices // k}
    assert pieces(graph.to_scipy(), found.labels) == k


def test_volumes_that_overflow_are_balanced():
    ring = nx.to_scipy_sparse_array(nx.cycle_graph(12)) * 1e308
    with np.errstate(over="ignore"):  # the result's volumes are infinite
        assert partition(ring, 3, balance="volume").sizes.tolist() == [4, 4, 4]


def test_connected_parts_that_do_not_exist_are_refused():
    with pytest.raises(InputError, match="a hub's leaves"):
        partition(nx.star_graph(20), 2, connected=True)
    triangles = scipy.sparse.block_diag([1 - np.eye(3)] * 3)
    with pytest.raises(InputError, match="3 components"):
        partition(triangles, 2, connected=True)
    assert partition(triangles, 3, connected=True).cut_weight == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "from 1 to the 9 vertices"),
        ({"k": 10}, "from 1 to the 9 vertices"),
        ({"imbalance": -0.1}, "imbalance must"),
        ({"imbalance": np.nan}, "imbalance must"),
        ({"effort": 0}, "effort must"),
        ({"shares": [1, 0]}, "shares must"),
        ({"shares": [1, 1, 1]}, "shares must"),
        ({"shares": ["a", "b"]}, "shares must"),
        ({"balance": "edges"}, "balance must"),
        ({"balance": {i: [1] * (1 + i % 2) for i in range(9)}}, "array"),
        ({"balance": np.ones(8)}, "balance must"),
        ({"balance": [np.nan] * 9}, "must be finite"),
        ({"balance": np.arange(9) - 1}, "at least 0"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        partition(cliques(3, 3), **{"k": 2} | options)


@pytest.mark.parametrize(("name", "k"), [("mesh", 5), ("hubs", 70), ("weights", 8), ("star", 3)])
def test_labels_are_the_same_on_every_backend_and_thread_count(gpu_backend, monkeypatch, name, k):
    monkeypatch.setattr("gpucluster.clusters.deep.LEAST_BAND", 20_000)
    graph = GRAPHS[name]()
    expected = partition(graph, k, backend="numpy", threads=1)
    for options in ({"backend": "numpy", "threads": 3}, {"backend": gpu_backend}):
        found = partition(graph, k, **options)
        np.testing.assert_array_equal(found.labels, expected.labels)
        assert found.communication_volume == expected.communication_volume


def test_the_command_reads_and_writes_metis_files(tmp_path):
    file, parts = tmp_path / "path.graph", tmp_path / "path.graph.part.2"
    file.write_text("4 3 010 2\n3 1 2\n1 1 1 3\n1 1 2 4\n1 3 3\n")
    args = ["partition", str(file), "-k", "2", "-o", str(parts)]
    assert "--balance 1" in CliRunner().invoke(app, args).stderr
    report = json.loads(CliRunner().invoke(app, [*args, "--balance", "2", "--json"]).stdout)
    assert [report[key] for key in ("cut_weight", "imbalance", "communication_volume")] == [1, 0, 2]
    assert parts.read_text() in ("0\n0\n0\n1\n", "1\n1\n1\n0\n")
    CliRunner().invoke(app, [*args, "--balance", "vertices", "--shares", "1,3"])
    assert parts.read_text() in ("0\n1\n1\n1\n", "1\n1\n1\n0\n")


def test_a_public_mesh_comes_near_its_best_known_bisection(data_dir):
    graph = gpucluster.read_graph(data_dir / "walshaw" / "3elt.graph.xz")
    assert partition(graph, 2, 0.05).cut_weight <= 1.05 * 87  # Walshaw's archive
