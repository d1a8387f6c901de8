"""Which components take part in k clusters, and how they are grouped if there are too many."""

import heapq
from dataclasses import dataclass

import numpy as np

from ..backend import to_host
from ..graph.layout import Layout
from .crumbs import least_size


@dataclass(frozen=True, eq=False)
class Ranking:
    """The components that are neither isolated vertices nor crumbs, by falling vertex count."""

    numbers: np.ndarray
    """Each one's label in ``layout.components``."""
    sizes: np.ndarray

    @staticmethod
    def of(layout: Layout, min_size: int | None) -> "Ranking":
        components = layout.components
        order, sizes = np.zeros(1, np.int64), np.array([layout.n])
        if components.count > 1:
            labels = to_host(components.labels)
            volumes = np.bincount(labels, to_host(layout.degree), components.count)
            order = by_volume(volumes, labels)[: np.count_nonzero(volumes)]
            order = order[np.argsort(-components.sizes[order], stable=True)]
            sizes = components.sizes[order]
        counts = sizes >= least_size(sizes, min_size)
        return Ranking(order[counts], sizes[counts])


def by_volume(volumes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The labels by falling volume. Volumes that differ only by rounding go by first vertex."""
    first = np.full(len(volumes) + 1, len(labels))
    first[labels[::-1]] = np.arange(len(labels))[::-1]
    fraction, exponent = np.frexp(volumes)
    return np.lexsort((first[:-1], -np.ldexp(np.round(fraction * 2**32), exponent)))


def group_whole(sizes: np.ndarray, k: int) -> np.ndarray:
    """A cluster for each of these falling sizes: each joins the smallest so far."""
    heap, clusters = [(0, c) for c in range(k)], []
    for size in sizes.tolist():
        held, c = heap[0]
        heapq.heapreplace(heap, (held + size, c))
        clusters.append(c)
    return np.array(clusters)
