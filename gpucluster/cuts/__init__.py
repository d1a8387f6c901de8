"""Bottlenecks: the sweep over an eigenvector, and the refined cut."""

from .cut import refine_cut, spectral_cut
from .result import Cut
from .sides import conductance
from .sweep import sweep_cut

__all__ = ["Cut", "conductance", "refine_cut", "spectral_cut", "sweep_cut"]
