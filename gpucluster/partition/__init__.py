"""Cuts and clusters."""

from .cut import refine_cut, spectral_cut
from .kway import Clustering, score, spectral_clustering, spectral_clusterings
from .result import Cut
from .sides import conductance
from .sweep import sweep_cut

__all__ = [
    "Clustering",
    "Cut",
    "conductance",
    "refine_cut",
    "score",
    "spectral_clustering",
    "spectral_clusterings",
    "spectral_cut",
    "sweep_cut",
]
