"""Connected components, by a union-find that all rows may work on at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..backend import Array, Csr, backend_of, helper, int64, kernel, to_host
from .frozen import Frozen, read_only

SAMPLED_NEIGHBOURS = 2
"""Linking this many neighbours of each vertex finds most of a giant component, whose rows the
later rounds then skip (Afforest: Sutton, Ben-Nun and Barak, 2018)."""


@dataclass(frozen=True)
class Components(Frozen):
    labels: Array
    """Each vertex's component. They are numbered in the order of their first vertices."""
    count: int

    @cached_property
    def sizes(self) -> np.ndarray:
        return read_only(np.bincount(to_host(self.labels), minlength=self.count))

    @property
    def largest(self) -> Array:
        """The mask of the one with the most vertices."""
        return self.labels == int(np.argmax(self.sizes))


@helper
def _root(parent: Array, vertex: int) -> int:
    x = int64(vertex)
    above = int64(parent[x])
    while above != x:
        further = int64(parent[above])
        if further != above:
            parent[x] = further
        x = above
        above = further
    return x


@kernel
def _link(
    i: int, indptr: Array, indices: Array, limit: int, skip: Array, parent: Array, linked: Array
) -> None:
    # A parent is always a lower vertex of the same component. So rows may race: a link that
    # another row overwrites is made again in the next round.
    if skip[i]:
        return
    own = _root(parent, i)
    start = int64(indptr[i])
    for p in range(start, min(int64(indptr[i + 1]), start + limit)):
        other = _root(parent, indices[p])
        if other != own:
            own = _root(parent, own)
            parent[max(own, other)] = min(own, other)
            own = min(own, other)
            if not linked[0]:
                linked[0] = True


@kernel
def _find_roots(i: int, parent: Array, out: Array) -> None:
    out[i] = _root(parent, i)


def connected_components(matrix: Csr) -> Components:
    backend = backend_of(matrix.indptr)
    xp, n, index = backend.xp, matrix.n_rows, matrix.indices.dtype
    vertices = backend.arange(n, index)
    parent, roots = backend.arange(n, index), backend.empty(n, index)
    skip, limit = backend.zeros(n, xp.bool), SAMPLED_NEIGHBOURS
    while n:
        linked = backend.zeros(1, xp.bool)
        _link(n, matrix.indptr, matrix.indices, limit, skip, parent, linked)
        if not bool(linked[0]):
            break
        _find_roots(n, parent, roots)
        parent = xp.asarray(roots, copy=True)
        sample, counts = np.unique(to_host(roots[:: n // 256 + 1]), return_counts=True)
        skip, limit = roots == int(sample[np.argmax(counts)]), matrix.n_entries
    # The round that changed nothing began with every parent a root.
    number = xp.cumulative_sum(xp.astype(parent == vertices, index), dtype=index)
    count = int(number[-1]) if n else 0
    return Components(backend.zeros(n, index) if count <= 1 else xp.take(number, parent) - 1, count)
