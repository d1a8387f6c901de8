"""The immutable Graph, and the ways to build one."""

from . import generators
from .convert import as_graph, borrow_graph
from .core import Graph
from .matrices import require_unchanged

__all__ = ["Graph", "as_graph", "borrow_graph", "generators", "require_unchanged"]
