"""hierarchy() against SciPy's reading of its linkage, and Paris by brute force."""

import json
import pickle

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy as scipy_tree
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

import gpucluster
from gpucluster import Graph, InputError, communities, generators, hierarchy
from gpucluster.cli import app
from gpucluster.clusters.paris import paris
from gpucluster.multilevel import Partition, finest_level
from tests.clusters.test_communities import cliques, random_matrix


@given(st.integers(0, 10**6), st.integers(3, 40))
def test_paris_always_joins_the_nearest_two(seed, n):
    weights = np.triu(np.random.default_rng(seed).random((n, n)) ** 4 + 1e-3, 1)
    weights += weights.T
    linkage, _ = paris(Partition.whole(finest_level(gpucluster.as_graph(weights))))
    for height in linkage[:, 2]:
        volumes = weights.sum(axis=1)
        distance = np.outer(volumes, volumes) / weights.clip(1e-30) / volumes.sum()
        np.fill_diagonal(distance, np.inf)
        assert height == pytest.approx(distance.min())
        a, b = np.unravel_index(distance.argmin(), distance.shape)
        joining = np.eye(len(weights))
        joining[a, b] = 1
        weights = np.delete(joining, b, 0) @ weights @ np.delete(joining, b, 0).T


@given(st.integers(0, 10**6), st.integers(5, 200), st.sampled_from([0, 3, 40]))
def test_scipy_cuts_the_linkage_into_the_same_clusters(seed, n, decades):
    matrix = random_matrix(seed, n, decades)
    tree = hierarchy(matrix, seed=seed)
    assert scipy_tree.is_valid_linkage(tree.linkage) and np.isfinite(tree.linkage).all()
    assert np.all(np.diff(tree.linkage[:, 2]) > 0)
    assert tree.n_leaves == tree.linkage[-1, 3] == n + 3
    for k in (1, 2, n // 2, n):
        found = tree.clusters(k)
        expected = scipy_tree.fcluster(tree.linkage, k, "maxclust")[tree.leaves]
        assert found.k == k and adjusted_rand_score(found.labels, expected) == 1
        scored = gpucluster.score(matrix, found.labels)
        np.testing.assert_allclose(found.conductances, scored.conductances)
        np.testing.assert_array_equal(found.sizes, scored.sizes)
    assert adjusted_rand_score(tree.at(0).labels, connected_components(matrix)[1]) == 1
    assert tree.at(1).modularity >= communities(matrix, seed=seed).modularity - 1e-9


@pytest.mark.parametrize("hubs", [1, 2])
def test_hubs_take_their_many_neighbours_in_batches_at_true_heights(monkeypatch, hubs):
    monkeypatch.setattr("gpucluster.clusters.paris.LONG_ROW", 20)
    weights = np.zeros((300, 300))
    weights[:hubs, hubs:] = 1
    weights[np.arange(2, 300, 2), np.arange(3, 300, 2)] = np.random.default_rng(0).uniform(
        2, 9, 149
    )
    weights += weights.T
    linkage, joined = paris(Partition.whole(finest_level(gpucluster.as_graph(weights))))
    assert joined == 299 and scipy_tree.is_valid_linkage(linkage)
    members = [[i] for i in range(300)]
    for a, b, height, _ in linkage:
        a, b = members[int(a)], members[int(b)]
        distance = weights[a].sum() * weights[b].sum() / weights[a][:, b].sum() / weights.sum()
        assert height == pytest.approx(distance, rel=0.06)
        members.append(a + b)


GRAPHS = {
    "mesh": lambda: generators.mesh(12_000),
    "star": lambda: Graph.from_edges(np.zeros(30_000, int), np.arange(1, 30_001)),
    "mostly isolated": lambda: scipy.sparse.block_diag(
        [random_matrix(0, 5_000, 2), scipy.sparse.csr_array((50_000, 50_000))], "csr"
    ),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_large_graph_is_contracted_alike_on_every_backend(gpu_backend, name):
    graph = gpucluster.as_graph(GRAPHS[name]())
    tree, other = hierarchy(graph, backend="numpy"), hierarchy(graph, backend=gpu_backend)
    assert 1_000 <= tree.n_leaves == len(set(tree.leaves)) < graph.n_vertices
    np.testing.assert_array_equal(tree.leaves, other.leaves)
    np.testing.assert_array_equal(tree.linkage, other.linkage)
    assert tree.at(1).modularity >= communities(graph).modularity - 1e-9
    fine = pickle.loads(pickle.dumps(tree)).clusters(500)
    assert fine.normalized_cut == pytest.approx(gpucluster.score(graph, fine.labels).normalized_cut)


@pytest.mark.parametrize("k", [0, 10, 2.0, True])
def test_an_impossible_k_is_refused(k):
    with pytest.raises(InputError, match="from 1 to the 9 finest groups"):
        hierarchy(cliques(3, 3)).clusters(k)


def test_the_command_writes_a_column_for_each_k(tmp_path):
    gpucluster.write_graph(cliques(8, 5), tmp_path / "g.csv")
    args = ["hierarchy", str(tmp_path / "g.csv"), "-o", str(tmp_path / "out.csv")]
    assert CliRunner().invoke(app, args).exit_code == 2
    report = json.loads(CliRunner().invoke(app, [*args, "-k", "8", "-k", "2", "--json"]).stdout)
    assert [level["k"] for level in report["clusterings"]] == [8, 2]
    table = np.genfromtxt(tmp_path / "out.csv", int, delimiter=",", names=True)
    assert adjusted_rand_score(table["k8"], table["vertex"] // 5) == 1
    assert len(set(zip(table["k8"], table["k2"], strict=True))) == 8
    assert "8 clusters of 40" in CliRunner().invoke(app, [*args, "-k", "8"]).stdout
