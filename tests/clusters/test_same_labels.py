"""Labels do not depend on the backend or on the number of threads."""

import functools

import numpy as np
import pytest
import scipy.sparse as sp

from gpucluster import as_graph, generators, spectral_clustering


def weighted_mesh():
    upper = sp.triu(generators.mesh(30_000).to_scipy())
    upper.data = 10 ** np.random.default_rng(0).uniform(-6, 0, upper.nnz)
    return upper + upper.T


def two_meshes():
    return sp.block_diag([generators.mesh(n).to_scipy() for n in (22_000, 5_000, 10)])


GRAPHS = {
    "mesh": lambda: generators.mesh(70_000),
    "lattice": lambda: generators.grid(30, 30, 30, shuffle=True),
    "roads": lambda: generators.roads(40_000),
    "weighted mesh": weighted_mesh,
    "two meshes": two_meshes,
    "planted": lambda: generators.planted_blocks(24_000, 7, degree=12, mixing=0.3),
    "power-law": lambda: generators.planted_blocks(24_000, 7, degree=12, mixing=0.1, exponent=2.5),
    "small social": lambda: generators.planted_blocks(2_000, 4, degree=5, exponent=2.3),
}


@functools.cache
def on_cpu(kind):
    graph = as_graph(GRAPHS[kind]())
    return graph, spectral_clustering(graph, 7, backend="numpy", threads=1)


@pytest.mark.parametrize("kind", GRAPHS)
def test_the_backends_give_the_same_labels(gpu_backend, kind):
    graph, expected = on_cpu(kind)
    result = spectral_clustering(graph, 7, backend=gpu_backend)
    assert result.backend == "cupy"
    assert np.array_equal(result.labels, expected.labels)
    assert np.array_equal(result.eigenvalues, expected.eigenvalues)


@pytest.mark.parametrize("k", [10, 64])
def test_the_backends_agree_on_more_clusters_than_there_are(gpu_backend, monkeypatch, k):
    """With the host's share lowered, a small graph is embedded and refined on the device."""
    monkeypatch.setattr("gpucluster.clusters.levels.HOST_VERTICES", 1_000)
    graph = generators.planted_blocks(1_500, 7, degree=8, mixing=0.3, exponent=2.5)
    expected = spectral_clustering(graph, k, backend="numpy").labels
    assert np.array_equal(spectral_clustering(graph, k, backend=gpu_backend).labels, expected)


@pytest.mark.parametrize("kind", ["mesh", "power-law"])
def test_threads_change_nothing(kind):
    graph, expected = on_cpu(kind)
    result = spectral_clustering(graph, 7, backend="numpy", threads=3)
    assert np.array_equal(result.labels, expected.labels)


def test_labels_stay_where_the_graph_is(device):
    result = spectral_clustering(generators.ring_of_cliques(6).on(device), 6)
    assert type(result.labels) is type(device.asarray([0]))
    assert device.to_host(result.labels).tolist() == (np.arange(30) // 5).tolist()


def test_the_backends_agree_where_some_vertices_are_faint(gpu_backend, monkeypatch):
    monkeypatch.setattr("gpucluster.clusters.levels.HOST_VERTICES", 100)
    scale = sp.diags_array(np.where(np.arange(280) < 12, 1e-30, 1.0))
    graph = scale @ generators.planted_blocks(280, 4, mixing=0.05).to_scipy() @ scale
    labels = spectral_clustering(graph, 4, backend=gpu_backend).labels
    assert len(set(zip(labels, np.arange(280) % 4, strict=True))) == 4
    assert np.array_equal(labels, spectral_clustering(graph, 4, backend="numpy").labels)
