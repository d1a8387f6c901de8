"""Several inputs in one command, and failures as JSON."""

import json
import os
from pathlib import Path

import pytest

from gpucluster import generators, write_graph
from tests.cli.test_command import rows, run


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("sub")
    for name, size in (("a.csv", 4), ("sub/b.v2.mtx.gz", 5), ("sub/a.tsv", 6)):
        write_graph(generators.ring_of_cliques(2, size), name)
    Path("bad.csv").write_text("1,2,-1\n")


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_bad_file_does_not_stop_the_rest():
    result = run("cut a.csv bad.csv none.csv sub/b.v2.mtx.gz --json -o {name}-out.csv", 2)
    a, bad, none, b = lines(result)
    assert (a["file"], a["size"], b["file"], b["size"]) == ("a.csv", 4, "sub/b.v2.mtx.gz", 5)
    assert (bad["file"], bad["type"], bad["exit_code"]) == ("bad.csv", "InputError", 2)
    assert "negative" in bad["error"] and none["error"] in result.stderr
    assert {p.name: len(rows(p)) for p in Path().glob("*-out.csv")} == {
        "a-out.csv": 9,
        "b.v2-out.csv": 11,
    }


def test_the_exit_code_is_the_first_failures():
    write_graph(generators.grid(60), "path.mtx")
    flags = "--solver power --max-iter 2"
    assert "error: path.mtx: " in run(f"cut path.mtx bad.csv {flags}", 3).stderr
    run(f"cut bad.csv path.mtx {flags}", 2)


def test_a_fault_of_ours_does_not_stop_the_rest_either(monkeypatch):
    monkeypatch.setattr("gpucluster.cli.cut.spectral_cut", lambda *_, **__: 1 / 0)
    result = run("cut a.csv sub/a.tsv --json", 1)
    assert [line["type"] for line in lines(result)] == ["ZeroDivisionError"] * 2
    assert "Traceback" in result.stderr


def test_each_summary_names_its_file_and_labels_match_by_name():
    stdout = run("cluster a.csv sub/b.v2.mtx.gz -k 2 -o {name}.tsv").stdout
    assert (
        stdout.index("a.csv") < stdout.index("of 8") < stdout.index("b.v2") < stdout.index("of 10")
    )
    scored = lines(run("score a.csv sub/b.v2.mtx.gz {name}.tsv --json"))
    assert [line["sizes"] for line in scored] == [[4, 4], [5, 5]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cut a.csv bad.csv -o out.csv", "must hold {name}"),
        ("cut a.csv bad.csv --plot out.png", "must hold {name}"),
        ("score a.csv bad.csv sub/a.tsv", "must hold {name}"),
        ("cut a.csv sub/a.tsv -o {name}-out.csv", "also uses that file"),
        ("cut sub/b.v2.mtx.gz a.csv -o {name}.csv", "also uses that file"),
        ("cut - -", "one purpose"),
        ("cut a.csv --backend tpu", "auto, numpy, cupy"),
        ("cut a.csv --nonsense", "--nonsense"),
        ("cut a.csv --seed x", "--seed"),
        ("cut", "GRAPH"),
        ("cluster a.csv", "-k"),
        ("local a.csv", "--from"),
        ("score a.csv", "argument"),
    ],
)
def test_a_bad_command_line_is_one_json_error_and_writes_nothing(line, message):
    before = sorted(Path().rglob("*"))
    (failure,) = lines(run(f"{line} --json", 2))
    assert message in failure["error"] and failure["exit_code"] == 2
    assert sorted(Path().rglob("*")) == before
