"""The edges that run between the parts of a partition."""

from typing import NamedTuple

import numpy as np

from ..backend import CPU, Array, Csr, backend_of, to_host
from .core import Graph
from .rows import row_sums


class Measures(NamedTuple):
    """A cut's weight and the volumes of its two sides, in the graph's units."""

    weight: float
    inside: float
    outside: float

    @property
    def conductance(self) -> float:
        return self.weight / min(self.inside, self.outside)


def leaving_weights(matrix: Csr, part: Array) -> Array:
    """The weight from each vertex to other parts than its own. ``part`` is a mask or labels."""
    return row_sums(matrix, part)


def measure(matrix: Csr, degree: Array, side: Array) -> Measures:
    """A cut's measures from its own edges and vertices, so that no sum cancels."""
    xp = backend_of(side).xp
    inside = degree * xp.astype(side, xp.float64)
    sums = xp.sum(leaving_weights(matrix, side)), xp.sum(inside), xp.sum(degree - inside)
    leaving, *volumes = to_host(xp.stack(sums)).tolist()
    return Measures(leaving / 2, *volumes)


def crossing(graph: Graph, part: Array) -> tuple[np.ndarray, np.ndarray]:
    """The rows at the ends of each edge between two parts, lower first, and the edges' weights."""
    matrix, part = graph.on(CPU).adjacency, to_host(part)
    rows = np.flatnonzero(leaving_weights(matrix, part))
    u, v, weights = entries_of(matrix, rows)
    keep = (part[u] != part[v]) & (u < v)
    return np.column_stack([u[keep], v[keep]]), weights[keep] * graph.unit


def entries_of(matrix: Csr, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, column and weight of each entry in some rows of a host matrix."""
    starts, lengths = matrix.indptr[rows], matrix.indptr[rows + 1] - matrix.indptr[rows]
    entries = np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return np.repeat(rows, lengths), matrix.indices[entries], matrix.weights[entries]
