"""On a GPU.

From a CuPy matrix on the device to the result, beside the same call on this machine's CPU threads.
CuPy's solvers are told the gap, stop as soon as they have it to 0.1% with a residual under a tenth
of it, and are spared the sweep. They are compared with our sweep cut.
"""

import functools
import multiprocessing
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor

import gpucluster
from gpucluster.backend import selection

from .. import Timing, graphs, solvers, speedup
from ..measure import clock, isolated

PEERS = ("cupy", "cupy-cuda12x", "cupy-cuda13x")
PATIENCE = 20
"""CuPy's solvers are stopped at this many times our time, or at ``LONGEST_WAIT`` seconds."""
LONGEST_WAIT = 2.5

JOBS = {
    "Sweep cut": functools.partial(gpucluster.spectral_cut, refine=False),
    "Refined cut": gpucluster.spectral_cut,
    "10 clusters": functools.partial(gpucluster.spectral_clustering, k=10),
    "64 clusters": functools.partial(gpucluster.spectral_clustering, k=64),
    "Communities": gpucluster.communities,
    "64 parts": functools.partial(gpucluster.partition, k=64),
}


def on_gpu(job, runs=1):
    """The best time of ``job`` and of the work that it leaves on the device, and its value."""
    import cupy

    def finished():
        value = job()
        cupy.cuda.Device().synchronize()
        return value

    cupy.cuda.Device().synchronize()
    return Timing(*min((clock(finished) for _ in range(runs)), key=lambda run: run[0]))


def to_device(matrix):
    import cupyx.scipy.sparse

    return cupyx.scipy.sparse.csr_matrix(matrix)


def problem_of(matrix):
    """The normalized Laplacian, its first eigenvector, and a start vector."""
    import cupy
    import cupyx.scipy.sparse

    root = cupy.sqrt(matrix @ cupy.ones(matrix.shape[0]))
    start = cupy.random.default_rng(0).standard_normal(len(root))
    return solvers.normalized_laplacian(matrix, root, cupyx.scipy.sparse), root, start


def cupy_eigsh(matrix, gap, limit):
    """It has no clock, so it is given the number of steps that fit in the limit."""
    from cupyx.scipy.sparse.linalg import eigsh

    def solve(tol, steps):
        laplacian, root, start = problem_of(matrix)
        values, vectors = eigsh(laplacian, 2, which="SA", v0=start + root, tol=tol, maxiter=steps)
        residual = laplacian @ vectors[:, 1].copy() - values[1] * vectors[:, 1]
        return float(values[1]) / 2, float(residual @ residual) ** 0.5 / 2

    steps = int(130 * limit / on_gpu(lambda: solve(1e-300, 130), runs=2).seconds)
    for share in solvers.TOLERANCES:
        timing = on_gpu(lambda: solve(2 * gap * share, steps))
        found, residual = timing.value
        if found <= gap * (1 + solvers.ACCURACY) and residual <= gap * solvers.RESIDUAL:
            return timing
        if not residual <= gap * share:
            return Timing(timing.seconds, stopped=True)
    return solvers.WRONG


def cupy_lobpcg(matrix, gap, limit):
    """The normalized Laplacian has a unit diagonal, so it is preconditioned by degree already."""
    from cupyx.scipy.sparse.linalg import LinearOperator, lobpcg

    def solve(seconds, steps):
        deadline = time.perf_counter() + seconds

        def watch(block):
            solvers.stop_if_converged(gap)
            if time.perf_counter() > deadline:
                raise TimeoutError
            return block

        laplacian, root, start = problem_of(matrix)
        watcher = LinearOperator(matrix.shape, matvec=watch, matmat=watch, dtype=root.dtype)
        options = {"M": watcher, "Y": root[:, None], "tol": 2e-6 * gap, "maxiter": steps}
        try:
            lobpcg(laplacian, start[:, None], largest=False, **options)
        except (solvers.Converged, TimeoutError) as stop:
            return isinstance(stop, solvers.Converged)
        return False

    solve(float("inf"), 3)
    timing = on_gpu(lambda: solve(limit, 10**6))
    return Timing(timing.seconds, stopped=not timing.value)


def attempt(measurement) -> Timing:
    """One failure must not cost the rest of a run on a borrowed machine."""
    try:
        return measurement()
    except Exception as error:
        traceback.print_exc()
        return Timing(failure=f"failed: {type(error).__name__}")


def prepare(task):
    """Builds a graph, or fills the compilers' disk caches for a job."""
    kind, n, job, backend = task
    matrix = graphs.generated(kind, n)
    if job:
        graph = to_device(matrix) if backend == "cupy" else matrix
        attempt(lambda: JOBS[job](graph, backend=backend))


def find_gpu():
    try:
        return selection.usable_gpu().description()
    except gpucluster.BackendError as error:
        print(error, file=sys.stderr)
        return None


def measure_graph(name, matrix, *, first):
    """A row for each job."""
    there = to_device(matrix)
    for title, job in JOBS.items():
        us = attempt(lambda: on_gpu(lambda: job(there, backend="cupy"), runs=3))
        runs = [functools.partial(job, matrix, backend="numpy")] * (2 if first else 1)
        cpu = attempt(lambda: Timing(min(clock(run)[0] for run in runs)))
        row = {"Graph": name, "Job": title, "Time": us, "CPU": speedup(us, cpu)}
        for peer, solver in (("CuPy eigsh", cupy_eigsh), ("CuPy lobpcg", cupy_lobpcg)):
            row[peer] = None
            if title == "Sweep cut" and us.finished:
                limit = min(PATIENCE * us.seconds, LONGEST_WAIT)
                row[peer] = speedup(us, attempt(lambda: solver(there, us.value.gap, limit)))
        yield row


def run(quick):
    if not (card := isolated(find_gpu)):
        return
    n, small = graphs.size(quick), graphs.size(quick) // 10
    tasks = [(kind, n, None, None) for kind in graphs.KINDS]
    tasks += [("roads", small, job, backend) for job in JOBS for backend in ("cupy", "numpy")]
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("fork")) as pool:
        list(pool.map(prepare, tasks))
    yield f"{card}, graphs of about {n:,} vertices."
    for number, kind in enumerate(graphs.KINDS):
        yield from measure_graph(kind, graphs.generated(kind, n), first=number == 0)
