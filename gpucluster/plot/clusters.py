"""Clusters: the eigenvalues, the embedding, and the adjacency matrix in their order."""

from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import EngFormatter, MaxNLocator

from ..backend import CPU, to_host
from ..clusters import Clustering
from ..graph import Graph
from ..graph.rules import count
from .canvas import BLUE, RED, colours, panels, require
from .drawing import draw_graph
from .places import given_places, spectral_places

MOST_NUMBERED = 30
"""Up to this many clusters are named in the picture, so that colour is not the only clue."""
CELLS = 200
"""The most along each side of the matrix."""
MOST_ENTRIES = 4_000_000
"""Of more entries, an even sample is counted."""


def cluster(result: Clustering, *, positions: Any = None) -> Figure:
    """The eigenvalues, the vertices coloured by cluster, and the reordered adjacency matrix.

    ``positions`` is as for :func:`cut`. A result of ``score`` has no eigenvalues to show.
    """
    require(result, Clustering, "spectral_clustering or score")
    graph, labels, rgb = result.graph, to_host(result.labels), colours(result.k)
    if positions is None:
        places = spectral_places(graph, labels, result.regularization or 0.0)
    else:
        places = given_places(graph, positions)
    title = (
        f"{count(result.k, 'cluster')} of {graph.n_vertices:,} vertices, with normalized cut "
        f"{result.normalized_cut:.3g} and modularity {result.modularity:.3g}"
    )
    solved = result.eigenvalues is not None
    figure, axes = panels(title, 2 + solved, 14.5 if solved else 10.5)
    if result.eigenvalues is not None:
        _draw_eigenvalues(axes[0], result, result.eigenvalues)
    draw_graph(axes[-2], graph, places, labels, rgb)
    axes[-2].set_title("Vertices" + (" (grey: in no cluster)" if labels.min() < 0 else ""))
    for label in range(result.k if result.k <= MOST_NUMBERED else 0):
        box = {"boxstyle": "round", "fc": "white", "ec": rgb[label], "lw": 2, "alpha": 0.9}
        x, y = np.median(places.xy[labels == label], axis=0)
        style = {"ha": "center", "va": "center", "fontsize": "small", "parse_math": False}
        axes[-2].text(x, y, str(result.cluster_names[label]), bbox=box, **style)
    order = np.lexsort((places.xy[:, 0], np.where(labels < 0, result.k, labels)))
    _draw_matrix(axes[-1], graph, order, result.sizes, rgb)
    return figure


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


def _draw_matrix(
    axes: Any, graph: Graph, order: np.ndarray, sizes: np.ndarray, rgb: np.ndarray
) -> None:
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
        axis.set(major_formatter=EngFormatter(sep=""), label_text="vertices, by cluster")
        axis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set_title("Adjacency matrix")
