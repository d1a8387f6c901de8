"""The spectral cut: solve for the second eigenvector, sweep, and refine."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..backend import CPU, Array, Progress, report, to_host
from ..errors import ConvergenceError
from ..graph import Graph, borrow_graph
from ..graph.boundary import measure
from ..graph.layout import Layout, fast_layout, plain_layout
from ..graph.rows import spread
from ..spectral.eigen import GAP_TOL
from ..spectral.problem import Problem
from ..spectral.settings import Settings
from ..spectral.solve import Solution, solve
from .balance import Balance
from .refinement.search import refined
from .result import Cut
from .sides import checked, require_two_sides, smaller_side
from .starts import BETTER, bridge_of, starting_sides
from .sweep import fiedler_order, sweep


def spectral_cut(
    graph: Any,
    *,
    min_share: float = 0.0,
    balance: str = "volume",
    refine: bool = True,
    solver: str = "auto",
    tol: float | None = None,
    max_iter: int | None = None,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Cut:
    """The graph's bottleneck: a cut of low conductance, with Cheeger's bounds on the best one.

    Each side holds at least ``min_share`` (0 to 0.5) of the volume, or of the vertices with
    ``balance="vertices"``. Without ``refine``, the cut is the second eigenvector's sweep.
    """
    graph = borrow_graph(graph, threads=threads)
    require_two_sides(graph)
    settings = Settings(solver, tol, max_iter, seed)

    def job(moved: Graph) -> Cut:
        cutting = _Cutting(Balance(graph, min_share, balance), fast_layout(moved), settings.seed)
        largest, *others = cutting.whole.largest_components(2)
        known = _disconnected(cutting.whole) if others else {}
        if others and not min_share:
            return cutting.result(largest, **known)
        if others and cutting.balance.holds(side := cutting.balance.whole_components()):
            return cutting.result(cutting.arranged(side), **known)
        layout = cutting.whole.restricted(largest)
        if layout.n == 1:  # a heavy self-loop, which has no eigenvector to sweep
            return cutting.improved(cutting.arranged(side), np.inf, [side], **known)
        problem = Problem.of(layout, seed=settings.seed)
        try:  # the solution gets no name here, so that its memory is free during refinement
            cut = cutting.from_solution(
                layout, largest, solve(problem, 1, settings, tol=GAP_TOL), refine, known
            )
        except ConvergenceError as error:
            free = replace(cutting, balance=Balance(graph, 0.0, balance))
            partial = free.from_solution(layout, largest, error.partial, False, known)
            raise ConvergenceError(str(error), partial) from None
        return _consistent(cut)

    return graph.compute(job, backend=backend, threads=threads, progress=progress)


def cut_of_solution(graph: Graph, layout: Layout, solution: Solution, seed: int) -> Cut:
    """What :func:`spectral_cut` returns for a connected graph, once it has been solved."""
    cutting = _Cutting(Balance(graph, 0.0, "volume"), layout, seed)
    return cutting.from_solution(layout, layout.degree > 0, solution, True, {})


def refine_cut(
    graph: Any,
    mask: Any,
    *,
    min_share: float = 0.0,
    balance: str = "volume",
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Cut:
    """A cut near a given one, of no higher conductance. The result is the side of less volume.

    ``mask`` is a boolean mask or a collection of vertex names. A cut that does not meet
    ``min_share`` is first brought within it, whatever that costs.
    """
    graph = borrow_graph(graph, threads=threads)
    require_two_sides(graph)
    mask, seed = to_host(graph.naming.mask(mask)), Settings(seed=seed).seed

    def job(moved: Graph) -> Cut:
        cutting = _Cutting(Balance(graph, min_share, balance), plain_layout(moved), seed)
        side = cutting.arranged(mask)
        conductance = checked(measure(moved.adjacency, moved.degree, side)).conductance
        return cutting.improved(
            side, conductance if cutting.balance.holds(mask) else np.inf, [mask]
        )

    return graph.compute(job, backend=backend, threads=threads, progress=progress)


@dataclass(frozen=True, eq=False)
class _Cutting:
    """Takes sides between the backend, in the rows of ``whole``, and the host, in the graph's."""

    balance: Balance
    whole: Layout
    seed: int

    def arranged(self, side: np.ndarray) -> Array:
        return self.whole.arrange(self.whole.backend.adopt(side, CPU))

    def on_host(self, side: Array) -> np.ndarray:
        return to_host(self.whole.restore(side))

    def from_solution(
        self, layout: Layout, part: Array, solution: Solution, refine: bool, known: dict[str, Any]
    ) -> Cut:
        """The cut that the eigenvectors of the component ``part`` lead to."""
        report("Sweeping")
        balance = self.balance
        solution = replace(solution, hierarchy=solution.hierarchy and solution.hierarchy.hollow())
        order = fiedler_order(layout, solution)
        best = sweep(layout, order, balance.prefixes(layout, order))
        evidence = known or _evidence(solution) | {"profile": balance.graph.deliver(best.profile)}

        def lifted(side: Array) -> np.ndarray:
            side = self.on_host(spread(side, part, False))
            return balance.with_others(side, self.on_host(part)) if known else side

        side, conductance = spread(best.side, part, False), best.conductance
        if balance.share:
            side = self.arranged(swept := lifted(best.side))
            if not refine:
                balance.require(swept, refined=False)
            conductance = measure(self.whole.matrix, self.whole.degree, side).conductance
            conductance = conductance if balance.holds(swept) else np.inf
        if not refine:
            return self.result(side, **evidence)
        report("Refining")
        if layout.matrix.n_entries == 2 * (layout.n - 1) and not balance.share:
            # Some best cut of a graph leaves both sides connected, so a tree's has one edge.
            return self.better(bridge_of(layout, balance, lifted)[1], side, conductance, **evidence)
        starts = starting_sides(layout, solution, best, balance, lifted, self.seed)
        del solution, best, order
        return self.improved(side, conductance, starts, **evidence)

    def improved(
        self, side: Array, conductance: float, starts: list[np.ndarray], **evidence: Any
    ) -> Cut:
        """The best that refinement makes of ``starts``, unless ``side`` is as good."""
        balance = self.balance
        found = refined(balance.level, starts, balance.bounds, self.seed).side
        if conductance == np.inf and not balance.holds(found):
            found = refined(
                balance.level, [found, balance.evenest()], balance.bounds, self.seed
            ).side
            balance.require(found, refined=True)
        return self.better(found, side, conductance, **evidence)

    def better(self, found: np.ndarray, side: Array, conductance: float, **evidence: Any) -> Cut:
        """The cut that was ``found`` on the host, unless ``side`` is as good."""
        if self.balance.holds(found):
            cut = self.result(self.arranged(found), **evidence)
            if cut.conductance < BETTER * conductance:
                return cut
        return self.result(side, **evidence)

    def result(self, side: Array, **evidence: Any) -> Cut:
        graph = self.balance.graph
        cut = smaller_side(graph, self.whole, side, **evidence)
        if self.balance.by_vertices:
            mask = self.balance.with_isolated(to_host(cut.mask))
            cut = replace(cut, side=graph.deliver(mask), size=int(np.count_nonzero(mask)))
        return replace(cut, upper_bound=None) if self.balance.share else cut


def _consistent(cut: Cut) -> Cut:
    """A cut under the lower bound would prove that the solver missed the second eigenvector."""
    if cut.conductance < (cut.lower_bound or 0.0) * (1 - 1e-9):
        raise ConvergenceError(
            f"The eigen-solve settled on a gap of {cut.gap:.4g}, but a cut of conductance "
            f"{cut.conductance:.4g} shows that the gap is lower. Try a smaller tol.",
            replace(cut, lower_bound=0.0),
        )
    return cut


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


def _disconnected(layout: Layout) -> dict[str, Any]:
    sizes = sorted(layout.components.sizes.tolist(), reverse=True)
    listed = ", ".join(f"{size:,}" for size in sizes[:5]) + (", ..." if len(sizes) > 5 else "")
    note = (
        f"the graph is disconnected, with {len(sizes):,} components of {listed} vertices; "
        "for the largest one's bottleneck, use --largest-component or graph.largest_component()"
    )
    zeros = dict.fromkeys(("gap", "lower_bound", "upper_bound", "residual"), 0.0)
    return {"notes": (note,), "iterations": 0, **zeros}
