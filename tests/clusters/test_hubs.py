"""Around a hub, k clusters give no GPU thread its row, and do not merge its leaves on the host."""

import numpy as np
import pytest

from gpucluster import Graph, as_graph, spectral_clustering
from gpucluster.backend import PIECE
from gpucluster.clusters import quotient
from gpucluster.clusters.levels import WalkLevel
from gpucluster.graph.matrices import _check_rows, entry_rows
from gpucluster.multilevel import Partition

HUBS, N = 3, 6_000


def stars(faintest=1.0):
    """Vertex i hangs on the hub i % HUBS, and the hubs form a path."""
    leaves = np.arange(1, N)
    hubs = np.where(leaves < HUBS, leaves - 1, leaves % HUBS)
    return Graph.from_edges(hubs, leaves, np.where(leaves < N - 1, 1.0, faintest))


@pytest.fixture
def walk(device, monkeypatch):
    monkeypatch.setattr("gpucluster.clusters.levels.HOST_VERTICES", 0)
    graph = stars().on(device)
    return WalkLevel.of(graph.adjacency, graph.degree, False, 0)


def test_stray_leaves_join_their_hubs(walk, device):
    labels = np.r_[np.arange(HUBS), np.random.default_rng(0).integers(HUBS, size=N - HUBS)]
    found = quotient.connected_clusters(walk, walk.parts(labels, HUBS))
    assert device.to_host(found.labels).tolist() == (np.arange(N) % HUBS).tolist()


def test_the_smallest_parts_merge_into_their_hubs(walk, device):
    found = quotient.merged(walk, Partition.singletons(walk.level), HUBS, smallest_first=True)
    assert device.to_host(found.labels).tolist() == (np.arange(N) % HUBS).tolist()


def test_no_thread_gets_a_hub(emulated, monkeypatch):
    monkeypatch.setattr("gpucluster.clusters.levels.HOST_VERTICES", 0)
    graph = as_graph(stars(faintest=1e-12))
    rows = graph.on(emulated).adjacency
    assert _check_rows(rows) == _check_rows(graph.adjacency)
    owners = emulated.to_host(entry_rows(rows.indptr, rows.n_entries))
    assert np.array_equal(owners, graph.to_scipy().tocoo().row)
    found = spectral_clustering(graph, HUBS, backend="cupy")
    assert np.array_equal(found.labels, found.labels[np.arange(N) % HUBS])
    assert {"_scale_edges", "_check_row"} <= set(emulated.meter.longest_loops)
    assert max(emulated.meter.longest_loops.values()) <= PIECE


def test_many_eigenvectors_of_a_hub_are_solved_on_a_small_level():
    found = spectral_clustering(stars(), 40)
    assert found.embedded_vertices < N / 4
    assert np.count_nonzero(found.sizes == 1) == 40 - HUBS
