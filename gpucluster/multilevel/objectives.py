"""What a partition is judged by: the cut weight, plus a cost of the parts' loads."""

from dataclasses import dataclass

import numpy as np

from ..backend import Array
from .partition import Partition


@dataclass(frozen=True, eq=False)
class Objective:
    """Minimise  cut + congestion · Σ (load − onset · cap)₊² / 2,  with each load within its cap.

    With the degrees as vertex weights, no caps and a congestion of resolution / volume, that is to
    maximise modularity. With caps and little congestion, it is balanced partitioning.
    """

    congestion: float = 0.0
    """The factor of the quadratic penalty on the loads, which draws vertices to lighter parts."""
    caps: Array | None = None
    """The most that each part may weigh."""
    strict: bool = True
    """Whether the caps also hold against vertices that move at once, which takes longer."""
    onset: float = 0.0
    """The share of its cap from which a part's load has a cost."""
    floor: float = 0.0
    """The share of its cap that a part keeps, so that it cannot melt away."""
    within: Array | None = None
    """A group for each vertex, outside which it may not move. Label c is in vertex c's group."""


def overload(partition: Partition, caps: np.ndarray) -> float:
    """The total weight by which parts exceed their caps."""
    return float(np.maximum(partition.host_totals[0] - caps, 0).sum())
