"""The distance to stationarity over time."""

from decimal import Decimal

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..walks import Mixing
from .canvas import BLUE, GREEN, INK, RED, legend_below, panels, require


def mixing(result: Mixing) -> Figure:
    """How the slowest start nears the stationary distribution, with the bounds from the gap."""
    require(result, Mixing, "mixing_time")
    title = f"The walk mixes in {'' if result.exact else 'about '}{_short(result.steps)} steps"
    figure, (axes,) = panels(title, 1, 7)
    times, distances = result.curve.T
    starts = "the worst start" if result.exact else "the worst start tried"
    axes.plot(times, distances, ".-", color=BLUE, label=f"from {starts}")
    axes.axhline(result.epsilon, color=INK, ls=":", label=f"ε = {result.epsilon:g}")
    axes.axvline(float(result.steps), color=RED, ls="--", label="mixing time")
    end = 1.05 * max(times.max(), float(result.steps), 1)
    bounds = f"bounds from the gap: {_short(result.lower)} to {_short(result.upper)}"
    axes.axvspan(float(result.lower), min(result.upper, end), fc=GREEN, alpha=0.15, label=bounds)
    axes.set(xlabel="steps of the lazy walk", ylabel="distance to stationarity (total variation)")
    axes.set(xlim=(0, end), **({"yscale": "log"} if result.epsilon < 0.02 else {"ylim": (0, 1.03)}))
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    axes.grid(alpha=0.25)
    legend_below(axes)
    return figure


def _short(steps: int) -> str:
    return f"{steps:,}" if steps < 10**9 else f"{Decimal(steps):.3g}"
