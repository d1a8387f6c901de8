"""The commands local and mixing."""

import json

import pytest
from typer.testing import CliRunner

import gpucluster
from gpucluster.cli import app
from tests import cases


def run(*words):
    return CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)


@pytest.fixture
def ring(tmp_path):
    gpucluster.write_graph(gpucluster.generators.ring_of_cliques(20), tmp_path / "ring.csv")
    return tmp_path / "ring.csv"


@pytest.fixture
def apart(tmp_path):
    (tmp_path / "apart.txt").write_text("007 7\n7 a\na 007\na b\nb c\nc d\nd b\nx y\n")
    return tmp_path / "apart.txt"


def test_local_gives_the_clique_and_a_row_for_every_vertex(ring, tmp_path):
    table = tmp_path / "out.csv"
    result = run("local", ring, "--from", 7, "--from", 8, "--max-volume", 30, "--json", "-o", table)
    found = json.loads(result.stdout)
    assert (found["vertices"], found["weight"], found["n_vertices"]) == ([5, 6, 7, 8, 9], 2, 100)
    assert table.read_text().split()[1:] == [f"{v},{int(v // 5 == 1)}" for v in range(100)]


def test_local_takes_names_as_typed(apart):
    found = json.loads(run("local", apart, "--from", "007", "--max-volume", 7, "--json").stdout)
    assert found["vertices"] == ["007", "7", "a"]


def test_local_names_a_vertex_that_is_missing(ring, apart):
    for words, message in [
        ((ring, "--from", "007"), "no vertex '007'"),
        ((ring, "--from", 100), "no vertex 100"),
        ((apart, "--from", "x", "--largest-component"), "'x' is not in the largest"),
    ]:
        result = run("local", *words)
        assert result.exit_code == 2 and message in result.stderr


def test_mixing_prints_its_figures_and_writes_its_curve(tmp_path):
    file, curve = tmp_path / "b.mtx", tmp_path / "curve.csv"
    gpucluster.write_graph(gpucluster.as_graph(cases.cliques(1)), file)
    found = json.loads(run("mixing", file, "--json", "--curve", curve).stdout)
    assert (found["steps"], found["exact"], found["epsilon"]) == (21, True, 0.25)
    assert found["lower"] <= 21 <= found["upper"]
    assert found["conductance"] == pytest.approx(1 / 21)
    assert len(curve.read_text().split()) == len(found["curve"]) + 1
    assert "about 21 steps" in run("mixing", file, "--no-exact").stdout


def test_mixing_refuses_a_disconnected_graph(apart):
    result = run("mixing", apart)
    assert result.exit_code == 2 and "never mixes" in result.stderr
    assert run("mixing", apart, "--largest-component", "--epsilon", 0.1).exit_code == 0


@pytest.mark.parametrize(
    "words", ["cut --edges", "cut -o", "local --from 7 --edges", "mixing --curve"]
)
def test_a_table_has_standard_output_to_itself(ring, tmp_path, words):
    command, *flags = words.split()
    to_file, piped = (run(command, ring, *flags, path) for path in (tmp_path / "t.csv", "-"))
    assert piped.stdout == (tmp_path / "t.csv").read_text()
    assert "Took" in piped.stderr and "Took" in to_file.stdout


def test_progress_can_be_turned_off(ring, monkeypatch):
    monkeypatch.setattr("gpucluster.cli.terminal.QUIET_IN_A_LOG", 0)
    assert "Squaring" in run("mixing", ring).stderr
    assert " s] " not in run("mixing", ring, "--no-progress").stderr
