"""Lowers the conductance of a bisection within a band, on the host: by flows, and then by FM.

A flow minimises  cut(S) − φ·vol(S)  over the sets S that differ from the smaller side only near its
boundary, where φ is the present conductance. Any S that beats the side there has a lower
conductance. That is Lang and Rao's MQI (2004) and Andersen and Lang's FlowImprove (2008).
"""

from typing import NamedTuple

import numpy as np

from ..backend import Array, host_loop
from ..multilevel import Partition
from ..multilevel.band import Band
from ..multilevel.flow import min_cut
from ..multilevel.fm import LOAD, VOLUME, fm_scratch, labelled, part_totals
from ..multilevel.localized import search_from_each
from ..multilevel.pairwise import fm_on_pairs, grow_corridor

OVERSHOOTS = (0.2, 0.03, 0.0)
"""The shares of the total weight by which a flow may carry a side past the even split."""
LOPSIDED = 0.45
"""A side with less than this share of the weight only gets the flow that cannot overshoot."""
MOST_FLOWS, FAST_PROGRESS = 8, 0.95
"""The most flows without overshoot. Another follows only if the last lowered the conductance by
this factor."""
LOCAL_PATIENCE = 12
"""The moves that an FM search from one vertex makes past its best state."""
CUT, LOAD_B = 0, 3
"""Indices into ``Bisection.sums``."""


class Cost(NamedTuple):
    """What a bisection is judged by. Lower is better."""

    overload: float
    """By how much the heavier side exceeds its cap."""
    conductance: float

    def times(self, factor: float) -> "Cost":
        """The same overload, with a multiple of the conductance."""
        return Cost(self.overload, factor * self.conductance)


class Bisection(NamedTuple):
    """Labels for a band's vertices, and the whole level's totals under them."""

    cost: Cost
    labels: np.ndarray
    sums: np.ndarray
    """The cut, the volumes of parts 0 and 1, and the load of part 1."""


def cost_of(partition: Partition, cap: float) -> Cost:
    return _cost(_sums_of(partition), partition.level.total_weight, cap)


def _sums_of(partition: Partition) -> np.ndarray:
    loads, volumes = partition.host_totals
    return np.array([partition.cut, *volumes, loads[1]], float)


def _cost(sums: np.ndarray, total: float, cap: float) -> Cost:
    cut, volume_a, volume_b, load = sums.tolist()
    if min(volume_a, volume_b) <= 0:
        return Cost(np.inf, np.inf)
    return Cost(max(load - cap, total - load - cap, 0.0), cut / min(volume_a, volume_b))


class BandSearch:
    """Flow and FM refinement of the bisection in one band.

    No side may weigh over ``cap``. A flow's corridor has at most ``entries``; with 0, only FM runs.
    """

    def __init__(self, band: Band, cap: float, entries: float) -> None:
        self.band, self.cap, self.entries = band, cap, entries
        level = self.level = band.partition.level
        self.total = band.whole.level.total_weight
        self.start = self._bisection(band.partition.labels, _sums_of(band.whole))
        self._scratch = fm_scratch(level.n, band.fixed)
        self._position, self._rows = np.zeros(level.n, np.int32), np.empty(level.n, np.int64)

    def run(self, start: Bisection | None = None) -> Bisection:
        """The best bisection found from a start, by default the band's own. It is no worse."""
        best = start or self.start
        if not self.entries or best.cost.conductance == np.inf:
            return self.fm(best)
        if best.cost.overload:
            best = self.fm(best)
        if min(load := best.sums[LOAD_B], self.total - load) >= LOPSIDED * self.total:
            for overshoot in OVERSHOOTS[:-1]:
                found = self.flow(best, overshoot)
                if found.sums[CUT] >= best.sums[CUT]:
                    break
                if (found := self.fm(found)).cost < best.cost.times(FAST_PROGRESS):
                    return found  # the boundary has moved far, and is better off in a new band
                if found.cost < best.cost:
                    best = found
                    break
        for _ in range(MOST_FLOWS):
            before, best = best, min(best, self.flow(best, 0.0), key=lambda found: found.cost)
            if best.cost >= before.cost.times(FAST_PROGRESS):
                break
        return self.fm(best)

    def applied(self, found: Bisection) -> Partition:
        """The whole level's partition under a bisection of the band."""
        whole = self.band.whole
        if found.cost >= self.start.cost:
            return whole
        cut, *volumes, load = map(int, found.sums)
        loads = [int(self.total) - load, load]
        return self.band.applied(found.labels).with_totals(cut, loads, volumes)

    def flow(self, start: Bisection, overshoot: float) -> Bisection:
        """The minimum cut in a corridor along the boundary. It may be worse than ``start``.

        Without ``overshoot``, the smaller side is rewarded for volume, and stays the smaller.
        """
        cut, *volumes, load = start.sums.tolist()
        small = int(volumes[1] <= volumes[0])
        own = load if small else self.total - load
        gap = self.total * abs(volumes[0] - volumes[1]) / sum(volumes)
        gained, lost = min(gap / 2, self.cap - own), min(2 * gap, self.cap - (self.total - own))
        rooms = np.array([gained, lost]) * (1 + 1e-9) + overshoot * self.total
        return self._min_cut(start, small, rooms, 0.0 if overshoot else cut / volumes[small])

    def subset_below(self, conductance: float) -> Bisection:
        """A set in or beside part 1 with cut / volume under this, or else the empty set."""
        outside = self.total - self.start.sums[LOAD_B]
        return self._min_cut(self.start, 1, np.array([outside / 2, np.inf]), conductance)

    def _min_cut(self, start: Bisection, small: int, rooms: np.ndarray, pull: float) -> Bisection:
        """Minimise  cut − pull·vol(part ``small``).  ``rooms`` bound what it gains and loses."""
        level, labels = self.level, start.labels
        graph = labelled(level, labels, volumes=True)
        corridor = self._boundary(labels), self.band.fixed, np.append(rooms, self.entries)
        count = grow_corridor(graph, 1 - small, small, *corridor, self._position, self._rows)
        if count == 0:
            return start
        rows, labels = self._rows[:count], labels.copy()
        volume = level.volume[rows]
        bonus = np.ceil(pull * volume)
        taken, saved = min_cut(
            level.matrix, labels, (1 - small, small), rows, self._position, bonus
        )
        found = taken == bool(small)
        entering, labels[rows] = found - labels[rows].astype(float), found
        shift, weight = volume @ entering, level.vertex_weight[rows] @ entering
        return self._bisection(labels, start.sums + np.array([-saved, -shift, shift, weight]))

    def fm(self, start: Bisection) -> Bisection:
        """Single moves, which first bring the sides within the cap if they can.

        Searches from the whole boundary are followed by one from each vertex on it.
        """
        if start.cost.conductance == np.inf:
            return start
        level, labels, (cut, *volumes, load) = self.level, start.labels.copy(), start.sums.tolist()
        boundary = self._boundary(labels)
        graph = labelled(level, labels, volumes=True)
        parts = part_totals([self.total - load, load], -np.inf, self.cap, volumes)
        tasks = np.array([[0, 1]]), np.array([[0, len(boundary)]]), boundary, parts
        reserve = np.arange(level.n if start.cost.overload else 0)
        cut = fm_on_pairs(graph, tasks, cut, reserve, 1.0, self._scratch)
        cut = search_from_each(graph, parts, cut, boundary, 0.0, LOCAL_PATIENCE, 1.0, self._scratch)
        return self._bisection(labels, np.array([cut, *parts[:, VOLUME], parts[1, LOAD]]))

    def _bisection(self, labels: np.ndarray, sums: np.ndarray) -> Bisection:
        return Bisection(_cost(sums, self.total, self.cap), labels, sums)

    def _boundary(self, labels: np.ndarray) -> np.ndarray:
        """The vertices with a neighbour on the other side."""
        crossing = np.zeros(self.level.n, bool)
        _mark_crossing(*self.level.matrix[:2], labels, crossing)
        return np.flatnonzero(crossing)


@host_loop
def _mark_crossing(indptr: Array, indices: Array, labels: Array, out: Array) -> None:
    """``Partition.leaving > 0`` in one call, whose launches would cost more than a small band."""
    for i in range(out.shape[0]):
        for p in range(indptr[i], indptr[i + 1]):
            out[i] |= labels[indices[p]] != labels[i]
