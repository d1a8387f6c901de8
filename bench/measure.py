"""Times a job in a process of its own, with a time limit and its peak memory.

The process is forked, so a job may be any closure, and its input costs nothing to pass. For the
same reason, a suite must not start OpenMP or CUDA outside a job if it runs another job afterwards.
"""

import contextlib
import ctypes
import gc
import importlib.util
import multiprocessing
import re
import sys
import time
import traceback
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

from gpucluster.backend import cpu

REPEAT_WITHIN = 1.0
"""A job runs again, and its best time counts, until its runs add up to this many seconds."""
MOST_RUNS = 5
REHEARSED_WITHIN = 12.0
"""A peer's first run, if quicker than this, is not counted in that. Fresh memory makes a first run
slow, and ours comes after a warm-up."""
COLD_START = 1.0
"""For the same reason, that run may pass its limit by a half and by this many seconds."""
LEAST_LIMIT = 0.5
"""Seconds that any peer is given, however quick we were."""
STUCK = 200.0
"""Seconds after which a warm-up, or a job without a limit, is given up."""


@dataclass(frozen=True)
class Timing:
    seconds: float | None = None
    """The best run, or the limit if the job was stopped. None if it failed."""
    value: Any = None
    """What the job returned."""
    memory: int | None = None
    """Bytes by which the first run raised the process's resident memory. Linux only."""
    stopped: bool = False
    failure: str | None = None

    @property
    def finished(self) -> bool:
        return not self.stopped and not self.failure

    def __str__(self) -> str:
        if self.seconds is None:
            return str(self.failure)
        text = f"{self.seconds:.3g} s" if self.seconds >= 1 else f"{self.seconds * 1e3:.3g} ms"
        return f"> {text}" if self.stopped else text


def ours(job, *, limit=None) -> Timing:
    """Our time, after one untimed run that compiles or loads the kernels."""

    def warm():
        with mock.patch.object(cpu, "TINY", -1):  # or a tiny job would compile in a timed run
            job()

    return measure(job, limit=limit, warm=warm)


def peer(job, us: Timing, *, needs="", factor=10.0, limit=None, warm=None) -> Timing:
    """A peer's time, stopped at ``factor`` times ours, or else at ``limit`` seconds.

    ``needs`` names the modules to import before the clock starts, separated by spaces.
    """
    for module in needs.split():
        if not importlib.util.find_spec(module.partition(".")[0]):
            return Timing(failure="not installed")

    def prepare():
        warnings.simplefilter("ignore")
        for module in needs.split():
            importlib.import_module(module)
        if warm:
            warm()

    limit = limit or max(LEAST_LIMIT, factor * (us.seconds or 1))
    return measure(job, limit=limit, warm=prepare, rehearse=True)


def measure(job, *, limit=None, warm=None, stuck=STUCK, rehearse=False) -> Timing:
    """The best time of ``job()``, after an untimed ``warm()``. What it returns must pickle."""
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=_work, args=(job, warm, rehearse, writer))
    child.start()
    writer.close()
    timing = Timing(failure="crashed")
    try:
        if not reader.poll(stuck):
            return Timing(failure="stuck")
        reader.recv()  # the warm-up is over
        if not reader.poll((1.5 * limit + COLD_START if rehearse else limit) or stuck):
            return Timing(limit or stuck, stopped=True)
        while reader.poll(stuck):
            timing = reader.recv()
        return timing
    except EOFError:
        return timing
    finally:
        child.kill()
        child.join()
        reader.close()


def isolated(job):
    """``job()``, run once in a process of its own so that it leaves nothing behind in this one."""
    results = []
    timing = measure(lambda: results[0], warm=lambda: results.append(job()), stuck=None)
    if timing.failure:
        raise RuntimeError(timing.failure)
    return timing.value


def clock(job):
    """The seconds that ``job()`` takes in this process, and what it returns."""
    started = time.perf_counter()
    value = job()
    return time.perf_counter() - started, value


def _work(job, warm, rehearse, writer) -> None:
    try:
        try:
            if warm:
                warm()
            before = _reset_peak_memory()
        finally:
            writer.send(None)
        seconds, value = clock(job)
        memory = None if before is None else _status("VmHWM") - before
        times = [] if rehearse and seconds < REHEARSED_WITHIN else [seconds]
        writer.send(Timing(seconds, value, memory))
        while sum(times) < REPEAT_WITHIN and len(times) < MOST_RUNS:
            times.append(clock(job)[0])
        if min(times) < seconds:
            writer.send(Timing(min(times), value, memory))
    except Exception as error:
        traceback.print_exc()
        writer.send(Timing(failure=f"failed: {type(error).__name__}"))


def _reset_peak_memory() -> int | None:
    if sys.platform != "linux":
        return None
    gc.collect()
    with contextlib.suppress(AttributeError):  # only glibc has it
        ctypes.CDLL(None).malloc_trim(0)  # or the job would reuse freed pages unseen
    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return None
    return _status("VmRSS")


def _status(field: str) -> int:
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])
