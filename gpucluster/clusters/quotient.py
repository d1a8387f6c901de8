"""The quotient graph of a partition, on the host, in which parts are merged whole."""

import heapq
from itertools import pairwise

import numpy as np

from ..backend import (
    Array,
    Marks,
    RowWork,
    atomic_max,
    backend_of,
    group_sums,
    int64,
    kernel,
    tally_kernel,
    to_host,
)
from ..multilevel import Partition
from ..multilevel.level import scatter
from .levels import WalkLevel

CANCELLED = 1e-6
"""A difference under this share of its terms has lost too many digits, and is summed afresh."""
SERIAL_PARTS, SERIAL_PARTS_PER_CLUSTER = 500, 16
"""So many parts, and so many more for each cluster, are left to be merged one at a time. Where
there are over twice that many, as around a hub, the others first merge at once on their device."""


class Quotient:
    """A set has the number of its part, and is ``alive`` until it is merged into another."""

    def __init__(self, walk: WalkLevel, parts: Partition) -> None:
        backend, self._parts = walk.backend, parts
        groups = backend.group(parts.labels, parts.k)
        rows = backend.contract(walk.walk.matrix, parts.labels, groups)
        indptr, indices, weights = (to_host(array).tolist() for array in rows)
        self._ties = [
            dict(zip(indices[start:end], weights[start:end], strict=True))
            for start, end in pairwise(indptr)
        ]
        self._owner = np.arange(parts.k)
        self.sizes = walk.part_sizes(parts)
        self.volumes = to_host(group_sums(groups, walk.walk.mass))
        self.cuts = np.array([sum(row.values(), 0.0) for row in self._ties])
        self.count, self._volume = parts.k, float(self.volumes.sum())

    @property
    def alive(self) -> np.ndarray:
        """The numbers of the sets that are left."""
        return np.flatnonzero(self._owner == np.arange(len(self._owner)))

    @property
    def conductances(self) -> np.ndarray:
        """For each set that is alive, the share of its volume that leaves it."""
        return self.cuts[self.alive] / self.volumes[self.alive]

    @property
    def table(self) -> np.ndarray:
        """For each part, the place among those alive of the set that holds it."""
        owner = self._owner
        while np.any(owner != (further := owner[owner])):
            owner = further
        return np.searchsorted(self.alive, owner)

    def partition(self) -> Partition:
        """The sets that are left, on the level that was given."""
        return Partition(self._parts.level, relabelled(self._parts.labels, self.table), self.count)

    def leakiest(self) -> int:
        """The set of the highest conductance."""
        return int(self.alive[np.argmax(self.conductances.astype(np.float32))])

    def absorb(self, a: int, resolution: float = 0.0) -> int:
        """Merge set a into the neighbour b with most  w(a, b) − resolution · vol(a) · vol(b) /
        vol(V),  and return b."""
        row, price = self._ties[a], resolution * self.volumes[a] / self._volume
        b = max(row, key=lambda c: row[c] - price * self.volumes[c])
        for c, weight in row.items():
            del self._ties[c][a]
            if c != b:
                self._ties[b][c] = self._ties[c][b] = self._ties[b].get(c, 0.0) + weight
        self._ties[a], self._owner[a], self.count = {}, b, self.count - 1
        self.sizes[b] += self.sizes[a]
        self.volumes[b] += self.volumes[a]
        rest = self.cuts[b] + self.cuts[a] - 2 * row[b]
        self.cuts[b] = rest if rest > CANCELLED * row[b] else sum(self._ties[b].values())
        return b


def merged(walk: WalkLevel, parts: Partition, k: int, *, smallest_first: bool) -> Partition:
    """k clusters, by merging one part at a time into a neighbour.

    Either the part of least volume goes where that leaves the modularity highest, or the part of
    highest conductance goes where it has most weight to.
    """
    xp, few = walk.backend.xp, _serial_parts(k)
    while parts.k > 2 * few:
        rank = xp.astype(parts.loads, xp.float64)
        if not smallest_first:
            cuts = walk.level.sum_by_label(parts.leaving, parts.labels, parts.k)
            rank = -xp.astype(cuts, xp.float64) / rank
        hosts = _hosts(parts, xp.argsort(rank, stable=True)[-few:], float(smallest_first))
        before, parts = parts.k, Partition(parts.level, hosts, parts.k).compact()
        if parts.k > before / 2:
            break
    sets = Quotient(walk, parts)

    def entry(a: int) -> tuple[float, int]:
        rank = sets.volumes[a] if smallest_first else -sets.cuts[a] / sets.volumes[a]
        return float(rank), a

    heap = sorted(map(entry, range(parts.k)))
    latest = {each[1]: each for each in heap}
    while sets.count > k:
        if latest.get((first := heapq.heappop(heap))[1]) is first:
            b = sets.absorb(latest.pop(first[1])[1], resolution=float(smallest_first))
            latest[b] = entry(b)
            heapq.heappush(heap, latest[b])
    return sets.partition()


def connected_clusters(walk: WalkLevel, parts: Partition) -> Partition:
    """Each cluster keeps its largest connected piece. The others join what they have most weight
    to, the smallest first."""
    return _without_strays(walk, parts, parts.connected())


def _without_strays(walk: WalkLevel, parts: Partition, pieces: Partition) -> Partition:
    if pieces.k == parts.k:
        return parts
    backend, few = walk.backend, _serial_parts(parts.k)
    xp, sizes = backend.xp, walk.level.sum_by_label(walk.sizes, pieces.labels, pieces.k)
    clusters = backend.empty(pieces.k, parts.labels.dtype)
    scatter(walk.n, pieces.labels, parts.labels, clusters)
    largest = backend.zeros(parts.k, xp.int64)
    _largest_pieces(pieces.k, clusters, sizes, largest)
    if pieces.k > 2 * few:
        staying = xp.concat([largest % pieces.k, xp.argsort(sizes, stable=True)[-few:]])
        fewer = Partition(parts.level, xp.take(clusters, _hosts(pieces, staying, 0.0)), parts.k)
        if 2 * (left := fewer.connected()).k <= pieces.k:
            return _without_strays(walk, fewer, left)
    sets, cluster, largest = Quotient(walk, pieces), to_host(clusters), to_host(largest) % pieces.k
    order = np.argsort(sets.sizes, stable=True)
    for piece in order[largest[cluster[order]] != order].tolist():
        sets.absorb(piece)
    return Partition(
        parts.level, relabelled(pieces.labels, cluster[sets.alive][sets.table]), parts.k
    )


@kernel
def _largest_pieces(p: int, clusters: Array, sizes: Array, out: Array) -> None:
    """Each cluster's largest piece, as the remainder of ``out`` by the number of pieces."""
    atomic_max(out, clusters[p], sizes[p] * sizes.shape[0] + p)


def _serial_parts(k: int) -> int:
    return SERIAL_PARTS + SERIAL_PARTS_PER_CLUSTER * k


def _hosts(parts: Partition, staying: Array, resolution: float) -> Array:
    """Each vertex's part, once all have merged that :meth:`Quotient.absorb` would merge into one
    of those listed as ``staying``."""
    level, k, labels = parts.level, parts.k, parts.labels
    backend, price = level.backend, resolution / level.total_weight
    work = RowWork(backend.contract(level.matrix, labels, backend.group(labels, k)))
    moving, hosts = Marks.all(backend, k), backend.arange(k, labels.dtype)
    scatter(staying.shape[0], staying, backend.zeros(staying.shape, backend.xp.uint8), moving[0])
    _join(work, moving, backend.arange(k, labels.dtype), parts.loads, price, moving[0], hosts)
    return backend.xp.take(hosts, labels)


def _rate_host(
    a: int, b: int, weight: int, volumes: Array, price: float, moving: Array, hosts: Array
) -> int:
    return weight - int64(price * volumes[a] * volumes[b])


@tally_kernel(_rate_host)
def _join(
    a: int, b: int, rating: int, own: int, volumes: Array, price: float, moving: Array, hosts: Array
) -> None:
    if b >= 0 and moving[b] == 0:
        hosts[a] = b


def relabelled(labels: Array, table: np.ndarray) -> Array:
    """``table[labels]``, on the backend of the labels."""
    backend = backend_of(labels)
    return backend.xp.take(backend.asarray(table, labels.dtype), labels)
