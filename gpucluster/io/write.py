"""From a Graph to a file, in the format that its name says."""

from typing import Any

from ..backend.session import logger
from ..errors import InputError
from ..graph import borrow_graph
from .atomic import Destination, check_writable
from .source import suffix_of

EDGE_LIST_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".edges", ".edgelist", ".el")


def write_graph(graph: Any, path: Destination, *, format: str | None = None) -> None:
    """Save a graph, whole or not at all. A graph that the format cannot hold is refused.

    ``format`` is edgelist, parquet, mtx, metis or npz, and by default follows the name's ending.
    A further .gz, .bz2, .xz, .zst or .zip compresses the file. Edge lists and Parquet keep the
    vertices' names. The other formats number them in the order of ``graph.names``.
    """
    from .formats import SUFFIXES, format_named  # these load Arrow
    from .tables import packed
    from .writers import WRITERS

    check_writable(path)
    suffix = suffix_of(str(path))
    by_suffix = "edgelist" if suffix in EDGE_LIST_SUFFIXES else SUFFIXES.get(suffix)
    name = by_suffix if format is None else format_named(format)
    if name not in WRITERS:
        raise InputError(
            f"Cannot write {path}: end its name in .csv, .tsv, .txt, .parquet, .mtx, .graph or "
            f".npz, or give a format of {', '.join(WRITERS)}."
        )
    graph = borrow_graph(graph)
    if graph.vertex_weights is not None and name != "metis":
        logger.warning("This format has no vertex weights. A METIS .graph file keeps them.")
    with packed(path) as file:
        WRITERS[name](file, graph, f".{format}" if format in ("csv", "tsv") else suffix)
