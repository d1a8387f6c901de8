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
    kernel,
    marked_kernel,
    record,
    to_host,
)
from ..graph.rows import induced
from .level import Level, scatter
from .partition import Partition

MOST_STEPS, RINGS_PER_WAIT = 32, 8
"""A band reaches at most this many edges from the boundary. The host looks after so many."""


class Band(NamedTuple):
    """The subgraph near a partition's boundary, with the rest of each part as one fixed vertex."""

    whole: Partition
    """The partition of the full level."""
    partition: Partition
    """The same labels on the band's small level, on the host."""
    fixed: int
    """So many first vertices stand for all of each part outside the band. Their rows are empty,
    and another row may name one of them several times."""
    rows: Array | None
    """The whole level's row for each of the other vertices. None if the band is the whole level."""

    def applied(self, labels: np.ndarray) -> Partition:
        """The whole partition, with these labels for the band's vertices."""
        level = self.whole.level
        merged = level.backend.asarray(labels[self.fixed :])
        if self.rows is not None:
            inner, merged = merged, level.backend.xp.asarray(self.whole.labels, copy=True)
            scatter(inner.shape[0], self.rows, inner, merged)
        return Partition(level, merged, self.whole.k, cover=self.rows)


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
    backend, indices = level.backend, level.matrix.indices
    xp, marks = backend.xp, core or whole.boundary()
    steps = _mark_rings(level, marks.values, entries)
    if steps <= fewest_steps:
        return None
    rings = marks.values[: level.n]
    chosen = (rings > 0) & (rings <= steps)
    rows = xp.astype(xp.nonzero(chosen if barred is None else chosen & ~barred)[0], indices.dtype)
    numbers = backend.arange(rows.shape[0], indices.dtype) + k
    columns = xp.asarray(whole.labels, copy=True)
    scatter(rows.shape[0], rows, numbers, columns)
    indptr, *contents = (CPU.adopt(x, backend) for x in induced(level.matrix, rows, columns))
    matrix = Csr(np.concatenate([np.zeros(k, indptr.dtype), indptr]), *contents)
    labels, *weights = (to_host(xp.take(x, rows)) for x in (whole.labels, *level.weights))
    weights = [
        np.concatenate([totals - np.bincount(labels, weight, k), weight])
        for weight, totals in zip(weights, whole.host_totals, strict=False)
    ]
    inner = Level(matrix, *weights)
    labels = np.concatenate([np.arange(k, dtype=labels.dtype), labels])
    return Band(whole, Partition(inner, labels, k), k, rows)


def _mark_rings(level: Level, rings: Array, entries: float) -> int:
    """Number the layers of a breadth-first search from ring 1, and say how many fit the entries."""
    backend, int_type = level.backend, level.backend.xp.int64
    taken, counted, expanded = (backend.full(1, first, int_type) for first in (0, 1, 0))

    def one_ring() -> None:
        _count_entries(Marks(rings, counted), level.matrix.indptr, taken)
        _admit_ring(1, taken, float(entries), counted, expanded)
        _mark_next_ring(level.work, Marks(rings, expanded), taken[:0], counted, rings)

    step = record(backend, one_ring)
    for done in range(RINGS_PER_WAIT, MOST_STEPS + 1, RINGS_PER_WAIT):
        for _ in range(RINGS_PER_WAIT):
            step()
        if (steps := int(counted[0]) - 1) < done:
            break
    return steps


@marked_kernel
def _count_entries(i: int, indptr: Array, total: Array) -> None:
    atomic_add(total, 0, int64(indptr[i + 1]) - int64(indptr[i]))


@kernel
def _admit_ring(i: int, taken: Array, entries: float, counted: Array, expanded: Array) -> None:
    """If the ring just counted still fits, expand it and count the next. Otherwise expand none."""
    expanded[0] = MOST_STEPS + 2
    if taken[0] <= entries:
        expanded[0] = counted[0]
        counted[0] += 1


@entry_kernel
def _mark_next_ring(i: int, j: int, weight: int, ring: Array, rings: Array) -> int:
    """One step of breadth-first search: put the unmarked neighbours in the next ring."""
    if rings[j] == 0:
        rings[j] = np.uint8(ring[0])
    return int64(0)
