"""How one connected graph is clustered: by a split that the plain walk shows, if there is one."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..backend import Array, report, to_host
from ..errors import InputError
from ..graph.rows import spread
from ..spectral.settings import Settings
from .count import gaps_before_crowds
from .crumbs import SIZEABLE
from .embedding import MOST, Embedding, embed, fits_host
from .excess import excess, is_dense
from .fragments import without_fragments
from .levels import Level
from .pyramid import Pyramid
from .quotient import Quotient, relabelled
from .regularized import BOTTLENECK, Regularized
from .sharing import shares
from .survey import CLEAR, Split, Survey, survey
from .votes import vote

WIDE = 32
"""A look beyond the k eigenvectors takes at least this many."""
SPARE = 4
"""A coarsened mesh is embedded with this many more than k at once, in place of a second look."""
LIKELY = 0.5
"""Exactly k sets before a gap in the eigenvalues are taken from this strength on."""
LEAKING = 0.1
"""Above this conductance, a block model places a ragged graph's fringe better than the cut does."""
JUMP, MESH, TIGHT = 1.5, 2, 10
"""Sets stand out if one more would raise the worst conductance by the first factor, and to the
second times the next μ, as cutting a mesh does. And each but the largest must have a μ₂ of its own
that is the third factor above its conductance."""


@dataclass(frozen=True)
class Options:
    regularization: float | None
    """In the graph's units, or None for automatic."""
    min_size: int | None
    settings: Settings


class Found(NamedTuple):
    labels: Array
    embedding: Embedding
    """The one that the labels came from."""


class Connected:
    """A connected graph, for up to ``most`` clusters. It keeps what it has solved."""

    def __init__(self, finest: Level, most: int, options: Options) -> None:
        self.finest, self._options = finest, options
        self._walks = Regularized(finest, most, options.regularization, options.settings)
        self._count = most + SPARE * (self._walks.plain.depth > 0)
        self._whole = self._count > most
        self._surveyed: Survey | None = None
        self._standing: dict[Split, bool] = {}

    @property
    def room(self) -> int:
        """The most clusters that it can hold."""
        return self.finest.n // (self._options.min_size or 1)

    @property
    def plain(self) -> Embedding:
        return self._walks.embedding(self._walks.plain, self._count)

    @property
    def survey(self) -> Survey:
        if self._surveyed is None:
            refine, min_size = self._walks.levels.improved, self._options.min_size
            self._surveyed = survey(
                self.plain, min_size, refine, whole=self._whole, ragged=self._walks.ragged
            )
        return self._surveyed

    def widen(self, count: int) -> None:
        """Survey at least this many eigenvectors."""
        if count > self._count or not self._whole:
            self._count, self._whole, self._surveyed = max(count, self._count), True, None

    def explore(self, most: int) -> None:
        """Survey ever more eigenvectors while they mark separate sets, for up to ``most`` sets."""
        self.widen(WIDE)
        while self.survey.unfinished and self._count < min(most, MOST, self.finest.n):
            solved = len(self.plain.values)
            self.widen(2 * self._count)
            if len(self.plain.values) == solved:  # no more are affordable
                break

    @cached_property
    def excess_survey(self) -> Survey:
        """The splits of a dense affinity without its uniform part."""
        if not is_dense(self.finest) or (level := excess(self.finest)) is None:
            return Survey({})
        embedding = embed(level, max(WIDE, 2 * self._walks.most), 0.0, self._options.settings)
        return survey(embedding, self._options.min_size, Pyramid(level).improved, whole=True)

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
            self._standing[split] = TIGHT * split.worst < 1 and all(
                self._inner_gap(split, c) >= TIGHT * split.conductances[c] for c in smaller
            )
        return self._standing[split]

    def _inner_gap(self, split: Split, c: int) -> float:
        level = split.embedding.level
        inner = level.within(without_fragments(level, split.labels, split.count) == c)
        return float(embed(inner, 2, 0.0, self._options.settings).values[-1]) if inner.n > 1 else 1

    def guess(self, fewest: int, most: int) -> int:
        """The likeliest number of clusters in this range, where none is clear."""
        walks = self._walks

        def likeliest(embedding: Embedding) -> tuple[float, int]:
            scores = gaps_before_crowds(embedding.gaps, len(embedding.values) == embedding.level.n)
            within = ((score, -k) for k, score in scores.items() if fewest <= k <= most)
            score, k = max(within, default=(0.0, -min(max(fewest, 2), most)))
            return score, -k

        embedding = walks.embedding(walks.settle(likeliest(walks.embedding(walks.first))[1]))
        others = [split.embedding for split in self.excess_survey.splits.values()][:1]
        score, k = max(map(likeliest, [embedding, *others]))
        if score >= 1:
            return k
        if self.plain.values[-1 if self.finest.n == 1 else 1] > BOTTLENECK:
            return fewest
        splits = [split for count, split in self.survey.splits.items() if fewest <= count <= most]
        if embedding.regularization or not splits:
            return k
        # Weighted by the chance that two vertices are apart, or one small set would often win.
        apart = [1 - np.sum((split.sizes / split.sizes.sum()) ** 2) for split in splits]
        return splits[int(np.argmax([split.strength for split in splits] * np.array(apart)))].count

    def next_values(self, taken: int, k: int) -> np.ndarray:
        """The rising μ that clusters beyond the first ``taken`` would have, if it were to get k."""
        if taken > 1:
            return self.plain.values[taken + self.survey.splits[taken].crumbs :]
        return self._walks.embedding(self._walks.settle(k)).gaps[1:]

    def clusters(self, k: int) -> Found:
        """Exactly k connected clusters."""
        backend = self.finest.backend
        if k == 1:
            return Found(backend.zeros(self.finest.n, self.finest.matrix.indices.dtype), self.plain)
        split = None if self._options.regularization else self._split_for(k)
        if split is None:
            attempt = self._walks.settle(k)
            labels = without_fragments(self.finest, self._walks.labels(attempt, k), k)
            found = Found(labels, self._walks.embedding(attempt))
        elif split.count < k:
            found = self._divided(self._lifted(split), split.count, k)
        else:
            found = Found(self._merged(self._lifted(split), split.count, k), self.plain)
        return found._replace(labels=self._large_enough(found.labels, k))

    def _split_for(self, k: int) -> Split | None:
        """The split to return, merge or divide for k clusters, if the plain walk shows one."""
        if split := self._shown(k):
            return split
        self.look_beyond(k)
        if split := self._shown(k) or self._likely(self.excess_survey, k):
            return split
        if (split := self.survey.splits.get(k)) and self.stands_out(split):
            return split
        splits = *self.survey.splits.values(), *self.excess_survey.splits.values()
        return max((s for s in splits if s.clear), key=lambda split: split.count, default=None)

    def _shown(self, k: int) -> Split | None:
        split = self.survey.coarsest_clear(k) or self.excess_survey.coarsest_clear(k)
        return split or self._likely(self.survey, k)

    def _likely(self, surveyed: Survey, k: int) -> Split | None:
        """Exactly k sets before a gap in the eigenvalues, which leak too much to be clear."""
        split = surveyed.splits.get(k)
        if split is None or not split.follows_gap or split.strength < LIKELY:
            return None
        # In a social graph, some whisker or other often leaks a little less than the next.
        even = split.sizes.min() >= SIZEABLE * split.sizes.max()
        return split if even or not self._walks.ragged else None

    def look_beyond(self, k: int) -> None:
        """Survey more than k eigenvectors, if crumbs' or a mesh's may precede those of clusters."""
        plain, walks = self.plain, self._walks
        if self._whole or len(plain.values) < max(k, 2) or plain.values[1] > BOTTLENECK:
            return
        if fits_host(plain.level) or not (walks.ragged or walks.is_sound(walks.plain, k)):
            self.widen(max(WIDE, k + WIDE // 2))

    def _lifted(self, split: Split) -> Array:
        """The split's labels on the finest level."""
        report("Assigning")
        levels, labels, count = self._walks.levels, split.labels, split.count
        if count < len(split.table):
            labels = levels.improved(split.embedding.level, labels, count)
        if self._walks.ragged and split.worst > LEAKING:
            labels = vote(split.embedding.level, labels, count)[0]
        labels = split.embedding.restored(labels, self.finest.backend)
        if split.embedding.level.n < self.finest.n:
            labels = levels.refined(labels, count, self._walks.plain.depth)
        return without_fragments(self.finest, labels, count)

    def _merged(self, labels: Array, count: int, k: int) -> Array:
        """The sets merged whole into k clusters."""
        if count == k:
            return labels
        sets = Quotient(self.finest, labels, count)
        whole = sets.as_level()
        while len(sets) > k:
            sets.absorb(sets.leakiest())
        table = Pyramid(whole).improved(whole, sets.table.astype(np.int32), k)
        return relabelled(labels, without_fragments(whole, table, k))

    def _divided(self, labels: Array, count: int, k: int) -> Found:
        """k clusters, each within one of the sets."""
        masks = [labels == c for c in range(count)]
        pieces = [Connected(self.finest.within(m), k - count + 1, self._options) for m in masks]
        if sum(piece.room for piece in pieces) < k:
            raise self._too_small(k)
        labels, first, embedding = 0 * labels, 0, self.plain
        for piece, mask, share in zip(pieces, masks, shares(pieces, k), strict=True):
            found = piece.clusters(share)
            labels, first = labels + spread(found.labels + first, mask, 0), first + share
            embedding = replace(embedding, failure=embedding.failure or found.embedding.failure)
        return Found(labels, embedding)

    def _large_enough(self, labels: Array, k: int) -> Array:
        """Clusters under ``min_size`` join a neighbour, and halving the largest makes up the k."""
        if (least := self._options.min_size) is None:
            return labels
        level, xp, sets = self.finest, self.finest.backend.xp, Quotient(self.finest, labels, k)
        while sets.sizes.min() < least:
            sets.absorb(int(np.argmin(sets.sizes)))
        labels = relabelled(labels, sets.table)
        for count in range(len(sets), k):
            mask = labels == int(np.argmax(np.bincount(to_host(labels))))
            half = self._half(level.within(mask), least)
            if half is None:
                raise self._too_small(k)
            labels = xp.where(spread(half, mask, 0) == 1, count, labels)
        return labels

    def _half(self, level: Level, least: int) -> Array | None:
        """Two connected sides of ``least`` vertices each, along one of the first eigenvectors."""
        if level.n < 2 * least:
            return None
        tau = float(level.backend.xp.mean(level.degree))
        size = level.n * (level.n // least // 2) // (level.n // least)
        for regularization in (0.0, tau):
            embedding = embed(level, 2, regularization, self._options.settings)
            ranks = np.argsort(np.argsort(to_host(embedding.vectors)[:, 1], stable=True))
            for side in (ranks < size, ranks >= level.n - size):
                own = embedding.level.backend.asarray(side, embedding.level.matrix.indices.dtype)
                own = without_fragments(embedding.level, own, 2)
                if np.bincount(to_host(own)).min() >= least:
                    return embedding.restored(own, level.backend)
        return None

    def _too_small(self, k: int) -> InputError:
        return InputError(
            f"No {k:,} connected clusters of at least {self._options.min_size:,} vertices were "
            f"found among {self.finest.n:,}. Lower min_size, or ask for fewer."
        )
