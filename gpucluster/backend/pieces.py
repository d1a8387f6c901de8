"""Long sparse rows cut into pieces, so that no GPU thread has a whole hub to itself.

A kernel runs once for each piece, and finds its entries with :func:`piece`. Both backends cut rows
in the same places, so that their sums are rounded alike.
"""

from collections.abc import Callable
from typing import Any

from .base import Array
from .dialect import Column, helper, int64
from .kernels import Backends, block_kernel, kernel

PIECE = 1024
"""The most entries in a piece."""


class Pieces:
    """The pieces of rows of these lengths. Each row has at least one."""

    def __init__(self, lengths: Array, size: int = PIECE) -> None:
        self._backend = backend = Backends.holding(lengths)
        xp, self.n_rows = backend.xp, lengths.shape[0]
        self.count = self.n_rows
        self.whole = not bool(xp.any(lengths > size))
        """Whether each row is one piece."""
        first = owners = backend.empty(0, lengths.dtype)
        if not self.whole:
            first = backend.offsets(xp.maximum(lengths - 1, 0) // size + 1, lengths.dtype)
            self.count = int(first[-1])
            owners = backend.zeros(self.count, lengths.dtype)
            _mark_firsts(self.n_rows - 1, first, owners)
            owners = xp.cumulative_sum(owners, dtype=lengths.dtype)
        self.args = first, owners, size
        """A kernel's leading arguments: each row's first piece, each piece's row, and the size.
        Where rows are whole, the arrays are empty."""

    @staticmethod
    def of(indptr: Array) -> "Pieces":
        return Pieces(indptr[1:] - indptr[:-1])

    def by_row(self, offsets: Array) -> Array:
        """Offsets with an entry for each piece, reduced to those at which a row starts or ends."""
        return offsets if self.whole else self._backend.xp.take(offsets, self.args[0])

    def add_up(self, launch: Callable[..., None], *args: Any) -> None:
        """Run a kernel that writes a float, or a row of them, for each piece to its last argument.

        That argument has a row for each whole row, and is given the sum over its pieces.
        """
        *inputs, out = args
        if self.whole:
            launch(self.count, *self.args, *args)
            return
        sums = self._backend.empty((self.count, *out.shape[1:]), out.dtype)
        launch(self.count, *self.args, *inputs, sums)
        _join(self.n_rows, self.args[0], *(a[:, None] if a.ndim == 1 else a for a in (sums, out)))


@helper
def owner(t: int, owners: Array) -> int:
    """The row that piece t belongs to."""
    return int64(owners[t]) if owners.shape[0] > 0 else t


@helper
def piece(t: int, first: Array, owners: Array, size: int, indptr: Array, row: int) -> Any:
    """Where piece t starts and ends, given the ``row`` of ``indptr`` that its owner stands for."""
    start, end = int64(indptr[row]), int64(indptr[row + 1])
    if owners.shape[0] > 0:
        start += (t - int64(first[owners[t]])) * size
        end = min(end, start + size)
    return start, end


@kernel
def _mark_firsts(i: int, first: Array, out: Array) -> None:
    out[first[i + 1]] = 1


@block_kernel
def _join(i: int, c: Column, first: Array, sums: Array, out: Array) -> None:
    total = sums[first[i], c]
    for t in range(first[i] + 1, first[i + 1]):
        total += sums[t, c]
    out[i, c] = total


@kernel
def _sum_members(
    t: int,
    first: Array,
    owners: Array,
    size: int,
    offsets: Array,
    members: Array,
    values: Array,
    out: Array,
) -> None:
    start, end = piece(t, first, owners, size, offsets, owner(t, owners))
    total = 0.0
    for q in range(start, end):
        total += values[members[q]]
    out[t] = total


def group_sums(groups: tuple[Array, Array], values: Array) -> Array:
    """The sum of float64 ``values`` over each group of :meth:`Backend.group`."""
    backend, pieces = Backends.holding(values), Pieces.of(groups[0])
    sums = backend.empty(pieces.n_rows, backend.xp.float64)
    pieces.add_up(_sum_members, *groups, values, sums)
    return sums
