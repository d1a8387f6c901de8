"""Clusters of a connected graph that has no clear split: embed, run k-means, and refine.

The plain walk's eigenvectors may then sit on a long tail of dangling trees and small sets, each a
little better separated than the next. Adding τ to every degree lifts those (Zhang and Rohe, 2018),
and on a mesh so does coarsening.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ..backend import Array, concurrently, report
from ..spectral.settings import Settings
from .dangling import clings, is_heavy_tailed, is_ragged, localized_share, marks_trees
from .embedding import Embedding, embed, fits_host
from .fragments import without_fragments
from .kmeans import assign, directions, draw_sample, fit_centres
from .levels import Level
from .pyramid import Pyramid
from .search import search
from .second_tries import evened, regrouped
from .votes import Model, vote

WORKING, WORKING_PER_CLUSTER = 20_000, 100
"""A mesh is coarsened to this many vertices, or as many a cluster, before it is embedded. More
show its narrow places better, and cost time."""
GENTLE, STEP = 0.05, 4.5
"""A ragged graph is first regularised by this share of its mean degree, which keeps small clusters
in sight. While the eigenvectors dangle, it grows by this factor, up to the mean degree."""
TOLERATED = 0.1
"""The share of a ragged graph's eigenvectors that may be localized: it has true small clusters."""
RETRIES = 8
"""The most regularisations to try on a graph that is not ragged."""
BOTTLENECK = 0.35
"""Coarsening goes on only while k values of μ stay under this. Above it, there is no bottleneck."""


class Attempt(NamedTuple):
    """Which level to embed, and how strongly regularised."""

    depth: int
    regularization: float


class Regularized:
    """The embeddings of a connected graph, for up to ``most`` clusters, each solved once."""

    def __init__(
        self, finest: Level, most: int, regularization: float | None, settings: Settings
    ) -> None:
        self.most, self._settings, self._automatic = most, settings, regularization is None
        ragged = is_ragged(finest)
        self.levels = levels = Pyramid(finest, mesh=finest.geometric and not ragged)
        self._solved: dict[Attempt, tuple[int, Embedding]] = {}
        self._shares: dict[tuple[Attempt, int], float] = {}
        depth, size = 0, max(WORKING, WORKING_PER_CLUSTER * most)
        wild = finest.n > size and is_heavy_tailed(finest) and levels.reaches(1, most)
        wild = wild and clings(levels[1])
        self.ragged = ragged or (wild and not finest.geometric)
        self._mesh = finest.geometric and not self.ragged
        self._mean_degree = float(finest.backend.xp.mean(finest.degree))
        if regularization is None:
            # A large graph surely has long trees, and a second solve would be dear.
            regularization = self.ragged * self._mean_degree * (GENTLE if fits_host(finest) else 1)
        while (self._mesh or wild) and levels[depth].n > size and levels.reaches(depth + 1, most):
            depth += 1
        self.first, self.plain = Attempt(depth, regularization), Attempt(depth, 0.0)

    def embedding(self, attempt: Attempt, count: int = 0) -> Embedding:
        """With ``count`` eigenvectors or ``most``, whichever is more, as far as is affordable."""
        count = max(count, self.most)
        if self._solved.get(attempt, (0,))[0] < count:
            level, tau = self.levels[attempt.depth], attempt.regularization
            self._solved[attempt] = count, embed(level, count, tau, self._settings)
        return self._solved[attempt][1]

    def _localized(self, attempt: Attempt, k: int) -> float:
        if (attempt, k) not in self._shares:
            self._shares[attempt, k] = localized_share(self.embedding(attempt), k)
        return self._shares[attempt, k]

    def settle(self, k: int) -> Attempt:
        """The first attempt whose k eigenvectors dangle no more, if there is one."""
        if self.ragged:
            *gentler, last = self.first, *self._stronger(k)
            return next((a for a in gentler if self._localized(a, k) <= TOLERATED), last)
        if k == 1 or self.is_sound(self.first, k):
            return self.first
        return next((a for a in self._remedies(k) if self.is_sound(a, k)), self.first)

    def is_sound(self, attempt: Attempt, k: int) -> bool:
        """Whether none of the k leading eigenvectors is localized or lies on trees."""
        return self._localized(attempt, k) == 0 and not marks_trees(self.embedding(attempt), k)

    def _remedies(self, k: int) -> Iterator[Attempt]:
        if self._mesh and not marks_trees(self.embedding(self.first), k):
            depth = self.first.depth + 1
            while self.levels.reaches(depth, k):
                attempt = self.first._replace(depth=depth)
                if self.embedding(attempt).gaps[:k].max() > BOTTLENECK:
                    break
                yield attempt
                depth += 1
        yield from self._stronger(k)

    def _stronger(self, k: int) -> Iterator[Attempt]:
        """Ever more regularisation, from the least that could lift a tree above the k-th μ."""
        if not self._automatic:
            return
        least = self.first.regularization / self._mean_degree
        if not self.ragged:
            least = float(self.embedding(self.first).values[:k].max()) / STEP
        for power in range(RETRIES, -1, -1):
            if STEP**-power > 2 * least:
                yield self.first._replace(regularization=self._mean_degree * STEP**-power)

    def labels(self, attempt: Attempt, k: int) -> Array:
        """k clusters of the finest level, from the embedding of this attempt."""
        report("Assigning")
        embedding = self.embedding(attempt)
        labels = self._best_assignment(embedding, k)
        if attempt.regularization:
            labels = without_fragments(embedding.level, labels, k)
        labels = embedding.restored(labels, self.levels[0].backend)
        labels = self.levels.refined(labels, k, attempt.depth)
        if self.ragged:
            return regrouped(self.levels[0], labels, k) if self._localized(attempt, k) else labels
        if attempt.regularization or not self._localized(self.first, k):
            return labels
        return evened(self.levels, labels, k)

    def _best_assignment(self, embedding: Embedding, k: int) -> Array:
        """k-means, then refinement. A small level can afford to refine every run of k-means."""
        level, index = embedding.level, embedding.level.matrix.indices.dtype
        points, squares = directions(embedding.leading(k))
        sample = draw_sample(points, squares, level.degree, level.keys, k)
        runs = fit_centres(sample, k, self._settings.seed)
        starts = [assign(points, run, index) for run in (runs if fits_host(level) else runs[:1])]
        entries = level.matrix.n_entries
        if self._mesh and self.levels.is_thin(level.totals(starts[0], k)):
            found = concurrently(lambda labels: search(level, labels, k), starts, entries)
            return min(found, key=lambda each: each[1].normalized_cut)[0]
        found = concurrently(lambda labels: vote(level, labels, k), starts, entries)
        return max(found, key=lambda each: Model.of(each[1], entries).likelihood)[0]
