"""Refines bisections for conductance, on any level of the multilevel engine.

A narrow boundary goes to the host in a band, for flows and FM. A broad one stays on the level's
device, for rounds of label propagation. One such refinement of a cut is a *turn*.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..backend import Array, Marks, concurrently
from ..multilevel import LabelPropagation, Level, Objective, Partition
from ..multilevel.band import band_around
from .band_search import BandSearch, Cost, cost_of

BAND_SHARE, VERTEX_ENTRIES, LEAST_BAND = 0.015, 8, 40_000
"""A band has this share of a level's entries, each vertex counted as so many, or at least these."""
BAND_RINGS = 2.0
"""A band has at least this many times the entries of the rows on the boundary."""
SMALL_SIDE_REACH, SMALL_SIDE_MARGIN = 3, 5_000
"""The band of a small side has no more than this many times its entries, and so many more."""
WIDEST_CORRIDOR, LEAST_CORRIDOR = 0.3, 2_000
"""A flow runs on at most this share of a level's entries, or on so many."""
BROAD_BOUNDARY, TINY_LEVEL = 0.25, 300
"""A boundary is broad if its rows have this share of the entries, on a level of more vertices."""
WHOLE_LEVEL_FM = 100_000
"""FM follows label propagation on a level with up to so many entries, or to meet the cap."""
PROPAGATION_WORK, FEWEST_ROUNDS, MOST_ROUNDS, MOST_COARSE_ROUNDS = 6_000_000, 3, 30, 6
"""The rounds of label propagation visit about so many entries, within these limits."""
HEAT, COLD_ROUNDS, BATCHES = 0.9, 2, 8
"""The annealing temperature of the first round, the last rounds without noise, and the batches in a
round."""
EVEN_WITHIN, CAPPED_EVEN_WITHIN = 0.03, 0.1
"""The pull towards the smaller side fades once the sides differ by under this share. Under a cap
the moves are not damped, and a steeper pull would swing the sides to and fro."""
SLIGHT_OVERLOAD = 0.01
"""A share of the total weight that a start may exceed the cap by."""
MOST_TURNS, TURN_PROGRESS, BEHIND = 4, 0.97, 1.05
"""The most turns for one cut. It gets another only if the last lowered its conductance by the
second factor, and left it within the last factor of the best cut."""


class _Turn(NamedTuple):
    before: Cost
    """The least cost before the turn's last step."""
    cost: Cost
    cut: Partition


@dataclass(frozen=True, eq=False)
class CutRefiner:
    """Lowers the conductance of bisections of ``finest``, or of its coarser levels."""

    finest: Level
    cap: float
    """The most that a side may weigh."""
    seed: int

    def cost(self, partition: Partition) -> Cost:
        return cost_of(partition, self.cap_on(partition.level))

    def promise(self, start: Partition) -> Cost:
        """The cost that ranks cuts before refinement, which will mend a slight overload."""
        overload, conductance = self.cost(start)
        return Cost(max(overload - SLIGHT_OVERLOAD * start.level.total_weight, 0.0), conductance)

    def cap_on(self, level: Level) -> float:
        """A coarse level's cap leaves room for a vertex to move. Finer levels make up for that."""
        if level is self.finest:
            return self.cap
        return max(self.cap, level.total_weight * (0.5 + max(1 / level.n, SLIGHT_OVERLOAD)))

    def best_of(self, starts: Sequence[Partition]) -> Partition:
        """The best of these cuts after some turns. One that stalls or falls behind gets no more."""
        results: list[_Turn] = []
        for _ in range(MOST_TURNS):
            turns = self._turn(starts)
            results = [min([*results, *turns], key=lambda turn: turn.cost)]
            hope = results[0].cost.times(BEHIND)
            starts = [t.cut for t in turns if t.cost < min(t.before.times(TURN_PROGRESS), hope)]
            if not starts:
                break
        return results[0].cut

    def refine(self, start: Partition) -> Partition:
        """One turn, as the V-cycle asks for on each level."""
        return self._turn([start])[0].cut

    def within_cap(self, start: Partition) -> Partition:
        """A last resort: FM on the whole level on the host, where any vertex may even the sides."""
        band = band_around(start, np.inf)
        assert band is not None
        return band.applied(BandSearch(band, self.cap, 0).run().labels)

    def _turn(self, starts: Sequence[Partition]) -> list[_Turn]:
        """Refine each start once. The bands are searched at the same time."""
        level = starts[0].level
        cap, entries = self.cap_on(level), level.matrix.n_entries
        searches, turns = {}, []
        for start in starts:
            if not is_broad(start):
                search = self._search(start, start.leaving > 0, _band_entries(start))
                search.entries = min(search.entries, max(WIDEST_CORRIDOR * entries, LEAST_CORRIDOR))
                searches[search] = search.start.cost
                continue
            moved = min(start, self._propagated(start), key=self.promise)
            uneven = level is self.finest and self.cost(moved).overload > 0
            if (uneven or entries <= WHOLE_LEVEL_FM) and (band := band_around(moved, np.inf)):
                searches[BandSearch(band, cap, 0)] = min(self.cost(start), self.cost(moved))
            else:
                turns.append(_Turn(self.cost(start), self.cost(moved), moved))
        results = concurrently(BandSearch.run, searches, entries)
        for (search, before), found in zip(searches.items(), results, strict=True):
            turns.append(_Turn(before, found.cost, search.applied(found)))
        return turns

    def best_subset(self, start: Partition, to_beat: float) -> Partition:
        """A cut in or beside part 1 of conductance under ``to_beat``, or else ``start``.

        The part is in the band whole, so one flow shows whether there is such a cut.
        """
        search = self._search_around_part(start, None)
        found = search.subset_below(to_beat)
        return search.applied(search.run(found)) if found.cost.conductance < np.inf else start

    def around_part(self, start: Partition, barred: Array) -> Partition:
        """Flows and FM near part 1, which leave the vertices of the mask ``barred`` alone."""
        if start.level.entries_at(start.labels == 1) <= LEAST_BAND:
            search = self._search_around_part(start, barred)
        elif is_broad(start):
            return start
        else:
            search = self._search(start, start.leaving > 0, _band_entries(start), barred)
        return search.applied(search.run())

    def _search_around_part(self, start: Partition, barred: Array | None) -> BandSearch:
        """A search in a band that holds all of part 1, so that a flow may keep any subset."""
        part = start.labels == 1
        entries = SMALL_SIDE_REACH * start.level.entries_at(part) + SMALL_SIDE_MARGIN
        return self._search(start, part, entries, barred)

    def _search(
        self, start: Partition, core: Array, entries: float, barred: Array | None = None
    ) -> BandSearch:
        """A search in a band of so many entries, grown from the mask ``core``, which must fit."""
        level = start.level
        marks = Marks.none(level.backend, level.n)
        marks.values[: level.n] = level.backend.xp.astype(core, marks.values.dtype)
        band = band_around(start, entries, 0, marks, barred)
        assert band is not None
        return BandSearch(band, self.cap_on(level), entries)

    def _propagated(self, start: Partition) -> Partition:
        """Annealed label propagation on  cut − φ·vol(smaller side),  smoothed at the even split."""
        level, loads = start.level, start.host_totals[0]
        gap = max(abs(float(loads[0] - loads[1])), EVEN_WITHIN * level.total_weight)
        cap, caps = self.cap_on(level), None
        if cap < level.total_weight:
            cap = max(cap, (0.5 + SLIGHT_OVERLOAD / 2) * level.total_weight)  # room to move
            caps = level.backend.asarray(np.full(2, cap))
            gap = max(gap, CAPPED_EVEN_WITHIN * level.total_weight)
        objective = Objective(start.cut / max(float(loads.min()), 1.0) / gap, caps)
        most = MOST_ROUNDS if level is self.finest else MOST_COARSE_ROUNDS
        affordable = PROPAGATION_WORK // (level.matrix.n_entries + level.n)
        rounds = min(max(affordable, FEWEST_ROUNDS), most)
        heat = np.append(np.linspace(HEAT, HEAT / 4, rounds - COLD_ROUNDS), 0.0)
        moves = LabelPropagation(
            start,
            objective,
            self.seed + level.n,
            awake=start.boundary(),
            heat=heat,
            damped=True,
            batches=BATCHES,
        )
        moves.run(rounds)
        return moves.result()


def is_broad(partition: Partition) -> bool:
    """Whether so many vertices lie on the boundary that no band around it is narrow."""
    level = partition.level
    most = BROAD_BOUNDARY * level.matrix.n_entries
    return level.n > TINY_LEVEL and partition.boundary_entries > most


def _band_entries(partition: Partition) -> float:
    level, entries = partition.level, partition.level.matrix.n_entries
    widest = max(BAND_SHARE * (entries + VERTEX_ENTRIES * level.n), LEAST_BAND)
    own = partition.host_totals[0].min() / level.total_weight * entries
    least = BAND_RINGS * partition.boundary_entries
    return max(min(widest, SMALL_SIDE_REACH * own + SMALL_SIDE_MARGIN), least)
