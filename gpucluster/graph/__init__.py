"""The immutable Graph, and the ways to build one."""

from . import generators
from .convert import as_graph, borrow_graph
from .core import Graph
from .images import image_graph
from .points import knn_graph

__all__ = [
    "Graph",
    "as_graph",
    "borrow_graph",
    "generators",
    "image_graph",
    "knn_graph",
]
