"""Chooses the backend of a call."""

import contextlib
import functools
import importlib.util
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ..errors import BackendError, GpuclusterError, InputError
from .base import Array, Backend
from .cpu import Cpu
from .kernels import Backends
from .session import Progress, logger, note, session, thread_count

if TYPE_CHECKING:
    from .gpu import Gpu

T = TypeVar("T")

CPU = Cpu()
BACKENDS = ("auto", "numpy", "cupy")

# What ``auto`` expects of a job, in seconds: about a refined cut's times on an H200 and its host.
CPU_PER_ENTRY, SERIAL_SHARE = 300e-9, 0.25
"""On one thread, and the share of that which more threads do not shorten."""
GPU_PER_ENTRY, GPU_PER_JOB = 25e-9, 0.06
"""The first includes the copy to the device. The second is launches and waits."""
GPU_START = 1.4
"""Importing CuPy, starting CUDA and loading the kernels, once in a process."""

_SIGNS_OF_A_FULL_GPU = (
    "OutOfMemoryError",  # CuPy's pool
    "std::bad_alloc",  # a sort's workspace
    "bad allocation",  # the same on Windows
    "cudaErrorMemoryAllocation",  # the runtime: a context, a stream or a CUDA graph
    "CUDA_ERROR_OUT_OF_MEMORY",  # the driver: loading or launching a kernel
    "_STATUS_ALLOC_FAILED",  # cuBLAS, cuSOLVER and cuSPARSE
)
"""CuPy raises the last three as kinds of RuntimeError."""

_said_why = False


@functools.cache
def load_gpu() -> "Gpu":
    """The CuPy backend, untested: see :meth:`Gpu.problem`."""
    try:
        from .gpu import Gpu
    except ImportError as error:
        raise BackendError(
            f"The cupy backend needs CuPy, which did not import ({error}). Install it with: "
            "pip install 'cupy-cuda13x[ctk]', or use --backend numpy. With a CUDA 12 driver, or a "
            "card older than Turing (V100, P100, GTX 10xx), install 'cupy-cuda12x[ctk]' instead."
        ) from error
    return Gpu()


if hasattr(os, "register_at_fork"):  # CUDA does not survive a fork, so a child probes afresh
    os.register_at_fork(after_in_child=load_gpu.cache_clear)


def usable_gpu() -> "Gpu":
    """The CuPy backend, once a probe kernel has run on the current device."""
    gpu = load_gpu()
    if problem := gpu.problem():
        raise BackendError(
            f"CuPy is installed, but no GPU is usable: {problem}. "
            "Run 'gpucluster doctor' for details, or use --backend numpy."
        )
    return gpu


def backend_of(array: Array) -> Backend:
    """The backend that holds an array."""
    return CPU if isinstance(array, np.ndarray | np.generic) else load_gpu()


Backends.host, Backends.holding = CPU, backend_of


def to_host(array: Array) -> np.ndarray:
    """An array of any backend as NumPy's."""
    return backend_of(array).to_host(array)


def execute(
    job: Callable[[Backend], T],
    *,
    beside: Array,
    work: int,
    memory: int,
    backend: str | None,
    threads: int | None,
    progress: Progress | None,
) -> T:
    """Run ``job`` on the backend asked for, with the call's threads and progress callback.

    ``beside`` is an array of the input: work on a GPU array runs on that array's device.
    ``work`` counts the sparse entries to visit, and ``memory`` the bytes needed on a GPU.
    """
    name = backend if backend is not None else os.environ.get("GPUCLUSTER_BACKEND") or "auto"
    if name not in BACKENDS:
        source = "backend" if backend is not None else "GPUCLUSTER_BACKEND"
        raise InputError(f"{source} must be one of {', '.join(BACKENDS)}, not {name!r}.")
    with session(threads, progress):
        resident = backend_of(beside) is not CPU
        gpu: Gpu | None = None
        if name == "cupy" or (name == "auto" and resident):
            gpu = load_gpu() if resident else usable_gpu()
        elif name == "auto" and _gpu_is_faster(work):
            gpu = _gpu_with_room(memory)
        with load_gpu().device_of(beside) if resident else contextlib.nullcontext():
            if gpu is not None:
                try:
                    return job(gpu)
                except GpuclusterError:
                    raise
                except Exception as error:  # such as a missing library that the probe did not need
                    _require_fallback(error, name)
                    trouble = _trouble(error)
                gpu.release_memory()
                note(f"The GPU {trouble}, so this ran on the CPU.")
            return _on_cpu(job, resident)


def _gpu_is_faster(work: int) -> bool:
    on_cpu = work * CPU_PER_ENTRY * (SERIAL_SHARE + (1 - SERIAL_SHARE) / thread_count())
    saved = on_cpu - work * GPU_PER_ENTRY - GPU_PER_JOB
    return saved > GPU_START or (saved > 0 and _gpu_has_started())


def _gpu_has_started() -> bool:
    with contextlib.suppress(BackendError):
        return "cupy" in sys.modules and load_gpu().has_started()
    return False


def _require_fallback(error: Exception, name: str) -> None:
    """Raise, unless the CPU may take over from a GPU job that failed like this."""
    if isinstance(error, MemoryError) and not _gpu_is_full(error):
        raise _host_is_full(error) from error
    if name == "cupy":
        raise BackendError(
            f"The GPU {_trouble(error)} ({error}). Run 'gpucluster doctor', or use --backend numpy."
        ) from error


def _gpu_is_full(error: Exception) -> bool:
    return any(sign in f"{type(error).__name__}: {error}" for sign in _SIGNS_OF_A_FULL_GPU)


def _trouble(error: Exception) -> str:
    return "ran out of memory" if _gpu_is_full(error) else f"failed with {type(error).__name__}"


def _host_is_full(error: MemoryError) -> BackendError:
    return BackendError(f"This machine ran out of memory ({error}).")


def _gpu_with_room(memory: int) -> "Gpu | None":
    try:
        gpu = usable_gpu()
        if gpu.free_memory() >= memory:
            return gpu
    except BackendError as error:
        if not _gpu_is_full(error):  # a card can be too full even for the probe
            _say_why_unused(error)
            return None
    except Exception as error:  # after some faults, CUDA fails every call until the process ends
        note(f"The GPU {_trouble(error)}, so this ran on the CPU.")
        return None
    note("The GPU has too little free memory for this graph, so this ran on the CPU.")
    return None


def _say_why_unused(error: BackendError) -> None:
    """Once in a process, and only to those who have installed CuPy."""
    global _said_why
    if not _said_why and (sys.modules.get("cupy") or importlib.util.find_spec("cupy")):
        _said_why = True
        logger.warning(f"Running on the CPU. {error}")


def _on_cpu(job: Callable[[Backend], Any], resident: bool) -> Any:
    try:
        return job(CPU)
    except MemoryError as error:
        if resident and _gpu_is_full(error):
            raise BackendError(
                f"The GPU ran out of memory ({error}). A CuPy input needs room there even when "
                "the CPU computes: free some, or pass the input as a NumPy or SciPy one."
            ) from error
        raise _host_is_full(error) from error
