"""The distance to stationarity over time."""

from matplotlib.figure import Figure

from ..walks import Mixing
from .canvas import BLUE, GREEN, INK, RED, legend_below, panels, require


def mixing(result: Mixing) -> Figure:
    """How the slowest start nears the stationary distribution, with the bounds from the gap."""
    require(result, Mixing, "mixing_time")
    steps = f"{result.steps:,}" if result.steps < 10**6 else f"{float(result.steps):.3g}"
    title = f"The walk mixes in {'' if result.exact else 'about '}{steps} steps"
    figure, (axes,) = panels(title, 1, 7)
    times, distances = result.curve.T
    starts = "the worst start" if result.exact else "the worst start tried"
    axes.plot(times, distances, ".-", color=BLUE, label=f"from {starts}")
    axes.axhline(result.epsilon, color=INK, ls=":", label=f"ε = {result.epsilon:g}")
    axes.axvline(float(result.steps), color=RED, ls="--", label="mixing time")
    bounds = float(result.lower), float(result.upper)
    axes.axvspan(*bounds, color=GREEN, alpha=0.15, lw=0, label="bounds from the gap")
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    axes.set(xlabel="steps of the lazy walk", ylabel="distance to stationarity (total variation)")
    axes.set(xlim=(times.min(), 1.5 * max(times.max(), bounds[1], 1)))
    if result.epsilon < 0.02:
        axes.set_yscale("log")
    else:
        axes.set_ylim(0, 1.03)
    axes.grid(alpha=0.25)
    legend_below(axes)
    return figure
