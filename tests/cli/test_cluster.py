"""The commands cluster and score."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gpucluster import generators
from gpucluster.cli import app


@pytest.fixture(autouse=True)
def ring(tmp_path, monkeypatch):
    """Six K5 in a ring, named v00 to v29, and a separate edge."""
    monkeypatch.chdir(tmp_path)
    edges = zip(*generators.ring_of_cliques(6).to_scipy().nonzero(), strict=True)
    Path("g.csv").write_text("".join(f"v{u:02},v{v:02}\n" for u, v in edges if u < v) + "x,y\n")


def run(line, code=0):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def answer(line):
    return json.loads(run(f"{line} --json").stdout)


@pytest.mark.parametrize("more", ["", "--largest-component"])
def test_cluster_writes_a_row_for_every_vertex(more):
    found = answer(f"cluster g.csv -k 6 -o labels.csv --edges edges.csv {more}")
    assert (found["k"], found["sizes"], found["cut_weight"]) == (6, [5] * 6, 6)
    assert found["conductances"] == pytest.approx([1 / 11] * 6)
    rows = ["vertex,cluster", *(f"v{i:02},{i // 5}" for i in range(30)), "x,-1", "y,-1"]
    assert Path("labels.csv").read_text().split() == rows
    assert len(Path("edges.csv").read_text().split()) == 1 + 6
    scored = answer(f"score g.csv labels.csv {more}")
    for name in ("sizes", "volumes", "conductances", "normalized_cut", "modularity"):
        assert scored[name] == found[name]


def test_auto_shows_its_evidence():
    printed = run("cluster g.csv -k auto").stdout
    assert "6 is clear" in printed
    assert "6 clear clusters: at most 9.1% of any one's edge weight leaves it" in printed
    evidence = answer("cluster g.csv -k auto")["eigengap"]
    strengths = dict(zip(evidence["candidates"], evidence["strengths"], strict=True))
    assert evidence["clear"] and max(strengths, key=strengths.get) == 6


def test_the_limits_have_flags():
    assert answer("cluster g.csv -k auto --min-k 7")["k"] >= 7
    assert answer("cluster g.csv -k auto --max-k 5")["k"] <= 5
    assert answer("cluster g.csv -k auto --min-size 2")["sizes"] == [5] * 6 + [2]


def test_regularization_can_be_set():
    assert answer("cluster g.csv -k 6 --regularization 1.5")["regularization"] == 1.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-k six", "-k must be a whole number or auto"),
        ("-k 0", "at least 1"),
        ("-k 3 --max-k 5", "needs k to be 'auto'"),
        ("-k 33", "33 clusters need"),
        ("-k 2 --regularization much", "--regularization must be a number"),
    ],
)
def test_bad_options_are_refused(options, message):
    assert message in run(f"cluster g.csv {options}", code=2).stderr


def test_score_reads_a_metis_part_file():
    Path("g.part.2").write_text("0\n" * 10 + "1\n" * 22)
    found = answer("score g.csv g.part.2")
    assert (found["sizes"], found["volumes"], found["cut_weight"]) == ([10, 22], [44, 90], 2)


def test_score_keeps_text_labels_and_says_what_is_missing():
    rows = (f"v{i:02},{'west' if i < 10 else 'east'}\n" for i in range(30))
    Path("sides.csv").write_text("".join(rows))
    found = answer("score g.csv sides.csv")
    assert (found["cluster_names"], found["sizes"]) == (["east", "west"], [20, 10])
    assert "without a label" in found["notes"][-1]


def test_labels_without_vertices_say_which_order_was_taken(tmp_path):
    (tmp_path / "labels").write_text("0\n0\n1\n")
    for edges, noted in [("c b\nb a\n", True), ("3 2\n2 1\n", False)]:
        (tmp_path / "g.txt").write_text(edges)
        printed = run(f"score {tmp_path}/g.txt {tmp_path}/labels").stdout
        assert ("in the order 'a', 'b', 'c'" in printed) == noted
