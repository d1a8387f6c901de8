"""Two ways to follow a block of walks: step by step, or in long leaps.

A block holds each walk's excess density, (p − π)/degree, which has digits however near p is to π.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..backend import Array, Column, block_kernel, kernel, record, to_host
from ..errors import ConvergenceError
from ..spectral.problem import Problem
from ..spectral.walk import lazy_step
from .resolvent import Resolvent, one_norms

POINTS = 24
"""Times in a leap at which the distance is measured."""
SHARPNESS = 5.0
"""How many of the resolvent's mean stopping times make a leap. This needs the fewest solves."""
SOLVE_TOL, SERIES_TOL = 2e-3, 4e-3
"""The errors allowed in each solve and in cutting a series short, as shares of the distance at the
start of the leap. Both are pessimistic, and each digit costs a third more time."""
BLUR_TOL = 0.05
"""The same where the result only ranks the starts."""
EARLY_TOL = 2e-2
"""Early points of a first leap, where the walk is still a spike, are kept only if this good."""
SINGLE_RATE, SINGLE_MASS = 1e-7, 1e-18
"""float32 serves down to this rate, and this product of the rate and the least degree."""
MOST_TERMS = 20
CACHED_ROWS, LAUNCHED_ROWS = 2**11, 2**18
"""Rows combined at once where they must stay in the cache, and where launches cost more."""


@dataclass(frozen=True, eq=False)
class Point:
    steps: int
    distances: np.ndarray
    """Each walk's distance to stationarity, in total variation."""


def centred(walk: Problem, block: Array) -> Array:
    """The block, with its part along π taken out in place."""
    block -= walk.mass @ block / walk.total_mass
    return block


class SingleSteps:
    """The lazy walk applied once for each step. It suits walks that mix within a few hundred."""

    width = 16

    def __init__(self, walk: Problem, relaxation: float) -> None:
        backend = walk.backend
        self._walk, self._blur_steps = walk, max(2, round(relaxation / 2))
        self._blocks = a, b = [
            backend.empty((walk.n, self.width), backend.xp.float64) for _ in "ab"
        ]
        self._there = record(backend, lambda: lazy_step(walk.n, *walk.operands(a), walk.mass, b))
        self._back = record(backend, lambda: lazy_step(walk.n, *walk.operands(b), walk.mass, a))

    def blur(self, block: Array) -> Array:
        """Each column averaged over where a walk is after about the relaxation time."""
        self._blocks[0][...] = block
        for _ in range(self._blur_steps):
            self._there()
            self._back()
        return self._blocks[0]

    def follow(self, block: Array) -> Iterator[list[Point]]:
        self._blocks[0][...] = block
        steps = 0
        while True:
            (self._back if steps % 2 else self._there)()
            steps += 1
            yield [Point(steps, one_norms(self._walk.mass, self._blocks[steps % 2]) / 2)]


class RationalChebyshev:
    """P^t as a Chebyshev series in the resolvent, whose length does not depend on t (van den Eshof
    and Hochbruck, 2006). The same terms serve for every t up to the leap's length."""

    width = 8

    def __init__(self, walk: Problem, length: float) -> None:
        self._walk = walk
        self._times = np.round(float(length) * np.linspace(1 / POINTS, 1, POINTS))
        rate = 2 * SHARPNESS / length  # a lazy walk moves at every other step
        lightest = float(walk.backend.xp.min(walk.mass))
        single = rate > SINGLE_RATE * walk.scale and lightest * rate > SINGLE_MASS
        self._resolvent = Resolvent(
            walk, rate, self.width, multigrid=True, rough=True, single=single
        )
        # The resolvent's eigenvalue r belongs to the walk's eigenvalue 1 − rate·(1/r − 1)/2.
        nodes = np.polynomial.chebyshev.chebpts1(10 * MOST_TERMS)
        gaps = np.minimum(rate * (2 / (nodes + 1) - 1) / 2, 1 - 1e-16)
        powers = np.exp(np.outer(np.log1p(-gaps), self._times))
        series = np.polynomial.chebyshev.chebvander(nodes, 3 * MOST_TERMS).T @ powers
        self._series = series * np.r_[1, np.full(3 * MOST_TERMS, 2)][:, None] / len(nodes)

    def blur(self, block: Array) -> Array:
        """Each column averaged over where a walk is after about the relaxation time."""
        xp = self._walk.backend.xp
        block = xp.astype(block, self._resolvent.dtype)
        return xp.astype(self._resolvent(self._resolvent(block, BLUR_TOL), BLUR_TOL), xp.float64)

    def follow(self, block: Array) -> Iterator[list[Point]]:
        steps = 0
        while True:
            block, distances, errors = self._leap(block)
            first = int(np.flatnonzero(np.r_[True, errors[:-1] > EARLY_TOL])[-1])
            times = self._times[first:]
            yield [Point(steps + int(t), d) for t, d in zip(times, distances[first:], strict=True)]
            steps += int(self._times[-1])

    def _leap(self, block: Array) -> tuple[Array, np.ndarray, np.ndarray]:
        """The block at the leap's end, and for each time the distances and their relative error."""
        walk, backend = self._walk, self._walk.backend
        xp, size = backend.xp, float(one_norms(walk.mass, block).max())
        block, terms = xp.astype(block / size, self._resolvent.dtype), []
        before, term, end = xp.zeros_like(block), block, block * float(self._series[0, -1])
        for k in range(1, MOST_TERMS + 1):
            terms.append(backend.empty((self.width, walk.n), xp.float32))
            _masses_by_walk(walk.n, walk.mass, term, terms[-1])
            errors = np.abs(self._series[k:]).sum(axis=0) * one_norms(walk.mass, term).max()
            if errors[-1] <= SERIES_TOL:
                end = centred(walk, xp.astype(end, xp.float64)) * size
                return end, self._distances(terms) * size, errors
            factor, weight = 1.0 if k == 1 else 2.0, float(self._series[k, -1])
            stopped = self._resolvent(term, SOLVE_TOL)
            _next_term(walk.n, factor, weight, stopped, term, before, end)
            before, term = term, before
        raise ConvergenceError("The series for a long walk did not converge.")

    def _distances(self, terms: list[Array]) -> np.ndarray:
        backend, n = self._walk.backend, self._walk.n
        xp, parts = backend.xp, []
        series = backend.asarray(np.ascontiguousarray(self._series[: len(terms)].T), xp.float32)
        chunk = CACHED_ROWS if backend.wants_locality else LAUNCHED_ROWS
        for first in range(0, n, chunk):
            rows = xp.stack([term[:, first : min(first + chunk, n)] for term in terms], axis=1)
            parts.append(xp.sum(xp.abs(series @ rows), axis=2))
        return to_host(xp.stack(parts)).sum(axis=0, dtype=np.float64).T / 2


@kernel
def _masses_by_walk(i: int, mass: Array, block: Array, out: Array) -> None:
    for c in range(block.shape[1]):
        out[c, i] = block[i, c] * mass[i]


@block_kernel
def _next_term(
    i: int,
    c: Column,
    factor: float,
    weight: float,
    stopped: Array,
    term: Array,
    before: Array,
    total: Array,
) -> None:
    """Chebyshev's recurrence for the operator 2R − 1. The new term overwrites ``before``."""
    following = (stopped[i, c] * 2.0 - term[i, c]) * factor - before[i, c]
    before[i, c] = following
    total[i, c] = total[i, c] + following * weight
