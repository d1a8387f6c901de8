"""Coarsening by Gaussian elimination of vertices with few neighbours (Livne and Brandt, 2012).

Roads, trees and the fringes of social graphs are mostly such vertices, and aggregation does badly
on them. Removing one with at most three neighbours adds no edges.
"""

from dataclasses import dataclass

import numpy as np

from ..backend import (
    Array,
    Backend,
    Column,
    Csr,
    Pieces,
    block_kernel,
    int64,
    kernel,
    owner,
    piece,
    read_ahead,
)
from ..graph.layout import predictable_order
from ..graph.rows import positions, row_lengths
from .problem import Problem

MOST_NEIGHBOURS = 3
"""The kernels below spell this many out."""
LEAST_REMOVED = 0.25
"""The share of the vertices that a level must remove to repay its cost in each cycle."""
LUBY_ROUNDS = 2
"""Each round picks more vertices, none adjacent to another."""
BYPASSED = 512
"""Entries in a piece of a kept row. Each is visited up to twice."""

DECIDED = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Elimination:
    """A level whose Schur complement is the next."""

    fine: Problem
    coarse: Problem
    kept: Array
    removed: Array
    sources: Array
    """For each removed vertex, the coarse numbers of its neighbours, padded by repeating one."""
    shares: Array
    """What part of a removed vertex's diagonal is the weight to each of ``sources``."""
    restriction: Csr
    """For each kept vertex, its removed neighbours and its share in each."""
    pieces: Pieces
    """Of the restriction's rows."""

    def restrict(self, fine: Array, out: Array) -> None:
        """Each kept vertex's own row, plus its shares of its removed neighbours' rows."""
        self.pieces.add_up(_restrict, self.kept, *self.restriction, fine, out)

    def prolong(self, coarse: Array, out: Array) -> None:
        self.substitute(coarse, self.fine.backend.constant(self.removed.shape[0], 0.0), out, out)

    def lift(self, values: np.ndarray, coarse: Array) -> Array:
        """Coarse eigenvectors on the fine level, with the removed vertices' own rows solved too."""
        backend = self.fine.backend
        out = backend.zeros((self.fine.n, coarse.shape[1]), coarse.dtype)
        self.prolong(coarse * backend.asarray(values, coarse.dtype), out)
        self.substitute(coarse, 1 / backend.xp.take(self.fine.leak, self.removed), out, out)
        return out

    def substitute(self, coarse: Array, inverse: Array, b: Array, out: Array) -> None:
        """Complete a coarse solution, given 1/diagonal for each removed vertex."""
        arrays = self.kept, self.removed, self.sources, self.shares, inverse
        _substitute(self.fine.n, *arrays, coarse, b, out)


@block_kernel
def _restrict(
    t: int,
    c: Column,
    first: Array,
    owners: Array,
    size: int,
    kept: Array,
    indptr: Array,
    indices: Array,
    shares: Array,
    b: Array,
    out: Array,
) -> None:
    k = owner(t, owners)
    start, end = piece(t, first, owners, size, indptr, k)
    total = b[kept[k], c] * (1.0 if start == indptr[k] else 0.0)
    for p in range(start, end):
        total += b[indices[p], c] * shares[p]
    out[t, c] = total


@block_kernel
def _substitute(
    t: int,
    c: Column,
    kept: Array,
    removed: Array,
    sources: Array,
    shares: Array,
    inverse: Array,
    coarse: Array,
    b: Array,
    out: Array,
) -> None:
    k = t - int64(kept.shape[0])
    if k < 0:
        out[kept[t], c] = coarse[t, c]
    else:
        total = b[removed[k], c] * inverse[k]
        for slot in range(MOST_NEIGHBOURS):
            total += coarse[sources[k, slot], c] * shares[k, slot]
        out[removed[k], c] = total


@kernel
def _choose(i: int, indptr: Array, indices: Array, priority: Array, chosen: Array) -> None:
    """A vertex is chosen if it comes before its undecided neighbours (Luby, 1986)."""
    if priority[i] != DECIDED:
        start, last = int64(indptr[i]), int64(indptr[i + 1]) - 1
        rival = min(priority[indices[start]], priority[indices[min(start + 1, last)]])
        chosen[i] = priority[i] < min(rival, priority[indices[last]])


@kernel
def _settle(i: int, indptr: Array, indices: Array, chosen: Array, priority: Array) -> None:
    if chosen[i]:
        start, last = int64(indptr[i]), int64(indptr[i + 1]) - 1
        priority[i] = DECIDED
        priority[indices[start]] = DECIDED
        priority[indices[min(start + 1, last)]] = DECIDED
        priority[indices[last]] = DECIDED


@kernel
def _prioritise(i: int, indptr: Array, keys: Array, eligible: Array, out: Array) -> None:
    """Fewest neighbours first, then at random."""
    rank = int64(indptr[i + 1] - indptr[i]) * 2**28 + int64(keys[i] >> np.uint64(36))
    out[i] = DECIDED + (rank - DECIDED) * int64(eligible[i])


@kernel
def _describe_removed(
    k: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    diagonal: Array,
    removed: Array,
    number: Array,
    sources: Array,
    shares: Array,
) -> None:
    i = removed[k]
    last = int64(indptr[i + 1]) - 1
    for slot in range(MOST_NEIGHBOURS):
        p = int64(indptr[i]) + slot
        sources[k, slot] = number[indices[min(p, last)]]
        shares[k, slot] = weights[min(p, last)] / diagonal[i] * int64(p <= last)


@kernel
def _count_removed(
    t: int,
    first: Array,
    owners: Array,
    size: int,
    indptr: Array,
    indices: Array,
    kept: Array,
    chosen: Array,
    counts: Array,
    lengths: Array,
    shapes: Array,
) -> None:
    """For a piece of a kept row: its removed neighbours, its length once they are bypassed, and a
    key that is equal for pieces whose loops will be equally long."""
    start, end = piece(t, first, owners, size, indptr, int64(kept[owner(t, owners)]))
    count, length = 0, 0
    for p in range(start, end):
        j = indices[p]
        count += int64(chosen[j])
        length += 1 + (indptr[j + 1] - indptr[j] - 2) * int64(chosen[j])
    counts[t] = count
    lengths[t] = end - start + count
    shapes[t] = 8 * min(length, 31) + min(count, 7)


@kernel
def _bypass(
    t: int,
    first: Array,
    owners: Array,
    size: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    diagonal: Array,
    kept: Array,
    number: Array,
    share_indptr: Array,
    share_indices: Array,
    share_values: Array,
    new_indptr: Array,
    new_indices: Array,
    new_weights: Array,
) -> None:
    """Copy a piece of a kept row, with each removed neighbour replaced by its other neighbours.

    Choices are made by arithmetic, since branches on them could not be predicted.
    """
    i, first_share = int64(kept[owner(t, owners)]), int64(share_indptr[t])
    begin, end = piece(t, first, owners, size, indptr, i)
    read_ahead(indices, weights, begin)
    n_removed = share_indptr[t + 1] - first_share
    q, parked = int64(new_indptr[t]), new_indptr[t + 1] - n_removed
    back = parked
    for p in range(begin, end):  # removed neighbours wait at the row's end
        gone = int64(number[indices[p]] < 0)
        place = q + (back - q) * gone
        new_indices[place] = number[indices[p]] + (indices[p] + 1) * gone
        new_weights[place] = weights[p]
        q += 1 - gone
        back += gone
    for slot in range(n_removed):
        j = new_indices[parked + slot]
        share = new_weights[parked + slot] / diagonal[j]
        share_indices[first_share + slot] = j
        share_values[first_share + slot] = share
        start, last = int64(indptr[j]), int64(indptr[j + 1]) - 1
        passed = int64(indices[start] == i)
        one = start + passed
        two = start + 1 + (passed | int64(indices[min(start + 1, last)] == i))
        # Past the row's end the last neighbour stands in, with no weight.
        new_indices[q] = number[indices[min(one, last)]]
        new_weights[q] = share * weights[min(one, last)] * int64(one <= last)
        new_indices[q + 1] = number[indices[min(two, last)]]
        new_weights[q + 1] = share * weights[min(two, last)] * int64(two <= last)
        q += 2


def eliminate(problem: Problem, protected: Array) -> Elimination | None:
    """Remove unprotected vertices with few neighbours, or return None if too few qualify."""
    backend, n, matrix = problem.backend, problem.n, problem.matrix
    xp, index = backend.xp, matrix.indices.dtype
    chosen = _independent_set(problem, protected)
    if chosen is None:
        return None
    kept, removed = (xp.astype(xp.nonzero(part)[0], index) for part in (~chosen, chosen))
    n_kept, n_removed = kept.shape[0], removed.shape[0]
    if n_removed < LEAST_REMOVED * n:
        return None
    pieces = Pieces(xp.take(row_lengths(matrix), kept), BYPASSED)
    counts, lengths, shapes = (backend.empty(pieces.count, index) for _ in range(3))
    _count_removed(pieces.count, *pieces.args, *matrix[:2], kept, chosen, counts, lengths, shapes)
    if pieces.whole and (order := predictable_order(shapes)) is not None:
        kept, counts, lengths = (xp.take(values, order) for values in (kept, counts, lengths))
    number = positions(kept, n)
    sources = backend.empty((n_removed, MOST_NEIGHBOURS), index)
    shares = backend.empty((n_removed, MOST_NEIGHBOURS), xp.float64)
    _describe_removed(n_removed, *matrix, problem.diagonal, removed, number, sources, shares)

    restriction, bypassed = _allocate(backend, counts), _allocate(backend, lengths)
    arrays = *matrix, problem.diagonal, kept, number, *restriction, *bypassed
    _bypass(pieces.count, *pieces.args, *arrays)
    restriction, bypassed = (
        m._replace(indptr=pieces.by_row(m.indptr)) for m in (restriction, bypassed)
    )
    pieces, each = Pieces.of(restriction.indptr), backend.arange(n_kept + 1, index)

    def restricted(values: Array) -> Array:
        out = backend.empty((n_kept, 1), xp.float64)
        pieces.add_up(_restrict, kept, *restriction, values[:, None], out)
        return out[:, 0]

    schur = backend.contract(bypassed, each[:-1], (each, each[:-1]))
    coarse = problem.coarsened(schur, kept, restricted)
    return Elimination(problem, coarse, kept, removed, sources, shares, restriction, pieces)


def _independent_set(problem: Problem, protected: Array) -> Array | None:
    backend, n, matrix = problem.backend, problem.n, problem.matrix
    xp = backend.xp
    eligible = (row_lengths(matrix) <= MOST_NEIGHBOURS) & ~protected & (problem.diagonal > 0)
    if int(xp.count_nonzero(eligible)) < LEAST_REMOVED * n:
        return None
    priority, chosen = backend.empty(n, xp.int32), backend.zeros(n, xp.bool)
    _prioritise(n, matrix.indptr, problem.keys, eligible, priority)
    for done in range(LUBY_ROUNDS):
        if done:
            _settle(n, matrix.indptr, matrix.indices, chosen, priority)
        _choose(n, matrix.indptr, matrix.indices, priority, chosen)
    return chosen


def _allocate(backend: Backend, lengths: Array) -> Csr:
    indptr = backend.offsets(lengths, lengths.dtype)
    count = int(indptr[-1])
    return Csr(
        indptr, backend.empty(count, lengths.dtype), backend.empty(count, backend.xp.float64)
    )
