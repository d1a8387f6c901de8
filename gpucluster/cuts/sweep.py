"""The sweep: sort the vertices by a score, and take the best prefix."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..backend import (
    Array,
    Csr,
    Pieces,
    Progress,
    backend_of,
    fetch_neighbour,
    int64,
    kernel,
    owner,
    piece,
    read_ahead,
    to_host,
)
from ..errors import InputError
from ..graph import Graph, borrow_graph
from ..graph.arrays import as_array
from ..graph.boundary import measure
from ..graph.layout import Layout, plain_layout
from ..graph.rows import positions
from ..spectral.eigen import fix_signs
from ..spectral.solve import Solution
from .result import Cut
from .sides import require_two_sides, smaller_side

PREFIX_ERROR = 1e-13
"""What a prefix sum may be off by, as a share of the sizes of its terms."""
BEST_WITHIN = 1e-10
"""How near the best prefix the one chosen must provably be."""


@dataclass(frozen=True, eq=False)
class Sweep:
    order: Array
    """The layout's rows, by rising score."""
    rank: Array
    """Each row's place in that order."""
    profile: Array
    """The conductance of each of the n − 1 prefixes."""
    length: int
    """How many rows the best prefix has."""
    conductance: float

    @property
    def side(self) -> Array:
        return self.rank < self.length


def sweep(layout: Layout, order: Array, allowed: Array | None = None) -> Sweep:
    """The prefix of least conductance, among those that a mask over the n − 1 prefixes allows."""
    xp, rank = layout.backend.xp, positions(order, layout.n)
    degree = xp.take(layout.degree, order)
    running = xp.cumulative_sum(degree)
    middle = int(xp.count_nonzero(running[:-1] <= float(running[-1]) / 2))
    volume = xp.concat([running[:middle], _suffix_sums(degree, middle)])  # of the smaller side

    def conductances(cap: float) -> Array:
        change = xp.take(changes_in_cut(layout.matrix, rank, cap), order)
        cut = xp.concat([xp.cumulative_sum(change[:middle]), _suffix_sums(change, middle)])
        return _ratio(xp.abs(cut), volume)

    profile = conductances(np.inf)
    best, least = _least(profile, allowed)
    # Prefix sums cancel, so a cut far lighter than the heaviest edge is lost in their rounding.
    # No better cut holds an edge heavier than `cap`, so capping the weights there loses nothing,
    # and makes the rounding smaller.
    error = 0.0 if layout.backend.is_constant(layout.matrix.weights) else PREFIX_ERROR
    while error > BEST_WITHIN * least and least < np.inf:
        measures = measure(layout.matrix, layout.degree, rank <= best)
        least = measures.conductance
        cap = least * (measures.inside + measures.outside)
        if cap == 0:
            break
        capped = cap * layout.matrix.n_entries  # bounds the sizes of a sum's terms, as volume does
        doubt = PREFIX_ERROR * (capped / xp.maximum(volume, capped))
        rival, bound = _least(conductances(cap) + doubt, allowed)
        if not bound < least * (1 - BEST_WITHIN):
            break
        best, least, error = rival, bound, float(doubt[rival])
    return Sweep(order, rank, profile, best + 1, least)


def _suffix_sums(values: Array, first: int) -> Array:
    """What follows each position from ``first`` on. Subtracting from the total would cancel."""
    xp = backend_of(values).xp
    return xp.flip(xp.cumulative_sum(xp.flip(values[first:])[:-1]))


def _ratio(cut: Array, volume: Array) -> Array:
    """cut / volume, which is infinite where a side has no volume."""
    xp, empty = backend_of(cut).xp, volume == 0
    if bool(xp.any(empty)):
        return xp.where(empty, xp.inf, cut) / xp.where(empty, 1.0, volume)
    return cut / volume


def _least(profile: Array, allowed: Array | None) -> tuple[int, float]:
    xp = backend_of(profile).xp
    best = int(xp.argmin(profile if allowed is None else xp.where(allowed, profile, xp.inf)))
    return best, float(profile[best])


def changes_in_cut(matrix: Csr, rank: Array, cap: float) -> Array:
    """What each vertex adds to the cut when it joins those of lower rank.

    For a dense W, this is ``sum(minimum(W, cap) * sign(rank - rank[:, None]), axis=1)``.
    """
    backend = backend_of(rank)
    changes = backend.empty(matrix.n_rows, backend.xp.float64)
    Pieces.of(matrix.indptr).add_up(_change_in_cut, *matrix, rank, cap, changes)
    return changes


@kernel
def _change_in_cut(
    t: int,
    first: Array,
    owners: Array,
    size: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    rank: Array,
    cap: float,
    out: Array,
) -> None:
    i = owner(t, owners)
    start, end = piece(t, first, owners, size, indptr, i)
    total = 0.0
    read_ahead(indices, weights, start)
    for p in range(start, end):
        fetch_neighbour(rank, indices, p)
        other = rank[indices[p]]  # a factor of only two values would be compiled to a branch
        total += min(weights[p], cap) * (int64(other > rank[i]) - int64(other < rank[i]))
    out[t] = total


@kernel
def _sort_key(i: int, bits: Array, ids: Array, id_mask: int, out: Array) -> None:
    """An int64 that sorts as the float with these ``bits`` does, with the id in its low bits."""
    size = bits[i] & (2**63 - 1)
    rounded = (size + (id_mask >> 1)) & ~id_mask
    out[i] = (-rounded if bits[i] < 0 else rounded) + int64(ids[i])


def rounded_order(layout: Layout, scores: Array) -> Array:
    """The rows by rising score, with the last bits of each score giving way to the row's id.

    Scores that differ by rounding alone then keep the vertex order, and a sort beats an argsort.
    """
    backend, id_mask = layout.backend, 2 ** max(20, layout.n.bit_length()) - 1
    xp, keys = backend.xp, backend.empty(layout.n, backend.xp.int64)
    bits = backend.view(xp.astype(scores, xp.float64, copy=False), xp.int64)
    _sort_key(layout.n, bits, layout.ids, id_mask, keys)
    ids = xp.sort(keys, stable=False) & id_mask
    return xp.take(layout.position, ids) if layout.renumbered else xp.astype(ids, layout.ids.dtype)


def _exact_order(scores: Array) -> Array:
    """A stable argsort, from two sorts that are not stable and together several times quicker."""
    xp, n = backend_of(scores).xp, scores.shape[0]
    order = xp.argsort(scores, stable=False)
    ranked = xp.take(scores, order)
    rises = ranked[1:] != ranked[:-1]
    if bool(xp.all(rises)):
        return order
    level = xp.cumulative_sum(xp.astype(rises, xp.uint64), include_initial=True)
    return xp.sort(level * n + xp.astype(order, xp.uint64), stable=False) % n


def fiedler_order(layout: Layout, solution: Solution) -> Array:
    """The rows in the order of the second eigenvector."""
    return rounded_order(layout, fix_signs(solution.modes.vectors, layout.ids)[:, 0])


def sweep_cut(
    graph: Any,
    scores: Any,
    *,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Cut:
    """The best of the n − 1 cuts between lower and higher scores. Ties keep the vertex order.

    ``scores`` has a number for each vertex, in the order of ``graph.names``. The result is the
    side of smaller volume, and its ``profile`` holds the conductance of every prefix.
    """
    graph = borrow_graph(graph, threads=threads)
    require_two_sides(graph)
    scores = _checked_scores(graph, scores)

    def job(moved: Graph) -> Cut:
        layout = plain_layout(moved)
        order = _exact_order(moved.home.adopt(scores, backend_of(scores)))
        best = sweep(layout, moved.home.xp.astype(order, layout.ids.dtype))
        return smaller_side(graph, layout, best.side, profile=graph.deliver(best.profile))

    return graph.compute(job, backend=backend, threads=threads, progress=progress)


def _checked_scores(graph: Graph, scores: Any) -> Array:
    if hasattr(scores, "items"):
        return _checked_scores(graph, graph.naming.in_order(scores))
    scores = as_array(scores, masked=np.nan)
    xp = backend_of(scores).xp
    if scores.shape != (graph.n_vertices,) or not xp.isdtype(
        scores.dtype, ("bool", "integral", "real floating")
    ):
        raise InputError(
            f"scores must be {graph.n_vertices:,} real numbers, one for each vertex; "
            f"these have shape {tuple(scores.shape)} and type {scores.dtype}."
        )
    if xp.isdtype(scores.dtype, "real floating") and bool(xp.any(xp.isnan(scores))):
        name = graph.names[np.isnan(to_host(scores))].tolist()[0]
        raise InputError(f"The score of vertex {name!r} is NaN, which cannot be sorted.")
    return scores
