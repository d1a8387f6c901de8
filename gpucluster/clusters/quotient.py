"""The quotient graph of a partition, on the host, in which parts are merged whole."""

import heapq
from itertools import pairwise

import numpy as np

from ..backend import Array, backend_of, group_sums, to_host
from ..multilevel import Partition
from .levels import WalkLevel

CANCELLED = 1e-6
"""A difference under this share of its terms has lost too many digits, and is summed afresh."""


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
        self.first_vertices = backend.xp.take(groups[1], groups[0][:-1])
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
    pieces = parts.connected()
    if pieces.k == parts.k:
        return parts
    sets = Quotient(walk, pieces)
    order = np.argsort(sets.sizes, stable=True)
    cluster = to_host(walk.backend.xp.take(parts.labels, sets.first_vertices))
    largest = np.empty(parts.k, np.int64)
    largest[cluster[order]] = order
    for piece in order[largest[cluster[order]] != order].tolist():
        sets.absorb(piece)
    return Partition(
        parts.level, relabelled(pieces.labels, cluster[sets.alive][sets.table]), parts.k
    )


def relabelled(labels: Array, table: np.ndarray) -> Array:
    """``table[labels]``, on the backend of the labels."""
    backend = backend_of(labels)
    return backend.xp.take(backend.asarray(table, labels.dtype), labels)
