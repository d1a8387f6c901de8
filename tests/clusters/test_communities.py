"""communities() against planted answers, brute force and NetworkX."""

import json
import pickle

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

import gpucluster
from gpucluster import Graph, InputError, communities, generators
from gpucluster.cli import app


def cliques(count, size):
    return nx.to_scipy_sparse_array(nx.ring_of_cliques(count, size), nodelist=range(count * size))


def modularity(matrix, labels, resolution=1.0):
    dense = matrix.toarray()
    null = np.outer(dense.sum(0), dense.sum(0)) / dense.sum()
    return ((dense - resolution * null) * (labels[:, None] == labels)).sum() / dense.sum()


def pieces(matrix, labels):
    edges = matrix.tocoo()
    edges.data = edges.data * (labels[edges.row] == labels[edges.col])
    edges.eliminate_zeros()
    return connected_components(edges)[0]


def random_matrix(seed, n, decades):
    rng = np.random.default_rng(seed)
    u = rng.integers(n, size=2 * n)
    v = (u + rng.geometric(0.2, 2 * n)) % n
    half = scipy.sparse.csr_array((10 ** (decades * rng.random(2 * n)), (u, v)), (n + 3, n + 3))
    half = scipy.sparse.triu(half + half.T, 1)
    return (half + half.T).tocsr()


@pytest.mark.parametrize("scale", [1e-150, 1.0, 1e150])
def test_each_clique_of_a_ring_is_a_community(backend, scale):
    found = communities(cliques(12, 6) * scale, backend=backend)
    assert adjusted_rand_score(found.labels, np.arange(72) // 6) == 1
    assert found.modularity == pytest.approx(15 / 16 - 1 / 12)


def test_karate_reaches_the_proven_optimum():
    club = nx.to_scipy_sparse_array(nx.karate_club_graph(), weight=None)
    assert communities(club).modularity == pytest.approx(0.41979, abs=2e-3)  # Brandes et al., 2008


@given(st.integers(0, 10**6), st.integers(5, 120), st.sampled_from([0, 2, 40]), st.floats(0.2, 4))
def test_communities_are_connected_and_as_good_as_networkx(seed, n, decades, resolution):
    matrix = random_matrix(seed, n, decades)
    found = communities(matrix, resolution, seed=seed)
    assert set(found.labels) == set(range(found.k))
    assert pieces(matrix, found.labels) == found.k
    assert np.all(np.diff(found.volumes) <= 1e-9 * found.volumes[0])
    assert found.modularity == pytest.approx(modularity(matrix, found.labels), abs=1e-9)
    sets = nx.community.louvain_communities(nx.Graph(matrix), resolution=resolution, seed=0)
    peer = gpucluster.score(matrix, sets).labels
    ours = modularity(matrix, found.labels, resolution)
    assert ours >= modularity(matrix, peer, resolution) - 0.03


def test_resolution_runs_from_components_to_single_vertices():
    matrix = random_matrix(1, 300, 1)
    assert adjusted_rand_score(communities(matrix, 0).labels, connected_components(matrix)[1]) == 1
    assert communities(matrix, 1e300).k == 303


@pytest.mark.parametrize("resolution", [-1, np.nan, np.inf, "1", True, None])
def test_a_bad_resolution_is_refused(resolution):
    with pytest.raises(InputError, match="resolution must be"):
        communities(cliques(3, 3), resolution)


def test_kept_loops_count_in_the_degrees():
    def pair(loop):
        return Graph.from_edges([0, 0, 1], [1, 0, 1], [1, loop, loop], self_loops="keep")

    # Joining gains 2/vol − 1/2, which is positive while the loops are under 1.
    assert (communities(pair(0.9)).k, communities(pair(1.1)).k) == (1, 2)


def test_a_component_of_tiny_weights_is_still_one_community():
    matrix = scipy.sparse.block_diag([cliques(4, 5), 1e-200 * cliques(3, 3)], "csr")
    assert sorted(communities(matrix).sizes) == [5, 5, 5, 5, 9]


@pytest.mark.parametrize("seed", range(3))
def test_planted_blocks_are_neither_merged_nor_split(seed):
    graph = generators.planted_blocks(10_000, 10, degree=16, mixing=0.2, seed=seed)
    assert np.ptp(communities(graph).sizes) < 10


def test_a_population_of_one_in_a_thousand_is_found():
    points = np.random.default_rng(0).normal(size=(20_000, 3))
    points[:20] = 0.3 * points[:20] + 6
    labels = communities(gpucluster.knn_graph(points, 15)).labels
    assert np.flatnonzero(labels == labels[0]).tolist() == list(range(20))


GRAPHS = {
    "mesh": lambda: generators.mesh(8_000),
    "hubs": lambda: generators.planted_blocks(6_000, 4, degree=10, mixing=0.3, exponent=2.1),
    "weights": lambda: random_matrix(2, 12_000, 12),
    "star": lambda: Graph.from_edges(np.zeros(3_000, int), np.arange(1, 3_001)),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_labels_are_the_same_on_every_backend_and_thread_count(gpu_backend, name):
    graph = GRAPHS[name]()
    expected = communities(graph, backend="numpy", threads=1)
    for options in ({"backend": "numpy", "threads": 3}, {"backend": gpu_backend}):
        found = communities(graph, **options)
        np.testing.assert_array_equal(found.labels, expected.labels)
        np.testing.assert_allclose(found.conductances, expected.conductances)


def test_the_summary_of_thousands_is_short_and_names_the_hubs():
    leaves = np.arange(4_000)
    hubs = np.where(leaves < 2_000, "big hub", np.char.add("hub", leaves.astype(str)))
    found = communities(Graph.from_edges(hubs, leaves.astype(str)))
    assert len(repr(found).splitlines()) < 22
    assert "2,000 of 1 to 9; 1 of 1,000 to 9,999" in repr(found)
    assert "  big hub, " in repr(found)
    assert "2,001 clusters" in repr(pickle.loads(pickle.dumps(found)))


def test_the_command(tmp_path):
    gpucluster.write_graph(cliques(30, 5), tmp_path / "g.csv")
    args = ["communities", str(tmp_path / "g.csv"), "--json", "-o", str(tmp_path / "out.csv")]
    report = json.loads(CliRunner().invoke(app, [*args, "--resolution", "3"]).stdout)
    assert (report["k"], report["resolution"]) == (30, 3)
    vertex, label = np.loadtxt(tmp_path / "out.csv", int, delimiter=",", skiprows=1).T
    assert adjusted_rand_score(label, vertex // 5) == 1


@pytest.mark.parametrize(("file", "leiden"), [("power.graph.gz", 0.9386), ("cora.cites", 0.8103)])
def test_public_graphs_come_near_igraphs_leiden(data_dir, file, leiden):
    graph = gpucluster.read_graph(data_dir / "graphs" / file).largest_component()
    assert communities(graph).modularity > leiden - 0.005
