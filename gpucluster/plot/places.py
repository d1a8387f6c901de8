"""Where each vertex is drawn."""

from typing import Any, NamedTuple

import numpy as np

from ..backend import to_host
from ..errors import InputError
from ..graph import Graph
from ..graph.arrays import as_array
from ..graph.layout import fast_layout
from ..spectral.eigen import fix_signs
from ..spectral.problem import Problem
from ..spectral.settings import Settings
from ..spectral.solve import solve

DRAWING_TOL = 0.5
"""The eye needs only rough eigenvectors."""
MOST_VECTORS, MOST_COORDINATES = 15, 7_000_000
"""Limits on the vectors that are projected to show clusters, and on vertices × vectors."""
HUDDLED = 0.1
"""An axis shows ranks if the middle four fifths of its values span under this share of it."""
MOST_NAMES = 40
"""Up to this many vertices are named, and placed by rank so that no two names coincide."""
HUB = 10
"""A hub has over this many times the mean number of neighbours."""


class Places(NamedTuple):
    xy: np.ndarray
    labels: tuple[str, str]
    """Of the two axes."""
    to_scale: bool = False


def has_hubs(graph: Graph) -> bool:
    """Whether hubs tie the graph into a ball, of which no drawing in the plane shows much."""
    neighbours = np.diff(to_host(graph.adjacency.indptr))
    return bool(neighbours.max() > HUB * neighbours.sum() / (np.count_nonzero(neighbours) or 1))


def given_places(graph: Graph, positions: Any) -> Places:
    """From an array in the order of ``graph.names``, or a dict or DataFrame by name."""
    if hasattr(positions, "iloc"):
        positions = dict(zip(positions.index, positions.to_numpy(), strict=True))
    if hasattr(positions, "items"):
        known = {name: xy for name, xy in positions.items() if graph.naming.find(name) is not None}
        positions = graph.naming.in_order(known)
    xy = to_host(as_array(positions))
    if xy.shape != (graph.n_vertices, 2) or xy.dtype.kind not in "iuf" or not np.isfinite(xy).all():
        raise InputError(
            f"positions must be two finite numbers for each of the {graph.n_vertices:,} vertices; "
            f"these have shape {xy.shape}."
        )
    return Places(xy.astype(np.float64), ("x", "y"), to_scale=True)


def spectral_places(graph: Graph, clusters: np.ndarray | None = None, tau: float = 0.0) -> Places:
    """The largest component by its eigenvectors, and any others in columns to its right.

    Two eigenvectors draw a mesh, but not several ``clusters``. Those get a projection of more, from
    the walk with ``tau`` added to each degree.
    """
    labels = to_host(graph.components.labels)
    main = to_host(graph.components.largest)
    k = 0 if clusters is None else len(np.unique(clusters[main]))
    count = min(k - 1, MOST_VECTORS, MOST_COORDINATES // graph.n_vertices)
    vectors = _eigenvectors(graph.largest_component(), max(count, 2), tau)
    if clusters is not None and vectors.shape[1] > 2:
        axis = f"projection of {vectors.shape[1]} eigenvectors"
        inner = Places(
            _around_a_circle(vectors, clusters[main]), (f"one {axis}", f"another {axis}")
        )
    else:
        (x, across), (y, up) = (_legible(vectors[:, i], f"eigenvector {i + 2}") for i in range(2))
        inner = Places(np.column_stack([x, y]), (across, up))
    if main.all():
        return inner
    xy = np.empty((graph.n_vertices, 2))
    xy[main], xy[~main] = inner.xy, _beside(inner.xy, labels[~main])
    return Places(xy, (f"{inner.labels[0]}; other components on the right", inner.labels[1]))


def _eigenvectors(graph: Graph, count: int, tau: float) -> np.ndarray:
    """The leading vectors that change sign. A mesh gets two, and a tiny graph is padded with 0."""

    def job(moved: Graph) -> np.ndarray:
        layout = fast_layout(moved)
        problem = Problem.of(layout, seed=0, regularization=tau / graph.unit)
        mesh = layout.geometric and not tau
        first = int(not problem.singular)
        wanted = min((2 if mesh else count) + first, problem.n_modes)
        modes = solve(problem, wanted, Settings(), tol=DRAWING_TOL, spare=1, polish=False).modes
        vectors = to_host(layout.restore(fix_signs(modes.vectors, layout.ids))).astype(np.float64)
        # Dividing by the vector of one sign undoes the regularised walk's decay at the fringe.
        return vectors[:, 1:] / (np.abs(vectors[:, :1]) + 1e-12) if first else vectors

    vectors = graph.compute(job, backend=None, threads=None, progress=None, vectors=10 * count)
    return np.pad(vectors, ((0, 0), (0, max(0, 2 - vectors.shape[1]))))


def _legible(values: np.ndarray, name: str) -> tuple[np.ndarray, str]:
    low, high = np.quantile(values, [0.1, 0.9])
    if high - low >= HUDDLED * np.ptp(values) and len(values) > MOST_NAMES:
        return values, name
    return np.argsort(np.argsort(values)).astype(np.float64), f"rank in {name}"


def _around_a_circle(vectors: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """The linear view of the rows' directions that comes nearest to giving each cluster a spoke."""
    rows = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-300)
    number = np.unique(clusters, return_inverse=True)[1]
    sizes = np.bincount(number)
    means = np.column_stack([np.bincount(number, column) / sizes for column in rows.T])
    # Clusters keep the order in which the first two eigenvectors have them.
    angle = np.argsort(np.argsort(np.arctan2(means[:, 1], means[:, 0]))) * 2 * np.pi / len(sizes)
    target = np.column_stack([np.cos(angle), np.sin(angle)])[number]
    rows -= rows.mean(axis=0)
    return rows @ np.linalg.lstsq(rows.T @ rows, rows.T @ target, rcond=1e-6)[0]


def _beside(xy: np.ndarray, components: np.ndarray) -> np.ndarray:
    """A grid to the right of ``xy``, filled component by component."""
    rows = int(np.ceil((4 * len(components)) ** 0.5))
    column, row = np.divmod(np.argsort(np.argsort(components, stable=True)), rows)
    grid = np.column_stack([1.15 + column / rows, (row + 0.5) / rows])
    return xy.min(axis=0) + grid * np.where(np.ptp(xy, axis=0) > 0, np.ptp(xy, axis=0), 1)
