"""A cut: the graph with its crossing edges, beside the sweep."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..backend import to_host
from ..cuts import Cut
from ..graph.boundary import crossing
from ..graph.rules import count
from .canvas import BLUE, GREEN, ORANGE, PINK, compose, legend_below, require
from .drawing import draw_edges, draw_graph
from .places import given_places, has_hubs, spectral_places
from .side import MOST_VERTICES, draw_side
from .sweeps import draw_sweep

MOST_CROSSING = 1_500
"""More crossing edges would hide the graph, so a sample is drawn."""


def cut(result: Cut, *, positions: Any = None, panel: str | None = None) -> Figure:
    """The two sides and the edges between them, and the sweep with Cheeger's bounds.

    ``positions`` has an (x, y) for each vertex: an array in the order of ``graph.names``, or a
    dict or DataFrame by name. By default the eigenvectors place them, and a small side of a graph
    with hubs is drawn alone. ``panel`` asks for one of "vertices", "side" and "sweep".
    """
    require(result, Cut, "spectral_cut")
    title = (
        f"A cut of {result.size:,} of {result.graph.n_vertices:,} vertices, "
        f"with conductance {result.conductance:.3g}"
    )
    drawers = {
        "vertices": lambda axes: _draw_sides(axes, result, positions),
        "side": lambda axes: draw_side(axes, result, positions),
    }
    close_up = positions is None and result.size <= MOST_VERTICES and has_hubs(result.graph)
    usual = ["side" if close_up else "vertices"]
    if result.profile is not None:
        drawers["sweep"] = lambda axes: _draw_bounded_sweep(axes, result, to_host(result.profile))
        usual.append("sweep")
    return compose(title, drawers, usual, panel)


def _draw_sides(axes: Any, result: Cut, positions: Any) -> None:
    graph, mask = result.graph, to_host(result.mask)
    places = spectral_places(graph) if positions is None else given_places(graph, positions)
    draw_graph(axes, graph, places, mask.astype(np.int64), np.array([BLUE, ORANGE]))
    axes.plot([], [], "o", color=ORANGE, label=f"this side: {count(result.size, 'vertex')}")
    axes.plot([], [], "o", color=BLUE, label=f"the rest: {graph.n_vertices - result.size:,}")
    _draw_crossing(axes, places.xy, crossing(graph, mask)[0])
    legend_below(axes)


def _draw_crossing(axes: Any, xy: np.ndarray, ends: np.ndarray) -> None:
    label = count(len(ends), "crossing edge")
    if len(ends) > MOST_CROSSING:
        ends = np.random.default_rng(0).choice(ends, MOST_CROSSING, replace=False)
        label += f" ({MOST_CROSSING:,} drawn)"
    # On a large mesh an edge is shorter than a pixel, so short ones are marked with a dot.
    short = np.all(np.abs(xy[ends[:, 0]] - xy[ends[:, 1]]) <= np.ptp(xy, axis=0) / 100, axis=1)
    strength = min(1.0, 60 / max(int(np.sum(~short)), 1) ** 0.8)
    width = np.clip(10 / (len(ends) + 1), 0.2 + strength, 2.5)
    draw_edges(axes, xy, ends[~short], colors="black", lw=width, alpha=strength, zorder=3)
    axes.plot(*xy[ends[short, 0]].T, ".", color="black", ms=8 if len(ends) < 30 else 4, zorder=3)
    axes.plot([], [], color="black", marker="." if short.any() else "", label=label)


def _draw_bounded_sweep(axes: Any, result: Cut, profile: np.ndarray) -> None:
    # The side is a prefix or a suffix. Refinement may have taken it off the curve.
    sizes = np.clip([result.size, len(profile) + 1 - result.size], 1, len(profile))
    size = int(sizes[np.argmin(profile[sizes - 1])])
    draw_sweep(axes, profile, size, result.conductance, "the cut")
    for bound, colour, dashes, name in (
        (result.upper_bound, PINK, "--", "Cheeger's upper bound"),
        (result.lower_bound, GREEN, "-.", "lower bound on any cut"),
    ):
        if bound:
            axes.axhline(bound, color=colour, ls=dashes, label=f"{name}: {bound:.3g}")
    axes.set_xlabel("vertices in the prefix")
    legend_below(axes)
