"""The well-separated sets that the plain walk's eigenvectors show, for each number of sets.

If the normalized Laplacian's eigenvalue μⱼ₊₁ is well above the worst conductance of some j sets,
every good clustering into j is near those sets (Peng, Sun and Zanetti, 2015). Such a split is
called clear.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..backend import Array
from .crumbs import TAIL_SHARE, least_size
from .embedding import NOISE, Embedding
from .levels import Level
from .quotient import Quotient, relabelled
from .simplex import simplex_sets

CLEAR = 2.5
"""The least ratio of μⱼ₊₁ to the worst conductance in a clear split. Any split of a clique has 2,
and meshes, roads and social graphs stay near or under that."""
GAP = 1.4
"""The least ratio of μⱼ₊₁ to μⱼ at which j sets are looked for. A clear split has about 1.25 or,
unless its sets are two equal halves, far more."""
SEPARATE = 1.5
"""Eigenvectors mark separate sets if most have a conductance within this factor of their μ. The
pieces of a mesh have far more."""
LEAKY = 0.5
"""A crumb of a higher conductance has no low eigenvalue of its own."""
WHISKER = 2
"""In a graph with a ragged fringe, a split that cuts off a tiny set needs this many times the
evidence. Of its hundreds of whiskers, one or another leaks less than the rest by chance."""
STRONGEST = 1e6
"""Strengths are cut off here, so that components have a finite one."""

Refiner = Callable[[Level, Array, int], Array]
"""Gives labels of the same k sets whose normalized cut is no higher."""


@dataclass(frozen=True, eq=False)
class Split:
    """A connected graph's vertices in ``count`` sets, none of them a crumb."""

    embedding: Embedding
    parts: Array
    """Labels on the embedding's level."""
    table: np.ndarray
    """The set that each of those labels belongs to."""
    sizes: np.ndarray
    conductances: np.ndarray
    crumbs: int
    """How many eigenvalues below the next one belong to crumbs, which the sets have absorbed."""
    doubt: float
    """The evidence for these sets is divided by this."""

    @property
    def count(self) -> int:
        return len(self.sizes)

    @property
    def labels(self) -> Array:
        return relabelled(self.parts, self.table)

    @property
    def worst(self) -> float:
        return float(self.conductances.max())

    @property
    def next_value(self) -> float:
        """The lowest μ that neither a set nor a crumb accounts for, or 0 if it is not known."""
        values, place = self.embedding.spectrum, self.count + self.crumbs
        return min(float(values[place]), 1) if place < len(values) else 0

    @property
    def strength(self) -> float:
        return strength(self.next_value / self.doubt, self.worst)

    @property
    def clear(self) -> bool:
        return self.strength >= 1

    @property
    def follows_gap(self) -> bool:
        """Whether the eigenvalues rise sharply after those of these sets."""
        values = self.embedding.spectrum[: self.count + self.crumbs]
        return bool(self.next_value >= GAP * values[-1])


def strength(next_value: float, worst: float) -> float:
    """The evidence for sets of this worst conductance. From 1, they are clear."""
    return STRONGEST if worst < NOISE else round(min(next_value / (CLEAR * worst), STRONGEST), 6)


@dataclass(frozen=True, eq=False)
class Survey:
    splits: dict[int, Split]
    """For each number of sets from 2, the split of the lowest worst conductance."""
    unfinished: bool = False
    """Whether the last eigenvectors still marked well-separated sets, so that more may follow."""

    def coarsest_clear(self, fewest: int) -> Split | None:
        """The clear split into the fewest sets, but at least this many."""
        counts = [count for count, split in self.splits.items() if split.clear and count >= fewest]
        return self.splits[min(counts)] if counts else None


def survey(
    embedding: Embedding,
    min_size: int | None,
    refine: Refiner,
    *,
    whole: bool,
    ragged: bool = False,
) -> Survey:
    """The sets before each gap in the eigenvalues, and those that merging them gives.

    With ``whole``, the sets of all the eigenvectors are merged as well. That finds a set of low
    conductance whose eigenvalue lies among those of a mesh.
    """
    values, top = np.maximum(embedding.spectrum, NOISE), len(embedding.values)
    counts = {j for j in range(2, len(values)) if values[j] >= GAP * values[j - 1]}
    found = Survey({})
    if top > 1 and (whole or values[top - 1] <= NOISE):
        counts.add(top)
    for j in sorted(counts):
        parts, count = simplex_sets(embedding, j)
        if count == 1:
            continue
        parts = refine(embedding.level, parts, count)
        sets = Quotient(embedding.level, parts, count)
        long_tail = 2 * np.count_nonzero(_crumbs(sets, [], min_size)) > count
        separate = np.quantile(sets.conductances, 0.75) <= min(SEPARATE * values[j - 1], 1 / CLEAR)
        whiskers = long_tail or (ragged and 2 * sets.sizes.max() > sets.sizes.sum())
        unfinished = bool(j == top and separate and not whiskers)
        found = replace(found, unfinished=unfinished)
        for split in _merges(embedding, parts, sets, min_size, ragged):
            rival = found.splits.get(split.count)
            if rival is None or _rank(split) > _rank(rival):
                found.splits[split.count] = split
    return found


def _rank(split: Split) -> tuple[bool, float]:
    return split.clear, -float(np.float32(split.conductances.sum()))


def _crumbs(sets: Quotient, absorbed: list[float], min_size: int | None) -> np.ndarray:
    small = sets.sizes < least_size(np.concatenate([sets.sizes, absorbed]), min_size)
    return small | sets.trees


def _merges(
    embedding: Embedding, parts: Array, sets: Quotient, min_size: int | None, ragged: bool
) -> Iterator[Split]:
    """Ever fewer sets: each step merges away a crumb, or else the set of highest conductance."""
    sizes: list[float] = []
    leaks: list[float] = []
    while len(sets) > 1:
        conductances, crumbs = sets.conductances, _crumbs(sets, sizes, min_size)
        if crumbs.any():
            chosen = int(np.argmin(np.where(crumbs, sets.sizes, np.inf)))
            if conductances[chosen] < LEAKY:
                sizes.append(sets.sizes[chosen])
                leaks.append(conductances[chosen])
        else:
            low = sum(leak < CLEAR * conductances.max() for leak in leaks)
            tiny = min_size is None and sets.sizes.min() < TAIL_SHARE * sets.sizes.max()
            doubt = WHISKER if ragged and tiny else 1
            yield Split(
                embedding, parts, sets.table, sets.sizes.copy(), conductances, int(low), doubt
            )
            chosen = sets.leakiest()
        sets.absorb(chosen)
