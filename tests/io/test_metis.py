"""METIS's vertex weights and partition files."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from gpucluster import InputError, as_graph, write_graph
from gpucluster.cli import app


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4 2 010\n9 3\n0\n7 1 4\n6 3\n", [9, 0, 7, 6]),
        ("4 2 011 2\n9 1 3 5\n8 2\n7 3 1 5 4 7\n6 4 3 7\n", [[9, 1], [8, 2], [7, 3], [6, 4]]),
    ],
)
def test_vertex_weights_are_read_kept_and_written(read, tmp_path, text, expected):
    graph = read(text)
    assert graph.vertex_weights.dtype == np.int64
    assert graph.notes == ()
    for same in (graph, read(text, weights="ignore"), as_graph(graph, self_loops="keep")):
        assert same.vertex_weights.tolist() == expected
    assert graph.largest_component().vertex_weights.tolist() == [expected[k] for k in (0, 2, 3)]
    write_graph(graph, tmp_path / "g.graph")
    assert (tmp_path / "g.graph").read_text() == text


def test_sizes_are_no_weights_and_odd_weights_are_refused(read, tmp_path):
    assert read("2 1 100\n5 2\n6 1\n").vertex_weights is None
    graph = read("2 1 110\n5 0.5 2\n6 2 1\n")
    assert graph.vertex_weights.tolist() == [0.5, 2]
    with pytest.raises(InputError, match=r"a vertex weighs 0\.5"):
        write_graph(graph, tmp_path / "g.graph")
    with pytest.raises(InputError, match="Line 3 has a vertex weight that is negative"):
        read("2 1 10\n5 2\n-6 1\n", "g.graph")


def test_a_partition_file_is_written_and_scored(tmp_path):
    graph, part = tmp_path / "g.graph", tmp_path / "g.graph.part.2"
    graph.write_text("6 7\n3 5 6\n4 6\n1 5\n2 6\n1 3\n1 2 4\n")
    assert CliRunner().invoke(app, ["cut", str(graph), "-o", str(part)]).exit_code == 0
    assert part.read_text() in ("0\n1\n" * 3, "1\n0\n" * 3)
    scored = CliRunner().invoke(app, ["score", str(graph), str(part), "--json"])
    assert json.loads(scored.stdout)["normalized_cut"] == pytest.approx(2 / 7)
