"""Graphs without a clear split, and many clusters."""

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import triu

from gpucluster import Graph, communities, read_graph, score, spectral_clustering
from tests.clusters import uneven


@pytest.mark.parametrize("k", [2, 8])
def test_a_small_world_is_split_as_well_as_by_equal_arcs(k):
    graph = nx.to_scipy_sparse_array(nx.watts_strogatz_graph(20_000, 6, 0.1, seed=1))
    arcs = score(graph, np.arange(20_000) * k // 20_000)
    found = spectral_clustering(graph, k)
    assert found.modularity > 0.95 * arcs.modularity


def test_widely_spread_weights_give_clusters_that_only_light_edges_leave():
    rng = np.random.default_rng(0)
    u, v = rng.integers(30_000, size=(2, 90_000))
    graph = Graph.from_edges(u, v, 10 ** rng.uniform(-6, 6, len(u))).largest_component()
    found = spectral_clustering(graph, 8)
    assert found.normalized_cut < 2 * 0.048  # pymetis 2025.2 reaches 0.048
    assert found.volumes.max() < 0.6 * found.volumes.sum()


@pytest.mark.parametrize("hubs", [False, True])
def test_a_true_small_cluster_stays_small(hubs):
    rng, n, small = np.random.default_rng(0), 15_000, 120
    odds = rng.pareto(1.7, n) + 0.2 if hubs else np.ones(n)

    def pairs(size, count):
        return rng.choice(size, (2, count), p=odds[:size] / odds[:size].sum())

    graph = Graph.from_edges(*np.hstack([pairs(n, 5 * n), pairs(small, 40 * small)]))
    found = spectral_clustering(graph, 2)
    assert np.mean(found.labels[graph.names < small] == 1) > 0.9
    assert found.sizes[1] < 2 * small


@pytest.mark.parametrize(("k", "seed"), [(25, 0), (60, 1), (120, 2), (200, 3)])
def test_no_block_is_lost_among_many_of_lognormal_sizes(k, seed):
    rng = np.random.default_rng(seed)
    graph, truth = uneven.blocks(rng, np.maximum(60 * rng.lognormal(0, 1, k), 30).astype(int))
    assert uneven.recovered(truth, spectral_clustering(graph, k).labels)


def test_coauthors_in_as_many_clusters_as_communities_are_connected_and_as_modular(data_dir):
    graph = read_graph(next((data_dir / "graphs").glob("com-dblp*")))
    groups = communities(graph)
    found = spectral_clustering(graph, groups.k)
    assert found.modularity > groups.modularity - 0.05
    u, v = graph.to_scipy().nonzero()
    inner = found.labels[u] == found.labels[v]
    assert Graph.from_edges(u[inner], v[inner]).components.count == groups.k


def test_coauthors_are_split_about_as_well_as_by_metis(data_dir):
    """With degrees as vertex weights, pymetis 2025.2 reaches a modularity of 0.755."""
    graph = read_graph(next((data_dir / "graphs").glob("com-dblp*")))
    assert spectral_clustering(graph, 8).modularity > 0.73


@pytest.mark.parametrize("draw", [lambda r, n: r.zipf(2, n), lambda r, n: r.lognormal(0, 3, n)])
def test_citations_with_a_few_huge_weights_do_not_end_in_one_cluster(data_dir, draw):
    upper = triu(read_graph(data_dir / "graphs" / "cora.cites").largest_component().to_scipy())
    graph = Graph.from_edges(*upper.coords, draw(np.random.default_rng(1), upper.nnz))
    assert spectral_clustering(graph, 4).sizes.max() < 0.75 * graph.n_vertices
