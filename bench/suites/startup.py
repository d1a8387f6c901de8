"""Start-up.

Each figure is a whole new process. A first run is from a copy of the package that has never run.
"""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import scipy.sparse

import gpucluster

from .. import Timing, graphs
from ..measure import clock

CUT = "import gpucluster, scipy.sparse as s; gpucluster.spectral_cut(s.load_npz('graph.npz'))"


def seconds(folder, *arguments, runs=1):
    """The best time of a Python process, which finds the package in its working folder."""
    cache = {"NUMBA_CACHE_DIR": "", "GPUCLUSTER_BACKEND": "numpy"}
    options = {"cwd": folder, "env": os.environ | cache, "check": True, "capture_output": True}
    command = [sys.executable, *arguments]
    return min(clock(lambda: subprocess.run(command, **options))[0] for _ in range(runs))


def install(folder):
    """A copy of the package as pip leaves it: with bytecode, and without machine code."""
    copy = Path(folder, "gpucluster")
    shutil.rmtree(copy, ignore_errors=True)
    source = Path(gpucluster.__file__).parent
    shutil.copytree(source, copy, ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(copy, quiet=1)


def first_and_later(folder, what, *arguments):
    install(folder)
    first, later = seconds(folder, *arguments), seconds(folder, *arguments, runs=2)
    return {"Run": what, "First": Timing(first), "Later": Timing(later)}


def run(quick):
    import networkx

    with tempfile.TemporaryDirectory() as folder:
        install(folder)
        us = seconds(folder, "-c", "import gpucluster", runs=5)
        scipy_sparse = seconds(folder, "-c", "import scipy.sparse", runs=5)
        yield {
            "`import gpucluster`": Timing(us),
            "`import scipy.sparse`": Timing(scipy_sparse),
            "Ours / SciPy's": f"{us / scipy_sparse:.2f}",
        }

        karate = networkx.karate_club_graph()
        networkx.write_edgelist(karate, Path(folder, "karate.txt"), data=False)
        command = ("-m", "gpucluster", "cut", "karate.txt")
        yield first_and_later(folder, "`gpucluster cut`, the karate club", *command)

        matrix = graphs.generated("2-D mesh", graphs.size(quick))
        scipy.sparse.save_npz(Path(folder, "graph.npz"), matrix, compressed=False)
        what = f"`spectral_cut`, a mesh of {matrix.shape[0]:,} vertices"
        yield first_and_later(folder, what, "-c", CUT)
