"""A cut on the host, and what makes one better than another."""

from typing import NamedTuple

import numpy as np

from ...backend import Array, helper, int64, kernel, read_ahead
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
    crossings: int
    """How many entries cross."""
    gain: np.ndarray | None
    """What moving each vertex would save, unless the split was found in a band."""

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
    gain, crossed = np.empty(level.n), np.empty(level.n, bool)
    sums = np.empty((level.chunks[0], 6))
    _survey(*level.chunks, *level.matrix, level.volume, level.load, side, gain, crossed, sums)
    (weight, entries), volumes, loads = sums.sum(axis=0).reshape(3, 2)
    boundary = crossed.nonzero()[0].astype(level.matrix.indices.dtype)
    return Split(side, boundary, float(weight) / 2, volumes, loads, int(entries), gain)


@kernel
def _survey(
    t: int,
    rows: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    volume: Array,
    load: Array,
    side: Array,
    gain: Array,
    crossed: Array,
    sums: Array,
) -> None:
    weight = volume_out = volume_in = load_out = load_in = 0.0
    entries = 0
    for i in range(t * rows, min((t + 1) * rows, side.shape[0])):
        leaving = degree = 0.0
        read_ahead(indices, weights, indptr[i])
        for p in range(indptr[i], indptr[i + 1]):
            crosses = int64(side[indices[p]] != side[i])
            leaving += weights[p] * crosses
            degree += weights[p]
            entries += crosses
        gain[i], crossed[i] = 2 * leaving - degree, leaving > 0
        weight += leaving
        inside = int64(side[i])
        volume_out += volume[i] * (1 - inside)
        volume_in += volume[i] * inside
        load_out += load[i] * (1 - inside)
        load_in += load[i] * inside
    sums[t, 0], sums[t, 1], sums[t, 2], sums[t, 3] = weight, entries, volume_out, volume_in
    sums[t, 4], sums[t, 5] = load_out, load_in
