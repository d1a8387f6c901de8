"""How one connected graph is clustered: by a split that the plain walk shows, if there is one."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..backend import report
from ..graph.rows import spread
from ..multilevel import Partition
from .eigengap import gaps_before_crowds
from .embedding import Embedding, embed
from .excess import excess, is_dense
from .levels import WalkLevel
from .min_size import large_enough, no_room, without_small
from .portfolio import WIDE, Found, Options, Portfolio
from .quotient import connected_clusters
from .refinement import tighten
from .sharing import shares
from .survey import CLEAR, Split, Survey, survey

BOTTLENECK = 0.35
"""From this conductance or μ on, a set is no bottleneck."""
SPARE = 8
"""A look beyond k eigenvectors takes at least this many more."""
LIKELY = 0.5
"""Exactly k sets before a gap in the eigenvalues are taken from this strength on."""
LAST_WHISKER = 2
"""Uneven ones must also have a worst conductance that one more set would raise by this factor."""
JUMP, MESH, COHESION = 1.5, 2, 10
"""Sets stand out if one more would raise the worst conductance by the first factor, and to the
second times the next μ, as cutting a mesh does. And each but the largest must have a μ₂ of its own
that is the third factor above its conductance."""


class Component:
    """A connected graph, for up to ``most`` clusters. It keeps what it has solved."""

    def __init__(self, finest: WalkLevel, most: int, options: Options) -> None:
        self.finest, self._options = finest, options
        self._portfolio = Portfolio(finest, most, options)
        self._widest = most if most >= WIDE else 0
        """The most eigenvectors whose sets have all been surveyed."""
        self._standing: dict[Split, bool] = {}

    @property
    def room(self) -> int:
        """The most clusters that it can hold."""
        return self.finest.n // (self._options.min_size or 1)

    @property
    def plain(self) -> Embedding:
        return self._portfolio.embedding(self._portfolio.most)

    @cached_property
    def survey(self) -> Survey:
        base, whole = self._portfolio.base, self._portfolio.most >= WIDE
        return survey(self.plain, base, self._options.min_size, whole=whole)

    def _widen(self, count: int) -> None:
        """Survey this many eigenvectors too, of the coarse level, where they are cheap."""
        if count <= self._widest:
            return
        portfolio, min_size, self._widest = self._portfolio, self._options.min_size, count
        coarse = portfolio.embedding(count, coarse=True)
        wider = survey(coarse, portfolio.base, min_size, whole=True)
        lopsided = any(split.clear and not split.even for split in wider.splits.values())
        if lopsided and (exact := portfolio.embedding(count)) is not coarse:
            # Contraction hides the low eigenvalues within a set, such as those of a long path. So
            # the base has the last word, unless crumbs take up all its eigenvectors.
            confirmed = survey(exact, portfolio.base, min_size, whole=True)
            wider = confirmed if confirmed.splits else wider
        self.survey = self.survey.joined(wider)

    def explore(self, most: int) -> None:
        """Look for up to ``most`` sets, if the last eigenvectors still marked separate ones."""
        if self.survey.unfinished:
            self._widen(min(most + SPARE, self.finest.n))

    def look_beyond(self, k: int) -> None:
        """Survey more than k eigenvectors, as crumbs' or a mesh's may precede those of clusters."""
        if self.plain.values[:k].max() <= BOTTLENECK:
            self._widen(WIDE if k <= WIDE - SPARE else k + 2 * SPARE)

    @cached_property
    def excess_survey(self) -> Survey:
        """The splits of a dense affinity without its uniform part."""
        if not is_dense(self.finest) or (walk := excess(self.finest)) is None:
            return Survey({})
        embedding = embed(walk, max(WIDE, 2 * self._portfolio.most), 0.0, self._options.settings)
        return survey(embedding, walk, self._options.min_size, whole=True)

    def stands_out(self, split: Split) -> bool:
        """Whether a split leaves no bottleneck nearly as narrow as its own.

        Cliques on a mesh do, and so do clusters with long trees on them. They are not clear, since
        meshes and trees have many low eigenvalues of their own.
        """
        finer = self.survey.splits.get(split.count + 1)
        if finer is None:
            return False
        if split.crumbs and finer.worst >= max(BOTTLENECK, CLEAR * split.doubt * split.worst):
            return True
        if finer.worst < max(JUMP * split.worst, MESH * finer.next_value):
            return False
        if split not in self._standing:
            smaller = np.argsort(split.sizes, stable=True)[:-1].tolist()
            self._standing[split] = COHESION * split.worst < 1 and all(
                self._inner_gap(split, c) >= COHESION * split.conductances[c] for c in smaller
            )
        return self._standing[split]

    def _inner_gap(self, split: Split, c: int) -> float:
        inner = split.walk.within(connected_clusters(split.walk, split.partition).labels == c)
        return float(embed(inner, 2, 0.0, self._options.settings).values[-1]) if inner.n > 1 else 1

    def guess(self, fewest: int, most: int) -> int:
        """The likeliest number of clusters in this range, where none is clear."""

        def likeliest(embedding: Embedding) -> tuple[float, int]:
            scores = gaps_before_crowds(embedding.gaps, len(embedding.values) == embedding.walk.n)
            within = ((score, -k) for k, score in scores.items() if fewest <= k <= most)
            score, k = max(within, default=(0.0, -min(max(fewest, 2), most)))
            return score, -k

        portfolio = self._portfolio
        regularized = portfolio.embedding(portfolio.most, portfolio.tau)
        others = [split.embedding for split in self.excess_survey.splits.values()][:1]
        score, k = max(map(likeliest, [self.plain, regularized, *others]))
        if score >= 1:
            return k
        if self.plain.values[-1 if self.finest.n == 1 else 1] > BOTTLENECK:
            return fewest
        splits = [split for count, split in self.survey.splits.items() if fewest <= count <= most]
        if self.survey.long_tail or not splits:
            return k
        # Weighted by the chance that two vertices are apart, or one small set would often win.
        apart = [1 - np.sum((split.sizes / split.sizes.sum()) ** 2) for split in splits]
        return splits[int(np.argmax([split.strength for split in splits] * np.array(apart)))].count

    def next_values(self, taken: int) -> np.ndarray:
        """The rising μ that clusters beyond the first ``taken`` would have."""
        if taken == 1:
            return self.plain.values[1:]
        split = self.survey.splits[taken]
        return split.embedding.values[taken + split.crumbs :]

    def clusters(self, k: int) -> Found:
        """Exactly k connected clusters."""
        if k == 1:
            return Found(Partition.whole(self.finest.level), self.plain)
        options, portfolio = self._options, self._portfolio
        split = None if options.regularization else self._split_for(k)
        parts = self._lifted(split) if split else Partition.whole(self.finest.level)
        if options.min_size and parts.k > 1:  # refinement may have left a set too small
            parts = without_small(self.finest, parts, options.min_size)
        if split is None or parts.k == 1:
            found = portfolio.best(k)
        elif parts.k < k:
            found = self._divided(parts, k)
        else:
            embedding = split.embedding if split.walk is portfolio.base else self.plain
            found = Found(self._merged(parts, k), embedding)
        if options.min_size is None:
            return found
        parts = large_enough(self.finest, found.parts, options.min_size, options.settings)
        return replace(found, parts=parts)

    def _split_for(self, k: int) -> Split | None:
        """The split to return, merge or divide for k clusters, if the plain walk shows one."""
        plain = self.survey.coarsest_clear(k) or self._likely(self.survey, k)
        if plain is None:
            self.look_beyond(k)
            plain = self.survey.coarsest_clear(k) or self._likely(self.survey, k)
        if plain is None and (split := self.survey.splits.get(k)) and self.stands_out(split):
            return split
        if plain:
            return plain
        excess = self.excess_survey
        if coarser := self.survey.finest_clear():  # the uniform part may hide finer sets
            return split if (split := excess.splits.get(k)) and split.clear else coarser
        return excess.coarsest_clear(k) or self._likely(excess, k) or excess.finest_clear()

    def _likely(self, surveyed: Survey, k: int) -> Split | None:
        """Exactly k sets before a gap in the eigenvalues, which leak too much to be clear."""
        split, finer = surveyed.splits.get(k), surveyed.splits.get(k + 1)
        if split is None or not split.follows_gap or split.strength < LIKELY:
            return None
        # In a social graph, some whisker or other often leaks a little less than the next.
        last = self._widest > k and (finer is None or finer.worst >= LAST_WHISKER * split.worst)
        return split if split.even or last else None

    def _lifted(self, split: Split) -> Partition:
        """The split's sets on the finest level."""
        report("Assigning")
        base, parts = self._portfolio.base, split.partition
        if split.walk is not base:  # the excess graph, which has the finest level's vertices
            return connected_clusters(self.finest, self.finest.parts(parts.labels, parts.k))
        return self._portfolio.lifted(
            tighten(parts, base.seed) if split.count < split.parts.k else parts
        )

    def _merged(self, parts: Partition, k: int) -> Partition:
        """The parts merged whole into k clusters."""
        if parts.k == k:
            return parts
        whole = self.finest.contracted(parts.labels, parts.k)
        found = Portfolio(whole, k, self._options).best(k)
        return found.parts.projected(self.finest.level, parts.labels)

    def _divided(self, parts: Partition, k: int) -> Found:
        """k clusters, each within one of the parts."""
        masks = [parts.labels == c for c in range(parts.k)]
        pieces = [Component(self.finest.within(m), k - parts.k + 1, self._options) for m in masks]
        if sum(piece.room for piece in pieces) < k:
            raise no_room(k, self._options.min_size or 1, self.finest.n)
        labels, first, embedding = 0 * parts.labels, 0, self.plain
        for piece, mask, share in zip(pieces, masks, shares(pieces, k), strict=True):
            found = piece.clusters(share)
            own = self.finest.parts(found.parts.labels, share).labels
            labels, first = labels + spread(own + first, mask, 0), first + share
            embedding = replace(embedding, failure=embedding.failure or found.embedding.failure)
        return Found(self.finest.parts(labels, k), embedding)
