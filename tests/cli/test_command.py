"""The command's core, through cut, info and demo."""

import csv
import itertools
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gpucluster import BackendError, InputError, generators, write_graph
from gpucluster.cli import app, terminal

LEFT, RIGHT = ["=1+1", "a", "b", "c", "d"], ["v", "w", "x", "y", "z"]
BARBELL = [*itertools.combinations(LEFT, 2), *itertools.combinations(RIGHT, 2), ("d", "v")]


@pytest.fixture(autouse=True)
def barbell(tmp_path, monkeypatch):
    """Two K5 joined by an edge, with a loop and a separate edge."""
    monkeypatch.chdir(tmp_path)
    Path("g.csv").write_text("".join(f"{a},{b}\n" for a, b in [*BARBELL, ("a", "a"), ("p", "q")]))


def run(line, code=0, **options):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False, **options)
    assert result.exit_code == code, result.output
    return result


def rows(path):
    return list(csv.reader(Path(path).read_text().splitlines()))


def test_top_lists_disjoint_cuts_with_their_edges():
    result = run("cut g.csv --top 5 --json -o sides.csv --edges edges.csv")
    listed = json.loads(result.stdout)["cuts"]
    assert [(cut["size"], cut["conductance"]) for cut in listed] == [(2, 0), (5, 1 / 21)]
    sides = dict(rows("sides.csv")[1:])
    assert {sides["p"], sides["q"]} == {"1"}
    assert {sides["a"], sides["z"]} == {"0", "2"}
    header, edge = rows("edges.csv")
    assert header == ["source", "target", "weight", "cut"]
    assert (sides[edge[0]], sides[edge[1]], edge[3]) == ("2", "0", "2")
    assert run("cut g.csv --top 5").stdout.count("Cut of") == 2
    assert "at least 1" in run("cut g.csv --top 0", 2).stderr
    assert "--min-share" in run("cut g.csv --top 2 --min-share 0.3", 2).stderr


def test_cut_prints_a_summary_and_notes_apart():
    result = run("cut g.csv --largest-component")
    for part in ("5 of 10", "0.047619", "0.0363", "Cheeger", "numpy", "Took"):
        assert part in result.stdout
    assert "dropped 1 self-loop" in result.stderr
    assert "self-loop" not in result.stdout
    assert "--largest-component" in run("cut g.csv").stdout


def test_json_is_one_strict_object(backend):
    result = run(
        f"cut - --largest-component --json --backend {backend}", input=Path("g.csv").read_text()
    )
    fields = json.loads(result.stdout, parse_constant=pytest.fail)
    assert (fields["n_vertices"], fields["n_edges"], fields["size"]) == (10, 21, 5)
    assert fields["conductance"] == pytest.approx(1 / 21)
    assert fields["lower_bound"] <= fields["gap"] == pytest.approx(0.0363003, rel=1e-5)
    assert (fields["backend"], fields["notes"][0]) == (backend, "dropped 1 self-loop")


def test_tables_cover_the_input_and_keep_text_as_text():
    import pyarrow.parquet

    run("cut g.csv --largest-component -o s.csv --edges e.csv")
    header, *body = rows("s.csv")
    side = dict(body)
    assert header == ["vertex", "cluster"]
    assert len(side) == 12
    assert side["p"] == side["q"] == "-1"
    assert {side["'=1+1"], side["z"]} == {"0", "1"}
    inside, outside = ("d", "v") if side["d"] == "1" else ("v", "d")
    assert rows("e.csv") == [["source", "target", "weight"], [inside, outside, "1"]]
    assert run("cut g.csv --largest-component -o -").stdout == Path("s.csv").read_text()
    run("cut g.csv -o s.parquet")
    assert pyarrow.parquet.read_table("s.parquet")["vertex"][0].as_py() == "=1+1"


def test_info_says_how_the_file_was_understood():
    Path("w.csv").write_text("Score;To;From\n0,5;1;2\n2;3;2\n1;4;4\n")
    fields = json.loads(run("info w.csv --json").stdout)
    expected = {"format": "edgelist", "delimiter": "semicolon", "columns": ["From", "To"]}
    expected |= {"weights": "column Score", "total_weight": 2.5, "n_components": 2, "n_isolated": 1}
    assert {key: fields[key] for key in expected} == expected
    assert "dropped 1 self-loop" in run("info w.csv").stdout


def test_demo_cuts_what_it_generates():
    fields = json.loads(run("demo --vertices 100 --json").stdout)
    assert 0 < fields["lower_bound"] <= fields["conductance"] <= fields["upper_bound"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o g.csv", "also uses that file"),
        ("--edges link.csv", "also uses that file"),
        ("-o s.csv --edges ./s.csv", "also uses that file"),
        ("-o none/s.csv", "folder does not exist"),
        ("-o .", "it is a folder"),
        ("-o s.xlsx", "Use .csv"),
        ("-o - --json", "one purpose"),
        ("--backend tpu", "auto, numpy, cupy"),
        ("--threads 0", "threads"),
        ("--symmetrize min", "max, sum, mean"),
    ],
)
def test_bad_options_are_refused_before_the_work(options, message):
    os.link("g.csv", "link.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    stderr = run(f"cut g.csv {options}", 2).stderr
    assert message in stderr
    assert "note:" not in stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_exit_codes(monkeypatch):
    assert "none.csv: Cannot read" in run("cut none.csv", 2).stderr
    run("cut g.csv --nonsense", 2)
    write_graph(generators.grid(60), "path.mtx")
    run("cut path.mtx --solver power --max-iter 2 -o s.csv", 3)
    assert not Path("s.csv").exists()

    def no_gpu():
        raise BackendError("no GPU is usable")

    monkeypatch.setattr("gpucluster.backend.selection.usable_gpu", no_gpu)
    assert "no GPU" in run("cut g.csv --backend cupy", 4).stderr


@pytest.mark.parametrize("at_a_terminal", [False, True])
def test_long_work_shows_progress_on_stderr(monkeypatch, capsys, at_a_terminal):
    monkeypatch.setattr(terminal, "QUIET_IN_A_LOG", 0)
    monkeypatch.setattr(terminal, "QUIET_AT_A_TERMINAL", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: at_a_terminal)
    monkeypatch.setenv("TERM", "xterm")
    with terminal.reporting() as progress:
        progress("Solving", None)
        progress("Solving", 0.5)
    stdout, stderr = capsys.readouterr()
    assert stdout == ""
    assert "Solving" in stderr


STUCK = """
import hashlib, signal
from gpucluster.cli import main, options
from gpucluster.io.atomic import replacing

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it

def stuck(*_):
    with replacing("s.csv"):
        print(flush=True)
        hashlib.pbkdf2_hmac("sha256", b"", b"", 10**9)  # compiled code that does not return

options.GraphInput.read = stuck
main()
"""


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_ends_compiled_code_without_a_traceback_or_a_draft():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", STUCK, "cut", "g.csv"], **pipes) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.2)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30)[1] == b""
        finally:
            process.kill()
    assert process.returncode == 130
    assert os.listdir() == ["g.csv"]


def test_the_module_runs_in_any_locale():
    Path("g.csv").write_text("東京,大阪\n大阪,京都\n", "utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    command = [sys.executable, "-m", "gpucluster", "info", "g.csv"]
    assert (
        b"\\u6771"
        in subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    )


def test_a_full_disk_behind_standard_output_is_no_traceback(monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patched, pytest.raises(InputError, match="No space"):
        patched.setattr("builtins.print", full)
        terminal.say("a summary")
