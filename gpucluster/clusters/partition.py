"""Balanced partitioning: k parts of given weights, with a light cut between them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from ..backend import Array, Progress, backend_of, to_host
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
"""Parts are connected and refined again so often, or until that adds only this to the cut."""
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
    labels depend on ``seed``, and not on the backend or the threads.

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
        limits = Balance.of(_weights_on(moved, given), fractions, float(imbalance))
        limits.refuse_if_impossible(graph)
        level = finest_level(moved, limits.weights)
        search = DeepPartitioner(level, limits.shares, limits.caps, float(effort), seed)
        found = _connected(search, moved) if connected else _balanced(search)
        loads = to_host(found.loads)
        return Parts.measured(
            graph,
            moved,
            found.labels,
            found.k,
            imbalance=max(round(float((loads / limits.shares).max()) - 1, 9), 0.0),
            communication_volume=_communication_volume(found),
        )

    return graph.compute(job, backend=backend, threads=threads, progress=progress)


def _check_number(name: str, value: Any, least: float, bound: float, wanted: str) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) < bound:
        raise InputError(f"{name} must be {wanted}, not {value!r}.")


def _weights_on(graph: Graph, given: Array | str) -> Array:
    if not isinstance(given, str):
        return graph.home.adopt(given, backend_of(given))
    if given == "volume":
        return graph.degree * graph.unit
    return graph.home.constant(graph.n_vertices, 1.0)


def _balanced(search: DeepPartitioner) -> Partition:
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
    from .contiguous import contiguous  # SciPy's graph searches are slow to import

    k, count = len(search.caps), graph.components.count
    for attempt in range(CONNECTING_TRIES if count <= k else 0):
        search = replace(search, seed=search.seed + attempt)
        loose = _balanced(search)
        found: list[Partition] = []
        # Connecting the parts roughens their boundaries, and refining may disconnect them again.
        while len(found) < CONNECTING_TRIES and is_feasible(loose, search.caps):
            if (whole := contiguous(loose, search.caps, search.seed)) is None:
                break
            found.append(whole)
            if whole.cut <= (1 + CONNECTING_LOSS) * loose.cut:
                break
            loose = search.refine(whole)
        if found:
            return min(found, key=search.cost)
    cause = "a tree or a hub's leaves may allow none, and the search can miss tiny full parts"
    if count > 1:
        cause = f"it has {count:,} components, and a part cannot span two. Keep the largest"
    raise InputError(
        f"No split of this graph into {k:,} connected parts so even was found: {cause}. "
        "Otherwise allow more imbalance, or parts that are not connected."
    )


def _communication_volume(found: Partition) -> int:
    """The sum over the vertices of how many other parts each has a neighbour in."""
    level, k = found.level, found.k
    backend, index = level.backend, found.labels.dtype
    xp = backend.xp
    rows = xp.astype(xp.nonzero(found.leaving)[0], index)
    # Each row is a group of its own, numbered from k so that none counts as a part's diagonal.
    groups = xp.maximum(backend.arange(k + rows.shape[0] + 1, index) - k, 0), rows
    touched = backend.contract(level.matrix, found.labels, groups)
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
