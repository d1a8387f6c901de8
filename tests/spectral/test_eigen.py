import networkx
import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from hypothesis import given
from hypothesis import strategies as st

import gpucluster
from gpucluster import generators
from tests import cases

GRAPHS = {
    "mesh": lambda: generators.mesh(1200),
    "roads": lambda: generators.roads(1500),
    "cube": lambda: generators.grid(10, 10, 10),
    "tree": lambda: cases.random_tree(1200, 1),
    "blocks": lambda: generators.planted_blocks(1200, 3, degree=12, exponent=2.5),
    "six decades": lambda: cases.reweighted(generators.mesh(1200), 6),
}


def check(graph, pairs, rtol):
    """The pairs against LAPACK and against their definition."""
    k, vectors = len(pairs.gaps), pairs.vectors
    walk, pi = gpucluster.transition_matrix(graph), gpucluster.stationary_distribution(graph)
    np.testing.assert_allclose(pairs.gaps, cases.true_gaps(graph, k), rtol=rtol, atol=1e-14)
    np.testing.assert_allclose(vectors.T @ (pi[:, None] * vectors), np.eye(k), atol=1e-7)
    residuals = np.sqrt(pi @ (walk @ vectors - vectors * pairs.values) ** 2)
    np.testing.assert_allclose(pairs.residuals, residuals, rtol=1e-3, atol=1e-14)
    assert np.all(residuals <= 1e-3 * pairs.gaps + 1e-14)
    np.testing.assert_allclose(vectors[:, 0], 1)


@pytest.mark.parametrize("name", GRAPHS)
def test_eigenpairs_match_lapack(backend, name):
    graph = GRAPHS[name]().largest_component()
    check(graph, gpucluster.eigenpairs(graph, 6, backend=backend), rtol=1e-6)


@pytest.mark.parametrize("name", GRAPHS)
def test_gap_is_right_for_any_seed(name):
    graph = GRAPHS[name]().largest_component()
    gaps = [gpucluster.spectral_gap(graph, seed=seed) for seed in (-1, 1, 2, 3, 2**70)]
    np.testing.assert_allclose(gaps, cases.true_gaps(graph, 2)[1], rtol=1e-3)


@pytest.mark.parametrize("solver", ["auto", "lobpcg", "power"])
def test_the_eight_vertex_example(backend, solver):
    pairs = gpucluster.eigenpairs(cases.eight(), 2, solver=solver, backend=backend)
    assert pairs.gaps[1] == pytest.approx(0.127322, abs=1e-6)
    unit = np.array([0.425, -0.263, 0.263, 0.425, -0.425, -0.425, 0.263, -0.263])
    np.testing.assert_allclose(pairs.vectors[:, 1] / 8**0.5, unit, atol=1e-3)
    assert list(pairs.to_pandas().index) == list(range(1, 9))


@given(st.integers(2, 40), st.integers(0, 2**32), st.sampled_from(["auto", "lobpcg"]), st.data())
def test_random_graphs_connected_or_not(n, seed, solver, data):
    rng = np.random.default_rng(seed)
    m = int(rng.integers(n, 3 * n))
    u = rng.integers(n, size=m)
    graph = gpucluster.Graph.from_edges(u, (u + rng.integers(1, n, m)) % n, rng.uniform(0.1, 1, m))
    k = data.draw(st.integers(1, min(graph.n_vertices, 6)))
    check(graph, gpucluster.eigenpairs(graph, k, solver=solver, seed=seed), rtol=1e-6)


@pytest.mark.parametrize("k", [2, 3, 7])
def test_each_component_adds_an_eigenvalue_of_one(backend, k):
    parts = [generators.grid(40, 20), generators.mesh(500), generators.grid(3)]
    graph = scipy.sparse.block_diag([part.to_scipy() for part in parts])
    check(graph, gpucluster.eigenpairs(graph, k, backend=backend), rtol=1e-6)
    assert gpucluster.spectral_gap(graph, backend=backend) == 0


def test_embedding_and_fiedler_vector_are_columns_of_the_eigenpairs():
    graph = generators.grid(30, 17)
    column = np.cos(np.pi * np.arange(30) / 29)
    fiedler = gpucluster.fiedler_vector(graph)
    assert np.corrcoef(fiedler, np.repeat(column, 17))[0, 1] > 0.999
    embedding = gpucluster.spectral_embedding(graph, 3)
    assert embedding.shape == (510, 3)
    np.testing.assert_allclose(embedding[:, 0], fiedler, atol=1e-3)


def test_isolated_vertices_have_entries_of_zero(backend):
    pairs = gpucluster.eigenpairs(np.pad(cases.cliques(1), (0, 2)), 2, backend=backend)
    assert pairs.gaps[1] == pytest.approx(0.0363003, rel=1e-6)
    assert not pairs.vectors[10:].any()


@pytest.mark.parametrize(
    "options",
    [
        {"k": 0},
        {"k": 5},
        {"k": 1.5},
        {"solver": "arpack"},
        {"tol": 0},
        {"max_iter": 0},
        {"seed": "a"},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(gpucluster.InputError):
        gpucluster.eigenpairs(cases.square(), **{"k": 2} | options)


def test_running_out_of_iterations_raises_with_the_partial_result(backend):
    with pytest.raises(gpucluster.ConvergenceError, match="max_iter") as caught:
        gpucluster.eigenpairs(generators.roads(3000), 3, max_iter=1, backend=backend)
    assert caught.value.partial.residuals[1] > 1e-3 * caught.value.partial.gaps[1]


@pytest.mark.parametrize("weight", [1e-5, 1e-12, 1e-40, 1e-200])
@pytest.mark.parametrize("name", ["mesh", "blocks"])
def test_a_faint_vertex_follows_its_neighbour(name, weight):
    body = GRAPHS[name]().to_scipy()
    pairs = gpucluster.eigenpairs(cases.joined(body, scipy.sparse.csr_array((1, 1)), weight), 2)
    expected = pairs.vectors[0, 1] / (1 - 2 * pairs.gaps[1])
    assert pairs.vectors[-1, 1] == pytest.approx(expected, abs=0.01)


def test_converged_vectors_do_not_spoil_a_block_that_is_still_iterating():
    graph = gpucluster.generators.planted_blocks(6000, 10, seed=1)
    gaps = gpucluster.eigenpairs(graph, 32, tol=0.2, max_iter=150).gaps
    assert np.count_nonzero(gaps < 0.1) == 10  # one for each block


def test_a_wide_block_converges_where_gaps_differ_a_hundredfold_and_repeat():
    stripes = np.tile(np.digitize(np.arange(48), [24, 40]), (20, 1))
    colours = np.array([[200, 30, 30], [30, 160, 60], [40, 40, 220]], np.uint8)
    graph = gpucluster.image_graph(colours[stripes])
    check(graph, gpucluster.eigenpairs(graph, 80, max_iter=30), rtol=1e-6)


@pytest.mark.parametrize(
    ("instance", "links", "seeds"), [(1057, 2, [0]), (3812, 3, [16, 180, 185])]
)
def test_a_small_heavy_cluster_that_the_start_nearly_lacks(instance, links, seeds):
    """From these starts, the first vector settles on the third eigenvalue within four steps."""
    rng = np.random.default_rng(instance)
    u, v = np.array(networkx.barabasi_albert_graph(500, links, seed=instance).edges).T
    size = 10 ** rng.uniform(0, rng.uniform(1, 8), 500)
    graph = gpucluster.Graph.from_edges(u, v, np.minimum(size[u], size[v]))
    gaps = [gpucluster.spectral_gap(graph, seed=seed) for seed in seeds]
    np.testing.assert_allclose(gaps, cases.true_gaps(graph, 2)[1], rtol=1e-3)


@pytest.mark.parametrize("weight", [1e-30, 1e-45, 1e-100])
def test_edges_far_lighter_than_the_self_loops(backend, weight):
    """All the masses are 1, so the gap is half the path's algebraic connectivity."""
    matrix = weight * generators.grid(24, 24).to_scipy() + scipy.sparse.eye_array(576)
    gap = gpucluster.spectral_gap(gpucluster.as_graph(matrix, self_loops="keep"), backend=backend)
    assert gap == pytest.approx(weight * (1 - np.cos(np.pi / 24)), rel=1e-3, abs=0)


@pytest.mark.parametrize("weight", [1e-20, 1e-40, 1e-100])
def test_one_looped_vertex_that_hangs_by_a_thread(weight):
    blocks = generators.planted_blocks(21_000, degree=10).largest_component().to_scipy()
    graph = gpucluster.as_graph(cases.joined(np.eye(1), blocks, weight), self_loops="keep")
    cut = gpucluster.spectral_cut(graph)
    assert cut.vertices.tolist() == [0]
    assert cut.conductance == pytest.approx(weight, rel=1e-9, abs=0)


@pytest.mark.parametrize(("instance", "seed"), [(1303, 3), (1331, 1), (1636, 2), (1676, 0)])
def test_a_heavy_cluster_behind_a_light_fringe(instance, seed):
    """If a chain through the fringe joins the cluster's aggregate, the gap is 18 to 45% high."""
    n, rng = 12_000, np.random.default_rng(instance)
    u, rewired = np.tile(np.arange(n), 2), rng.random(2 * n) < 0.2
    v = np.where(rewired, rng.integers(n, size=2 * n), (u + np.repeat([1, 2], n)) % n)
    size = 10 ** rng.uniform(0, 5, n)
    graph = gpucluster.Graph.from_edges(u, v, np.minimum(size[u], size[v])).largest_component()
    weights = graph.to_scipy()
    root = weights.sum(axis=1) ** -0.5
    laplacian = scipy.sparse.eye_array(len(root)) - weights * root * root[:, None]
    factor = scipy.sparse.linalg.splu(
        (laplacian + 1e-9 * scipy.sparse.eye_array(len(root))).tocsc(),
        "MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
    )
    inverse = scipy.sparse.linalg.LinearOperator(laplacian.shape, factor.solve)
    values = scipy.sparse.linalg.eigsh(laplacian, 2, sigma=-1e-9, OPinv=inverse, v0=root)[0]
    assert gpucluster.spectral_gap(graph, seed=seed) == pytest.approx(values.max() / 2, rel=1e-3)


@pytest.mark.parametrize("bridge", [1e-5, 3e-7])
def test_a_block_that_spans_weak_bridges_and_the_grids_between_them(bridge):
    """The third eigenvalue is a grid's own, a million times the first."""
    grid = generators.grid(80, 80).to_scipy()
    chain = cases.joined(cases.joined(grid, grid, bridge), grid, 2 * bridge)
    gaps = gpucluster.eigenpairs(chain, 4, max_iter=40).gaps
    assert gaps[3] == pytest.approx(gpucluster.spectral_gap(grid), rel=1e-3)
    assert gaps[2] < bridge / 5000


def test_a_repeated_eigenvalue_that_float32_cannot_settle():
    """Two sides of 300 lack only a matching. A step keeps 1/299 of 299 eigenvectors."""
    most = 1 - np.eye(300)
    gaps = gpucluster.eigenpairs(np.block([[0 * most, most], [most, 0 * most]]), 7).gaps
    np.testing.assert_allclose(gaps[1:], (1 - 1 / 299) / 2, rtol=1e-7)


def test_a_complete_multipartite_graph():
    """A step sends any vector that sums to 0 over each part to 0."""
    part = np.repeat(np.arange(32), np.arange(1, 33))
    gaps = gpucluster.eigenpairs(part != part[:, None], 5, max_iter=200).gaps
    np.testing.assert_allclose(gaps[1:], 0.5, rtol=1e-7)
