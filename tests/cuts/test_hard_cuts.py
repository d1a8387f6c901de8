"""Inputs of kinds that have broken graph libraries, with the plain sweep and with refinement."""

import functools
from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse

import gpucluster
from gpucluster import generators
from gpucluster.spectral.solve import solve
from tests import cases

B = cases.cliques(1)


def close(value, digits=9):
    return pytest.approx(value, rel=10.0**-digits, abs=0)


@pytest.fixture(params=[False, True], ids=["sweep", "refined"])
def cut(request, backend):
    return functools.partial(gpucluster.spectral_cut, refine=request.param, backend=backend)


@pytest.mark.parametrize("solver", ["auto", "lobpcg", "power"])
@pytest.mark.parametrize(
    ("graph", "gap", "conductance"),
    [
        (cases.square(), cases.true_gaps(cases.square(), 2)[1], 1 / 2),
        (cases.eight(), 0.127322, 1 / 6),
        (generators.grid(2), 1, 1),
        (generators.grid(3), 1 / 2, 1),
        (cases.from_edges(*((0, leaf) for leaf in range(1, 9))), 1 / 2, 1),
        (np.ones((12, 12)), 6 / 11, 6 / 11),
        (cases.from_edges((0, 1), (0, 2), (0, 3), (1, 4), (1, 5)), 1 / 6, 1 / 5),
    ],
    ids=["square", "eight", "edge", "path", "star", "K12", "two hubs"],
)
def test_closed_forms(cut, solver, graph, gap, conductance):
    result = cut(graph, solver=solver)
    assert result.gap == close(gap, 5)
    assert result.conductance == close(conductance)
    assert 0.9 * gap <= result.lower_bound <= result.conductance <= result.upper_bound


def test_the_textbook_upper_bound_is_false_for_the_lazy_gap(cut):
    result = cut(cases.path(0.9 ** np.abs(np.arange(200) - 99.5)))
    assert (result.gap, result.conductance) == (close(8.71201e-4, 5), close(0.0526331, 5))
    assert (2 * result.gap) ** 0.5 < result.conductance < result.upper_bound


def test_a_long_path(cut):
    result = cut(generators.grid(20_000))
    assert result.gap == close((1 - np.cos(np.pi / 19_999)) / 2, 3)
    assert result.conductance == close(1 / 19_999)


@pytest.mark.parametrize("solver", ["auto", "lobpcg"])
def test_weights_under_the_rounding_of_their_neighbours(cut, solver):
    for bridge in (1e-9, 1e-14, 1e-20, 1e-200):
        assert cut(cases.cliques(bridge), solver=solver).conductance == close(
            bridge / (20 + bridge)
        )
    assert cut(cases.cliques(1e-17, 1e-20), solver=solver).conductance == close(5e-22)
    leaf = np.pad(B, (0, 1))
    leaf[0, 10] = leaf[10, 0] = 1e-15
    assert cut(leaf, solver=solver).conductance == close(1 / 21)


@pytest.mark.parametrize("bridge", [1e-6, 1e-9, 1e-12, 1e-14, 1e-20, 1e-100])
def test_a_faint_bridge_between_large_graphs(cut, bridge):
    mesh, blocks = generators.mesh(3000).to_scipy(), generators.planted_blocks(400).to_scipy()
    result = cut(cases.joined(cases.joined(mesh, blocks, 1000 * bridge), B, bridge))
    assert result.conductance == close(min(bridge / (42 + bridge), 1000 * bridge / blocks.sum()), 6)
    assert result.lower_bound <= result.conductance <= result.upper_bound


@pytest.mark.parametrize(
    "weights",
    [B * 1e300, B * 1e-300, (B * 2e9).astype(np.int32), B.astype(np.uint8), B.astype(bool)],
    ids=["huge", "tiny", "int32", "uint8", "bool"],
)
def test_scales_and_types(cut, weights):
    for graph in (weights, scipy.sparse.csr_array(weights)):
        result = cut(graph)
        assert (result.conductance, result.weight) == (close(1 / 21), close(float(weights.max())))


def test_loops(cut):
    assert cut(B + np.eye(10)).conductance == close(1 / 21)
    assert cut(gpucluster.as_graph(B + np.eye(10), self_loops="keep")).conductance == close(1 / 26)


def test_a_bridge_stored_in_one_direction(cut):
    weights = B.copy()
    weights[4, 5] = 0
    assert cut(weights).conductance == close(1 / 21)
    for rule in ("sum", "mean"):
        assert cut(gpucluster.as_graph(weights, symmetrize=rule)).conductance == close(1 / 41)


def test_an_explicit_zero_is_no_edge(cut):
    matrix = scipy.sparse.csr_array(B)
    matrix[4, 5] = matrix[5, 4] = 0
    result = cut(matrix)
    assert (result.conductance, result.size, result.gap, matrix.nnz) == (0, 5, 0, 42)


def test_isolated_vertices_keep_their_rows(cut):
    result = cut(np.pad(B, (1, 2)))
    assert result.conductance == close(1 / 21)
    assert result.mask.tolist() == [False] + [True] * 5 + [False] * 7


def test_many_components(cut):
    graph = gpucluster.as_graph(cases.apart(B, *[1 - np.eye(3)] * 1000))
    result = cut(graph)
    assert result.conductance == 0
    assert "1,001 components of 10, 3, 3" in str(result)
    assert cut(graph.largest_component()).conductance == close(1 / 21)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        (cases.cliques(-1), "(?i)negative"),
        (cases.cliques(np.nan), "(?i)nan"),
        (cases.cliques(np.inf), "(?i)inf"),
        (np.zeros((3, 3)), "no edges"),
        (B[:9], "square"),
    ],
)
def test_refusals_name_the_cause(cut, weights, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        cut(weights)
    assert isinstance(caught.value, gpucluster.GpuclusterError)


@pytest.mark.parametrize("seed", range(4))
def test_weights_so_uneven_that_a_grown_side_has_no_volume(seed):
    nx = pytest.importorskip("networkx")
    u, v = np.array(nx.barabasi_albert_graph(1_500, 2, seed).edges).T
    exponents = np.random.default_rng(seed).uniform(-70, 70, 1_500)
    graph = gpucluster.Graph.from_edges(u, v, 10 ** (exponents[u] + exponents[v]))
    found = gpucluster.spectral_cut(graph)
    assert found.conductance == close(
        cases.true_conductance(graph.to_scipy().toarray(), found.mask)
    )
    assert found.conductance <= gpucluster.spectral_cut(graph, refine=False).conductance


def test_power_iteration_finds_planted_blocks(cut):
    graph = generators.planted_blocks(3000)
    result = cut(graph, solver="power")
    assert result.gap == close(gpucluster.spectral_gap(graph, tol=1e-3), 3)
    assert abs(np.corrcoef(result.mask, np.arange(3000) % 2)[0, 1]) > 0.99


def test_power_iteration_raises_when_its_budget_runs_out(cut):
    with pytest.raises(gpucluster.ConvergenceError, match="50 iterations") as caught:
        cut(generators.grid(2000), solver="power", max_iter=50)
    assert caught.value.partial.iterations == 50


@pytest.mark.parametrize("n", [60, 600])
def test_a_gaussian_kernel_that_fades_into_denormals(cut, n):
    points = np.random.default_rng(0).normal(size=n)
    points[: n // 2] += 9
    points[0] = points.max() + 27  # its only weights are under 1e-308
    weights = np.exp(-(np.subtract.outer(points, points) ** 2))
    assert 0 < weights[0, 1:].sum() < 1e-308
    np.fill_diagonal(weights, 0)
    result = cut(weights)
    assert result.conductance == close(cases.true_conductance(weights, points > 4.5))
    assert result.gap == close(cases.true_gaps(weights, 2)[1], 3)


def test_a_missed_eigenvector_is_never_reported_as_a_bound(monkeypatch):
    def overstated(*args, **options):
        solution = solve(*args, **options)
        return replace(solution, modes=replace(solution.modes, values=5 * solution.modes.values))

    monkeypatch.setattr("gpucluster.cuts.cut.solve", overstated)
    with pytest.raises(gpucluster.ConvergenceError, match="gap is lower") as caught:
        gpucluster.spectral_cut(B)
    assert caught.value.partial.lower_bound == 0
