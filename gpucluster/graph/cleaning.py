"""The input rules: from any list of weighted pairs to a Graph."""

from typing import Any

import numpy as np
import scipy.sparse

from ..backend import Array, Csr, backend_of
from ..errors import InputError
from .core import Graph
from .names import Names
from .rows import index_dtype


def from_edges(u: Any, v: Any, w: Any = None, **options: Any) -> Graph:
    ids, rows = np.unique(np.concatenate([np.asarray(u), np.asarray(v)]), return_inverse=True)
    return from_pairs(Names(ids), rows[: len(u)], rows[len(u) :], w, **options)


def from_pairs(
    names: Names,
    u: Any,
    v: Any,
    w: Any = None,
    *,
    self_loops: str = "drop",
    symmetrize: str = "max",
) -> Graph:
    n = len(names)
    weights = np.ones(len(u)) if w is None else np.asarray(w, np.float64)
    if not np.all(np.isfinite(weights) & (weights >= 0)):
        raise InputError("A weight is negative, NaN or infinite.")
    matrix = scipy.sparse.coo_array((weights, (u, v)), (n, n)).tocsr()
    if w is None:
        matrix.data[:] = 1
    loops = matrix.diagonal()
    matrix = matrix - scipy.sparse.diags_array(loops)
    matrix = matrix.maximum(matrix.T) if symmetrize == "max" else matrix + matrix.T
    matrix = (matrix / 2 if symmetrize == "mean" else matrix).tocsr()
    matrix.eliminate_zeros()
    matrix.sort_indices()
    index = index_dtype(max(n, matrix.nnz))
    rows = Csr(matrix.indptr.astype(index), matrix.indices.astype(index), matrix.data)
    return assemble(rows, names, loops=loops if self_loops == "keep" else None)


def assemble(
    rows: Csr, names: Names, *, loops: Array | None = None, notes: tuple[str, ...] = ()
) -> Graph:
    """The Graph of rows that are already clean, with its weights brought near 1."""
    backend = backend_of(rows.indptr)
    xp, weights, unit = backend.xp, rows.weights, 1.0
    if rows.n_entries:
        distinct = weights[:1] if backend.is_constant(weights) else weights
        low, high = float(xp.min(distinct)), float(xp.max(distinct))
        if low == high:
            unit, weights = high, backend.constant(rows.n_entries, 1.0)
        else:
            weights = xp.astype(weights, xp.float64, copy=False)
            if not 2.0**-20 <= high <= 2.0**20:
                unit = 2.0 ** (int(np.frexp(high)[1]) - 1)
                weights = weights / unit
    loops = None if loops is None else loops / unit
    return Graph(rows._replace(weights=weights), names, unit, loops, notes)
