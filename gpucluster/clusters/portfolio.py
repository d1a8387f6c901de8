"""k clusters of a connected graph that has no clear split: the best of a fixed set of candidates.

1. k-means on the plain walk's eigenvectors. It suits meshes, roads and neighbour graphs.
2. k-means with τ added to every degree (Zhang and Rohe, 2018). In a social graph the plain
   eigenvectors sit on whiskers, and τ lifts those.
3. Communities by the Louvain method, merged to k.

Where k eigenvectors would be too many, small communities merged by conductance replace 1 and 2.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..backend import report
from ..graph.totals import Totals
from ..multilevel import Partition, small_clusters
from ..spectral.settings import Settings
from .embedding import MOST_VECTORS, Embedding, embed
from .kmeans import kmeans
from .levels import WalkLevel
from .louvain import louvain
from .quotient import connected_clusters, merged
from .refinement import cautious_modularity, cycle, merit, propagate, refine, tighten

BASE, BASE_PER_CLUSTER = 6_000, 100
"""A geometric graph is aggregated to this many vertices, or as many a cluster, before all else."""
BASE_STALLS, COARSE_STALLS = 0.7, 0.98
"""The share of the edges kept at which aggregation ends, for the base and for the coarse level. A
social graph soon keeps most, and further aggregates would straddle its communities."""
WIDE = 32
"""More eigenvectors are solved on a coarse level, whose vertices are small communities."""
RESOLUTION_PER_VECTOR = 4
"""Such communities are at least about as many as their resolution."""
COARSE, COARSE_PER_VECTOR = 600, 8
"""The most vertices on the coarse level: this many, or so many for each eigenvector."""
STALLED_AT = 8
"""A coarse level that stalls at this many times its size goes on by two-hop clustering, which alone
joins the leaves of a hub."""
REGULARIZATION = 0.1
"""τ, as a share of the mean degree."""
NEAR_BOUND = 0.1
"""No k clusters have a modularity over (1 − μ₂)(1 − 1/k). No further candidate is tried once one
reaches that, with this taken off the second factor."""


@dataclass(frozen=True)
class Options:
    regularization: float | None
    """In the graph's units, or None for automatic."""
    min_size: int | None
    settings: Settings


@dataclass(frozen=True, eq=False)
class Found:
    parts: Partition
    embedding: Embedding
    """The one that the labels came from, or else the plain walk's."""


class Portfolio:
    """It keeps the embeddings and communities that it has found, for up to ``most`` clusters."""

    def __init__(self, finest: WalkLevel, most: int, options: Options) -> None:
        self.finest, self.most, self._options, self._seed = finest, most, options, finest.seed
        size = max(BASE, BASE_PER_CLUSTER * most) if finest.geometric else finest.n
        self.base = finest.aggregated(size, BASE_STALLS, hubs_apart=True)
        """The level on which candidates are compared."""
        given = options.regularization
        self.tau = REGULARIZATION * finest.mean_degree if given is None else given
        self._communities: dict[float, Partition] = {}
        self._coarse: dict[int, WalkLevel] = {}
        self._solved: dict[tuple[int, float, bool], Embedding] = {}

    def embedding(self, count: int, tau: float = 0.0, *, coarse: bool = False) -> Embedding:
        """Eigenvectors of the base or, if they are many or ``coarse``, of a coarse level."""
        coarse |= count > WIDE
        if count > MOST_VECTORS and self._options.regularization is None:
            count = WIDE  # too few to cluster by, so they serve only as evidence
        key = count, tau, coarse and self.base.n > max(COARSE, COARSE_PER_VECTOR * count)
        if key not in self._solved:
            walk = self._coarse_level(count) if key[2] else self.base
            self._solved[key] = embed(walk, count, tau, self._options.settings)
        return self._solved[key]

    def _coarse_level(self, count: int) -> WalkLevel:
        if count not in self._coarse:
            groups = self._at_least(2 * count, RESOLUTION_PER_VECTOR * count)
            most = max(COARSE, COARSE_PER_VECTOR * count)
            walk = self.base.contracted(groups.labels, groups.k)
            walk = walk.aggregated(most, COARSE_STALLS)
            while walk.n > STALLED_AT * most:
                whole, heaviest = Partition.whole(walk.level), walk.level.total_weight / most
                joined = small_clusters(whole, heaviest, self._seed)
                if joined is None or joined.k < 2 * count:
                    break
                walk = walk.contracted(joined.labels, joined.k)
            self._coarse[count] = walk
        return self._coarse[count]

    def _at_least(self, fewest: int, resolution: float) -> Partition:
        """Communities of the base, with the resolution raised until they are so many."""
        while resolution < 2.0**60:
            if resolution not in self._communities:
                self._communities[resolution] = louvain(self.base.level, resolution, self._seed)
            if (found := self._communities[resolution]).k >= fewest:
                return found
            resolution *= max(2, fewest // found.k)
        return Partition.singletons(self.base.level)

    def best(self, k: int) -> Found:
        """k connected clusters of the finest level."""
        tried: list[tuple[Found, Totals]] = []
        enough = 1 - 1 / k - NEAR_BOUND
        if self._options.regularization is None:
            enough *= 1 - self.embedding(self.most).values[1]
        for found in self._candidates(k):
            tried.append((found, sums := self.base.totals(found.parts)))
            # A gap shows k clusters. If they are uneven, halving noise would have more modularity.
            if _shows(found.embedding, k) and sums.normalized_cut <= tried[0][1].normalized_cut:
                return Found(self.lifted(found.parts), found.embedding)
            if cautious_modularity(sums) >= enough:
                break
        found, sums = max(tried, key=lambda each: self._merit(each[1]))
        cycled = cycle(found.parts, self._seed)
        better = self._merit(self.base.totals(cycled)) > self._merit(sums)
        parts = cycled if better else found.parts
        return Found(self.lifted(parts), found.embedding)

    def lifted(self, parts: Partition) -> Partition:
        """Clusters of the base as connected clusters of the finest level."""
        parts = self.base.lifted(parts, self.finest, partial(refine, seed=self._seed))
        return connected_clusters(self.finest, parts)

    def _candidates(self, k: int) -> Iterator[Found]:
        if self._options.regularization is not None:
            yield self._by_kmeans(k, self.tau)
            return
        plain = self.embedding(self.most)
        if k <= len(plain.values):
            yield self._by_kmeans(k, 0.0)
            yield self._by_kmeans(k, self.tau)
        else:
            small = self._at_least(k, RESOLUTION_PER_VECTOR * k)
            yield Found(self._merged(small, k, smallest_first=False), plain)
        yield Found(self._merged(self._at_least(k, 1.0), k, smallest_first=True), plain)

    def _by_kmeans(self, k: int, tau: float) -> Found:
        embedding = self.embedding(self.most, tau)
        move = partial(tighten if _shows(embedding, k) else propagate, seed=self._seed)
        report("Assigning")
        parts = embedding.walk.lifted(move(kmeans(embedding, k)), self.base, move)
        return Found(connected_clusters(self.base, parts), embedding)

    def _merged(self, groups: Partition, k: int, *, smallest_first: bool) -> Partition:
        return propagate(merged(self.base, groups, k, smallest_first=smallest_first), self._seed)

    def _merit(self, sums: Totals) -> float:
        return merit(sums, self.finest.level.edge_weight)


def _shows(embedding: Embedding, k: int) -> bool:
    """Whether there is a gap after k regularised eigenvalues. A plain one may be a whisker's."""
    return embedding.regularization > 0 and embedding.has_gap(k)
