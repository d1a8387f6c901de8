"""Where a walk is when it stops at a random time. PageRank is that, and a long walk is made of it.

Blocks hold densities: each column is a distribution over the vertices, divided by the degree.
"""

from dataclasses import replace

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

MOST_ITERATIONS, MOST_CYCLES = 20_000, 300
"""The budget of one solve, without multigrid and with it."""


class Resolvent:
    """Stops a walk with odds of ``rate`` to 1 at each move: x ↦ rate·(L + rate·D)⁻¹Dx.

    It solves by flexible conjugate gradients (Notay, 2000), for blocks of one width.
    """

    def __init__(
        self, walk: Problem, rate: float, width: int, *, multigrid: bool, single: bool = False
    ) -> None:
        self.rate = rate
        self._problem = problem = replace(walk, shift=rate * walk.mass, singular=False)
        self._budget = MOST_CYCLES if multigrid else MOST_ITERATIONS
        backend, n = problem.backend, problem.n
        xp, rows = backend.xp, backend.serial_rows
        self.dtype = dtype = xp.float32 if single else xp.float64
        self._x, self._p, self._q, w = (backend.zeros((n, width), dtype) for _ in range(4))
        if multigrid:
            self._guess = multigrid_preconditioner(build_hierarchy(problem), width, dtype)
            to_error = problem.mass  # a cycle's output is close to the error itself
        else:
            r, z = (backend.empty((n, width), dtype) for _ in range(2))
            inverse = 1 / problem.diagonal
            self._guess = Preconditioner(
                r, z, record(backend, lambda: scale_rows(n, inverse, r, z))
            )
            to_error = problem.diagonal / rate  # the error is at most the residual over the rate
        r, z = self._guess.input, self._guess.output
        self._sums = backend.empty((-(-n // rows), 4 * width), xp.float64)
        self._steps = backend.empty((2, width), dtype)

        def examine() -> None:
            product(problem, z, w)
            _dots(self._sums.shape[0] * width, rows, to_error, z, r, w, self._q, self._sums)

        self._examine = record(backend, examine)
        self._advance = record(
            backend, lambda: _advance(n, self._steps, z, w, self._p, self._q, r, self._x)
        )

    def __call__(self, densities: Array, tol: float, stage: str | None = None) -> Array:
        """The result, until the next call. ``tol`` is each column's relative error, in 1-norm."""
        problem, backend = self._problem, self._problem.backend
        scale_rows(problem.n, problem.shift, densities, self._guess.input)
        self._x[...] = 0.0
        energy, allowed = np.zeros(densities.shape[1]), None
        for _ in range(self._budget):
            self._guess.apply()
            self._examine()
            error, zr, zw, zq = to_host(backend.xp.sum(self._sums, axis=0)).reshape(4, -1)
            if not np.isfinite(error + zw).all():
                break
            allowed = tol * error if allowed is None else allowed
            # Each column stops for itself, so that its result owes nothing to the others.
            open_ = error > allowed
            turn = _ratio(-zq, energy)
            energy = np.where(open_, zw + turn * zq, 0.0)
            if not open_.any():
                return self._x
            self._steps[...] = backend.asarray(np.array([turn, _ratio(zr, energy)]), self.dtype)
            self._advance()
            if stage:
                left = float(np.log(error[open_] / allowed[open_]).max() / -np.log(tol))
                report(stage, max(0.0, 1 - left))
        raise ConvergenceError(
            f"The solve for a walk of about {1 / self.rate:,.3g} moves did not converge."
        )


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros(len(above)), where=below > 0)


@kernel
def _dots(
    t: int, rows: int, scale: Array, z: Array, r: Array, w: Array, q: Array, out: Array
) -> None:
    width = int64(z.shape[1])
    part, c = t // width, t % width
    error, zr, zw, zq = 0.0, 0.0, 0.0, 0.0
    for i in range(part * rows, min((part + 1) * rows, int64(z.shape[0]))):
        entry = np.float64(z[i, c])
        error += max(entry, -entry) * scale[i]
        zr += entry * r[i, c]
        zw += entry * w[i, c]
        zq += entry * q[i, c]
    out[part, c] = error
    out[part, width + c] = zr
    out[part, 2 * width + c] = zw
    out[part, 3 * width + c] = zq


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
