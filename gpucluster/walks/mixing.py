"""How many steps the lazy walk takes to forget its start."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np

from ..backend import Progress, session_notes
from ..cuts import Cut
from ..cuts.cut import cut_of_solution
from ..cuts.sides import require_two_sides
from ..errors import ConvergenceError, InputError, optional_import
from ..graph import Graph, borrow_graph
from ..graph.layout import Layout, fast_layout
from ..graph.result import Result
from ..spectral.eigen import GAP_TOL
from ..spectral.problem import Problem
from ..spectral.settings import Settings
from ..spectral.solve import solve
from .exact import exact_mixing
from .measured import measured_mixing

EXACT_UP_TO, EXACT_LIMIT = 2_048, 5_000
"""The most vertices that are done exactly by default and on request. Time grows as their cube."""
LEAST_EPSILON = 1e-9
BOUND_MARGIN = 1e-6
"""The bounds give way by this share, so that no rounding puts the truth outside them."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Mixing(Result):
    """The least number of lazy steps after which every start is within ``epsilon`` of π."""

    graph: Graph
    steps: int
    exact: bool
    """If not, ``steps`` is measured from the starts that look slowest, and not from all."""
    lower: int
    upper: int
    """It holds provided that the solver found the second eigenvector."""
    curve: np.ndarray
    """Rows of (steps, the worst start's distance to π in total variation), by rising steps."""
    epsilon: float
    start: Any
    """The name of the vertex that the walk mixes slowest from."""
    gap: float
    conductance: float
    """The bottleneck's."""
    conductance_lower: int
    conductance_upper: int
    """The bounds on ``steps`` that follow from ``conductance`` alone."""
    bottleneck: Cut
    """What :func:`spectral_cut` finds."""
    backend: str
    notes: tuple[str, ...] = ()

    def _details(self) -> dict[str, Any]:
        return {"start": self.start, "curve": self.curve}

    def _on(self, graph: Graph) -> "Mixing":
        return replace(self, graph=graph, bottleneck=self.bottleneck._on(graph))

    def to_pandas(self) -> Any:
        """The curve, as a table indexed by the number of steps."""
        pandas = optional_import("pandas", package="pandas", purpose="to_pandas()")
        index = pandas.Index([int(steps) for steps in self.curve[:, 0]], name="steps")
        return pandas.DataFrame({"distance": self.curve[:, 1]}, index=index)

    def __repr__(self) -> str:
        steps = (
            f"{_figure(self.steps)} steps (exact)"
            if self.exact
            else f"about {_figure(self.steps)} steps"
        )
        lines = [
            f"Mixing time {steps}, to within {self.epsilon:g} of stationary",
            f"slowest from {self.start!r}" + ("" if self.exact else ", of the starts tried"),
            f"gap          {self.gap:.4g}, so {_figure(self.lower)} to {_figure(self.upper)} steps",
            f"bottleneck   conductance φ = {self.conductance:.4g}, so "
            f"{_figure(self.conductance_lower)} (about 1/φ) to "
            f"{_figure(self.conductance_upper)} (about log n/φ²) steps",
            f"backend      {self.backend}",
        ]
        return "\n  ".join([*lines, *self.notes])


def _figure(steps: int) -> str:
    return f"{steps:,}" if steps < 10**12 else f"{Decimal(steps):.4g}"


def mixing_time(
    graph: Any,
    *,
    epsilon: float = 0.25,
    exact: bool | None = None,
    solver: str = "auto",
    tol: float | None = None,
    max_iter: int | None = None,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Mixing:
    """The least t at which the lazy walk is within ``epsilon`` of π, from every start.

    It is exact on up to 2,048 vertices, and measured on more. ``exact`` overrides that choice.
    The solver's options are those of :func:`spectral_cut`.
    """
    graph = borrow_graph(graph, threads=threads)
    require_two_sides(graph)
    settings = Settings(solver, tol, max_iter, seed)
    if not (isinstance(epsilon, Real) and LEAST_EPSILON <= float(epsilon) < 1):
        raise InputError(f"epsilon must be at least {LEAST_EPSILON} and under 1, not {epsilon!r}.")
    epsilon, dense = float(epsilon), _wants_exact(graph, exact)

    def job(moved: Graph) -> Mixing:
        layout = fast_layout(moved)
        _require_connected(layout)
        walk = Problem.of(layout, seed=settings.seed)
        try:
            solution = solve(walk, 1, settings, tol=GAP_TOL)
        except ConvergenceError as error:
            partial = cut_of_solution(graph, layout, error.partial, settings.seed)
            raise ConvergenceError(str(error), partial) from None
        bottleneck = cut_of_solution(graph, layout, solution, settings.seed)
        evidence = _bounds(walk, bottleneck, epsilon)
        lower, upper = evidence["lower"], evidence["upper"]
        if dense:
            steps, start, curve = exact_mixing(walk, epsilon, upper)
        else:
            steps, start, curve = measured_mixing(walk, solution, evidence["gap"], epsilon, upper)
            steps = min(max(steps, lower), upper)
        points = np.array(sorted(curve.items()), np.float64)
        return Mixing(
            graph=graph,
            steps=steps,
            exact=dense,
            curve=points,
            epsilon=epsilon,
            start=graph.naming.of(np.array([int(layout.ids[start])])).tolist()[0],
            bottleneck=bottleneck,
            backend=moved.home.name,
            notes=(*graph.notes, *session_notes()),
            **evidence,
        )

    return graph.compute(job, backend=backend, threads=threads, progress=progress, vectors=80)


def _wants_exact(graph: Graph, exact: Any) -> bool:
    if exact is None:
        return graph.n_vertices <= EXACT_UP_TO
    if not isinstance(exact, bool | np.bool_):
        raise InputError(f"exact must be True, False or None, not {exact!r}.")
    if exact and graph.n_vertices > EXACT_LIMIT:
        raise InputError(
            f"An exact mixing time is limited to {EXACT_LIMIT:,} vertices, and this graph has "
            f"{graph.n_vertices:,}. Leave exact out, to have it measured."
        )
    return bool(exact)


def _require_connected(layout: Layout) -> None:
    if (count := layout.components.count) > 1:
        raise InputError(
            f"The graph is disconnected, with {count:,} components, so its walk never mixes. For "
            "the largest one's mixing time, use --largest-component or graph.largest_component()."
        )


def _bounds(walk: Problem, cut: Cut, epsilon: float) -> dict[str, Any]:
    """The gap, the bottleneck's conductance, and the bounds that each implies."""
    xp, conductance = walk.backend.xp, cut.conductance
    # The solver's value and any cut's conductance are both at least the true gap.
    gap = min(cut.gap or 1.0, conductance)
    # Where rounding swamps the residual: no resistance is above that of n of the lightest edges.
    certain = float(xp.min(walk.matrix.weights)) / (2 * walk.n * walk.total_mass)
    least_gap = max(min(cut.lower_bound or 0.0, gap), certain)
    if least_gap < 1e-290:
        raise InputError("The weights span so many digits that the steps cannot be counted.")
    rarest = float(xp.min(walk.mass)) / walk.total_mass
    spread = (math.log1p(-rarest) - math.log(rarest)) / 2 - math.log(2 * epsilon)
    upper = _steps_to_decay(least_gap, spread * (1 + BOUND_MARGIN))
    by_cheeger = math.ceil(4 * Fraction(spread) / Fraction(conductance) ** 2)  # may not fit a float
    return {
        "gap": gap,
        "conductance": conductance,
        "lower": _steps_to_decay(gap, -math.log(2 * epsilon) * (1 - BOUND_MARGIN)),
        "upper": upper,
        "conductance_lower": max(
            0, math.ceil((1 - 2 * epsilon) / conductance * (1 - BOUND_MARGIN))
        ),
        "conductance_upper": max(upper, by_cheeger),
    }


def _steps_to_decay(gap: float, exponent: float) -> int:
    """The least t with (1 − gap)^t ≤ exp(−exponent).

    The distance at t lies between ½(1 − gap)^t and √((1 − π)/π) times that, for the least π.
    """
    if exponent <= 0:
        return 0
    return 1 if gap >= 1 - 1e-12 else math.ceil(exponent / -math.log1p(-gap))
