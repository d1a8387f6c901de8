"""The multilevel engine: contract a graph, solve the small problem, and refine on the way back.

A job picks an ``Objective`` and a list of refiners, and runs ``v_cycle``. Weights are whole numbers
and ties are broken by hashes, so every backend and thread count gives the same labels. Its words:

- A *level* is the graph or a contraction of it. Its *entries* are its edges, once from each end.
- A *part* is the vertices with one label, and its *load* is their total vertex weight. A *cap* is
  the most that a load may be, and a *floor* the least.
- *Congestion* is the factor of a quadratic penalty on the loads.
- *Heat* is the temperature of simulated annealing: how much a move may lose.
- A *band* is the vertices near the boundary between parts, copied to the host. A *corridor* is
  those of them that one flow may move. A *patch* is a band that grows as a search reaches further.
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
