"""The ever coarser versions of a problem that multigrid works on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from typing import Any

import numpy as np

from ..backend import Array, report
from .aggregation import Aggregation, aggregate
from .dense import dense_modes
from .elimination import Elimination, eliminate
from .problem import Modes, Problem

COARSEST = 200
"""A level this small is solved densely, at a cost that grows as its cube."""
PROTECTED = 24
"""How many of a level's best-separated vertices are passed on as they are. Each may be a loosely
attached cluster with a low eigenvector, which merging it would hide from the coarsest level."""
HARMLESS_LAG = 1e-3
"""The most that eliminations may change an eigenvalue by, and the solve still skip them. The
coarse estimate that this is judged by is several times too high."""


@dataclass(frozen=True, eq=False)
class Hierarchy:
    levels: list[Aggregation | Elimination]
    """From the finest down. Each leads from its ``fine`` problem to its ``coarse`` one."""
    coarsest: Problem
    modes: Modes
    """All the eigenpairs of the coarsest problem, on the host."""

    @property
    def finest(self) -> Problem:
        return self.levels[0].fine if self.levels else self.coarsest

    def prolong(self, vectors: np.ndarray, dtype: Any) -> Array:
        """Columns on the coarsest level, interpolated to the finest."""
        block = self.coarsest.backend.asarray(np.ascontiguousarray(vectors), dtype)
        return prolong(self.levels, block)

    def split(self, width: int) -> tuple[list[Elimination], "Hierarchy"]:
        """The leading eliminations that leave the lowest eigenvalues as they are, and the rest.

        Nothing will multiply by the matrices between those eliminations, so they are left out.
        Those below the rest's finest only precondition, so they are rounded.
        """
        count = len(list(takewhile(lambda level: self._is_exact(level, width), self.levels)))

        def slimmed(depth: int, problem: Problem) -> Problem:
            if depth == count:
                return problem
            return problem.without_entries() if depth < count else problem.rounded()

        levels = self._with_inner(slimmed)
        return levels[:count], replace(self, levels=levels[count:])

    def hollow(self) -> "Hierarchy":
        """Enough to :meth:`prolong` with, in less memory."""
        return replace(self, levels=self._with_inner(lambda _, problem: problem.without_entries()))

    def _with_inner(self, change: Callable[[int, Problem], Problem]) -> list[Any]:
        """The levels, with all problems but the finest and the coarsest changed, by depth."""
        inner = [change(depth, level.fine) for depth, level in enumerate(self.levels[1:], 1)]
        ends = pairwise([self.finest, *inner, self.coarsest])
        return [
            replace(lv, fine=a, coarse=b) for lv, (a, b) in zip(self.levels, ends, strict=False)
        ]

    def _is_exact(self, level: Aggregation | Elimination, width: int) -> bool:
        """An eliminated vertex is taken to follow its neighbours at once. That changes μ by about
        the share μ·mass/diagonal, which on a road network is 1e-6."""
        if not isinstance(level, Elimination) or len(self.modes.values) < width:
            return False
        xp = level.fine.backend.xp
        slowest = float(xp.min(xp.take(level.fine.leak, level.removed)))
        return self.modes.values[width - 1] <= HARMLESS_LAG * slowest

    def __str__(self) -> str:
        steps = [(level.fine, type(level).__name__.lower()) for level in self.levels]
        rows = [f"{p.n:>12,} {p.matrix.n_entries // 2:>12,}  {s}" for p, s in steps]
        last = f"{self.coarsest.n:>12,} {self.coarsest.matrix.n_entries // 2:>12,}  dense"
        return "\n".join([f"{'vertices':>12} {'edges':>12}  step", *rows, last])


def prolong(levels: Sequence[Aggregation | Elimination], block: Array) -> Array:
    """A block on the coarse end of these levels, interpolated to their fine end."""
    for level in reversed(levels):
        coarse, block = block, level.fine.backend.zeros((level.fine.n, block.shape[1]), block.dtype)
        level.prolong(coarse, block)
    return block


def build_hierarchy(problem: Problem, *, coarsest: int = COARSEST) -> Hierarchy:
    report("Coarsening")
    levels: list[Aggregation | Elimination] = []
    while problem.n > coarsest:
        if levels:
            protected = _best_separated(problem, min(PROTECTED, coarsest // 8))
        else:
            protected = problem.backend.zeros(problem.n, problem.backend.xp.bool)
        level = eliminate(problem, protected) or aggregate(problem, protected)
        if level.coarse.n > 0.9 * problem.n:  # the rest are joined only through protected ones
            level = aggregate(problem, problem.backend.xp.zeros_like(protected))
        levels.append(level)
        problem = level.coarse
    return Hierarchy(levels, problem, dense_modes(problem, rough=bool(levels)))


def _best_separated(problem: Problem, count: int) -> Array:
    """The vertices, at most ``count``, that have the least weight leaving them for their mass."""
    xp, leak = problem.backend.xp, problem.leak
    # The margin keeps rounding from splitting equals.
    return leak < float(xp.sort(leak, stable=False)[count]) * (1 - 1e-9)
