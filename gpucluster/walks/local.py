"""The cluster around a vertex, at a cost that depends on the cluster and not on the graph."""

import weakref
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from ..backend import (
    CPU,
    Backend,
    Progress,
    concurrently,
    execute,
    report,
    session_notes,
    thread_count,
    to_host,
)
from ..cuts import Cut
from ..errors import InputError
from ..graph import Graph, borrow_graph
from ..graph.arrays import native
from ..multilevel.patch import Source
from .search import CLUSTER, LARGE, Found, find_cluster

BATCH = 64
"""Queries for each thread between two progress reports."""

_sources: "weakref.WeakKeyDictionary[Graph, Source]" = weakref.WeakKeyDictionary()


def local_cluster(
    graph: Any,
    seeds: Any,
    *,
    max_volume: float | None = None,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Cut:
    """A set of low conductance around one vertex or a collection of them, which it contains.

    With ``max_volume`` it is the best set found whose degrees add up to no more than that.
    Without, it is the nearest good cluster. Pass a :class:`Graph` to ask more than once: a query
    then reads only the part of it near the seeds. Nothing in it is random, so ``seed`` has no
    effect.
    """
    return local_clusters(
        graph,
        [seeds],
        max_volume=max_volume,
        seed=seed,
        backend=backend,
        threads=threads,
        progress=progress,
    )[0]


def local_clusters(
    graph: Any,
    seeds: Iterable[Any],
    *,
    max_volume: float | None = None,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> list[Cut]:
    """:func:`local_cluster` for each entry of ``seeds``, in order, on all cores."""
    graph = borrow_graph(graph, threads=threads)
    graph.require_edges()
    if max_volume is not None and not (isinstance(max_volume, Real) and float(max_volume) > 0):
        raise InputError(f"max_volume must be a positive number, not {max_volume!r}.")
    if not _is_collection(seeds):
        raise InputError(f"seeds must be a collection, with an entry a cluster, not {seeds!r}.")
    limit = None if max_volume is None else float(max_volume) / graph.unit * (1 + 1e-14)

    def job(chosen: Backend) -> list[Cut]:
        source = _source(graph)
        queries = [_seed_rows(graph, source, entry, limit) for entry in _on_host(seeds)]

        def answer(rows: np.ndarray) -> Found:
            return find_cluster(source, graph.volume, rows, limit)

        found: list[Found] = []
        while len(found) < len(queries):
            report("Finding clusters", len(found) / len(queries))
            found += concurrently(answer, queries[len(found) : len(found) + BATCH * thread_count()])
        return [_cut(graph, cluster, chosen, limit) for cluster in found]

    options: dict[str, Any] = {"backend": backend, "threads": threads, "progress": progress}
    return execute(job, beside=graph.adjacency.indptr, work=0, memory=0, **options)


def _source(graph: Graph) -> Source:
    """The graph's arrays on the host, which are fetched once."""
    if (source := _sources.get(graph)) is None:
        host = graph.on(CPU)
        loops = CPU.constant(graph.n_vertices, 0.0) if host.loops is None else host.loops
        source = _sources[graph] = Source(*host.adjacency, to_host(graph.degree), loops)
    return source


def _is_collection(value: Any) -> bool:
    iterable = isinstance(value, Iterable) or hasattr(value, "shape")
    return iterable and not isinstance(value, str | bytes) and getattr(value, "shape", None) != ()


def _on_host(value: Any) -> Any:
    value = native(value)
    return to_host(value).tolist() if hasattr(value, "device") else value


def _seed_rows(graph: Graph, source: Source, seeds: Any, limit: float | None) -> np.ndarray:
    seeds = _on_host(seeds)
    # A tuple may be one vertex's name, as in NetworkX's grids.
    named = isinstance(seeds, tuple | frozenset) and graph.naming.find(seeds) is not None
    names = list(seeds) if _is_collection(seeds) and not named else [seeds]
    if not names:
        raise InputError("A local cluster needs at least one seed vertex.")
    if len(names) > 1 and all(isinstance(name, bool | np.bool_) for name in names):
        raise InputError("Give the seeds by name, not as a mask: graph.names[mask].")
    rows = graph.naming.rows(names)
    rows = np.unique(rows) if len(rows) > 1 else rows
    degrees = source.degree[rows]
    volume = float(degrees.sum())
    if not degrees.all():
        name = graph.naming.of(rows[degrees == 0]).tolist()[0]
        raise InputError(f"Vertex {name!r} has no edges, so there is no cluster around it.")
    if limit is not None and volume > limit:
        raise InputError(
            f"The seeds alone have a volume of {volume * graph.unit:,.10g}, the sum of their "
            "degrees. Give a max_volume of at least that."
        )
    if volume >= graph.volume * (1 - 1e-9):
        raise InputError("The seeds hold all of the graph's volume, so nothing is left to cut off.")
    return rows


def _cut(graph: Graph, found: Found, chosen: Backend, limit: float | None) -> Cut:
    measures, notes = found.measures, [*graph.notes, *session_notes()]
    if measures.conductance > CLUSTER:
        within = "near the seeds" if limit is None else "within max_volume"
        notes += [
            f"no clear cluster was found {within}; a large max_volume (--max-volume) looks further"
        ]
    elif limit is None and measures.weight and (share := measures.inside / graph.volume) > LARGE:
        notes += [
            f"no good small cluster was found near the seeds: this one has {share:.0%} of the "
            "graph's volume; max_volume (--max-volume) gives the best smaller set"
        ]
    if chosen is not CPU:
        notes += ["a local cluster is found on the host, whatever the backend"]
    return Cut(
        graph=graph,
        side=graph.deliver(found.rows),
        size=len(found.rows),
        conductance=measures.conductance,
        weight=measures.weight * graph.unit,
        volume=measures.inside * graph.unit,
        backend=chosen.name,
        notes=tuple(notes),
        profile=graph.deliver(found.profile),
    )
