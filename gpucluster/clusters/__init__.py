"""k clusters: embed, assign, refine."""

from .clustering import spectral_clustering, spectral_clusterings
from .count import Eigengap
from .result import Clustering
from .scoring import score

__all__ = ["Clustering", "Eigengap", "score", "spectral_clustering", "spectral_clusterings"]
