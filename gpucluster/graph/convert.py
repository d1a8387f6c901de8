"""From what the caller has in memory to a Graph."""

import os
from dataclasses import dataclass, fields, replace
from typing import Any

from ..backend import Csr
from ..backend.session import session
from ..errors import InputError
from .arrays import SEQUENCES, as_array, beside, describe_type, is_array
from .core import Graph
from .foreign import from_arrow, from_igraph, from_networkx, from_pandas
from .ids import given_names
from .matrices import from_dense, from_rows, from_sparse, square_size
from .names import Names
from .rules import Rules
from .tensors import from_edge_index, from_sparse_tensor, is_edge_index, is_sparse_tensor


@dataclass(frozen=True)
class _Options:
    """The options of :func:`as_graph` that each suit only some kinds of input."""

    columns: Any = None
    names: Any = None
    obsp: str | None = None
    num_nodes: int | None = None
    edge_weights: Any = None

    def allow(self, data: Any, *allowed: str) -> None:
        for name, kind in zip((field.name for field in fields(self)), _SUITS, strict=True):
            if name not in allowed and getattr(self, name) is not None:
                raise InputError(f"{kind}, not to a {type(data).__name__}.")

    def naming(self, shape: tuple[int, ...]) -> Names:
        return given_names(self.names, square_size(shape))


_SUITS = (
    "columns applies to a table of edges",
    "names applies to a matrix or an edge_index",
    "obsp applies to an AnnData",
    "num_nodes applies to an edge_index, which is a 2 × E array of integers",
    "An array of weights applies to an edge_index",
)


def as_graph(
    data: Any,
    *,
    names: Any = None,
    obsp: str | None = None,
    num_nodes: int | None = None,
    columns: Any = None,
    weights: Any = None,
    min_weight: float | None = None,
    max_weight: float | None = None,
    self_loops: str = "drop",
    symmetrize: str = "max",
) -> Graph:
    """The Graph of a matrix, another library's graph, or a table of edges.

    ``data`` is a SciPy, CuPy or PyTorch sparse matrix, a square array of any library, an AnnData,
    a 2 × E ``edge_index`` or a PyG ``Data``, a NetworkX or igraph graph, or a pandas or Arrow
    table. It is never changed, and later changes to it do not reach the Graph. What is on a GPU
    stays there. ``Graph.notes`` says what was cleaned.

    Args:
        names: a distinct name for each row of a matrix, or each vertex of an ``edge_index``.
        obsp: the key of an AnnData's matrix. The default is ``"connectivities"``.
        num_nodes: how many vertices an ``edge_index`` has, by default one more than its largest
            number. A 2 × 2 array is a matrix unless this is given.
        columns: the two columns of a table that hold the ends, by name or by number from 1.
        weights: the column or edge attribute to use; ``"ignore"`` to give every edge the weight
            1; ``"invert"`` for lengths, which become 1/length; ``"neglog"`` for E-values and
            p-values, which become −log₁₀; either with its column, as in ``"invert:length"``; or
            an array with the weight of each column of an ``edge_index``.
        min_weight: edges lighter than this are dropped.
        max_weight: heavier entries, infinite ones too, are lowered to this.
        self_loops: ``"drop"``, or ``"keep"`` to count each once in the degree.
        symmetrize: how a pair's two directions combine: ``"max"``, ``"sum"`` or ``"mean"``.
    """
    listed = isinstance(weights, SEQUENCES) or getattr(weights, "ndim", 0) > 0
    options = _Options(columns, names, obsp, num_nodes, weights if listed else None)
    rules = Rules(None if listed else weights, min_weight, self_loops, symmetrize, max_weight)
    return _convert(data, options, rules, borrow=False)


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
        rules = Rules(require_symmetric=require_symmetric, caller="other")
        return _convert(data, _Options(), rules, borrow=True)


def _convert(data: Any, options: _Options, rules: Rules, *, borrow: bool) -> Graph:
    if isinstance(data, str | os.PathLike):
        raise InputError(f"To read the file {str(data)!r}, use gpucluster.read_graph.")
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        options.allow(data, "columns")
        return from_pandas(data, options.columns, rules)
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        options.allow(data, "columns")
        return from_arrow(data, options.columns, rules)[0]
    if hasattr(data, "is_multigraph"):
        options.allow(data)
        return from_networkx(data, rules, add_parallel=True)
    if hasattr(data, "get_edgelist"):
        options.allow(data)
        return from_igraph(data, rules)
    rules.refuse_column("A matrix")
    if isinstance(data, Graph):
        options.allow(data)
        return data if rules == Rules() else _cleaned_again(data, rules)
    if hasattr(data, "obsp") and hasattr(data, "obs_names"):
        options.allow(data, "obsp", "names")
        data, options = _unpack_anndata(data, options)
    elif getattr(data, "edge_index", None) is not None:
        data, options = _unpack_pyg(data, options)
    return _from_array(data, options, rules, borrow=borrow)


def _unpack_anndata(data: Any, options: _Options) -> tuple[Any, _Options]:
    key = "connectivities" if options.obsp is None else options.obsp
    if not isinstance(key, str) or key not in data.obsp:
        choose = f", or choose one of {list(data.obsp)} with as_graph(adata, obsp=...)"
        raise InputError(
            f"This AnnData has no obsp[{key!r}]. Run scanpy.pp.neighbors(adata) first"
            f"{choose if len(data.obsp) else ''}."
        )
    if options.names is None and not data.obs_names.is_unique:
        raise InputError("Some obs_names repeat. Run adata.obs_names_make_unique() first.")
    return data.obsp[key], _Options(
        names=data.obs_names if options.names is None else options.names
    )


def _unpack_pyg(data: Any, options: _Options) -> tuple[Any, _Options]:
    if options.edge_weights is None:
        options = replace(options, edge_weights=getattr(data, "edge_weight", None))
    if options.num_nodes is None:
        options = replace(options, num_nodes=getattr(data, "num_nodes", None))
    return data.edge_index, options


def _from_array(data: Any, options: _Options, rules: Rules, *, borrow: bool) -> Graph:
    if hasattr(data, "tocsr"):
        options.allow(data, "names")
        names = options.naming(data.shape)
        sparse = data if data.format in ("csr", "csc", "coo") else data.tocsr()
        keep = {"copy": not borrow, "borrowed": borrow}
        return beside(sparse.data, lambda _: from_sparse(sparse, rules, names=names, **keep))
    if is_sparse_tensor(data):
        options.allow(data, "names")
        return from_sparse_tensor(data, options.naming(data.shape), rules)
    if not (isinstance(data, SEQUENCES) or is_array(data)):
        raise InputError(
            f"This is no graph, but {describe_type(data)}. Give a sparse matrix, a square array, "
            "an AnnData, an edge_index, a NetworkX or igraph graph, or a table of edges."
        )
    if is_edge_index(data, options.num_nodes):
        options.allow(data, "names", "num_nodes", "edge_weights")
        return from_edge_index(data, options.edge_weights, options.num_nodes, options.names, rules)
    options.allow(data, "names")
    if (shape := _shape(data)) is not None:
        square_size(shape)  # before an array on disk is loaded
    matrix = as_array(data)
    return beside(matrix, lambda _: from_dense(matrix, rules, options.naming(matrix.shape)))


def _shape(data: Any) -> tuple[int, ...] | None:
    """An array's shape, or what the first row of nested lists suggests."""
    if not isinstance(data, SEQUENCES):
        return getattr(data, "shape", None)
    if len(data) and isinstance(data[0], SEQUENCES):
        return len(data), len(data[0])
    return None if len(data) and is_array(data[0]) else (len(data),)


def _cleaned_again(graph: Graph, rules: Rules) -> Graph:
    matrix = graph.to_scipy()
    rows = Csr(matrix.indptr, matrix.indices, matrix.data)
    cleaned = from_rows(rows, graph.naming, rules, copy=True, notes=graph.notes)
    return beside(graph.anchor, replace(cleaned, vertex_weights=graph.vertex_weights).on)
