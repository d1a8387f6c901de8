"""The well-separated sets that the plain walk's eigenvectors show, for each number of sets.

If the normalized Laplacian's eigenvalue μⱼ₊₁ is well above the worst conductance of some j sets,
every good clustering into j is near those sets (Peng, Sun and Zanetti, 2015). Such a split is
called clear.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..multilevel import Partition
from .crumbs import SIZEABLE, TAIL_SHARE, least_size
from .embedding import GAP, NOISE, Embedding
from .levels import WalkLevel
from .quotient import Quotient, relabelled
from .refinement import tighten
from .simplex import simplex_sets

CLEAR = 2.5
"""The least ratio of μⱼ₊₁ to the worst conductance in a clear split. Any split of a clique has 2,
and meshes, roads and social graphs stay near or under that."""
SEPARATE = 1.5
"""Eigenvectors mark separate sets if most have a conductance within this factor of their μ. The
pieces of a mesh have far more."""
LEAKY = 0.5
"""A small set of a higher conductance has no low eigenvalue of its own."""
WHISKER_SIZE = 0.25
"""A graph has a long tail of whiskers if most sets have under this share of the mean size."""
BEYOND_CHANCE = 4
"""Of hundreds of whiskers, one or another leaks less than the rest by chance. So to cut off a tiny
set takes this many times the evidence, unless the graph is seen to have no long tail."""
STRONGEST = 1e6
"""Strengths are cut off here, so that components have a finite one."""


@dataclass(frozen=True, eq=False)
class Split:
    """A connected graph's vertices in ``count`` sets, none of them a crumb."""

    embedding: Embedding
    walk: WalkLevel
    parts: Partition
    """Of ``walk``. The sets are unions of these."""
    table: np.ndarray
    """The set that each part belongs to."""
    sizes: np.ndarray
    conductances: np.ndarray
    crumbs: int
    """How many eigenvalues below the next one belong to crumbs, which the sets have absorbed."""
    doubt: float
    """The evidence for these sets is divided by this."""
    ceiling: float = 1.0
    """A bound on the next μ: twice the worst conductance of one more set, by Cheeger's inequality.
    It matters on a contracted level, whose eigenvalues are too high."""

    @property
    def count(self) -> int:
        return len(self.sizes)

    @property
    def partition(self) -> Partition:
        return Partition(self.parts.level, relabelled(self.parts.labels, self.table), self.count)

    @property
    def worst(self) -> float:
        return float(self.conductances.max())

    @property
    def even(self) -> bool:
        """Whether each set is sizeable beside the largest."""
        return bool(self.sizes.min() >= SIZEABLE * self.sizes.max())

    @property
    def next_value(self) -> float:
        """The lowest μ that neither a set nor a crumb accounts for, or 0 if it is not known."""
        values, place = self.embedding.spectrum, self.count + self.crumbs
        return min(float(values[place]), self.ceiling, 1) if place < len(values) else 0

    @property
    def strength(self) -> float:
        return strength(self.next_value / self.doubt, self.worst)

    @property
    def clear(self) -> bool:
        return self.strength >= 1

    @property
    def follows_gap(self) -> bool:
        """Whether the eigenvalues rise sharply after those of these sets."""
        return self.embedding.has_gap(self.count + self.crumbs)


def strength(next_value: float, worst: float) -> float:
    """The evidence for sets of this worst conductance. From 1, they are clear."""
    return STRONGEST if worst < NOISE else round(min(next_value / (CLEAR * worst), STRONGEST), 6)


@dataclass(frozen=True, eq=False)
class Survey:
    splits: dict[int, Split]
    """For each number of sets from 2, the split of the lowest worst conductance."""
    long_tail: bool = False
    """Whether most sets are whiskers, or too few eigenvectors were seen to tell."""
    unfinished: bool = False
    """Whether the last eigenvectors still marked well-separated sets, so that more may follow."""

    def joined(self, wider: "Survey") -> "Survey":
        """The better split of the two surveys, for each number of sets."""
        best = {c: s if wider.long_tail else replace(s, doubt=1) for c, s in self.splits.items()}
        best |= {c: max(s, best.get(c, s), key=_rank) for c, s in wider.splits.items()}
        return replace(wider, splits=best)

    def finest_clear(self) -> Split | None:
        counts = [count for count, split in self.splits.items() if split.clear]
        return self.splits[max(counts)] if counts else None

    def coarsest_clear(self, fewest: int) -> Split | None:
        """The clear split into the fewest sets, but at least this many."""
        counts = [count for count, split in self.splits.items() if split.clear and count >= fewest]
        return self.splits[min(counts)] if counts else None


def survey(embedding: Embedding, walk: WalkLevel, min_size: int | None, *, whole: bool) -> Survey:
    """The sets before each gap in the eigenvalues, and those that merging them gives.

    They are refined and measured on ``walk``, which is the embedding's level or a finer one. With
    ``whole``, the sets of all the eigenvectors are merged as well. That finds a set of low
    conductance whose eigenvalue lies among those of a mesh.
    """
    values, top = np.maximum(embedding.spectrum, NOISE), len(embedding.values)
    counts = {j for j in range(2, len(values)) if values[j] >= GAP * values[j - 1]}
    if top > 1 and (whole or values[top - 1] <= NOISE):
        counts.add(top)
    refine, long_tail, unfinished = partial(tighten, seed=walk.seed), not whole, False
    splits: dict[int, Split] = {}
    for j in sorted(counts, reverse=True):
        parts = embedding.walk.lifted(refine(simplex_sets(embedding, j)), walk, refine)
        sets = Quotient(walk, parts)
        if whole and j == top:
            whiskers = (sets.sizes < WHISKER_SIZE * sets.sizes.mean()) & (sets.conductances < LEAKY)
            long_tail = bool(whiskers.mean() > 0.5)
            separate = min(SEPARATE * values[j - 1], 1 / CLEAR)
            unfinished = np.quantile(sets.conductances, 0.75) <= separate and not long_tail
        for table, sizes, conductances, crumbs in _merges(sets, min_size):
            tiny = min_size is None and sizes.min() < TAIL_SHARE * sizes.max()
            doubt = BEYOND_CHANCE if long_tail and tiny else 1
            split = Split(embedding, walk, parts, table, sizes, conductances, crumbs, doubt)
            splits[split.count] = max(split, splits.get(split.count, split), key=_rank)
    for count, split in splits.items():
        if finer := splits.get(count + 1):
            splits[count] = replace(split, ceiling=2 * finer.worst)
    return Survey(splits, long_tail, bool(unfinished))


def _rank(split: Split) -> tuple[bool, float]:
    return split.clear, -float(np.float32(split.conductances.sum()))


def _merges(
    sets: Quotient, min_size: int | None
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, int]]:
    """Ever fewer sets: each step merges away a crumb, or else the set of highest conductance."""
    crumb_sizes: list[float] = []
    crumb_conductances: list[float] = []
    while sets.count > 1:
        alive, conductances = sets.alive, sets.conductances
        sizes = sets.sizes[alive]
        smallest = int(np.argmin(sizes))
        if sizes[smallest] < least_size(np.concatenate([sizes, crumb_sizes]), min_size):
            if conductances[smallest] < LEAKY:
                crumb_sizes.append(sizes[smallest])
                crumb_conductances.append(conductances[smallest])
            sets.absorb(int(alive[smallest]))
        else:
            low = np.count_nonzero(np.array(crumb_conductances) < CLEAR * conductances.max())
            yield sets.table, sizes, conductances, int(low)
            sets.absorb(sets.leakiest())
