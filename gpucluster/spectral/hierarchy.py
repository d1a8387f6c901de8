"""The ever coarser versions of a problem that multigrid works on."""

from dataclasses import dataclass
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
"""How many of a level's best-separated vertices are passed on as they are. Each may be a dangling
cluster with a low eigenvector of its own, which merging it would hide from the coarsest level."""


@dataclass(frozen=True, eq=False)
class Hierarchy:
    levels: list[Aggregation | Elimination]
    """From the finest down. Each leads from its ``fine`` problem to its ``coarse`` one."""
    coarsest: Problem
    modes: Modes
    """All the eigenpairs of the coarsest problem, on the host."""

    def prolong(self, vectors: np.ndarray, dtype: Any) -> Array:
        """Columns on the coarsest level, interpolated to the finest."""
        backend = self.coarsest.backend
        block = backend.asarray(np.ascontiguousarray(vectors), dtype)
        for level in reversed(self.levels):
            coarse, block = block, backend.zeros((level.fine.n, block.shape[1]), dtype)
            level.prolong(coarse, block)
        return block

    def __str__(self) -> str:
        steps = [(level.fine, type(level).__name__.lower()) for level in self.levels]
        rows = [f"{p.n:>12,} {p.matrix.n_entries // 2:>12,}  {s}" for p, s in steps]
        last = f"{self.coarsest.n:>12,} {self.coarsest.matrix.n_entries // 2:>12,}  dense"
        return "\n".join([f"{'vertices':>12} {'edges':>12}  step", *rows, last])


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
    return Hierarchy(levels, problem, dense_modes(problem))


def _best_separated(problem: Problem, count: int) -> Array:
    """The vertices, at most ``count``, that have the least weight leaving them for their mass."""
    xp = problem.backend.xp
    leak = problem.diagonal / problem.mass
    # The margin keeps rounding from splitting equals.
    return leak < xp.sort(leak, stable=False)[count] * (1 - 1e-9)
