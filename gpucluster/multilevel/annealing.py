"""Refinement under caps by simulated annealing, in rounds of noisy label propagation."""

import numpy as np

from .objectives import Objective
from .partition import Partition
from .propagation import LabelPropagation

FIRST_HEAT, COOLED_TO = 1.1, 0.3
"""The temperature of the first round, and the share of it that is left in the last noisy one."""
COLD_ROUNDS, NOISY_BATCHES = 3, 8
"""The rounds without noise at the end, and the batches in every round."""
CROWDING = 0.5
"""A vertex of mean weight leaves a full part for one with room if it loses so many mean edges."""


def annealed(
    start: Partition, floors: np.ndarray, caps: np.ndarray, rounds: int, seed: int
) -> Partition:
    """A partition after some noisy rounds and a few plain ones. No move overfills a part."""
    level = start.level
    onset = (1 + min(level.total_weight / caps.sum(), 1)) / 2
    last_stretch = max((1 - onset) * caps.sum() / np.count_nonzero(caps), 1.0)
    mean = level.total_weight / level.n
    objective = Objective(
        congestion=CROWDING * level.edge_weight / (mean * max(last_stretch, mean)),
        caps=level.backend.asarray(caps),
        onset=onset,
        floor=float((floors[caps > 0] / caps[caps > 0]).min()),
    )
    heat = np.append(np.linspace(FIRST_HEAT, FIRST_HEAT * COOLED_TO, rounds), 0.0)
    moves = LabelPropagation(
        start, objective, seed + level.n, awake=start.boundary(), heat=heat, batches=NOISY_BATCHES
    )
    moves.run(rounds + COLD_ROUNDS)
    return moves.result()
