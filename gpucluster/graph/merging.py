"""Symmetrizes: sums repeated entries, and combines each pair's two directions into one weight.

The input is sorted keys (``pair_keys.py``), symmetric rows or a dense matrix, and the result CSR.
Each kernel runs twice: first with no room for the result, to count, and then to write.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..backend import Array, Csr, backend_of, helper, kernel, prefetch
from .pair_keys import sorted_keys
from .rows import index_dtype
from .rules import SYMMETRIZE, Direction, Rules, Tally

SUM, MEAN = SYMMETRIZE.index("sum"), SYMMETRIZE.index("mean")
LOOPS, ZEROS, REPEATS, LIGHT, ONE_WAY, TWO_WAY, UNEQUAL, FAR_FROM_EQUAL = range(8)
"""The rows of the tally, in the order of :class:`Tally`'s fields."""
DIRECTION_ERROR = 1e-6
"""Directions that agree this well differ by rounding alone, even in float32."""
LOOKAHEAD = 24
"""How many keys ahead a weight is fetched."""


class Merged(NamedTuple):
    rows: Csr
    loops: Array
    tally: Tally


@helper
def _symmetrize_pair(
    i: int,
    j: Any,
    forward: float,
    backward: float,
    q: Any,
    rule: int,
    least: float,
    tally: Array,
    loops: Array,
    columns: Array,
    out: Array,
) -> np.int64:
    """Put the edge from i to j at position q if it stays, and return the next free position."""
    larger = max(forward, backward)
    smaller = min(forward, backward)
    weight = larger
    if rule == SUM:
        weight = larger + smaller
    elif rule == MEAN:
        weight = larger - 0.5 * (larger - smaller)
    if j == i and larger > 0:
        loops[i] = larger if larger >= least else 0.0
        tally[LOOPS, i] = 1
    if j == i or larger == 0:
        return np.int64(q)
    if columns.shape[0] == 0 and j > i:
        if smaller == 0:
            tally[ONE_WAY, i] += 1
        else:
            tally[TWO_WAY, i] += 1
            if smaller != larger:
                tally[UNEQUAL, i] += 1
                if larger - smaller > DIRECTION_ERROR * larger:
                    tally[FAR_FROM_EQUAL, i] += 1
        if weight < least:
            tally[LIGHT, i] += 1
    if weight < least:
        return np.int64(q)
    if columns.shape[0] > 0:
        columns[q] = j
        if out.shape[0] > 0:
            out[q] = weight
    return np.int64(q) + 1


@helper
def _add(total: float, error: float, term: float) -> tuple[float, float]:
    """A compensated sum, so that the order of repeated entries does not show in the last bit."""
    rounded = total + term
    return rounded, error + ((max(total, term) - rounded) + min(total, term))


@kernel
def _merge_keys(
    i: int,
    starts: Array,
    keys: Array,
    column_bits: int,
    payload_bits: int,
    weights: Array,
    most: float,
    rule: int,
    least: float,
    tally: Array,
    loops: Array,
    indptr: Array,
    columns: Array,
    out: Array,
) -> None:
    payload = (np.int64(1) << payload_bits) - 1
    last = starts[starts.shape[0] - 1] - 1
    q = np.int64(indptr[i])
    p = np.int64(starts[i])
    end = np.int64(starts[i + 1])
    while p < end:
        pair = keys[p] >> payload_bits
        j = pair & ((np.int64(1) << column_bits) - 1)
        prefetch(weights, (keys[min(p + LOOKAHEAD, last)] & payload) >> 1)
        weight = weights[(keys[p] & payload) >> 1]
        # Without a branch, since the direction cannot be predicted.
        backward = weight * np.float64(keys[p] & 1)
        forward = weight - backward
        zeros = np.int64(weight == 0)
        first = p
        p += 1
        if p < end and keys[p] >> payload_bits == pair:
            forward_error = 0.0
            backward_error = 0.0
            while p < end and keys[p] >> payload_bits == pair:
                weight = weights[(keys[p] & payload) >> 1]
                zeros += np.int64(weight == 0)
                if keys[p] & 1 == 0:
                    forward, forward_error = _add(forward, forward_error, weight)
                else:
                    backward, backward_error = _add(backward, backward_error, weight)
                p += 1
            # An overflowing sum has a NaN error, and must stay infinite to be refused.
            forward = forward + forward_error if forward < most else most
            backward = backward + backward_error if backward < most else most
            repeats = p - first - zeros - np.int64(forward > 0) - np.int64(backward > 0)
            if repeats > 0 and j >= i and columns.shape[0] == 0:
                tally[REPEATS, i] += repeats
        if zeros > 0 and j >= i and columns.shape[0] == 0:
            tally[ZEROS, i] += zeros
        q = _symmetrize_pair(i, j, forward, backward, q, rule, least, tally, loops, columns, out)
    if columns.shape[0] == 0:
        indptr[i] = q


@kernel
def _merge_symmetric(
    i: int,
    starts: Array,
    indices: Array,
    weights: Array,
    rule: int,
    least: float,
    tally: Array,
    loops: Array,
    indptr: Array,
    columns: Array,
    out: Array,
) -> None:
    q = np.int64(indptr[i])
    for p in range(starts[i], starts[i + 1]):
        w = weights[p]
        if w == 0 and columns.shape[0] == 0:
            tally[ZEROS, i] += 1
        q = _symmetrize_pair(
            i, np.int64(indices[p]), w, w, q, rule, least, tally, loops, columns, out
        )
    if columns.shape[0] == 0:
        indptr[i] = q


@kernel
def _merge_dense(
    i: int,
    a: Array,
    rule: int,
    least: float,
    tally: Array,
    loops: Array,
    indptr: Array,
    columns: Array,
    out: Array,
) -> None:
    q = np.int64(indptr[i])
    for j in range(np.int64(a.shape[1])):
        q = _symmetrize_pair(i, j, a[i, j], a[j, i], q, rule, least, tally, loops, columns, out)
    if columns.shape[0] == 0:
        indptr[i] = q


def merge_pairs(
    n: int,
    u: Array,
    v: Array,
    w: Array | None,
    direction: Direction,
    rules: Rules,
    *,
    add_repeats: bool,
) -> Merged:
    """Pairs in any order. Unless repeats add up, the weights are 0 or 1."""
    backend = backend_of(u)
    weights = backend.constant(1, 1.0) if w is None else w
    keys = sorted_keys(n, u, v, direction, located=not backend.is_constant(weights))
    two_sided = direction in ("directed", "listed")
    rule = SYMMETRIZE.index(rules.symmetrize if two_sided else "max")
    source = (*keys, weights, float("inf") if add_repeats else 1.0, rule)
    uniform = not add_repeats and rule not in (SUM, MEAN)
    merged = _merge(_merge_keys, n, source, 2 * u.shape[0], rules, 1.0 if uniform else None)
    if two_sided:
        return merged
    return merged._replace(tally=replace(merged.tally, one_way=0))


def merge_symmetric(rows: Csr, rules: Rules) -> Merged:
    """Symmetric, sorted rows without repeats, which may have loops, zeros and light edges."""
    source = (*rows, SYMMETRIZE.index(rules.symmetrize))
    uniform = backend_of(rows.indptr).is_constant(rows.weights) and rules.symmetrize != "sum"
    weight = float(rows.weights[0]) if uniform else None
    return _merge(_merge_symmetric, rows.n_rows, source, rows.n_entries, rules, weight)


def merge_dense(matrix: Array, rules: Rules) -> Merged:
    n = matrix.shape[0]
    return _merge(_merge_dense, n, (matrix, SYMMETRIZE.index(rules.symmetrize)), n * n, rules, None)


def _merge(
    merge: Callable[..., None],
    n: int,
    source: tuple[Any, ...],
    room: int,
    rules: Rules,
    only_weight: float | None,
) -> Merged:
    """Count, then write, at most ``room`` entries."""
    backend = backend_of(source[0])
    xp = backend.xp
    index = xp.int32 if index_dtype(max(n, room)) is np.int32 else xp.int64
    tally, loops = backend.zeros((FAR_FROM_EQUAL + 1, n), index), backend.zeros(n, xp.float64)
    shared = (*source, float(rules.min_weight or 0), tally, loops)
    lengths, out = backend.zeros(n, index), backend.empty(0, xp.float64)
    merge(n, *shared, lengths, backend.empty(0, index), out)
    totals = backend.to_host(xp.sum(tally, axis=1, dtype=index)).tolist()
    indptr = backend.offsets(lengths, index)
    columns = backend.empty(int(indptr[-1]), index)
    if only_weight is None:
        out = backend.empty(columns.shape[0], xp.float64)
    if columns.shape[0]:
        merge(n, *shared, indptr, columns, out)
    weights = out if only_weight is None else backend.constant(columns.shape[0], only_weight)
    return Merged(Csr(indptr, columns, weights), loops, Tally(*totals))
