"""Which components take part in k clusters, and how they are grouped if there are too many."""

import heapq
from dataclasses import dataclass

import numpy as np

from ..backend import to_host
from ..graph.layout import Layout

STRAY = 0.1
"""A component is stray with under this share of (the largest one's volume / k)."""


@dataclass(frozen=True, eq=False)
class Ranking:
    """A layout's components by falling volume, and of equal ones by their first vertices."""

    numbers: np.ndarray
    """Each one's label in ``layout.components``."""
    sizes: np.ndarray
    volumes: np.ndarray

    @staticmethod
    def of(layout: Layout) -> "Ranking":
        components = layout.components
        if components.count == 1:
            volume = float(layout.backend.xp.sum(layout.degree))
            return Ranking(np.zeros(1, np.int64), np.array([layout.n]), np.array([volume]))
        labels = to_host(layout.restore(components.labels))
        volumes = np.bincount(labels, to_host(layout.restore(layout.degree)), components.count)
        order = by_volume(volumes, labels)
        return Ranking(order, components.sizes[order], volumes[order])

    def taking_part(self, k: int) -> int:
        """How many of the components are not stray."""
        return int(np.count_nonzero(self.volumes >= STRAY * self.volumes[0] / k))


def by_volume(volumes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The labels by falling volume. Volumes that differ only by rounding go by first vertex."""
    first = np.full(len(volumes) + 1, len(labels))
    first[labels[::-1]] = np.arange(len(labels))[::-1]
    fraction, exponent = np.frexp(volumes)
    return np.lexsort((first[:-1], -np.ldexp(np.round(fraction * 2**32), exponent)))


def group_whole(volumes: np.ndarray, k: int) -> np.ndarray:
    """A cluster for each of these falling volumes: each joins the lightest so far."""
    heap, clusters = [(0.0, c) for c in range(k)], []
    for volume in volumes.tolist():
        held, c = heap[0]
        heapq.heapreplace(heap, (held + volume, c))
        clusters.append(c)
    return np.array(clusters)
