"""The multilevel engine: contract a graph, solve the small problem, and refine on the way back.

A job picks an ``Objective`` and a list of refiners, and runs ``v_cycle``. Weights are whole numbers
and ties are broken by hashes, so every backend and thread count gives the same labels.
"""

from .coarsening import small_clusters
from .cycle import coarsened, v_cycle
from .level import Level, finest_level, fixed_point
from .objectives import Objective
from .partition import Partition
from .propagation import LabelPropagation

__all__ = [
    "LabelPropagation",
    "Level",
    "Objective",
    "Partition",
    "coarsened",
    "finest_level",
    "fixed_point",
    "small_clusters",
    "v_cycle",
]
