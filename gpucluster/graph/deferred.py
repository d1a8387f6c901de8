"""The graph that a result keeps when it does not own the edges.

A call shares the arrays of a clean sparse matrix, and the caller may edit them afterwards. A
pickled result has no edges at all. Either way the result still knows the graph's names and totals.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from ..backend import Array, Csr
from ..errors import InputError
from .core import Graph

_borrowed: WeakKeyDictionary[Graph, Callable[[], Csr]] = WeakKeyDictionary()
_kept: WeakKeyDictionary[Graph, Graph] = WeakKeyDictionary()


class DeferredGraph(Graph):
    """A graph whose ``adjacency`` is fetched when something first needs it, which may fail."""

    _fetch: Callable[[], Csr]

    @cached_property
    def adjacency(self) -> Csr:
        return self._fetch()

    def __reduce__(self) -> tuple[Any, ...]:
        if vars(self).get("_fetch") is _left_behind:
            return _deferred, (vars(self),)
        return object.__new__, (Graph,), self.__getstate__()


def _deferred(attributes: dict[str, Any]) -> DeferredGraph:
    graph = object.__new__(DeferredGraph)
    vars(graph).update(attributes)
    return graph


def _outline(graph: Graph, fetch: Callable[[], Csr]) -> DeferredGraph:
    known = ("naming", "unit", "notes", "columns_read", "n_edges", "volume", "anchor")
    return _deferred({name: getattr(graph, name) for name in known} | {"_fetch": fetch})


def mark_borrowed(graph: Graph, checked_copy: Callable[[], Csr]) -> None:
    """Record that a graph shares the caller's arrays, and how to copy them if still unchanged."""
    _borrowed[graph] = checked_copy


def safe_to_keep(graph: Graph) -> Graph:
    """The graph itself, or if it is borrowed, one that checks and copies the edges on first use."""
    if graph in _borrowed and graph not in _kept:
        _kept[graph] = _outline(graph, _borrowed[graph])
    return _kept.get(graph, graph)


def without_edges(graph: Graph) -> Graph:
    """A graph's names and totals alone."""
    return _outline(graph, _left_behind)


def _left_behind() -> Array:
    raise InputError(
        "This needs the graph's edges, and a pickled result does not carry them. "
        "Give them back with result.with_graph(graph)."
    )
