"""The eigenvectors that a connected graph is clustered by."""

from dataclasses import dataclass

import numpy as np

from ..backend import Array
from ..errors import ConvergenceError
from ..spectral.settings import Settings
from ..spectral.solve import solve
from .levels import WalkLevel

TOL = 0.5
"""The default ``tol``. It gives each 1 − λ to about 3%, and refinement makes up for the rest."""
MOST_VECTORS = 160
"""More clusters make do with so many vectors: a projection keeps them apart nearly as well."""
GAP = 1.4
"""The least ratio of μⱼ₊₁ to μⱼ that is a gap. A clear split has about 1.25 or, unless its sets are
two equal halves, far more."""
NOISE = 1e-11
"""Smaller values of μ are not told apart: such sets are as good as components."""


@dataclass(frozen=True, eq=False)
class Embedding:
    walk: WalkLevel
    regularization: float
    values: np.ndarray
    """Rising μ, which is twice 1 − λ. The first belongs to the vector that has one sign."""
    vectors: Array
    following: float | None
    """A rough estimate of the next μ, if there is one."""
    failure: str | None
    """Why the solve did not converge, if it did not."""

    @property
    def gaps(self) -> np.ndarray:
        """The values above the first, which regularisation has raised from 0."""
        return self.values - self.values[0]

    @property
    def spectrum(self) -> np.ndarray:
        """The values, and after them the estimate of the next."""
        return self.values if self.following is None else np.append(self.values, self.following)

    def has_gap(self, j: int) -> bool:
        """Whether the values rise sharply after the j-th."""
        gaps = self.spectrum - self.values[0]
        return j < len(gaps) and bool(gaps[j] >= GAP * gaps[j - 1])


def embed(walk: WalkLevel, count: int, regularization: float, settings: Settings) -> Embedding:
    """The ``count`` leading eigenvectors, but no more than ``MOST_VECTORS``."""
    problem, backend = walk.regularized(regularization), walk.backend
    following, failure = None, None
    values, vectors = np.zeros(0), backend.zeros((walk.n, 0), backend.xp.float64)
    if wanted := min(count, MOST_VECTORS, walk.n) - problem.singular:
        try:
            solution = solve(problem, wanted, settings, tol=TOL, spare=1, polish=False, floor=NOISE)
        except ConvergenceError as error:
            solution, failure = error.partial, str(error)
        values, vectors = np.maximum(solution.modes.values, 0), solution.modes.vectors
        following = next(map(float, solution.block.values[wanted:]), None)
    if problem.singular:
        values = np.concatenate([[0.0], values])
        vectors = backend.xp.concat([backend.full((walk.n, 1), 1, vectors.dtype), vectors], axis=1)
    return Embedding(walk, regularization, values, vectors, following, failure)
