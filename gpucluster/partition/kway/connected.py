"""Clusters of one connected graph: coarsen, embed, assign, and refine on the way back."""

from dataclasses import dataclass

from ...backend import Array, backend_of, concurrently, report, to_host
from ...spectral.solve import Settings
from .embedding import Embedding, embed
from .kmeans import Centres, assign, draw_sample, fit
from .levels import Level
from .search import search
from .totals import Totals
from .votes import Model, vote

WORKING, WORKING_PER_CLUSTER = 20_000, 100
"""A mesh is coarsened to this many vertices, or as many a cluster, before it is embedded. More
show its narrow places better, and cost time."""
HOST_VERTICES, HOST_ENTRIES = 20_000, 1_000_000
"""A level this small is embedded on the host whatever the backend, and every start is refined."""
STARTS = 8
"""Runs of k-means."""
SEARCH_WORK = 40
"""Searches serve up to this mean row length: a move costs its square."""


@dataclass(frozen=True, eq=False)
class Found:
    labels: Array
    sums: Totals


class Connected:
    """A connected graph, embedded once for up to ``most`` clusters."""

    def __init__(
        self, finest: Level, most: int, regularization: float, settings: Settings, *, coarsen: bool
    ) -> None:
        self._settings, self._backend = settings, finest.backend
        self._steps: list[tuple[Level, Array]] = []
        """Each finer level, with the vertex on the next level of each of its own."""
        level = finest
        while coarsen and level.n > max(WORKING, WORKING_PER_CLUSTER * most):
            report("Coarsening")
            coarse, parents = level.coarser()
            if coarse.n < 4 * most:
                break
            self._steps.append((level, parents))
            level = coarse
        self._thin = coarsen and not regularization
        self._small = level.n <= HOST_VERTICES and level.matrix.n_entries <= HOST_ENTRIES
        self._places = None
        if self._small:
            level, self._places = level.canonical()
        self.embedding = embed(level, most, regularization, settings)

    def labels(self, k: int) -> Array:
        report("Assigning")
        labels = self._assign(self.embedding, k).labels
        if self._places is not None:
            labels = labels[self._places]
        for done, (level, parents) in enumerate(reversed(self._steps)):
            report("Refining", done / len(self._steps))
            labels = to_host(labels)[to_host(parents)]
            search(level.on_host(), labels, k)
        return self._backend.adopt(labels, backend_of(labels))

    def _assign(self, embedding: Embedding, k: int) -> Found:
        level, vectors = embedding.level, embedding.vectors
        vectors = vectors[:, : min(k, vectors.shape[1])]
        sample = draw_sample(vectors, level.degree, level.keys, k)
        starts = concurrently(lambda s: fit(sample, k, s, self._settings.seed), range(STARTS))
        by_spread = {round(centres.spread, 6): centres for centres in reversed(starts)}
        distinct = [by_spread[spread] for spread in sorted(by_spread)]
        searched = self._thin and level.matrix.n_entries <= SEARCH_WORK * level.n

        def refined(centres: Centres) -> Found:
            labels = assign(vectors, centres, level.matrix.indices.dtype)
            if searched:
                labels = to_host(labels)
                return Found(labels, search(level.on_host(), labels, k))
            return Found(*vote(level, labels, centres.anchors))

        found = concurrently(refined, distinct if self._small else distinct[:1])
        if searched:
            return min(found, key=lambda f: f.sums.normalized_cut)
        return max(found, key=lambda f: Model.of(f.sums, level.matrix.n_entries).likelihood)
