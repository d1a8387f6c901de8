"""Chooses the cuts that refinement starts from."""

import numpy as np

from ..backend import Array, concurrently
from ..graph.layout import Layout
from ..spectral.solve import Solution
from .balance import Balance
from .candidates import DANGLING, Candidate, candidates, dangling_clusters
from .refinement.exact import EXACT
from .refinement.multilevel import fresh_side
from .refinement.search import COMBINED, SMALL
from .sweep import Sweep

STARTS = 2
"""How many sweeps of a large graph with a bottleneck are refined."""
WITHIN = 1.5
"""Refinement seldom makes up for a start that is worse than the best by more than this factor."""
TIGHT = 0.05
"""A cut of lower conductance is a bottleneck. Above it, many quite different cuts are close."""
CROWDED = 1.05
"""If all the known eigenvalues are within this factor, the best mixture may need unknown ones."""
TWICE = 4_000_000
"""Under ``min_share``, a graph with up to this many entries is coarsened afresh twice at once."""


def spectral_sides(
    layout: Layout, solution: Solution, swept: Sweep, balance: Balance
) -> tuple[list[Array], bool]:
    """The most promising sweeps, and whether the best cut may well be like none of them."""
    if balance.graph.n_vertices <= EXACT:
        return [swept.side], False
    best, *rivals = _ranked(layout, solution, swept, balance)
    small, tight = layout.matrix.n_entries <= SMALL, best.conductance < TIGHT
    values = solution.block.values
    if best.share < DANGLING:
        doubtful = not tight or balance.share > 0
    else:
        doubtful = small or (tight and values[-1] < CROWDED * values[0])
    if balance.share and not doubtful:  # the eigenvectors may be those of a cut that is ruled out
        doubtful = WITHIN * float(layout.backend.xp.min(swept.profile)) < best.conductance
    count = COMBINED if small else 1 if doubtful else STARTS if tight else COMBINED
    rivals = [
        c for c in rivals if c.conductance <= WITHIN * best.conductance and c.share >= DANGLING
    ]
    sides = [candidate.side for candidate in [best, *rivals][:count]]
    dangling = None if balance.share else dangling_clusters(solution.hierarchy, best.conductance)
    return sides if dangling is None else [*sides, dangling], doubtful


def _ranked(layout: Layout, solution: Solution, swept: Sweep, balance: Balance) -> list[Candidate]:
    """The sweep and its rivals, best first. Of those that only rounding sets apart, one is kept."""
    xp = layout.backend.xp
    share = float(
        xp.vecdot(xp.astype(swept.side, xp.float64), layout.degree) / xp.sum(layout.degree)
    )
    found = [Candidate(swept.conductance, min(share, 1 - share), swept.rank, swept.length - 1)]
    found += candidates(layout, solution, balance, WITHIN * swept.conductance)
    distinct = {float(f"{candidate.conductance:.8g}"): candidate for candidate in reversed(found)}
    return [distinct[conductance] for conductance in sorted(distinct)]


def fresh_sides(balance: Balance, seed: int) -> list[np.ndarray]:
    """Sides found on the graph itself, by coarsening it."""
    twice = balance.share and balance.level.matrix.n_entries <= TWICE
    seeds = range(seed, seed + (2 if twice else 1))
    return concurrently(lambda seed: fresh_side(balance.level, balance.bounds, seed), seeds)
