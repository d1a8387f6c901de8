"""Ten times the size.

Growth is how many times as much time, or memory, each edge takes in the larger graph. Calls start
from a SciPy matrix, except that `local_cluster` is given a `Graph`.
"""

import functools
import tempfile
from pathlib import Path

import gpucluster as gc

from .. import graphs, measure, megabytes
from ..measure import isolated

CPU = {"backend": "numpy"}


def on_matrix(call):
    return lambda matrix, folder: lambda: call(matrix).backend


def local(matrix, folder):
    graph = gc.as_graph(matrix)
    gc.local_cluster(graph, [1], max_volume=100, **CPU)  # a Graph finds its degrees once
    return lambda: gc.local_cluster(graph, [0], max_volume=10_000, **CPU).size


def reading(matrix, folder):
    file = Path(folder, f"{matrix.nnz}.csv")
    isolated(lambda: gc.write_graph(matrix, file))
    return lambda: gc.read_graph(file).n_edges


JOBS = {
    "`spectral_cut`": on_matrix(functools.partial(gc.spectral_cut, **CPU)),
    "`spectral_clustering`, 10": on_matrix(functools.partial(gc.spectral_clustering, k=10, **CPU)),
    "`communities`": on_matrix(functools.partial(gc.communities, **CPU)),
    "`partition`, 64": on_matrix(functools.partial(gc.partition, k=64, **CPU)),
    "`local_cluster`": local,
    "`read_graph`": reading,
}
PLAN = {"3-D mesh": list(JOBS), "planted blocks": ["`spectral_cut`", "`communities`"]}


def growth(before, after, edges):
    return f"{after / before / edges:.2f}" if before and after and before > 0 else None


def run(quick):
    n = graphs.size(quick)
    for kind, names in PLAN.items():
        tiny, small, large = (graphs.generated(kind, size) for size in (graphs.QUICK, n, 10 * n))
        for name in names:
            with tempfile.TemporaryDirectory() as folder:
                warm, *jobs = (JOBS[name](matrix, folder) for matrix in (tiny, small, large))
                measure(jobs[0])  # compiles whatever the tiny graph does not need
                before, after = (measure(job, warm=warm) for job in jobs)
            edges = large.nnz / small.nnz
            yield {
                "Graph": kind,
                "Vertices": large.shape[0],
                "Edges": large.nnz // 2,
                "Call": name,
                "Time": after,
                "Time's growth": growth(before.seconds, after.seconds, edges),
                "Memory": megabytes(after.memory),
                "Memory's growth": growth(before.memory, after.memory, edges),
                "The matrix": megabytes(graphs.csr_bytes(large)),
            }
