"""What is imported and compiled, and when."""

import compileall
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

import gpucluster
from gpucluster.backend import cache, helper, kernel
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
    places["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = home
    return package, lambda script=COUNT_COMPILATIONS: python(script, cwd=tmp_path, **places)


def forbid_writing(package):
    """Permissions do not stop root, but a file in the cache folder's place does."""
    (package / "__pycache__").touch()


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


def test_a_read_only_install_loads_what_was_compiled_before(install):
    _, run = install
    denied = "\n    import os; os.access = lambda path, _: '__pycache__' not in str(path)"
    assert (run(), run(denied + COUNT_COMPILATIONS)) == (COMPILED, LOADED)


def test_a_read_only_install_compiles_once(install):
    package, run = install
    forbid_writing(package)
    assert (run(), run()) == (COMPILED, LOADED)
    assert not any(package.rglob("*.nbc"))


def test_it_still_runs_with_nowhere_to_write(install):
    package, run = install
    forbid_writing(package)
    package.with_name("home").touch()
    assert run() == COMPILED


def test_damaged_entries_are_compiled_again(install):
    package, run = install
    run()
    cut_short, zeroed, swapped = sorted(package.rglob("*.nbc"))
    swapped.write_bytes(zeroed.read_bytes())
    cut_short.write_bytes(cut_short.read_bytes()[:500])
    with zeroed.open("r+b") as file:
        file.seek(1024)
        file.write(bytes(512))
    assert (run(), run()) == (COMPILED, LOADED)


def test_an_edit_after_the_import_does_not_reach_the_cache(install):
    edit = """
    from gpucluster.graph import rows
    source = open(rows.__file__, "rb").read()
    open(rows.__file__, "wb").write(source.replace(b"out[rows[k]] = k", b"out[rows[k]] = -k"))
    """
    _, run = install
    assert (run(edit + COUNT_COMPILATIONS), run()) == (COMPILED, "[-8999, -8999] compiled")


def test_an_install_without_source_files_compiles_once(install):
    package, run = install
    compileall.compile_dir(package, quiet=1, legacy=True)
    for source in list(package.rglob("*.py")):
        source.unlink()
    assert (run(), run()) == (COMPILED, LOADED)


def test_the_key_changes_when_a_helper_moves_to_another_module():
    def key(module):
        home = {"helper": helper, "__name__": module}
        exec("@helper\ndef inner(x): return x", home)
        exec("def body(i, out): out[i] = inner(i)", scope := {"inner": home["inner"]})
        return cache.fingerprint(scope["body"])

    assert key("old") == key("old") != key("new")


def test_the_key_follows_constants_and_helpers_but_not_comments():
    def key(step="1", inner="x", comment=""):
        scope = {"helper": helper, "np": np}
        exec(f"STEP = {step}\n{comment}\n@helper\ndef inner(x): return {inner} + STEP", scope)
        exec("def body(i, out): out[i] = inner(i)", scope)
        return cache.fingerprint(scope["body"])

    steps = [
        "2",
        "1.0",
        "True",
        "np.uint64(1)",
        "(1, 2)",
        "np.arange(2000)",
        "np.arange(2000) % 1999",
    ]
    keys = [key(), key(inner="-x"), *map(key, steps)]
    assert len(set(keys)) == len(keys) and key(comment="# moved\n") == key()


def test_the_gpu_refuses_source_that_is_not_what_was_imported(emulated, tmp_path):
    file = tmp_path / "edited.py"
    file.write_text("def fill(i, out):\n    out[i] = 1\n")
    fill = kernel(runpy.run_path(str(file))["fill"])
    file.write_text("def fill(i, out):\n    out[i] = 2\n")
    with pytest.raises(OSError, match="has changed since it was imported"):
        fill(1, emulated.empty(1, emulated.xp.int64))


def test_a_disabled_compiler_is_named():
    script = """
        import gpucluster
        try:
            gpucluster.spectral_gap(gpucluster.generators.grid(200, 200))
        except gpucluster.BackendError as error:
            print(error)
    """
    assert "Unset NUMBA_DISABLE_JIT" in python(script, NUMBA_DISABLE_JIT="1")
