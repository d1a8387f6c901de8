"""One call's work: choose k if need be, cluster each component, and put the result together."""

from typing import Any

import numpy as np

from ..backend import Array
from ..errors import ConvergenceError, InputError
from ..graph import Graph
from ..graph.layout import is_geometric, plain_layout
from ..graph.rows import spread
from ..graph.totals import Totals, totals
from .component import Component
from .components import Ranking, by_volume, group_whole
from .eigengap import Eigengap
from .embedding import Embedding
from .levels import WalkLevel
from .portfolio import WIDE, Options
from .result import Clustering
from .sharing import shares, stages
from .survey import CLEAR, STRONGEST

MAX_K = 128
"""The default ``max_k``, unless the graph has more components than that."""
NO_CLEAR_K = (
    "the graph has no clear number of clusters, so this k is only the best guess; "
    "communities finds groups without needing one"
)
NO_STRUCTURE = "the graph has no clear number of clusters, so it is left in one"
LEFT_OUT = "vertices labelled -1, isolated or in components too small to count (see min_size)"


class Clusterer:
    """It embeds a component for the most clusters that any of the ks may ask of it."""

    def __init__(self, caller: Graph, moved: Graph, ks: list[Any], options: Options) -> None:
        self._caller, self._options = caller, options
        self._layout = plain_layout(moved)
        self._ranking = Ranking.of(self._layout, options.min_size)
        self._count = len(self._ranking.sizes)
        given = [k for k in ks if k != "auto"]
        self._require_room(max(given, default=1))
        self._most = max(max(given, default=1) - self._count + 1, WIDE if "auto" in ks else 1)
        self._components: list[Component] = []

    def exactly(self, k: int, evidence: Eigengap | None = None) -> Clustering:
        if self._count >= k:
            labels = self._whole(group_whole(self._ranking.sizes, k))
            return self._result(
                labels, k, [piece.plain for piece in self._seen(evidence)], evidence
            )
        counts, solved = shares(self._pieces(), k), []
        labels = self._whole(np.cumsum([0, *counts[:-1]]))
        for rank, (piece, share) in enumerate(zip(self._pieces(), counts, strict=True)):
            found = piece.clusters(share)
            solved.append(found.embedding)
            if share > 1:
                own = self._layout.backend.adopt(found.parts.labels, found.parts.level.backend)
                labels += spread(own, self._mask(rank), 0)
        return self._result(labels, k, solved, evidence)

    def _seen(self, evidence: Eigengap | None) -> list[Component]:
        """The components whose eigenvalues went into the evidence."""
        return self._components if evidence else []

    def automatic(self, min_k: int | None, max_k: int | None) -> Clustering:
        """The finest clear level from ``min_k`` to ``max_k``, or else the best guess."""
        fewest = min_k or 1
        self._require_room(fewest)
        most = min(max_k or max(MAX_K, self._count, fewest), self._room)
        self._most = max(self._most, fewest - self._count + WIDE // 2)
        figures, trusted = self._evidence(most)
        figures = {k: figures[k] for k in sorted(figures) if fewest <= k <= most}
        if trusted := [k for k in trusted if k in figures]:
            k = max(trusted)
        elif self._count == 1:
            k = self._pieces()[0].guess(fewest, most)
        else:
            k = min(max(self._count, fewest), most)
        strengths, conductances = np.array(list(figures.values())).reshape(-1, 2).T
        return self.exactly(k, Eigengap(k, np.array(list(figures), int), strengths, conductances))

    def _evidence(self, most: int) -> tuple[dict[int, tuple[float, float]], list[int]]:
        """Each number's strength and worst conductance, and those that are clear or stand out."""
        if self._count >= most:
            return {self._count: (STRONGEST, 0.0)} if self._count > 1 else {}, [self._count]
        pieces = self._pieces()
        for piece in pieces:
            piece.explore(most - self._count + 1)
        found = [stage for stage in stages(pieces) if 1 < sum(stage.shares) <= most]
        figures: dict[int, tuple[float, float]] = {}
        if self._count == 1:
            trusted = [sum(stage.shares) for stage in found]
            figures = {k: (s.strength, s.worst) for k, s in pieces[0].survey.splits.items()}
            for k, split in pieces[0].excess_survey.splits.items():
                if split.clear and k > max(trusted, default=1):
                    figures[k] = split.strength, split.worst
            return figures, trusted + [k for k in figures if figures[k][0] >= 1]
        # Components that split alike make one level, not one for each component.
        for stage, finer in zip(found, [*found[1:], None], strict=True):
            if finer is None or finer.worst > CLEAR * stage.worst or finer.strength < 1:
                figures[sum(stage.shares)] = stage.strength, stage.worst
        return figures, list(figures)

    @property
    def _room(self) -> int:
        return int(np.sum(self._ranking.sizes // (self._options.min_size or 1)))

    def _require_room(self, k: int) -> None:
        if k <= self._room:
            return
        least, held = self._options.min_size, int(self._ranking.sizes.sum())
        if least is not None:
            raise InputError(
                f"The graph's components have room for {self._room:,} clusters of at least "
                f"{least:,} vertices, not {k:,}. Lower min_size, or ask for fewer."
            )
        where, way_out = "", "Ask for fewer."
        if held < self._layout.n:
            where = " in components large enough to count"
            way_out = "Ask for fewer, or set min_size to let smaller components count."
        raise InputError(
            f"{k:,} clusters need at least {k:,} vertices, and the graph has {held:,}{where}. "
            + way_out
        )

    def _mask(self, rank: int) -> Array:
        return self._layout.components.labels == int(self._ranking.numbers[rank])

    def _pieces(self) -> list[Component]:
        for rank in range(len(self._components), self._count):
            part = self._layout.restricted(self._mask(rank))
            geometric = is_geometric(part.matrix)
            level = WalkLevel.of(part.matrix, part.degree, geometric, self._options.settings.seed)
            self._components.append(Component(level, self._most, self._options))
        return self._components

    def _whole(self, clusters: np.ndarray) -> Array:
        """Labels that give the ranked components these clusters, and the others −1."""
        layout, table = self._layout, np.full(self._layout.components.count, -1)
        table[self._ranking.numbers] = clusters
        here = layout.backend.asarray(table, layout.ids.dtype)
        return layout.backend.xp.take(here, layout.components.labels)

    def _result(
        self, labels: Array, k: int, solved: list[Embedding], evidence: Eigengap | None
    ) -> Clustering:
        layout, backend = self._layout, self._layout.backend
        sums = totals(layout.matrix, layout.degree, labels + 1, k + 1)
        order = np.concatenate([[0], 1 + by_volume(sums.volumes[1:], labels)])
        labels = backend.xp.take(backend.asarray(np.argsort(order) - 1, labels.dtype), labels + 1)
        sums = Totals(*(column[order] for column in sums))
        values = np.sort(np.concatenate([e.values for e in solved])) if solved else np.zeros(k)
        notes = []
        if evidence and not len(evidence.levels):
            notes.append(NO_STRUCTURE if k == 1 else NO_CLEAR_K)
        if left_out := int(sums.sizes[0]):
            notes.append(f"{LEFT_OUT}: {left_out:,}")
        clustering = Clustering.of(
            self._caller,
            labels,
            sums,
            eigenvalues=1 - (values if evidence else values[:k]) / 2,
            embedded_vertices=sum(embedding.walk.n for embedding in solved),
            regularization=solved[0].regularization * self._caller.unit if solved else 0.0,
            eigengap=evidence,
            notes=notes,
        )
        if failures := [embedding.failure for embedding in solved if embedding.failure]:
            raise ConvergenceError(failures[0], clustering)
        return clustering
