"""Clusters: the eigenvalues, the vertices or the graph of the clusters, and the matrix."""

from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import EngFormatter, MaxNLocator

from ..backend import CPU, to_host
from ..clusters import Clustering
from ..clusters.partition import Parts
from ..graph.rules import count
from .canvas import BLUE, RED, caption, colours, compose, require
from .cluster_graph import draw_cluster_graph
from .drawing import draw_graph
from .places import given_places, has_hubs, spectral_places

MOST_NUMBERED = 30
"""Up to this many clusters are named in the picture, so that colour is not the only clue."""
CELLS = 200
"""The most along each side of the matrix."""
MOST_ENTRIES = 4_000_000
"""Of more entries, an even sample is counted."""


def cluster(result: Clustering, *, positions: Any = None, panel: str | None = None) -> Figure:
    """The eigenvalues, the clusters, and the adjacency matrix in their order.

    ``panel`` asks for one of "eigenvalues", "vertices", "clusters" and "matrix". By default the
    clusters are drawn as coloured vertices, or as a graph of their own if the graph has hubs and
    no ``positions``, which are as for :func:`cut`. Only a spectral result has eigenvalues.
    """
    require(result, Clustering, "spectral_clustering, communities, partition or score")
    graph, rgb, values = result.graph, colours(result.k), result.eigenvalues
    drawers = {
        "vertices": lambda axes: _draw_vertices(axes, result, positions, rgb),
        "clusters": lambda axes: draw_cluster_graph(axes, result, rgb),
        "matrix": lambda axes: _draw_matrix(axes, result, rgb),
    }
    usual = ["clusters" if positions is None and has_hubs(graph) else "vertices", "matrix"]
    if values is not None:
        drawers["eigenvalues"] = lambda axes: _draw_eigenvalues(axes, result, values)
        usual.insert(0, "eigenvalues")
    return compose(_title(result), drawers, usual, panel)


def _title(result: Clustering) -> str:
    """With the figures that its method aims at."""
    noun = "cluster"
    figures = f"normalized cut {result.normalized_cut:.3g}, modularity {result.modularity:.3g}"
    if isinstance(result, Parts):
        noun = "part"
        figures = f"cut weight {result.cut_weight:,.7g}, imbalance {result.imbalance:.1%}"
    return f"{count(result.k, noun)} of {result.graph.n_vertices:,} vertices: {figures}"


def _draw_vertices(axes: Any, result: Clustering, positions: Any, rgb: np.ndarray) -> None:
    graph, labels = result.graph, to_host(result.labels)
    if positions is None:
        places = spectral_places(graph, labels, result.regularization or 0.0)
    else:
        places = given_places(graph, positions)
    draw_graph(axes, graph, places, labels, rgb)
    axes.set_title("Vertices" + (" (grey: in no cluster)" if labels.min() < 0 else ""))
    for label in range(result.k if result.k <= MOST_NUMBERED else 0):
        box = {"boxstyle": "round", "fc": "white", "ec": rgb[label], "lw": 2, "alpha": 0.9}
        x, y = np.median(places.xy[labels == label], axis=0)
        style = {"ha": "center", "va": "center", "fontsize": "small", "parse_math": False}
        axes.text(x, y, caption(result.cluster_names[label]), bbox=box, **style)


def _draw_eigenvalues(axes: Any, result: Clustering, values: np.ndarray) -> None:
    gaps = 1 - values[: 2 * result.k + 10]
    numbers = np.arange(1, len(gaps) + 1)
    axes.plot(numbers[: result.k], gaps[: result.k], "o", color=BLUE, label="used")
    if len(values) > result.k:
        axes.plot(
            numbers[result.k :], gaps[result.k :], "o", color=BLUE, mfc="none", label="unused"
        )
        axes.axvline(result.k + 0.5, color=RED, ls="--", label=f"k = {result.k}")
        axes.legend(frameon=False, loc="lower right")
    walk = "the regularised walk" if result.regularization else "the lazy walk"
    axes.set(title=f"Eigenvalues of {walk}", xlabel="eigenvalue's number", ylabel="1 − eigenvalue")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.25)


def _draw_matrix(axes: Any, result: Clustering, rgb: np.ndarray) -> None:
    """Within a cluster, the vertices are by falling degree."""
    graph, labels, sizes = result.graph, to_host(result.labels), result.sizes
    order = np.lexsort((-to_host(graph.degree), np.where(labels < 0, result.k, labels)))
    n, (indptr, indices, _) = graph.n_vertices, graph.on(CPU).adjacency
    side, stride = min(n, CELLS), 1 + len(indices) // MOST_ENTRIES
    cell = np.empty(n, np.int32)
    cell[order] = np.arange(n) * side // n
    rows, columns = np.repeat(cell, np.diff(indptr))[::stride], cell[indices[::stride]]
    counts = stride * np.bincount(rows * side + columns, minlength=side**2).reshape(side, side)
    greys = LinearSegmentedColormap.from_list("", ["0.8" if side < n else "0.2", "black"])
    scale = LogNorm(stride, max(counts.max(), 2 * stride))
    image = axes.imshow(
        counts, cmap=greys, norm=scale, extent=(0, n, n, 0), interpolation="nearest"
    )
    if side < n:
        axes.figure.colorbar(image, ax=axes, label="edges in a cell", shrink=0.8)
    for colour, end, size in zip(rgb[:CELLS], np.cumsum(sizes), sizes, strict=False):
        axes.add_patch(Rectangle((end - size,) * 2, size, size, fill=False, ec=colour, lw=1.8))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set(major_formatter=EngFormatter(sep=""), label_text="vertices, by cluster and degree")
        axis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set_title("Adjacency matrix")
