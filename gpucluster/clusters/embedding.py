"""The eigenvectors that a connected graph is clustered by."""

import math
from dataclasses import dataclass

import numpy as np

from ..backend import Array, Backend, to_host
from ..errors import ConvergenceError
from ..spectral.problem import Problem
from ..spectral.settings import Settings
from ..spectral.solve import Solution, solve
from .levels import Level

TOL = 0.5
"""The default ``tol``. It gives each 1 − λ to about 3%, and refinement makes up for the rest."""
PROJECTION_TOL = 0.9
"""The same where the vectors are too few for the clusters. Any mixture of the leading ones serves
then, and telling them apart would take most of the time."""
FAINT, FAINTEST = 0.1, 1e-4
"""Values of μ this close to 1 are solved again, more tightly the closer they are, to a limit."""
NOISE = 1e-11
"""Smaller values of μ are not told apart: such sets are as good as components."""
BUDGET, FEWEST, MOST = 2.5e8, 32, 256
"""A solve costs vertices × vectors². Past this budget, k clusters make do with fewer than k
vectors, within these limits: a random projection keeps clusters apart nearly as well."""
HOST_VERTICES, HOST_ENTRIES = 20_000, 1_000_000
"""A level this small is solved on the host, to the same bits whatever the backend."""


@dataclass(frozen=True, eq=False)
class Embedding:
    level: Level
    places: np.ndarray | None
    """Where the level was moved to the host, the row that each of its vertices has there."""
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

    def restored(self, labels: Array, home: Backend) -> Array:
        """Labels of ``level`` in the order, and on the backend, of the level that was given."""
        return labels if self.places is None else home.asarray(labels[self.places])

    def leading(self, k: int) -> Array:
        return self.vectors[:, : min(k, len(self.values))]

    def mean_of(self, terms: Array) -> np.ndarray:
        """The mean of each column, under the masses that the vectors have unit norm in."""
        level, xp = self.level, self.level.backend.xp
        mass = level.degree + self.regularization * level.counts
        return to_host(xp.astype(mass / xp.sum(mass), terms.dtype) @ terms).astype(np.float64)


def affordable(n: int, budget: float = BUDGET) -> int:
    """How many eigenvectors of n vertices to ask for at most."""
    return min(max(math.isqrt(int(budget / n)), FEWEST), MOST, n)


def fits_host(level: Level) -> bool:
    return level.n <= HOST_VERTICES and level.matrix.n_entries <= HOST_ENTRIES


def embed(level: Level, count: int, regularization: float, settings: Settings) -> Embedding:
    """The ``count`` leading eigenvectors, or as many as are affordable."""
    level, places = level.canonical() if fits_host(level) else (level, None)
    problem, backend = level.problem(regularization), level.backend
    following, failure = None, None
    values, vectors = np.zeros(0), backend.zeros((level.n, 0), backend.xp.float64)
    if wanted := min(count, affordable(level.n)) - problem.singular:
        tol = TOL if min(count, level.n) <= affordable(level.n) else PROJECTION_TOL
        try:
            solution = _resolved(problem, wanted, settings, tol)
        except ConvergenceError as error:
            solution, failure = error.partial, str(error)
        values, vectors = np.maximum(solution.modes.values, 0), solution.modes.vectors
        following = next(map(float, solution.block.values[wanted:]), None)
    if problem.singular:
        values = np.concatenate([[0.0], values])
        vectors = backend.xp.concat([backend.full((level.n, 1), 1, vectors.dtype), vectors], axis=1)
    return Embedding(level, places, regularization, values, vectors, following, failure)


def _resolved(problem: Problem, count: int, settings: Settings, tol: float) -> Solution:
    """Modes that are accurate beside their distance from μ = 1, around which noise gathers."""
    solution = solve(problem, count, settings, tol=tol, spare=1, polish=False, floor=NOISE)
    contrast = abs(1 - float(solution.modes.values[(count - 1) // 2]))
    if contrast < FAINT and settings.tol is None:
        tol *= math.sqrt(max(contrast, FAINTEST))
        solution = solve(problem, count, settings, tol=tol, spare=1, polish=False, floor=NOISE)
    return solution
