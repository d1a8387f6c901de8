"""What is imported and compiled, and when."""

import shutil
from pathlib import Path

import pytest

import gpucluster
from tests.backend.processes import python

COUNT_COMPILATIONS = """
    import numpy as np
    from numba.core import event
    from gpucluster.graph.rows import positions

    with event.install_recorder("numba:compile") as compilations:
        found = [int(positions(np.arange(9000, dtype=t)[::-1], 9000)[0]) for t in ("i4", "i8")]
    print(found, "compiled" if compilations.buffer else "loaded")
"""
COMPILED, LOADED = "[8999, 8999] compiled", "[8999, 8999] loaded"


@pytest.fixture
def install(tmp_path):
    """A copy of the package that has never run, and a way to run it."""
    package = tmp_path / "gpucluster"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(gpucluster.__file__).parent, package, ignore=ignored)
    home = str(tmp_path / "home")
    places = {"HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": ""}
    return package, lambda script=COUNT_COMPILATIONS: python(script, cwd=tmp_path, **places)


def forbid_writing(package):
    """Permissions do not stop root, but a file in the cache folder's place does."""
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()


def test_importing_loads_nothing_heavy():
    heavy = {"numba", "llvmlite", "cupy", "sklearn", "matplotlib", "pandas", "pyarrow", "networkx"}
    heavy |= {"typer", "rich", "scipy.linalg", "scipy.spatial", "scipy.sparse.linalg"}
    assert not heavy & set(
        python("from gpucluster import *; import sys; print(*sys.modules)").split()
    )


def test_a_tiny_graph_needs_no_compiler(install):
    script = """
        import gpucluster, sys
        print(gpucluster.generators.grid(6, 6).components.count, "numba" in sys.modules)
    """
    assert install[1](script) == "1 False"


def test_a_second_process_loads_what_the_first_compiled_until_the_source_changes(install):
    package, run = install
    assert (run(), run()) == (COMPILED, LOADED)
    rows = package / "graph" / "rows.py"
    rows.write_text(rows.read_text().replace("out[rows[k]] = k", "out[rows[k]] = -k"))
    assert run() == "[-8999, -8999] compiled"


def test_a_read_only_install_compiles_once(install):
    package, run = install
    forbid_writing(package)
    assert (run(), run()) == (COMPILED, LOADED)
    assert not any(package.rglob("*.nbi"))


def test_it_still_runs_with_nowhere_to_write(install):
    package, run = install
    forbid_writing(package)
    package.with_name("home").touch()
    assert run() == COMPILED


@pytest.mark.parametrize(("suffix", "kept"), [("nbi", 0), ("nbi", 60), ("nbc", 0), ("nbc", 500)])
def test_a_cache_file_that_was_cut_short_is_replaced(install, suffix, kept):
    package, run = install
    run()
    for file in package.rglob(f"*.{suffix}"):
        file.write_bytes(file.read_bytes()[:kept])
    assert (run(), run()) == (COMPILED, LOADED)


def test_a_disabled_compiler_is_named():
    script = """
        import gpucluster
        try:
            gpucluster.spectral_gap(gpucluster.generators.grid(200, 200))
        except gpucluster.BackendError as error:
            print(error)
    """
    assert "Unset NUMBA_DISABLE_JIT" in python(script, NUMBA_DISABLE_JIT="1")
