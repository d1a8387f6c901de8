"""A graph on a pair of axes: as dots and lines, or as a density image if it is large."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from ..backend import CPU
from ..graph import Graph
from ..graph.boundary import entries_of
from .canvas import GREY, caption
from .places import MOST_NAMES, Places

MOST_DOTS, MOST_LINES = 20_000, 30_000
"""Past these, dots and lines are slow to draw and hide each other."""
PIXELS, LEAST_FILL = 380, 0.04
"""The most along each side of a density image. One that fills under this share gets half."""
FEW = 0.002
"""A cluster with under this share of the vertices would vanish in that image, so it gets dots."""


def draw_graph(
    axes: Any, graph: Graph, places: Places, labels: np.ndarray, rgb: np.ndarray
) -> None:
    """Each vertex in the colour ``rgb[label]``."""
    n, xy = graph.n_vertices, places.xy
    if n > MOST_DOTS:
        _draw_density(axes, xy, rgb[labels])
        few = (labels >= 0) & (np.bincount(labels + 1)[labels + 1] < FEW * n)
        few &= np.cumsum(few) <= MOST_DOTS
        axes.scatter(*xy[few].T, s=12, c=rgb[labels[few]], linewidths=0, zorder=2, rasterized=True)
    else:
        if graph.n_edges <= MOST_LINES:
            u, v, _ = entries_of(graph.on(CPU).adjacency, np.arange(n))
            faint = min(0.9, 0.1 + 1.5 * n / graph.n_edges * min(1, 1500 / n))
            draw_edges(axes, xy, np.column_stack([u, v])[u < v], colors=[GREY], lw=0.6, alpha=faint)
        size = np.clip(6000 / n, 3, 70)
        axes.scatter(*xy.T, s=size, c=rgb[labels], linewidths=0, zorder=2, rasterized=n > 2000)
    for name, place in zip(graph.names.tolist(), xy, strict=True) if n <= MOST_NAMES else ():
        offset = {"xytext": (4, 4), "textcoords": "offset points"}
        axes.annotate(caption(name), place, **offset, fontsize="x-small", parse_math=False)
    axes.set(xlabel=places.labels[0], ylabel=places.labels[1])
    axes.set_aspect("equal" if places.to_scale else "auto", adjustable="datalim")
    if not places.to_scale:
        axes.set(xticks=[], yticks=[])


def draw_edges(axes: Any, xy: np.ndarray, ends: np.ndarray, **style: Any) -> None:
    axes.add_collection(LineCollection(list(xy[ends]), rasterized=len(ends) > 2000, **style))


def _draw_density(axes: Any, xy: np.ndarray, rgb: np.ndarray) -> None:
    """Each pixel has the mean colour of its vertices, and is stronger the more it holds."""
    side = min(PIXELS, int(len(xy) ** 0.5 / 1.5))
    low, span = xy.min(axis=0), np.ptp(xy, axis=0)
    span = np.where(span > 0, span, 1.0)
    column, row = np.minimum(((xy - low) / span * side).astype(np.int64), side - 1).T
    if np.mean(np.bincount(row * side + column, minlength=side**2) > 0) < LEAST_FILL:
        side, column, row = (side + 1) // 2, column // 2, row // 2
    pixel = row * side + column
    counts = np.bincount(pixel, minlength=side**2)
    means = [np.bincount(pixel, channel, side**2) / np.maximum(counts, 1) for channel in rgb.T]
    crowded = np.quantile(counts[counts > 0], 0.95)
    strength = (counts > 0) * (0.4 + 0.6 * np.log1p(counts) / np.log1p(crowded))
    image = np.clip(np.stack([*means, strength], axis=1), 0, 1).reshape(side, side, 4)
    extent = (low[0], low[0] + span[0], low[1], low[1] + span[1])
    axes.imshow(image, origin="lower", extent=extent, aspect="auto", interpolation="nearest")
    axes.use_sticky_edges = False
    axes.margins(0.03)
