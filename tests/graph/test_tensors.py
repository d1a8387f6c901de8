"""AnnData, names for a matrix, arrays of other libraries, and objects that are no graph."""

from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import gpucluster as gc
from gpucluster import Graph, InputError, as_graph
from gpucluster.backend import backend_of, to_host

DENSE = np.kron(np.eye(2), 1 - np.eye(4))
DENSE[0, 4] = DENSE[4, 0] = 1
"""Two 4-cliques joined by an edge."""
BOTH_WAYS = np.array(np.nonzero(DENSE))
HALVES = np.arange(8) // 4
BARCODES = [f"cell-{k}" for k in (5, 3, 8, 1, 9, 0, 7, 2)]


def dense(graph):
    return graph.to_scipy().toarray()


class Exported:
    """An array that offers DLPack and nothing else."""

    def __init__(self, array):
        self._array, self.shape = np.array(array), np.shape(array)

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return 1, 0


class Endless:
    """What NumPy would take for nested lists."""

    def __len__(self):
        return 10**6

    def __getitem__(self, _):
        pytest.fail("an entry was visited")


def fake_anndata(obsp, obs_names):
    return SimpleNamespace(
        obsp=obsp, obs_names=pd.Index(obs_names), obs=pd.DataFrame(index=obs_names)
    )


def real_anndata(obsp, obs_names):
    adata = pytest.importorskip("anndata").AnnData(np.zeros((8, 2)), obsp=obsp)
    adata.obs_names = obs_names
    return adata


@pytest.mark.parametrize("make", [fake_anndata, real_anndata])
def test_anndata_keeps_its_barcodes(make):
    matrices = {"connectivities": sp.csr_matrix(DENSE, dtype=np.float32), "twice": 2 * DENSE}
    adata = make(matrices, BARCODES)
    labels = gc.spectral_clustering(adata, 2).to_pandas()["cluster"]
    adata.obs["cluster"] = labels.astype("category").cat.rename_categories(str)
    assert adata.obs["cluster"].tolist() == list("00001111")
    assert gc.score(adata, adata.obs["cluster"]).cut_weight == 1
    np.testing.assert_array_equal(dense(as_graph(adata, obsp="twice")), 2 * DENSE)
    with pytest.raises(InputError, match=r"pp\.neighbors.*'twice'"):
        gc.spectral_cut(make({"twice": DENSE}, BARCODES))
    with pytest.raises(InputError, match="no array"):
        gc.knn_graph(adata if make is real_anndata else Endless())


def test_repeated_barcodes_are_refused_with_the_way_out():
    with pytest.raises(InputError, match="obs_names_make_unique"):
        as_graph(fake_anndata({"connectivities": DENSE}, ["a"] * 8))


@pytest.mark.parametrize("data", [DENSE, sp.csr_array(DENSE), sp.coo_array(DENSE), BOTH_WAYS])
@pytest.mark.parametrize("names", [BARCODES, pd.Series(BARCODES), np.arange(8)[::-1] * 3])
def test_names_are_copied_and_name_the_rows(data, names):
    given = names.copy()
    graph = as_graph(data, names=given)
    given[0] = given[1]
    assert graph.names.tolist() == list(names)
    assert gc.conductance(graph, list(names)[:4]) == pytest.approx(1 / 13)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (DENSE, {"names": BARCODES[1:]}, "8 vertices, but 7 names"),
        (DENSE, {"names": ["a", *"bcdefg", "b"]}, "Two rows are named 'b'"),
        (DENSE, {"names": [None, *"abcdefg"]}, "missing"),
        (DENSE, {"names": set(BARCODES)}, "in the order of the rows"),
        (DENSE, {"obsp": "x"}, "AnnData"),
        (DENSE, {"weights": np.ones(26)}, "edge_index"),
        (DENSE, {"num_nodes": 8}, "2 × E"),
        (sp.csr_array(DENSE), {"num_nodes": 8}, "edge_index"),
        (nx.path_graph(2), {"names": "ab"}, "names applies"),
        (BOTH_WAYS, {"num_nodes": 7}, "holds 7"),
        (BOTH_WAYS, {"num_nodes": 8.5}, "whole number"),
        (BOTH_WAYS, {"num_nodes": 10**12}, "limit"),
        (BOTH_WAYS, {"weights": np.ones(3)}, "26 edges"),
        (BOTH_WAYS, {"weights": "invert"}, "needs weights"),
        (BOTH_WAYS - 1, {}, "holds -1"),
        (np.ma.masked_equal(BOTH_WAYS, 3), {}, "masked"),
        (BOTH_WAYS.T, {}, "from_edges"),
        ([(0, 1, 5), (1, 2, 3)], {}, "from_edges"),
        (Endless(), {}, "no graph"),
        ([Endless()], {}, "square|no array"),
        ([[Endless()]], {}, "no array"),
        (range(10**12), {}, "square"),
        ({0: [1]}, {}, "no graph"),
        (None, {}, "no graph"),
    ],
)
def test_what_is_no_graph_is_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        as_graph(data, **options)


@pytest.mark.parametrize("dtype", [np.int64, np.int32, np.uint8, np.uint64])
def test_an_edge_index_is_not_doubled(device, dtype):
    for ends in (BOTH_WAYS, BOTH_WAYS[:, BOTH_WAYS[0] < BOTH_WAYS[1]]):
        graph = as_graph(device.asarray(ends.astype(dtype)), num_nodes=10)
        np.testing.assert_array_equal(dense(graph), np.pad(DENSE, (0, 2)))
        assert graph.home is device


def test_an_edge_index_with_weights_or_in_a_data_object():
    weights = 1.0 + BOTH_WAYS.sum(axis=0)
    expected = sp.coo_array((weights, tuple(BOTH_WAYS))).toarray()
    np.testing.assert_array_equal(dense(as_graph(BOTH_WAYS, weights=weights)), expected)
    data = SimpleNamespace(edge_index=BOTH_WAYS, edge_weight=weights, num_nodes=9)
    np.testing.assert_array_equal(dense(as_graph(data)), np.pad(expected, (0, 1)))


def test_a_square_array_is_a_matrix_unless_the_vertices_are_counted():
    square = np.array([[0, 2], [2, 1]])
    assert dense(as_graph(square)).tolist() == [[0, 2], [2, 0]]
    assert dense(as_graph(square, num_nodes=3)).tolist() == [[0, 0, 1], [0, 0, 1], [1, 1, 0]]


def big_endian(array):
    return np.asarray(array).astype(np.asarray(array).dtype.newbyteorder(">"))


def tensor(array):
    made = pytest.importorskip("torch").tensor(np.array(array))
    return made.requires_grad_() if made.is_floating_point() else made


@pytest.mark.parametrize("wrap", [Exported, big_endian, tensor])
def test_other_arrays_work_wherever_an_array_does(wrap, kernel_mode):
    for data in (DENSE, BOTH_WAYS):
        np.testing.assert_array_equal(dense(as_graph(wrap(data))), DENSE)
    graph = Graph.from_edges(wrap(BOTH_WAYS[0]), wrap(BOTH_WAYS[1]), wrap(np.ones(26)))
    np.testing.assert_array_equal(dense(graph), DENSE)
    points = np.random.default_rng(0).random((20, 3))
    np.testing.assert_array_equal(dense(gc.knn_graph(wrap(points))), dense(gc.knn_graph(points)))
    scored = gc.score(graph, wrap(HALVES))
    assert scored.cut_weight == 1 and isinstance(scored.labels, np.ndarray)
    assert gc.conductance(graph, wrap(HALVES == 0)) == pytest.approx(1 / 13)
    assert gc.sweep_cut(graph, wrap(HALVES * 1.0)).weight == 1
    assert graph.subgraph(wrap([4, 5])).names.tolist() == [4, 5]
    assert gc.local_cluster(graph, wrap([5, 6])).vertices.tolist() == [4, 5, 6, 7]
    assert gc.walk(graph, wrap(np.eye(8)[1]), 1)[1] == pytest.approx(0.5)


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_a_sparse_matrix_from_a_big_endian_file(form, kernel_mode):
    matrix = sp.coo_array(DENSE * (1 + np.add.outer(HALVES, HALVES))).asformat(form)
    expected = matrix.toarray()
    matrix.data = big_endian(matrix.data)
    if form == "coo":
        matrix.coords = tuple(map(big_endian, matrix.coords))
    else:
        matrix.indices, matrix.indptr = big_endian(matrix.indices), big_endian(matrix.indptr)
    np.testing.assert_array_equal(dense(gc.spectral_cut(matrix).graph), expected)


@pytest.mark.filterwarnings("ignore:Sparse")
def test_sparse_and_half_precision_tensors():
    matrix = tensor(DENSE)
    for form in (matrix.to_sparse(), matrix.to_sparse_csr(), matrix.bfloat16(), matrix.half()):
        np.testing.assert_array_equal(dense(as_graph(form)), DENSE)


def test_a_foreign_array_on_the_gpu_is_not_copied_to_the_host(emulated, monkeypatch):
    class OnGpu(Exported):
        def __dlpack__(self, **_):
            pytest.fail("it was exported to the host")

        def __dlpack_device__(self):
            return 2, 0

    monkeypatch.setattr(emulated.xp, "from_dlpack", lambda given: emulated.asarray(given._array))
    copied, to_host_ = [], emulated.to_host
    monkeypatch.setattr(emulated, "to_host", lambda a: copied.append(a.size) or to_host_(a))
    graph = as_graph(OnGpu(BOTH_WAYS))
    assert graph.home is emulated and max(copied) < BOTH_WAYS.shape[1] / 2
    large = gc.generators.ring_of_cliques(2, 40).on(emulated)
    assert gc.score(large, OnGpu(np.arange(80) // 40 - 1)).sizes.tolist() == [40]
    assert max(copied) < 80
    labels = gc.score(graph, OnGpu(HALVES)).labels
    assert backend_of(labels) is emulated and to_host(labels).tolist() == HALVES.tolist()
    assert Graph.from_edges(*map(OnGpu, BOTH_WAYS)).home is emulated
    assert gc.knn_graph(OnGpu(np.arange(12.0).reshape(6, 2))).home is emulated


@pytest.mark.parametrize(
    "labels", [HALVES, HALVES.astype(np.uint8), HALVES.astype(str), HALVES > 0]
)
def test_masked_labels_are_left_out(labels):
    scored = gc.score(DENSE, np.ma.array(labels, mask=np.arange(8) > 5))
    assert scored.labels.tolist() == [0, 0, 0, 0, 1, 1, -1, -1]


def test_masked_ends_and_scores_are_refused():
    with pytest.raises(InputError, match="Edge 1, counted from 0, lacks a vertex"):
        Graph.from_edges(np.ma.masked_equal([1, 2, 3], 2), [2, 3, 1])
    with pytest.raises(InputError, match="vertex 4"):
        gc.sweep_cut(DENSE, np.ma.masked_equal(HALVES, 1))


@pytest.mark.parametrize("library", ["networkx", "igraph"])
def test_parallel_edges_count_as_in_networkx(library):
    pairs = [(0, 1)] * 5 + [(1, 2), (2, 3), (3, 0)]
    reference = nx.MultiGraph(pairs)
    given = reference if library == "networkx" else pytest.importorskip("igraph").Graph(pairs)
    ranks = list(nx.pagerank(reference, tol=1e-12, max_iter=500).values())
    np.testing.assert_allclose(gc.personalized_pagerank(given), ranks, atol=1e-8)
    assert gc.conductance(given, [0, 3]) == nx.conductance(reference, [0, 3]) == 0.75
    assert dense(as_graph(given, weights="ignore"))[0, 1] == 5
    assert dense(Graph.from_edges(*zip(*pairs, strict=True)))[0, 1] == 1
