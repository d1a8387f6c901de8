"""Vertex ids, and other libraries' graphs and tables."""

from decimal import Decimal

import numpy as np
import pytest

from gpucluster import Graph, InputError, as_graph
from gpucluster.graph import borrow_graph, ids


def edges(graph):
    matrix, names = graph.to_scipy().tocoo(), graph.names.tolist()
    entries = zip(matrix.row, matrix.col, matrix.data, strict=True)
    return {(names[i], names[j]): w for i, j, w in entries if i <= j}


@pytest.mark.parametrize("hash_from", [1, 10**9])
@pytest.mark.parametrize("form", [list, np.array, lambda x: np.array(x, object)])
@pytest.mark.parametrize(
    "names",
    [
        [0, 1, 2],
        [-2, 0, 3],
        [1000, 1001, 1003],
        [-(2**63), 5, 2**63 - 1],
        [2**53, 2**53 + 1, 2**53 + 2],
        [1, 2**64, 2**80],
        ["007", "7", "NA"],
        ["", "\0", "\0\0"],
        ["a" * 20, "a" * 20 + "b", "b"],
        ["Zoe", "abe", "é"],
        [0.5, 1.5, 2.5],
    ],
)
def test_ids_come_back_sorted_and_as_given(monkeypatch, hash_from, form, names):
    monkeypatch.setattr(ids, "HASH_FROM", hash_from)
    if form is np.array and names[0] == "":
        form = list  # NumPy's fixed-width text drops trailing NULs
    a, b, c = names
    graph = Graph.from_edges(form([c, b]), form([a, c]), [2, 3])
    assert graph.names.tolist() == names
    assert edges(graph) == {(a, c): 2, (b, c): 3}


def test_other_kinds_of_id():
    assert Graph.from_edges([(0, 1)], [(0, 0)]).names.tolist() == [(0, 0), (0, 1)]
    assert Graph.from_edges([1, "1"], ["a", 1]).names.tolist() == [1, "1", "a"]
    assert Graph.from_edges(np.array([1.0]), np.array([4.0])).names.dtype == np.int64
    unsigned = np.array([2**63 + 1, 2**63], np.uint64)
    assert Graph.from_edges(unsigned, np.array([1, 1])).names.tolist() == [1, 2**63, 2**63 + 1]
    narrow = np.array([-100, 100] * 40, np.int8)
    assert Graph.from_edges(narrow, narrow[::-1]).names.tolist() == [-100, 100]


def test_edges_on_a_device_stay_there(device):
    graph = Graph.from_edges(*(device.asarray(x) for x in ([9, 5], [5, 70], [2.0, 3.0])))
    assert graph.home is device
    assert edges(graph) == {(5, 9): 2, (5, 70): 3}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [3]), "2 first ends"),
        (([1, None], [2, 3]), "Edge 1.* lacks a vertex"),
        ((np.array([1, np.nan]), [2, 3]), "Edge 1.* lacks a vertex"),
        (([1], [2], [1, 2]), "weights of shape"),
        (([], []), "no edges"),
        ((1, 2), "sequences"),
        (([[1]], [[2]]), "a number, a text or a tuple"),
    ],
)
def test_bad_edges_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Graph.from_edges(*arguments)


def test_networkx_keeps_its_nodes_and_weights():
    nx = pytest.importorskip("networkx")
    graph = nx.Graph()
    graph.add_nodes_from([(1, 1), "z", 3, "alone"])
    graph.add_edges_from([(3, "z", {"weight": 2, "flow": 7}), ("z", (1, 1)), (3, 3)])
    converted = as_graph(graph)
    assert converted.names.tolist() == list(graph)
    assert edges(converted) == {((1, 1), "z"): 1, ("z", 3): 2}
    assert edges(as_graph(graph, symmetrize="mean")) == edges(converted)
    assert edges(as_graph(graph, weights="flow", self_loops="keep"))[3, 3] == 1
    with pytest.raises(InputError, match="No edge has the attribute 'nope'"):
        as_graph(graph, weights="nope")


def test_networkx_multigraphs_and_directions():
    nx = pytest.importorskip("networkx")
    assert edges(as_graph(nx.MultiGraph([(0, 1), (1, 0)]))) == {(0, 1): 2}
    weighted = [(0, 1, {"weight": 2}), (0, 1, {"weight": 3}), (1, 0, {"weight": 4})]
    assert edges(as_graph(nx.MultiGraph(weighted))) == {(0, 1): 9}
    assert edges(as_graph(nx.MultiDiGraph(weighted))) == {(0, 1): 5}
    assert borrow_graph(nx.path_graph(3), require_symmetric=True).n_edges == 2
    with pytest.raises(InputError, match="directed"):
        borrow_graph(nx.DiGraph([(0, 1), (1, 0)]), require_symmetric=True)


def test_igraph():
    igraph = pytest.importorskip("igraph")
    graph = igraph.Graph(4, [(0, 1), (1, 0), (2, 1)])
    assert edges(as_graph(graph)) == {(0, 1): 2, (1, 2): 1}
    graph.vs["name"], graph.es["weight"] = list("dcba"), [1, 2, 5]
    assert edges(as_graph(graph)) == {("d", "c"): 3, ("c", "b"): 5}


@pytest.fixture(params=["pandas", "pyarrow", "polars"])
def table(request):
    library = pytest.importorskip(request.param)
    return library.table if request.param == "pyarrow" else library.DataFrame


@pytest.mark.parametrize(
    ("further", "weight"),
    [
        ({}, 1),
        ({"n": [4, 4]}, 4),
        ({"year": [1990, 1991], "kind": ["x", "y"]}, 1),
        ({"timestamp": [1, 2], "rating": [4, 4]}, 4),
        ({"book": [1, 2], "Weight": [4, 4]}, 4),
        ({"fusion": [1, 2], "combined_score": [4, 4]}, 4),
        ({"Id": [0, 1]}, 1),
        ({"score": ["4", "4"]}, 4),
        ({"zip": ["10001", "10002"]}, 1),
        ({"amount": [Decimal(4), Decimal(4)]}, 4),
        ({"权重": [4, 4]}, 4),
    ],
)
def test_tables_find_their_weights(table, further, weight):
    graph = as_graph(table({"a": ["x", "y"], "b": ["y", "z"], **further}))
    assert edges(graph) == {("x", "y"): weight, ("y", "z"): weight}


def test_tables_with_named_and_chosen_columns(table):
    data = table({"p": [2.0, 2.0], "Target": [1, 2], "q": [3, 3], "Source": [0, 1]})
    with pytest.raises(InputError, match=r"'p', 'q'.*--weights COLUMN"):
        as_graph(data)
    assert edges(as_graph(data, weights="Q")) == {(0, 1): 3, (1, 2): 3}
    assert edges(as_graph(data, columns=("q", 4), weights="ignore")) == {(0, 3): 1, (1, 3): 1}
    with pytest.raises(InputError, match="lacks a vertex"):
        as_graph(table({"a": ["x", None], "b": ["y", "z"]}))
    with pytest.raises(InputError, match="missing"):
        as_graph(table({"a": [1, 2], "b": [2, 3], "weight": [1, None]}))


@pytest.mark.parametrize(
    "header", [("row", "col", "data"), ("起点", "终点", "权重"), ("Кто", "Кого", "Вес")]
)
def test_the_first_two_columns_are_the_ends(table, header):
    graph = as_graph(table(dict(zip(header, ([1, 2], [2, 3], [5, 6]), strict=True))))
    assert edges(graph) == {(1, 2): 5, (2, 3): 6}


def test_the_ends_may_be_a_pandas_index():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"from": list("aab"), "to": list("bbc"), "year": 7, "n": [1, 2, 4]})
    assert edges(as_graph(frame.groupby(["from", "to"]).sum())) == {("a", "b"): 3, ("b", "c"): 4}


def test_pandas_categories_and_adjacency_tables():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"from": ["b", "c"], "to": ["a", "b"]}, dtype="category")
    assert edges(as_graph(frame)) == {("a", "b"): 1, ("b", "c"): 1}
    assert edges(as_graph(frame.assign(group=pd.Categorical([5, 6])))) == edges(as_graph(frame))
    adjacency = pd.DataFrame([[2, 0], [0, 2]], index=["y", "x"], columns=["x", "y"])
    assert edges(as_graph(adjacency)) == {("y", "x"): 2}


@pytest.mark.parametrize("first", [[1, 2, 3], [1.0, 2.0, 3.0], ["1", 2, 3]])
def test_a_tables_id_is_not_split_into_a_number_and_a_text(first):
    pandas = pytest.importorskip("pandas")
    with pytest.raises(InputError, match="both as a number and as text"):
        as_graph(pandas.DataFrame({"source": first, "target": ["2", "3", "x"]}))
    apart = as_graph(pandas.DataFrame({"source": first, "target": ["x", "y", "z"]}))
    assert apart.n_vertices == 6


@pytest.mark.parametrize("kind", ["Graph", "DiGraph", "MultiGraph", "MultiDiGraph"])
def test_a_networkx_view_is_read_like_its_copy(kind):
    import networkx as nx

    graph = getattr(nx, kind)()
    graph.add_weighted_edges_from(
        [(0, 1, 2), (1, 2, 3), (2, 0, 4), (2, 0, 5), (3, 2, 6), (3, 3, 1)]
    )
    hidden = [(0, 1, 0), (2, 0, 1)] if graph.is_multigraph() else [(0, 1)]
    expected = {(0, 2): 4 if graph.is_multigraph() else 5, (1, 2): 3, (2, 3): 6}
    assert edges(as_graph(nx.restricted_view(graph, [], hidden))) == expected


@pytest.mark.parametrize("dtype", [">i4", ">i8", ">u2", ">f4"])
@pytest.mark.parametrize("stride", [1, 2])
def test_big_endian_columns_as_binary_files_hold_them(dtype, stride):
    ring = stride * np.arange(6000)
    columns = (column.astype(dtype) for column in (ring, np.roll(ring, 1), 1 + ring % 3))
    graph = Graph.from_edges(*columns)
    assert (graph.names.tolist(), graph.n_edges) == (ring.tolist(), 6000)
    assert graph.to_scipy().sum() == 2 * 12_000
