"""Commands.

Each command on a CSV file of the 12-NN graph of points in a square, beside a script that reads it
with pandas and calls the usual tool. Both are whole processes, so start-up counts. Each cell is our
time, then how many times as long the script takes.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import gpucluster

from .. import awkward, graphs, measure, speedup, usual

PEERS = ("pandas", "pymetis", "scikit-learn", "pyamg", "scikit-network", "stag", "networkit")
LIMIT = 60.0
COMMANDS = {
    "info edges.csv": ("SciPy", "components(matrix)"),
    "cut edges.csv": ("METIS", "metis_bisection(matrix)"),
    "cluster edges.csv -k 8 -o labels.csv": ("scikit-learn", "clustering(matrix, 8)"),
    "communities edges.csv": ("NetworKit", "louvain(matrix)"),
    "partition edges.csv -k 64": ("METIS", "metis_parts(matrix, 64)"),
    "score edges.csv labels.csv": (
        "scikit-network",
        "modularity(matrix, read_columns('labels.csv')[1])",
    ),
    "local edges.csv --from 0 --max-volume 300": ("STAG", "local_cluster(matrix, 0, 300)"),
    "mixing edges.csv": (None, None),
}
PRELUDE = Path(usual.__file__).read_text() + "\nmatrix = from_edges(*read_columns('edges.csv'))\n"


def python(folder, *arguments):
    """The time of a process that, as after pip, finds its bytecode compiled."""
    env = os.environ | {
        "PYTHONPATH": str(Path(gpucluster.__file__).parents[1]),
        "PYTHONPYCACHEPREFIX": str(Path(folder, "bytecode")),
        "PYTHONDONTWRITEBYTECODE": "",
        "GPUCLUSTER_BACKEND": "numpy",
    }
    options = {"cwd": folder, "env": env, "check": True, "capture_output": True}
    command = [sys.executable, *arguments]
    return measure(
        lambda: subprocess.run(command, **options).returncode, limit=LIMIT, rehearse=True
    )


def run(quick):
    rows = {line: {"Command": f"`{line}`", "Beside": tool} for line, (tool, _) in COMMANDS.items()}
    with tempfile.TemporaryDirectory() as folder:
        for n in (100, 10_000) if quick else (100, 10_000, graphs.FULL):
            gpucluster.write_graph(awkward.plane(n), Path(folder, "edges.csv"))
            for line, (_, call) in COMMANDS.items():
                us = python(folder, "-m", "gpucluster", *line.split())
                versus = f", {speedup(us, python(folder, '-c', PRELUDE + call))}" if call else ""
                rows[line][f"{n:,}"] = f"{us}{versus}"
    yield from rows.values()
