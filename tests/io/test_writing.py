"""What is written reads back the same, and what is damaged gives our own error."""

import contextlib
import io
import itertools
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gpucluster import GpuclusterError, Graph, InputError, as_graph, read_graph, write_graph
from gpucluster.io import atomic
from gpucluster.io.labels import read_labels
from gpucluster.io.tables import write_table

awkward = st.text("ab7=+-@'\"#%,;| \t\r\n{}.é`", min_size=1, max_size=4)
texts = st.one_of(awkward, st.text(min_size=1, max_size=5), st.sampled_from(["source", "target"]))
id_lists = st.one_of(
    *(st.lists(s, min_size=2, max_size=6, unique=True) for s in (texts, st.integers()))
)


@st.composite
def graphs(draw, weights):
    names = draw(id_lists)
    assume(not all(isinstance(x, str) and x.lstrip("-").isdigit() for x in names))
    extra = draw(st.lists(st.tuples(*[st.sampled_from(names)] * 2), max_size=4))
    u, v = zip(*itertools.pairwise(names), *extra, strict=True)
    w = draw(st.none() | st.lists(weights, min_size=len(u), max_size=len(u)))
    return Graph.from_edges(u, v, w)


@pytest.mark.parametrize(
    "name", ["g.csv", "g.tsv", "g.txt.gz", "g.parquet", "g.mtx", "g.npz", "g.graph"]
)
@settings(max_examples=50)
@given(data=st.data())
def test_write_then_read_gives_the_same_graph(name, data):
    weights = st.integers(1, 10**6) if name == "g.graph" else st.floats(1e-100, 1e100)
    graph = data.draw(graphs(weights))
    with tempfile.TemporaryDirectory() as folder:
        try:
            write_graph(graph, path := Path(folder, name))
        except InputError as error:
            assert ("Write .csv" if name == "g.parquet" else "Write .parquet") in str(error)
            assert not list(Path(folder).iterdir())
            return
        again = read_graph(path)
    if name not in ("g.mtx", "g.npz", "g.graph"):
        assert again.names.tolist() == graph.names.tolist()
    np.testing.assert_array_equal(again.to_scipy().toarray(), graph.to_scipy().toarray())


@pytest.mark.parametrize("name", ["s.csv", "s.tsv", "s.parquet"])
@settings(max_examples=40)
@given(graph=graphs(st.just(1)))
def test_labels_read_back_to_the_same_vertices(name, graph):
    labels = np.arange(graph.n_vertices) - 1
    with tempfile.TemporaryDirectory() as folder:
        write_table(path := Path(folder, name), {"vertex": graph.names, "cluster": labels})
        assert read_labels(path, graph).values.tolist() == labels.tolist()


SAMPLES = [
    b'# c\nsource,target,weight\n"a b",c,1.5\nc,d,2\nd,"a b",3\n',
    b"1;2;0,5\n2;3;1,5\n3;1;2\n",
    b"1 2\n2 3\n3 1\n",
    b"%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1.5\n3 2 2\n",
    b"%%MatrixMarket matrix array real general\n2 2\n0\n1\n1\n0\n",
    b"3 2 11\n1 2 5\n1 1 5 3 7\n1 2 7\n",
    b"c x\np sp 3 2\na 1 2 5\na 2 3 7\n",
    b'*Vertices 2\n1 "a"\n2 "b"\n*Edges\n1 2 1.5\n',
    b'graph [ node [ id 1 label "a" ] node [ id 2 ] edge [ source 1 target 2 weight 2 ] ]',
    b'<graphml><graph><node id="a"/><node id="b"/><edge source="a" target="b"/></graph></graphml>',
]
PIECES = st.sampled_from(
    [b"", *(bytes([c]) for c in b' \n\r\t,;"#%-.e09[{\0\xff'), b"9" * 25, b"nan"]
)
edits = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 5), PIECES), min_size=1, max_size=4)


def read_mutated(data, changes, format=None):
    for at, length, piece in changes:
        start = int(at * len(data))
        data = data[:start] + piece + data[start + length :]
    with contextlib.suppress(GpuclusterError):
        matrix = read_graph(io.BytesIO(data), format=format).to_scipy()
        assert (matrix != matrix.T).nnz == 0
        assert 0 < matrix.data.min() <= matrix.data.max() < np.inf


@settings(max_examples=400)
@given(st.sampled_from(SAMPLES), edits, st.sampled_from([None, None, None, "metis", "edgelist"]))
def test_a_mutated_text_gives_a_graph_or_our_own_error(sample, changes, format):
    read_mutated(sample, changes, format)


@pytest.mark.parametrize(
    "name", ["g.npz", "g.parquet", "g.csv.zip", "g.csv.gz", "g.csv.xz", "g.csv.bz2"]
)
def test_a_mutated_binary_file_gives_a_graph_or_our_own_error(tmp_path, name):
    write_graph(Graph.from_edges(["a", "b"], ["b", "c"], [1, 2]), tmp_path / name)
    assert read_graph(tmp_path / name).n_edges == 2
    rng = np.random.default_rng(0)
    for _ in range(100):
        read_mutated((tmp_path / name).read_bytes(), [(rng.random(), 1, rng.bytes(1))])


def test_files_have_their_standard_forms(tmp_path):
    a = np.array([[0, 0, 5, 0], [0, 0, 0, 0], [5, 0, 0, 7], [0, 0, 7, 0]])
    write_graph(a, tmp_path / "g.graph")
    assert (tmp_path / "g.graph").read_text() == "4 2 001\n3 5\n\n1 5 4 7\n3 7\n"
    write_graph(a, tmp_path / "g", format="mtx")
    with open(tmp_path / "g", "rb") as file:
        np.testing.assert_array_equal(scipy.io.mmread(file, spmatrix=False).toarray(), a)
    write_graph(Graph.from_edges(["=1+1", "-3"], ["a,b", "c"]), tmp_path / "g.csv")
    assert (tmp_path / "g.csv").read_text() == 'source,target\n"-3",c\n"\'=1+1","a,b"\n'


@pytest.mark.parametrize(
    ("graph", "name", "message"),
    [
        (Graph.from_edges([1], [2], [0.5]), "g.graph", "whole weights.*Write .mtx"),
        (Graph.from_edges([1, 1], [1, 2], self_loops="keep"), "g.graph", "self-loops.*Write .mtx"),
        (as_graph(np.diag([1, 0], 1)), "g.csv", "1 isolated vertex.*Write .mtx"),
        (Graph.from_edges(["a\nb"], ["c"]), "g.csv", "Write .parquet"),
        (Graph.from_edges([1], ["1"]), "g.parquet", "print alike"),
        (Graph.from_edges([1], [2]), "g.gml", "end its name in"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_and_the_old_file_stays(
    tmp_path, graph, name, message
):
    (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match=message):
        write_graph(graph, tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "x").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic.replacing(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["a\rb", "a\r\nb", "a\r", "\r", "a\n#b", ""])
def test_labels_read_back_whatever_a_name_holds(tmp_path, name):
    graph = Graph.from_edges([name, "a"], ["a", "a\nb"])
    write_table(tmp_path / "s.csv", {"vertex": graph.names, "cluster": np.array([4, 0, 2])})
    assert read_labels(tmp_path / "s.csv", graph).values.tolist() == [4, 0, 2]


@pytest.mark.parametrize("suffix", [".csv", ".txt", ".parquet"])
@pytest.mark.parametrize("name", ["-", "NA", "2.0", "#N/A", "1.23457E+17", "```"])
def test_a_name_that_looks_like_a_fault_reads_back_or_is_not_written(tmp_path, name, suffix):
    graph = Graph.from_edges([name, "1", "2"], ["1", "2", "3"])
    try:
        write_graph(graph, tmp_path / f"g{suffix}")
    except InputError as error:
        assert "Write .parquet" in str(error) and name not in ("-", "NA", "```")
    else:
        assert read_graph(tmp_path / f"g{suffix}").names.tolist() == graph.names.tolist()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_write_that_is_terminated_leaves_only_the_old_file(tmp_path):
    (path := tmp_path / "x").write_text("old")
    script = (
        "import signal, sys; from gpucluster.io.atomic import replacing\n"
        "with replacing(sys.argv[1]): signal.raise_signal(signal.SIGTERM)"
    )
    ended = subprocess.run([sys.executable, "-c", script, path], check=False)
    assert ended.returncode == -signal.SIGTERM
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
