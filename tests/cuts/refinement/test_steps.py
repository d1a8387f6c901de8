"""Each step of refinement, against dense arithmetic and brute force."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from gpucluster import Graph, as_graph, generators
from gpucluster.cuts.refinement.band import band_around
from gpucluster.cuts.refinement.bridges import best_bridge
from gpucluster.cuts.refinement.corridor import flow_side
from gpucluster.cuts.refinement.flow import least_cut
from gpucluster.cuts.refinement.levels import Level, coarsen
from gpucluster.cuts.refinement.moves import moved
from gpucluster.cuts.refinement.overlay import best_union, overlaid
from gpucluster.cuts.refinement.search import refined
from gpucluster.cuts.refinement.split import Bounds, split_of

SEEDS = st.integers(0, 2**32)


def level_of(graph, fixed=()):
    n = graph.n_vertices
    return Level(graph.adjacency, graph.degree, np.ones(n), np.isin(np.arange(n), fixed))


def random_level(rng, n, fixed=(), degree=4):
    upper = np.triu(rng.random((n, n)) < degree / n, 1) | np.eye(n, k=1, dtype=bool)
    upper = upper * rng.integers(1, 9, (n, n))
    return level_of(as_graph(upper + upper.T), fixed)


def dense(level):
    indptr, indices, weights = level.matrix
    out = np.zeros((level.n, level.n))
    np.add.at(out, (np.repeat(np.arange(level.n), np.diff(indptr)), indices), weights)
    return out


def assert_quotient(coarse, fine, parent):
    members = np.eye(coarse.n)[parent]
    expected = members.T @ dense(fine) @ members
    assert dense(coarse) == pytest.approx(expected - np.diag(np.diag(expected)))
    assert coarse.volume == pytest.approx(fine.volume @ members)
    assert coarse.load == pytest.approx(fine.load @ members)


@given(SEEDS, st.sampled_from([0.0, 0.05, 0.3]))
def test_the_flow_gives_the_least_cut(kernel_mode, seed, pull):
    rng = np.random.default_rng(seed)
    level, side = random_level(rng, 12, fixed=[0, 1, 2]), np.arange(12) < 1
    sides = np.array([(1, 0, 0, *rest) for rest in itertools.product([0, 1], repeat=9)])

    def objective(sides):
        return np.sum(sides @ dense(level) * (1 - sides), axis=-1) - pull * sides @ level.volume

    found = least_cut(level, side, pull)
    assert found[:3].tolist() == [True, False, False]
    assert objective(found.astype(int)) == pytest.approx(objective(sides).min())


@given(SEEDS, st.integers(1, 3), st.sampled_from([0, 10**6]))
def test_coarse_levels_are_quotients_that_respect_the_labels(monkeypatch, seed, rounds, bulky):
    monkeypatch.setattr("gpucluster.cuts.refinement.levels.BULKY", bulky)
    rng = np.random.default_rng(seed)
    level, labels = random_level(rng, 80, fixed=[3, 4]), np.arange(80) // 30
    largest = level.volume.sum() / 6
    levels, parents, last = coarsen(level, labels, largest=largest, seed=seed, rounds=rounds)
    assert levels[-1].n < 50
    ancestor = np.arange(80)
    for fine, coarse, parent in zip(levels, levels[1:], parents, strict=False):
        assert_quotient(coarse, fine, parent)
        ancestor = parent[ancestor]
    assert np.array_equal(last[ancestor], labels)
    assert np.array_equal(levels[-1].fixed[ancestor], level.fixed)
    assert levels[-1].volume.max() <= largest * (1 + 1e-12)


@pytest.mark.parametrize("entries", [0, 900, 10**6])
def test_a_band_is_the_graph_with_the_rest_of_each_part_merged(kernel_mode, entries):
    level, labels = level_of(generators.grid(60, 6)), np.arange(360) // 120
    boundary = np.flatnonzero(np.isin(np.arange(360) // 6, [19, 39]))
    totals = (np.bincount(labels, values) for values in (level.volume, level.load))
    band = band_around(level, labels, boundary, entries, *totals)
    parent = labels.copy()
    parent[band.rows] = 3 + np.arange(len(band.rows))
    assert_quotient(band.level, level, parent)
    assert np.array_equal(band.labels[parent], labels)
    assert np.diff(level.matrix.indptr)[band.rows].sum() <= max(entries, 44)


@given(SEEDS)
def test_moves_meet_the_bounds_and_leave_fixed_vertices(seed):
    rng = np.random.default_rng(seed)
    level, side = random_level(rng, 60, fixed=[0, 59]), np.arange(60) < rng.integers(1, 59)
    side = moved(level, side, Bounds(20, 25))
    assert 20 <= side.sum() <= 25
    assert (side[0], side[59]) == (True, False)
    before = split_of(level, side).conductance
    side = moved(level, side, Bounds(20, 25))
    assert split_of(level, side).conductance <= before


@given(SEEDS)
def test_the_best_bridge_is_the_best_edge_whose_loss_splits_the_graph(kernel_mode, seed):
    level = random_level(np.random.default_rng(seed), 30, degree=0.5)
    weights, least = dense(level), np.inf
    for u, v in np.argwhere(np.triu(weights)):
        rest = weights.copy()
        rest[u, v] = rest[v, u] = 0
        count, labels = connected_components(rest)
        if count > 1:
            least = min(least, weights[u, v] / np.bincount(labels, level.volume).min())
    conductance, side = best_bridge(level.matrix, level.volume, np.arange(30))
    assert conductance == pytest.approx(least)
    assert split_of(level, side).conductance == pytest.approx(least)


def test_a_flow_keeps_within_bounds_that_rule_out_the_least_cut():
    """The strip has a neck of one edge after column 20, and one of two edges after column 27."""
    matrix = generators.grid(60, 6).to_scipy().tolil()
    for vertex in [*range(120, 125), *range(162, 166)]:
        matrix[vertex, vertex + 6] = matrix[vertex + 6, vertex] = 0
    level, side = level_of(as_graph(matrix.tocsr())), np.arange(360) < 200
    split = split_of(level, side)
    band = band_around(level, side, split.boundary, 900, split.volumes, split.loads)
    for bounds, weight in [(Bounds(), 1), (Bounds(150, 210), 2)]:
        assert split_of(band.level, flow_side(band.level, band.labels, bounds)).weight == weight


def test_an_overlay_finds_a_union_of_blocks_that_no_given_cut_is():
    level, block = level_of(generators.ring_of_cliques(8, 6)), np.arange(48) // 6
    sides = [np.isin(block, chosen) for chosen in ([1, 3, 5, 7], [2, 3, 6, 7], [0, 2, 3, 5])]
    union = best_union(level.matrix, level.volume, level.load, overlaid(sides), Bounds())
    found = split_of(level, union)
    assert (found.weight, found.side.sum()) == (2, 24)


def test_a_pinned_side_grows_to_its_cluster_within_a_limit():
    level = level_of(generators.ring_of_cliques(20, 6), fixed=[8])
    found = refined(level, [np.arange(120) == 8], Bounds(high=9))
    assert np.flatnonzero(found.side).tolist() == list(range(6, 12))
    assert found.conductance == pytest.approx(2 / 32)


def test_the_leaves_of_a_hub_merge_with_their_own_side():
    n = 5000
    level, side = (
        level_of(Graph.from_edges(np.zeros(n, int), np.arange(1, n + 1))),
        np.arange(n + 1) > n // 3,
    )
    levels, parents, labels = coarsen(level, side, largest=n / 7, seed=0)
    assert levels[-1].n < n / 2
    for parent in reversed(parents):
        labels = labels[parent]
    assert (labels == side).all()


def test_moves_keep_a_cut_of_denormal_edges(kernel_mode):
    weights = np.where(np.arange(19) == 9, 1e-310, 1.0)
    level = level_of(Graph.from_edges(np.arange(19), np.arange(1, 20), weights))
    side = np.arange(20) < 10
    assert moved(level, side, Bounds()).tolist() == side.tolist()
