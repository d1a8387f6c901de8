"""Spends a bounded amount of work on some cuts: a little on each, and the rest on the best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...backend import concurrently
from .band import band_around
from .exact import EXACT, best_side
from .flow import least_cut
from .levels import Level
from .moves import move_vertices, pull_of
from .multilevel import ROUNDS, cycle
from .split import Bounds, Split, split_of

SMALL = 250_000
"""A graph with at most this many entries is quick to coarsen whole."""
LARGE = 4_000_000
"""One with more is not worth coarsening if its boundary is most of it, since edges barely merge."""
BAND = 0.02
"""A band's entries, as a share of what a step of the solver reads. Wider ones cut better."""
VERTEX_COST = 8
"""How many entries a vertex counts for in that, which gives sparse graphs wider bands."""
SMALL_BAND = 0.2
"""The share of the entries in a band of a small graph."""
REACH = 4.0
"""A band has at most this many times the volume of the smaller side."""
FINALISTS, CONTENDING = 2, 1.05
"""How many cuts are refined to the end, if they are within this factor of the best."""
TURNS, PROGRESS = 3, 0.97
"""Each gets up to this many turns, as long as a turn lowers its conductance by this factor."""

Method = Callable[[Level, np.ndarray, Bounds, int], np.ndarray]


def refined(whole: Level, sides: Sequence[np.ndarray], bounds: Bounds, seed: int = 0) -> Split:
    """A cut that is no worse than any of these, with the fixed vertices where they were."""
    if whole.n <= EXACT and not whole.fixed.any():
        return split_of(whole, best_side(whole, bounds))
    search = _Search(whole, bounds, seed)
    splits = sorted(concurrently(search.begin, sides), key=search.cost)
    excess, conductance = search.cost(splits[0])
    distinct = {search.cost(split): split for split in reversed(splits)}
    finalists = [distinct[c] for c in sorted(distinct) if c <= (excess, CONTENDING * conductance)]
    return min(concurrently(search.finish, finalists[:FINALISTS]), key=search.cost)


@dataclass(frozen=True)
class _Search:
    whole: Level
    bounds: Bounds
    seed: int

    def cost(self, split: Split) -> tuple[float, float]:
        return split.cost(self.bounds)

    @property
    def small(self) -> bool:
        return self.whole.matrix.n_entries <= SMALL

    @property
    def width(self) -> float:
        entries = self.whole.matrix.n_entries
        return SMALL_BAND * entries if self.small else BAND * (entries + VERTEX_COST * self.whole.n)

    def begin(self, side: np.ndarray) -> Split:
        split = split_of(self.whole, side)
        if self.cost(split)[0] > 0:
            side = side.copy()
            move_vertices(self.whole, side, self.bounds, 1)
            split = min(split, split_of(self.whole, side), key=self.cost)
        if self.small:
            return self.step(split, cycle, np.inf, 0)
        return self.step(split, _flow, self.width / 2, 0)

    def finish(self, split: Split) -> Split:
        for turn in range(1, TURNS + 1):
            before = split
            split = self.step(split, _flow, self.width, turn)
            if self.small or split is before:
                split = self.step(split, cycle, np.inf if self.small else self.width, turn)
            if self.cost(split) > (self.cost(before)[0], PROGRESS * before.conductance):
                break
        return split

    def step(self, split: Split, method: Method, width: float, turn: int) -> Split:
        """The better of a cut and what a method makes of it in a band with ``width`` entries."""
        whole, seed = self.whole, 64 * (self.seed + turn)
        indptr, total = whole.matrix.indptr, whole.matrix.n_entries
        on_boundary = np.sum(indptr[split.boundary + 1] - indptr[split.boundary])
        entries = min(width, total * min(1, REACH * split.volumes.min() / whole.free_volume))
        if entries == total or on_boundary > total / 4:
            method = cycle if method is cycle and total <= LARGE else _moves
            found = split_of(whole, method(whole, split.side, self.bounds, seed))
        else:
            level, side, rows = band_around(
                whole, split.side, split.boundary, int(entries), split.volumes, split.loads
            )
            inner, side = split_of(level, method(level, side, self.bounds, seed)), split.side.copy()
            side[rows] = inner.side[2:]
            found = inner._replace(side=side, boundary=rows[inner.boundary[inner.boundary > 1] - 2])
        return min(split, found, key=self.cost)


def _moves(level: Level, side: np.ndarray, bounds: Bounds, seed: int) -> np.ndarray:
    side = side.copy()
    move_vertices(level, side, bounds, 2 * ROUNDS)
    return side


def _flow(level: Level, side: np.ndarray, bounds: Bounds, seed: int) -> np.ndarray:
    """The least cut, with ties going to the smaller side, and then moves to mend its balance."""
    split = split_of(level, side)
    smaller = bool(split.volumes[1] <= split.volumes[0])
    side = least_cut(level, side == smaller, abs(pull_of(split.weight, *split.volumes))) == smaller
    move_vertices(level, side, bounds, ROUNDS)
    return side
