"""Clusters of very different sizes and weights, and how k is chosen and limited."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from gpucluster import InputError, as_graph, generators, knn_graph, read_graph, spectral_clustering
from tests import cases
from tests.clusters import uneven


def drawn(kind, seed, total):
    rng = np.random.default_rng(seed)
    return kind(rng, uneven.draw_sizes(rng, total))


def name(kind):
    return kind.__name__


@pytest.mark.parametrize("kind", [*uneven.SPARSE, *uneven.DENSE], ids=name)
def test_uneven_clusters_are_recovered(kind):
    totals = np.geomspace(500, 6000 if kind in uneven.SPARSE else 900, 10)
    right = []
    for seed, total in enumerate(totals):
        graph, truth = drawn(kind, seed, total)
        k = int(truth.max()) + 1
        assert uneven.recovered(truth, spectral_clustering(graph, k).labels), seed
        found = spectral_clustering(graph, "auto")
        right.append(found.k == k and uneven.recovered(truth, found.labels))
    assert np.mean(right) >= 0.9


@pytest.mark.parametrize(
    ("kind", "seed"), [(uneven.blocks, 0), *((uneven.cliques_on_a_core, s) for s in (0, 303, 304))]
)
def test_uneven_clusters_are_recovered_among_50_000_vertices(kind, seed):
    graph, truth = drawn(kind, seed, 50_000)
    assert uneven.recovered(truth, spectral_clustering(graph, int(truth.max()) + 1).labels)


@pytest.mark.parametrize("kind", [uneven.blocks, uneven.kernel, uneven.speakers], ids=name)
def test_the_backends_agree_on_uneven_clusters(gpu_backend, monkeypatch, kind):
    monkeypatch.setattr("gpucluster.clusters.levels.HOST_VERTICES", 100)  # to stay on the device
    graph, truth = drawn(kind, 11, 250)
    for k in (2, int(truth.max()) + 2, "auto"):
        expected = spectral_clustering(graph, k, backend="numpy").labels
        assert np.array_equal(spectral_clustering(graph, k, backend=gpu_backend).labels, expected)


@pytest.mark.parametrize("kind", [uneven.blocks, uneven.speakers], ids=name)
@pytest.mark.parametrize("k", [2, 3, 4, 6, 9])
def test_clear_clusters_are_merged_whole_or_split_within(kind, k):
    graph, truth = kind(np.random.default_rng(k), np.array([400, 200, 100, 40, 30]))
    labels = spectral_clustering(graph, k).labels
    assert len(set(labels)) == k
    assert len(set(zip(truth, labels, strict=True))) == max(k, 5)


def lineages():
    """Three far groups, each of two near ones."""
    weights = np.kron(np.eye(6), np.ones((12, 12)))
    weights += 0.01 * np.kron(np.eye(3), np.ones((24, 24))) + 1e-5
    return as_graph(weights)


def test_auto_takes_the_finest_clear_level_and_lists_the_others():
    found = spectral_clustering(lineages(), "auto")
    assert (found.k, found.eigengap.levels.tolist()) == (6, [3, 6])
    assert "3 clear clusters: at most 0.0043% of" in repr(found)
    assert "6 clear clusters: at most 1.1% of" in repr(found)
    assert found.to_dict()["eigengap"]["levels"] == [3, 6]


def test_the_strength_is_the_next_eigenvalue_over_the_worst_conductance():
    graph = generators.ring_of_cliques(6)
    weights = graph.to_scipy().toarray()
    values = 1 - scipy.linalg.eigvalsh(weights, np.diag(weights.sum(axis=1)))[::-1]
    evidence = spectral_clustering(graph, "auto").eigengap
    assert evidence.strengths[evidence.candidates == 6] == pytest.approx(values[6] * 11 / 2.5)


@pytest.mark.parametrize(
    ("limits", "k", "clear"),
    [
        ({"max_k": 5}, 3, True),
        ({"min_k": 4}, 6, True),
        ({"min_size": 13}, 3, True),
        ({"min_k": 4, "max_k": 4}, 4, False),
        ({"min_k": 8}, 8, False),
        ({"max_k": 1}, 1, False),
    ],
)
def test_auto_keeps_to_its_limits(limits, k, clear):
    found = spectral_clustering(lineages(), "auto", **limits)
    assert (found.k, found.eigengap.k, found.eigengap.clear) == (k, k, clear)


def test_limits_apply_to_components_too():
    graph = cases.apart(*[np.ones((12, 12))] * 5, np.ones((3, 3)), np.ones((40, 40)))
    assert spectral_clustering(graph, "auto").k == 6
    assert spectral_clustering(graph, "auto", min_size=3).k == 7
    assert spectral_clustering(graph, "auto", min_size=13).sizes.tolist() == [40]
    assert spectral_clustering(graph, "auto", min_k=8).k == 8
    found = spectral_clustering(graph, "auto", max_k=4)
    assert (found.k, found.cut_weight, found.eigengap.clear) == (4, 0, False)


@pytest.mark.parametrize("seed", range(6))
def test_no_cluster_is_smaller_than_min_size_or_in_pieces(seed):
    rng = np.random.default_rng(seed)
    graph, _ = uneven.SPARSE[seed % 2](rng, np.array([600, 100, 30, 30]))
    found = spectral_clustering(graph, 4, min_size=int(least := rng.integers(40, 110)))
    assert found.k == 4 and found.sizes.min() >= least
    for mask in found.labels == np.arange(4)[:, None]:
        assert connected_components(graph.to_scipy()[mask][:, mask])[0] == 1


@given(st.integers(0, 2**32), st.integers(2, 9))
def test_min_size_holds_or_is_refused_whatever_the_weights(seed, k):
    upper = scipy.sparse.triu(generators.mesh(40).to_scipy())
    upper.data = 10 ** np.random.default_rng(seed).uniform(-12, 0, upper.nnz)
    try:
        found = spectral_clustering(upper + upper.T, k, min_size=3)
    except InputError as error:
        assert "Lower min_size" in str(error)
    else:
        assert found.k == k and found.sizes.min() >= 3


@pytest.mark.parametrize(
    ("k", "limits", "message"),
    [
        ("auto", {"min_k": 0}, "min_k must be a whole number"),
        ("auto", {"max_k": 2.5}, "max_k must be a whole number"),
        (2, {"min_size": True}, "min_size must be a whole number"),
        ("auto", {"min_k": 5, "max_k": 4}, "more than max_k"),
        (2, {"max_k": 4}, "needs k to be 'auto'"),
        ("auto", {"min_k": 73}, "73 clusters need"),
        (4, {"min_size": 20}, "room for 3 clusters of at least 20"),
        ("auto", {"min_size": 100}, "room for 0 clusters"),
    ],
)
def test_bad_limits_are_refused(k, limits, message):
    with pytest.raises(InputError, match=message):
        spectral_clustering(lineages(), k, **limits)


def one_speaker():
    return (1 + uneven.cosines(np.random.default_rng(0), np.array([400]))[0]) / 2


@pytest.mark.parametrize("build", [lambda: np.ones((20, 20)), one_speaker])
def test_a_graph_without_structure_is_one_cluster(build):
    found = spectral_clustering(build(), "auto")
    assert (found.k, found.eigengap.clear) == (1, False)


@pytest.mark.parametrize(
    "build",
    [
        lambda: knn_graph(np.random.default_rng(0).normal(size=(1500, 10)), 15),
        lambda: generators.grid(5, 5, 5, 5),
        lambda: generators.grid(*[2] * 8),
    ],
    ids=["Gaussian", "4-D grid", "hypercube"],
)
def test_a_gap_in_the_eigenvalues_alone_is_not_clear(build):
    found = spectral_clustering(build(), "auto")
    assert len(found.eigengap.levels) == 0
    assert found.k == 1 or "communities" in repr(found)


def test_auto_looks_further_while_it_sees_clusters():
    rng = np.random.default_rng(0)
    graph, truth = uneven.blocks(rng, rng.integers(30, 120, 50))
    found = spectral_clustering(graph, "auto")
    assert found.k == 50 and uneven.recovered(truth, found.labels)


@pytest.mark.parametrize("file", ["cora.cites", "ca-GrQc.txt.gz"])
@pytest.mark.parametrize("k", [2, 7, "auto"])
def test_a_social_graph_spends_its_k_on_its_giant_component(data_dir, file, k):
    graph = read_graph(data_dir / "graphs" / file)
    found = spectral_clustering(graph, k)
    assert np.array_equal(found.labels >= 0, graph.components.largest)
    assert found.modularity > 0.3
