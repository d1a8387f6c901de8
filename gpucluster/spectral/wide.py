"""LOBPCG preconditioned by walk steps alone, which is enough where the gap is wide."""

import math
from collections.abc import Iterator
from itertools import islice

from ..backend import Array
from .lobpcg import Preconditioner, lobpcg
from .problem import Modes, Problem
from .smoothing import smoothing_preconditioner

LONG_ROWS = 8
"""With more entries a row, a sparse product costs more than combining blocks does."""
FULL_ROWS = 40
"""With this many, combining costs next to nothing, and LOBPCG puts each product to better use than
any fixed walk steps do."""
PLAIN, PLAIN_FROM = 2, 0.1
"""An iteration takes this many walk steps, which damp all that lies this far above 0."""
SLOW, CROWDED = 20, 1.2
"""After SLOW iterations on eigenvalues within the factor CROWDED, as in a random graph, the steps
are aimed at them. About as many are needed, and the work between them shrinks."""
PACKED, CREEP, CREEPING = 1.02, 0.8, 3
"""Or sooner: within PACKED, once CREEPING iterations have each left over CREEP of the residual."""
AIMED, AIMED_FROM = 12, 0.02
"""An iteration then takes m ≤ AIMED steps, which damp all but the lowest share AIMED_FROM / m of
the spectrum above their aim."""
BLOWN_UP = 12
"""They may blow up the rounding errors along the constant vector by e to this power."""


def wide_gap_steps(problem: Problem, start: Array) -> Iterator[Modes]:
    def smoother(count: int, aim: float, least: float) -> Preconditioner:
        damped = least, 2 - aim / problem.scale
        return smoothing_preconditioner(problem, start.shape[1], start.dtype, count, damped, aim)

    length = problem.matrix.n_entries / problem.n
    if length >= FULL_ROWS:
        yield from lobpcg(problem, start, smoother(1, 0.0, PLAIN_FROM), carry=True)
        return
    steps = lobpcg(problem, start, smoother(PLAIN, 0.0, PLAIN_FROM), carry=length > LONG_ROWS)
    creeping, before = 0, math.inf
    for done, modes in enumerate(steps):
        yield modes
        aim, residual = float(modes.values[0]), float(modes.residuals[0])
        creeping, before = (creeping + 1) * (CREEP * before < residual < before), residual
        within = CROWDED if done >= SLOW else PACKED if creeping >= CREEPING else 0
        if modes.values[-1] < within * aim and (count := _aimed_steps(aim / problem.scale)) > PLAIN:
            break
    del steps  # and its blocks
    aimed = smoother(count, aim, AIMED_FROM * (2 - aim / problem.scale) / count)
    # Its first estimate is the last one again, which would look like convergence.
    yield from islice(lobpcg(problem, modes.vectors, aimed), 1, None)


def _aimed_steps(aim: float) -> int:
    """A Chebyshev polynomial on the spectrum from ``aim`` to 2 grows by this much a degree at 0."""
    growth = math.acosh((2 + aim) / max(2 - aim, 1e-9))
    return int(BLOWN_UP / max(growth, BLOWN_UP / AIMED))
