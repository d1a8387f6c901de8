"""From points, or from a table of their neighbours, to a Graph."""

import math
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from ..backend import CPU, Array, Backend, Progress, backend_of, execute, session_notes, to_host
from ..errors import InputError
from .arrays import as_array
from .core import Graph, from_pairs
from .duplicates import find_duplicates, with_duplicates
from .ids import given_names, names_of
from .inverted_file import inverted_file_search
from .limits import require_room
from .names import Names
from .neighbours import Table, brute_force_search, kd_tree_search, suits_tree
from .rules import Rules, count

CHOICES = {
    "weights": ("local", "gaussian", "plain", "ignore"),
    "metric": ("euclidean", "cosine"),
    "search": ("auto", "exact", "approximate"),
}
NEIGHBOURS = 10
COST_OF_A_PAIR = 32
"""Looking at a pair of points takes as long as multiplying this many of their coordinates."""
APPROXIMATE_ABOVE = 5e11
"""Up to this many multiplications, exact search takes about ten seconds on one core."""
MAX_EXPONENT = 20.0
"""The largest exponent in a Gaussian weight, so that an outlier keeps its edges."""


def knn_graph(
    points: Any = None,
    k: int | None = None,
    *,
    names: Any = None,
    indices: Any = None,
    distances: Any = None,
    weights: str | None = None,
    metric: str = "euclidean",
    search: str = "auto",
    min_weight: float | None = None,
    symmetrize: str = "max",
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Graph:
    """The graph that joins each point to its k nearest others. Points on a GPU stay there.

    Args:
        points: an array with a row for each point, or a DataFrame, whose index names them.
        k: 10 by default, or for a table all that it lists.
        names: a distinct name for each point.
        indices: in place of points, a table with the row numbers of each point's neighbours.
            It may hold the point itself, and -1 for no neighbour.
        distances: the distance to each of ``indices``.
        weights: ``"local"``, the default, is exp(−d²/σᵢσⱼ), where σᵢ is the distance to i's
            farthest neighbour. ``"gaussian"`` takes the median σ for all. ``"plain"`` is 1, and
            is the default for a table without distances.
        metric: ``"euclidean"``, or ``"cosine"`` to scale each point to length 1 first.
        search: ``"exact"``, ``"approximate"``, or ``"auto"``, which is exact except
            where comparing all pairs would take a CPU core over about ten seconds.
    """
    if (points is None) == (indices is None) or (points is not None and distances is not None):
        raise InputError("Give either points, or a table of neighbours as indices= and distances=.")
    measured = points is not None or distances is not None
    weights = ("local" if measured else "plain") if weights is None else weights
    _require_choices(weights=weights, metric=metric, search=search)
    if weights in ("local", "gaussian") and not measured:
        raise InputError(f"weights={weights!r} needs distances= beside indices=.")
    if k is not None and (not isinstance(k, Integral) or isinstance(k, bool) or k < 1):
        raise InputError(f"k must be a whole number of at least 1, not {k!r}.")
    Rules(min_weight=min_weight, symmetrize=symmetrize)
    source = indices if points is None else points
    given = _rows(source, "indices" if points is None else "points")
    (n, width), home = given.shape, backend_of(given)
    names = _names(source, n) if names is None else given_names(names, n)
    wanted = min(int(k or (width if points is None else NEIGHBOURS)), n - 1)
    require_room(n, n * wanted)

    def job(chosen: Backend) -> Graph:
        notes: tuple[str, ...] = ()
        if points is None:
            table = _from_table(chosen.adopt(given, home), distances, wanted)
        else:
            scaled = _scaled(chosen.adopt(given, home), metric, names)
            table, notes = _from_points(scaled, wanted, search)
        graph = _join(table, names, weights, min_weight=min_weight, symmetrize=symmetrize)
        return replace(graph.on(home), notes=(*notes, *graph.notes, *session_notes()))

    # All pairs are the work, and one costs a thousandth of what an entry costs in a cut.
    work = 0 if points is None or suits_tree(n, width) or search == "approximate" else n * n // 1000
    memory = n * (48 * width + 160 * wanted) + min(2**30, 4 * n * n)
    settings: dict[str, Any] = {"backend": backend, "threads": threads, "progress": progress}
    return execute(job, beside=given, work=work, memory=memory, **settings)


def _require_choices(**options: Any) -> None:
    for name, value in options.items():
        if not isinstance(value, str) or value not in CHOICES[name]:
            raise InputError(f"{name} must be one of {', '.join(CHOICES[name])}, not {value!r}.")


def _rows(data: Any, what: str) -> Array:
    if hasattr(data, "tocsr"):
        raise InputError(
            f"{what} must be a dense array. Use .toarray() or a truncated SVD for sparse points, "
            "and as_graph for a matrix of weights."
        )
    array = as_array(data, masked=math.nan)
    if isinstance(array, np.ndarray) and array.dtype.kind in "OSUT":
        try:
            array = array.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"{what} must hold only numbers ({error}).") from error
    if not backend_of(array).xp.isdtype(array.dtype, ("bool", "integral", "real floating")):
        raise InputError(f"{what} must hold real numbers, not {array.dtype}.")
    if array.ndim != 2 or array.shape[0] < 2 or array.shape[1] == 0:
        hint = " For numbers on a line, use x[:, None]." if array.ndim == 1 else ""
        raise InputError(
            f"{what} must have a row for each of at least 2 points, and its shape is "
            f"{tuple(array.shape)}.{hint}"
        )
    return array


def _names(source: Any, n: int) -> Names:
    if not hasattr(source, "iloc"):
        return Names(range(n))
    if not source.index.is_unique:
        repeated = source.index[source.index.duplicated()].tolist()[0]
        raise InputError(f"Two rows are named {repeated!r}. To number them, pass table.to_numpy().")
    return names_of(source.index.tolist())


def _scaled(points: Array, metric: str, names: Names) -> Array:
    """Float64 points under 1 in size, so that no square overflows. Weights ignore the scale."""
    xp = backend_of(points).xp
    points = xp.astype(points, xp.float64, copy=True)
    size = xp.maximum(xp.max(points, axis=1), -xp.min(points, axis=1))
    usable = (size < math.inf) & (size > 0) if metric == "cosine" else size < math.inf
    if not bool(xp.all(usable)):
        row = int(xp.nonzero(~usable)[0][0])
        zero = float(size[row]) == 0
        fault = "is 0, so it has no direction" if zero else "has a NaN or infinite coordinate"
        raise InputError(f"Point {names.array.tolist()[row]!r} {fault}. Drop it or fill it in.")
    if metric == "cosine":
        points = points / size[:, None]
        return points / xp.sqrt(xp.sum(points * points, axis=1, keepdims=True))
    points *= _unit_scale(size)
    return points


def _unit_scale(sizes: Array) -> float:
    """The power of two that brings the largest size under 1."""
    return 2.0 ** -max(math.frexp(float(backend_of(sizes).xp.max(sizes)))[1], -1000)


def _from_points(points: Array, k: int, search: str) -> tuple[Table, tuple[str, ...]]:
    if (duplicates := find_duplicates(points)) is None:
        return _search(points, k, search)
    distinct = backend_of(points).xp.take(points, duplicates.originals, axis=0)
    if distinct.shape[0] == 1:
        raise InputError(f"All {points.shape[0]:,} points are the same, so none is nearest.")
    table, notes = _search(distinct, min(k, distinct.shape[0] - 1), search)
    repeated = count(points.shape[0] - distinct.shape[0], "repeated point")
    return with_duplicates(table, duplicates, k), (f"kept {repeated}", *notes)


def _search(points: Array, k: int, search: str) -> tuple[Table, tuple[str, ...]]:
    backend, n = backend_of(points), points.shape[0]
    if backend is CPU and suits_tree(*points.shape):
        return kd_tree_search(points, k), ()
    costly = n * n * (points.shape[1] + COST_OF_A_PAIR) > APPROXIMATE_ABOVE
    wanted = search == "approximate" or (search == "auto" and costly)
    if backend is CPU and wanted and (found := inverted_file_search(points, k)):
        return found[0], (f"approximate neighbours: {found[1]:.1%} of a sample's are exact",)
    return brute_force_search(points, backend.arange(n, backend.xp.int64), k), ()


def _from_table(indices: Array, distances: Any, k: int) -> Table:
    """The k nearest in each row of a user's table, without its padding and self-neighbours."""
    backend, n = backend_of(indices), indices.shape[0]
    xp = backend.xp
    given = backend.zeros(indices.shape, xp.float64)
    if distances is not None:
        given = _rows(distances, "distances")
        given = xp.astype(backend.adopt(given, backend_of(given)), xp.float64)
    if given.shape != indices.shape:
        raise InputError(f"indices has shape {indices.shape}, but distances {given.shape}.")
    rows = xp.astype(indices, xp.float64)
    padding = (rows == -1) | (given == math.inf)
    absent = padding | (rows == backend.arange(n, xp.float64)[:, None])
    known = (rows >= 0) & (rows < n) & (rows == xp.floor(rows))
    _refuse(~absent & ~known, indices, "indices", f"a row number from 0 to {n - 1:,}, or -1")
    # Between duplicates, a distance computed from dot products can round to just under 0.
    rounding = 1e-5 * max(1.0, float(xp.max(xp.where(absent | xp.isnan(given), 0.0, given))))
    _refuse(~absent & ~(given >= -rounding), given, "distances", "a number of at least 0")
    given = xp.where(absent | (given < 0), 0.0, given)
    squares = xp.where(absent, math.inf, (given * _unit_scale(given)) ** 2)
    nearest = xp.argsort(squares, axis=1, stable=True)[:, : min(k, indices.shape[1])]
    rows = xp.astype(xp.where(absent, -1.0, rows), xp.int64)
    return Table(*(xp.take_along_axis(array, nearest, axis=1) for array in (rows, squares)))


def _refuse(bad: Array, values: Array, what: str, expected: str) -> None:
    if bool(backend_of(bad).xp.any(bad)):
        i, j = np.argwhere(to_host(bad))[0].tolist()
        raise InputError(f"{what}[{i}, {j}] is {to_host(values)[i, j]}, and must be {expected}.")


def _join(table: Table, names: Names, weights: str, **rules: Any) -> Graph:
    backend, (n, k) = backend_of(table.indices), table.indices.shape
    xp, present = backend.xp, table.indices >= 0
    u = xp.broadcast_to(backend.arange(n, xp.int64)[:, None], (n, k))
    w = None
    if weights in ("local", "gaussian"):
        w = _gaussian(table, present, local=weights == "local")[present]
    graph = from_pairs(names, u[present], table.indices[present], w, direction="listed", **rules)
    # That a neighbour is often mutual is no news.
    return replace(graph, notes=tuple(note for note in graph.notes if " direction" not in note))


def _gaussian(table: Table, present: Array, *, local: bool) -> Array:
    """exp(−d²/σᵢσⱼ), after Zelnik-Manor and Perona, "Self-tuning spectral clustering" (2004)."""
    xp = backend_of(present).xp
    squares = xp.where(present, table.squares, 0.0)
    sigma = xp.sqrt(xp.max(squares, axis=1))
    spread = xp.sort(sigma[sigma > 0], stable=False)
    typical = float(spread[spread.shape[0] // 2]) if spread.shape[0] else 1.0
    if not local:
        return xp.exp(-xp.minimum(squares / typical / typical, MAX_EXPONENT))
    sigma = xp.where(sigma > 0, sigma, typical)
    ends = xp.reshape(xp.maximum(table.indices, 0), (-1,))
    theirs = xp.reshape(xp.take(sigma, ends), squares.shape)
    return xp.exp(-xp.minimum(squares / (sigma[:, None] * theirs), MAX_EXPONENT))
