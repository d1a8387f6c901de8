"""The vertices near the boundary of a partition, as a small graph for the host's refiners."""

from typing import NamedTuple

import numpy as np

from ..backend import (
    CPU,
    Array,
    Csr,
    Marks,
    atomic_add,
    entry_kernel,
    int64,
    marked_kernel,
    to_host,
)
from .level import Level, scatter
from .partition import Partition

MOST_STEPS = 32
"""A band reaches at most this many edges from the boundary."""


class Band(NamedTuple):
    """The subgraph near a partition's boundary, with the rest of each part as one fixed vertex."""

    whole: Partition
    """The partition of the full level."""
    partition: Partition
    """The same labels on the band's small level, on the host."""
    fixed: int
    """So many first vertices stand for all of each part outside the band. Their rows are empty."""
    rows: Array | None
    """The whole level's row for each of the other vertices. None if the band is the whole level."""

    def applied(self, labels: np.ndarray) -> Partition:
        """The whole partition, with these labels for the band's vertices."""
        level = self.whole.level
        merged = level.backend.asarray(labels[self.fixed :])
        if self.rows is not None:
            inner, merged = merged, level.backend.xp.asarray(self.whole.labels, copy=True)
            scatter(inner.shape[0], self.rows, inner, merged)
        return Partition(level, merged, self.whole.k)


def band_around(
    whole: Partition,
    entries: float,
    fewest_steps: int = 1,
    core: Marks | None = None,
    barred: Array | None = None,
) -> Band | None:
    """The widest band with at most so many entries, or None if even a narrow one has more.

    It is chosen on the level's device, and on a CPU only its own rows are read. It grows from
    the boundary, or from a ``core`` that holds an end of every edge between parts. It leaves out
    the vertices of the mask ``barred``.
    """
    level, k = whole.level, whole.k
    if level.matrix.n_entries <= entries and barred is None:
        return Band(whole, whole.on(CPU), 0, None)
    backend, (indptr, indices, _) = level.backend, level.matrix
    xp, steps, marks = backend.xp, 0, core or whole.boundary()
    taken = backend.zeros(1, xp.int64)
    while steps < MOST_STEPS:
        ring = Marks(marks.values, backend.full(1, steps + 1, xp.int64))
        _count_entries(ring, indptr, taken)
        if int(taken[0]) > entries:
            break
        steps += 1
        _mark_next_ring(level.work, ring, taken[:0], np.uint8(steps + 1), marks.values)
    if steps <= fewest_steps:
        return None
    rings = marks.values[: level.n]
    chosen = (rings > 0) & (rings <= steps)
    rows = xp.astype(xp.nonzero(chosen if barred is None else chosen & ~barred)[0], indices.dtype)
    numbers = backend.arange(rows.shape[0], indices.dtype) + k
    columns = xp.asarray(whole.labels, copy=True)
    scatter(rows.shape[0], rows, numbers, columns)
    matrix = level.rows_by_label(rows, columns, k)
    labels, *weights = (to_host(xp.take(x, rows)) for x in (whole.labels, *level.weights))
    weights = [
        np.concatenate([to_host(totals) - np.bincount(labels, weight, k), weight])
        for weight, totals in zip(weights, (whole.loads, whole.volumes), strict=False)
    ]
    inner = Level(Csr(*map(to_host, matrix)), *weights)
    labels = np.concatenate([np.arange(k, dtype=labels.dtype), labels])
    return Band(whole, Partition(inner, labels, k), k, rows)


@marked_kernel
def _count_entries(i: int, indptr: Array, total: Array) -> None:
    atomic_add(total, 0, int64(indptr[i + 1]) - int64(indptr[i]))


@entry_kernel
def _mark_next_ring(i: int, j: int, weight: int, ring: int, rings: Array) -> int:
    """One step of breadth-first search: put the unmarked neighbours in the next ring."""
    if rings[j] == 0:
        rings[j] = ring
    return int64(0)
