from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpucluster
from tests import cases


def exact_profile(weights, scores):
    exact = np.vectorize(Fraction)(weights)
    rank = np.argsort(np.argsort(scores, stable=True))
    return np.array([float(cases.true_conductance(exact, rank < k)) for k in range(1, len(rank))])


def random_weights(n, decades, rng):
    upper = np.triu(rng.random((n, n)) < 0.3, 1) | np.eye(n, k=1, dtype=bool)
    upper = upper * 10.0 ** (-decades * rng.random((n, n)))
    return upper + upper.T


@given(st.integers(2, 12), st.sampled_from([0, 3, 40]), st.integers(0, 2**32))
def test_the_best_prefix_wins_however_the_sums_cancel(n, decades, seed):
    rng = np.random.default_rng(seed)
    weights, scores = random_weights(n, decades, rng), rng.integers(8, size=n)
    cut = gpucluster.sweep_cut(weights, scores)
    assert cut.conductance == pytest.approx(exact_profile(weights, scores).min(), rel=1e-9, abs=0)
    assert cut.conductance == pytest.approx(cases.true_conductance(weights, cut.mask), 1e-12, 0)
    assert cut.volume <= weights.sum() / 2 * (1 + 1e-9)


@pytest.mark.parametrize("digits", [0, 1, 9])
def test_profile_holds_every_prefix_with_ties_in_vertex_order(backend, digits):
    rng = np.random.default_rng(0)
    weights, scores = random_weights(40, 2, rng), rng.uniform(-1, 1, 40).round(digits)
    cut = gpucluster.sweep_cut(weights, scores, backend=backend)
    np.testing.assert_allclose(cut.profile, exact_profile(weights, scores))


@pytest.mark.parametrize("bridges", [(1e-17, 1e-20), (1e-20, 1e-17), (1e-30, 1e-60, 1e-90, 1e-45)])
def test_the_lightest_of_several_hidden_bridges(backend, bridges):
    weights = cases.cliques(*bridges) * 0.1
    scores = np.arange(len(weights))
    cut = gpucluster.sweep_cut(weights, scores, backend=backend)
    assert cut.conductance == pytest.approx(exact_profile(weights, scores).min(), rel=1e-9, abs=0)


def test_scores_by_name_and_the_crossing_edges():
    graph = cases.eight()
    cut = gpucluster.sweep_cut(graph, {v: v in (2, 5, 6, 8) for v in range(8, 0, -1)})
    assert cut.vertices.tolist() == [1, 3, 4, 7]
    assert sorted(cut.crossing_edges().tolist()) == [[3, 8], [7, 2]]
    assert gpucluster.conductance(graph, {1, 3, 4, 7}) == cut.conductance == 1 / 6
    assert gpucluster.conductance(graph, cut.mask) == 1 / 6


@pytest.mark.parametrize(
    ("scores", "message"),
    [([1, 2], "4 real numbers"), ([0, np.nan, 1, 2], "vertex 2"), (list("abcd"), "real numbers")],
)
def test_bad_scores_are_refused(scores, message):
    with pytest.raises(gpucluster.InputError, match=message):
        gpucluster.sweep_cut(cases.square(), scores)


@pytest.mark.parametrize("vertices", [[], [1, 2, 3, 4], [7], np.ones(3, bool)])
def test_a_set_without_a_conductance_is_refused(vertices):
    with pytest.raises(gpucluster.InputError):
        gpucluster.conductance(cases.square(), vertices)
