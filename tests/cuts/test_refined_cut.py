"""The default cut, against closed forms, brute force and the sweep that it starts from."""

import itertools

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import gpucluster
from gpucluster import Graph, InputError, generators, refine_cut, spectral_cut
from gpucluster.cuts.exact import EXACT
from tests import cases


def phi(matrix, mask):
    inside, degree = mask.astype(float), matrix.sum(axis=1)
    return inside @ (matrix @ (1 - inside)) / min(degree[mask].sum(), degree[~mask].sum())


def brute_force(matrix, min_share=0.0):
    sides = np.array(list(itertools.product([0.0, 1.0], repeat=len(matrix)))[1:-1])
    degree = matrix.sum(axis=1)
    smaller = np.minimum(sides @ degree, (1 - sides) @ degree)
    conductances = np.sum(sides @ matrix * (1 - sides), axis=1) / smaller
    return conductances[smaller >= min_share * degree.sum()].min(initial=np.inf)


def random_connected(rng, n, decades=0):
    upper = np.triu(rng.random((n, n)) < rng.uniform(1, 5) / n, 1)
    upper[[rng.integers(i) for i in range(1, n)], range(1, n)] = True
    upper = upper * 10.0 ** rng.uniform(-decades, 0, (n, n))
    return upper + upper.T


def hypercube(dimensions):
    u = np.repeat(np.arange(2**dimensions), dimensions)
    return Graph.from_edges(u, u ^ np.tile(2 ** np.arange(dimensions), 2**dimensions))


def test_the_8_cube_is_cut_along_an_axis(backend):
    cut = spectral_cut(hypercube(8), backend=backend)
    assert (cut.gap, cut.conductance) == pytest.approx((1 / 8, 1 / 8))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("graph", "weight"),
    [*((hypercube(d), 2 ** (d - 1)) for d in (8, 11, 16)), (generators.grid(20, 20, 20), 400)],
)
def test_a_repeated_eigenvalue_gives_the_best_cut_for_any_seed(graph, weight, seed):
    cut = spectral_cut(graph, seed=seed)
    assert (cut.weight, cut.size) == (weight, graph.n_vertices / 2)


@pytest.mark.parametrize("decades", [0, 3, 12])
@pytest.mark.parametrize("seed", range(2))
def test_a_tree_is_cut_as_well_as_it_can_be(backend, seed, decades):
    matrix = cases.reweighted(cases.random_tree(EXACT + 1, seed), decades).to_scipy()
    cut = spectral_cut(matrix, backend=backend)
    assert cut.conductance == pytest.approx(brute_force(matrix.toarray()), rel=1e-9, abs=0)


@pytest.mark.parametrize(("inner", "loops"), [(1, 0), (1, 3), (4, 0), (4, 3)])
def test_a_tree_of_mostly_leaves_is_cut_as_well_as_it_can_be(backend, inner, loops):
    n, rng = EXACT + 1, np.random.default_rng(inner)
    child, matrix = np.arange(1, n), np.zeros((n, n))
    matrix[child, rng.integers(np.minimum(child, inner))] = 10 ** rng.uniform(-1, 1, n - 1)
    matrix += matrix.T + np.diag(5.0 * (np.arange(n) >= n - loops))
    cut = spectral_cut(gpucluster.as_graph(matrix, self_loops="keep"), backend=backend)
    assert cut.conductance == pytest.approx(brute_force(matrix), rel=1e-9)


def test_a_large_tree_is_cut_at_its_best_edge(backend):
    n, rng = 30_000, np.random.default_rng(0)
    child = np.arange(1, n)
    parent, weight = np.maximum(child - rng.integers(1, 4, n - 1), 0), rng.uniform(1, 9, n - 1)
    below = np.bincount([*child, *parent], [*weight, *weight])
    for i in child[::-1]:
        below[parent[i - 1]] += below[i]
    name = rng.permutation(n)
    cut = spectral_cut(Graph.from_edges(name[child], name[parent], weight), backend=backend)
    best = np.min(weight / np.minimum(below[1:], below[0] - below[1:]))
    assert cut.conductance == pytest.approx(best, rel=1e-9)


@pytest.mark.parametrize("closed", [True, False])
def test_a_long_thin_graph_is_known_to_be_connected_or_not(closed):
    """It is renumbered by many searches at once, so their number says nothing."""
    ring = np.random.default_rng(0).permutation(30_000)
    kept = np.ones(30_000, bool) if closed else ~np.isin(np.arange(30_000), [0, 20_000])
    cut = spectral_cut(Graph.from_edges(ring[kept], np.roll(ring, 1)[kept]))
    assert (cut.weight, cut.size) == ((2, 15_000) if closed else (0, 10_000))


def test_a_large_cube_is_cut_by_a_plane():
    assert spectral_cut(generators.grid(40, 40, 40, shuffle=True)).weight == 1600


def test_a_grid_is_halved(backend):
    cut = spectral_cut(generators.grid(40, 10), min_share=0.5, backend=backend)
    assert len(cut.crossing_edges()) == 10
    assert cut.conductance == pytest.approx(1 / 75)


@pytest.mark.parametrize("min_share", [0, 0.4])
def test_tiny_graphs_are_cut_exactly(min_share):
    rng = np.random.default_rng(0)
    for trial in range(100):
        matrix = random_connected(rng, rng.integers(2, 13), decades=trial % 3)
        if (least := brute_force(matrix, min_share)) == np.inf:
            with pytest.raises(InputError, match="cannot be met"):
                spectral_cut(matrix, min_share=min_share)
        else:
            assert spectral_cut(matrix, min_share=min_share).conductance == pytest.approx(least)


def test_the_search_alone_nearly_always_finds_the_optimum(monkeypatch):
    monkeypatch.setattr(gpucluster.cuts.cut, "EXACT", 0)
    rng = np.random.default_rng(1)
    matrices = [random_connected(rng, rng.integers(2, 14), trial % 2) for trial in range(100)]
    found = [spectral_cut(m).conductance == pytest.approx(brute_force(m)) for m in matrices]
    assert sum(found) >= 95


@given(st.integers(0, 2**32), st.integers(17, 120), st.sampled_from([0, 3, 12, 30]))
def test_refinement_never_makes_a_cut_worse(seed, n, decades):
    rng = np.random.default_rng(seed)
    matrix = random_connected(rng, n, decades)
    cut = spectral_cut(matrix, seed=seed)
    assert cut.conductance == pytest.approx(phi(matrix, cut.mask), rel=1e-9, abs=0)
    assert cut.conductance <= spectral_cut(matrix, seed=seed, refine=False).conductance
    mask = rng.permutation(n) < rng.integers(1, n)
    assert phi(matrix, refine_cut(matrix, mask).mask) <= phi(matrix, mask) * (1 + 1e-9)


def test_a_later_eigenvector_may_hold_the_best_cut():
    """The strip's ends are slower to mix than the clique on its middle, which is cheaper to cut."""
    strip, clique = generators.grid(600, 20).to_scipy(), np.ones((60, 60)) - np.eye(60)
    matrix = scipy.sparse.block_diag([strip, clique], format="lil")
    matrix[6010, 12000] = matrix[12000, 6010] = 1
    assert spectral_cut(matrix.tocsr(), refine=False).conductance > 1 / 3541
    assert spectral_cut(matrix.tocsr()).conductance == pytest.approx(1 / 3541)


@pytest.mark.parametrize(
    ("core", "size", "links"),
    [
        (lambda: generators.grid(250, 250), 90, 2),
        (lambda: generators.mesh(60_000), 90, 5),
        (lambda: generators.mesh(20_000, seed=1), 45, 6),
        (lambda: generators.grid(25, 25, 25), 20, 4),
        (lambda: generators.roads(30_000), 176, 6),
        (lambda: generators.grid(14, 14), 9, 2),
    ],
)
def test_a_tight_cluster_that_hangs_on_by_a_few_edges_is_found(core, size, links):
    matrix = cases.with_cliques(core(), [(size, links)])
    assert spectral_cut(matrix).conductance <= links / (size * (size - 1) + links) * (1 + 1e-9)


@pytest.mark.parametrize("seed", range(2, 5))
def test_a_large_sparse_cluster_on_a_road_network_is_found(seed):
    """It is still in pieces on multigrid's coarsest level."""
    rng, roads = np.random.default_rng(seed), scipy.sparse.triu(generators.roads(10_000).to_scipy())
    n, links = roads.shape[0], rng.integers(roads.shape[0], size=4)
    u = np.r_[roads.row, n + np.repeat(np.arange(1_000), 5), links]
    v = np.r_[roads.col, n + rng.integers(1_000, size=5_000), n + np.arange(4)]
    graph = gpucluster.Graph.from_edges(u, v)
    planted = gpucluster.conductance(graph, np.arange(n + 1_000) >= n)
    assert spectral_cut(graph).conductance <= planted * (1 + 1e-9)


def test_a_large_grid_gets_its_straight_cut():
    cut = spectral_cut(generators.grid(400, 400))
    assert (cut.weight, cut.size) == (400, 80_000)


def test_the_free_cut_of_a_road_network_is_no_worse_than_its_even_one(data_dir):
    graph = gpucluster.read_graph(data_dir / "graphs" / "road-FLA.gr.xz").largest_component()
    assert spectral_cut(graph).conductance <= spectral_cut(graph, min_share=0.48).conductance


def test_the_best_of_many_dangling_clusters_is_found():
    """Six tails have the lowest eigenvalues, and a clique with one edge out has the best cut."""
    core, tail = generators.planted_blocks(40_000, 1, degree=8), generators.grid(60).to_scipy()
    matrix = scipy.sparse.block_diag([core.to_scipy(), *[tail] * 6, np.ones((15, 15))], "lil")
    matrix[np.arange(7), 40_000 + 60 * np.arange(7)] = 1
    assert spectral_cut(matrix.tocsr()).conductance == pytest.approx(1 / 211)


@pytest.mark.parametrize("seed", range(3))
def test_planted_blocks_are_shared_out_evenly(seed):
    graph = generators.planted_blocks(20_000, 8, degree=16, mixing=0.15, seed=seed)
    planted = gpucluster.conductance(graph, np.arange(20_000) % 8 < 4)
    assert spectral_cut(graph).conductance <= planted * 1.005


@pytest.mark.parametrize("min_share", [0, 0.48])
@pytest.mark.parametrize(
    "build",
    [
        lambda: generators.mesh(55_000),
        lambda: generators.roads(25_000),
        lambda: generators.planted_blocks(5_000, 6, degree=5, exponent=2.5).largest_component(),
        lambda: generators.planted_blocks(20_000, 8, degree=16, mixing=0.15),
    ],
    ids=["mesh", "roads", "power-law", "blocks"],
)
def test_the_backends_give_the_same_cut(build, min_share, gpu_backend):
    graph = build()
    cpu, gpu = (spectral_cut(graph, min_share=min_share, backend=b) for b in ("numpy", gpu_backend))
    assert np.array_equal(cpu.mask, gpu.mask)


def test_the_cut_does_not_depend_on_the_threads():
    graph = generators.mesh(60_000)
    one, many = (spectral_cut(graph, min_share=0.3, threads=threads) for threads in (1, 5))
    assert np.array_equal(one.mask, many.mask)


def test_compiled_and_uncompiled_refinement_agree(request):
    matrix = random_connected(np.random.default_rng(2), 50, 1)
    request.getfixturevalue("uncompiled")
    uncompiled = spectral_cut(matrix, min_share=0.3)
    request.getfixturevalue("compiled")
    assert np.array_equal(spectral_cut(matrix, min_share=0.3).mask, uncompiled.mask)


def test_refine_cut_straightens_a_ragged_cut(backend):
    column = np.arange(60 * 20) // 20
    ragged = column + np.random.default_rng(0).integers(-4, 5, len(column)) < 30
    given_mask = ragged.copy()
    cut = refine_cut(generators.grid(60, 20), ragged, backend=backend)
    assert np.array_equal(cut.mask, column < 30)
    assert np.array_equal(ragged, given_mask)
    assert cut.gap is None


def test_refine_cut_takes_names_and_refuses_an_empty_side():
    graph = Graph.from_edges(list("abcdefc"), list("bcaefdd"))
    assert refine_cut(graph, ["a", "b"]).vertices.tolist() == ["a", "b", "c"]
    with pytest.raises(InputError, match="Each side"):
        refine_cut(graph, [])


def test_the_summary_says_when_a_side_is_tiny_or_there_is_no_bottleneck():
    blocks = generators.planted_blocks(400, 2, degree=10, mixing=0.2).to_scipy()
    matrix = scipy.sparse.block_diag([blocks, np.ones((6, 6))], format="lil")
    matrix[0, 400] = 1
    assert "--min-share" in repr(spectral_cut(matrix.tocsr()))
    assert spectral_cut(matrix.tocsr(), min_share=0.01).hints == ()
    assert "no bottleneck" in repr(spectral_cut(np.ones((12, 12))))
    assert spectral_cut(generators.ring_of_cliques(4)).hints == ()


@pytest.mark.parametrize(
    ("file", "best_sweep", "metis"),
    [
        ("com-dblp.ungraph.txt.gz", 4.1152e-3, 5.0514e-2),
        ("4elt.graph.gz", 3.7848e-3, 4.1135e-3),
        ("power.graph.gz", 1.9928e-3, 2.8818e-3),
        ("ca-GrQc.txt.gz", 2.4773e-3, 3.3306e-2),
        ("wiki-Vote.txt.gz", 1.1111e-1, 1.6183e-1),
        ("karate.mtx", 1.3158e-1, 1.2821e-1),
        ("polblogs.gml.gz", 7.7275e-2, 9.8286e-2),
        ("email-Eu-core.txt.gz", 2.5835e-1, 2.4768e-1),
        ("lastfm_asia_edges.csv.gz", 1.2987e-2, 2.7369e-2),
    ],
)
def test_public_graphs_are_cut_as_well_as_by_metis_or_8_sweeps(data_dir, file, best_sweep, metis):
    graph = gpucluster.read_graph(data_dir / "graphs" / file).largest_component()
    assert spectral_cut(graph).conductance <= min(best_sweep, metis) * 1.0001
    assert spectral_cut(graph, min_share=0.48).conductance <= metis * 1.03
