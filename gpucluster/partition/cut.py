"""The spectral cut: solve for the second eigenvector, then sweep."""

from typing import Any

from ..backend import Progress, report
from ..errors import ConvergenceError
from ..graph import Graph, borrow_graph
from ..graph.layout import Layout, fast_layout
from ..graph.rows import spread
from ..spectral.eigen import GAP_TOL, fix_signs
from ..spectral.problem import Problem
from ..spectral.solve import Settings, Solution, solve
from .result import Cut
from .sides import require_two_sides, smaller_side
from .sweep import rounded_order, sweep


def spectral_cut(
    graph: Any,
    *,
    refine: bool = True,
    solver: str = "auto",
    tol: float | None = None,
    max_iter: int | None = None,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Cut:
    """The graph's bottleneck: a cut of low conductance, with Cheeger's bounds on the best one."""
    graph = borrow_graph(graph)
    require_two_sides(graph)
    settings = Settings(solver, tol, max_iter, seed)

    def job(moved: Graph) -> Cut:
        whole = fast_layout(moved)
        largest, *others = whole.largest_components(2)
        if others:
            return _between_components(graph, whole, largest)
        layout = whole.restricted(largest)

        def cut_from(solution: Solution) -> Cut:
            report("Sweeping")
            fiedler = layout.arrange(fix_signs(layout.restore(solution.modes.vectors)))[:, 0]
            best = sweep(layout, rounded_order(layout, fiedler))
            side, profile = spread(best.side, largest, False), graph.deliver(best.profile)
            return smaller_side(graph, whole, side, profile=profile, **_evidence(solution))

        try:
            return cut_from(solve(Problem.of(layout, seed=seed), 1, settings, tol=GAP_TOL))
        except ConvergenceError as error:
            raise ConvergenceError(str(error), cut_from(error.partial)) from None

    return graph.compute(job, backend=backend, threads=threads, progress=progress)


def _evidence(solution: Solution) -> dict[str, Any]:
    gap = min(max(float(solution.modes.values[0]) / 2, 0.0), 1.0)
    # Even a residual that computes to 0 leaves the gap's own rounding.
    residual = max(float(solution.modes.residuals[0]) / 2, 1e-14 * gap)
    return {
        "gap": gap,
        "lower_bound": max(0.0, gap - residual),
        "upper_bound": 2 * gap**0.5,
        "residual": residual,
        "iterations": solution.iterations,
    }


def _between_components(graph: Graph, layout: Layout, largest: Any) -> Cut:
    sizes = sorted(layout.components.sizes.tolist(), reverse=True)
    listed = ", ".join(f"{size:,}" for size in sizes[:5]) + (", ..." if len(sizes) > 5 else "")
    note = (
        f"the graph is disconnected, with {len(sizes):,} components of {listed} vertices; "
        "for the largest one's bottleneck, use --largest-component or graph.largest_component()"
    )
    zeros = dict.fromkeys(("gap", "lower_bound", "upper_bound", "residual"), 0.0)
    return smaller_side(graph, layout, largest, notes=(note,), iterations=0, **zeros)
