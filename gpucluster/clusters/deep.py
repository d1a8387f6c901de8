"""Deep multilevel partitioning (Gottesbüren, Heuer, Sanders, Schulz and Seemaier, 2021).

The graph is contracted to a few dozen vertices, whatever k is. On the way back up, a block is
bisected as soon as it has enough vertices, so bisections only ever see small graphs. Every level is
refined by annealed label propagation, and then by flows and FM where its boundary is narrow.

A *block* is a union of final parts that has yet to be split, or one such part. Its label is that of
its first part, and it holds the parts up to the next block's label. A run *forks* where two seeds
each solve a coarse level, and the better result goes on.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..backend import CPU
from ..multilevel import Level, Partition, small_clusters, v_cycle
from ..multilevel.annealing import annealed
from ..multilevel.objectives import overload
from ..multilevel.pairwise import bisected, refine_pairs
from ..multilevel.rebalance import rebalanced

BLOCK_VERTICES, BISECTION_TRIES = 12, 3
"""A block is bisected once each half would have so many vertices, and so many tries compete."""
COARSEST = 48
"""Contraction ends at this many vertices."""
INNER_SLACK = 0.7
"""A block that is still to be split may use this share of its parts' slack."""
HEAVIEST, LEAST_GROWTH = 0.2, 8
"""A coarse vertex weighs up to this share of a part, or so many vertices of the level below."""
LEAST_WORK = 2_000_000
"""The work budget is the effort times the graph's entries and vertices, or times this if more."""
ANNEALING_WORK, FEWEST_HOT_ROUNDS, MOST_HOT_ROUNDS = 9, 3, 45
"""Annealing on the finest level visits about this many work budgets of entries. Its rounds are kept
between the other two figures, of which the upper grows with the effort."""
VERTICES_PER_ROUND = 20
"""A tiny level gets fewer rounds, since FM does as well there in less time."""
COARSE_WORK = 0.6
"""A coarser level gets its share of the vertices, to this power, of the finest level's work."""
BAND_WORK, LEAST_BAND = 0.04, 200_000
"""The entries of the band for flows and FM: this share of the work budget, and at least so many."""
NARROW_CUT = 0.15
"""Flows run only if less than this share of the edge weight is cut."""
FORK_WORK, MOST_FORKS = 0.1, 8
"""A run forks on a level if all runs there stay within this share of the work budget, up to so many
runs for each unit of effort."""
FORKED_BLOCKS = 16
"""No run forks on a level with more blocks than this, since their luck evens out."""


@dataclass(frozen=True, eq=False)
class DeepPartitioner:
    """Splits the level ``finest`` into parts within ``caps``, with a light cut between them."""

    finest: Level
    shares: np.ndarray
    """The weight that each final part should have."""
    caps: np.ndarray
    """The most that each may have."""
    effort: float
    seed: int

    def best(self) -> Partition:
        """The best of a few runs that share the effort. A small graph forks from the start."""
        count = round(self.effort**0.5)
        each = replace(self, effort=self.effort / count)
        forks = int(np.clip(FORK_WORK * each._work // _size(self.finest), 1, MOST_FORKS // 2))
        runs = (replace(each, seed=self.seed + 7919 * run) for run in range(count * forks))
        return min((run.solve(Partition.whole(self.finest), forks) for run in runs), key=self.cost)

    def solve(self, start: Partition, forks: int = 1) -> Partition:
        """One V-cycle on the level of ``start``. ``forks`` is how many runs share that level."""

        def coarsen(whole: Partition) -> Partition | None:
            level = whole.level
            if level.n <= COARSEST or forks_at(level):
                return None
            mean = level.total_weight / level.n
            heaviest = min(HEAVIEST * self.shares.min(), level.total_weight / COARSEST)
            return small_clusters(whole, max(heaviest, LEAST_GROWTH * mean), self.seed)

        def forks_at(level: Level) -> bool:
            size = 2 * forks * _size(level)
            affordable = forks < MOST_FORKS * self.effort and size <= FORK_WORK * self._work
            blocks = min(len(self.caps), level.n / BLOCK_VERTICES)
            return affordable and blocks <= FORKED_BLOCKS * self.effort and level is not start.level

        def initial(whole: Partition) -> Partition:
            if not forks_at(whole.level):
                return self.refine(Partition(whole.level, whole.labels, len(self.caps)))
            runs = (replace(self, seed=2 * self.seed + fork) for fork in (1, 2))
            return min((run.solve(whole, 2 * forks) for run in runs), key=self.cost)

        return v_cycle(start, coarsen, [self.refine], initial)

    def refine(self, start: Partition) -> Partition:
        """Split the blocks that are large enough on this level, and lower the cut."""
        start = found = self._bisect_blocks(start)
        level, (floors, caps) = start.level, self._floors_and_caps(start)
        entries = level.matrix.n_entries
        if start.cut:
            boundary = entries * min(1, 2 * start.cut / level.edge_weight / level.n)
            work = ANNEALING_WORK * self._work * (level.n / self.finest.n) ** COARSE_WORK
            most = min(MOST_HOT_ROUNDS, level.n / VERTICES_PER_ROUND) * self.effort**0.5
            rounds = max(min(work / boundary, most), FEWEST_HOT_ROUNDS)
            found = annealed(start, floors, caps, int(rounds), self.seed)
        if overload(found, caps):
            found = rebalanced(found, caps)
        found = min(start, found, key=self.cost)
        if 0 < 2 * found.cut < NARROW_CUT * level.edge_weight * entries:
            band = max(BAND_WORK * self._work, LEAST_BAND * self.effort)
            found = refine_pairs(found, floors, caps, band)
        return found

    def cost(self, partition: Partition) -> tuple[float, int]:
        """Lower is better: first the weight over the caps, and then the cut."""
        return overload(partition, self._floors_and_caps(partition)[1]), partition.cut

    @property
    def _work(self) -> float:
        """The work budget, in entries visited."""
        return self.effort * max(_size(self.finest), LEAST_WORK)

    def _floors_and_caps(self, partition: Partition) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most that each block may weigh."""
        firsts, ends = _blocks(partition)
        floors, caps = np.zeros((2, partition.k))
        shares, caps[firsts] = self._share_and_cap(firsts, ends, partition.level)
        floors[firsts] = shares / 2
        return floors, caps

    def _share_and_cap(
        self, firsts: np.ndarray, ends: np.ndarray, level: Level
    ) -> tuple[np.ndarray, np.ndarray]:
        """The target load and the cap of each block that holds the parts ``firsts`` to ``ends``."""
        shares, caps = (CPU.offsets(values, float) for values in (self.shares, self.caps))
        share, cap = shares[ends] - shares[firsts], caps[ends] - caps[firsts]
        cap = np.where(ends - firsts > 1, share + INNER_SLACK * (cap - share), self.caps[firsts])
        if level is not self.finest:  # with less slack than a vertex weighs, nothing could move
            cap = np.maximum(cap, share + level.total_weight / level.n)
        return share, np.floor(cap)

    def _bisect_blocks(self, given: Partition) -> Partition:
        """Recursive bisection of every block that has enough vertices on this level."""
        level, partition, count = given.level, given, 0
        mean = level.total_weight / level.n
        least = 0 if level is self.finest else 2 * BLOCK_VERTICES * mean
        while count < len((blocks := _blocks(partition))[0]):
            count = len(blocks[0])
            due = (blocks[1] - blocks[0] > 1) & (self._share_and_cap(*blocks, level)[0] >= least)
            if not due.any():
                break
            partition, firsts, ends = partition.on(CPU), blocks[0][due], blocks[1][due]
            middles, load = (firsts + ends) // 2, partition.loads[firsts]
            share_a, cap_a = self._share_and_cap(firsts, middles, level)
            share_b, cap_b = self._share_and_cap(middles, ends, level)
            even = load * (share_b / (share_a + share_b))
            low = np.maximum(np.minimum(load - cap_a, even - mean / 2), even / 2)
            high = np.minimum(np.maximum(cap_b, even + mean / 2), (load + even) / 2)
            pairs, bounds = np.column_stack([firsts, middles]), np.column_stack([low, high])
            partition = bisected(partition, pairs, bounds, BISECTION_TRIES, self.seed % 2**40)
        if partition is given:
            return given
        return given.with_labels(partition.labels)


def _size(level: Level) -> int:
    return level.matrix.n_entries + level.n


def _blocks(partition: Partition) -> tuple[np.ndarray, np.ndarray]:
    """Each block's first final part, and the one after its last."""
    firsts = np.flatnonzero(partition.host_totals[0])
    return firsts, np.append(firsts[1:], partition.k)
