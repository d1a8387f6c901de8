"""The eigenproblem that every solver here takes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..backend import Array, Backend, Csr, backend_of, kernel, mix
from ..graph.layout import Layout
from ..graph.rows import row_sums
from .laplacian import Laplacian, in_single

LIGHTEST_SINGLE = 1e-30
"""A lighter weight is too near the end of float32's range."""


@dataclass(frozen=True, eq=False)
class Problem:
    """(L + diag(shift)) x = μ diag(mass) x, for the Laplacian L of a connected graph.

    With the degrees as masses and no shift, x is an eigenvector of the lazy walk, of eigenvalue
    1 − μ/2. Other masses and shifts give coarse levels, regularisation and L itself.
    """

    matrix: Csr
    mass: Array
    shift: Array
    keys: Array
    """A distinct uint64 hash for each vertex, which all random choices are taken from."""
    singular: bool = True
    """Whether the shift is zero. The constant vector then has μ = 0, and solvers leave it out."""
    geometric: bool = False

    @staticmethod
    def of(
        layout: Layout, *, seed: int, regularization: float = 0.0, mass: Array | None = None
    ) -> "Problem":
        """The walk's problem, with ``regularization`` added to each degree, or other masses."""
        backend = layout.backend
        keys = backend.empty(layout.n, backend.xp.uint64)
        _hash_ids(layout.n, layout.ids, np.uint64(seed % 2**64), keys)
        if mass is None:
            mass = layout.degree + regularization if regularization else layout.degree
        shift = backend.constant(layout.n, regularization)
        return Problem(layout.matrix, mass, shift, keys, not regularization, layout.geometric)

    @property
    def n(self) -> int:
        return self.matrix.n_rows

    @property
    def n_modes(self) -> int:
        """How many eigenvectors there are to find."""
        return self.n - self.singular

    @property
    def backend(self) -> Backend:
        return backend_of(self.mass)

    @cached_property
    def laplacian(self) -> Laplacian:
        return Laplacian(self.matrix)

    def operands(self, x: Array) -> tuple[Array, ...]:
        """What a kernel needs for the rows of (L + S)x."""
        return self.laplacian.operands(self.shift, x)

    @cached_property
    def diagonal(self) -> Array:
        sums = row_sums(self.matrix)
        sums = sums if self.singular else sums + self.shift
        return self.mass if bool(self.backend.xp.all(sums == self.mass)) else sums  # stored once

    def inverse_diagonal(self, dtype: Any, *, times: float = 1.0, floor: float = 0.0) -> Array:
        """times / (diagonal + floor·mass), which stays finite where a vertex has no edges."""
        out = self.backend.empty(self.n, dtype)
        _invert(self.n, self.diagonal, self.mass, times, floor, out)
        return out

    @cached_property
    def total_mass(self) -> float:
        return float(self.backend.xp.sum(self.mass))

    @property
    def leak(self) -> Array:
        """The μ of each vertex alone: for a coarse vertex, the conductance of those it holds."""
        return self.diagonal / self.mass

    @cached_property
    def scale(self) -> float:
        """Half of a bound on the largest μ. It is 1 for the walk."""
        return float(self.backend.xp.max(self.leak))

    def coarsened(
        self, matrix: Csr, leaders: Array, collect: Callable[[Array], Array]
    ) -> "Problem":
        """The next level, whose vertices stand for ``leaders`` and ``collect`` their masses."""
        shift = self.backend.constant(matrix.n_rows, 0.0) if self.singular else collect(self.shift)
        keys = self.backend.xp.take(self.keys, leaders)
        return Problem(matrix, collect(self.mass), shift, keys, self.singular, self.geometric)

    def without_entries(self) -> "Problem":
        """All that is known of the vertices, with the memory of the edges given back."""
        entries = (self.backend.empty(0, array.dtype) for array in self.matrix[1:])
        return self._with_matrix(Csr(self.matrix.indptr, *entries))

    def rounded(self) -> "Problem":
        """With its weights in float32, if they fit."""
        if float(self.backend.xp.min(self.matrix.weights)) < LIGHTEST_SINGLE:
            return self
        return self._with_matrix(in_single(self.matrix))

    def _with_matrix(self, matrix: Csr) -> "Problem":
        changed = replace(self, matrix=matrix)
        vars(changed)["diagonal"] = self.diagonal
        return changed

    def on(self, backend: Backend) -> "Problem":
        home = self.backend
        indptr, indices, weights, mass, shift, keys = (
            backend.adopt(array, home) for array in (*self.matrix, self.mass, self.shift, self.keys)
        )
        matrix = Csr(indptr, indices, weights)
        return Problem(matrix, mass, shift, keys, self.singular, self.geometric)


@dataclass(frozen=True, eq=False)
class Modes:
    """Estimates of a problem's lowest eigenpairs."""

    values: np.ndarray
    """Rising μ."""
    vectors: Array
    """One column a value, orthonormal under the masses scaled to sum to 1."""
    residuals: np.ndarray
    """‖M⁻¹(L + S)x − μx‖ for each column, in that same norm."""


@kernel
def _invert(i: int, diagonal: Array, mass: Array, times: float, floor: float, out: Array) -> None:
    out[i] = times / (diagonal[i] + (floor * mass[i] + 1e-300))


@kernel
def _hash_ids(i: int, ids: Array, seed: np.uint64, out: Array) -> None:
    out[i] = mix(np.uint64(ids[i]) ^ mix(seed))
