"""The mixing time, against known answers and against dense powers of the walk."""

import dataclasses
import math

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import gpucluster
from gpucluster import ConvergenceError, InputError, generators, mixing_time
from tests import cases


def lazy_walk(graph):
    weights = gpucluster.as_graph(graph).to_scipy().toarray()
    degree = weights.sum(axis=1)
    return (np.eye(len(degree)) + weights / degree[:, None]) / 2, degree / degree.sum()


def distances(graph, steps):
    """Each start's distance to stationarity, from the definition."""
    walk, stationary = lazy_walk(graph)
    return np.abs(np.linalg.matrix_power(walk, steps) - stationary).sum(axis=1) / 2


def assert_is_mixing_time(graph, result):
    assert distances(graph, result.steps).max() <= result.epsilon + 1e-12
    assert result.steps == 0 or distances(graph, result.steps - 1).max() > result.epsilon


def assert_bounds_hold(result, steps):
    assert result.lower <= steps <= result.upper
    assert result.conductance_lower <= steps <= result.conductance_upper


def cycle(n):
    return gpucluster.Graph.from_edges(np.arange(n), (np.arange(n) + 1) % n)


def clique(n):
    return 1 - np.eye(n)


def with_dangling(core, *parts):
    """Each part hangs by its first vertex from a vertex of its own in the core."""
    matrices = [gpucluster.as_graph(graph).to_scipy() for graph in (core, *parts)]
    matrix = scipy.sparse.block_diag(matrices, format="lil")
    for k, first in enumerate(np.cumsum([m.shape[0] for m in matrices[:-1]])):
        matrix[k, first] = matrix[first, k] = 1
    return matrix.tocsr()


def barbell(size, length):
    bar = with_dangling(generators.grid(length), clique(size)).tolil()
    matrix = scipy.sparse.block_diag([bar, clique(size)], format="lil")
    matrix[length - 1, -1] = matrix[-1, length - 1] = 1
    return matrix.tocsr()


def expander(n, degree=6):
    return generators.planted_blocks(n, 1, degree=degree, mixing=0).largest_component()


KNOWN = {
    "square": (cases.square, 3),
    "eight": (cases.eight, 7),
    "K12": (lambda: clique(12), 2),
    "two cliques": (lambda: cases.cliques(1), 21),
    "cycle": (lambda: cycle(20), 38),
    "cube": (lambda: generators.grid(*[2] * 8), 12),
    "edge": (lambda: clique(2), 1),
    "a tie at a quarter": (lambda: generators.grid(3), 1),
}
KINDS = {
    "path": lambda: generators.grid(400),
    "barbell": lambda: barbell(60, 250),
    "lollipop": lambda: with_dangling(clique(150), generators.grid(200)),
    "grid": lambda: generators.grid(30, 14),
    "roads": lambda: generators.roads(450),
    "tree": lambda: cases.random_tree(400, 0),
    "expander": lambda: expander(400),
    "power law": lambda: generators.planted_blocks(400, 4, degree=8, exponent=2.5),
    "dangling cliques": lambda: with_dangling(expander(150), *[clique(10)] * 25),
    "a tail behind cliques": lambda: with_dangling(
        expander(150), *[clique(20)] * 10, generators.grid(28)
    ),
    "drift, with a cutoff": lambda: cases.path(0.8 ** np.abs(np.arange(350) - 174.5)),
    "uneven weights": lambda: cases.reweighted(generators.grid(20, 20), 10),
}


@pytest.mark.parametrize("name", KNOWN)
@pytest.mark.parametrize("exact", [None, False])
def test_known_mixing_times(name, exact, backend):
    build, steps = KNOWN[name]
    result = mixing_time(build(), exact=exact, backend=backend)
    assert (result.steps, result.exact, result.backend) == (steps, exact is None, backend)
    assert_bounds_hold(result, steps)


@pytest.mark.parametrize("graph", [np.kron(np.eye(2), clique(3)), np.pad(clique(3), (0, 1))])
def test_a_disconnected_graph_never_mixes(graph, backend):
    with pytest.raises(InputError, match=r"2 components.*never mixes.*largest"):
        mixing_time(graph, backend=backend)


@given(
    st.integers(2, 12),
    st.integers(0, 99),
    st.sampled_from([1e-6, 0.01, 0.25, 0.5, 0.9]),
    st.booleans(),
)
def test_exact_is_the_definition(n, seed, epsilon, loops):
    rng = np.random.default_rng(seed)
    matrix = 10 ** rng.uniform(-2, 0, (n, n)) * (
        (rng.random((n, n)) < 0.2) | np.eye(n, k=1, dtype=bool)
    )
    graph = gpucluster.as_graph(matrix, self_loops="keep" if loops else "drop")
    result = mixing_time(graph, epsilon=epsilon)
    assert_is_mixing_time(graph, result)
    assert_bounds_hold(result, result.steps)
    truth = [distances(graph, int(steps)).max() for steps in result.curve[:, 0]]
    np.testing.assert_allclose(result.curve[:, 1], truth, atol=1e-10)
    assert result.steps in result.curve[:, 0]
    before = distances(graph, max(result.steps - 1, 0))
    assert before[result.start] == pytest.approx(before.max())


@pytest.mark.parametrize("name", ["path", "dangling cliques"])
def test_exact_on_hundreds_of_vertices(name):
    graph = KINDS[name]()
    assert_is_mixing_time(graph, mixing_time(graph))


@pytest.mark.parametrize("epsilon", [0.25, 1e-4, 0.7])
@pytest.mark.parametrize("name", KINDS)
def test_measured_is_near_exact(name, epsilon):
    graph = KINDS[name]()
    steps, result = (
        mixing_time(graph, epsilon=epsilon).steps,
        mixing_time(graph, epsilon=epsilon, exact=False),
    )
    assert result.steps == pytest.approx(steps, rel=0.03)
    assert_bounds_hold(result, steps)


@pytest.mark.parametrize("name", ["roads", "expander", "uneven weights"])
def test_the_backends_measure_the_same(name, gpu_backend):
    graph = KINDS[name]()
    ours, theirs = (mixing_time(graph, exact=False, backend=b) for b in ("numpy", gpu_backend))
    assert theirs.steps == pytest.approx(ours.steps, rel=0.01)


def test_the_measured_curve_is_the_distance():
    graph = KINDS["grid"]()
    curve = mixing_time(graph, exact=False).curve[::3]
    truth = [distances(graph, int(steps)).max() for steps in curve[:, 0]]
    np.testing.assert_allclose(curve[:, 1], truth, atol=0.01)


@pytest.mark.parametrize(
    "file", ["karate.mtx", "football.gml", "netscience.mtx", "polblogs.gml.gz"]
)
def test_measured_is_near_exact_on_public_graphs(file, data_dir):
    graph = gpucluster.read_graph(data_dir / "graphs" / file).largest_component()
    steps, result = mixing_time(graph).steps, mixing_time(graph, exact=False)
    assert result.steps == pytest.approx(steps, rel=0.03)
    assert_bounds_hold(result, steps)


def test_a_long_path_is_not_walked_step_by_step():
    n = 30_000
    graph = generators.grid(n, shuffle=True)
    result = mixing_time(graph, threads=1)
    # From an end, the density is 1 + 2 Σ exp(−k²·gap·t) cos(kπx).
    k, x = np.arange(1, 9)[:, None], np.linspace(0, 1, 5001)
    decay = np.exp(-(k**2) * (math.pi / 2 / (n - 1)) ** 2 * result.steps)
    assert np.abs((decay * np.cos(k * math.pi * x)).sum(axis=0)).mean() == pytest.approx(0.25, 0.01)
    assert not result.exact
    end = np.flatnonzero(graph.degree == 1)[0]
    hops = scipy.sparse.csgraph.shortest_path(graph.to_scipy(), indices=end)[result.start]
    assert min(hops, n - hops) < n / 50
    np.testing.assert_array_equal(mixing_time(graph, threads=3).curve, result.curve)


@pytest.mark.parametrize(
    ("bridge", "exact"),
    [(1e-9, True), (1e-20, True), (1e-9, False), (1e-14, False), (1e-20, False), (1e-200, False)],
)
def test_a_very_light_bridge(bridge, exact):
    half = generators.grid(13, 13).to_scipy()
    result = mixing_time(cases.joined(half, half, bridge), exact=exact)
    # Two states, each left at the rate bridge / (2·volume).
    steps = int(math.log(2) * half.sum() / bridge)
    assert result.steps == pytest.approx(steps, rel=1e-6 if exact else 0.02)
    assert_bounds_hold(result, steps)
    assert len(repr(result)) < 500


def test_what_rounding_hides_is_refused():
    half = generators.grid(13, 13).to_scipy()
    with pytest.raises(ConvergenceError, match="min_weight"):
        mixing_time(cases.joined(half, half, 1e-20), epsilon=0.7, exact=False)


def test_an_unconverged_solve_raises():
    with pytest.raises(ConvergenceError) as raised:
        mixing_time(generators.grid(50, 50), solver="power", max_iter=2)
    assert isinstance(raised.value.partial, gpucluster.Cut)


@pytest.mark.parametrize(
    "options", [*({"epsilon": e} for e in (0, 1, -1, math.nan, "0.1", None)), {"exact": "yes"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        mixing_time(clique(4), **options)


def test_exact_has_a_limit():
    with pytest.raises(InputError, match="5,000 vertices"):
        mixing_time(generators.grid(5_001), exact=True)


def test_the_result_explains_itself():
    graph = cases.from_edges("ab", "bc", "ca", "cd", "de")
    result = mixing_time(graph)
    assert result.start == "e"
    assert result.conductance == result.bottleneck.conductance == pytest.approx(1 / 3)
    assert all(text in repr(result) for text in ("exact", "φ = 0.3333", "1/φ", "log n/φ²", "numpy"))
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.steps = 0
    pytest.importorskip("pandas")
    assert result.to_pandas().loc[0, "distance"] == pytest.approx(0.9)
