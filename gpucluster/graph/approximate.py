"""Approximate neighbours from Faiss, checked against exact ones on a sample.

An inverted file is used because it repeats exactly on any number of threads, which HNSW does not.
"""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..backend import concurrently, report
from ..errors import optional_import
from .neighbours import Table, by_blocks, middle, nearest_of

RECALL, SAMPLE = 0.95, 512
"""More cells are searched until this share of the true neighbours of a sample is found."""
MOST_CELLS = 1 / 6
"""Searching more than this share of the cells is slower than the exact search."""
QUERIES = 4096
"""Queries in one task."""


def by_cells(points: np.ndarray, k: int) -> tuple[Table, float] | None:
    """Neighbours and the share of them that is right, or None where exact search is as quick."""
    faiss = optional_import("faiss", package="faiss-cpu", purpose="Approximate neighbour search")
    n, dimension = points.shape
    single = np.ascontiguousarray(points - middle(points), np.float32)
    index = faiss.IndexIVFFlat(faiss.IndexFlatL2(dimension), dimension, 2 * math.isqrt(n))
    index.cp.niter, index.cp.min_points_per_centroid, index.cp.max_points_per_centroid = 5, 1, 40
    report("Indexing the points")
    with _one_thread(faiss):
        index.train(single)
        index.add(single)

    def search(queries: np.ndarray) -> Table:
        with _one_thread(faiss):
            return nearest_of(points, queries, index.search(single[queries], k + 1)[1], k)

    sample = np.random.default_rng(0).choice(n, min(n, SAMPLE), replace=False)
    farthest = by_blocks(points, sample, k).squares[:, -1:]
    while (recall := float(np.mean(search(sample).squares <= farthest))) < RECALL:
        index.nprobe = math.ceil(1.3 * index.nprobe)
        if index.nprobe > MOST_CELLS * index.nlist:
            return None
    # Queries from one cell read the same points, which then stay in the cache.
    order = np.concatenate([_members(faiss, index, cell) for cell in range(index.nlist)])
    table = Table(np.empty((n, k), np.int64), np.empty((n, k)))

    def fill(start: int) -> None:
        report("Finding neighbours", start / n)
        queries = order[start : start + QUERIES]
        table.indices[queries], table.squares[queries] = search(queries)

    concurrently(fill, range(0, n, QUERIES))
    return table, recall


def _members(faiss: Any, index: Any, cell: int) -> np.ndarray:
    size = index.invlists.list_size(cell)
    return faiss.rev_swig_ptr(index.invlists.get_ids(cell), size) if size else np.empty(0, np.int64)


@contextlib.contextmanager
def _one_thread(faiss: Any) -> Iterator[None]:
    """OpenMP's threads would compete with ours, and would hang a forked child."""
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)
