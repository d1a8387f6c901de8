"""The K-cycle's coarse solve: one or two flexible conjugate-gradient steps (Notay and Vassilevski,
2008). They are made of kernels alone, so that a GPU never has to wait."""

from collections.abc import Callable
from typing import Any

from ..backend import Array, Column, block_kernel, helper, int64
from .blocks import product
from .problem import Problem

LEAST_ENERGY = 1e-300
"""Added to a divisor, so that a zero direction takes a zero step."""
DAMPED = 1 - 1e-5
"""Keeps the second step finite when its direction repeats the first."""


class KrylovSteps:
    """Sets x to the combination of guesses at (L + S)⁻¹b whose error has the least energy.

    ``improve()`` writes a guess from b. The second guess is made from what the first left of b,
    which overwrites it.
    """

    def __init__(
        self,
        problem: Problem,
        b: Array,
        guess: Array,
        x: Array,
        improve: Callable[[], object],
        *,
        twice: bool,
    ) -> None:
        backend, width = problem.backend, b.shape[1]
        self._problem, self._b, self._guess, self._x = problem, b, guess, x
        self._improve = improve
        self._images = [backend.empty(b.shape, b.dtype) for _ in range(1 + twice)]
        self._zero = backend.zeros((1, width), backend.xp.float64)
        self._energy = backend.zeros((1, width), backend.xp.float64)
        self._steps = backend.zeros((2, width), b.dtype)
        self._partials: list[Array] = []
        count = problem.n
        while not self._partials or count > backend.serial_rows:
            count = -(-count // backend.serial_rows)
            self._partials.append(backend.empty((3 * count, width), backend.xp.float64))

    def __call__(self) -> None:
        n, b, guess, x, steps = self._problem.n, self._b, self._guess, self._x, self._steps
        first, rows = self._images[0], self._problem.backend.serial_rows
        for turn, image in enumerate(self._images):
            self._improve()
            product(self._problem, guess, image)
            sums = self._partials[0]
            _dots(sums.shape[0] // 3, rows, self._zero, guess, image, b, first, sums)
            for folded in self._partials[1:]:
                _fold(folded.shape[0] // 3, rows, sums, folded)
                sums = folded
            _step_sizes(1, turn, sums, self._energy, steps)
            _advance(n, turn, steps, guess, first, b, x)


@block_kernel
def _dots(
    t: int,
    c: Column,
    rows: int,
    zero: Array,
    v: Array,
    av: Array,
    b: Array,
    first: Array,
    out: Array,
) -> None:
    energy, gain, coupling = zero[0, c], zero[0, c], zero[0, c]
    for i in range(t * rows, min((t + 1) * rows, int64(v.shape[0]))):
        entry = zero[0, c] + v[i, c]
        energy += entry * av[i, c]
        gain += entry * b[i, c]
        coupling += entry * first[i, c]
    out[3 * t, c] = energy
    out[3 * t + 1, c] = gain
    out[3 * t + 2, c] = coupling


@helper
def _totals(first: int, last: int, c: Column, sums: Array) -> tuple[Any, Any, Any]:
    energy, gain, coupling = sums[3 * first, c], sums[3 * first + 1, c], sums[3 * first + 2, c]
    for t in range(first + 1, min(last, int64(sums.shape[0]) // 3)):
        energy += sums[3 * t, c]
        gain += sums[3 * t + 1, c]
        coupling += sums[3 * t + 2, c]
    return energy, gain, coupling


@block_kernel
def _fold(t: int, c: Column, rows: int, sums: Array, out: Array) -> None:
    energy, gain, coupling = _totals(t * rows, (t + 1) * rows, c, sums)
    out[3 * t, c] = energy
    out[3 * t + 1, c] = gain
    out[3 * t + 2, c] = coupling


@block_kernel
def _step_sizes(t: int, c: Column, turn: int, sums: Array, first_energy: Array, out: Array) -> None:
    energy, gain, coupling = _totals(t, int64(sums.shape[0]), c, sums)
    if turn == 0:
        out[0, c] = gain / (energy + LEAST_ENERGY)
        first_energy[0, c] = energy * out[0, c]
    else:
        # x is the first guess already scaled, so `along` is in units of x.
        along = coupling * out[0, c] / (first_energy[0, c] * out[0, c] + LEAST_ENERGY)
        step = gain / (energy - along * coupling * out[0, c] * DAMPED + LEAST_ENERGY)
        out[0, c] = step
        out[1, c] = 1.0 - step * along


@block_kernel
def _advance(
    i: int, c: Column, turn: int, steps: Array, guess: Array, image: Array, b: Array, x: Array
) -> None:
    if turn == 0:
        x[i, c] = guess[i, c] * steps[0, c]
        b[i, c] = b[i, c] - image[i, c] * steps[0, c]
    else:
        x[i, c] = x[i, c] * steps[1, c] + guess[i, c] * steps[0, c]
