"""Chooses a solver for a problem, and runs it until its answer can be trusted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..backend import Array, report
from ..errors import ConvergenceError, InputError
from .blocks import add_noise, scale_rows
from .dense import dense_modes
from .hierarchy import COARSEST, Hierarchy, build_hierarchy
from .lobpcg import Preconditioner, lobpcg
from .multigrid import diagonal_preconditioner, multigrid_preconditioner
from .power import power_iteration
from .problem import Modes, Problem
from .stopping import ROUNDING, residual_shortfall, value_shortfall

SOLVERS = ("auto", "lobpcg", "power")
BUDGET = {"auto": 2_000, "lobpcg": 2_000, "power": 20_000}
DENSE = 300
"""Problems this small go to LAPACK."""
SMALL_TOL = 1e-6
"""The default tolerance on problems that small, where digits cost nothing."""
NARROW = 0.02
"""Under this μ, multigrid repays its set-up."""
SINGLE_GAP, SINGLE_MASS, SINGLE_ACCURACY = 1e-8, 1e-18, 1e-6
"""float32 serves down to this coarse μ, this least mass and this relative error in μ."""
STRAY, NOISE = 0.3, 0.1
"""How much of the later coarse eigenvectors, and of noise, goes into each start vector. The
coarse order is only rough, and a start that lacks the lowest eigenvector converges to another."""


@dataclass(frozen=True)
class Settings:
    """The options of whatever solves."""

    solver: str = "auto"
    tol: float | None = None
    max_iter: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.solver not in SOLVERS:
            raise InputError(f"solver must be one of {', '.join(SOLVERS)}, not {self.solver!r}.")
        if self.tol is not None and not (isinstance(self.tol, Real) and 0 < float(self.tol) < 1):
            raise InputError(f"tol must be a number between 0 and 1, not {self.tol!r}.")
        if self.max_iter is not None and not (
            isinstance(self.max_iter, Integral) and self.max_iter >= 1
        ):
            raise InputError(
                f"max_iter must be a whole number of at least 1, not {self.max_iter!r}."
            )
        if not isinstance(self.seed, Integral):
            raise InputError(f"seed must be a whole number, not {self.seed!r}.")
        object.__setattr__(self, "seed", int(self.seed))


@dataclass(frozen=True, eq=False)
class Solution:
    modes: Modes
    """The eigenpairs asked for."""
    block: Modes
    """Rougher estimates of those and of the next few, perhaps in float32."""
    iterations: int
    hierarchy: Hierarchy | None = None


def solve(
    problem: Problem,
    count: int,
    settings: Settings,
    *,
    tol: float,
    spare: int = 3,
    polish: bool = True,
) -> Solution:
    """The ``count`` lowest eigenpairs, each with a residual under ``tol`` times its μ.

    Each μ is also within an estimated tol²/10 of the truth, which takes ``spare`` further vectors
    to judge. Without ``polish`` only that is asked, and the vectors may be float32.
    ``settings.tol`` overrides ``tol``. A :class:`ConvergenceError` carries the last ``Solution``.
    """
    width = min(-(-(count + spare) // 4) * 4, problem.n_modes)
    if settings.solver == "auto" and problem.n <= max(DENSE, 5 * width):
        modes = dense_modes(problem)
        block = _leading(modes, width)
        block = replace(block, vectors=problem.backend.asarray(np.ascontiguousarray(block.vectors)))
        return Solution(_leading(block, count), block, 0)
    tol = settings.tol or (min(tol, SMALL_TOL) if problem.n <= DENSE else tol)
    run = _Run(problem, count, tol, settings.max_iter or BUDGET[settings.solver], settings.seed)
    return run.power(width) if settings.solver == "power" else run.lobpcg(width, polish)


def _leading(modes: Modes, count: int) -> Modes:
    return Modes(modes.values[:count], modes.vectors[:, :count], modes.residuals[:count])


class _Run:
    """One solve: its budget, and the hierarchy once it has needed one."""

    def __init__(self, problem: Problem, count: int, tol: float, budget: int, seed: int) -> None:
        self.problem, self.count, self.tol, self.budget = problem, count, tol, budget
        self.seed, self.iterations = seed, 0
        self.hierarchy: Hierarchy | None = None

    def power(self, width: int) -> Solution:
        steps = power_iteration(self.problem, self._random(width, self.problem.backend.xp.float64))
        block = self._converge(steps, self.tol**2 / 10, self.tol)
        return self._solution(block, block)

    def lobpcg(self, width: int, polish: bool) -> Solution:
        """Settle the eigenvalues with a cheap float32 block, then the residuals in float64."""
        problem, accuracy = self.problem, self.tol**2 / 10
        xp, rough = problem.backend.xp, max(accuracy, SINGLE_ACCURACY)
        single = problem.n > DENSE and float(xp.min(problem.mass)) > SINGLE_MASS
        block = None
        if not problem.geometric:
            start = self._random(width, xp.float32 if single else xp.float64)
            block = self._converge(self._steps(start), rough, None, unless_under=NARROW)
        if block is None or block.values[0] < NARROW * problem.scale:
            del block
            self.hierarchy = build_hierarchy(problem, coarsest=max(COARSEST, 4 * width))
            lowest = self.hierarchy.modes.values[:1] / problem.scale
            single = single and bool(np.all(lowest > SINGLE_GAP))
            if self.count == 1 and np.any(lowest < ROUNDING / 100):
                # Rounding hides such a gap from the iteration, but not from the coarsest level.
                start = self.hierarchy.prolong(self.hierarchy.modes.vectors[:, :1], xp.float64)
                block = self._converge(self._steps(start), None, self.tol)
                return self._solution(block, block)
            steps = self._steps_from_coarsest(width, xp.float32 if single else xp.float64)
            block = self._converge(steps, rough, None)
            del steps
        if not polish and accuracy == rough:
            return self._solution(block, block)
        alone = self.count == 1 and accuracy == rough
        start = xp.astype(block.vectors[:, :1] if alone else block.vectors, xp.float64)
        final = self._converge(self._steps(start), None if alone else accuracy, self.tol)
        return self._solution(final, block if alone else final)

    def _solution(self, final: Modes, block: Modes) -> Solution:
        return Solution(_leading(final, self.count), block, self.iterations, self.hierarchy)

    def _random(self, width: int, dtype: Any) -> Array:
        start = self.problem.backend.zeros((self.problem.n, width), dtype)
        add_noise(self.problem, start, 1.0)
        return start

    def _preconditioner(self, block: Array) -> Preconditioner:
        if self.hierarchy is None:
            return diagonal_preconditioner(self.problem, block.shape[1], block.dtype)
        return multigrid_preconditioner(self.hierarchy, block.shape[1], block.dtype)

    def _steps(self, start: Array) -> Iterator[Modes]:
        return lobpcg(self.problem, start, self._preconditioner(start))

    def _steps_from_coarsest(self, width: int, dtype: Any) -> Iterator[Modes]:
        """LOBPCG from the coarsest level's eigenvectors, after one step of inverse iteration."""
        assert self.hierarchy is not None
        problem, coarse = self.problem, self.hierarchy.modes
        mixture = np.eye(len(coarse.values), width)
        if len(coarse.values) > width:
            draws = np.random.default_rng(self.seed % 2**64).choice([-1, 1], mixture[width:].shape)
            nearness = coarse.values[:width] / coarse.values[width:, None]
            mixture[width:] = STRAY * draws * nearness
        start = self.hierarchy.prolong(coarse.vectors @ mixture, dtype)
        add_noise(problem, start, NOISE)
        preconditioner = self._preconditioner(start)
        if len(coarse.values) > width and coarse.values[width] < 1e3 * coarse.values[0]:
            scale_rows(problem.n, problem.mass, start, preconditioner.input)
            preconditioner.apply()
            start[...] = preconditioner.output
        return lobpcg(problem, start, preconditioner)

    def _converge(
        self,
        steps: Iterator[Modes],
        accuracy: float | None,
        tol: float | None,
        unless_under: float = -np.inf,
    ) -> Modes:
        """The first estimate with values this accurate and residuals this small."""
        scale, previous = self.problem.scale, None
        first = 0.0
        while True:
            modes = next(steps)
            shortfall = 0.0
            if accuracy is not None:
                multigrid = self.hierarchy is not None
                shortfall = value_shortfall(modes, previous, self.count, accuracy, scale, multigrid)
            if tol is not None:
                shortfall = max(shortfall, residual_shortfall(modes, self.count, tol, scale))
            if shortfall <= 1 or modes.values[0] < unless_under * scale:
                return modes
            if self.iterations >= self.budget or not np.all(np.isfinite(modes.values)):
                raise ConvergenceError(self._complaint(modes), self._solution(modes, modes))
            first = max(first, shortfall) if np.isfinite(shortfall) else first
            done = max(0.0, 1 - np.log(shortfall) / np.log(first)) if first else 0.0
            report("Solving" if accuracy is not None else "Polishing", float(done))
            self.iterations, previous = self.iterations + 1, modes.values

    def _complaint(self, modes: Modes) -> str:
        return (
            f"The eigen-solve did not converge in {self.iterations:,} iterations: the gap is at "
            f"most {modes.values[0] / 2:.4g}, with a residual of {modes.residuals[0] / 2:.2g}. "
            "Raise max_iter, or use the default solver if you chose another."
        )
