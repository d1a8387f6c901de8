"""Spectral clustering's public functions."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from ..backend import Progress
from ..errors import InputError
from ..graph import Graph, borrow_graph
from ..spectral.settings import Settings
from .clusterer import Clusterer
from .portfolio import WIDE, Options
from .result import Clustering

STRONGEST = 10_000
"""The most regularisation, in mean degrees, that leaves the eigenvalues far enough apart."""


def spectral_clustering(
    graph: Any,
    k: int | Literal["auto"],
    *,
    min_k: int | None = None,
    max_k: int | None = None,
    min_size: int | None = None,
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

    Well-separated sets are returned however uneven their sizes and weights are. A cluster is
    connected, unless it is made of whole components. Isolated vertices, and components too small
    to count, get the label −1.

    Args:
        k: a whole number, or ``"auto"`` for the finest clear level. The result's ``eigengap``
            then holds the evidence.
        min_k, max_k: the range that ``"auto"`` chooses from. By default it is from 1 to 128, or to
            the number of components if that is more.
        min_size: the fewest vertices in a cluster. By default a set counts from 10 vertices, or a
            tenth of the largest set, and needs more in a long tail of tiny sets.
        regularization: what to add to each degree, in the units of the weights. It keeps small sets
            that hang on by a few edges from using up the k, and harms meshes. ``"auto"`` tries it,
            beside other methods, only where the plain walk shows no clear clusters.
    """
    (clustering,) = spectral_clusterings(
        graph,
        [k],
        min_k=min_k,
        max_k=max_k,
        min_size=min_size,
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
    min_k: int | None = None,
    max_k: int | None = None,
    min_size: int | None = None,
    regularization: float | Literal["auto"] = "auto",
    solver: str = "auto",
    tol: float | None = None,
    max_iter: int | None = None,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> dict[Any, Clustering]:
    """A dict from each k to its :func:`spectral_clustering`, which share their eigen-solves."""
    settings, ks = Settings(solver, tol, max_iter, seed), _checked_counts(ks)
    _check_limits(ks, min_k=min_k, max_k=max_k, min_size=min_size)
    graph = borrow_graph(graph, threads=threads)
    graph.require_edges()
    options = Options(_checked_regularization(regularization, graph), min_size, settings)

    def job(moved: Graph) -> dict[Any, Clustering]:
        run = Clusterer(graph, moved, ks, options)
        return {k: run.automatic(min_k, max_k) if k == "auto" else run.exactly(int(k)) for k in ks}

    most = max((WIDE if k == "auto" else int(k) for k in ks), default=1)
    vectors = 4 * min(WIDE, most)
    return graph.compute(job, backend=backend, threads=threads, progress=progress, vectors=vectors)


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1


def _check_limits(ks: list[Any], **limits: Any) -> None:
    given = {name: value for name, value in limits.items() if value is not None}
    for name, value in given.items():
        if not _is_count(value):
            raise InputError(f"{name} must be a whole number of at least 1, not {value!r}.")
        if name != "min_size" and "auto" not in ks:
            raise InputError(f"{name} limits the choice of k, so it needs k to be 'auto'.")
    if given.get("min_k", 1) > given.get("max_k", np.inf):
        raise InputError(f"min_k is {given['min_k']}, which is more than max_k, {given['max_k']}.")


def _checked_counts(ks: Any) -> list[Any]:
    if isinstance(ks, str) or not isinstance(ks, Iterable):
        raise InputError(f"ks must be a collection of numbers of clusters, not {ks!r}.")
    ks = list(ks)
    for k in ks:
        if not (_is_count(k) or (isinstance(k, str) and k == "auto")):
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
