"""From a sparse or dense matrix to a Graph. One that is already clean costs a single pass."""

import math
from dataclasses import asdict
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..backend import (
    Array,
    Backend,
    Csr,
    Pieces,
    backend_of,
    int64,
    kernel,
    mix,
    owner,
    piece,
    read_ahead,
)
from ..errors import InputError
from .arrays import as_array, beside
from .cleaning import assemble, edge_name, finish, no_edges
from .core import Graph, from_pairs
from .deferred import mark_borrowed
from .frozen import read_only
from .limits import require_room
from .merging import merge_dense, merge_symmetric
from .names import Names
from .rows import index_dtype
from .rules import Rules, real_weights, usable_weights, weight_range

HAS_LOOP, UNSORTED, CORRUPT = 1, 2, 3
"""A row's worst flaw. Each needs more work than the one before."""


class _RowCheck(NamedTuple):
    flaw: int
    total: int
    """The sum of the entries' hashes."""
    skew: int
    """That of the upper triangle less that of the lower, which is 0 if the matrix is symmetric."""


@kernel
def _check_row(
    t: int,
    first: Array,
    owners: Array,
    size: int,
    indptr: Array,
    indices: Array,
    bits: Array,
    flaws: Array,
    hashes: Array,
) -> None:
    i, n = owner(t, owners), int64(indptr.shape[0]) - 1
    start, end = piece(t, first, owners, size, indptr, i)
    flaw = np.int64(0)
    skew = np.uint64(0)
    total = np.uint64(0)
    previous = int64(indices[start - 1]) if start > indptr[i] else int64(-1)
    read_ahead(indices, bits, start)
    for p in range(start, end):
        j = int64(indices[p])
        if j <= previous or j == i or j >= n:
            worst = CORRUPT if j < 0 or j >= n else (UNSORTED if j <= previous else HAS_LOOP)
            flaw = max(flaw, np.int64(worst))
        previous = j
        pair = np.uint64(min(i, j) * n + max(i, j))
        h = mix(pair * np.uint64(0xD1342543DE82EF95) + bits[p])
        total += h
        skew += h * np.uint64(np.int64(j > i) - np.int64(j < i))
    flaws[t] = flaw
    hashes[0, t] = total
    hashes[1, t] = skew


def _check_rows(rows: Csr) -> _RowCheck:
    """Check the structure, and hash each triangle, which tests symmetry without a transpose."""
    backend = backend_of(rows.indptr)
    xp, indptr = backend.xp, rows.indptr
    if int(indptr[0]) != 0 or int(indptr[-1]) > rows.n_entries or xp.any(indptr[1:] < indptr[:-1]):
        return _RowCheck(CORRUPT, 0, 0)
    pieces, bits = Pieces.of(indptr), backend.view(rows.weights, xp.uint64)
    flaws, hashes = (
        backend.empty(pieces.count, xp.int8),
        backend.empty((2, pieces.count), xp.uint64),
    )
    _check_row(pieces.count, *pieces.args, indptr, rows.indices, bits, flaws, hashes)
    return _RowCheck(int(xp.max(flaws)), *backend.to_host(xp.sum(hashes, axis=1)).tolist())


@kernel
def _number_entries(
    t: int, first: Array, owners: Array, size: int, indptr: Array, out: Array
) -> None:
    i = owner(t, owners)
    start, end = piece(t, first, owners, size, indptr, i)
    for p in range(start, end):
        out[p] = i


def entry_rows(indptr: Array, n_entries: int) -> Array:
    """The row of each entry."""
    out = backend_of(indptr).empty(n_entries, indptr.dtype)
    pieces = Pieces.of(indptr)
    _number_entries(pieces.count, *pieces.args, indptr, out)
    return out


def square_size(shape: tuple[int, ...]) -> int:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(
            f"An adjacency matrix must be square, and this has shape {tuple(shape)}. "
            "For a list of edges use Graph.from_edges(u, v), and for points knn_graph."
        )
    require_room(shape[0], 0)
    return shape[0]


def from_sparse(matrix: Any, rules: Rules, *, names: Names | None = None, **sharing: Any) -> Graph:
    """The Graph of a SciPy or CuPy matrix in CSR, CSC or COO form: see :func:`from_rows`."""
    names = Names(range(square_size(matrix.shape))) if names is None else names
    if matrix.format == "coo":  # tocsr would add up repeats in the matrix's own narrow type
        return from_pairs(names, matrix.row, matrix.col, matrix.data, **asdict(rules))
    # CSC's arrays are the transpose's CSR, and the rules treat the two alike.
    rows = Csr(*map(as_array, (matrix.indptr, matrix.indices, matrix.data)))
    return from_rows(rows, names, rules, **sharing)


def from_rows(
    given: Csr,
    names: Names,
    rules: Rules,
    *,
    copy: bool,
    borrowed: bool = False,
    notes: tuple[str, ...] = (),
) -> Graph:
    """The Graph of any sparse rows. Without ``copy`` it may share their arrays.

    ``borrowed`` says that their owner may edit them later.
    """
    backend = backend_of(given.indptr)
    xp, size = backend.xp, int(given.indptr[-1])
    stored = min(given.n_entries, given.weights.shape[0])
    if given.n_rows != len(names) or int(given.indptr[0]) != 0 or not 0 <= size <= stored:
        raise _corrupt()
    if size == 0:
        raise no_edges()
    values = given.weights[:size]
    weights = real_weights(values if rules.reads_weights else values != 0)
    rows = Csr(given.indptr, given.indices[:size], weights)
    check = _check_rows(rows)
    if check.flaw == CORRUPT:
        raise _corrupt()
    low, high = weight_range(weights)
    usable = 0 <= low <= high < math.inf and not rules.transform
    usable = usable and high <= (rules.max_weight or math.inf)
    symmetric = check.skew == 0
    if not (usable and symmetric and check.flaw <= HAS_LOOP):
        u = entry_rows(rows.indptr, size)
        halved = usable and symmetric and rules.symmetrize == "max"
        options: dict[str, Any] = {"direction": "mirrored"} if halved else {}
        return from_pairs(names, u, rows.indices, values, notes=notes, **options, **asdict(rules))
    if check.flaw or low == 0 or rules.min_weight is not None or rules.symmetrize == "sum":
        merged = merge_symmetric(rows, rules)
        return Graph(*finish(merged, names, rules, "directed", notes, weighted=True))
    index = xp.int32 if index_dtype(max(size, len(names))) is np.int32 else xp.int64
    indptr, indices = (xp.astype(array, index, copy=copy) for array in rows[:2])
    if copy and low != high and values.dtype == xp.float64:
        weights = xp.asarray(weights, copy=True)
    rows_kept = Csr(indptr, indices, weights)
    graph = Graph(*assemble(rows_kept, names, notes=notes, extremes=(low, high)))
    if borrowed:
        mark_borrowed(graph, partial(_checked_copy, graph.adjacency, rows, check))
    return graph


def _corrupt() -> InputError:
    return InputError("The sparse matrix is corrupt: its indptr or indices point outside it.")


def _checked_copy(adjacency: Csr, borrowed: Csr, check: _RowCheck) -> Csr:
    """A copy of rows that share the arrays of ``borrowed``, if it still has the same hash."""

    def copy(backend: Backend) -> Csr:
        if _check_rows(borrowed) != check:
            raise InputError(
                "The matrix has changed since this result was computed from it. To keep a graph "
                "while you edit its matrix, pass gpucluster.as_graph(matrix), which makes a copy."
            )
        arrays = (
            a if backend.is_constant(a) else backend.xp.asarray(a, copy=True) for a in adjacency
        )
        return Csr(*map(read_only, arrays))

    return beside(adjacency.indptr, copy)


def from_dense(matrix: Array, rules: Rules, names: Names | None = None) -> Graph:
    """The Graph of a square NumPy or CuPy array."""
    n = square_size(matrix.shape)
    labels = Names(range(n)) if names is None else names
    backend = backend_of(matrix)
    rows = backend.arange(n, backend.xp.int64)
    weights, notes = usable_weights(
        real_weights(matrix),
        rules,
        lambda: rows[:, None] == rows[None, :],
        lambda k: edge_name(labels, *divmod(k, n)),
    )
    merged = merge_dense(weights, rules)
    return Graph(*finish(merged, labels, rules, "directed", notes, weighted=True))
