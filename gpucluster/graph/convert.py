"""From what the caller has in memory to a Graph."""

import os
from dataclasses import replace
from typing import Any

from ..backend import Csr
from ..backend.session import session
from ..errors import InputError
from .core import Graph, beside
from .foreign import from_arrow, from_igraph, from_networkx, from_pandas
from .ids import as_array
from .matrices import from_dense, from_rows, from_sparse, square_size
from .rules import Rules


def as_graph(
    data: Any,
    *,
    columns: Any = None,
    weights: str | int | None = None,
    min_weight: float | None = None,
    self_loops: str = "drop",
    symmetrize: str = "max",
) -> Graph:
    """The Graph of a matrix, another library's graph, or a table of edges.

    ``data`` is a SciPy or CuPy sparse matrix, a square array, a NetworkX or igraph graph, or a
    pandas or Arrow table. It is never changed, and later changes to it do not reach the Graph.
    What is on a GPU stays there. ``Graph.notes`` says what was cleaned.

    Args:
        columns: the two columns of a table that hold the ends, by name or by number from 1.
        weights: the column or edge attribute to use; ``"ignore"`` to give every edge the weight
            1; or ``"invert"`` for lengths, which become 1/length.
        min_weight: edges lighter than this are dropped.
        self_loops: ``"drop"``, or ``"keep"`` to count each once in the degree.
        symmetrize: how a pair's two directions combine: ``"max"``, ``"sum"`` or ``"mean"``.
    """
    return _convert(data, columns, Rules(weights, min_weight, self_loops, symmetrize), copy=True)


def borrow_graph(
    data: Any, *, threads: int | None = None, require_symmetric: bool = False
) -> Graph:
    """Like :func:`as_graph`, for the length of one call: it may share the caller's arrays.

    A result that keeps the graph notices a later change to them: see ``deferred.py``.
    ``require_symmetric`` refuses directed input, unless the caller has made it a Graph.
    """
    if isinstance(data, Graph):
        return data
    with session(threads):
        return _convert(data, None, Rules(require_symmetric=require_symmetric), copy=False)


def _convert(data: Any, columns: Any, rules: Rules, *, copy: bool) -> Graph:
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return from_pandas(data, columns, rules)
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        return from_arrow(data, columns, rules)[0]
    if columns is not None:
        raise InputError(f"columns applies to a table of edges, not to a {type(data).__name__}.")
    if hasattr(data, "is_multigraph"):
        return from_networkx(data, rules)
    if hasattr(data, "get_edgelist"):
        return from_igraph(data, rules)
    if isinstance(data, str | os.PathLike):
        raise InputError(f"To read the file {str(data)!r}, use gpucluster.read_graph.")
    rules.refuse_column("A matrix")
    if isinstance(data, Graph):
        return data if rules == Rules() else _cleaned_again(data, rules)
    if hasattr(data, "tocsr"):
        square_size(data.shape)
        sparse = data if data.format in ("csr", "csc", "coo") else data.tocsr()
        return beside(sparse.data, lambda _: from_sparse(sparse, rules, copy=copy))
    matrix = as_array(data)
    if matrix.ndim == 0:
        raise InputError(
            f"A {type(data).__name__} is no graph. Give a sparse matrix, a square array, a "
            "NetworkX or igraph graph, or a table of edges."
        )
    return beside(matrix, lambda _: from_dense(matrix, rules))


def _cleaned_again(graph: Graph, rules: Rules) -> Graph:
    matrix = graph.to_scipy()
    rows = Csr(matrix.indptr, matrix.indices, matrix.data)
    cleaned = from_rows(rows, graph.naming, rules, copy=True, notes=graph.notes)
    return replace(cleaned, vertex_weights=graph.vertex_weights).on(graph.home)
