"""The refiners and the merging of parts, on labels that were spoilt on purpose."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpucluster import Graph, as_graph, generators, score
from gpucluster.clusters.levels import WalkLevel
from gpucluster.clusters.quotient import Quotient, connected_clusters
from gpucluster.clusters.refinement import cycle, propagate, refine
from gpucluster.multilevel.localized import localized_fm


def spoilt(graph, labels):
    walk = WalkLevel.of(graph.adjacency, graph.degree, False, seed=0)
    return walk, walk.parts(np.asarray(labels), int(np.max(labels)) + 1)


def test_fm_straightens_a_jagged_boundary(kernel_mode):
    x, y = np.divmod(np.arange(300), 10)
    _, jagged = spoilt(generators.grid(30, 10), x + y % 3 > 14)
    assert (
        np.ptp(
            localized_fm(jagged, 0.0, jagged.loads / 2, 1e9, 0).labels.reshape(30, 10), axis=1
        ).max()
        == 0
    )


def test_a_fragment_joins_the_cluster_around_it():
    truth = np.arange(200) >= 100
    mended = connected_clusters(*spoilt(generators.grid(200), truth | (np.arange(200) < 3)))
    assert mended.labels.tolist() == truth.tolist()


@pytest.mark.parametrize("refiner", [propagate, refine])
def test_moves_restore_planted_blocks(refiner):
    rng, truth = np.random.default_rng(0), np.arange(2000) % 4
    labels = np.where(rng.random(2000) < 0.5, truth, rng.permutation(truth))
    assert np.array_equal(
        refiner(spoilt(generators.planted_blocks(2000, 4), labels)[1], 0).labels, truth
    )


def test_a_faint_vertex_follows_its_heaviest_edges():
    weights, truth = np.zeros((31, 31)), np.arange(31) >= 20
    weights[:30, :30] = truth[:30] == truth[:30, None]
    weights[:30, 30] = np.where(truth[:30], 1e-60, 1e-80)
    _, start = spoilt(as_graph(np.triu(weights, 1)), truth & (np.arange(31) < 30))
    assert propagate(start, 0).labels.tolist() == truth.tolist()


def test_a_v_cycle_moves_whole_cliques_where_no_single_vertex_would():
    rng, count, size = np.random.default_rng(0), 400, 6
    i, j = np.triu_indices(size, 1)
    firsts, half = size * np.arange(count)[:, None], count * size // 2
    u = np.arange(2 * half)
    v = u // half * half + rng.integers(half, size=len(u))
    graph = Graph.from_edges(
        np.r_[(firsts + i).ravel(), u, 0], np.r_[(firsts + j).ravel(), v, half]
    )
    _, start = spoilt(graph, (u // half) ^ (u // size % 5 == 0))
    assert np.mean(propagate(start, 0).labels == u // half) < 0.85
    assert np.mean(cycle(start, 0).labels == u // half) > 0.99


@given(st.integers(0, 2**32), st.integers(2, 6), st.sampled_from([0, 2, 25]))
def test_no_cluster_is_emptied_and_merged_sets_keep_their_measures(seed, k, orders):
    rng = np.random.default_rng(seed)
    edges = (rng.random((16, 16)) < 0.2) | np.eye(16, k=1, dtype=bool)
    graph = as_graph(np.triu(edges * 0.1 ** (orders * rng.random((16, 16))), 1))
    walk, start = spoilt(graph, rng.permutation(np.arange(16) % k))
    for refiner in (propagate, refine):
        assert set(refiner(start, seed).labels) == set(range(k))
    congestion = rng.choice([0, 1, 5]) / walk.level.total_weight
    searched = localized_fm(start, congestion, start.loads / 2, 1e9, seed)
    after, before = (
        p.cut + congestion * np.sum((1.0 * p.loads) ** 2) / 2 for p in (searched, start)
    )
    assert np.all(searched.loads >= start.loads / 2) and after <= before * (1 + 1e-12)

    sets = Quotient(walk, start)
    sets.absorb(sets.leakiest())
    measured = score(graph, sets.partition().labels)
    assert sets.sizes[sets.alive].tolist() == measured.sizes.tolist()
    assert sets.conductances.sum() == pytest.approx(measured.normalized_cut, rel=1e-6, abs=0)
