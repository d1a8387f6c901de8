"""Coarsening by aggregation: each vertex joins its strongest neighbour."""

from dataclasses import dataclass

import numpy as np

from ..backend import Array, Column, block_kernel, int64, kernel, read_ahead
from ..graph.layout import predictable_order
from ..graph.rows import group_sums, induced, positions, row_lengths
from .problem import Problem

JITTER = 0.5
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

    def prolong(self, coarse: Array, out: Array) -> None:
        _copy_down(self.fine.n, self.labels, coarse, out)


@block_kernel
def _copy_down(i: int, c: Column, labels: Array, coarse: Array, out: Array) -> None:
    out[i, c] = coarse[labels[i], c]


@kernel
def _strongest(
    i: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    inverse: Array,
    keys: Array,
    tops: Array,
    out: Array,
) -> None:
    """A pair's strength is w/dᵢ + w/dⱼ, which bounds the cycle's rate (Napov and Notay, 2012)."""
    best = i
    most = 0.0
    tie = 0.0
    heaviest = 0.0
    read_ahead(indices, weights, indptr[i])
    for p in range(indptr[i], indptr[i + 1]):
        j = int64(indices[p])
        draw = ((keys[i] ^ keys[j]) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(12)
        strength = (inverse[i] + inverse[j]) * weights[p] * (int64(draw) + 2**52 / JITTER)
        best = j if strength > most else best
        tie = weights[p] if strength > most else tie
        heaviest = max(heaviest, weights[p])
        most = strength if strength > most else most  # not max: −∞ times a weight of 0 is NaN
    out[i] = best if tie >= WEAK * heaviest else i
    tops[i] = heaviest


@kernel
def _trim(i: int, pointer: Array, heaviest: Array, out: Array) -> None:
    """Nor does a vertex follow one that is itself only the light fringe of a heavy one. The chain
    would hide a heavy cluster's bottleneck inside an aggregate, and with it a low eigenvector."""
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


def aggregate(problem: Problem, protected: Array, ties: Array | None = None) -> Aggregation:
    """Merge each tree of strongest-neighbour pointers. Protected vertices stay alone.

    ``ties`` stand in for the weights when neighbours are chosen. No vertex follows a tie of 0.
    """
    backend, n, matrix = problem.backend, problem.n, problem.matrix
    xp, index = backend.xp, matrix.indices.dtype
    inverse = xp.where(protected, -xp.inf, problem.inverse_diagonal(xp.float64))
    strongest, pointer, roots = (backend.empty(n, index) for _ in range(3))
    heaviest = backend.empty(n, xp.float64)
    ties = matrix.weights if ties is None else ties
    _strongest(n, matrix.indptr, matrix.indices, ties, inverse, problem.keys, heaviest, strongest)
    _trim(n, strongest, heaviest, pointer)
    _tree_root(n, pointer, problem.keys, roots)
    leaders = xp.astype(xp.nonzero(roots == backend.arange(n, index))[0], index)
    labels = xp.take(positions(leaders, n), roots)
    groups = backend.group(labels, leaders.shape[0])
    merged = backend.contract(matrix, labels, groups)
    sizes = xp.minimum(groups[0][1:] - groups[0][:-1], 7)
    if (order := predictable_order(8 * row_lengths(merged) + sizes)) is not None:
        merged, leaders = induced(merged, order), xp.take(leaders, order)
        labels = xp.take(positions(order, merged.n_rows), labels)
        groups = backend.group(labels, merged.n_rows)
    coarse = problem.coarsened(merged, leaders, lambda values: group_sums(groups, values))
    return Aggregation(problem, coarse, labels, groups)
