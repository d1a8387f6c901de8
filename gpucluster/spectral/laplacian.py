"""A row of the Laplacian times a block, for the kernels that fuse it with their own step."""

from typing import Any

import numpy as np

from ..backend import (
    Array,
    Column,
    Csr,
    backend_of,
    block_kernel,
    helper,
    int64,
    kernel,
    prefetch,
    read_ahead,
)
from ..graph.rows import row_lengths

RUN = 256
"""Long rows are summed beforehand in runs of this many entries, a power of two. Otherwise a GPU
would wait for the one thread that has a hub's row."""
ROWS_AHEAD, ENTRIES_AHEAD, SCATTERED = 20_000, 96, 50_000
"""A product fetches x this many rows ahead, past the next breadth-first layer. In a row whose
neighbours are SCATTERED further than that, it fetches the neighbours to come instead."""


class Laplacian:
    def __init__(self, matrix: Csr) -> None:
        backend = backend_of(matrix.indptr)
        self._matrix, self._owners = matrix, None
        if matrix.n_entries >= RUN and int(backend.xp.max(row_lengths(matrix))) >= RUN:
            self._owners = backend.full(matrix.n_entries // RUN, -1, matrix.indices.dtype)
            _own_runs(matrix.n_rows, matrix.indptr, self._owners)

    def operands(self, shift: Array, x: Array) -> tuple[Array, ...]:
        """What :func:`differences` takes after i and c. They hold for x as it is now."""
        if self._owners is None:
            return *self._matrix, shift, x, x
        runs = backend_of(x).empty((self._owners.shape[0], x.shape[1]), x.dtype)
        _sum_run(runs.shape[0], *self._matrix, self._owners, x, runs)
        return *self._matrix, shift, runs, x


@helper
def differences(
    i: int,
    c: Column,
    indptr: Array,
    indices: Array,
    weights: Array,
    shift: Array,
    runs: Array,
    x: Array,
) -> Any:
    """Row i of (L + S)x. Summing w·(xᵢ − xⱼ) keeps the digits that d·xᵢ − Σw·xⱼ would cancel."""
    start, end = int64(indptr[i]), int64(indptr[i + 1])
    prefetch(x, i + ROWS_AHEAD)
    rest = end - ((end - start) & (RUN - 1))
    total = _sum_entries(i, c, rest, end, indices, weights, shift[i], x)
    while end - start >= RUN:
        total += runs[start // RUN, c]
        start += RUN
    return total


@helper
def _sum_entries(
    i: int, c: Column, start: int, end: int, indices: Array, weights: Array, shift: float, x: Array
) -> Any:
    read_ahead(indices, weights, start)
    if (
        end + ENTRIES_AHEAD < indices.shape[0]
        and max(indices[end] - i, i - indices[end]) > SCATTERED
    ):
        for p in range(start, end):
            prefetch(x, indices[p + ENTRIES_AHEAD])
    own = x[i, c]
    total = own * shift
    for p in range(start, end):
        total += (own - x[indices[p], c]) * weights[p]
    return total


@kernel
def _own_runs(i: int, indptr: Array, out: Array) -> None:
    """A run that starts at entry p has the place p // RUN, which no other run can share."""
    for k in range((indptr[i + 1] - indptr[i]) // RUN):
        out[indptr[i] // RUN + k] = i


@block_kernel
def _sum_run(
    r: int,
    c: Column,
    indptr: Array,
    indices: Array,
    weights: Array,
    owners: Array,
    x: Array,
    out: Array,
) -> None:
    i = int64(owners[r])
    if i >= 0:
        start = r * RUN + indptr[i] % RUN
        out[r, c] = _sum_entries(i, c, start, start + RUN, indices, weights, np.float64(0), x)
