"""A few sets of vertices as a small dense graph, in which sets are merged whole."""

import numpy as np

from ..backend import Array, Csr, backend_of, to_host
from ..graph.rows import dense
from .levels import Level

TREE_DEGREE, CORE_DEGREE = 2.0, 3.2
"""The mean number of neighbours in a tree, and the least in a graph that trees stand out from."""
NEARLY = 1.1
"""A set with up to this many times a tree's edges is taken for one."""


class Quotient:
    """The quotient graph of a labelling, on the host. Merging renumbers the sets from 0."""

    def __init__(self, level: Level, labels: Array, count: int) -> None:
        backend, on_host = level.backend, to_host(labels)
        self.weights = dense(backend.contract(level.matrix, labels, backend.group(labels, count)))
        self.sizes, self.volumes, self.ends = (
            np.bincount(on_host, to_host(values), count)
            for values in (level.counts, level.degree, level.ends)
        )
        self.table = np.arange(count)
        """The set that each of the original labels is in now."""

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def conductances(self) -> np.ndarray:
        """The share of each set's volume that leaves it."""
        return self.weights.sum(axis=1) / self.volumes

    @property
    def trees(self) -> np.ndarray:
        """Which sets are trees, in a graph that has many more edges than a tree."""
        has_core = self.ends.sum() >= CORE_DEGREE * self.sizes.sum()
        return has_core & (self.ends <= NEARLY * TREE_DEGREE * self.sizes)

    def as_level(self) -> Level:
        """A copy with a vertex for each set."""
        rows, columns = np.nonzero(self.weights)
        indptr = np.searchsorted(rows, np.arange(len(self) + 1)).astype(np.int32)
        matrix = Csr(indptr, columns.astype(np.int32), self.weights[rows, columns])
        keys = np.arange(len(self), dtype=np.uint64) << np.uint64(32)
        return Level(matrix, self.volumes.copy(), keys, self.sizes.copy(), self.ends.copy(), True)

    def leakiest(self) -> int:
        """The set of the highest conductance."""
        return _first_largest(self.conductances)

    def absorb(self, a: int) -> None:
        """Merge set ``a`` into the set that it has most weight to."""
        b, weights = _first_largest(self.weights[a]), self.weights
        b = b if b != a else (a + 1) % len(self)  # its weights have underflowed
        weights[b] += weights[a]
        weights[:, b] += weights[:, a]
        weights[b, b] = 0
        kept = np.arange(len(self)) != a
        for values in (self.sizes, self.volumes, self.ends):
            values[b] += values[a]
        self.weights = weights[kept][:, kept]
        self.sizes, self.volumes, self.ends = self.sizes[kept], self.volumes[kept], self.ends[kept]
        self.table = (np.cumsum(kept) - 1)[np.where(self.table == a, b, self.table)]


def relabelled(labels: Array, table: np.ndarray) -> Array:
    """``table[labels]``, on the backend of the labels."""
    backend = backend_of(labels)
    return backend.xp.take(backend.asarray(table, labels.dtype), labels)


def _first_largest(values: np.ndarray) -> int:
    """Like argmax, but values that differ only by rounding are equal."""
    return int(np.argmax(values >= values.max() * (1 - 1e-9)))
