"""Spends a bounded amount of work on some cuts: a little on each, and the rest on the best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...backend import concurrently
from ...graph.rows import dense
from .band import band_around
from .corridor import flow_side
from .exact import EXACT, best_side
from .levels import Level
from .moves import moved
from .multilevel import cycle
from .overlay import best_union, overlaid
from .split import Bounds, Split, split_of

SMALL = 250_000
"""A graph with at most this many entries is quick to coarsen whole."""
LARGE = 1_000_000
"""One with more is not worth coarsening if its boundary is most of it, since edges barely merge."""
BAND = 0.012
"""A band's entries, as a share of what a step of the solver reads. Wider ones cut better."""
VERTEX_COST = 8
"""How many entries a vertex counts for in that, which gives sparse graphs wider bands."""
SMALL_BAND = 0.2
"""The share of the entries in a band of a small graph."""
WIDER = 1.5
"""How much wider the band of the best cut is."""
REACH = 4.0
"""A band has at most this many times the volume of the smaller side."""
TURNS, PROGRESS = 3, 0.97
"""The best cut gets up to this many more turns, while each lowers it by this factor."""

Method = Callable[[Level, np.ndarray, Bounds], np.ndarray]


def refined(whole: Level, sides: Sequence[np.ndarray], bounds: Bounds, seed: int = 0) -> Split:
    """A cut that is no worse than any of these, with the fixed vertices where they were."""
    if whole.n <= EXACT and not whole.fixed.any():
        return split_of(whole, best_side(dense(whole.matrix), whole.volume, whole.load, bounds))
    search = _Search(whole, bounds, seed)
    begun = concurrently(search.begin, sides, whole.matrix.n_entries)
    begun.sort(key=lambda result: search.cost(result[0]))
    best, promising = begun[0]
    if search.everywhere(best):
        best = search.combined([split for split, _ in begun])
    for turn in range(TURNS if promising or search.small else 0):
        before, best = best, search.turn(best, turn)
        if search.cost(best) > (search.cost(before)[0], PROGRESS * before.conductance):
            break
    return best


@dataclass(frozen=True)
class _Search:
    whole: Level
    bounds: Bounds
    seed: int

    @property
    def small(self) -> bool:
        return self.whole.matrix.n_entries <= SMALL

    @property
    def large(self) -> bool:
        return self.whole.matrix.n_entries > LARGE

    @property
    def width(self) -> float:
        entries = self.whole.matrix.n_entries
        return SMALL_BAND * entries if self.small else BAND * (entries + VERTEX_COST * self.whole.n)

    def cost(self, split: Split) -> tuple[float, float]:
        return split.cost(self.bounds)

    def everywhere(self, split: Split) -> bool:
        """Whether the boundary is so much of the graph that a band would be no smaller."""
        indptr = self.whole.matrix.indptr
        return np.sum(indptr[split.boundary + 1] - indptr[split.boundary]) > indptr[-1] / 4

    def after_moves(self, split: Split) -> Split:
        side = moved(self.whole, split, self.bounds)
        if np.array_equal(side, split.side):
            return split
        return min(split, split_of(self.whole, side), key=self.cost)

    def begin(self, side: np.ndarray) -> tuple[Split, bool]:
        """A first, quick improvement of a side, and whether more may follow."""
        split = given = split_of(self.whole, side)
        if not (wide := self.everywhere(split)):
            split = self.in_band(split, flow_side, self.width)
        if self.cost(split)[0] > 0 or (wide and not self.large):
            split = self.after_moves(split)
        return split, wide or split is not given

    def combined(self, splits: list[Split]) -> Split:
        """The best of some cuts after moves, or, unless the graph is large, their overlay's."""
        whole, start = self.whole, splits[0]
        if len(splits) > 1 and not self.large and not whole.fixed.any():
            cell = overlaid([split.side for split in splits])
            union = best_union(whole.matrix, whole.volume, whole.load, cell, self.bounds)
            start = start if union is None else split_of(whole, union)
        return min(splits[0], self.after_moves(start), key=self.cost)

    def turn(self, split: Split, number: int) -> Split:
        """A flow where the boundary is narrow, and a multilevel cycle where that is no help."""
        given, multilevel = split, partial(cycle, seed=TURNS * self.seed + number)
        if self.everywhere(split) and not self.large:
            split = self.in_band(split, multilevel, np.inf)
        if not self.everywhere(split):
            split = self.in_band(split, flow_side, WIDER * self.width)
            if split is given and not self.small:
                split = self.in_band(split, multilevel, self.width)
        return split

    def in_band(self, split: Split, method: Method, width: float) -> Split:
        """The better of a cut and what a method makes of it in a band with ``width`` entries."""
        whole, seeds, total = self.whole, split.boundary, self.whole.matrix.n_entries
        reach = total * REACH * split.volumes.min() / whole.free_volume
        if min(width, reach) >= total:
            return min(
                split, split_of(whole, method(whole, split.side, self.bounds)), key=self.cost
            )
        if reach < width:  # a small side is taken whole, however many edges leave it
            seeds = np.union1d(seeds, np.flatnonzero(split.side == split.smaller))
        entries = int(min(width, reach))
        band, side, rows = band_around(
            whole, split.side, seeds, entries, split.volumes, split.loads
        )
        inner, side = split_of(band, method(band, side, self.bounds)), split.side.copy()
        side[rows] = inner.side[2:]
        boundary = rows[inner.boundary[inner.boundary >= 2] - 2]
        return min(split, inner._replace(side=side, boundary=boundary, gain=None), key=self.cost)
