"""What all results share: read-only arrays, ``to_dict()``, and a pickle without the graph."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, replace
from functools import cached_property
from types import NoneType, UnionType
from typing import Any, Self, get_args

import numpy as np

from ..backend import Array
from ..errors import InputError
from .arrays import device_of
from .boundary import crossing, leaving_weights
from .convert import as_graph
from .core import Graph
from .deferred import safe_to_keep, without_edges
from .frozen import Frozen


class Result(Frozen):
    """Base of a frozen dataclass that has a ``graph`` and ``notes``.

    A subclass wraps each array that it caches in ``read_only``, and lists in ``_details`` what
    :meth:`to_dict` holds beyond the fields that are annotated as scalars. Of ``graph``, the names,
    ``n_edges``, ``volume``, ``unit`` and ``deliver`` always work; its edges may be gone.
    """

    graph: Graph
    notes: tuple[str, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["graph"] = safe_to_keep(self.graph)

    def to_dict(self) -> dict[str, Any]:
        """The result's figures as plain Python values: what ``--json`` prints, but for the time."""
        scalars = [field.name for field in fields(self) if _is_scalar(field.type)]  # type: ignore[arg-type]
        figures = {"n_vertices": self.graph.n_vertices, "n_edges": self.graph.n_edges}
        figures |= {name: getattr(self, name) for name in (*scalars, "notes")}
        return plain(figures | self._details())

    def _details(self) -> dict[str, Any]:
        return {}

    def with_graph(self, graph: Any) -> Self:
        """This result with the graph that it was computed from, which a pickle leaves behind."""
        graph, own = as_graph(graph), self.graph
        volumes = graph.volume * (graph.unit / own.unit), own.volume
        same_size = graph.n_edges == own.n_edges and math.isclose(*volumes)
        if not (same_size and np.array_equal(graph.names, own.names)):
            raise InputError("This is not the result's graph: its names, edges or weights differ.")
        return self._on(graph)

    def _on(self, graph: Graph) -> Self:
        return replace(self, graph=graph)  # type: ignore[type-var]

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"graph": without_edges(self.graph)}


class ResultWithCrossing(Result):
    """A result that divides the vertices, and so has edges that cross."""

    def _parts(self) -> Array | None:
        """Each vertex's part, or None if :meth:`_find_crossing` need not read the whole graph."""
        raise NotImplementedError

    def _find_crossing(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows at the two ends of each crossing edge, and the edges' weights."""
        return crossing(self.graph, self._parts())

    def _count_crossing(self) -> int:
        """Counting takes no memory for the edges, as listing them does."""
        if "_crossing" in vars(self) or (parts := self._parts()) is None:
            return len(self._crossing[0])
        rows = self.graph.adjacency
        with device_of(rows.indptr):
            unweighted = rows._replace(weights=self.graph.home.constant(rows.n_entries, 1.0))
            parts = self.graph.deliver(parts)
            return int(self.graph.home.xp.sum(leaving_weights(unweighted, parts))) // 2

    @cached_property
    def _crossing(self) -> tuple[np.ndarray, np.ndarray]:
        return self._find_crossing()

    def crossing_edges(self) -> np.ndarray:
        """A row of two names for each edge between two parts. A cut's own side comes first."""
        return self.graph.naming.of(self._crossing[0])

    def crossing_weights(self) -> np.ndarray:
        """The weight of each of :meth:`crossing_edges`."""
        return self._crossing[1].copy()

    def __getstate__(self) -> dict[str, Any]:
        """The crossing edges go along, unless they outnumber the vertices."""
        state = super().__getstate__()
        with suppress(InputError):  # the graph's edges are already gone
            if self._count_crossing() <= self.graph.n_vertices:
                ends, weights = self._crossing
                state["_crossing"] = ends.astype(np.min_scalar_type(ends.max(initial=0))), weights
        return state


def _is_scalar(annotation: Any) -> bool:
    kinds = get_args(annotation) if isinstance(annotation, UnionType) else (annotation,)
    return set(kinds) <= {bool, int, float, str, NoneType}


def plain(value: Any) -> Any:
    """A value as strict JSON has it. What is not finite becomes None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if isinstance(value, int | float | str | None) else str(value)
