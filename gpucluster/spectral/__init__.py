"""The lazy walk and its eigenvectors."""

from .eigen import Eigenpairs, eigenpairs, fiedler_vector, spectral_embedding, spectral_gap
from .walk import stationary_distribution, transition_matrix, walk

__all__ = [
    "Eigenpairs",
    "eigenpairs",
    "fiedler_vector",
    "spectral_embedding",
    "spectral_gap",
    "stationary_distribution",
    "transition_matrix",
    "walk",
]
