"""Coarsening by exact elimination of vertices with few neighbours.

Roads, trees and the fringes of social graphs are mostly such vertices, and aggregation does badly
on them. Removing one with at most three neighbours adds no edges.
"""

from dataclasses import dataclass

import numpy as np

from ..backend import Array, Backend, Column, Csr, block_kernel, int64, kernel, read_ahead
from ..graph.layout import predictable_order
from ..graph.rows import positions, row_lengths
from .problem import Problem

MOST_NEIGHBOURS = 3
"""The kernels below spell this many out."""
WORTHWHILE = 0.25
"""The share of the vertices that a level must remove to repay its cost in each cycle."""
ROUNDS = 2
"""Each round picks more vertices, none adjacent to another."""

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
    heirs: Csr
    """For each kept vertex, its removed neighbours and its share in each."""

    def restrict(self, fine: Array, out: Array) -> None:
        _inherit(self.coarse.n, self.kept, *self.heirs, fine, out)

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
def _inherit(
    k: int,
    c: Column,
    kept: Array,
    indptr: Array,
    indices: Array,
    shares: Array,
    b: Array,
    out: Array,
) -> None:
    total = b[kept[k], c]
    for p in range(indptr[k], indptr[k + 1]):
        total += b[indices[p], c] * shares[p]
    out[k, c] = total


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
def _count_heirs(
    k: int, indptr: Array, indices: Array, kept: Array, chosen: Array, counts: Array, shapes: Array
) -> None:
    """Also a key that is equal for rows whose loops will be equally long."""
    count, length = 0, 0
    for p in range(indptr[kept[k]], indptr[kept[k] + 1]):
        j = indices[p]
        count += int64(chosen[j])
        length += 1 + (indptr[j + 1] - indptr[j] - 2) * int64(chosen[j])
    counts[k] = count
    shapes[k] = 8 * min(length, 31) + min(count, 7)


@kernel
def _bypass(
    k: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    diagonal: Array,
    kept: Array,
    number: Array,
    heir_indptr: Array,
    heir_indices: Array,
    heir_shares: Array,
    new_indptr: Array,
    new_indices: Array,
    new_weights: Array,
) -> None:
    """Write a kept row with two entries, to the other neighbours, for each removed neighbour.

    Choices are made by arithmetic, since branches on them could not be predicted.
    """
    i, first_heir = kept[k], int64(heir_indptr[k])
    read_ahead(indices, weights, indptr[i])
    n_heirs = heir_indptr[k + 1] - first_heir
    q, parked = int64(new_indptr[k]), new_indptr[k + 1] - n_heirs
    back = parked
    for p in range(indptr[i], indptr[i + 1]):  # removed neighbours wait at the row's end
        gone = int64(number[indices[p]] < 0)
        place = q + (back - q) * gone
        new_indices[place] = number[indices[p]] + (indices[p] + 1) * gone
        new_weights[place] = weights[p]
        q += 1 - gone
        back += gone
    for heir in range(n_heirs):
        j = new_indices[parked + heir]
        share = new_weights[parked + heir] / diagonal[j]
        heir_indices[first_heir + heir] = j
        heir_shares[first_heir + heir] = share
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
    if n_removed < WORTHWHILE * n:
        return None
    counts, shapes = backend.empty(n_kept, index), backend.empty(n_kept, index)
    _count_heirs(n_kept, matrix.indptr, matrix.indices, kept, chosen, counts, shapes)
    if (order := predictable_order(shapes)) is not None:
        kept, counts = xp.take(kept, order), xp.take(counts, order)
    number = positions(kept, n)
    sources = backend.empty((n_removed, MOST_NEIGHBOURS), index)
    shares = backend.empty((n_removed, MOST_NEIGHBOURS), xp.float64)
    _describe_removed(n_removed, *matrix, problem.diagonal, removed, number, sources, shares)

    heirs = _allocate(backend, counts)
    bypassed = _allocate(backend, counts + xp.take(row_lengths(matrix), kept))
    _bypass(n_kept, *matrix, problem.diagonal, kept, number, *heirs, *bypassed)
    each = backend.arange(n_kept + 1, index)

    def collect(values: Array) -> Array:
        out = backend.empty((n_kept, 1), xp.float64)
        _inherit(n_kept, kept, *heirs, values[:, None], out)
        return out[:, 0]

    schur = backend.contract(bypassed, each[:-1], (each, each[:-1]))
    coarse = problem.coarsened(schur, kept, collect)
    return Elimination(problem, coarse, kept, removed, sources, shares, heirs)


def _independent_set(problem: Problem, protected: Array) -> Array | None:
    backend, n, matrix = problem.backend, problem.n, problem.matrix
    xp = backend.xp
    eligible = (row_lengths(matrix) <= MOST_NEIGHBOURS) & ~protected & (problem.diagonal > 0)
    if int(xp.count_nonzero(eligible)) < WORTHWHILE * n:
        return None
    priority, chosen = backend.empty(n, xp.int32), backend.zeros(n, xp.bool)
    _prioritise(n, matrix.indptr, problem.keys, eligible, priority)
    for done in range(ROUNDS):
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
