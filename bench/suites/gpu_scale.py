"""The largest graphs on a GPU.

Ten planted blocks, with 10 edges for each vertex, made on the device from hashes. The size starts
at 100 million edges and grows by half until the memory runs out, so the last row is about the
largest that fits. Peak memory is the most that CuPy's pool held, the graph included.
"""

import itertools

import numpy as np

import gpucluster
from gpucluster.backend import int64, kernel, mix, selection

from .. import megabytes
from ..measure import isolated
from .gpu import PEERS, find_gpu, on_gpu

__all__ = ["PEERS", "run"]

BLOCKS, EDGES_A_VERTEX, INSIDE = 10, 10, 8
"""Of a vertex's edges, INSIDE stay in its block, and the others go anywhere."""
SMALL, FIRST = 2_000_000, 100_000_000
"""The edges of the graph that compiles the kernels and serves a quick run, and of the first row."""
JOBS = {
    "Sweep cut": lambda graph: gpucluster.spectral_cut(graph, refine=False, backend="cupy"),
    "Refined cut": lambda graph: gpucluster.spectral_cut(graph, backend="cupy"),
    "Communities": lambda graph: gpucluster.communities(graph, backend="cupy"),
}


@kernel
def _draw_edge(e, n, u, v):
    other = int64(mix(e) % np.uint64(n))
    if e // n < INSIDE:
        other += e % BLOCKS - other % BLOCKS
    u[e] = e % n
    v[e] = other


def planted(backend, edges):
    """Vertex i is in block i % BLOCKS."""
    n = edges // (EDGES_A_VERTEX * BLOCKS) * BLOCKS
    u, v = (backend.empty(edges, backend.xp.int32) for _ in range(2))
    _draw_edge(edges, n, u, v)
    return gpucluster.Graph.from_edges(u, v)


def measured(job):
    """The job's value, or None if it did not fit, and its time and peak memory as text."""
    import cupy

    pool = cupy.get_default_memory_pool()
    pool.free_all_blocks()
    try:
        timing = on_gpu(job)
    except (gpucluster.BackendError, MemoryError) as error:
        if "memory" not in str(error).lower():
            raise
        return None, "out of memory"
    return timing.value, f"{timing}, {megabytes(pool.total_bytes())}"


def run(quick):
    if not (card := isolated(find_gpu)):
        return
    gpu = selection.usable_gpu()
    for job in JOBS.values():  # compile
        job(planted(gpu, SMALL))
    yield f"{card}."
    for step in range(1) if quick else itertools.count():
        edges = int((SMALL if quick else FIRST) * 1.5**step)
        graph, built = measured(lambda: planted(gpu, edges))
        if graph is None:
            return
        cells = {title: measured(lambda: job(graph))[1] for title, job in JOBS.items()}
        if set(cells.values()) == {"out of memory"}:
            return
        yield {"Edges": graph.n_edges, "Building": built, **cells}
        graph = None
