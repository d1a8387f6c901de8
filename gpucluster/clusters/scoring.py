"""The measures of a labelling from any tool."""

from typing import Any

import numpy as np

from ..backend import Array, Progress, backend_of, to_host
from ..errors import InputError
from ..graph import Graph, borrow_graph
from ..graph.arrays import as_array, beside
from .result import Clustering


def score(
    graph: Any,
    labels: Any,
    *,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Clustering:
    """Each cluster's size, volume and conductance, the normalized cut and the modularity.

    ``labels`` holds whole numbers or text: one for each vertex in the order of ``graph.names``, or
    a dict or pandas Series by vertex name. It may also be a list of sets of vertices, as NetworkX
    gives. −1, or a masked entry, leaves a vertex out. The result lists the clusters in the order
    of their labels, which it keeps as ``cluster_names``.
    """
    graph = borrow_graph(graph, threads=threads)
    graph.require_edges()
    labels = _in_row_order(graph, labels)
    names, numbers = beside(labels, lambda _: _numbered(graph, labels))

    def job(moved: Graph) -> Clustering:
        here = moved.home.adopt(numbers, backend_of(numbers))
        here = moved.home.xp.astype(here, moved.adjacency.indices.dtype)
        return Clustering.measured(graph, moved, here, len(names), cluster_names=names)

    return graph.compute(job, backend=backend, threads=threads, progress=progress)


def _in_row_order(graph: Graph, labels: Any) -> Array:
    if hasattr(labels, "columns"):
        if len(labels.columns) != 1:
            raise InputError(f"Give one column of labels; this table has {list(labels.columns)}.")
        labels = labels[labels.columns[0]]
    if isinstance(labels, list | tuple) and labels and isinstance(labels[0], set | frozenset):
        by_vertex = {vertex: c for c, members in enumerate(labels) for vertex in members}
        if len(by_vertex) < sum(map(len, labels)):
            raise InputError("These sets overlap, and a vertex can be in only one cluster.")
        labels = by_vertex
    if hasattr(labels, "items"):
        places = graph.naming.in_order({name: p for p, (name, _) in enumerate(labels.items())})
        if len(labels) > len(places):
            raise InputError("A vertex is listed twice, and it can be in only one cluster.")
        return np.fromiter((label for _, label in labels.items()), object)[places]
    if isinstance(labels, list | tuple):
        labels = np.fromiter(labels, object)
    if isinstance(labels, np.ma.MaskedArray) and np.ma.is_masked(labels):
        labels = np.ma.filled(labels.astype(object), -1)
    values = as_array(labels)
    if values.shape != (graph.n_vertices,):
        raise InputError(
            f"labels must hold one label for each of the {graph.n_vertices:,} vertices; "
            f"these have shape {tuple(values.shape)}."
        )
    return values


def _numbered(graph: Graph, labels: Array) -> tuple[np.ndarray, Array]:
    """The distinct labels but −1 in rising order, and each vertex's place among them or −1.

    Of labels on a GPU, only the distinct ones come to the host.
    """
    if isinstance(labels, np.ndarray) and labels.dtype == object:
        labels = _of_one_type(graph, labels)
    backend = backend_of(labels)
    distinct, numbers = backend.xp.unique_inverse(labels)
    names = to_host(distinct)
    if names.dtype.kind == "f" and (bad := ~np.isfinite(names) | (names != np.floor(names))).any():
        _refuse_any(graph, to_host(labels), bad[to_host(numbers)])
    kept = np.flatnonzero(names != ("-1" if names.dtype.kind in "UT" else -1))
    if not len(kept):
        raise InputError("Every label is -1, which means left out, so there is no cluster.")
    kept, places = kept[np.argsort(names[kept])], np.full(len(names), -1)
    places[kept] = np.arange(len(kept))
    return names[kept], backend.xp.take(backend.asarray(places), numbers)


def _of_one_type(graph: Graph, labels: np.ndarray) -> np.ndarray:
    """Numbers if all are numbers, and otherwise text."""
    usable = [isinstance(x, str | int | np.integer | np.bool_) or _is_whole(x) for x in labels]
    _refuse_any(graph, labels, ~np.array(usable))
    if any(isinstance(x, str) for x in labels):  # at a fixed width, all would be as the longest
        return np.array(list(map(str, labels)), np.dtypes.StringDType())
    return np.array(labels.tolist())


def _is_whole(label: Any) -> bool:
    return isinstance(label, float | np.floating) and float(label).is_integer()


def _refuse_any(graph: Graph, labels: np.ndarray, bad: np.ndarray) -> None:
    if bad.any():
        name, label = graph.names[bad].tolist()[0], labels[bad].tolist()[0]
        raise InputError(
            f"Vertex {name!r} has the label {label!r}. A label is a whole number or text; "
            "-1 leaves a vertex out."
        )
