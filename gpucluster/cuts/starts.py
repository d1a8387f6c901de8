"""Chooses the cuts that refinement starts from."""

from collections.abc import Callable

import numpy as np

from ..backend import CPU, Array
from ..graph.layout import Layout
from ..spectral.solve import Solution
from .balance import Balance
from .candidates import Candidate, candidates, dangling_clusters
from .cells import SAMPLE, cells
from .fresh import fresh_sides
from .refinement.bridges import best_bridge
from .refinement.exact import EXACT
from .refinement.overlay import best_union
from .refinement.search import SMALL
from .sweep import Sweep

BETTER = 1 - 1e-9
"""One conductance is lower than another only by this factor, so that rounding decides nothing."""
STARTS, SMALL_STARTS = 2, 4
"""How many sweeps are refined on a large graph, and on a small one."""
BROAD = 0.25
"""From this many crossing entries a vertex, a cut is no bottleneck but may run between blocks."""
WITHIN = 1.5
"""Refinement seldom makes up for a start that is worse than the best by more than this factor."""
LEAKY = 6.0
"""The same for a coarse vertex where clusters dangle: it may be one of them and some more."""
TIGHT = 0.05
"""A cut of lower conductance is a bottleneck. Above it, many quite different cuts are close."""
CROWDED = 1.05
"""If all the known eigenvalues are within this factor, the best mixture may need unknown ones."""
EQUAL, CUBE = 1.0005, 0.15
"""The same for a cut that is no bottleneck, as in a hypercube: within this factor, under this μ."""
BINDING = 1.1
"""``min_share`` has ruled out the sweep's own cut if it raises the conductance by this factor."""


def starting_sides(
    layout: Layout,
    solution: Solution,
    swept: Sweep,
    balance: Balance,
    to_host: Callable[[Array], np.ndarray],
    seed: int,
) -> list[np.ndarray]:
    """Sides on the host, where ``to_host`` takes one that is over the rows of ``layout``."""
    if balance.graph.n_vertices <= EXACT:
        return [to_host(swept.side)]
    best, *rivals = ranked = _ranked(layout, solution, swept, balance)
    doubtful = _doubtful(layout, solution, swept, balance, best)
    rivals = [c for c in rivals if c.conductance <= WITHIN * best.conductance and not c.dangling]
    entries = layout.matrix.n_entries
    broad = bool(rivals) and 2 * best.conductance * best.share * entries > BROAD * layout.n
    count = SMALL_STARTS if entries <= SMALL else 1 if doubtful or broad else STARTS
    chosen = [best, *rivals][:count]
    sides, to_beat = [to_host(candidate.side) for candidate in chosen], best.conductance
    if broad and layout.n > SAMPLE:
        union = _union_of_blocks(layout, solution, balance, seed)
        sides += [] if union is None else [to_host(union)]
    if not balance.share:
        dangling = any(candidate.dangling for candidate in ranked)
        leak = (LEAKY if dangling else WITHIN) * to_beat
        clusters = dangling_clusters(layout, solution.hierarchy, leak)
        sides += [] if clusters is None else [to_host(clusters)]
        # No cut has less conductance than the lightest edge between two equal halves.
        if (dangling or clusters is not None) and (
            2 * layout.lightest / balance.total < BETTER * to_beat
        ):
            conductance, side = bridge_of(layout, balance, to_host)
            sides += [side] if conductance < BETTER * to_beat else []
            doubtful = doubtful and not conductance < min(TIGHT, to_beat)
    return sides + fresh_sides(layout, balance, to_host, seed) if doubtful else sides


def _union_of_blocks(
    layout: Layout, solution: Solution, balance: Balance, seed: int
) -> Array | None:
    load = layout.backend.constant(layout.n, 1.0) if balance.by_vertices else layout.degree
    cell = cells(layout, solution.block.vectors, seed)
    return best_union(layout.matrix, layout.degree, load, cell, balance.within(layout))


def bridge_of(
    layout: Layout, balance: Balance, to_host: Callable[[Array], np.ndarray]
) -> tuple[float, np.ndarray]:
    """The best cut of one edge, searched for in whichever rows on the host are the quicker."""
    if layout.renumbered and layout.backend is CPU:
        conductance, side = best_bridge(layout.matrix, layout.degree, layout.ids)
        return conductance, to_host(side)
    level = balance.level
    ids = np.arange(level.n, dtype=level.matrix.indices.dtype)
    return best_bridge(level.matrix, level.volume, ids)


def _doubtful(
    layout: Layout, solution: Solution, swept: Sweep, balance: Balance, best: Candidate
) -> bool:
    """Whether the best cut may well be like none of the sweeps."""
    tight, values = best.conductance < TIGHT, solution.block.values
    if best.dangling:
        return not tight or balance.share > 0
    if layout.matrix.n_entries <= SMALL or (tight and values[-1] < CROWDED * values[0]):
        return True
    if values[-1] < EQUAL * values[0] and values[0] < CUBE:
        return True
    if layout.known_local and not tight:  # a small world
        return True
    # The eigenvectors may be those of a cut that the balance rules out.
    xp = layout.backend.xp
    return balance.share > 0 and BINDING * float(xp.min(swept.profile)) < best.conductance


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
