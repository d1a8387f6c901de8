"""Makes clusters connected: all but the largest piece of each join a cluster that they touch.

Regularised eigenvectors die away along a dangling tree, so its far end is assigned by noise, in
runs that no move of a single vertex mends.
"""

import numpy as np

from ..backend import Array, Csr, int64, kernel, to_host
from ..graph.components import connected_components
from .levels import Level


@kernel
def _keep_inner(i: int, indptr: Array, indices: Array, labels: Array, out: Array) -> None:
    for p in range(indptr[i], indptr[i + 1]):
        out[p] = int64(indices[p]) if labels[indices[p]] == labels[i] else i


@kernel
def _nearest_label(
    q: int, indptr: Array, indices: Array, weights: Array, labels: Array, rows: Array, out: Array
) -> None:
    best = int64(-1)
    most = 0.0
    for p in range(indptr[rows[q]], indptr[rows[q] + 1]):
        c = int64(labels[indices[p]])
        if c >= 0 and (best < 0 or weights[p] > most or (weights[p] == most and c < best)):
            best = c
            most = weights[p]
    out[q] = best


@kernel
def set_labels(q: int, rows: Array, values: Array, labels: Array) -> None:
    labels[rows[q]] = values[q]


def without_fragments(level: Level, labels: Array, k: int) -> Array:
    backend, matrix, xp = level.backend, level.matrix, level.backend.xp
    inner = backend.empty(matrix.n_entries, matrix.indices.dtype)
    _keep_inner(level.n, matrix.indptr, matrix.indices, labels, inner)
    pieces = connected_components(Csr(matrix.indptr, inner, matrix.weights))
    if pieces.count == k:
        return labels
    piece, cluster = to_host(pieces.labels), np.empty(pieces.count, np.int64)
    cluster[piece] = to_host(labels)
    sizes = np.bincount(piece, to_host(level.counts))
    draws = np.bincount(piece, to_host(level.keys) >> np.uint64(44))  # they break ties
    order = np.lexsort((-draws, -sizes))
    fragment = np.ones(pieces.count, bool)
    fragment[order[np.unique(cluster[order], return_index=True)[1]]] = False
    loose = xp.take(backend.asarray(fragment), pieces.labels)
    labels, rows = xp.where(loose, -1, labels), xp.nonzero(loose)[0]
    while count := rows.shape[0]:
        found = backend.empty(count, labels.dtype)
        _nearest_label(count, *matrix, labels, rows, found)
        set_labels(count, rows, found, labels)
        rows = rows[found < 0]
    return labels
