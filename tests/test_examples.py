import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gpucluster

pytest.importorskip("matplotlib")
pytest.importorskip("skimage")

EXAMPLES = Path(__file__).parent.parent / "examples"
CASES = {
    "communities": ("5 clusters of 3,000", ["ring.csv", "1.5"], "4 clusters of 24"),
    "road_bottleneck": ("crosses the bottleneck", ["ring.csv"], "Cut of 12 of 24"),
    "protein_families": ("4 clusters of 200", ["ring.csv", "4"], "is in a group of 6,"),
    "mini_batches": ("8 batches keep 9", ["ring.csv", "4"], "4 batches keep 94%"),
    "image": ("25 segments", ["halves.png", "2"], "areas of 150 50"),
    "single_cell": ("k = 6", ["ring.npz"], "k = 9"),
    "which_mixes_faster": ("is the grid", ["ring.csv", "clique.csv"], "is clique.csv"),
}
"""What each prints on its own data, and then its arguments and what it prints on a user's."""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(name, arguments=()):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    "name", sorted({file.stem for file in EXAMPLES.glob("*.py")} - {"dask_sweep"})
)
def test_runs_on_its_own_data_and_on_a_file(name, run):
    own, arguments, users = CASES[name]
    assert own in run(name)
    for file, count in (("ring.csv", 4), ("ring.npz", 4), ("clique.csv", 1)):
        gpucluster.write_graph(gpucluster.generators.ring_of_cliques(count, 6), file)
    Image.fromarray(np.tile(np.arange(20) < 5, (10, 1))).save("halves.png")
    assert users in run(name, arguments)


def test_a_sweep_runs_on_a_local_dask_cluster(tmp_path):
    pytest.importorskip("distributed")
    for count in (4, 8):
        gpucluster.write_graph(
            gpucluster.generators.ring_of_cliques(count, 6), tmp_path / f"{count}.csv"
        )
    line = [sys.executable, EXAMPLES / "dask_sweep.py", "4.csv", "8.csv"]
    local = {name: value for name, value in os.environ.items() if not name.startswith("DASK_")}
    done = subprocess.run(line, cwd=tmp_path, env=local, capture_output=True, text=True, check=True)
    # Each of c cliques holds 15 of its 16 edges, so the modularity is 15/16 − 1/c.
    assert done.stdout.splitlines() == [
        f"{c}.csv: {c} clusters are best, of modularity {15 / 16 - 1 / c:.3f}" for c in (4, 8)
    ]
