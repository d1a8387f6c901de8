"""Sums over the clusters of a labelling."""

from typing import NamedTuple

import numpy as np

from ..backend import PIECE, Array, Csr, backend_of, int64, kernel, to_host
from .boundary import leaving_weights
from .rows import group_sums


class Totals(NamedTuple):
    """Each cluster's vertex count, volume and weight of leaving edges, on the host."""

    sizes: np.ndarray
    volumes: np.ndarray
    cuts: np.ndarray

    @property
    def normalized_cut(self) -> float:
        return float(np.sum(self.cuts / np.where(self.cuts > 0, self.volumes, 1.0)))

    def modularity(self, volume: float) -> float:
        """In a graph of this volume."""
        shares = self.volumes / volume
        return float(np.sum(shares - self.cuts / volume - shares**2))


@kernel
def _add_rows(t: int, rows: int, labels: Array, degree: Array, leaving: Array, out: Array) -> None:
    for i in range(t * rows, min((t + 1) * rows, int64(labels.shape[0]))):
        first = 3 * int64(labels[i])
        if first >= 0:
            out[t, first] += 1.0
            out[t, first + 1] += degree[i]
            out[t, first + 2] += leaving[i]


def add_up(labels: Array, k: int, degree: Array, leaving: Array) -> Totals:
    """The totals, given each vertex's weight to other clusters. The label −1 counts nowhere."""
    backend = backend_of(labels)
    if 4 * k > PIECE:  # a table of all clusters for each thread would be mostly empty
        groups = backend.group(labels, k)
        sums = (to_host(group_sums(groups, values)) for values in (degree, leaving))
        return Totals(np.diff(to_host(groups[0])).astype(float), *sums)
    rows = max(backend.serial_rows, 4 * k)
    partial = backend.zeros((-(-labels.shape[0] // rows), 3 * k), backend.xp.float64)
    _add_rows(partial.shape[0], rows, labels, degree, leaving, partial)
    return Totals(*to_host(backend.xp.sum(partial, axis=0)).reshape(k, 3).T.copy())


def totals(matrix: Csr, degree: Array, labels: Array, k: int) -> Totals:
    return add_up(labels, k, degree, leaving_weights(matrix, labels))
