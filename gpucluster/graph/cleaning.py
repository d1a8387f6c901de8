"""The input rules: from any list of weighted pairs to the rows that a Graph holds."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..backend import Array, Csr, backend_of
from ..errors import InputError
from .arrays import as_array
from .limits import require_room
from .merging import Merged, merge_pairs
from .names import Names
from .rules import Direction, Rules, real_weights, usable_weights, weight_range

UNSCALED = 2.0**20
"""Weights whose largest is within this factor of 1 are stored as they are, which saves a copy."""


class Cleaned(NamedTuple):
    """The first fields of a :class:`Graph`, which explains them."""

    adjacency: Csr
    naming: Names
    unit: float
    loops: Array | None
    notes: tuple[str, ...]


def clean_pairs(
    names: Names,
    u: Any,
    v: Any,
    w: Any = None,
    *,
    direction: Direction = "directed",
    notes: tuple[str, ...] = (),
    place: Callable[[int], str] | None = None,
    **options: Any,
) -> Cleaned:
    """The rows for pairs of row numbers, on the backend that holds them.

    ``place`` says where the pair at a position came from, such as "line 7". The other options
    are those of :class:`Rules`.
    """
    rules, n = Rules(**options), len(names)
    u, v = as_array(u), as_array(v)
    backend = backend_of(u)
    xp = backend.xp
    if u.shape[0] == 0:
        raise no_edges(notes)
    require_room(n, u.shape[0])
    for ends in (u, v):
        if not 0 <= int(xp.min(ends)) <= int(xp.max(ends)) < n:
            raise InputError(f"An entry lies outside the {n:,} rows and columns of the matrix.")

    def edge(k: int) -> str:
        return edge_name(names, int(u[k]), int(v[k])) + (f" ({place(k)})" if place else "")

    unweighted = w is None
    if w is not None:
        w = as_array(w)
        if w.shape != u.shape:
            raise InputError(f"There are {u.shape[0]:,} edges, but weights of shape {w.shape}.")
        unweighted = w.dtype == backend_of(w).xp.bool or not rules.reads_weights
        w = real_weights(w)
        w, more = usable_weights(backend.adopt(w, backend_of(w)), rules, lambda: u == v, edge)
        notes += more
    merged = merge_pairs(n, u, v, w, direction, rules, add_repeats=not unweighted)
    return finish(merged, names, rules, direction, notes, weighted=not unweighted)


def edge_name(names: Names, i: int, j: int) -> str:
    first, second = names.of(np.array([i, j])).tolist()
    return f"The edge from {first!r} to {second!r}"


def no_edges(notes: tuple[str, ...] = ()) -> InputError:
    left = f" left ({'; '.join(notes)})" if notes else ""
    return InputError(f"The graph has no edges{left}. It needs at least one between two vertices.")


def finish(
    merged: Merged,
    names: Names,
    rules: Rules,
    direction: Direction,
    notes: tuple[str, ...],
    *,
    weighted: bool,
) -> Cleaned:
    """Merged rows, with a note for each rule that changed something."""
    rows, loops, tally = merged
    backend = backend_of(loops)
    notes += rules.notes(tally, direction, weighted=weighted)
    if rows.n_entries == 0:
        raise no_edges(notes)
    if rules.weights == "ignore" and rules.reads_weights:
        rows = rows._replace(weights=backend.constant(rows.n_entries, 1.0))
        loops = backend.xp.astype(loops > 0, loops.dtype)
    kept = rules.self_loops == "keep" and tally.loops > 0
    return assemble(rows, names, loops=loops if kept else None, notes=notes)


def assemble(
    rows: Csr,
    names: Names,
    *,
    loops: Array | None = None,
    notes: tuple[str, ...] = (),
    extremes: tuple[float, float] | None = None,
) -> Cleaned:
    """Rows that are already clean, with their weights brought near 1.

    ``extremes`` are the least and the greatest weight, if the caller knows them.
    """
    backend = backend_of(rows.indptr)
    xp = backend.xp
    low, high = extremes or weight_range(rows.weights)
    uniform = low == high
    if loops is not None:
        lightest, heaviest = weight_range(xp.where(loops > 0, loops, high))
        low, high = min(low, lightest), max(high, heaviest)
    if not high < math.inf:
        raise InputError("Repeated weights add up to more than float64 holds. Scale them down.")
    if uniform and low == high:
        unit, weights = high, backend.constant(rows.n_entries, 1.0)
    else:
        unit = 1.0 if 1 / UNSCALED <= high <= UNSCALED else 2.0 ** (math.frexp(high)[1] - 1)
        if low / unit == 0:
            least = f"{high * 1e-300:.0e}"
            raise InputError(
                f"The weights run from {low:g} to {high:g}, a wider range than float64 holds. "
                f"Drop the lightest with --min-weight {least} or as_graph(x, min_weight={least})."
            )
        weights = xp.astype(rows.weights, xp.float64, copy=False)
        weights = weights if unit == 1 else weights / unit
    loops = None if loops is None else loops / unit
    return Cleaned(rows._replace(weights=weights), names, unit, loops, notes)
