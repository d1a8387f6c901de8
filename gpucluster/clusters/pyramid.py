"""A graph's ever coarser levels, built as they are needed, and the way back up for labels."""

import numpy as np

from ..backend import Array, report
from ..graph.totals import Totals
from .levels import Level
from .search import SHRINK, search
from .votes import vote

LEAST_PER_CLUSTER = 4
"""No level with fewer vertices for each cluster is used."""
THIN, SHORT_ROWS = 0.2, 40
"""Searches serve up to this share of cut weight and this mean row length; votes serve beyond."""
LONG_ROWS = 60
"""A coarse level with longer rows is passed over: a search costs their square, and gains little."""


class Pyramid:
    def __init__(self, finest: Level) -> None:
        self._levels = [finest]
        self._parents: list[Array] = []
        """For each level but the last, the vertex on the next one of each of its own."""

    def __getitem__(self, depth: int) -> Level:
        return self._levels[depth]

    def reaches(self, depth: int, k: int) -> bool:
        """Whether the level at this depth, which is built if need be, has room for k clusters."""
        if depth == len(self._levels) and self._levels[-1].n > LEAST_PER_CLUSTER * k:
            report("Coarsening")
            level, parents = self._levels[-1].coarser()
            self._levels.append(level)
            self._parents.append(parents)
        return depth < len(self._levels) and self[depth].n >= LEAST_PER_CLUSTER * k

    def is_thin(self, sums: Totals) -> bool:
        """Whether the boundaries of clusters with these totals are for searches to refine."""
        if not self[0].geometric or self[0].matrix.n_entries > SHORT_ROWS * self[0].n:
            return False
        return bool(sums.cuts.sum() < (THIN - 1e-9) * sums.volumes.sum())

    def refined(self, labels: Array, k: int, start: int, floors: np.ndarray | None = None) -> Array:
        """Labels carried from the depth ``start`` to the finest level, and improved on each.

        No search takes a cluster under its volume in ``floors``, by default a share of its first.
        """
        if start == 0:
            return labels
        sums = self[start].totals(labels, k)
        thin = self.is_thin(sums)
        floors = SHRINK * sums.volumes if floors is None else floors
        for depth in reversed(range(start)):
            report("Refining", 1 - (depth + 1) / start)
            level = self[depth]
            labels = level.backend.xp.take(labels, self._parents[depth])
            if not thin:
                labels, _ = vote(level, labels, k)
            elif level.matrix.n_entries <= LONG_ROWS * level.n:
                labels, _ = search(level, labels, k, floors)
        return labels
