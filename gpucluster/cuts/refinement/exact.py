"""The best cut of a tiny graph, by trying them all."""

import numpy as np

from .split import Bounds

EXACT = 16
"""Graphs with up to this many vertices are solved exactly. Each one more doubles the time."""


def best_side(
    weights: np.ndarray, volumes: np.ndarray, loads: np.ndarray, bounds: Bounds
) -> np.ndarray:
    """The side of least cost. Entry s of each table here is for the set with the bits of s."""
    n, cut = len(volumes), np.zeros(1)
    for i in range(n):
        to_set = _subset_sums(weights[i, :i])
        cut = np.concatenate([cut + to_set, cut + to_set[::-1]])
    volume, load = _subset_sums(volumes), _subset_sums(loads)
    smaller = np.minimum(volume, volume[::-1])
    excess = np.where(smaller > 0, np.abs(load - load.clip(*bounds)), np.inf)
    allowed = np.flatnonzero(excess == excess.min())
    best = allowed[np.argmin(cut[allowed] / smaller[allowed])]
    return (best >> np.arange(n)) % 2 == 1


def _subset_sums(values: np.ndarray) -> np.ndarray:
    sums = np.zeros(2 ** len(values))
    for i, value in enumerate(values.tolist()):
        np.add(sums[: 2**i], value, out=sums[2**i : 2 ** (i + 1)])
    return sums
