"""The immutable Graph, and the ways to build one."""

from . import generators
from .convert import as_graph, borrow_graph
from .core import Graph

__all__ = ["Graph", "as_graph", "borrow_graph", "generators"]
