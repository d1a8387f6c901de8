import io

import pytest

from gpucluster import Graph, InputError
from gpucluster.io.labels import read_labels

NUMBERED, NAMED = Graph.from_edges([1, 2], [2, 3]), Graph.from_edges(["a", "b"], ["b", "c"])


@pytest.mark.parametrize(
    ("graph", "text", "expected"),
    [
        (NUMBERED, "0\n1\n1\n", [0, 1, 1]),
        (NAMED, "part\n0\n1\n1\n", [0, 1, 1]),
        (NAMED, "club\ny\nx\nx\n", [1, 0, 0]),
        (NUMBERED, "# c\n3 5\n1 0\n2 -1\n", [0, -1, 5]),
        (NUMBERED, "id;target\r\n1;0\r\n3;2\r\n", [0, -1, 2]),
        (NUMBERED, "Results\n\n,cluster\n1,0.0\n2,\n3,2.0\n", [0, -1, 2]),
        (NUMBERED, "Id,Label,modularity_class\n1,x,4\n2,y,4\n3,z,0\n", [4, 4, 0]),
        (NAMED, "cluster,node\n1,a\n0,b\n0,c\n", [1, 0, 0]),
        (NAMED, "a\tred one\nb\tblue\nc\tred one\n", [1, 0, 1]),
    ],
)
def test_other_tools_labels(graph, text, expected):
    assert read_labels(io.StringIO(text), graph).values.tolist() == expected


def test_classes_notes_and_chosen_columns():
    labels = read_labels(io.StringIO("who,age,club\na,3,x\nc,4,w\n"), NAMED, columns="who,club")
    assert labels.values.tolist() == [1, -1, 0]
    assert labels[1:] == (["w", "x"], ("left out 1 vertex without a label",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0\n1\n", "2 labels, but the graph has 3"),
        ("0\n1\n1\n0\n", "4 labels"),
        ("0 0\n1 0\n2 1\n", "no vertex '0'"),
        ("1 0\n1 1\n", "'1' has two different labels"),
        ("1 0 0\n2 0 0\n", "--label-columns"),
        ("", "no labels"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        read_labels(io.StringIO(text), NUMBERED)
