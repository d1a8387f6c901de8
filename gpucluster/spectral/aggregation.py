"""Coarsening by unsmoothed aggregation: each vertex joins its strongest neighbour.

The prolongation P copies an aggregate's value to its members. The coarse Laplacian is the Galerkin
product PᵀLP, which is the Laplacian of the graph with each aggregate contracted.
"""

from dataclasses import dataclass

import numpy as np

from ..backend import (
    Array,
    Column,
    Pieces,
    block_kernel,
    group_sums,
    int64,
    kernel,
    owner,
    piece,
    prefetch,
    read_ahead,
)
from ..graph.layout import predictable_order
from ..graph.rows import induced, positions, row_lengths
from .laplacian import ROWS_AHEAD
from .problem import Problem

STRENGTH_JITTER = 0.5
"""Strengths are varied at random by this share. It breaks ties, and the long chains that smooth
weights would make. More would let weak edges win."""
WEAK = 0.19
"""A vertex follows no edge under this share of its heaviest. Otherwise two heavy vertices could
meet in a light one, and no smoothing would then reach the difference between them. Under 1/3, the
strongest pair of all still merges."""
DEPTH = 4
"""A tree of pointers is split at this depth, since a long aggregate is a poor one."""
LONGEST_CHAIN = 64


@dataclass(frozen=True, eq=False)
class Aggregation:
    """A level whose vertices are merged in groups to make the next."""

    fine: Problem
    coarse: Problem
    labels: Array
    """The coarse vertex of each fine one."""
    groups: tuple[Array, Array]
    """The members of each coarse vertex, as :meth:`Backend.group` lists them."""
    pieces: Pieces
    """Of those lists."""

    def restrict(self, fine: Array, out: Array) -> None:
        """out = Pᵀ·fine: the sum over each aggregate."""
        self.pieces.add_up(_sum_groups, *self.groups, fine, out)

    def prolong(self, coarse: Array, out: Array) -> None:
        """out = P·coarse."""
        _copy_down(self.fine.n, self.labels, coarse, out)


@block_kernel
def _sum_groups(
    t: int,
    c: Column,
    first: Array,
    owners: Array,
    size: int,
    offsets: Array,
    members: Array,
    r: Array,
    out: Array,
) -> None:
    start, end = piece(t, first, owners, size, offsets, owner(t, owners))
    prefetch(r, start + ROWS_AHEAD)
    total = r[members[start], c]
    for q in range(start + 1, end):
        total += r[members[q], c]
    out[t, c] = total


@block_kernel
def _copy_down(i: int, c: Column, labels: Array, coarse: Array, out: Array) -> None:
    out[i, c] = coarse[labels[i], c]


@kernel
def _strongest_in_piece(
    t: int,
    first: Array,
    owners: Array,
    size: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    inverse: Array,
    keys: Array,
    entries: Array,
    scores: Array,
) -> None:
    """The strongest entry, and in ``scores`` its strength and the heaviest weight.

    A pair's strength is w/dᵢ + w/dⱼ, which bounds the cycle's rate (Napov and Notay, 2012).
    """
    i = owner(t, owners)
    start, end = piece(t, first, owners, size, indptr, i)
    best = int64(-1)
    most = 0.0
    heaviest = 0.0
    read_ahead(indices, weights, start)
    for p in range(start, end):
        j = int64(indices[p])
        draw = ((keys[i] ^ keys[j]) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(12)
        strength = (inverse[i] + inverse[j]) * weights[p] * (int64(draw) + 2**52 / STRENGTH_JITTER)
        best = p if strength > most else best
        heaviest = max(heaviest, weights[p])
        most = strength if strength > most else most  # not max: −∞ times a weight of 0 is NaN
    entries[t] = best
    scores[t, 0] = most
    scores[t, 1] = heaviest


@kernel
def _strongest(
    i: int,
    first: Array,
    indices: Array,
    weights: Array,
    entries: Array,
    scores: Array,
    heaviest: Array,
    out: Array,
) -> None:
    """The neighbour that a vertex follows, or itself, and its heaviest weight, from its pieces'."""
    best, top = i, scores[i, 1]
    if first.shape[0] > 0:
        best, top = int64(first[i]), 0.0
        for t in range(int64(first[i]), int64(first[i + 1])):
            best = t if scores[t, 0] > scores[best, 0] else best
            top = max(top, scores[t, 1])
    p = int64(entries[best])
    heaviest[i] = top
    out[i] = i
    if p >= 0 and weights[p] >= WEAK * top:
        out[i] = indices[p]


@kernel
def _trim(i: int, pointer: Array, heaviest: Array, out: Array) -> None:
    """Drop each pointer to a vertex that is itself only the light fringe of a heavy one. The chain
    would hide a heavy cluster's bottleneck in an aggregate, and with it a low eigenvector."""
    parent = int64(pointer[i])
    out[i] = i if heaviest[parent] < WEAK * heaviest[pointer[parent]] else parent


@kernel
def _tree_root(i: int, pointer: Array, keys: Array, out: Array) -> None:
    # Strengths are symmetric, so a chain ends at a vertex or a pair that points back.
    top = i
    depth = 0
    while pointer[pointer[top]] != top and depth < LONGEST_CHAIN:
        top = int64(pointer[top])
        depth += 1
    if depth < DEPTH:
        out[i] = top if keys[top] < keys[pointer[top]] else int64(pointer[top])
    else:
        top = i
        for _ in range(depth % DEPTH):
            top = int64(pointer[top])
        out[i] = top


def _pointers(problem: Problem, protected: Array) -> Array:
    """The neighbour that each vertex follows, or itself."""
    backend, n, pieces = problem.backend, problem.n, Pieces.of(problem.matrix.indptr)
    xp, (indptr, indices, weights) = backend.xp, problem.matrix
    inverse = xp.where(protected, -xp.inf, problem.inverse_diagonal(xp.float64))
    found = backend.empty(pieces.count, indptr.dtype), backend.empty((pieces.count, 2), xp.float64)
    _strongest_in_piece(
        pieces.count, *pieces.args, indptr, indices, weights, inverse, problem.keys, *found
    )
    strongest, pointers = (backend.empty(n, indices.dtype) for _ in range(2))
    heaviest = backend.empty(n, xp.float64)
    _strongest(n, pieces.args[0], indices, weights, *found, heaviest, strongest)
    _trim(n, strongest, heaviest, pointers)
    return pointers


def aggregates(problem: Problem, protected: Array) -> tuple[Array, Array]:
    """Each vertex's tree of strongest-neighbour pointers, and the trees' roots.

    Protected vertices stay alone.
    """
    backend, n, index = problem.backend, problem.n, problem.matrix.indices.dtype
    xp, roots = backend.xp, backend.empty(n, index)
    _tree_root(n, _pointers(problem, protected), problem.keys, roots)
    leaders = xp.astype(xp.nonzero(roots == backend.arange(n, index))[0], index)
    return xp.take(positions(leaders, n), roots), leaders


def aggregate(problem: Problem, protected: Array) -> Aggregation:
    """The next level, with a vertex for each of the :func:`aggregates`."""
    backend, matrix, xp = problem.backend, problem.matrix, problem.backend.xp
    labels, leaders = aggregates(problem, protected)
    groups = backend.group(labels, leaders.shape[0])
    merged = backend.contract(matrix, labels, groups)
    sizes = xp.minimum(groups[0][1:] - groups[0][:-1], 7)
    if (order := predictable_order(8 * row_lengths(merged) + sizes)) is not None:
        merged, leaders = induced(merged, order), xp.take(leaders, order)
        labels = xp.take(positions(order, merged.n_rows), labels)
        groups = backend.group(labels, merged.n_rows)
    coarse = problem.coarsened(merged, leaders, lambda values: group_sums(groups, values))
    return Aggregation(problem, coarse, labels, groups, Pieces.of(groups[0]))
