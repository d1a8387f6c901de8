"""Starts that owe nothing to the eigenvectors: sides grown on a fresh coarsening of the graph."""

from collections.abc import Callable

import numpy as np

from ..backend import Array, concurrently
from ..graph.layout import Layout
from .aggregated import Level as Aggregated
from .aggregated import is_ragged
from .balance import Balance
from .refinement.levels import Level
from .refinement.multilevel import fresh_side
from .refinement.split import Bounds, split_of

TWICE = 4_000_000
"""Under ``min_share``, a graph with up to this many entries is coarsened afresh twice at once."""
LARGE, SHRUNK, FEWEST = 100_000, 50, 500
"""A mesh with LARGE vertices is first aggregated to SHRUNK times fewer, but not under FEWEST."""
TRIED, KEPT = 6, 2
"""How many sides are found there, and how many of them are refined on the mesh."""


def fresh_sides(
    layout: Layout, balance: Balance, to_host: Callable[[Array], np.ndarray], seed: int
) -> list[np.ndarray]:
    """Sides on the host, where ``to_host`` takes one that is over the rows of ``layout``."""
    if sides := _on_aggregates(layout, balance, seed):
        return [to_host(side) for side in sides]
    count = 2 if balance.share and balance.level.matrix.n_entries <= TWICE else 1
    return _grown(balance.level, balance.bounds, range(seed, seed + count))


def _grown(level: Level, bounds: Bounds, seeds: range) -> list[np.ndarray]:
    return concurrently(lambda seed: fresh_side(level, bounds, seed), seeds, level.matrix.n_entries)


def _on_aggregates(layout: Layout, balance: Balance, seed: int) -> list[Array]:
    """Empty, unless this is a large mesh. Any small clusters serve there, so many tries can share
    the first levels. On a social graph they would straddle its communities."""
    if not layout.geometric or layout.n < LARGE:
        return []
    if is_ragged(coarse := Aggregated.of(layout, seed)):
        return []
    parents: list[Array] = []
    while coarse.n * SHRUNK > layout.n:
        coarser, parent = coarse.coarser()
        if not FEWEST <= coarser.n <= 0.9 * coarse.n:
            break
        coarse, parents = coarser, [parent, *parents]
    if TRIED * coarse.matrix.n_entries > layout.matrix.n_entries:
        return []
    coarse, places = coarse.canonical()
    load = coarse.counts if balance.by_vertices else coarse.degree
    level = Level(coarse.matrix, coarse.degree, load, np.zeros(coarse.n, bool))
    bounds = balance.within(layout)
    found = _grown(level, bounds, range(TRIED * seed, TRIED * (seed + 1)))
    found.sort(key=lambda side: split_of(level, side).cost(bounds))
    sides = [layout.backend.asarray(side[places]) for side in found[:KEPT]]
    for parent in parents:
        sides = [layout.backend.xp.take(side, parent) for side in sides]
    return sides
