"""Shares k among a graph's components, and puts their clusters together."""

from typing import Any, NamedTuple

import numpy as np

from ..backend import Array, to_host
from ..errors import ConvergenceError, InputError
from ..graph import Graph
from ..graph.layout import fast_layout
from ..graph.rows import spread
from ..graph.totals import Totals, totals
from ..spectral.settings import Settings
from .components import Ranking, by_volume, group_whole
from .connected import Attempt, Connected
from .count import Eigengap, eigengap
from .embedding import FEWEST, Embedding, affordable
from .levels import Level
from .result import Clustering

AUTO_BUDGET = 2e7
"""Vertices × vectors² that ``k="auto"`` spends on looking for larger k."""
NO_CLEAR_K = "the graph has no clear number of clusters, so this k is only the best guess"


class Piece(NamedTuple):
    """A component, and the embedding of it that is to be used."""

    rank: int
    graph: Connected
    attempt: Attempt

    @property
    def embedding(self) -> Embedding:
        return self.graph.embedding(self.attempt)

    def settled(self, k: int) -> "Piece":
        return self._replace(attempt=self.graph.settle(k))


class Clusterer:
    """One call. It embeds a component for the most clusters that any of the ks may ask of it."""

    def __init__(
        self,
        caller: Graph,
        moved: Graph,
        ks: list[Any],
        regularization: float | None,
        settings: Settings,
    ) -> None:
        self._caller, self._regularization, self._settings = caller, regularization, settings
        self._layout = fast_layout(moved)
        self._ranking, self._auto = Ranking.of(self._layout), "auto" in ks
        self._most = 1
        for k in (k for k in ks if k != "auto"):
            self._require_room(k)
            self._most = max(self._most, k - self._ranking.taking_part(k) + 1)
        self._connected: list[Connected] = []

    def exactly(self, k: int) -> Clustering:
        count = self._ranking.taking_part(k)
        if count >= k:
            return self._result(self._whole(group_whole(self._ranking.volumes[:count], k)), k, [])
        pieces = self._pieces(count)
        pieces = list(map(Piece.settled, pieces, self._shares(pieces, k)))
        return self._result(self._split(pieces, k, count), k, pieces)

    def automatic(self) -> Clustering:
        self._require_room(2)
        count = self._ranking.taking_part(2)
        pieces = self._pieces(count) if count < FEWEST else []
        evidence = Eigengap(np.array([count]), np.ones(1))
        if pieces:
            shares = self._shares(pieces, self._evidence(pieces).k)
            pieces = list(map(Piece.settled, pieces, shares))
            evidence = self._evidence(pieces)
        # Components that are not stray beside so many clusters are clusters too.
        admitted = self._ranking.taking_part(evidence.k) if pieces else count
        labels = self._split(pieces, evidence.k, admitted)
        return self._result(labels, evidence.k + admitted - count, pieces, evidence)

    def _require_room(self, k: int) -> None:
        room = int(self._ranking.sizes[: self._ranking.taking_part(min(k, self._layout.n))].sum())
        if k > room:
            strays = "" if room == self._layout.n else " that are neither isolated nor stray"
            raise InputError(
                f"{k:,} clusters need at least {k:,} vertices, and the graph has {room:,}{strays}. "
                "Ask for fewer."
            )

    def _mask(self, rank: int) -> Array:
        return self._layout.components.labels == int(self._ranking.numbers[rank])

    def _pieces(self, count: int) -> list[Piece]:
        """The ``count`` largest components."""
        for rank in range(len(self._connected), count):
            level = Level.of(self._layout.restricted(self._mask(rank)), self._settings.seed)
            most = max(self._most, affordable(level.n, AUTO_BUDGET) if self._auto else 1)
            self._connected.append(Connected(level, most, self._regularization, self._settings))
        return [Piece(r, graph, graph.first) for r, graph in enumerate(self._connected[:count])]

    def _evidence(self, pieces: list[Piece]) -> Eigengap:
        spectra = [piece.embedding.gaps for piece in pieces]
        sizes = self._ranking.sizes
        # Past the last value of one component, the list would lack that component's next.
        ends = [gaps[-1] for rank, gaps in enumerate(spectra) if len(gaps) < sizes[rank]]
        values = np.sort(np.concatenate(spectra))
        return eigengap(values[values <= min(ends, default=np.inf)], len(pieces), not ends)

    def _shares(self, pieces: list[Piece], k: int) -> list[int]:
        """Each component gets one cluster, and one more for each of its μ among the lowest."""
        spectra = []
        for piece in pieces:
            gaps, room = piece.embedding.gaps, piece.embedding.level.n
            # Values that were not solved for are taken to go on rising evenly.
            guessed = gaps[-1] * np.arange(len(gaps), min(k, room)) / max(len(gaps) - 1, 1)
            spectra.append(np.concatenate([gaps[1:], guessed]))
        owners = np.repeat(np.arange(len(pieces)), list(map(len, spectra)))
        lowest = np.argsort(np.concatenate(spectra).astype(np.float32), stable=True)
        return (1 + np.bincount(owners[lowest[: k - len(pieces)]], minlength=len(pieces))).tolist()

    def _whole(self, clusters: np.ndarray) -> Array:
        """Labels that give the largest components these clusters, and the others −1."""
        layout, table = self._layout, np.full(len(self._ranking.numbers), -1)
        table[self._ranking.numbers[: len(clusters)]] = clusters
        here = layout.backend.asarray(table, layout.ids.dtype)
        return layout.backend.xp.take(here, layout.components.labels)

    def _split(self, pieces: list[Piece], k: int, count: int) -> Array:
        """k clusters in the pieces, and one for each further component up to ``count``."""
        shares = self._shares(pieces, k) if pieces else []
        labels = self._whole(np.cumsum([0, *shares, *[1] * (count - len(pieces))])[:-1])
        for piece, share in zip(pieces, shares, strict=True):
            if share > 1:
                labels += spread(
                    piece.graph.labels(piece.attempt, share), self._mask(piece.rank), 0
                )
        return labels

    def _result(
        self, labels: Array, k: int, pieces: list[Piece], evidence: Eigengap | None = None
    ) -> Clustering:
        layout, backend = self._layout, self._layout.backend
        sums, labels = (
            totals(layout.matrix, layout.degree, labels + 1, k + 1),
            layout.restore(labels),
        )
        order = np.concatenate([[0], 1 + by_volume(sums.volumes[1:], to_host(labels))])
        labels = backend.xp.take(backend.asarray(np.argsort(order) - 1, labels.dtype), labels + 1)
        sums = Totals(*(column[order] for column in sums))
        solved = [piece.embedding for piece in pieces]
        values = np.sort(np.concatenate([e.values for e in solved])) if solved else np.zeros(k)
        notes = [NO_CLEAR_K] if evidence and not evidence.clear else []
        if strays := int(sums.sizes[0]):
            notes.append(f"vertices labelled -1, isolated or in stray components: {strays:,}")
        clustering = Clustering.of(
            self._caller,
            labels,
            sums,
            eigenvalues=1 - (values if evidence else values[:k]) / 2,
            embedded_vertices=sum(embedding.level.n for embedding in solved),
            regularization=solved[0].regularization * self._caller.unit if solved else 0.0,
            eigengap=evidence,
            notes=notes,
        )
        if failures := [embedding.failure for embedding in solved if embedding.failure]:
            raise ConvergenceError(failures[0], clustering)
        return clustering
