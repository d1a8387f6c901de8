"""Bottlenecks and clusters of a graph from its lazy random walk, on a GPU or on CPU threads."""

from .errors import BackendError, ConvergenceError, GpuclusterError, InputError, MissingPackageError
from .graph import Graph, as_graph, generators

__all__ = [
    "BackendError",
    "ConvergenceError",
    "GpuclusterError",
    "Graph",
    "InputError",
    "MissingPackageError",
    "as_graph",
    "generators",
]
