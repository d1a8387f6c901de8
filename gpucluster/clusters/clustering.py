"""Spectral clustering's public functions."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from ..backend import Progress
from ..errors import InputError
from ..graph import Graph, borrow_graph
from ..spectral.settings import Settings
from .embedding import FEWEST, affordable
from .result import Clustering
from .sharing import Clusterer

STRONGEST = 10_000
"""The most regularisation, in mean degrees, that leaves the eigenvalues far enough apart."""


def spectral_clustering(
    graph: Any,
    k: int | Literal["auto"],
    *,
    regularization: float | Literal["auto"] = "auto",
    solver: str = "auto",
    tol: float | None = None,
    max_iter: int | None = None,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Clustering:
    """Exactly k non-empty clusters, numbered by falling volume.

    Isolated vertices and stray components get the label −1.

    Args:
        k: a whole number, or ``"auto"`` to read it from the eigenvalues. The result's ``eigengap``
            then holds the evidence.
        regularization: what to add to each degree, in the units of the weights. It keeps dangling
            trees from using up the k, and harms meshes. ``"auto"`` decides from the graph.
    """
    (clustering,) = spectral_clusterings(
        graph,
        [k],
        regularization=regularization,
        solver=solver,
        tol=tol,
        max_iter=max_iter,
        seed=seed,
        backend=backend,
        threads=threads,
        progress=progress,
    ).values()
    return clustering


def spectral_clusterings(
    graph: Any,
    ks: Iterable[int | Literal["auto"]],
    *,
    regularization: float | Literal["auto"] = "auto",
    solver: str = "auto",
    tol: float | None = None,
    max_iter: int | None = None,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> dict[Any, Clustering]:
    """A dict from each k to its :func:`spectral_clustering`, all from one eigen-solve.

    A k whose eigenvectors sit on dangling trees takes further solves, which the others share.
    """
    settings, ks = Settings(solver, tol, max_iter, seed), _checked_counts(ks)
    graph = borrow_graph(graph, threads=threads)
    graph.require_edges()
    shift = _checked_regularization(regularization, graph)

    def job(moved: Graph) -> dict[Any, Clustering]:
        run = Clusterer(graph, moved, ks, shift, settings)
        return {k: run.automatic() if k == "auto" else run.exactly(int(k)) for k in ks}

    most = max((FEWEST if k == "auto" else int(k) for k in ks), default=1)
    vectors = 4 * min(affordable(graph.n_vertices), most)
    return graph.compute(job, backend=backend, threads=threads, progress=progress, vectors=vectors)


def _checked_counts(ks: Any) -> list[Any]:
    if isinstance(ks, str) or not isinstance(ks, Iterable):
        raise InputError(f"ks must be a collection of numbers of clusters, not {ks!r}.")
    ks = list(ks)
    for k in ks:
        whole = isinstance(k, Integral) and not isinstance(k, bool) and int(k) >= 1
        if not (whole or (isinstance(k, str) and k == "auto")):
            raise InputError(f"k must be a whole number of at least 1, or 'auto', not {k!r}.")
    return list(dict.fromkeys(k if isinstance(k, str) else int(k) for k in ks))


def _checked_regularization(value: Any, graph: Graph) -> float | None:
    """In the graph's units, or None for automatic."""
    if isinstance(value, str) and value == "auto":
        return None
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise InputError(f"regularization must be 'auto' or a number of at least 0, not {value!r}.")
    mean_degree = graph.volume / graph.n_vertices
    if float(value) / graph.unit > STRONGEST * mean_degree:
        raise InputError(
            f"regularization must be at most {STRONGEST:,} times the mean degree, which is "
            f"{mean_degree * graph.unit:.4g}, or it hides the edges. Try that mean, or 'auto'."
        )
    return float(value) / graph.unit
