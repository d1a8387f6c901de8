import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.spatial
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from gpucluster import (
    ConvergenceError,
    Graph,
    InputError,
    as_graph,
    generators,
    spectral_clustering,
    spectral_clusterings,
)
from tests import cases

RING = generators.ring_of_cliques(6).to_scipy()
CLIQUES = np.arange(30) // 5


def clique(n):
    return np.ones((n, n)) - np.eye(n)


def hung_on(core, pieces, weight=1.0):
    """Each piece's first vertex is joined to a vertex of the core, spread evenly."""
    matrix, n = cases.apart(core, *pieces).tolil(), core.shape[0]
    firsts = n + np.cumsum([0] + [piece.shape[0] for piece in pieces[:-1]])
    roots = np.random.default_rng(0).choice(n, len(pieces), replace=False)
    matrix[firsts, roots] = matrix[roots, firsts] = weight
    return matrix.tocsr(), roots


def path(n):
    return generators.grid(n).to_scipy()


def agreement(labels, truth):
    """The share of the vertices that the best one-to-one matching of clusters gets right."""
    from scipy.optimize import linear_sum_assignment

    table = sp.coo_array((np.ones(len(truth)), (labels[: len(truth)], truth))).toarray()
    return table[linear_sum_assignment(table, maximize=True)].sum() / len(truth)


@pytest.mark.parametrize("k", [6, "auto"])
def test_a_ring_of_cliques_falls_into_its_cliques(backend, k):
    result = spectral_clustering(RING, k, backend=backend)
    assert result.labels.tolist() == CLIQUES.tolist()
    assert result.conductances == pytest.approx([1 / 11] * 6)
    assert (result.backend, result.cut_weight, result.regularization) == (backend, 6, 0)
    assert len(result.crossing_edges()) == 6


@pytest.mark.parametrize("k", [6, "auto"])
def test_tiny_components_are_left_out(backend, k):
    result = spectral_clustering(cases.apart(RING, clique(2), clique(1)), k, backend=backend)
    assert result.labels.tolist() == [*CLIQUES, -1, -1, -1]
    assert result.conductances == pytest.approx([1 / 11] * 6)
    assert "too small to count (see min_size): 3" in repr(result)


@pytest.mark.parametrize("k", range(1, 7))
def test_two_triangles_give_exactly_k_clusters(backend, k):
    labels = spectral_clustering(cases.apart(clique(3), clique(3)), k, backend=backend).labels
    assert set(labels) == set(range(k))
    assert k == 1 or not set(labels[:3]) & set(labels[3:])


def test_more_clusters_than_vertices_are_refused(backend):
    with pytest.raises(InputError, match=r"7 clusters need at least 7 vertices.* has 6 in comp"):
        spectral_clustering(cases.apart(clique(3), clique(3), clique(1)), 7, backend=backend)


def test_many_components_are_grouped_whole_and_evenly(backend):
    result = spectral_clustering(cases.apart(*[clique(3)] * 300), 4, backend=backend)
    assert (result.cut_weight, result.sizes.tolist()) == (0, [225] * 4)


def test_k_goes_to_the_components_that_have_bottlenecks():
    labels = spectral_clustering(cases.apart(clique(14), RING), 7).labels
    assert labels.tolist() == [0] * 14 + list(CLIQUES + 1)


@given(st.integers(2, 14), st.integers(0, 2**32), st.sampled_from([0, 1, 30]), st.data())
def test_any_graph_gives_k_clusters_by_falling_volume(n, seed, orders, data):
    rng = np.random.default_rng(seed)
    weights = np.triu((rng.random((n, n)) < rng.random()) * 0.1 ** (orders * rng.random((n, n))))
    weights[0, 1] = 1
    graph = as_graph(weights + weights.T, self_loops=data.draw(st.sampled_from(["drop", "keep"])))
    component, degree = graph.components.labels, graph.to_scipy().sum(axis=1)
    volumes = np.bincount(component, degree)
    sizes = np.bincount(component) * (volumes > 0)
    k = data.draw(st.integers(1, int(sizes.max())))
    result = spectral_clustering(graph, k, regularization=data.draw(st.sampled_from(["auto", 0.5])))
    assert set(result.labels) - {-1} == set(range(k))
    assert np.all(np.diff(result.volumes) <= 1e-9 * result.volumes[1:])
    assert result.volumes == pytest.approx(np.bincount(result.labels + 1, degree)[1:])
    assert np.array_equal(result.labels < 0, sizes[component] < 0.1 * sizes.max())
    for cluster in range(k):
        mask = result.labels == cluster
        pieces = connected_components(graph.to_scipy()[mask][:, mask] > 0)[0]
        assert pieces == 1 or np.array_equal(mask, np.isin(component, component[mask]))


@pytest.mark.parametrize("tau", [0.0, 6.0])
def test_eigenvalues_are_those_of_the_regularised_walk(tau):
    weights = 3 * RING.toarray()
    result = spectral_clustering(weights, 4, regularization=tau)
    walk = scipy.linalg.eigvalsh(weights, np.diag(weights.sum(axis=1) + tau))
    assert result.eigenvalues == pytest.approx((1 + walk[::-1][:4]) / 2)
    assert (result.regularization, result.embedded_vertices) == (pytest.approx(tau), 30)


def test_a_coarsened_mesh_says_so_and_bounds_its_eigenvalues():
    result = spectral_clustering(generators.grid(160, 160, shuffle=True), 4)
    assert result.embedded_vertices < 160**2
    assert 0.999 < result.eigenvalues[1] <= (3 + np.cos(np.pi / 159)) / 4
    assert result.normalized_cut <= 1.02 * 4 * 160 / (160 * 159)  # the four quadrants


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_the_scale_of_the_weights_changes_nothing(scale):
    assert spectral_clustering(RING * scale, 6).labels.tolist() == CLIQUES.tolist()


@pytest.mark.parametrize(
    ("core", "truth", "pieces"),
    [
        (generators.planted_blocks(800, 4).to_scipy(), np.arange(800) % 4, [path(30)]),
        (generators.planted_blocks(800, 4).to_scipy(), np.arange(800) % 4, [path(8)] * 30),
        (generators.planted_blocks(2000, 2).to_scipy(), np.arange(2000) % 2, [clique(6)] * 3),
        (generators.planted_blocks(2000, 2).to_scipy(), np.arange(2000) % 2, [path(40)]),
        (generators.grid(80, 20).to_scipy(), np.arange(1600) // 800, [path(150)]),
    ],
    ids=["one tail", "many tails", "small cliques", "halves", "mesh"],
)
def test_dangling_pieces_do_not_use_up_the_k(backend, core, truth, pieces):
    matrix, roots = hung_on(core, pieces)
    labels = spectral_clustering(matrix, truth.max() + 1, backend=backend).labels
    assert agreement(labels, truth) > 0.94
    assert labels[-1] == labels[roots[-1]]


def test_two_rooms_part_at_their_door():
    u, v = generators.grid(200, 80).to_scipy().nonzero()
    room = np.arange(200 * 80) < 90 * 80
    kept = (room[u] == room[v]) | (u % 80 < 3)
    graph = sp.coo_array((np.ones(kept.sum()), (u[kept], v[kept])))
    assert np.array_equal(spectral_clustering(graph, 2).labels, room)


def test_without_regularisation_a_tail_becomes_a_cluster():
    matrix, _ = hung_on(generators.planted_blocks(800, 4).to_scipy(), [path(30)] * 20)
    assert spectral_clustering(matrix, 4, regularization=0).sizes.min() < 50


def test_a_small_cluster_stays_where_there_is_no_other():
    matrix, _ = hung_on(clique(200), [clique(8)])
    assert spectral_clustering(matrix, 2).labels.tolist() == [0] * 200 + [1] * 8


@pytest.mark.parametrize("side", [60, 200])
def test_odd_pixels_in_a_grid_do_not_use_up_the_k(side):
    y, x = np.divmod(np.arange(side * side), side)
    disc = np.hypot(x - 0.4 * side, y - 0.5 * side) < 0.25 * side
    grey = np.where((x % 20 < 2) & (y % 20 < 2), 4.0, disc)
    grey += np.random.default_rng(0).normal(0, 0.05, side * side)
    edges = sp.triu(generators.grid(side, side).to_scipy()).tocoo()
    weights = np.exp(-10 * (grey[edges.row] - grey[edges.col]) ** 2)
    labels = spectral_clustering(Graph.from_edges(edges.row, edges.col, weights), 2).labels
    assert agreement(labels, disc.astype(int)) > 0.99


@pytest.mark.parametrize("exponent", [None, 2.5])
def test_planted_blocks_are_found(exponent):
    graph = generators.planted_blocks(4000, 5, degree=16, mixing=0.2, exponent=exponent)
    result = spectral_clustering(graph, "auto")
    assert (result.k, result.eigengap.clear) == (5, exponent is None)
    assert agreement(result.labels, np.arange(4000) % 5) > 0.98


def test_many_clusters_make_do_with_fewer_vectors(monkeypatch):
    monkeypatch.setattr("gpucluster.clusters.embedding.MOST_VECTORS", 15)
    result = spectral_clustering(generators.planted_blocks(3000, 30), 30, regularization=0)
    assert len(result.eigenvalues) == 15
    assert agreement(result.labels, np.arange(3000) % 30) > 0.95


@pytest.mark.parametrize(
    "graph",
    [
        generators.grid(200),
        generators.grid(30, 30),
        generators.mesh(3000),
        generators.planted_blocks(3000, 2, mixing=0.5),
        clique(12),
        clique(2),
    ],
    ids=["path", "grid", "mesh", "random", "clique", "edge"],
)
def test_auto_says_when_there_is_no_clear_k(graph):
    result = spectral_clustering(graph, "auto")
    assert not result.eigengap.clear
    assert "no clear number of clusters" in repr(result)


@pytest.mark.parametrize(
    ("graph", "k"),
    [
        (generators.ring_of_cliques(2), 2),
        (generators.ring_of_cliques(20), 20),
        (generators.ring_of_cliques(50, 8), 50),
        (cases.apart(clique(4), clique(5), clique(6)), 3),
        (cases.apart(*[clique(3)] * 200), 200),
        (cases.apart(RING, RING), 12),
        (cases.apart(generators.mesh(500).to_scipy(), generators.mesh(400).to_scipy()), 2),
    ],
)
def test_auto_finds_a_clear_k(graph, k):
    result = spectral_clustering(graph, "auto")
    assert (result.k, result.eigengap.clear) == (k, True)


def test_auto_is_not_misled_by_a_long_tail():
    matrix, _ = hung_on(generators.planted_blocks(800, 4).to_scipy(), [path(30)])
    result = spectral_clustering(matrix, "auto")
    assert result.k in (4, 5) and agreement(result.labels, np.arange(800) % 4) > 0.94


def test_many_k_share_one_solve(monkeypatch):
    from gpucluster.clusters import embedding

    counts, solve = [], embedding.solve
    monkeypatch.setattr(embedding, "solve", lambda *a, **k: counts.append(a[0].n) or solve(*a, **k))
    results = spectral_clusterings(RING, np.array([2, 3, 6]))
    assert counts.count(30) == 1
    assert {k: r.cut_weight for k, r in results.items()} == {2: 2, 3: 3, 6: 6}


def test_not_converging_raises_with_the_clusters_so_far():
    with pytest.raises(ConvergenceError, match="did not converge") as caught:
        spectral_clustering(generators.mesh(2000), 4, solver="power", max_iter=3)
    assert caught.value.partial.k == 4


def test_results_use_the_names_of_the_vertices():
    pytest.importorskip("pandas")
    result = spectral_clustering(Graph.from_edges(list("abcdefc"), list("bcaefdd")), 2)
    assert result.to_pandas()["cluster"].to_dict() == {v: int(v > "c") for v in "abcdef"}
    assert result.crossing_edges().tolist() == [["c", "d"]]


@pytest.mark.parametrize("k", [0, -1, 2.5, True, None, "3", [2]])
def test_a_bad_k_is_refused(k):
    with pytest.raises(InputError, match="k must be a whole number"):
        spectral_clustering(RING, k)


@pytest.mark.parametrize("tau", [-1, np.nan, np.inf, 1e300, "mean", None, True])
def test_a_bad_regularization_is_refused(tau):
    with pytest.raises(InputError, match="regularization must be"):
        spectral_clustering(RING, 2, regularization=tau)


def faint_blocks():
    chance = np.where(np.arange(2400) % 3 == np.arange(2400)[:, None] % 3, 0.53, 0.47)
    return np.triu(np.random.default_rng(0).random(chance.shape) < chance, 1)


def flat_kernel():
    points = np.random.default_rng(0).normal(size=(900, 30)) + 7 * np.eye(30)[np.arange(900) % 3]
    return np.exp(-1e-4 * scipy.spatial.distance.cdist(points, points, "sqeuclidean"))


@pytest.mark.parametrize(
    ("build", "tau"),
    [
        (faint_blocks, "auto"),
        (flat_kernel, "auto"),
        (lambda: generators.planted_blocks(3000, 3, mixing=0.4), 10_000),
    ],
)
def test_clusters_are_found_where_all_eigenvalues_lie_close(build, tau):
    labels = spectral_clustering(build(), 3, regularization=tau).labels
    assert agreement(labels, np.arange(len(labels)) % 3) > 0.9


def test_a_lattices_repeated_eigenvalues_are_no_clusters():
    nx = pytest.importorskip("networkx")
    rooms = nx.disjoint_union_all([nx.grid_2d_graph(15, 15)] * 3)
    rooms.add_edges_from([(75, 225), (300, 450)])
    assert spectral_clustering(rooms, "auto").sizes.tolist() == [225] * 3
    torus = nx.grid_2d_graph(30, 30, periodic=True)
    assert not spectral_clustering(torus, "auto").eigengap.clear
