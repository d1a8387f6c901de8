"""The command as a process: its streams, its terminal, and Ctrl-C at the start."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import gpucluster
from tests.cli.test_command import rows, run

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and a terminal")

COMMAND = [sys.executable, "-m", "gpucluster"]
RED = "\x1b[31m\x9b"


@pytest.fixture(autouse=True)
def triangle(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    edges = f"source,target,weight{RED}\na{RED},b,1\nb,c,2\nc,a{RED},3\n"
    Path("g.csv").write_text(edges, "utf-8")
    Path("l.csv").write_text(f"a{RED},x{RED}\nb,y\nc,y\n", "utf-8")


@pytest.mark.parametrize(
    ("line", "code"),
    [("info g.csv", 0), ("score g.csv l.csv", 0), ("cut g.csv --weights none", 2)],
)
def test_control_characters_are_spelled_out(line, code):
    output = run(line, code, color=True).output
    assert r"\x1b[31m" in output and "\x1b" not in output and "\x9b" not in output


def test_a_results_summary_spells_them_out_too():
    graph = gpucluster.read_graph("g.csv")
    assert r"x\x1b[31m" in repr(gpucluster.score(graph, [f"x{RED}", "y", "y"]))


def test_a_table_is_exact_in_a_file_and_escaped_at_a_terminal():
    run("cut g.csv -o s.csv")
    assert rows("s.csv")[1][0] == f"a{RED}"
    screen, terminal = os.openpty()
    subprocess.run([*COMMAND, "cut", "g.csv", "-o", "-"], stdout=terminal, check=True)
    shown = os.read(screen, 1000)
    for end in (screen, terminal):
        os.close(end)
    assert rb"a\x1b[31m\x9b" in shown and b"\x1b" not in shown


@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_streams_do_not_stop_the_work(closed):
    line = ["sh", "-c", f'"$@" {closed}', "sh", *COMMAND, "cut", "g.csv", "-o", "s.csv"]
    done = subprocess.run(line, capture_output=True)
    assert (done.returncode, len(rows("s.csv"))) == (0, 4) and b"Traceback" not in done.stderr


@pytest.mark.parametrize("flags", [["--json"], ["-o", "-"]])
def test_a_reader_that_went_away_is_no_traceback(flags):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "cut", "g.csv", *flags], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == 1 and b"Error" not in done.stderr


INTERRUPT_AT_IMPORT = """
import runpy, signal, sys

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
sought = sys.argv.pop(1)

def interrupt(event, args):
    if event == "import" and args[0] == sought:
        signal.raise_signal(signal.SIGINT)

sys.addaudithook(interrupt)
runpy.run_module("gpucluster", run_name="__main__")
"""


@pytest.mark.parametrize("module", ["numpy", "typer", "pyarrow"])
def test_ctrl_c_during_an_import_is_no_traceback(module):
    line = [sys.executable, "-c", INTERRUPT_AT_IMPORT, module, "cut", "g.csv"]
    done = subprocess.run(line, capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")
