"""Connected components, by a union-find that all rows may work on at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..backend import (
    Array,
    Csr,
    Marks,
    RowWork,
    backend_of,
    entry_kernel,
    helper,
    int64,
    kernel,
    to_host,
)
from .frozen import Frozen, read_only

SAMPLED_NEIGHBOURS = 2
"""Linking this many neighbours of each vertex finds most of a giant component, whose rows the
later rounds then skip (Afforest: Sutton, Ben-Nun and Barak, 2018)."""
SAMPLED_VERTICES = 61
"""One vertex in so many has a vote on which tree is that giant (Boyer and Moore's majority)."""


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


@helper
def _link(i: int, j: int, parts: Array, parent: Array, linked: Array) -> None:
    # A parent is always a lower vertex of the same component. So rows may race: a link that
    # another row overwrites is made again in the next round.
    if parts.shape[0] == 0 or parts[i] == parts[j]:
        other = _root(parent, j)
        own = _root(parent, i)
        if other != own:
            parent[max(own, other)] = min(own, other)
            if not linked[0]:
                linked[0] = True


@kernel
def _link_sample(
    i: int, indptr: Array, indices: Array, parts: Array, parent: Array, linked: Array
) -> None:
    start = int64(indptr[i])
    for p in range(start, min(int64(indptr[i + 1]), start + SAMPLED_NEIGHBOURS)):
        _link(i, int64(indices[p]), parts, parent, linked)


@entry_kernel
def _link_all(i: int, j: int, weight: int, parts: Array, parent: Array, linked: Array) -> int:
    _link(i, j, parts, parent, linked)
    return int64(0)


@kernel
def _find_roots(i: int, parent: Array, out: Array) -> None:
    out[i] = _root(parent, i)


@kernel
def _vote_for_roots(q: int, parts: Array, roots: Array, votes: Array, main: Array) -> None:
    """Find a large tree of each part. Rows race, which can only make it a smaller one."""
    i = q * SAMPLED_VERTICES
    part = int64(parts[i]) if parts.shape[0] > 0 else int64(0)
    if main[part] == roots[i]:
        votes[part] += 1
    elif votes[part] > 0:
        votes[part] -= 1
    else:
        main[part] = roots[i]


@kernel
def _mark_others(i: int, parts: Array, roots: Array, main: Array, marks: Array) -> None:
    part = int64(parts[i]) if parts.shape[0] > 0 else int64(0)
    marks[i] = roots[i] != main[part]


def connected_components(matrix: Csr, within: tuple[Array, int] | None = None) -> Components:
    """With ``within = (labels, k)``, only the edges between equal labels count."""
    backend = backend_of(matrix.indptr)
    xp, n, index = backend.xp, matrix.n_rows, matrix.indices.dtype
    vertices, work, unsettled = backend.arange(n, index), RowWork(matrix), Marks.none(backend, n)
    parts, k = within or (vertices[:0], 1)
    parent, roots = backend.arange(n, index), backend.empty(n, index)
    _link_sample(n, matrix.indptr, matrix.indices, parts, parent, backend.zeros(1, xp.bool))
    while n:
        _find_roots(n, parent, roots)
        parent, linked = xp.asarray(roots, copy=True), backend.zeros(1, xp.bool)
        votes, main = backend.zeros(k, index), backend.full(k, -1, index)
        _vote_for_roots(-(-n // SAMPLED_VERTICES), parts, roots, votes, main)
        _mark_others(n, parts, roots, main, unsettled.values)
        _link_all(work, unsettled, backend.zeros(0, xp.int64), parts, parent, linked)
        if not bool(linked[0]):
            break
    # The round that changed nothing began with every parent a root.
    number = xp.cumulative_sum(xp.astype(parent == vertices, index), dtype=index)
    count = int(number[-1]) if n else 0
    return Components(backend.zeros(n, index) if count <= 1 else xp.take(number, parent) - 1, count)
