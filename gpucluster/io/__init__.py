"""Reads and writes graphs, tables and labels. Arrow loads only when a file is touched."""

from .read import read_graph
from .write import write_graph

__all__ = ["read_graph", "write_graph"]
