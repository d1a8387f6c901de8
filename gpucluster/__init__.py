"""Bottlenecks and clusters of a graph from its lazy random walk, on a GPU or on CPU threads."""

import importlib
from typing import TYPE_CHECKING, Any

from .clusters import Clustering, score, spectral_clustering, spectral_clusterings
from .cuts import Cut, conductance, refine_cut, spectral_cut, sweep_cut
from .errors import BackendError, ConvergenceError, GpuclusterError, InputError, MissingPackageError
from .graph import Graph, as_graph, generators, image_graph, knn_graph
from .io import read_graph, write_graph
from .spectral import (
    Eigenpairs,
    eigenpairs,
    fiedler_vector,
    spectral_embedding,
    spectral_gap,
    stationary_distribution,
    transition_matrix,
    walk,
)
from .walks import Mixing, local_cluster, local_clusters, mixing_time, personalized_pagerank

if TYPE_CHECKING:
    from . import plot as plot
    from .estimator import SpectralClustering as SpectralClustering

__all__ = [
    "BackendError",
    "Clustering",
    "ConvergenceError",
    "Cut",
    "Eigenpairs",
    "GpuclusterError",
    "Graph",
    "InputError",
    "MissingPackageError",
    "Mixing",
    "as_graph",
    "conductance",
    "eigenpairs",
    "fiedler_vector",
    "generators",
    "image_graph",
    "knn_graph",
    "local_cluster",
    "local_clusters",
    "mixing_time",
    "personalized_pagerank",
    "read_graph",
    "refine_cut",
    "score",
    "spectral_clustering",
    "spectral_clusterings",
    "spectral_cut",
    "spectral_embedding",
    "spectral_gap",
    "stationary_distribution",
    "sweep_cut",
    "transition_matrix",
    "walk",
    "write_graph",
]


def __getattr__(name: str) -> Any:
    """Load the parts that need scikit-learn or Matplotlib when they are first asked for."""
    if name == "SpectralClustering":
        return importlib.import_module(".estimator", __name__).SpectralClustering
    if name == "plot":
        return importlib.import_module(".plot", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
