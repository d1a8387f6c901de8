"""Cuts and clusters."""

from .cut import spectral_cut
from .result import Cut
from .sides import conductance
from .sweep import sweep_cut

__all__ = ["Cut", "conductance", "spectral_cut", "sweep_cut"]
