"""A bipartite graph's eigenvectors, from the walk that takes two steps at a time on one side.

A product there reads each edge as often as one on the whole graph, and gains twice as much.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..backend import (
    Array,
    Column,
    Csr,
    backend_of,
    block_kernel,
    fetch_neighbour,
    int64,
    kernel,
    read_ahead,
)
from ..graph.rows import induced, positions
from .laplacian import Laplacian, in_single
from .problem import Modes, Problem

DEEPEST = 40
"""A graph with more breadth-first layers has a narrow gap, and is left to multigrid."""
FAINTEST = 0.01
"""Where two steps shrink an eigenvector to this, one side says too little about the other."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Folded(Problem):
    """The problem on the smaller side. Its 1 − μ is the square of the whole graph's."""

    whole: Csr
    """The whole graph, in float32, with this side's rows first."""
    whole_mass: Array
    rows: Array
    """The unfolded problem's row for each of those."""

    @cached_property
    def laplacian(self) -> "_TwoSteps":
        return _TwoSteps(self.matrix, self.whole, 1 / self.whole_mass)

    @cached_property
    def diagonal(self) -> Array:
        """Not the true one, but what smoothing needs: the spectrum over it ends at 2."""
        return self.mass / 2

    def unfolded(self, modes: Modes) -> Array | None:
        """The same eigenvectors on both sides."""
        if not np.all(1 - modes.values > FAINTEST):
            return None
        both = self.laplacian.on_both_sides(modes.vectors)
        both[self.n :, :] /= self.backend.asarray(np.sqrt(1 - modes.values), both.dtype)
        return self.backend.xp.take(both, positions(self.rows, both.shape[0]), axis=0)


def folded(problem: Problem, least: int) -> Folded | None:
    """The walk's problem on one side, if the graph has two of at least ``least`` vertices."""
    if problem.diagonal is not problem.mass or (odd := _odd_side(problem)) is None:
        return None
    xp, index = problem.backend.xp, problem.matrix.indices.dtype
    sides = [xp.astype(xp.nonzero(side)[0], index) for side in (odd, ~odd)]
    near, far = sorted(sides, key=lambda side: side.shape[0])
    if (n := near.shape[0]) < least:
        return None
    rows = xp.concat([near, far])
    whole, mass = in_single(induced(problem.matrix, rows)), xp.take(problem.mass, rows)
    half = whole.n_entries // 2
    matrix = Csr(whole.indptr[: n + 1], whole.indices[:half], whole.weights[:half])
    shift = problem.shift[:n] if problem.singular else xp.take(problem.shift, near)
    own = matrix, mass[:n], shift, xp.take(problem.keys, near), problem.singular
    return Folded(*own, whole=whole, whole_mass=mass, rows=rows)


def _odd_side(problem: Problem) -> Array | None:
    """The vertices an odd number of steps from one of them, unless a cycle is odd."""
    backend, xp = problem.backend, problem.backend.xp
    depth = backend.full(problem.n, -1, xp.int8)
    depth[int(xp.argmin(problem.keys))] = 0
    for layer in range(DEEPEST):
        found = backend.zeros(2, xp.bool)
        _next_layer(problem.n, *problem.matrix[:2], layer, depth, found)
        odd_cycle, more = backend.to_host(found)
        if odd_cycle or not more:
            return None if odd_cycle else (depth & 1) == 1
    return None


@kernel
def _next_layer(
    i: int, indptr: Array, indices: Array, layer: int, depth: Array, found: Array
) -> None:
    """Threads that meet at a vertex all write the same."""
    if depth[i] == layer:
        more = False
        for p in range(indptr[i], indptr[i + 1]):
            if depth[indices[p]] < 0:
                depth[indices[p]] = layer + 1
                more = True
            elif depth[indices[p]] == layer:
                found[0] = True
                return
        if more and not found[1]:
            found[1] = True


class _TwoSteps(Laplacian):
    """One side's rows of the Laplacian, with the other side at the mean of its neighbours."""

    def __init__(self, near: Csr, whole: Csr, inverse: Array) -> None:
        super().__init__(near)
        self._whole, self._inverse = whole, inverse
        self._both: Any = None

    def operands(self, shift: Array, x: Array) -> tuple[Array, ...]:
        return super().operands(shift, self.on_both_sides(x))

    def on_both_sides(self, x: Array) -> Array:
        """The float32 block x with the other side's rows below it, until the next call."""
        if self._both is None:
            self._both = backend_of(x).empty((self._whole.n_rows, x.shape[1]), x.dtype)
        _average(self._whole.n_rows, *self._whole, self._inverse, x, self._both)
        return self._both


@block_kernel
def _average(
    i: int,
    c: Column,
    indptr: Array,
    indices: Array,
    weights: Array,
    inverse: Array,
    x: Array,
    out: Array,
) -> None:
    if i < x.shape[0]:
        out[i, c] = x[i, c]
        return
    start = int64(indptr[i])
    read_ahead(indices, weights, start)
    total = x[0, c] - x[0, c]
    for p in range(start, indptr[i + 1]):
        fetch_neighbour(x, indices, p)
        total += x[indices[p], c] * weights[p]
    out[i, c] = total * inverse[i]
