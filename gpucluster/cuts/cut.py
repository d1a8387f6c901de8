"""The spectral cut: solve for the second eigenvector, sweep, and refine."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..backend import CPU, Array, Progress, report, to_host
from ..errors import ConvergenceError
from ..graph import Graph, borrow_graph
from ..graph.boundary import measure
from ..graph.layout import Layout, fast_layout, plain_layout
from ..graph.rows import dense, spread
from ..multilevel import Level
from ..spectral.eigen import GAP_TOL
from ..spectral.problem import Problem
from ..spectral.settings import Settings
from ..spectral.solve import Solution, solve
from .balance import Balance
from .candidates import bisection, starting_cuts
from .coarse import level_of
from .exact import EXACT, best_side, best_subtree
from .refinement import CutRefiner
from .result import Cut
from .sides import checked, require_two_sides, smaller_side
from .sweep import fiedler_order, sweep

BETTER = 1 - 1e-9
"""One conductance is lower than another only by this factor, so that rounding decides nothing."""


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
        return cut_of_layout(
            Balance(graph, min_share, balance), fast_layout(moved), settings, refine
        )

    return graph.compute(job, backend=backend, threads=threads, progress=progress)


def cut_of_layout(balance: Balance, whole: Layout, settings: Settings, refine: bool) -> Cut:
    """What :func:`spectral_cut` returns, once the graph's rows are laid out on the backend."""
    cutting = _Cutting(balance, whole, settings.seed)
    largest, *others = whole.largest_components(2)
    known = _disconnected(whole) if others else {}
    if others and not balance.share:
        return cutting.result(largest, **known)
    if others and balance.holds(side := balance.whole_components()):
        return cutting.result(cutting.arranged(side), **known)
    layout = whole.restricted(largest)
    if layout.n == 1:  # a heavy self-loop, which has no eigenvector to sweep
        return cutting.improved(cutting.arranged(side), **known)
    problem = Problem.of(layout, seed=settings.seed)
    try:  # the solution gets no name here, so that its memory is free during refinement
        cut = cutting.from_solution(
            layout, largest, solve(problem, 1, settings, tol=GAP_TOL), refine, known
        )
    except ConvergenceError as error:
        free = replace(cutting, balance=replace(balance, share=0.0))
        partial = free.from_solution(layout, largest, error.partial, False, known)
        raise ConvergenceError(str(error), partial) from None
    return _consistent(cut)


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
        checked(measure(moved.adjacency, moved.degree, side))
        return cutting.improved(side)

    return graph.compute(job, backend=backend, threads=threads, progress=progress)


@dataclass(frozen=True, eq=False)
class _Cutting:
    """The steps from an eigenvector or a given side to a refined :class:`Cut`.

    A side is a mask: on the backend in the row order of ``whole``, or on the host in the graph's.
    """

    balance: Balance
    whole: Layout
    seed: int

    def arranged(self, side: np.ndarray) -> Array:
        """A host mask in the graph's order, on the backend in the layout's order."""
        return self.whole.arrange(self.whole.backend.adopt(side, CPU))

    def on_host(self, side: Array) -> np.ndarray:
        return to_host(self.whole.restore(side))

    def holds(self, side: Array) -> bool:
        """Whether a side meets ``min_share``."""
        return not self.balance.share or self.balance.holds(self.whole.restore(side))

    def refiner(self, layout: Layout) -> CutRefiner:
        """A refiner for the graph or one of its components, with the weights in fixed point."""
        balance, xp = self.balance, layout.backend.xp
        level = level_of(layout, balance.graph)
        if balance.by_vertices:
            counts = xp.astype(layout.degree > 0, xp.float64)
            return CutRefiner(Level(level.matrix, counts, level.volume), balance.cap, self.seed)
        scale = level.total_weight / balance.own_load(layout) if balance.share else 1.0
        return CutRefiner(level, balance.cap * scale, self.seed)

    def from_solution(
        self, layout: Layout, part: Array, solution: Solution, refine: bool, known: dict[str, Any]
    ) -> Cut:
        """Sweep the Fiedler vector of the component with the mask ``part``, and refine the cut.

        ``known`` has the gap and bounds of a disconnected graph, and is otherwise empty.
        """
        report("Sweeping")
        balance = self.balance
        solution = replace(solution, hierarchy=solution.hierarchy and solution.hierarchy.hollow())
        order = fiedler_order(layout, solution)
        best = sweep(layout, order, balance.prefixes(layout, order))
        evidence = known or _evidence(solution) | {"profile": balance.graph.deliver(best.profile)}

        def lifted(side: Array) -> Array:
            side = spread(side, part, False)
            if known:
                side = self.arranged(balance.with_others(self.on_host(side), self.on_host(part)))
            return side

        swept = lifted(best.side)
        if not refine:
            if not self.holds(swept):
                balance.require(self.on_host(swept), refined=False)
            return self.result(swept, **evidence)
        report("Refining")
        if self.whole.n <= EXACT:
            return self.improved(swept, **evidence)
        if layout.matrix.n_entries == 2 * (layout.n - 1) and not balance.share:
            found = best_subtree(layout.matrix, layout.degree)
        else:
            refiner = self.refiner(layout)
            starts = starting_cuts(refiner, layout, solution, best.side)
            del solution, order
            found = refiner.best_of(starts).labels == 1
        if self.holds(found := lifted(found)) and not known:
            to_beat = best.conductance if self.holds(swept) else np.inf
            return self.better(found, swept, to_beat, **evidence)
        return self.improved(swept, found, **evidence)

    def improved(self, side: Array, *others: Array, **evidence: Any) -> Cut:
        """The best refinement of these sides, or the first unchanged if none beats it."""
        balance, whole = self.balance, self.whole
        if whole.n <= EXACT:
            degree = to_host(whole.degree)
            found = self.arranged(best_side(dense(whole.matrix), degree, balance.load, balance.cap))
        else:
            refiner = self.refiner(whole)
            best = refiner.best_of([bisection(refiner.finest, s) for s in (side, *others)])
            if refiner.cost(best).overload:
                starts = best, bisection(refiner.finest, self.arranged(balance.evenest()))
                for start in starts:
                    best = min(best, refiner.best_of([refiner.within_cap(start)]), key=refiner.cost)
                    if not refiner.cost(best).overload:
                        break
            found = best.labels == 1
        if not self.holds(side):
            balance.require(self.on_host(found), refined=True)
            return self.result(found, **evidence)
        to_beat = measure(whole.matrix, whole.degree, side).conductance
        return self.better(found if self.holds(found) else side, side, to_beat, **evidence)

    def better(self, found: Array, side: Array, to_beat: float, **evidence: Any) -> Cut:
        """The cut ``found``, if by the true weights it beats the conductance of ``side``."""
        if bool(self.whole.backend.xp.any(found != side)):
            cut = self.result(found, **evidence)
            if cut.conductance < BETTER * to_beat:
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
    """The spectral gap and Cheeger's bounds, as fields of a :class:`Cut`."""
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
    """The fields of a :class:`Cut` for a disconnected graph: a gap of 0, and a note."""
    sizes = sorted(layout.components.sizes.tolist(), reverse=True)
    listed = ", ".join(f"{size:,}" for size in sizes[:5]) + (", ..." if len(sizes) > 5 else "")
    note = (
        f"the graph is disconnected, with {len(sizes):,} components of {listed} vertices; "
        "for the largest one's bottleneck, use --largest-component or graph.largest_component()"
    )
    zeros = dict.fromkeys(("gap", "lower_bound", "upper_bound", "residual"), 0.0)
    return {"notes": (note,), "iterations": 0, **zeros}
