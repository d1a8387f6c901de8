"""LOBPCG preconditioned by Chebyshev iteration alone, which is enough where the gap is wide."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from ..backend import Array
from .lobpcg import Preconditioner, lobpcg
from .problem import Modes, Problem
from .smoothing import smoothing_preconditioner

CARRY_FROM = 8
"""With more entries a row, a sparse product costs more than combining blocks does."""
JACOBI_FROM = 40
"""With this many entries a row, combining costs next to nothing, and LOBPCG puts each product to
better use than any fixed polynomial does."""
UNSHIFTED_STEPS, UNSHIFTED_FROM = 2, 0.1
"""An iteration takes this many steps, which damp all of the spectrum that lies this far above 0."""
CREEP, CREEP_VALUE, CREEPING = 0.7, 0.98, 3
"""An iteration creeps if it leaves over CREEP of every residual, and over CREEP_VALUE of the lowest
μ. That happens CREEPING times in a row at the edge of a continuous spectrum, as in a random graph.
It does not in a separate cluster of eigenvalues, as from planted blocks, where plain steps do
best."""
RESOLVED = 4
"""A residual within so many spacings of the block's values has nearly told them apart, and so does
not count as creeping."""
SHIFT_WITHIN = 1.2
"""If the block's values then lie within this factor, the polynomial is shifted to the lowest. About
as many steps are needed, and the work between them shrinks."""
SHIFTED_STEPS, SHIFTED_FROM = 12, 0.02
"""An iteration then takes m ≤ SHIFTED_STEPS steps, which damp all but the lowest share
SHIFTED_FROM / m of the spectrum above the shift."""
MOST_GROWTH = 12
"""Shifted steps may blow up the rounding errors along the constant vector by e to this power."""


def chebyshev_lobpcg(problem: Problem, start: Array, rough: bool = False) -> Iterator[Modes]:
    """Ever better estimates of the lowest eigenpairs, from a block that is overwritten."""

    def smoother(count: int, shift: float, least: float) -> Preconditioner:
        damped = least, 2 - shift / problem.scale
        return smoothing_preconditioner(problem, start.shape[1], start.dtype, count, damped, shift)

    length = problem.matrix.n_entries / problem.n
    plain = 1 if length >= JACOBI_FROM else UNSHIFTED_STEPS
    unshifted = smoother(plain, 0.0, UNSHIFTED_FROM)
    steps = lobpcg(problem, start, unshifted, carry=length > CARRY_FROM, rough=rough)
    creeping, before = 0, None
    for modes in steps:
        yield modes
        creeping, before = (creeping + 1) * _creeps(before, modes), modes
        shift = float(modes.values[0])
        crowded = creeping >= CREEPING and modes.values[-1] < SHIFT_WITHIN * shift
        if crowded and plain > 1 and (count := _shifted_steps(shift / problem.scale)) > plain:
            break
    del steps, before, unshifted  # and their blocks
    shifted = smoother(count, shift, SHIFTED_FROM * (2 - shift / problem.scale) / count)
    # Its first estimate is the last one again, which would look like convergence.
    yield from islice(lobpcg(problem, modes.vectors, shifted, rough=rough), 1, None)


def _creeps(before: Modes | None, now: Modes) -> bool:
    if before is None or now.values[0] < CREEP_VALUE * before.values[0]:
        return False
    falls = now.residuals[0] < before.residuals[0]  # it rises when a lower eigenvector surfaces
    spacing = (now.values[-1] - now.values[0]) / len(now.values)
    unresolved = now.residuals[0] > RESOLVED * spacing
    return bool(falls and unresolved and np.all(now.residuals > CREEP * before.residuals))


def _shifted_steps(shift: float) -> int:
    """How many steps are safe, given how fast a Chebyshev polynomial on [shift, 2] grows at 0."""
    growth = math.acosh((2 + shift) / max(2 - shift, 1e-9))
    return int(MOST_GROWTH / max(growth, MOST_GROWTH / SHIFTED_STEPS))
