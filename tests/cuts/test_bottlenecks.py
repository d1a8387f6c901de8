"""Several disjoint cuts, against planted ones and dense arithmetic."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpucluster
from gpucluster import Graph, InputError, as_graph, bottlenecks, generators, spectral_cut
from tests import cases

CLIQUES = [(30, 1), (26, 1), (30, 2), (19, 1), (24, 2), (15, 1), (22, 3), (12, 1), (16, 3), (9, 1)]


@pytest.mark.parametrize(
    "core",
    [
        lambda: generators.planted_blocks(6000, 1, degree=8),
        lambda: generators.planted_blocks(6000, 1, degree=6, exponent=2.3).largest_component(),
        lambda: generators.grid(12, 12, 12),
    ],
    ids=["random", "power-law", "cube"],
)
def test_ten_hanging_cliques_are_listed_in_order(core):
    cuts = bottlenecks(cases.with_cliques(core(), CLIQUES), 10)
    planted = [links / (size * (size - 1) + links) for size, links in CLIQUES]
    assert len(cuts) == 10
    for cut, conductance, (size, _) in zip(cuts, planted, CLIQUES, strict=True):
        assert 0.9 * conductance <= cut.conductance <= conductance * (1 + 1e-9)
        assert size <= cut.size <= size + 4


def test_equal_clusters_are_not_joined_into_one_cut():
    matrix = cases.with_cliques(generators.planted_blocks(2000, 1, degree=10), [(8, 1)] * 30)
    cuts = bottlenecks(matrix, 12)
    assert [(cut.size, len(cut.crossing_edges())) for cut in cuts] == [(8, 1)] * 12


def test_a_cut_is_not_listed_again_from_its_other_side():
    [cut] = bottlenecks(cases.cliques(1), 5)
    assert cut.conductance == pytest.approx(1 / 21)
    assert len(bottlenecks(np.ones((30, 30)), 5)) == 1


def test_components_come_first_and_then_the_cuts_of_the_largest(backend):
    triangle = 1 - np.eye(3)
    matrix = cases.apart(triangle, np.zeros((2, 2)), cases.cliques(1, 2), triangle)
    cuts = bottlenecks(matrix, 4, backend=backend)
    sides = [[0, 1, 2], [20, 21, 22], [5, 6, 7, 8, 9], [15, 16, 17, 18, 19]]
    assert [cut.vertices.tolist() for cut in cuts] == sides
    assert [cut.conductance for cut in cuts] == pytest.approx([0, 0, 1 / 21, 2 / 22])
    assert [cut.size for cut in bottlenecks(cases.apart(*[triangle] * 3), 9)] == [3, 3, 3]


@settings(max_examples=60)
@given(st.integers(0, 2**32), st.integers(3, 150), st.sampled_from([0, 3, 40]), st.integers(1, 12))
def test_the_cuts_are_disjoint_in_order_and_truly_measured(seed, n, decades, count):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.random((n, n)) < rng.uniform(1, 7) / n, 1)
    upper[0, 1] = True
    upper = upper * 10.0 ** rng.uniform(-decades, 0, (n, n))
    matrix = upper + upper.T + np.diag(rng.random(n) * (seed % 3 == 0))
    graph = as_graph(matrix, self_loops="keep")
    cuts = bottlenecks(graph, count)
    found = [cut.conductance for cut in cuts]
    assert 1 <= len(cuts) <= count
    assert found == sorted(found)
    assert found[0] <= spectral_cut(graph).conductance * (1 + 1e-12)
    assert sum(cut.mask.astype(int) for cut in cuts).max() == 1
    for cut in cuts:
        true = cases.true_conductance(matrix, cut.mask)
        assert cut.conductance == pytest.approx(true, rel=1e-9, abs=0)
        assert cut.crossing_weights().sum() == pytest.approx(cut.weight, rel=1e-9, abs=0)


def test_the_backends_give_the_same_cuts(gpu_backend):
    matrix = cases.with_cliques(generators.mesh(9000), CLIQUES[:3])
    cpu, gpu = (bottlenecks(matrix, 6, backend=name) for name in ("numpy", gpu_backend))
    assert [cut.vertices.tolist() for cut in cpu] == [cut.vertices.tolist() for cut in gpu]


def test_names_and_edges_survive_a_pickle():
    u, v = np.array(list("abcdefghicf")), np.array(list("bcaefdhigdg"))
    cuts = pickle.loads(pickle.dumps(bottlenecks(Graph.from_edges(u, v), 2)))
    assert sorted(cut.crossing_edges().tolist() for cut in cuts) == [[["c", "d"]], [["g", "f"]]]


@pytest.mark.parametrize("count", [0, -1, 2.0, "3", None, True])
def test_a_bad_count_is_refused(count):
    with pytest.raises(InputError, match="count must be"):
        bottlenecks(cases.cliques(1), count)


def test_a_co_author_graph_has_many_appendages(data_dir):
    graph = gpucluster.read_graph(data_dir / "graphs" / "ca-GrQc.txt.gz").largest_component()
    cuts = bottlenecks(graph, 10)
    assert len(cuts) == 10
    assert cuts[0].conductance <= 2.4773e-3 * 1.0001
    assert cuts[-1].conductance < 0.05
