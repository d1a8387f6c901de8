import numpy as np
import pytest

from gpucluster import Graph, InputError, as_graph, generators, score

TRIANGLES = Graph.from_edges(list("abcdefc"), list("bcaefdd"))


def test_measures_agree_with_networkx(backend):
    nx = pytest.importorskip("networkx")
    graph = nx.les_miserables_graph()
    labels = np.random.default_rng(0).integers(5, size=len(graph))
    parts = [set(np.array(graph)[labels == c].tolist()) for c in range(5)]
    result = score(graph, labels, backend=backend)
    cuts = np.array([nx.cut_size(graph, part, weight="weight") for part in parts])
    assert result.sizes.tolist() == list(map(len, parts))
    assert result.volumes == pytest.approx([nx.volume(graph, p, "weight") for p in parts])
    assert result.conductances == pytest.approx(
        [nx.conductance(graph, part, weight="weight") for part in parts]
    )
    assert result.normalized_cut == pytest.approx(np.sum(cuts / result.volumes))
    assert result.modularity == pytest.approx(nx.community.modularity(graph, parts))
    assert result.cut_weight == pytest.approx(cuts.sum() / 2) == result.crossing_weights().sum()


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ([0, 0, 0, 1, 1, 1], [0, 1]),
        ([7.0, 7.0, 7.0, 10**6, 10**6, 10**6], [7, 10**6]),
        ([2**70] * 3 + [2**70 + 1] * 3, [2**70, 2**70 + 1]),
        (np.arange(6) > 2, [False, True]),
        (np.array([3, 3, 3, 255, 255, 255], np.uint8), [3, 255]),
        (["x", "x", "x", "y", "y", "y"], ["x", "y"]),
        ({"f": "y", "e": "y", "d": "y", "c": "x", "b": "x", "a": "x"}, ["x", "y"]),
        ([set("abc"), set("def")], [0, 1]),
    ],
)
def test_labels_may_come_in_any_usual_form(labels, names):
    result = score(TRIANGLES, labels)
    assert result.labels.tolist() == [0, 0, 0, 1, 1, 1]
    assert result.cluster_names.tolist() == names
    assert result.conductances == pytest.approx([1 / 7, 1 / 7])


def test_a_table_is_read_by_vertex_name():
    pytest.importorskip("pandas")
    table = score(TRIANGLES, [0, 0, 1, 1, 1, 1]).to_pandas()[::-1]
    assert score(TRIANGLES, table).labels.tolist() == [0, 0, 1, 1, 1, 1]


@pytest.mark.parametrize("name", [4, "x"])
def test_vertices_left_out_are_outside_every_cluster(backend, name):
    result = score(TRIANGLES, [name] * 3 + [-1] * 3, backend=backend)
    assert (result.k, result.cut_weight, result.conductances.tolist()) == (1, 1, [1 / 7])
    assert result.modularity == pytest.approx(6 / 14 - 1 / 4)


def test_a_giant_cluster_does_not_cancel_a_tiny_rest():
    result = score(Graph.from_edges([0, 1], [1, 2], [1, 1e-20]), [0, 0, 1])
    assert result.conductances == pytest.approx([1, 1])


def test_clusters_that_no_edge_leaves_have_conductance_zero():
    result = score(as_graph(np.eye(3, k=2)), [0, 1, 0])
    assert (result.conductances.tolist(), result.normalized_cut) == ([0, 0], 0)


def test_each_vertex_may_be_a_cluster(backend):
    result = score(generators.grid(40, 40), np.arange(1600), backend=backend)
    assert result.normalized_cut == 1600
    assert "and 1,580 more" in repr(result)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 1], "one label for each of the 6"),
        (3, "one label for each of the 6"),
        (np.array([0, 0, 0.5, 1, 1, 1]), "Vertex 'c' has the label 0.5"),
        ([0, 0, 0, 1, np.nan, 1], "Vertex 'e' has the label nan"),
        (["x", None, "x", "y", "y", "y"], "Vertex 'b' has the label None"),
        ([-1] * 6, "no cluster"),
        ({"a": 0}, "No value was given for vertex 'b'"),
        ({"z": 0}, "no vertex 'z'"),
        ([set("abcd"), set("def")], "overlap"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        score(TRIANGLES, labels)


def test_one_long_label_does_not_widen_the_others():
    labels = ["a", "a", "-1", 7, 7, "x" * 10_000]
    result = score(TRIANGLES, labels)
    assert result.cluster_names.tolist() == ["7", "a", labels[-1]]
    assert result.sizes.tolist() == [2, 2, 1]
    assert result.cluster_names.itemsize < 100
