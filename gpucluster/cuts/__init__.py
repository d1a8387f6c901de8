"""Bottlenecks: the sweep over an eigenvector, and the refined cut."""

from .bottlenecks import bottlenecks
from .cut import refine_cut, spectral_cut
from .result import Cut
from .sides import conductance
from .sweep import sweep_cut

__all__ = ["Cut", "bottlenecks", "conductance", "refine_cut", "spectral_cut", "sweep_cut"]
