"""The sweep curve, and the local cluster that it finds."""

import itertools
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from ..backend import to_host
from ..cuts import Cut
from ..errors import InputError
from .canvas import INK, RED, compose, legend_below, require
from .side import draw_side

STRETCHES = 1500
"""A long curve keeps its lowest and highest point in each of this many stretches."""
LOG_UNDER = 0.05
"""A cut of lower conductance gets a logarithmic axis."""


def local(
    result: Cut, *, seeds: Any = None, positions: Any = None, panel: str | None = None
) -> Figure:
    """The vertices and edges of a :func:`local_cluster`, and the sweep outwards from its seeds.

    ``seeds`` is the vertex or the vertices to mark, and ``positions`` is as for :func:`cut`.
    ``panel`` asks for one of "side" and "sweep".
    """
    require(result, Cut, "local_cluster")
    if result.profile is None:
        raise InputError("This cut did not come from a sweep. Draw it with plot.cut.")
    if seeds is not None and result.graph.naming.find(seeds) is not None:
        seeds = [seeds]
    title = f"A cluster of {result.size:,} vertices, with conductance {result.conductance:.3g}"
    drawers = {
        "side": lambda axes: draw_side(axes, result, positions, seeds),
        "sweep": lambda axes: _draw_local_sweep(axes, result),
    }
    return compose(title, drawers, list(drawers), panel)


def _draw_local_sweep(axes: Any, result: Cut) -> None:
    draw_sweep(axes, to_host(result.profile), result.size, result.conductance, "the cluster")
    axes.set(xscale="log", xlabel="vertices in the set, by falling PageRank / degree")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    legend_below(axes)


def draw_sweep(axes: Any, profile: np.ndarray, size: int, conductance: float, name: str) -> None:
    kept = _outline(profile)
    heights = np.where(np.isfinite(profile[kept]), profile[kept], np.nan)
    dots = "." if len(profile) < 60 else ""
    axes.plot(kept + 1, heights, color=INK, lw=1.2, marker=dots, label="each prefix of the sweep")
    axes.plot(size, conductance, "o", color=RED, ms=8, label=f"{name}: {conductance:.3g}")
    axes.set(yscale="log" if 0 < conductance < LOG_UNDER else "linear", ylabel="conductance")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.25)


def _outline(profile: np.ndarray) -> np.ndarray:
    """The positions to draw, which keep every valley, on a linear or a logarithmic axis."""
    n = len(profile)
    edges = np.union1d(np.linspace(0, n, STRETCHES), np.geomspace(1, n, STRETCHES // 5))
    starts = np.unique(edges.astype(np.int64))
    pieces = [(a, profile[a:b]) for a, b in itertools.pairwise(starts)]
    return np.unique([a + pick(piece) for a, piece in pieces for pick in (np.argmin, np.argmax)])
