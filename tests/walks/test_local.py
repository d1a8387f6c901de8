"""Local clusters: that they are right, and that finding one does not read the whole graph."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse
import scipy.spatial
from hypothesis import given
from hypothesis import strategies as st

import gpucluster
from gpucluster import InputError, generators, local_cluster, local_clusters
from tests import cases


@pytest.mark.parametrize("vertex", [0, 2, 54, 99])
def test_a_ring_gives_the_vertex_its_clique(vertex, backend, kernel_mode):
    cluster = local_cluster(generators.ring_of_cliques(20), vertex, max_volume=30, backend=backend)
    first = vertex - vertex % 5
    assert cluster.vertices.tolist() == list(range(first, first + 5))
    assert (cluster.weight, cluster.volume, cluster.backend) == (2, 22, backend)
    assert cluster.conductance == pytest.approx(1 / 11)
    assert len(cluster.crossing_edges()) == 2


def test_a_graph_on_the_device_gives_a_mask_there(device):
    cluster = local_cluster(generators.ring_of_cliques(20).on(device), 7, max_volume=30)
    assert np.flatnonzero(device.to_host(cluster.mask)).tolist() == [5, 6, 7, 8, 9]


@pytest.mark.parametrize(("n", "k"), [(1_000, 20), (6_000, 60), (12_000, 8)])
def test_the_default_finds_a_planted_block(n, k):
    graph = generators.planted_blocks(n, k, degree=16, mixing=0.15)
    for vertex, cluster in enumerate(local_clusters(graph, range(8))):
        wrong = np.setxor1d(cluster.vertices, np.arange(vertex, n, k))
        assert len(wrong) <= 0.05 * n / k


def blocks_found(graph, k):
    """How many of 12 queries give nine tenths of their block, where vertex i is in block i % k."""
    blocks = np.arange(graph.n_vertices) % k
    return sum(
        np.sum(cluster.mask != (blocks == vertex % k)) <= 0.1 * graph.n_vertices / k
        for vertex, cluster in enumerate(local_clusters(graph, range(12)))
    )


def test_the_default_finds_a_block_too_leaky_to_make_a_valley():
    assert blocks_found(generators.planted_blocks(20_000, 20, degree=10, mixing=0.28), 20) >= 9


@pytest.mark.parametrize(("k", "degree"), [(5, 14), (5, 30), (4, 25), (10, 20)])
def test_the_default_stops_at_a_leaky_group_and_not_at_half_the_graph(k, degree):
    rng, n = np.random.default_rng(degree), 100 * k
    same = np.arange(n) % k == np.arange(n)[:, None] % k
    chance = np.where(same, 0.7 * degree / 100, 0.3 * degree / (n - 100))
    weights = np.triu((rng.random((n, n)) < chance) * rng.uniform(0.5, 2, (n, n)), 1)
    assert blocks_found(gpucluster.as_graph(weights), k) >= 11


def test_a_seed_without_a_small_cluster_is_told_so():
    halves = local_cluster(generators.planted_blocks(600, 2, degree=30), 0)
    assert halves.size == 300
    assert "no good small cluster" in repr(halves) and "max_volume" in repr(halves)
    assert local_cluster(generators.planted_blocks(600, 6, degree=30), 0).notes == ()


def test_the_default_finds_a_block_of_a_dense_kernel():
    points = np.random.default_rng(0).normal(size=(1_200, 6)) + 5 * np.tile(np.eye(6), (200, 1))
    kernel = np.exp(-scipy.spatial.distance.cdist(points, points, "sqeuclidean") / 8)
    assert blocks_found(gpucluster.as_graph(kernel), 6) == 12


@pytest.mark.parametrize("loop", [10, 100])
def test_self_loops_do_not_make_a_few_vertices_a_cluster(loop):
    matrix = generators.planted_blocks(10_000, 50, degree=12, mixing=0.15).to_scipy()
    graph = gpucluster.as_graph(matrix + loop * scipy.sparse.eye_array(10_000), self_loops="keep")
    assert blocks_found(graph, 50) >= 11


def test_a_vertex_with_only_a_loop_is_its_own_cluster(kernel_mode):
    graph = gpucluster.as_graph(cases.apart(np.eye(1), cases.cliques(1)), self_loops="keep")
    cluster = local_cluster(graph, 0)
    assert (cluster.size, cluster.conductance) == (1, 0)


def test_a_grid_gives_nearly_a_square():
    cluster = local_cluster(generators.grid(101, 101), 50 * 101 + 50, max_volume=1_600)
    assert cluster.conductance <= 1.05 * 80 / 1_600


def test_a_long_path_fills_its_volume():
    cluster = local_cluster(generators.grid(50_000), 25_000, max_volume=10_000)
    assert cluster.conductance == pytest.approx(2 / 10_000)


def test_the_larger_of_two_groups_is_found():
    graph = cases.joined(1 - np.eye(6), 1 - np.eye(5), 1)
    assert local_cluster(graph, 3).vertices.tolist() == list(range(6))


def test_a_small_component_is_the_cluster():
    graph = cases.apart(1 - np.eye(3), cases.cliques(1))
    cluster = local_cluster(graph, 1)
    assert (cluster.vertices.tolist(), cluster.conductance) == ([0, 1, 2], 0)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
@pytest.mark.parametrize("bridge", [1, 1e-7])
def test_weights_of_any_size(scale, bridge):
    cluster = local_cluster(cases.cliques(bridge, bridge) * scale, 0, max_volume=25 * scale)
    assert cluster.conductance == pytest.approx(bridge / (20 + bridge), rel=1e-12, abs=0)


@pytest.mark.parametrize("max_volume", [None, 25])
def test_a_bridge_below_rounding_keeps_its_digits(max_volume):
    cluster = local_cluster(cases.cliques(1e-20, 1), 0, max_volume=max_volume)
    assert cluster.conductance == pytest.approx(5e-22, rel=1e-12, abs=0)


def test_light_edges_far_from_a_heavy_seed_are_explored():
    graph = cases.path(np.r_[1e3, np.ones(3_000), 1e9])
    assert local_cluster(graph, 0, max_volume=4_001).size == 1_002


def test_no_cluster_is_said_to_be_none():
    star = gpucluster.Graph.from_edges(np.zeros(300_000, int), np.arange(300_000) + 1)
    cluster = local_cluster(star, 5)
    assert (cluster.size, cluster.conductance) == (1, 1)
    assert "no clear cluster" in repr(cluster)


@given(st.integers(6, 40), st.integers(0, 999), st.integers(1, 2), st.none() | st.floats(1, 8))
def test_any_cluster_holds_its_seeds_and_its_figures(n, seed, n_seeds, factor):
    rng = np.random.default_rng(seed)
    edges = (rng.random((n, n)) < 2 / n) | np.eye(n, k=1, dtype=bool)
    graph = gpucluster.as_graph(edges * 10 ** rng.uniform(-2, 0, (n, n)), self_loops="keep")
    weights, seeds = graph.to_scipy().toarray(), rng.choice(n, n_seeds)
    limit = factor and factor * weights[np.unique(seeds)].sum()
    cluster = local_cluster(graph, seeds, max_volume=limit)
    mask = cluster.mask
    assert mask[seeds].all() and cluster.size == mask.sum()
    assert cluster.volume == pytest.approx(weights[mask].sum())
    assert limit is None or cluster.volume <= limit * (1 + 1e-12)
    assert cluster.conductance == pytest.approx(cases.true_conductance(weights, mask))
    pieces = scipy.sparse.csgraph.connected_components(weights[mask][:, mask] > 0)[0]
    assert pieces <= n_seeds


def test_many_at_once_are_the_same_as_one_by_one():
    graph, seeds = generators.roads(5_000), [*range(150), [3, 4]]
    together = local_clusters(graph, seeds, max_volume=200, threads=2)
    for entry, cluster in zip(seeds, together, strict=True):
        alone = local_cluster(graph, entry, max_volume=200)
        np.testing.assert_array_equal(cluster.vertices, alone.vertices)


@pytest.mark.parametrize("names", ["numbers", "text"])
def test_a_query_allocates_nothing_for_each_vertex(names):
    n = 200_000
    ids = np.arange(n) * 3 if names == "numbers" else np.arange(n).astype(str)
    graph = gpucluster.Graph.from_edges(ids[:-1], ids[1:])
    local_cluster(graph, ids[5], max_volume=5_000)
    tracemalloc.start()
    cluster = local_cluster(graph, ids[n // 2], max_volume=100)
    assert ids[n // 2] in cluster.vertices and len(cluster.crossing_edges()) == 2 and repr(cluster)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n / 2


def test_a_tuple_may_be_a_name_or_seeds():
    nx = pytest.importorskip("networkx")
    grid = nx.grid_2d_graph(6, 6)
    assert (0, 0) in local_cluster(grid, (0, 0), max_volume=12).vertices.tolist()
    assert {(0, 0), (0, 5)} <= set(local_cluster(grid, ((0, 0), (0, 5))).vertices)


@pytest.mark.parametrize(
    ("seeds", "options", "message"),
    [
        ("nobody", {}, "no vertex 'nobody'"),
        ([1, 11], {}, "no vertex 11"),
        ([], {}, "at least one"),
        (10, {}, "Vertex 10 has no edges"),
        (range(10), {}, "all of the graph"),
        (np.arange(11) < 2, {}, "mask"),
        ([0, 1], {"max_volume": 7}, "volume of 8"),
        (0, {"max_volume": np.nan}, "positive number"),
        (0, {"max_volume": "9"}, "positive number"),
    ],
)
def test_bad_queries_are_refused(seeds, options, message):
    with pytest.raises(InputError, match=message):
        local_cluster(np.pad(cases.cliques(1), (0, 1)), seeds, **options)


def test_many_needs_a_collection():
    with pytest.raises(InputError, match="collection"):
        local_clusters(cases.cliques(1), 3)
