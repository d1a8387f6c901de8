"""A pytest plugin that ends a run by compiling every kernel that the emulator met with NVRTC.

After a full run, it also fails if the package has a kernel that the emulator never met.
"""

import ast
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

HOST_ONLY = {
    "gpucluster.graph.ids._mark",
    "gpucluster.graph.neighbours._keep_nearest",
}
"""Kernels that are only ever given NumPy arrays, and use ``@kernel`` for its threads."""

_sources: dict[str, str] = {}


def declared_kernels() -> set[str]:
    return {
        ".".join([*file.relative_to(ROOT).with_suffix("").parts, node.name])
        for file in (ROOT / "gpucluster").rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.FunctionDef)
        and any(ast.unparse(d).partition("(")[0].endswith("kernel") for d in node.decorator_list)
    }


def complaints(sources: dict[str, str], *, complete: bool) -> list[str]:
    from .compilers import nvrtc_errors

    found = [f"NVRTC refused a kernel:\n{errors}"] if (errors := nvrtc_errors(sources)) else []
    unmet = declared_kernels() - HOST_ONLY - set(sources.values()) if complete else set()
    return found + [f"No test ran {name} on the emulated GPU." for name in sorted(unmet)]


def _ran_everything(session: pytest.Session) -> bool:
    config = session.config
    filters = ("keyword", "markexpr", "deselect", "ignore", "ignore_glob", "lf")
    whole = config.args_source == pytest.Config.ArgsSource.TESTPATHS
    finished = not (session.shouldstop or session.shouldfail or session.exitstatus > 1)
    return whole and finished and not any(config.getoption(name, None) for name in filters)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    _sources.update(getattr(node, "workeroutput", {}).get("kernels", {}))


def pytest_sessionfinish(session: pytest.Session):
    if device := sys.modules.get(f"{__package__}.device"):
        _sources.update(device.SOURCES)
    if hasattr(session.config, "workeroutput"):  # a worker of pytest-xdist
        session.config.workeroutput["kernels"] = _sources
    elif _sources:
        terminal = session.config.get_terminal_writer()
        found = complaints(_sources, complete=_ran_everything(session))
        terminal.line()
        for line in found or [f"NVRTC accepts all {len(_sources)} kernel signatures met."]:
            terminal.line(line, red=bool(found))
        if found:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
