"""Flows and FM in a band, against dense arithmetic and brute force."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpucluster import as_graph, generators
from gpucluster.cuts.band_search import BandSearch, cost_of
from gpucluster.cuts.candidates import bisection
from gpucluster.cuts.refinement import CutRefiner
from gpucluster.multilevel import Level, finest_level
from gpucluster.multilevel.band import band_around
from tests import cases

SEEDS = st.integers(0, 2**32)


def random_weights(rng, n):
    upper = np.triu(rng.random((n, n)) < 3 / n, 1) | np.eye(n, k=1, dtype=bool)
    upper = upper * rng.integers(1, 9, (n, n))
    return upper + upper.T


def counted(graph):
    """A level whose vertices weigh 1."""
    level = finest_level(graph)
    return Level(level.matrix, np.ones(level.n), level.volume)


@given(SEEDS)
def test_a_small_side_is_refined_to_its_best_subset_or_better(kernel_mode, seed):
    weights = random_weights(np.random.default_rng(seed), 40)
    level, barred = finest_level(as_graph(weights)), np.arange(40) >= 8
    found = CutRefiner(level, np.inf, 0).around_part(bisection(level, ~barred), barred)
    subsets = (np.pad(bits, (0, 32)) for bits in itertools.product([False, True], repeat=8))
    least = min(cases.true_conductance(weights, side) for side in subsets if side.any())
    assert not found.labels[barred].any()
    assert cases.true_conductance(weights, found.labels == 1) <= 1.06 * least


@given(SEEDS, st.sampled_from([150, 10**6]))
def test_a_search_knows_the_cost_of_what_it_finds(seed, entries):
    rng = np.random.default_rng(seed)
    weights, side = random_weights(rng, 90), np.arange(90) < rng.integers(1, 8)
    level = counted(as_graph(weights))
    if band := band_around(bisection(level, side), entries, 0):
        search = BandSearch(band, 70.0, entries)
        found = search.run()
        mask = search.applied(found).labels == 1
        assert found.cost.conductance == pytest.approx(cases.true_conductance(weights, mask))
        assert found.cost.overload == max(mask.sum() - 70, 20 - mask.sum(), 0)
        assert found.cost <= cost_of(bisection(level, side), 70.0)


def test_isolated_vertices_do_not_upset_a_search_that_must_even_the_sides(kernel_mode):
    weights = np.pad(random_weights(np.random.default_rng(0), 40), (5, 0))
    level = finest_level(as_graph(weights))
    start = bisection(level, np.arange(45) >= 42)
    found = CutRefiner(level, 0.55 * level.total_weight, 0).within_cap(start).labels == 1
    assert 0.45 <= weights[found].sum() / weights.sum() <= 0.55


@pytest.mark.parametrize(("cap", "weight"), [(np.inf, 1), (210.0, 2)])
def test_a_flow_keeps_within_a_cap_that_rules_out_the_least_cut(cap, weight):
    """The strip has a neck of one edge after column 23, and one of two after column 27."""
    matrix = generators.grid(60, 6).to_scipy().tolil()
    for vertex in [*range(138, 143), *range(162, 166)]:
        matrix[vertex, vertex + 6] = matrix[vertex + 6, vertex] = 0
    level = counted(as_graph(matrix.tocsr()))
    found = CutRefiner(level, cap, 0).best_of([bisection(level, np.arange(360) < 180)])
    mask = found.labels == 1
    assert matrix.tocsr()[mask][:, ~mask].sum() == weight
