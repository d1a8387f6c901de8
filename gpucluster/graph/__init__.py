"""The immutable Graph, and the ways to build one."""

from . import generators
from .convert import as_graph, borrow_graph
from .core import Graph
from .matrices import require_unchanged
from .points import knn_graph

__all__ = ["Graph", "as_graph", "borrow_graph", "generators", "knn_graph", "require_unchanged"]
