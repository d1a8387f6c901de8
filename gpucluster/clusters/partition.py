"""Balanced partitioning: k parts of given weights, with a light cut between them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from ..backend import Array, Progress, backend_of
from ..errors import InputError
from ..graph import Graph, borrow_graph
from ..graph.rows import row_lengths
from ..multilevel import Partition, finest_level
from ..spectral.settings import Settings
from .balance import Balance, fractions_of, vertex_weights
from .deep import DeepPartitioner
from .packing import is_feasible, packed
from .result import Clustering

CONNECTING_TRIES, CONNECTING_LOSS = 4, 0.01
"""For connected parts, so many seeds are tried. With each, the parts are connected and refined up
to so many times, until connecting them adds at most this share to the cut."""
MOST_EFFORT = 1_000


def partition(
    graph: Any,
    k: int,
    imbalance: float = 0.03,
    balance: Any = None,
    shares: Any = None,
    connected: bool = False,
    effort: float = 1,
    *,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> "Parts":
    """k non-empty parts of equal weight, with as little edge weight between them as can be found.

    No part weighs over (1 + imbalance) times its share of the total, which is first rounded up if
    the weights are whole numbers. If no such split is found, this raises :class:`InputError`. The
    labels depend on ``seed``, and not on the backend or the threads. The method is deep multilevel
    partitioning (Gottesbüren et al., 2021).

    Args:
        imbalance: 0.03 allows 3% over a share.
        balance: what a vertex weighs: 1 for ``"vertices"``, its degree for ``"volume"``, or a
            number for each vertex. By default the graph's ``vertex_weights``, or else 1.
        shares: k positive numbers. Part i then gets ``shares[i] / sum(shares)`` of the weight.
        connected: whether each part must be connected.
        effort: 10 takes about ten times as long, for a lighter cut.
    """
    seed = Settings(seed=seed).seed
    _check_number("imbalance", imbalance, 0, math.inf, "a finite number of at least 0, as in 0.03")
    _check_number("effort", effort, 1, MOST_EFFORT + 1, f"a number from 1 to {MOST_EFFORT:,}")
    graph = borrow_graph(graph, threads=threads)
    graph.require_edges()
    if isinstance(k, bool) or not isinstance(k, Integral) or not 1 <= k <= graph.n_vertices:
        raise InputError(
            f"k must be a whole number from 1 to the {graph.n_vertices:,} vertices, not {k!r}."
        )
    fractions, given = fractions_of(shares, int(k)), vertex_weights(graph, balance)

    def job(moved: Graph) -> Parts:
        constraint = Balance.of(_weights_on(moved, given), fractions, float(imbalance))
        constraint.refuse_if_impossible(graph)
        level = finest_level(moved, constraint.weights)
        search = DeepPartitioner(level, constraint.shares, constraint.caps, float(effort), seed)
        found = _connected(search, moved) if connected else _balanced(search)
        loads = found.host_totals[0]
        return Parts.measured(
            graph,
            moved,
            found.labels,
            found.k,
            imbalance=max(round(float((loads / constraint.shares).max()) - 1, 9), 0.0),
            communication_volume=_communication_volume(found),
        )

    return graph.compute(job, backend=backend, threads=threads, progress=progress)


def _check_number(name: str, value: Any, least: float, bound: float, wanted: str) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) < bound:
        raise InputError(f"{name} must be {wanted}, not {value!r}.")


def _weights_on(graph: Graph, given: Array | str) -> Array:
    """The weights from :func:`vertex_weights` as an array on this graph's backend."""
    if not isinstance(given, str):
        return graph.home.adopt(given, backend_of(given))
    if given == "volume":
        finite = 2.0**1022 / float(graph.home.xp.max(graph.degree))  # a true degree may overflow
        return graph.degree * min(graph.unit, finite)
    return graph.home.constant(graph.n_vertices, 1.0)


def _balanced(search: DeepPartitioner) -> Partition:
    """The search's best partition, repaired if a part is empty or over its cap."""
    whole = Partition.whole(search.finest)
    found = search.best() if len(search.caps) > 1 else whole
    if is_feasible(found, search.caps):
        return found
    if (repaired := packed(found, search.caps)) is None:
        raise InputError(
            f"No way was found to pack these vertex weights into {found.k:,} non-empty parts so "
            "evenly: the vertices are heavy for the slack that a part has. Allow more imbalance, "
            "or ask for fewer parts."
        )
    refined = search.refine(repaired)
    return refined if is_feasible(refined, search.caps) else repaired


def _connected(search: DeepPartitioner, graph: Graph) -> Partition:
    """Feasible, connected parts: near those of a few seeds, or else from a spanning tree."""
    from .tree_partition import tree_partition  # SciPy's graph searches are slow to import

    k, count = len(search.caps), graph.components.count
    if count > k:
        raise InputError(
            f"The graph has {count:,} components, and a connected part cannot span two. Keep the "
            "largest, ask for more parts, or allow parts that are not connected."
        )
    for attempt in range(CONNECTING_TRIES):
        search = replace(search, seed=search.seed + attempt)
        if found := _connected_near(search, _balanced(search)):
            return min(found, key=search.cost)
    if start := tree_partition(search.finest, k, search.caps.min()):
        return min([start, *_connected_near(search, search.refine(start))], key=search.cost)
    cause = "a tree or a hub's leaves may allow none, and tiny parts without slack can be missed"
    if count > 1:
        cause = f"each of its {count:,} components must divide into whole parts"
    raise InputError(
        f"No split of this graph into {k:,} connected parts so even was found: {cause}. "
        "Allow more imbalance, or parts that are not connected."
    )


def _connected_near(search: DeepPartitioner, free: Partition) -> list[Partition]:
    """Feasible, connected partitions near one whose parts need not be connected. Perhaps none.

    Connecting the parts roughens their boundaries, and refining may disconnect them again.
    """
    from .contiguous import contiguous

    found: list[Partition] = []
    while len(found) < CONNECTING_TRIES and is_feasible(free, search.caps):
        if (connected := contiguous(free, search.caps, search.seed)) is None:
            break
        found.append(connected)
        if connected.cut <= (1 + CONNECTING_LOSS) * free.cut:
            break
        free = search.refine(connected)
    return found


def _communication_volume(found: Partition) -> int:
    """The sum over the vertices of how many other parts each has a neighbour in."""
    level, k = found.level, found.k
    xp = level.backend.xp
    rows = xp.astype(xp.nonzero(found.leaving)[0], found.labels.dtype)
    touched = level.rows_by_label(rows, found.labels, k)
    own = xp.repeat(xp.take(found.labels, rows), xp.astype(row_lengths(touched)[k:], xp.int64))
    return int(xp.sum(xp.astype(touched.indices != own, xp.int64)))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Parts(Clustering):
    """A :class:`Clustering` into balanced parts. Part i is the one with ``shares[i]``."""

    imbalance: float
    """The most by which a part exceeds its share: 0.03 where METIS prints 1.03."""
    communication_volume: int
    """The sum over the vertices of how many other parts each has a neighbour in, as in METIS."""

    def _figures(self) -> Iterator[str]:
        yield f"imbalance       {self.imbalance:.4g}"
        yield f"communication   {self.communication_volume:,}"
