"""Points that occur more than once.

If copies counted as ordinary neighbours, a point with more than k of them would be cut off from all
others. So the search runs on the distinct points, and copies fill at most half of a row.
"""

from typing import NamedTuple

import numpy as np

from ..backend import Array, backend_of, int64, kernel, mix
from .neighbours import Table


class Duplicates(NamedTuple):
    originals: Array
    """The first row of each distinct point, in ascending order."""
    labels: Array
    """Which distinct point each row is."""


@kernel
def _hash_point(i: int, bits: Array, out: Array) -> None:
    h = np.uint64(0)
    for c in range(int64(bits.shape[1])):
        word = bits[i, c]
        h = mix(h ^ (word * np.uint64(word + word != np.uint64(0))))  # −0 counts as 0
    out[i] = h


def find_duplicates(points: Array) -> Duplicates | None:
    """The distinct points, told apart by a 64-bit hash. None if all are."""
    backend, n = backend_of(points), points.shape[0]
    xp = backend.xp
    hashes = backend.empty(n, xp.uint64)
    _hash_point(n, backend.view(points, xp.uint64), hashes)
    ordered = xp.sort(hashes, stable=False)
    if not bool(xp.any(ordered[1:] == ordered[:-1])):
        return None
    first = xp.take(xp.argsort(hashes, stable=True), xp.searchsorted(ordered, hashes))
    originals = xp.nonzero(first == backend.arange(n, first.dtype))[0]
    return Duplicates(originals, xp.searchsorted(originals, first))


@kernel
def _fill_row(
    place: int,
    offsets: Array,
    members: Array,
    labels: Array,
    indices: Array,
    squares: Array,
    new_indices: Array,
    new_squares: Array,
) -> None:
    i = members[place]
    own = labels[i]
    k = int64(new_indices.shape[1])
    others = offsets[own + 1] - offsets[own] - 1
    taken = min(others, k // 2)
    # Chosen by hash, the links among copies have no bottleneck of their own.
    draw = int64(mix(i) >> np.uint64(2))
    for slot in range(k):
        new_indices[i, slot] = -1
        new_squares[i, slot] = 0.0
        if slot < taken:
            step = 1 + (draw + slot) % others
            new_indices[i, slot] = members[
                offsets[own] + (place - offsets[own] + step) % (others + 1)
            ]
        elif slot - taken < int64(indices.shape[1]):
            j = indices[own, slot - taken]
            if j >= 0:
                choice = int64(mix(draw + slot) >> np.uint64(2)) % (offsets[j + 1] - offsets[j])
                new_indices[i, slot] = members[offsets[j] + choice]
                new_squares[i, slot] = squares[own, slot - taken]


def with_duplicates(distinct: Table, copies: Duplicates, k: int) -> Table:
    """A row for every point: some of its own copies, then one copy of each distinct neighbour."""
    backend, n = backend_of(copies.labels), copies.labels.shape[0]
    table = Table(
        backend.empty((n, k), backend.xp.int64), backend.empty((n, k), backend.xp.float64)
    )
    groups = backend.group(copies.labels, copies.originals.shape[0])
    _fill_row(n, *groups, copies.labels, *distinct, *table)
    return table
