"""A row of the Laplacian times a block, for the kernels that fuse it with their own step."""

from functools import cached_property
from typing import Any

import numpy as np

from ..backend import (
    ENTRIES_AHEAD,
    Array,
    Column,
    Csr,
    backend_of,
    block_kernel,
    helper,
    int64,
    prefetch,
    read_ahead,
)
from ..graph.rows import row_lengths

RUN = 256
"""Long rows are summed beforehand in runs of this many entries, a power of two. Otherwise a GPU
would wait for the one thread that has a hub's row."""
ROWS_AHEAD, SCATTERED = 20_000, 50_000
"""A product fetches x this many rows ahead, past the next breadth-first layer. In a row whose
neighbours are SCATTERED further than that, it fetches the neighbours to come instead."""


class Laplacian:
    def __init__(self, matrix: Csr) -> None:
        backend = backend_of(matrix.indptr)
        self._matrix, self._owners = matrix, None
        if matrix.n_entries >= RUN and int(backend.xp.max(row_lengths(matrix))) >= RUN:
            # No kernel may do this: if it were being recorded, it would not run now.
            ends = (backend.arange(matrix.n_entries // RUN, matrix.indptr.dtype) + 1) * RUN
            self._owners = backend.xp.searchsorted(matrix.indptr, ends) - 1

    def operands(self, shift: Array, x: Array) -> tuple[Array, ...]:
        """What :func:`differences` takes after i and c. They hold for x as it is now."""
        backend = backend_of(x)
        matrix = self._single if x.dtype == backend.xp.float32 else self._matrix
        if self._owners is None:
            return *matrix, shift, x, x
        runs = backend.empty((self._owners.shape[0], x.shape[1]), x.dtype)
        _sum_run(runs.shape[0], *matrix, self._owners, x, runs)
        return *matrix, shift, runs, x

    @cached_property
    def _single(self) -> Csr:
        return in_single(self._matrix)


def in_single(matrix: Csr) -> Csr:
    """With the weights rounded to float32 once, and not in each product with a float32 block."""
    backend = backend_of(matrix.weights)
    if backend.is_constant(matrix.weights):
        return matrix
    return matrix._replace(
        weights=backend.xp.astype(matrix.weights, backend.xp.float32, copy=False)
    )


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
    own = x[i, c]
    total = own * shift[i]
    while end - start >= RUN:
        total += runs[start // RUN, c]
        start += RUN
    read_ahead(indices, weights, start)
    if _is_scattered(i, end, indices):
        for p in range(start, end):
            prefetch(x, indices[p + ENTRIES_AHEAD])
            total += (own - x[indices[p], c]) * weights[p]
    else:
        for p in range(start, end):
            total += (own - x[indices[p], c]) * weights[p]
    return total


@helper
def _is_scattered(i: int, end: int, indices: Array) -> Any:
    """Whether entries follow ``end``, and the first lies far from row i, on either side."""
    if end >= indices.shape[0] - ENTRIES_AHEAD:
        return False
    return np.uint64(indices[end] - i + SCATTERED) > np.uint64(2 * SCATTERED)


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
    """A run that starts at entry p has the place r = p // RUN. It holds the last entry before
    (r + 1)·RUN, so only that entry's row, ``owners[r]``, can have a run there."""
    i = int64(owners[r])
    start = r * RUN + indptr[i] % RUN
    if start + RUN <= indptr[i + 1]:
        if _is_scattered(i, start + RUN, indices):
            for p in range(start, start + RUN):
                prefetch(x, indices[p + ENTRIES_AHEAD])
        own = x[i, c]
        even, odd = own - own, own - own  # two sums, so that neither waits for its last term
        for p in range(start, start + RUN, 2):
            even += (own - x[indices[p], c]) * weights[p]
            odd += (own - x[indices[p + 1], c]) * weights[p + 1]
        out[r, c] = even + odd
