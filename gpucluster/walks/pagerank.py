"""PageRank, from given starts or from everywhere."""

import functools
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

import numpy as np

from ..backend import CPU, Array, Progress, report
from ..errors import ConvergenceError, InputError
from ..graph import Graph, borrow_graph
from ..graph.layout import fast_layout
from ..graph.rows import dense
from ..spectral.problem import Problem
from ..spectral.settings import Settings
from ..spectral.walk import start_distribution
from .resolvent import Resolvent

DENSE = 250
"""Graphs this small go to LAPACK."""
BATCH = 8
"""Starts that are solved together. More share each pass over the edges, and fit the cache worse."""
LONG_WALK = 1e-3
"""Where 1 − alpha is less, multigrid repays its set-up on a geometric graph."""
LEAST_TOL = 1e-14


def personalized_pagerank(
    graph: Any,
    start: Any = None,
    *,
    starts: Iterable[Any] | None = None,
    alpha: float = 0.85,
    tol: float = 1e-9,
    max_iter: int | None = None,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Array:
    """Where a walker is in the long run if, at each move, it goes on with probability ``alpha``
    and otherwise returns to the start. The result is in the order of ``graph.names``.

    Args:
        start: a vertex, a mapping from vertices to weights, or an array with a weight for each
            vertex. With none, every vertex weighs the same, which is ordinary PageRank.
        starts: many such starts at once. The result then has a column for each.
        tol: how far a result may be from the truth, summed over all vertices.
        max_iter: the budget of each iterative solve.
    """
    graph = borrow_graph(graph, threads=threads, require_symmetric=True)
    graph.require_edges()
    if not (isinstance(alpha, Real) and 0 <= float(alpha) < 1):
        raise InputError(f"alpha must be at least 0 and less than 1, not {alpha!r}.")
    if not (isinstance(tol, Real) and LEAST_TOL <= float(tol) < 1):
        raise InputError(f"tol must be at least {LEAST_TOL} and less than 1, not {tol!r}.")
    settings = Settings(tol=float(tol), max_iter=max_iter, seed=seed)
    listed = [start] if starts is None else _listed(start, starts)
    width = 1 if len(listed) == 1 else 4 if len(listed) <= 4 else BATCH
    if len(listed) > width:  # refuse a bad start before the long work
        for entry in listed:
            _distribution(graph, entry)

    def job(moved: Graph) -> Array:
        home, rank = moved.home, _ranker(moved, float(alpha), settings, width, starts is None)
        ranks = graph.home.empty((graph.n_vertices, len(listed)), graph.home.xp.float64)
        for first in range(0, len(listed), width):
            report("Ranking", first / len(listed))
            batch = [_distribution(graph, entry) for entry in listed[first : first + width]]
            block = np.stack(batch + batch[:1] * (width - len(batch)), axis=1)
            solved = rank(home.asarray(block))[:, : len(batch)]
            ranks[:, first : first + len(batch)] = graph.deliver(solved)
        return ranks[:, 0] if starts is None else ranks

    vectors = 10 * width + len(listed) * (graph.home is not CPU)
    return graph.compute(job, backend=backend, threads=threads, progress=progress, vectors=vectors)


def _listed(start: Any, starts: Any) -> list[Any]:
    if start is not None:
        raise InputError("Give either start or starts, not both.")
    if getattr(starts, "ndim", 1) != 1 or isinstance(starts, str) or hasattr(starts, "keys"):
        raise InputError("starts must be a list, with a vertex or a distribution for each column.")
    if not isinstance(starts, Iterable):
        raise InputError(f"starts must be a list, not {starts!r}. For one, use start.")
    return starts.tolist() if hasattr(starts, "tolist") else list(starts)


def _distribution(graph: Graph, start: Any) -> np.ndarray:
    n = graph.n_vertices
    if isinstance(start, list) and len(start) != n:
        raise InputError(
            f"A list needs a weight for each of the {n:,} vertices. For a result from each of some "
            "vertices, use starts=[...]; for one from all of them, a dict from vertex to weight."
        )
    return np.full(n, 1 / n) if start is None else start_distribution(graph, start)


def _ranker(
    graph: Graph, alpha: float, settings: Settings, width: int, reporting: bool
) -> Callable[[Array], Array]:
    """The function from a block of start distributions to their PageRank."""
    if 2 * alpha <= LEAST_TOL:
        return lambda starts: starts
    backend, rate = graph.home, (1 - alpha) / alpha
    xp, walkable = backend.xp, graph.degree > 0
    mass = xp.where(walkable, graph.degree, 1.0)
    if graph.n_vertices <= DENSE and rate > LONG_WALK:
        stop = _dense_stopper(graph, mass, rate)
    else:
        stop = _sparse_stopper(graph, mass, rate, settings, width, reporting)
    # A walker on an isolated vertex returns to the start at once, as in NetworkX.
    mass_kept = xp.where(walkable, mass, 1 - alpha)

    def rank(starts: Array) -> Array:
        ranks = stop(starts / mass[:, None]) * mass_kept[:, None]
        ranks /= xp.sum(ranks, axis=0)
        return ranks

    return rank


def _dense_stopper(graph: Graph, mass: Array, rate: float) -> Callable[[Array], Array]:
    """It solves for the probabilities. Densities span as many digits as the degrees do, and the
    largest one's rounding would swamp the rest."""
    backend, degree = graph.home, graph.home.to_host(mass)[:, None]
    moves = dense(graph.adjacency) / degree
    operator = np.diag(moves.sum(axis=1) + rate) - moves.T

    def stop(densities: Array) -> Array:
        starts = backend.to_host(densities) * degree
        return backend.asarray(np.linalg.solve(operator, rate * starts) / degree)

    return stop


def _sparse_stopper(
    graph: Graph, mass: Array, rate: float, settings: Settings, width: int, reporting: bool
) -> Callable[[Array], Array]:
    layout, xp = fast_layout(graph), graph.home.xp
    multigrid = rate < LONG_WALK and layout.geometric and layout.components.count == 1
    walk = Problem.of(layout, seed=settings.seed, mass=layout.arrange(mass))
    tol = (settings.tol or LEAST_TOL) / 2

    @functools.cache
    def resolvent(cycles: bool) -> Resolvent:
        return Resolvent(walk, rate, width, multigrid=cycles, max_iter=settings.max_iter)

    def stop(densities: Array) -> Array:
        arranged, stage = layout.arrange(densities), "Ranking" if reporting else None
        # Multigrid can stall where the weights span many digits. Smoothing alone is slow but sure.
        for cycles in (True, False) if multigrid else (False,):
            try:
                return layout.restore(xp.maximum(resolvent(cycles)(arranged, tol, stage), 0.0))
            except ConvergenceError as error:
                message = f"{error} Use a lower alpha, or raise tol or max_iter."
        raise ConvergenceError(message)

    return stop
