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

HUB_RUN = 256
"""Long rows are summed beforehand in runs of this many entries, and this many such runs are joined
in turn. Otherwise a GPU would wait for the one thread that has a hub's row."""
ROWS_AHEAD = 20_000
"""A product fetches x this many rows ahead, past the next breadth-first layer."""
SCATTERED = 0.02
"""If this share of the neighbours lie further off than that, it fetches each neighbour too."""
CACHED = 2**20
"""A block of fewer bytes stays in the cache without any of that."""


class Laplacian:
    """L = D − W for a matrix of weights W, as the arguments of :func:`differences`."""

    def __init__(self, matrix: Csr) -> None:
        backend = backend_of(matrix.indptr)
        self._matrix, self._owners = matrix, None
        self._longest = (
            int(backend.xp.max(row_lengths(matrix))) if matrix.n_entries >= HUB_RUN else 0
        )
        if self._longest >= HUB_RUN:
            # No kernel may do this: if it were being recorded, it would not run now.
            ends = (backend.arange(matrix.n_entries // HUB_RUN, matrix.indptr.dtype) + 1) * HUB_RUN
            self._owners = backend.xp.searchsorted(matrix.indptr, ends) - 1

    def operands(self, shift: Array, x: Array) -> tuple[Array, ...]:
        """What :func:`differences` takes after i and c. They hold for x as it is now."""
        backend = backend_of(x)
        matrix = self._single if x.dtype == backend.xp.float32 else self._matrix
        fetched = matrix.n_entries - ENTRIES_AHEAD if self._fetches(x) else 0
        if self._owners is None:
            return *matrix, shift, x, fetched, x
        runs = backend.empty((self._owners.shape[0], x.shape[1]), x.dtype)
        _sum_run(runs.shape[0], *matrix, self._owners, fetched, x, runs)
        if self._longest >= HUB_RUN * HUB_RUN:
            _join_runs(runs.shape[0], matrix.indptr, self._owners, runs)
        return *matrix, shift, runs, fetched, x

    def _fetches(self, x: Array) -> bool:
        """Whether to fetch each neighbour ahead. For a narrow block that pays even on a mesh."""
        if not backend_of(x).wants_locality or x.nbytes < CACHED:
            return False
        return 1 < x.shape[1] < 16 or self._is_scattered

    @cached_property
    def _is_scattered(self) -> bool:
        indptr, indices, _ = self._matrix
        entries = np.arange(0, len(indices), len(indices) // 499 + 1, dtype=indptr.dtype)
        distances = np.abs(indices[entries] - np.searchsorted(indptr, entries))
        return int(np.count_nonzero(distances > ROWS_AHEAD)) > SCATTERED * len(entries)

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
    fetched: int,
    x: Array,
) -> Any:
    """Row i of (L + S)x. Summing w·(xᵢ − xⱼ) keeps the digits that d·xᵢ − Σw·xⱼ would cancel.

    Neighbours are fetched ahead up to the entry ``fetched``.
    """
    start, end = int64(indptr[i]), int64(indptr[i + 1])
    prefetch(x, i + ROWS_AHEAD)
    own = x[i, c]
    total = own * shift[i]
    while end - start >= HUB_RUN:
        total += runs[start // HUB_RUN, c]
        start += HUB_RUN * HUB_RUN if end - start >= HUB_RUN * HUB_RUN else HUB_RUN
    read_ahead(indices, weights, start)
    if end < fetched:
        for p in range(start, end):
            prefetch(x, indices[p + ENTRIES_AHEAD])
            total += (own - x[indices[p], c]) * weights[p]
    else:
        for p in range(start, end):
            total += (own - x[indices[p], c]) * weights[p]
    return total


@block_kernel
def _sum_run(
    r: int,
    c: Column,
    indptr: Array,
    indices: Array,
    weights: Array,
    owners: Array,
    fetched: int,
    x: Array,
    out: Array,
) -> None:
    """A run that starts at entry p has the place r = p // HUB_RUN. It holds the last entry before
    (r + 1)·HUB_RUN, so only that entry's row, ``owners[r]``, can have a run there."""
    i = int64(owners[r])
    start = r * HUB_RUN + indptr[i] % HUB_RUN
    if start + HUB_RUN <= indptr[i + 1]:
        if start + HUB_RUN < fetched:
            for p in range(start, start + HUB_RUN):
                prefetch(x, indices[p + ENTRIES_AHEAD])
        own = x[i, c]
        even, odd = own - own, own - own  # two sums, so that neither waits for its last term
        for p in range(start, start + HUB_RUN, 2):
            even += (own - x[indices[p], c]) * weights[p]
            odd += (own - x[indices[p + 1], c]) * weights[p + 1]
        out[r, c] = even + odd


@block_kernel
def _join_runs(r: int, c: Column, indptr: Array, owners: Array, runs: Array) -> None:
    """Counting from the start of a row, add each full set of HUB_RUN runs into its first."""
    i = int64(owners[r])
    start = r * HUB_RUN + indptr[i] % HUB_RUN
    if (start - indptr[i]) % (HUB_RUN * HUB_RUN) == 0 and start + HUB_RUN * HUB_RUN <= indptr[
        i + 1
    ]:
        total = runs[r, c]
        for later in range(r + 1, r + HUB_RUN):
            total += runs[later, c]
        runs[r, c] = total
