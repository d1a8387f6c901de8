"""Chooses the cuts that refinement starts from."""

import numpy as np

from ..backend import Array, concurrently
from ..graph.layout import Layout
from ..spectral.solve import Solution
from .balance import Balance
from .candidates import Candidate, candidates
from .refinement.exact import EXACT
from .refinement.multilevel import fresh_side
from .refinement.search import SMALL
from .sweep import Sweep

STARTS, SMALL_STARTS = 2, 3
"""How many sweeps are refined, on a large graph and on a small one."""
WITHIN = 1.5
"""Refinement seldom makes up for a start that is worse than the best by more than this factor."""
DANGLING, TIGHT = 0.01, 0.05
"""A side with under this share of the volume says little about the rest of the graph. A larger
one is then looked for, unless the small one's conductance is under the second figure."""
FRESH, TRIES = 2, 6
"""How many times the graph is coarsened afresh, and how many sides are grown each time."""


def spectral_sides(
    layout: Layout, solution: Solution, swept: Sweep, balance: Balance
) -> tuple[list[Array], bool]:
    """The most promising sweeps, and whether the best cut may well be like none of them."""
    if balance.graph.n_vertices <= EXACT:
        return [swept.side], False
    xp, small = layout.backend.xp, layout.matrix.n_entries <= SMALL
    volume = float(xp.sum(xp.where(swept.side, layout.degree, 0.0)) / xp.sum(layout.degree))
    found = [Candidate(swept.conductance, min(volume, 1 - volume), swept.rank, swept.length - 1)]
    found += candidates(layout, solution, balance, WITHIN * swept.conductance)
    # Rounded, so that the backends agree on which are equal and on their order.
    found = [c._replace(conductance=float(f"{c.conductance:.8g}")) for c in found]
    best, *rest = sorted(
        {c.conductance: c for c in found[::-1]}.values(), key=lambda c: c.conductance
    )
    kept = [best, *(c for c in rest if c.conductance <= WITHIN * best.conductance)]
    if balance.share:
        doubtful = small or float(xp.min(swept.profile)) * WITHIN < best.conductance
    elif best.share < DANGLING:
        doubtful = best.conductance > TIGHT
    else:
        doubtful = small
    return [c.side for c in kept[: SMALL_STARTS if small else STARTS]], doubtful


def fresh_sides(balance: Balance, seed: int) -> list[np.ndarray]:
    level, bounds = balance.level, balance.bounds
    return concurrently(lambda k: fresh_side(level, bounds, 64 * (seed + k), TRIES), range(FRESH))
