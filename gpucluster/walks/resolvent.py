"""Where a walk is when it stops at a random time. PageRank is that, and a long walk is made of it.

Blocks hold densities: each column is a distribution over the vertices, divided by the degree.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ..backend import (
    Array,
    Column,
    backend_of,
    block_kernel,
    int64,
    kernel,
    record,
    report,
    to_host,
)
from ..errors import ConvergenceError
from ..spectral.blocks import product, scale_rows
from ..spectral.hierarchy import build_hierarchy
from ..spectral.lobpcg import Preconditioner
from ..spectral.multigrid import multigrid_preconditioner
from ..spectral.problem import Problem
from ..spectral.smoothing import smoothing_preconditioner

MOST_ITERATIONS, MOST_CYCLES = 20_000, 300
"""The budget of one solve, without multigrid and with it."""
SWEEPS = 6
"""Smoothing steps an iteration on a geometric graph, where they gain as much as whole iterations
and read less. Elsewhere conjugate gradients adapt to the spectrum, and do better alone."""
LEAST_RATE = 0.02
"""Smoothing aims no lower. It would then damp little, and not at all between its nodes."""


class Resolvent:
    """Stops a walk with odds of ``rate`` to 1 at each move: x ↦ rate·(L + rate·D)⁻¹Dx.

    It solves by flexible conjugate gradients (Notay, 2000), for blocks of one width. The residual
    bounds the error. A ``rough`` solve stops sooner, at multigrid's estimate of the error.
    """

    def __init__(
        self,
        walk: Problem,
        rate: float,
        width: int,
        *,
        multigrid: bool,
        rough: bool = False,
        single: bool = False,
        max_iter: int | None = None,
    ) -> None:
        self._problem = problem = replace(walk, shift=rate * walk.mass, singular=False)
        self._rate, self._rough = rate, rough
        self._budget = max_iter or (MOST_CYCLES if multigrid else MOST_ITERATIONS)
        backend, n = problem.backend, problem.n
        xp, rows = backend.xp, backend.serial_rows
        self.dtype = dtype = xp.float32 if single else xp.float64
        if multigrid:
            self._guess = multigrid_preconditioner(build_hierarchy(problem), width, dtype)
        else:
            self._guess = _smoother(problem, rate, width, dtype)
        r, z = self._guess.input, self._guess.output
        self._x, p, q, w = (backend.zeros((n, width), dtype) for _ in range(4))
        self._sums = sums = backend.empty((-(-n // rows), 3 * width), xp.float64)
        self._steps = steps = backend.empty((2, width), dtype)
        self._ones = backend.constant(n, 1.0)

        def examine() -> None:
            product(problem, z, w)
            _dots(sums.shape[0] * width, rows, z, r, w, q, sums)

        self._examine = record(backend, examine)
        self._advance = record(backend, lambda: _advance(n, steps, z, w, p, q, r, self._x))

    def __call__(self, densities: Array, tol: float, stage: str | None = None) -> Array:
        """The result, until the next call. ``tol`` is each column's relative error, in 1-norm."""
        problem, backend = self._problem, self._problem.backend
        scale_rows(problem.n, problem.shift, densities, self._guess.input)
        self._x[...] = 0.0
        energy, error = np.zeros(densities.shape[1]), self._error()
        allowed = tol * error
        for _ in range(self._budget):
            if not np.isfinite(error).all():
                break
            # Each column stops for itself, so that its result owes nothing to the others.
            if not (unsolved := error > allowed).any():
                return self._x
            if stage:
                left = np.log(error[unsolved] / allowed[unsolved]).max() / -np.log(tol)
                report(stage, max(0.0, 1 - float(left)))
            if not self._rough:
                self._guess.apply()
            self._examine()
            zr, zw, zq = to_host(backend.xp.sum(self._sums, axis=0)).reshape(3, -1)
            turn = _ratio(-zq, energy)
            energy = np.where(unsolved, zw + turn * zq, 0.0)
            self._steps[...] = backend.asarray(np.array([turn, _ratio(zr, energy)]), self.dtype)
            self._advance()
            error = self._error()
        raise ConvergenceError(
            f"The solve for a walk of about {1 / self._rate:,.3g} moves did not converge."
        )

    def _error(self) -> np.ndarray:
        """The residual's size, or that of the next cycle's output, which is near the error's."""
        if not self._rough:
            return one_norms(self._ones, self._guess.input)
        self._guess.apply()
        return one_norms(self._problem.mass, self._guess.output)


def _smoother(problem: Problem, rate: float, width: int, dtype: Any) -> Preconditioner:
    """Jacobi steps of Chebyshev lengths, for the spectrum that the rate guarantees."""
    radius, steps = 1 / (1 + max(rate, LEAST_RATE)), SWEEPS if problem.geometric else 1
    smoother = smoothing_preconditioner(problem, width, dtype, steps, (1 - radius, 1 + radius))
    return replace(smoother, apply=record(problem.backend, smoother.apply))


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros(len(above)), where=below > 0)


@kernel
def _dots(t: int, rows: int, z: Array, r: Array, w: Array, q: Array, out: Array) -> None:
    width = int64(z.shape[1])
    part, c = t // width, t % width
    zr, zw, zq = 0.0, 0.0, 0.0
    for i in range(part * rows, min((part + 1) * rows, int64(z.shape[0]))):
        entry = np.float64(z[i, c])
        zr += entry * r[i, c]
        zw += entry * w[i, c]
        zq += entry * q[i, c]
    out[part, c] = zr
    out[part, width + c] = zw
    out[part, 2 * width + c] = zq


@block_kernel
def _advance(
    i: int, c: Column, steps: Array, z: Array, w: Array, p: Array, q: Array, r: Array, x: Array
) -> None:
    direction = z[i, c] + p[i, c] * steps[0, c]
    image = w[i, c] + q[i, c] * steps[0, c]
    p[i, c] = direction
    q[i, c] = image
    x[i, c] = x[i, c] + direction * steps[1, c]
    r[i, c] = r[i, c] - image * steps[1, c]


@kernel
def _sizes(t: int, rows: int, mass: Array, x: Array, out: Array) -> None:
    part, c = t // int64(x.shape[1]), t % int64(x.shape[1])
    total = 0.0
    for i in range(part * rows, min((part + 1) * rows, int64(x.shape[0]))):
        total += max(x[i, c], -x[i, c]) * mass[i]
    out[part, c] = total


def one_norms(mass: Array, densities: Array) -> np.ndarray:
    """Σ mass·|x| for each column."""
    backend, (n, width) = backend_of(mass), densities.shape
    partial = backend.empty((-(-n // backend.serial_rows), width), backend.xp.float64)
    _sizes(partial.shape[0] * width, backend.serial_rows, mass, densities, partial)
    return to_host(backend.xp.sum(partial, axis=0))
