"""Turns least cuts in a band into cuts of low conductance that keep within the bounds."""

from dataclasses import replace

import numpy as np

from .flow import least_cut
from .levels import Level
from .moves import moved, pull_of
from .split import Bounds, Split, split_of

FAST = 0.9
"""A flow is run again at once in the same band if it lowered the conductance by this factor."""
MARGIN = 1e-6
"""By this share a flow must beat the cut that it starts from, so that rounding does not decide."""


def flow_side(band: Level, side: np.ndarray, bounds: Bounds) -> np.ndarray:
    """The band's least cut, mended by moves. If it is too uneven, a narrower band's may win."""
    given = split_of(band, side)
    found = _least(band, given, bounds)
    sides = [found.side]
    if found.cost(bounds)[0] > 0:
        sides.append(least_cut(*_narrowed(band, side, bounds)))
    sides = [moved(band, side, bounds) for side in sides]
    return sides[0] if len(sides) == 1 else min(sides, key=lambda s: split_of(band, s).cost(bounds))


def _least(band: Level, split: Split, bounds: Bounds) -> Split:
    """The least cut, with ties going to the smaller side.

    A lopsided cut is rewarded for volume at its own conductance. Where the band holds all of its
    smaller side, that repeats while the conductance falls fast, as in Lang and Rao's MQI.
    """
    enclosed = not band.volume[int(split.smaller)]
    while True:
        pull = abs(pull_of(split.weight, *split.volumes)) * (1 - MARGIN)
        found = split_of(band, least_cut(band, split.side == split.smaller, pull) == split.smaller)
        if not (pull and enclosed) or found.cost(bounds) >= (0, FAST * split.conductance):
            return found if found.conductance < np.inf else split
        split = found


def _narrowed(band: Level, side: np.ndarray, bounds: Bounds) -> tuple[Level, np.ndarray]:
    """The band with so much fixed from its two rims inward that any cut meets the bounds."""
    inside, outside = (np.flatnonzero(~band.fixed & (side == mark)) for mark in (True, False))
    across = np.concatenate([inside[::-1], outside])
    after = band.load @ (side & band.fixed) + np.cumsum(band.load[across])
    needed, barred = across[after - band.load[across] < bounds.low], across[after > bounds.high]
    side, fixed = side.copy(), band.fixed.copy()
    side[barred], side[needed] = False, True
    fixed[barred] = fixed[needed] = True
    return replace(band, fixed=fixed), side
