"""Jobs that give every vertex a label: k clusters, communities, a hierarchy, and equal parts."""

from .clustering import spectral_clustering, spectral_clusterings
from .communities import communities
from .eigengap import Eigengap
from .hierarchy import Hierarchy, hierarchy
from .partition import partition
from .result import Clustering
from .scoring import score

__all__ = [
    "Clustering",
    "Eigengap",
    "Hierarchy",
    "communities",
    "hierarchy",
    "partition",
    "score",
    "spectral_clustering",
    "spectral_clusterings",
]
