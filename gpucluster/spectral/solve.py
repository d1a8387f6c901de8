"""Chooses a solver for a problem, and runs it until its answer can be trusted.

Small problems go to LAPACK, and others to LOBPCG, preconditioned by Chebyshev polynomials or, where
the gap is narrow, by multigrid. μ is an eigenvalue of a :class:`Problem`. A *block* is the vectors
iterated together, and a *shortfall* is an error over the error allowed.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..backend import Array, report
from ..errors import ConvergenceError
from .chebyshev import chebyshev_lobpcg
from .dense import dense_modes
from .elimination import Elimination
from .hierarchy import COARSEST, Hierarchy, build_hierarchy, prolong
from .lobpcg import lobpcg
from .multigrid import multigrid_preconditioner
from .power import power_iteration
from .problem import Modes, Problem
from .settings import Settings
from .smoothing import SMOOTHABLE, smooth
from .start import coarse_start, is_compact, random_start
from .stopping import (
    RESIDUAL_FLOOR,
    ROUGH_ACCURACY,
    allowed_residuals,
    residual_shortfall,
    value_shortfall,
)

DENSE_UP_TO = 300
"""Problems of up to this many vertices go to LAPACK."""
SPARE_VECTORS = 3
"""How many vectors are iterated beyond those asked for."""
SMALL_TOL = 1e-6
"""The default tolerance on problems small enough for LAPACK, where digits cost nothing."""
NARROW_GAP = 0.02
"""Under this μ, multigrid repays its set-up."""
COARSE_WIDE = 0.1
"""From this μ on its coarsest level, even a multigrid that is already set up does not pay."""
EVEN_MASS = 1e-6
"""A random start is huge at a vertex lighter than this, relative to the mean, and its error would
linger there unseen. So such graphs start from the coarsest level."""
NEAR_MULTIPLE = 1.02
"""Eigenvalues within this factor get a fresh Rayleigh–Ritz step at the end, since rounding in the
inner products that were carried along mixes their vectors."""
SINGLE_GAP, SINGLE_LIGHTEST, SINGLE_ACCURACY = 1e-8, 1e-14, 1e-6
"""float32 serves down to this coarse μ, least mass or diagonal, and relative error in μ."""
ROUGH_GAP = 1e-4
"""Down to this coarse μ, a rough solve also takes its inner products in float32."""
SINGLE_CYCLE = 1e-11
"""float32 serves the multigrid cycle down to this coarse μ, unless the lowest modes lie far under
the rest."""
STALLED_AFTER = 25
"""If its shortfall has not halved in so many iterations, float32 has given all that it can."""
SMOOTHING_AIM, LIFTED_RESIDUAL = 0.98, 4
"""Smoothing aims at this share of the residual allowed, and expects eliminations to raise it by
this factor."""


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
    spare: int = SPARE_VECTORS,
    polish: bool = True,
    floor: float = RESIDUAL_FLOOR,
) -> Solution:
    """The ``count`` lowest eigenpairs, each with a residual under ``tol`` times its μ.

    Each μ is also within an estimated tol²/10 of the truth, which takes ``spare`` further vectors
    to judge. Without ``polish`` only that is asked, and the vectors may be float32.
    A residual under ``floor`` is always enough, so values of μ that small are not told apart.
    ``settings.tol`` overrides ``tol``. A :class:`ConvergenceError` carries the last ``Solution``.
    """
    width = min(block_width(count + spare), problem.n_modes)
    if settings.solver == "auto" and problem.n <= max(DENSE_UP_TO, 5 * width):
        modes = dense_modes(problem)
        block = _leading(modes, width)
        block = replace(block, vectors=problem.backend.asarray(np.ascontiguousarray(block.vectors)))
        return Solution(_leading(block, count), block, 0)
    tol = settings.tol or (min(tol, SMALL_TOL) if problem.n <= DENSE_UP_TO else tol)
    run = _Run(problem, count, tol, settings.budget, settings.seed, floor)
    return run.power(width) if settings.solver == "power" else run.lobpcg(width, polish)


def block_width(least: int) -> int:
    """4, 8 or a multiple of 16, since a part of a SIMD vector costs as much as the whole."""
    lanes = 4 if least <= 8 else 16
    return -(-least // lanes) * lanes


def _leading(modes: Modes, count: int) -> Modes:
    return Modes(modes.values[:count], modes.vectors[:, :count], modes.residuals[:count])


def _steps(problem: Problem, hierarchy: Hierarchy | None, start: Array) -> Iterator[Modes]:
    if hierarchy is None:
        return chebyshev_lobpcg(problem, start)
    return lobpcg(problem, start, multigrid_preconditioner(hierarchy, start.shape[1], start.dtype))


class _Run:
    """One solve and its budget."""

    def __init__(
        self, problem: Problem, count: int, tol: float, budget: int, seed: int, floor: float
    ) -> None:
        self.problem, self.count, self.tol, self.budget = problem, count, tol, budget
        self.seed, self.floor, self.iterations = seed, floor, 0
        self.accuracy = tol**2 / 10
        self.single_accuracy = max(self.accuracy, SINGLE_ACCURACY)
        self.rough = self.accuracy >= ROUGH_ACCURACY
        self.stalled = False
        """Whether the float32 block stopped short of ``single_accuracy``."""
        self.hierarchy: Hierarchy | None = None
        self.skipped: list[Elimination] = []
        """Exact eliminations that the iteration is working below."""

    def power(self, width: int) -> Solution:
        start = random_start(self.problem, width, self.problem.backend.xp.float64)
        block = self._converge(power_iteration(self.problem, start), self.accuracy, self.tol)
        return self._solution(block, block)

    def lobpcg(self, width: int, polish: bool) -> Solution:
        """Settle the eigenvalues with a cheap float32 block, then the residuals in float64."""
        problem, xp = self.problem, self.problem.backend.xp
        lightest = float(xp.min(problem.mass)) * problem.n / problem.total_mass
        loosest = float(xp.min(problem.diagonal)) * problem.n / problem.total_mass
        single = problem.n > DENSE_UP_TO and min(lightest, loosest) > SINGLE_LIGHTEST
        even = single and lightest > EVEN_MASS
        if even and not problem.geometric and (block := self._without_multigrid(width)):
            return self._polished(problem, None, block, polish)
        hierarchy = build_hierarchy(problem, coarsest=max(COARSEST, 4 * width))
        lowest = hierarchy.modes.values[:1] / problem.scale
        wide = problem.geometric and np.all(lowest > COARSE_WIDE)
        if even and wide and (block := self._without_multigrid(width)):
            return self._polished(problem, None, block, polish)
        self.hierarchy = hierarchy
        if self.count == 1 and np.any(lowest < RESIDUAL_FLOOR / 100):
            # Rounding hides such a gap from the iteration, but not from the coarsest level.
            start = hierarchy.prolong(hierarchy.modes.vectors[:, :1], xp.float64)
            block = self._converge(_steps(problem, hierarchy, start), None, self.tol)
            block = replace(block, values=np.minimum(block.values, hierarchy.modes.values[:1]))
            return self._solution(block, block)
        self.skipped, hierarchy = hierarchy.split(width)
        self.hierarchy = replace(hierarchy, levels=[*self.skipped, *hierarchy.levels])
        least = SINGLE_CYCLE if is_compact(hierarchy, width) else SINGLE_GAP
        dtype, cycle_dtype = (
            xp.float32 if single and np.all(lowest > limit) else xp.float64
            for limit in (SINGLE_GAP, least)
        )
        preconditioner = multigrid_preconditioner(hierarchy, width, cycle_dtype)
        rivalled = self.count if polish else 1
        start = coarse_start(hierarchy, preconditioner, dtype, rivalled, self.seed)
        rough = self.rough and bool(np.all(lowest > ROUGH_GAP))
        block = self._settle(
            lobpcg(hierarchy.finest, start, preconditioner, rough=rough), self.single_accuracy
        )
        if width > 1 and block.values[1] < NEAR_MULTIPLE * block.values[0]:
            block = next(lobpcg(hierarchy.finest, block.vectors, preconditioner))
        del start, preconditioner
        return self._polished(hierarchy.finest, hierarchy, block, polish)

    def _without_multigrid(self, width: int) -> Modes | None:
        """The block that walk steps alone settle, unless the gap turns out narrow."""
        problem, narrow = self.problem, NARROW_GAP * self.problem.scale
        start = random_start(problem, width, problem.backend.xp.float32)
        block = self._settle(
            chebyshev_lobpcg(problem, start, self.rough), self.single_accuracy, narrow
        )
        return block if block.values[0] >= narrow else None

    def _polished(
        self, problem: Problem, hierarchy: Hierarchy | None, block: Modes, polish: bool
    ) -> Solution:
        """The solution from a block whose values have settled, with residuals met in float64."""
        settled = self.accuracy >= SINGLE_ACCURACY and not self.stalled
        if settled and not polish:
            return self._solution(block, block)
        alone = settled and self.count == 1  # the spare vectors have done their work
        accuracy = None if alone else self.accuracy
        final, xp = _leading(block, 1) if alone else block, problem.backend.xp
        final = replace(final, vectors=xp.astype(final.vectors, xp.float64))
        if alone and hierarchy is not None and final.values[0] < NARROW_GAP * problem.scale:
            skipped, final = list(self.skipped), self._smoothed(hierarchy, final)
            return self._solution(final, replace(block, vectors=prolong(skipped, block.vectors)))
        if self.skipped:
            final = self._converge(_steps(problem, hierarchy, final.vectors), accuracy, self.tol)
            block = self._prolonged(block)
        steps = _steps(
            self.problem, self.hierarchy, self._back_substituted(final.values, final.vectors)
        )
        final = self._converge(steps, accuracy, self.tol)
        return self._solution(final, block if alone else final)

    def _smoothed(self, hierarchy: Hierarchy, mode: Modes) -> Modes:
        """One vector with a settled value, brought to its residual by smoothing if that will do."""
        problem, scale = hierarchy.finest, self.problem.scale
        if residual_shortfall(mode, 1, self.tol, scale) > SMOOTHABLE:
            near = self.tol * SMOOTHABLE / 2
            mode = self._converge(_steps(problem, hierarchy, mode.vectors), None, near)
        value = float(mode.values[0])
        target = SMOOTHING_AIM * float(allowed_residuals(mode.values, self.tol, scale)[0])
        x = smooth(problem, value, mode.vectors, float(mode.residuals[0]) / target, target)
        if self.skipped:  # the residual is on the kept vertices, and counts for more up there
            x = smooth(
                self.problem, value, self._back_substituted(mode.values, x), LIFTED_RESIDUAL, target
            )
        return self._converge(_steps(self.problem, self.hierarchy, x), None, self.tol)

    def _back_substituted(self, values: np.ndarray, vectors: Array) -> Array:
        """Eigenvectors taken up through the skipped eliminations, where the work then goes on."""
        while self.skipped:
            vectors = self.skipped.pop().lift(values, vectors)
        return vectors

    def _prolonged(self, modes: Modes) -> Modes:
        return replace(modes, vectors=prolong(self.skipped, modes.vectors))

    def _solution(self, final: Modes, block: Modes) -> Solution:
        wanted = _leading(self._prolonged(final), self.count)
        return Solution(wanted, self._prolonged(block), self.iterations, self.hierarchy)

    def _settle(self, steps: Iterator[Modes], accuracy: float, narrow: float = -np.inf) -> Modes:
        """The first estimate with values this accurate, or under ``narrow``, or that is stalled."""
        least, since = np.inf, 0
        for modes, shortfall in self._judged(steps, accuracy, None):
            least, since = (shortfall, 0) if shortfall < least / 2 else (least, since + 1)
            self.stalled = shortfall > 1 and since >= STALLED_AFTER
            if self.stalled or modes.values[0] < narrow:
                break
        return modes

    def _converge(self, steps: Iterator[Modes], accuracy: float | None, tol: float) -> Modes:
        """The first estimate with values this accurate and residuals this small."""
        return next(modes for modes, short in self._judged(steps, accuracy, tol) if short <= 1)

    def _judged(
        self, steps: Iterator[Modes], accuracy: float | None, tol: float | None
    ) -> Iterator[tuple[Modes, float]]:
        """Each estimate with its shortfall, until one has none or the budget is spent."""
        scale, previous, first = self.problem.scale * (self.floor / RESIDUAL_FLOOR), None, 0.0
        for modes in steps:
            shortfall = 0.0
            if accuracy is not None:
                multigrid = self.hierarchy is not None
                shortfall = value_shortfall(modes, previous, self.count, accuracy, scale, multigrid)
            if tol is not None:
                shortfall = max(shortfall, residual_shortfall(modes, self.count, tol, scale))
            yield modes, shortfall
            if shortfall <= 1:
                return
            if self.iterations >= self.budget or not np.all(np.isfinite(modes.values)):
                raise ConvergenceError(self._complaint(modes), self._solution(modes, modes))
            first = max(first, shortfall) if np.isfinite(shortfall) else first
            done = max(0.0, 1 - np.log(shortfall) / np.log(first)) if first else 0.0
            report("Solving" if accuracy is not None else "Polishing", float(done))
            self.iterations, previous = self.iterations + 1, modes

    def _complaint(self, modes: Modes) -> str:
        return (
            f"The eigen-solve did not converge in {self.iterations:,} iterations: the gap is at "
            f"most {modes.values[0] / 2:.4g}, with a residual of {modes.residuals[0] / 2:.2g}. "
            "Raise max_iter, or use the default solver if you chose another."
        )
