"""Which components take part in k clusters, and how they are grouped if there are too many."""

import heapq
from dataclasses import dataclass

import numpy as np

from ..backend import Array, atomic_max, backend_of, kernel, to_host
from ..graph.layout import Layout
from ..graph.totals import add_up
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
            sizes, volumes, _ = add_up(components.labels, components.count, *[layout.degree] * 2)
            order = by_volume(volumes, components.labels)[: np.count_nonzero(volumes)]
            order = order[np.argsort(-sizes[order], stable=True)]
            sizes = sizes[order].astype(np.int64)
        counts = sizes >= least_size(sizes, min_size)
        return Ranking(order[counts], sizes[counts])


def by_volume(volumes: np.ndarray, labels: Array) -> np.ndarray:
    """The labels by falling volume. Volumes that differ only by rounding go by first vertex."""
    backend = backend_of(labels)
    reach = backend.zeros(len(volumes), backend.xp.int64)
    _reach_back(labels.shape[0], labels, reach)
    fraction, exponent = np.frexp(volumes)
    return np.lexsort((-to_host(reach), -np.ldexp(np.round(fraction * 2**32), exponent)))


@kernel
def _reach_back(i: int, labels: Array, out: Array) -> None:
    """How far from the end each label's first vertex stands."""
    if labels[i] >= 0 and out[labels[i]] < labels.shape[0] - i:
        atomic_max(out, labels[i], labels.shape[0] - i)


def group_whole(sizes: np.ndarray, k: int) -> np.ndarray:
    """A cluster for each of these falling sizes: each joins the smallest so far."""
    heap, clusters = [(0, c) for c in range(k)], []
    for size in sizes.tolist():
        held, c = heap[0]
        heapq.heapreplace(heap, (held + size, c))
        clusters.append(c)
    return np.array(clusters)
