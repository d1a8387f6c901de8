"""``min_share``: it is met or refused, on any kind of graph."""

import re

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from gpucluster import (
    ConvergenceError,
    Graph,
    InputError,
    as_graph,
    generators,
    read_graph,
    refine_cut,
    spectral_cut,
)
from tests import cases


def clique(n):
    return np.ones((n, n)) - np.eye(n)


def share(matrix, cut, balance):
    load = matrix.sum(axis=1) if balance == "volume" else np.ones(matrix.shape[0])
    return min(load[cut.mask].sum(), load[~cut.mask].sum()) / load.sum()


def lollipop():
    """A clique of 20 on a path of 60."""
    matrix = cases.apart(clique(20), generators.grid(60).to_scipy()).tolil()
    matrix[19, 20] = matrix[20, 19] = 1
    return matrix.tocsr()


@pytest.mark.parametrize("refine", [True, False])
def test_the_share_is_of_the_vertices_on_request(backend, refine):
    cut = spectral_cut(
        lollipop(), min_share=0.5, balance="vertices", refine=refine, backend=backend
    )
    assert cut.vertices.tolist() == list(range(40, 80))
    assert cut.upper_bound is None
    assert cut.lower_bound <= cut.conductance


def test_refine_cut_brings_a_cut_within_the_share():
    cut = refine_cut(lollipop(), [79], min_share=0.5, balance="vertices")
    assert cut.vertices.tolist() == list(range(40, 80))


def test_dangling_clusters_do_not_hide_an_even_cut():
    core = generators.planted_blocks(2000, 2, degree=12, mixing=0.1)
    matrix = cases.apart(core.to_scipy(), *[clique(8)] * 30).tolil()
    matrix[np.arange(30), 2000 + 8 * np.arange(30)] = 1
    assert spectral_cut(matrix.tocsr()).conductance == 1 / 57  # of any few of the cliques
    assert spectral_cut(matrix.tocsr(), min_share=0.48).conductance < 0.1


@pytest.mark.parametrize("sizes", [(5, 5), (6, 6, 4, 4, 4), (3,) * 40])
def test_whole_components_are_shared_out_where_that_is_even_enough(backend, sizes):
    matrix = cases.apart(*map(clique, sizes))
    cut = spectral_cut(matrix, min_share=0.5, balance="vertices", backend=backend)
    assert (cut.conductance, cut.size) == (0, sum(sizes) / 2)


@pytest.mark.parametrize("refine", [True, False])
def test_a_giant_component_is_cut_and_the_others_are_not(backend, refine):
    matrix = cases.apart(clique(3), generators.grid(40, 10).to_scipy(), clique(3))
    cut = spectral_cut(matrix, min_share=0.49, refine=refine, backend=backend)
    assert share(matrix, cut, "volume") >= 0.49
    assert cut.weight == 10
    assert (cut.gap, cut.upper_bound) == (0, None)
    assert "disconnected" in repr(cut)


def test_isolated_vertices_make_up_a_share_of_the_vertices_only(backend):
    matrix = cases.apart(np.zeros((40, 40)), lollipop())
    free = spectral_cut(matrix, backend=backend)
    cut = spectral_cut(matrix, min_share=0.5, balance="vertices", backend=backend)
    assert (cut.size, cut.mask.sum()) == (60, 60)
    assert cut.conductance == pytest.approx(free.conductance)
    assert not spectral_cut(matrix, min_share=0.4, backend=backend).mask[:40].any()


def test_a_star_is_halved_at_its_hub():
    star = Graph.from_edges(np.zeros(5000, int), np.arange(1, 5001))
    assert spectral_cut(star, min_share=0.48).volume >= 0.48 * 10_000


def test_a_heavy_self_loop_may_be_a_side_or_be_refused():
    matrix = cases.apart(np.array([[100.0]]), clique(4))
    graph = as_graph(matrix, self_loops="keep")
    assert spectral_cut(graph, min_share=0.1).size == 4
    assert spectral_cut(graph, min_share=0.4, balance="vertices").size in (2, 3)
    with pytest.raises(InputError, match="vertex 0 alone"):
        spectral_cut(graph, min_share=0.2)


@pytest.mark.parametrize(
    ("matrix", "options", "cause"),
    [
        (clique(5), {}, "no cut found"),
        (clique(21), {}, "no cut found"),
        (clique(21), {"refine": False}, "no sweep"),
        (clique(21), {"balance": "vertices"}, "21 vertices do not split evenly"),
    ],
)
def test_a_share_that_cannot_be_met_is_refused_with_one_that_can(matrix, options, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        spectral_cut(matrix, min_share=0.5, **options)
    offered = float(re.search(r"Ask for (\S+) or less", str(refusal.value))[1])
    assert spectral_cut(matrix, min_share=offered, **options).size == len(matrix) // 2


@pytest.mark.parametrize("value", [-0.1, 0.51, 48, float("nan"), "0.3", None])
def test_a_bad_share_is_refused(value):
    with pytest.raises(InputError, match="min_share must be"):
        spectral_cut(clique(4), min_share=value)


def test_a_bad_measure_is_refused():
    with pytest.raises(InputError, match="balance must be"):
        spectral_cut(clique(4), balance="edges")


def test_a_share_does_not_hide_a_failure_to_converge():
    with pytest.raises(ConvergenceError) as failure:
        spectral_cut(generators.mesh(2001), min_share=0.5, solver="power", max_iter=2)
    assert failure.value.partial.conductance > 0


@given(
    st.integers(0, 2**32),
    st.integers(40, 200),
    st.sampled_from([0.05, 0.3, 0.45]),
    st.sampled_from(["volume", "vertices"]),
)
def test_the_share_is_met_on_sparse_random_graphs(seed, n, min_share, balance):
    """These have isolated vertices, and components of every size."""
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.random((n, n)) < rng.uniform(1, 4) / n, 1) * rng.uniform(1, 2, (n, n))
    matrix = upper + upper.T
    cut = spectral_cut(matrix, min_share=min_share, balance=balance)
    assert share(matrix, cut, balance) >= min_share - 1e-12
    assert cut.weight == pytest.approx(matrix[cut.mask][:, ~cut.mask].sum())


@pytest.mark.parametrize("balance", ["volume", "vertices"])
def test_an_even_cut_of_a_large_mesh_whose_eigenvectors_see_only_its_annexes(backend, balance):
    """Five annexes hang on a field by one edge each. A slit leaves 30 edges across its middle."""
    field = scipy.sparse.triu(generators.grid(300, 300).to_scipy())
    slit = (field.row // 300 == 149) & (field.col // 300 == 150) & (field.row % 300 >= 30)
    field = scipy.sparse.coo_array((~slit * 1.0, field.coords), field.shape)
    annex = scipy.sparse.triu(generators.grid(50, 50).to_scipy())
    matrix = scipy.sparse.block_diag([field, *[annex] * 5], format="lil")
    matrix[[0, 299, 89_700, 89_999, 150], 90_000 + 2_500 * np.arange(5)] = 1
    cut = spectral_cut(matrix + matrix.T, min_share=0.48, balance=balance, backend=backend)
    assert cut.weight == 30


def test_exact_halves_of_a_social_graph_cost_little_more_than_even_ones(data_dir):
    graph = read_graph(data_dir / "graphs" / "com-dblp.ungraph.txt.gz")
    cut = spectral_cut(graph, min_share=0.5, balance="vertices")
    assert cut.size == graph.n_vertices / 2
    assert cut.conductance < 1.05 * 5.0514e-2  # METIS's, with its slack
