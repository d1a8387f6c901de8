"""The graph of the clusters: a disc for each, and a line for the edges between two."""

from typing import Any

import numpy as np
from matplotlib.patches import Circle

from ..backend import to_host
from ..clusters import Clustering
from ..graph import Graph
from .canvas import bare, caption
from .drawing import draw_edges
from .stress import separate, stress_layout

MOST_DISCS = 30
"""Of more clusters, the largest are drawn."""
LINKS = 3
"""Each cluster keeps its lines to this many others, the heaviest."""
WIDTH, HEIGHT = 400.0, 300.0
"""About the panel's size in points, the unit in which the discs and their names are placed."""
FILLED = 0.13
"""The share of the panel that the discs cover."""
FONT = 7.5
LUMINANCE = (0.3, 0.59, 0.11)


def hubs(graph: Graph, labels: np.ndarray, k: int) -> np.ndarray:
    """The name of each cluster's vertex of highest degree."""
    order = np.lexsort((-to_host(graph.degree), labels))
    return graph.naming.of(order[np.searchsorted(labels[order], np.arange(k))])


def draw_cluster_graph(axes: Any, result: Clustering, rgb: np.ndarray) -> None:
    """Discs with areas in proportion to the clusters' sizes, each named by its hub."""
    labels = to_host(result.labels)
    shown = np.argsort(-result.sizes, stable=True)[:MOST_DISCS]
    sizes, weights = result.sizes[shown], _weights_between(result, labels, shown)
    radii = np.maximum(np.sqrt(FILLED * WIDTH * HEIGHT * sizes / sizes.sum() / np.pi), 1.5)
    names = [caption(name) for name in result.cluster_names[shown]]
    fits = radii >= 0.35 * FONT * np.array([len(name) + 1 for name in names])
    texts = [caption(hub) for hub in hubs(result.graph, labels, result.k)[shown]]
    texts = [t if fit else f"{n}: {t}" for n, t, fit in zip(names, texts, fits, strict=True)]
    ranks = np.argsort(np.argsort(-weights, axis=1, stable=True), axis=1)
    weights *= np.minimum(ranks, ranks.T) < LINKS

    # A box holds a disc and the two lines of text below it.
    text_widths = 0.62 * FONT * np.array([max(len(text), 8) for text in texts])
    half_sizes = np.column_stack([np.maximum(radii, text_widths / 2) + 2, radii + 1.3 * FONT + 2])
    boxes = separate(_arranged(weights, radii), half_sizes)
    xy = boxes + np.array([0, 1.3 * FONT])
    low, high = np.min(boxes - half_sizes, axis=0), np.max(boxes + half_sizes, axis=0)
    font = FONT * min(1.15, *([WIDTH, HEIGHT] / (high - low)))

    ends = np.argwhere(np.triu(weights))
    widths = 0.3 + 5 * weights[*ends.T] / weights.max(initial=1e-300)
    draw_edges(axes, xy, ends, colors="0.6", linewidths=widths, alpha=0.7, zorder=1)
    style = {"ha": "center", "fontsize": font, "parse_math": False, "zorder": 3}
    ground = {"boxstyle": "square,pad=0.05", "fc": "white", "ec": "none", "alpha": 0.75}
    for c, ((x, y), colour) in enumerate(zip(xy, rgb[shown], strict=True)):
        axes.add_patch(Circle((x, y), radii[c], fc=colour, ec="white", lw=0.6, zorder=2))
        below = f"{texts[c]}\n({sizes[c]:,})"
        axes.text(x, y - radii[c] - 1.5, below, va="top", bbox=ground, **style)
        if fits[c]:
            ink = "black" if colour @ LUMINANCE > 0.5 else "white"
            axes.text(x, y, names[c], va="center_baseline", color=ink, weight="bold", **style)
    axes.update_datalim([low, high])
    title = "The clusters"
    if len(shown) < result.k:
        share = sizes.sum() / result.graph.n_vertices
        title = f"The {len(shown)} largest clusters, with {share:.0%} of the vertices"
    lines = f"Lines join each to the {LINKS} that it shares most edge weight with."
    bare(axes, title, f"Under each cluster are its hub and (its size).\n{lines}")


def _weights_between(result: Clustering, labels: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """The matrix of the total weight between each two of the shown clusters."""
    import scipy.sparse

    members = scipy.sparse.hstack([scipy.sparse.csc_array((labels == c)[:, None]) for c in shown])
    weights = (members.T @ result.graph.to_scipy() @ members).toarray()
    np.fill_diagonal(weights, 0)
    return weights / (weights.max() or 1)


def _arranged(weights: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Centres that fill the panel, with heavily joined clusters near each other."""
    gaps = (WIDTH * HEIGHT / len(radii)) ** 0.5 * (1.5 - weights**0.5)
    xy = stress_layout((weights > 0) * (gaps + radii[:, None] + radii))
    room = np.array([WIDTH, HEIGHT]) - 2 * radii.max() - 30
    return xy * room / np.maximum(np.ptp(xy, axis=0), np.ptp(xy) / 3 or 1)
