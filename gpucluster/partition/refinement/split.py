"""A cut on the host, and what makes one better than another."""

from typing import NamedTuple

import numpy as np

from ...backend import Array, helper, host_loop, int64, read_ahead
from .levels import Level


class Bounds(NamedTuple):
    """The least and the most load that the side marked True may have."""

    low: float = -np.inf
    high: float = np.inf


class Split(NamedTuple):
    side: np.ndarray
    boundary: np.ndarray
    """Rows that include an end of every crossing edge."""
    weight: float
    volumes: np.ndarray
    """Of the side marked False, then of the side marked True."""
    loads: np.ndarray

    @property
    def conductance(self) -> float:
        smaller = float(self.volumes.min())
        return self.weight / smaller if smaller > 0 else np.inf

    @property
    def smaller(self) -> bool:
        """The mark of the side with less volume."""
        return bool(self.volumes[1] <= self.volumes[0])

    def cost(self, bounds: Bounds) -> tuple[float, float]:
        """Lower is better: first how far it is outside the bounds, then its conductance."""
        conductance = self.conductance
        return (excess(self.loads[1], *bounds) if conductance < np.inf else np.inf), conductance


@helper
def excess(load: float, low: float, high: float) -> float:
    return max(max(low - load, load - high), 0.0)


def split_of(level: Level, side: np.ndarray) -> Split:
    return survey(level, side)[0]


def survey(level: Level, side: np.ndarray) -> tuple[Split, np.ndarray, int]:
    """A side's measures, what moving each vertex would save, and how many entries cross."""
    gain, boundary = np.empty(level.n), np.empty(level.n + 1, level.matrix.indices.dtype)
    sums = np.zeros((2, 2))
    weight, count, entries = _survey(
        *level.matrix, level.volume, level.load, side, gain, boundary, sums
    )
    return Split(side, boundary[:count], float(weight) / 2, *sums), gain, entries


@host_loop
def _survey(
    indptr: Array,
    indices: Array,
    weights: Array,
    volume: Array,
    load: Array,
    side: Array,
    gain: Array,
    boundary: Array,
    sums: Array,
) -> tuple[float, int, int]:
    weight, count, entries = 0.0, 0, 0
    for i in range(side.shape[0]):
        leaving = degree = 0.0
        read_ahead(indices, weights, indptr[i])
        for p in range(indptr[i], indptr[i + 1]):
            crosses = int64(side[indices[p]] != side[i])
            leaving += weights[p] * crosses
            degree += weights[p]
            entries += crosses
        gain[i] = 2 * leaving - degree
        weight += leaving
        boundary[count] = i
        count += int64(leaving > 0)
        sums[0, int64(side[i])] += volume[i]
        sums[1, int64(side[i])] += load[i]
    return weight, count, entries
