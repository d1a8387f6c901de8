"""The two refiners, on labels that were spoilt on purpose."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpucluster import as_graph, generators, score
from gpucluster.clusters.fragments import without_fragments
from gpucluster.clusters.levels import Level
from gpucluster.clusters.search import search
from gpucluster.clusters.votes import Model, vote
from gpucluster.graph.layout import plain_layout


def level_of(graph):
    return Level.of(plain_layout(graph), seed=0)


def test_a_search_straightens_a_jagged_boundary(device, kernel_mode):
    x, y = np.divmod(np.arange(300), 10)
    jagged = device.asarray((x + y % 3 > 14).astype(np.int32))
    labels, sums = search(level_of(generators.grid(30, 10).on(device)), jagged, 2)
    assert sums.cuts.tolist() == [10, 10]
    assert np.ptp(device.to_host(labels).reshape(30, 10), axis=1).max() == 0


def test_a_fragment_joins_the_cluster_around_it(device):
    truth = (np.arange(200) >= 100).astype(np.int32)
    spoilt = truth.copy()
    spoilt[:3] = 1
    mended = without_fragments(level_of(generators.grid(200).on(device)), device.asarray(spoilt), 2)
    assert device.to_host(mended).tolist() == truth.tolist()


def test_votes_restore_planted_blocks(device):
    rng, truth = np.random.default_rng(0), np.arange(2000, dtype=np.int32) % 4
    spoilt = np.where(rng.random(2000) < 0.5, truth, rng.permutation(truth))
    level = level_of(generators.planted_blocks(2000, 4).on(device))
    labels, _ = vote(level, device.asarray(spoilt), 4)
    assert np.array_equal(device.to_host(labels), truth)


@given(st.integers(0, 2**32), st.integers(2, 6), st.sampled_from([0, 2, 25]))
def test_refiners_never_lose_or_empty_a_cluster(seed, k, orders):
    rng = np.random.default_rng(seed)
    edges = (rng.random((16, 16)) < 0.2) | np.eye(16, k=1, dtype=bool)
    graph = as_graph(np.triu(edges * 0.1 ** (orders * rng.random((16, 16))), 1))
    level, start = level_of(graph), rng.permutation(np.arange(16, dtype=np.int32) % k)
    before = level.totals(start, k)

    labels, sums = search(level, start, k)
    assert sums.sizes.all()
    assert sums.normalized_cut == pytest.approx(score(graph, labels).normalized_cut, rel=1e-6)
    assert sums.normalized_cut <= before.normalized_cut

    labels, sums = vote(level, start, k)
    assert np.array_equal(sums.sizes, np.bincount(labels)) and sums.sizes.all()
    entries = level.matrix.n_entries
    assert Model.of(sums, entries).likelihood >= Model.of(before, entries).likelihood
