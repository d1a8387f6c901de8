"""Ever coarser versions of a graph, on the host. They serve any number of parts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...backend import (
    CPU,
    ENTRIES_AHEAD,
    Array,
    Csr,
    fetch_neighbour,
    host_loop,
    int64,
    mix,
    prefetch,
    read_ahead,
)
from ...graph.rows import row_chunks

GROWTH = 4.0
"""By how much a cluster may grow from one level to the next. Less gives more levels to move on."""
JITTER = 0.25
"""Ratings vary at random by this share, so that each seed gives other clusters."""
WORTHWHILE = 0.85
"""A level is kept only if it has at most this share of the vertices of the last."""
STALLED = 2_000
"""On a level with more vertices, of which too few merged, those at one hub join each other."""
BULKY = 1_000_000
"""A level with more entries is passed over unless it halves them, which bounds the memory."""
CHUNK = 20_000
"""Rows and entries that one thread adds up, so that a sum's order does not depend on threads."""


@dataclass(frozen=True, eq=False)
class Level:
    """A graph whose vertices may each stand for many. A row may repeat a column."""

    matrix: Csr
    volume: np.ndarray
    load: np.ndarray
    """What each vertex counts for in a constraint on the size of a part."""
    fixed: np.ndarray
    """True for the vertices that stay in their part. They are never merged."""

    @property
    def n(self) -> int:
        return self.matrix.n_rows

    @cached_property
    def free_volume(self) -> float:
        return float((self.volume[~self.fixed] if self.fixed.any() else self.volume).sum())

    @cached_property
    def chunks(self) -> tuple[int, int]:
        """How many runs of rows the threads share a sum in, and how many rows a run has."""
        return row_chunks(self.matrix, CHUNK)

    def contracted(self, parent: np.ndarray, count: int) -> "Level":
        """The level on which the vertices with the same ``parent`` are one."""
        matrix = CPU.contract(self.matrix, parent, CPU.group(parent, count))
        volume = np.bincount(parent, self.volume, count)
        load = volume if self.load is self.volume else np.bincount(parent, self.load, count)
        return Level(matrix, volume, load, inherited(self.fixed, parent, count))


def inherited(values: np.ndarray, parent: np.ndarray, count: int) -> np.ndarray:
    """Each parent's value, where all its children agree."""
    out = np.empty(count, values.dtype)
    out[parent] = values
    return out


def coarsen(
    level: Level, labels: np.ndarray, *, largest: float, seed: int, rounds: int = 1
) -> tuple[list[Level], list[np.ndarray], np.ndarray]:
    """The levels from this one down, the ``parent`` array between each two, and the last's labels.

    Only vertices with equal labels merge, into clusters of a volume of at most ``largest``.
    More ``rounds`` take longer, and follow a social graph's communities better.
    """
    levels, parents = [level], list[np.ndarray]()
    labels, free = labels.astype(np.int32), level.n - int(level.fixed.sum())
    limit = level.free_volume / max(free, 1)
    while 0 < limit < largest:
        limit, seed = min(limit * GROWTH, largest), 1_000_003 * seed % 2**30 + 1
        parent, count = _clusters(level, labels, limit, seed, rounds)
        if count <= WORTHWHILE * level.n:
            level, labels = level.contracted(parent, count), inherited(labels, parent, count)
            if parents and levels[-1].matrix.n_entries > max(
                BULKY, levels[-2].matrix.n_entries / 2
            ):
                levels.pop()
                parent = parent[parents.pop()]
            levels.append(level)
            parents.append(parent)
    return levels, parents, labels


def _clusters(
    level: Level, labels: np.ndarray, limit: float, seed: int, rounds: int
) -> tuple[np.ndarray, int]:
    n, index = level.n, level.matrix.indices.dtype
    cluster, size = np.arange(n, dtype=index), np.where(level.fixed, np.inf, level.volume)
    scratch = np.zeros(n), np.empty(n + 1, index)
    for turn in range(rounds):
        salt = (seed * rounds + turn) % 2**30 << 32
        _join(*level.matrix, level.volume, labels, limit, salt, turn > 0, cluster, size, *scratch)
    if n > STALLED and np.count_nonzero(cluster == np.arange(n, dtype=index)) > WORTHWHILE * n:
        _join_siblings(
            *level.matrix[:2], level.volume, labels, limit, cluster, size, np.full(n, -1)
        )
    number = np.zeros(n, index)
    number[cluster] = 1
    np.cumsum(number, out=number)
    return number.take(cluster) - 1, int(number[-1])


@host_loop
def _join(
    indptr: Array,
    indices: Array,
    weights: Array,
    volume: Array,
    labels: Array,
    limit: float,
    salt: int,
    again: bool,
    cluster: Array,
    size: Array,
    tie: Array,
    met: Array,
) -> None:
    """Each vertex joins the cluster with room that it is most strongly tied to for its size."""
    for i in range(cluster.shape[0]):
        own = int64(cluster[i])
        if size[own] == np.inf or (size[own] > volume[i] and not again):
            continue
        count = 0
        read_ahead(indices, weights, indptr[i])
        for p in range(indptr[i], indptr[i + 1]):
            fetch_neighbour(cluster, indices, p)
            soon = cluster[indices[min(p + ENTRIES_AHEAD // 4, indices.shape[0] - 1)]]
            prefetch(tie, soon)
            prefetch(size, soon)
            prefetch(labels, soon)
            c = cluster[indices[p]]
            met[count] = c  # kept only if it is new: a branch here could not be predicted
            count += int64(tie[c] == 0)
            tie[c] += weights[p]
        size[own] -= volume[i]
        best, most = own, 0.0
        for q in range(count):
            c = int64(met[q])
            draw = int64(mix(salt + 7919 * i + c) >> np.uint64(44)) * (JITTER / 2**20)
            joined = size[c] + volume[i]
            room = (joined <= limit) & (labels[c] == labels[i])
            rating = tie[c] * tie[c] * (1 + draw) / joined * room
            best = c if rating > most else best
            most = max(most, rating)
            tie[c] = 0.0
        cluster[i] = best
        size[best] += volume[i]


@host_loop
def _join_siblings(
    indptr: Array,
    indices: Array,
    volume: Array,
    labels: Array,
    limit: float,
    cluster: Array,
    size: Array,
    eldest: Array,
) -> None:
    """A vertex that is still alone joins the last such one that had the same first neighbour."""
    for i in range(cluster.shape[0]):
        if cluster[i] != i or size[i] > volume[i] or indptr[i] == indptr[i + 1]:
            continue
        hub = indices[indptr[i]]
        c = eldest[hub]
        if c >= 0 and labels[c] == labels[i] and size[c] + volume[i] <= limit:
            cluster[i], size[c] = c, size[c] + volume[i]
        else:
            eldest[hub] = i
