"""Bottlenecks and clusters of a graph from its lazy random walk, on a GPU or on CPU threads."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import plot as plot
    from .clusters import (
        Clustering,
        Hierarchy,
        communities,
        hierarchy,
        partition,
        score,
        spectral_clustering,
        spectral_clusterings,
    )
    from .cuts import Cut, bottlenecks, conductance, refine_cut, spectral_cut, sweep_cut
    from .errors import (
        BackendError,
        ConvergenceError,
        GpuclusterError,
        InputError,
        MissingPackageError,
    )
    from .estimator import SpectralClustering as SpectralClustering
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

__all__ = [
    "BackendError",
    "Clustering",
    "ConvergenceError",
    "Cut",
    "Eigenpairs",
    "GpuclusterError",
    "Graph",
    "Hierarchy",
    "InputError",
    "MissingPackageError",
    "Mixing",
    "as_graph",
    "bottlenecks",
    "communities",
    "conductance",
    "eigenpairs",
    "fiedler_vector",
    "generators",
    "hierarchy",
    "image_graph",
    "knn_graph",
    "local_cluster",
    "local_clusters",
    "mixing_time",
    "partition",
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

_PACKAGES = ("errors", "graph", "spectral", "clusters", "cuts", "walks", "io")
"""Where the names in ``__all__`` are found."""


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command can catch Ctrl-C before NumPy starts to load.

    The parts that need scikit-learn or Matplotlib wait until they themselves are asked for.
    """
    if name == "SpectralClustering":
        return importlib.import_module(".estimator", __name__).SpectralClustering
    if name == "plot" or name in _PACKAGES:
        return importlib.import_module(f".{name}", __name__)
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    for package in _PACKAGES:
        members = vars(importlib.import_module(f".{package}", __name__))
        globals().update({public: members[public] for public in __all__ if public in members})
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "SpectralClustering", "plot"]
