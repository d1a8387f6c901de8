"""The exact mixing time of a small graph, by squaring its transition matrix.

The chance of each move is a sum of positive terms, so a bridge of weight 1e-20 keeps its digits.
"""

from collections import deque
from typing import NamedTuple

from ..backend import Array, report
from ..graph.rows import dense
from ..spectral.problem import Problem

EPSILON_TIE = 1e-14
"""A distance this near epsilon equals it, whatever order it was summed in."""
DIGITS = 44
"""Binary digits of the mixing time that rounding leaves meaning in. Each holds one matrix."""
CURVE_WORK = 4e9
"""Multiplications that may go into points of the curve between the powers of two."""
MOST_POINTS = 64


class Measured(NamedTuple):
    steps: int
    start: int
    """The row from which the walk is slowest."""
    curve: dict[int, float]
    """The distance to stationarity after some numbers of steps."""


class _Powers:
    """Powers of the walk in their symmetric form, √π P^t / √π, which halves a squaring's work."""

    def __init__(self, problem: Problem) -> None:
        self.xp = xp = problem.backend.xp
        self.root = xp.sqrt(problem.mass / problem.total_mass)
        self.identity = xp.eye(problem.n, dtype=xp.float64, device=problem.backend.device)
        scale = xp.sqrt(2 * problem.mass)
        weights = problem.backend.asarray(dense(problem.matrix))
        self.first = self._stochastic(weights / scale / scale[:, None])

    def squared(self, power: Array) -> Array:
        return self._stochastic(power @ power.T)

    def _stochastic(self, power: Array) -> Array:
        """The chance of staying is set to what the others leave, or its rounding would compound."""
        power += self.identity * (1 - power @ self.root / self.root)
        return power

    def distances(self, power: Array, rows: Array) -> Array:
        """The distance to π from each start, given those rows of a power."""
        own = self.xp.take(self.root, rows)
        return self.xp.abs(power - own[:, None] * self.root) @ self.root / (2 * own)


def exact_mixing(problem: Problem, epsilon: float, upper: int) -> Measured:
    """Square until every start has mixed, then bisect. ``upper`` only scales the progress."""
    backend, walk = problem.backend, _Powers(problem)
    xp, rows = backend.xp, backend.arange(problem.n, backend.xp.int64)
    early, current, distances = 0, walk.identity, 1 - walk.root**2
    curve = {0: float(xp.max(distances))}
    powers: deque[tuple[int, Array]] = deque(maxlen=DIGITS)
    late = 0
    while curve[late] > epsilon + EPSILON_TIE:
        report("Squaring the walk", late.bit_length() / (upper.bit_length() + 1))
        late, power = (2 * late, walk.squared(current)) if late else (1, walk.first)
        later = walk.distances(power, rows)
        curve[late] = float(xp.max(later))
        if curve[late] > epsilon + EPSILON_TIE:
            early, current, distances = late, power, later
            powers.append((late, power))
    curve |= _even_points(walk, list(powers), late, rows)
    for stride, power in list(powers)[-2::-1]:
        # No start's distance ever rises, so one that is under the worst at `late` is out of it.
        rivals = xp.nonzero(distances >= min(curve[late], curve[early]) - EPSILON_TIE)[0]
        rows, distances, current = (xp.take(a, rivals, axis=0) for a in (rows, distances, current))
        trial = current @ power
        later = walk.distances(trial, rows)
        curve[early + stride] = float(xp.max(later))
        if curve[early + stride] > epsilon + EPSILON_TIE:
            early, current, distances = early + stride, trial, later
        else:
            late = early + stride
    worst = xp.astype(distances >= xp.max(distances) - EPSILON_TIE, xp.int8)
    return Measured(late, int(rows[int(xp.argmax(worst))]), curve)


def _even_points(
    walk: _Powers, powers: list[tuple[int, Array]], end: int, rows: Array
) -> dict[int, float]:
    """The distance at as many evenly spaced times as are cheap."""
    count = min(MOST_POINTS, CURVE_WORK / rows.shape[0] ** 3)
    points = {}
    for stride, power in [pair for pair in powers if pair[0] * count >= end][:1]:
        current = power
        for steps in range(2 * stride, end, stride):
            current = current @ power
            points[steps] = float(walk.xp.max(walk.distances(current, rows)))
    return points
