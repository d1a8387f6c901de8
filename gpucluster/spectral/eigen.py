"""The lazy walk's eigenvalues and eigenvectors."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from ..backend import Array, Progress, backend_of, session_notes, to_host
from ..errors import ConvergenceError, InputError
from ..graph import Graph, borrow_graph
from ..graph.layout import Layout, fast_layout
from ..graph.result import Result
from ..graph.rows import spread
from .problem import Modes, Problem
from .settings import Settings
from .solve import SPARE_VECTORS, Solution, block_width, solve

GAP_TOL = 0.1
"""The default ``tol`` where only the gap matters: it gives the gap to 0.1%."""
VECTOR_TOL = 1e-3
"""The default ``tol`` where the vectors themselves are returned."""


@dataclass(frozen=True, eq=False, repr=False)
class Eigenpairs(Result):
    """The lazy walk's leading eigenpairs, by falling eigenvalue, the constant one first."""

    gaps: np.ndarray
    """1 − λ for each eigenvalue λ, with the digits that λ itself cannot hold."""
    vectors: Array
    """Right eigenvectors as columns, of unit norm under π. The first large entry is positive."""
    residuals: np.ndarray
    """‖Pf − λf‖ under π, for each."""
    iterations: int
    backend: str
    graph: Graph
    notes: tuple[str, ...] = ()

    @property
    def values(self) -> np.ndarray:
        return 1 - self.gaps

    def _details(self) -> dict[str, Any]:
        return {"values": self.values, "gaps": self.gaps, "residuals": self.residuals}

    def to_pandas(self) -> Any:
        """The eigenvectors as columns, indexed by vertex name."""
        return self.graph.naming.table(dict(enumerate(to_host(self.vectors).T)))

    def __repr__(self) -> str:
        rows = [f"{gap:12.6g} {r:10.2g}" for gap, r in zip(self.gaps, self.residuals, strict=True)]
        head = f"{len(rows)} eigenpairs of the lazy walk, on {self.backend}"
        return "\n".join([head, f"{'1 - value':>12} {'residual':>10}", *rows, *self.notes])


def eigenpairs(
    graph: Any,
    k: int,
    *,
    solver: str = "auto",
    tol: float | None = None,
    max_iter: int | None = None,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Eigenpairs:
    """The k largest eigenvalues of the lazy walk, counting the constant vector's 1, with vectors.

    Each residual is at most ``tol`` (default 0.001) times its 1 − λ, or at the level of rounding.
    The eigenvalue 1 repeats once for each component. Isolated vertices have entries of 0.
    """
    settings = Settings(solver, tol, max_iter, seed)
    return _eigenpairs(
        borrow_graph(graph, threads=threads), k, settings, VECTOR_TOL, backend, threads, progress
    )


def fiedler_vector(graph: Any, **options: Any) -> Array:
    """The lazy walk's second eigenvector. The options are those of :func:`eigenpairs`."""
    return _writable(eigenpairs(graph, 2, **options).vectors[:, 1])


def spectral_embedding(graph: Any, k: int = 2, **options: Any) -> Array:
    """The first k non-constant eigenvectors, as columns. Options are as for :func:`eigenpairs`."""
    _require_count(k)
    return _writable(eigenpairs(graph, k + 1, **options).vectors[:, 1:])


def _writable(columns: Array) -> Array:
    return columns.copy() if isinstance(columns, np.ndarray) else columns


def spectral_gap(
    graph: Any,
    *,
    solver: str = "auto",
    tol: float | None = None,
    max_iter: int | None = None,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> float:
    """1 − λ₂ of the lazy walk, to 0.1% by default. It is 0 if the graph is disconnected."""
    settings = Settings(solver, tol, max_iter, seed)
    pairs = _eigenpairs(
        borrow_graph(graph, threads=threads), 2, settings, GAP_TOL, backend, threads, progress
    )
    return float(pairs.gaps[1])


def _require_count(k: Any) -> None:
    if not isinstance(k, Integral) or isinstance(k, bool) or k < 1:
        raise InputError(f"k must be a whole number of at least 1, not {k!r}.")


def _eigenpairs(
    graph: Graph,
    k: int,
    settings: Settings,
    tol: float,
    backend: str | None,
    threads: int | None,
    progress: Progress | None,
) -> Eigenpairs:
    _require_count(k)

    def job(moved: Graph) -> Eigenpairs:
        def result(modes: Modes, iterations: int) -> Eigenpairs:
            gaps, vectors = np.clip(modes.values / 2, 0, 1), graph.deliver(modes.vectors)
            name, notes = moved.home.name, session_notes()
            return Eigenpairs(gaps, vectors, modes.residuals / 2, iterations, name, graph, notes)

        modes, iterations, failure = _walk_modes(moved, int(k), settings, tol)
        if failure is not None:
            raise ConvergenceError(failure, result(modes, iterations))
        return result(modes, iterations)

    vectors = 10 * block_width(k - 1 + SPARE_VECTORS)
    return graph.compute(job, backend=backend, threads=threads, progress=progress, vectors=vectors)


def _walk_modes(
    graph: Graph, k: int, settings: Settings, tol: float
) -> tuple[Modes, int, str | None]:
    """The walk's k lowest modes, the iterations taken, and why they did not converge, if so."""
    backend = graph.home
    xp, walkable = backend.xp, graph.degree > 0
    graph.require_edges()
    if k > (size := int(xp.count_nonzero(walkable))):
        raise InputError(
            f"A walk on {size:,} vertices has {size - 1:,} eigenvectors besides the constant one, "
            f"not {k - 1:,}."
        )
    layout = fast_layout(graph)
    parts = layout.largest_components(k)
    gathered = [_constant_modes(layout, parts)]
    iterations, failure = 0, None
    for part in parts if len(parts) < k else []:
        problem = Problem.of(layout.restricted(part), seed=settings.seed)
        if problem.n_modes:
            solution: Solution
            try:
                solution = solve(problem, min(k - len(parts), problem.n_modes), settings, tol=tol)
            except ConvergenceError as error:
                solution, failure = error.partial, str(error)
            modes, iterations = solution.modes, iterations + solution.iterations
            norm = (graph.volume / problem.total_mass) ** 0.5
            vectors = spread(xp.astype(modes.vectors, xp.float64) * norm, part, 0.0)
            gathered.append(Modes(modes.values, vectors, modes.residuals))
    values = np.concatenate([modes.values for modes in gathered])
    first = np.argsort(np.maximum(values, 0), stable=True)[:k]
    vectors = xp.concat([modes.vectors for modes in gathered], axis=1)
    vectors = xp.take(vectors, backend.asarray(first), axis=1)
    vectors = layout.restore(fix_signs(vectors, layout.ids))
    residuals = np.concatenate([modes.residuals for modes in gathered])
    return Modes(values[first], vectors, residuals[first]), iterations, failure


def _constant_modes(layout: Layout, masks: list[Array]) -> Modes:
    """The constant vector, then each component but the last against all that follow it."""
    xp = layout.backend.xp
    rest = layout.degree > 0
    columns, total = [xp.astype(rest, xp.float64)], xp.sum(layout.degree)
    for mask in masks[:-1]:
        rest = rest & ~mask
        own, others = (xp.sum(xp.where(side, layout.degree, 0.0)) for side in (mask, rest))
        contrast = xp.astype(mask, xp.float64) * xp.sqrt(others / own)
        contrast -= xp.astype(rest, xp.float64) * xp.sqrt(own / others)
        columns.append(contrast * xp.sqrt(total / (own + others)))
    return Modes(np.zeros(len(columns)), xp.stack(columns, axis=1), np.zeros(len(columns)))


def fix_signs(vectors: Array, ids: Array) -> Array:
    """Flip columns so that in each, the first entry of over 0.4 of the largest size is positive.

    First means by ``ids``. The largest itself would not do: on a symmetric graph, rounding picks
    between its two ends.
    """
    backend = backend_of(vectors)
    xp, signs = backend.xp, []
    for k in range(vectors.shape[1]):
        size = xp.abs(vectors[:, k])
        first = int(xp.argmin(xp.where(size > 0.4 * float(xp.max(size)), ids, ids.shape[0])))
        signs.append(np.sign(float(vectors[first, k])))
    return vectors * backend.asarray(np.array(signs), vectors.dtype)
