"""High modularity by the Louvain method (Blondel et al., 2008), refined on every level.

Each level starts from singletons, moves vertices between clusters, and is contracted. On the way
back, the vertices of each finer level move again (Rotta and Noack, 2011), at first with some noise,
as in simulated annealing. That matters most where the communities are weak.
"""

import math
from dataclasses import dataclass

from ..multilevel import LabelPropagation, Level, Objective, Partition, v_cycle

MOST_LEVEL_ROUNDS = 32
"""The most rounds of label propagation in one phase without noise."""
CONTRACT_BELOW = 0.07
"""A level is contracted once a round gains under this share of what the level has gained."""
FLOOD_RESOLUTION = 2.0
"""Where gains rise from round to round, a few labels are flooding the level. It is finished at this
multiple of the resolution, or one label might take two communities for good."""
REFINEMENT_HEAT, ROUNDS_PER_CHECK, MOST_HOT_CHECKS = 0.35, 3, 12
"""Refinement's annealing temperature, the noisy rounds between two checks of their gain, and the
most checks."""
HOT_GAIN, COLD_GAIN = 1e-3, 3e-4
"""The least gain in modularity to go on: between two checks with noise, and in a plain round."""


def louvain(level: Level, resolution: float, seed: int) -> Partition:
    """Connected communities of a level whose vertices weigh their degrees."""
    steps = _LouvainSteps(resolution / level.total_weight, level.total_weight, seed)
    found = v_cycle(Partition.whole(level), steps.coarsen, [steps.refine], _keep_apart)
    pieces = found.connected()
    if pieces.k in (found.k, level.n):
        return pieces
    # A piece that has lost touch with its community may now be better off in another.
    merged = louvain(level.contracted(pieces.labels, pieces.k), resolution, seed)
    return merged.projected(level, pieces.labels)


def _keep_apart(coarsest: Partition) -> Partition:
    """Each vertex of the coarsest level is a community."""
    return Partition.singletons(coarsest.level)


@dataclass(frozen=True)
class _LouvainSteps:
    """The coarsener and the refiner that make a V-cycle the Louvain method."""

    congestion: float
    """resolution / volume, at which the engine's objective is modularity."""
    volume: float
    seed: int

    def coarsen(self, whole: Partition) -> Partition | None:
        """Louvain's local moving from singletons: clusters to contract, or None if none form."""
        level = whole.level
        if level.matrix.n_entries == 0:
            return None
        clusters, total = Partition.singletons(level), 0
        for factor, alone in ((1.0, 0), (FLOOD_RESOLUTION, -1)):
            objective, before = Objective(factor * self.congestion), math.inf
            moves = LabelPropagation(
                clusters, objective, self.seed + level.n, damped=True, alone=alone
            )
            for gained in moves.gains(MOST_LEVEL_ROUNDS):
                total += gained
                flooding = factor == 1 and gained > before
                if flooding or gained <= CONTRACT_BELOW * total:
                    break
                before = gained
            clusters = moves.result().compact()
            if not flooding:
                break
        return clusters if clusters.k < level.n else None

    def refine(self, start: Partition) -> Partition:
        """Local moving from the coarser level's communities, with noise and then without."""
        moves = LabelPropagation(
            start,
            Objective(self.congestion),
            self.seed + start.level.n,
            awake=start.boundary(),
            heat=[REFINEMENT_HEAT],
            damped=True,
            alone=start.k,
        )
        for _ in range(MOST_HOT_CHECKS):
            moves.run(ROUNDS_PER_CHECK)
            gained, _ = moves.progress()
            if 2 * gained < HOT_GAIN * self.volume:
                break
        moves.heat[:] = REFINEMENT_HEAT / 2
        moves.run(1)
        moves.progress()
        moves.heat[:] = 0.0
        return moves.settle(MOST_LEVEL_ROUNDS, COLD_GAIN * self.volume / 2).compact()
