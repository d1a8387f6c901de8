"""The sweep curve."""

import itertools
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from ..backend import to_host
from ..cuts import Cut
from ..errors import InputError
from .canvas import INK, RED, legend_below, panels, require

STRETCHES = 1500
"""A long curve keeps its lowest and highest point in each of this many stretches."""
LOG_UNDER = 0.05
"""A cut of lower conductance gets a logarithmic axis."""


def local(result: Cut) -> Figure:
    """The sweep outwards from the seeds of :func:`local_cluster`, and the cluster chosen."""
    require(result, Cut, "local_cluster")
    if result.profile is None:
        raise InputError("This cut did not come from a sweep. Draw it with plot.cut.")
    title = f"A cluster of {result.size:,} vertices, with conductance {result.conductance:.3g}"
    figure, (axes,) = panels(title, 1, 7)
    draw_sweep(axes, to_host(result.profile), result.size, result.conductance, "the cluster")
    axes.set(xscale="log", xlabel="vertices in the set, by falling PageRank / degree")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    legend_below(axes)
    return figure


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
