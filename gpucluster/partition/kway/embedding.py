"""The eigenvectors that a connected graph is clustered by."""

import math
from dataclasses import dataclass

import numpy as np

from ...backend import Array
from ...spectral.solve import Settings, solve
from .levels import Level

TOL = 0.4
"""The default ``tol``. It gives each 1 − λ to about 2%, and refinement makes up for the rest."""
BUDGET, FEWEST, MOST = 2.5e8, 29, 253
"""A solve costs vertices × vectors². Past this budget, k clusters make do with fewer than k
vectors, within these limits: a random projection keeps clusters apart nearly as well."""


@dataclass(frozen=True, eq=False)
class Embedding:
    level: Level
    regularization: float
    values: np.ndarray
    """Rising μ, which is twice 1 − λ. The first belongs to the vector that has one sign."""
    vectors: Array


def affordable(n: int, budget: float = BUDGET) -> int:
    """How many eigenvectors of n vertices to ask for at most."""
    return min(max(math.isqrt(int(budget / n)), FEWEST), MOST, n)


def embed(level: Level, count: int, regularization: float, settings: Settings) -> Embedding:
    """The ``count`` leading eigenvectors, or as many as are affordable."""
    problem, backend = level.problem(regularization), level.backend
    wanted = min(count, affordable(level.n)) - problem.singular
    values, columns = [np.zeros(int(problem.singular))], []
    if wanted:
        modes = solve(problem, wanted, settings, tol=TOL, spare=1, polish=False).modes
        values.append(np.maximum(modes.values, 0))
        columns.append(modes.vectors)
    if problem.singular:
        dtype = columns[0].dtype if columns else backend.xp.float64
        columns.insert(0, backend.full((level.n, 1), 1.0, dtype))
    vectors = backend.xp.concat(columns, axis=1)
    return Embedding(level, regularization, np.concatenate(values), vectors)
