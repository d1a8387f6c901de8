"""Each format's standard form of a graph, and what it cannot hold."""

import unicodedata
from collections.abc import Callable
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..backend import CPU
from ..backend.session import logger
from ..errors import InputError
from ..graph import Graph
from ..graph.rules import count
from .damaged_ids import damaged_id
from .tables import (
    DELIMITERS,
    ROWS_AT_ONCE,
    as_arrow,
    as_cells,
    write_lines,
    write_parquet,
    write_rows,
)

METIS_MAX_WEIGHT = 2**31 - 1


def _edges(graph: Graph) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Each edge once, with u <= v. The weights are None if all are 1."""
    entries = graph.to_scipy().tocoo()
    once = entries.row <= entries.col
    weights = entries.data[once]
    return entries.row[once], entries.col[once], None if (weights == 1).all() else weights


def _edge_table(graph: Graph, names: Any, kind: str) -> dict[str, Any]:
    if isolated := int(np.count_nonzero(graph.on(CPU).degree == 0)):
        raise InputError(
            f"{kind} cannot hold this graph's {count(isolated, 'isolated vertex')}. "
            "Write .mtx or .npz, or write graph.largest_component()."
        )
    if graph.names.dtype == object and len(set(map(str, graph.names))) < graph.n_vertices:
        raise InputError(f"{kind} cannot tell apart names that print alike. Write .mtx or .npz.")
    u, v, w = _edges(graph)
    table = {"source": names.take(as_arrow(u)), "target": names.take(as_arrow(v))}
    return table if w is None else table | {"weight": as_arrow(w)}


def edge_list(file: IO[bytes], graph: Graph, suffix: str) -> None:
    texts = list(map(str, graph.names)) if graph.names.dtype.kind not in "iu" else []
    for text in texts:
        if not text or text != text.strip() or any(char in text for char in "\n\r\0\ufeff"):
            raise InputError(f"An edge list cannot hold the name {text!r}. Write .parquet.")
    if len({unicodedata.normalize("NFC", text) for text in texts}) < len(set(texts)):
        raise InputError("An edge list cannot tell apart names that look the same. Write .parquet.")
    if {"source", "target"} <= set(texts):
        raise InputError("The vertices source and target would pass for a header. Write .parquet.")
    if texts and (damaged := damaged_id(np.array(sorted(texts), object))):
        raise InputError(f"The name {damaged[0]!r} would pass for a damaged id. Write .parquet.")
    table = _edge_table(graph, as_cells(graph.names), "An edge list")
    delimiter = DELIMITERS.get(suffix, " ")
    # Readers of space-separated lists expect no header, but skip a comment.
    file.write(b"# " * (delimiter == " ") + delimiter.join(table).encode() + b"\n")
    write_rows(file, list(table.values()), delimiter)


def parquet(file: IO[bytes], graph: Graph, suffix: str) -> None:
    names = as_arrow(graph.names)
    if pa.types.is_large_string(names.type) and all(isinstance(x, int) for x in graph.names):
        raise InputError("Parquet cannot hold integer ids of more than 64 bits. Write .csv.")
    write_parquet(file, _edge_table(graph, names, "A table of edges"))


def matrix_market(file: IO[bytes], graph: Graph, suffix: str) -> None:
    _mention_numbering(graph, 1)
    u, v, w = _edges(graph)
    field, n = "pattern" if w is None else "real", graph.n_vertices
    file.write(f"%%MatrixMarket matrix coordinate {field} symmetric\n{n} {n} {len(u)}\n".encode())
    write_rows(file, [as_arrow(x) for x in (v + 1, u + 1, w) if x is not None], " ")


def metis(file: IO[bytes], graph: Graph, suffix: str) -> None:
    matrix, n = graph.to_scipy(), graph.n_vertices
    given = graph.vertex_weights
    vertex_weights = np.empty((n, 0)) if given is None else given.reshape(n, -1)
    if matrix.diagonal().any():
        raise InputError("METIS cannot hold self-loops. Write .mtx or .npz.")
    for w, owner in ((matrix.data, "an edge"), (vertex_weights, "a vertex")):
        if len(bad := w[(w != np.floor(w)) | (w > METIS_MAX_WEIGHT)]):
            raise InputError(
                f"METIS holds only whole weights up to {METIS_MAX_WEIGHT:,}, and {owner} weighs "
                f"{float(bad[0])!r}. Write .mtx or .npz."
            )
    _mention_numbering(graph, 1)
    weighted, ncon = bool((matrix.data != 1).any()), vertex_weights.shape[1]
    fmt = f" 0{ncon > 0:d}{weighted:d}" * (weighted or ncon > 0) + f" {ncon}" * (ncon > 1)
    file.write(f"{n} {graph.n_edges}{fmt}\n".encode())
    for start in range(0, n, ROWS_AT_ONCE):
        rows = matrix[start : start + ROWS_AT_ONCE]
        fields = np.column_stack([rows.indices + 1, *[rows.data.astype(np.int64)] * weighted])
        offsets = rows.indptr * (1 + weighted)
        if ncon:
            leading = vertex_weights[start : start + ROWS_AT_ONCE].ravel()
            fields = np.insert(fields.astype(np.int64), np.repeat(offsets[:-1], ncon), leading)
            offsets = offsets + ncon * np.arange(len(offsets))
        texts = as_arrow(fields.ravel()).cast(pa.string())
        lines = pa.ListArray.from_arrays(as_arrow(offsets.astype(np.int32)), texts)
        write_lines(file, pc.binary_join(lines, " "))


def npz(file: IO[bytes], graph: Graph, suffix: str) -> None:
    import scipy.sparse

    _mention_numbering(graph, 0)
    scipy.sparse.save_npz(file, graph.to_scipy(), compressed=False)


def _mention_numbering(graph: Graph, first: int) -> None:
    names, n = graph.names, graph.n_vertices
    numbered = names.dtype.kind == "i" and names[0] in (0, 1) and (np.diff(names) == 1).all()
    if not numbered:
        logger.warning(
            f"This format has no names: its vertices {first} to {first + n - 1} are graph.names, "
            "in order. An edge list or Parquet keeps the names."
        )


WRITERS: dict[str, Callable[[IO[bytes], Graph, str], None]] = {
    "edgelist": edge_list,
    "parquet": parquet,
    "mtx": matrix_market,
    "metis": metis,
    "npz": npz,
}
