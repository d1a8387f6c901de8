"""Compiling for a GPU.

NVRTC's processor time before a job's first result, with empty caches. It needs no card. The job
runs on the emulated GPU, which lists its kernels and its calls of the array API. The kernels are
then compiled for an H100, and the calls are made again in the real CuPy, without a driver. A
call that reads from the device stops there, so the few kernels that it would go on to are left out.
"""

import contextlib
import multiprocessing
import operator
import os
import time
from typing import NamedTuple

import numpy as np

import gpucluster
from tests import emulator

from .. import graphs
from ..measure import isolated
from .budgets import JOBS

PEERS = ("cupy-cuda13x", "nvidia-cuda-nvrtc")


class Layout(NamedTuple):
    """Stands for an array: all that the choice of CuPy's kernel depends on."""

    dtype: str
    shape: tuple
    strides: tuple


def mapped(value, change):
    if type(value) in (tuple, list):
        return type(value)(mapped(part, change) for part in value)
    return change(value)


def trace(name, graph):
    """The CUDA sources that a job launches, and its calls as (name, arguments, options)."""
    from tests.emulator import arrays, device

    def described(value):
        if isinstance(value, arrays.Array):
            values = arrays.unwrap(value)
            return Layout(values.dtype.str, values.shape, values.strides)
        return getattr(value, "_np_dtype", value)

    def record(function, args, options):
        given = {key: described(value) for key, value in options.items() if key != "device"}
        if function not in ("__bool__", "__float__", "__index__", "__int__"):
            calls.append((function, mapped(args, described), given))

    calls = []
    with device.installed() as gpu:
        gpu.meter.on_call = record
        getattr(gpucluster, name)(graph, backend="cupy", **JOBS[name])
    return list(device.SOURCES), calls


def compile_all(sources, calls, answer):
    """Sends the programs and seconds for our kernels and for CuPy's. In a process of its own."""
    os.environ["CUPY_CACHE_IN_MEMORY"] = "1"
    from tests.emulator import driverless  # noqa: F401, I001
    import array_api_compat.cupy as xp
    import cupy

    from tests.emulator import compilers

    seconds, program = [], cupy.cuda.compiler._NVRTCProgram
    untimed = program.compile

    def timed(*args, **options):
        started = time.thread_time()
        result = untimed(*args, **options)
        seconds.append(time.thread_time() - started)
        return result

    def real(value):
        if not isinstance(value, Layout):
            return value
        return cupy.ndarray(value.shape, value.dtype, memory, value.strides)

    program.compile, memory = timed, cupy.cuda.alloc(8)
    for source in sources:
        compilers.nvrtc(source)
    for function, args, options in calls:
        homes = (operator, cupy.ndarray) if function.startswith("__") else (xp,)
        call = next(getattr(home, function) for home in homes if hasattr(home, function))
        with contextlib.suppress(RuntimeError, ImportError):  # it needs a driver, or cuBLAS
            call(*mapped(args, real), **options)
    answer.send((seconds[: len(sources)], seconds[len(sources) :]))
    os._exit(0)


def run(quick):
    if emulator.missing():
        return
    graph, fresh = graphs.generated("roads", graphs.QUICK), multiprocessing.get_context("spawn")
    for name in ["spectral_cut"] if quick else JOBS:
        answer, end = fresh.Pipe(duplex=False)
        fresh.Process(target=compile_all, args=(*isolated(lambda: trace(name, graph)), end)).start()
        end.close()
        ours, cupys = answer.recv()
        yield {
            "Job": f"`{name}`",
            "Our kernels": f"{len(ours)} in {sum(ours):.1f} s",
            "CuPy's": f"{len(cupys)} in {sum(cupys):.1f} s",
            "Total": f"{np.sum(ours + cupys):.1f} s",
        }
