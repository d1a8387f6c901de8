"""gpucluster doctor."""

import functools
import os
import platform
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
import typer

from ..backend import cache, selection, thread_count
from ..clusters import spectral_clustering
from ..cuts import spectral_cut
from ..errors import BackendError
from ..graph import Graph, generators
from .command import NO_BACKEND
from .options import option
from .output import Output
from .warm_up import warm_up

PACKAGES = ("gpucluster", "numpy", "scipy", "numba", "array-api-compat")
CUPY_BUILDS = ("cupy", "cupy-cuda12x", "cupy-cuda13x")

LENGTH, WIDTH, WALL, DOOR = 200, 80, 90, 3
"""The trial graph is a grid with a wall across it. Its gap is narrow, so it needs the multigrid."""
SAME_GAP = 2e-3
"""Each backend finds the gap to 0.1%."""


Compile = Annotated[
    bool, option("Also compile the code for every job, so that no run waits.", None, "--compile")
]


def doctor(output: Output, compile: Compile = False) -> None:
    """Show the versions, threads and GPU found, and check each backend on a known graph."""
    facts: dict[str, Any] = {
        "python": platform.python_version(),
        "system": platform.platform(terse=True),
        "packages": _versions(),
        "threads": thread_count(),
        "default_backend": os.environ.get("GPUCLUSTER_BACKEND") or "auto",
        "cache": str(cache.folders()[-1]) if cache.can_store() else None,
        **_find_gpu(),
    }
    if compile:
        if facts["cache"] is None:
            raise BackendError("There is nowhere to keep compiled code. Set NUMBA_CACHE_DIR.")
        cache.skip_notice()
    checks = _check_backends(has_gpu=facts["gpu"] is not None)
    for backend in [name for name in checks if compile and checks[name] == "passed"]:
        checks[f"{backend} jobs"] = _outcome(functools.partial(warm_up, backend))
    wants_gpu = facts["default_backend"] == "cupy"
    if facts["default_backend"] not in selection.BACKENDS or (wants_gpu and not facts["gpu"]):
        checks["default"] = f"GPUCLUSTER_BACKEND={facts['default_backend']} cannot be used here"
    healthy = set(checks.values()) == {"passed"}
    output.print(_summary(facts, checks), facts | {"checks": checks, "healthy": healthy})
    if not healthy:
        raise typer.Exit(NO_BACKEND)


def _versions() -> dict[str, str]:
    from importlib.metadata import distributions

    names = (*PACKAGES, *CUPY_BUILDS)
    return {name: found.version for name in names for found in distributions(name=name)}


def _find_gpu() -> dict[str, Any]:
    try:
        gpu = selection.load_gpu()
        problem = gpu.problem()
    except BackendError as error:
        problem = str(error)
    if problem:
        return {"gpu": None, "gpu_free_bytes": None, "gpu_problem": problem}
    return {"gpu": gpu.description(), "gpu_free_bytes": gpu.free_memory(), "gpu_problem": None}


def trial_graph() -> tuple[Graph, np.ndarray]:
    """Two rooms joined by a door, and the mask of the smaller one."""
    u, v = generators.grid(LENGTH, WIDTH).to_scipy().nonzero()
    room = np.arange(LENGTH * WIDTH) < WALL * WIDTH
    kept = (room[u] == room[v]) | (u % WIDTH < DOOR)
    return Graph.from_edges(u[kept], v[kept]), room


def _check_backends(*, has_gpu: bool) -> dict[str, str]:
    graph, room = trial_graph()
    gaps: list[Any] = []

    def cut_on(backend: str) -> str | None:
        cut = spectral_cut(graph, backend=backend)
        gaps.append(cut.gap)
        if not np.array_equal(cut.mask, room):
            return f"a wrong cut, through {cut.weight:g} edges rather than {DOOR}"
        if not abs(gaps[-1] - gaps[0]) <= SAME_GAP * gaps[0]:
            return f"a gap of {cut.gap:.6g}, where the CPU found {gaps[0]:.6g}"
        return None

    def cluster_on_gpu() -> str | None:
        """Clustering also needs cuBLAS, which a CuPy install may lack."""
        labels = spectral_clustering(graph, 2, backend="cupy").labels
        return None if np.array_equal(labels, room) else "wrong clusters"

    checks = {"numpy": _outcome(lambda: cut_on("numpy"))}
    if has_gpu:
        checks["cupy"] = _outcome(lambda: cut_on("cupy") or cluster_on_gpu())
    return checks


def _outcome(check: Callable[[], str | None]) -> str:
    try:
        fault = check()
    except Exception as error:  # a broken install can raise anything, and that is the finding
        fault = f"{type(error).__name__}: {error}"
    return f"failed: {fault}" if fault else "passed"


def _summary(facts: dict[str, Any], checks: dict[str, str]) -> str:
    gpu = f"none usable. {facts['gpu_problem']}"
    if facts["gpu"]:
        gpu = f"{facts['gpu']}, {facts['gpu_free_bytes'] / 2**30:.1f} GiB free"
    lines = {
        "python": f"{facts['python']} on {facts['system']}",
        "packages": ", ".join(map(" ".join, facts["packages"].items())),
        "threads": facts["threads"],
        "backend": facts["default_backend"],
        "cache": facts["cache"] or "nowhere to write, so every run compiles. Set NUMBA_CACHE_DIR.",
        "gpu": gpu,
        **{f"{name} check": outcome for name, outcome in checks.items()},
    }
    return "\n".join(f"{name:18}{text}" for name, text in lines.items())
