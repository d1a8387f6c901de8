"""Threads and busy cores.

For one `spectral_cut` from a SciPy matrix. "Busy" has another process spinning on each core.

For the second table, the call plans its work for 16 threads, and one thread does it all. A stage's
serial share is the part of its time that it did not offer to other threads. The last column is
Amdahl's bound from those figures: a ceiling, since real cores share their memory's bandwidth.
"""

import collections
import contextlib
import importlib
import subprocess
import sys
import time
from unittest import mock

import gpucluster
from gpucluster.backend import thread_count

from .. import graphs, ours

KINDS = ("2-D mesh", "roads", "planted blocks")
CORES = 16
STAGES = ("Preparing", "Coarsening", "Solving", "Sweeping", "Refining")


def cut(matrix, **options):
    return gpucluster.spectral_cut(matrix, backend="numpy", **options).conductance


@contextlib.contextmanager
def busy_cores():
    spin = [sys.executable, "-c", "while True: pass"]
    others = [subprocess.Popen(spin) for _ in range(thread_count())]
    try:
        yield
    finally:
        for other in others:
            other.kill()
            other.wait()


class Stopwatch:
    """Adds up the seconds that pass, by stage and by how many threads could have shared them."""

    def __init__(self):
        self.seconds = collections.Counter()
        self.stage, self.threads, self.since = STAGES[0], 1, time.perf_counter()

    def lap(self):
        now = time.perf_counter()
        self.seconds[self.stage, self.threads] += now - self.since
        self.since = now

    def progress(self, stage, done):
        self.lap()
        self.stage = stage if stage in STAGES else self.stage

    def share_work(self, work, threads, wait=True):
        self.lap()
        outer, self.threads = self.threads, min(self.threads * threads, CORES)
        work(0)
        self.lap()
        self.threads = outer


def seconds_by_stage(matrix):
    watch = Stopwatch()
    with contextlib.ExitStack() as patches:
        for name in ("session", "team"):
            module = importlib.import_module(f"gpucluster.backend.{name}")
            patches.enter_context(mock.patch.object(module, "share_work", watch.share_work))
        cut(matrix, threads=CORES, progress=watch.progress)
    watch.lap()
    return watch.seconds


def serial_shares(matrix):
    seconds, row = ours(lambda: seconds_by_stage(matrix)).value, {}
    total = seconds.total()
    for stage in STAGES:
        spent = sum(value for (name, _), value in seconds.items() if name == stage)
        serial = seconds[stage, 1] / spent if spent else None
        row[stage] = serial and f"{serial:.0%} of {spent * 1e3:,.0f} ms"
    shared = sum(value / threads for (_, threads), value in seconds.items())
    return row | {f"Most gain on {CORES} cores": f"{total / shared:.1f}×"}


def run(quick):
    for name in KINDS:
        matrix = graphs.generated(name, graphs.size(quick))
        alone, idle = ours(lambda: cut(matrix, threads=1)), ours(lambda: cut(matrix))
        with busy_cores():
            busy = ours(lambda: cut(matrix))
        yield {
            "Graph": name,
            "Time": idle,
            "With one thread": f"{alone.seconds / idle.seconds:.2f} times as long",
            "Busy": f"{busy.seconds / idle.seconds:.2f} times as long",
        }
    for name in KINDS:
        yield {"Serial share": name} | serial_shares(graphs.generated(name, graphs.size(quick)))
