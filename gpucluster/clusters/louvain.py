"""High modularity by the Louvain method (Blondel et al., 2008), refined on every level.

Each level starts from singletons, moves vertices between clusters, and is contracted. On the way
back, the vertices of each finer level move again (Rotta and Noack, 2011), at first with some noise,
as in simulated annealing. That matters most where the communities are weak.
"""

import math
from dataclasses import dataclass

from ..multilevel import LabelPropagation, Level, Objective, Partition, v_cycle

MOST_ROUNDS = 32
CONTRACT_BELOW = 0.07
"""A level is contracted once a round gains under this share of what the level has gained."""
CAUTION = 2.0
"""Where gains rise from round to round, a few labels are flooding the level. It is finished at this
multiple of the resolution, lest one label take two communities, which no later move could part."""
HEAT, HOT_ROUNDS, HOT_SPELLS = 0.35, 3, 12
"""The noise of refinement, which lasts for up to so many spells of so many rounds."""
HOT_GAIN, COLD_GAIN = 1e-3, 3e-4
"""The modularity that a noisy spell must gain to be followed by another, and a plain round."""


def louvain(level: Level, resolution: float, seed: int) -> Partition:
    """Connected communities of a level whose vertices weigh their degrees."""
    search = _Search(resolution / level.total_weight, level.total_weight, seed)
    found = v_cycle(Partition.whole(level), search.coarsen, [search.refine], _keep_apart)
    pieces = found.connected()
    if pieces.k in (found.k, level.n):
        return pieces
    # A piece that has lost touch with its community may now be better off in another.
    merged = louvain(level.contracted(pieces.labels, pieces.k), resolution, seed)
    return merged.projected(level, pieces.labels)


def _keep_apart(coarsest: Partition) -> Partition:
    return Partition.singletons(coarsest.level)


@dataclass(frozen=True)
class _Search:
    congestion: float
    volume: float
    seed: int

    def coarsen(self, whole: Partition) -> Partition | None:
        level = whole.level
        if level.matrix.n_entries == 0:
            return None
        clusters, total = Partition.singletons(level), 0
        for caution, alone in ((1.0, 0), (CAUTION, -1)):
            objective, before = Objective(caution * self.congestion), math.inf
            moves = LabelPropagation(
                clusters, objective, self.seed + level.n, damped=True, alone=alone
            )
            for gained in moves.gains(MOST_ROUNDS):
                total += gained
                flooding = caution == 1 and gained > before
                if flooding or gained <= CONTRACT_BELOW * total:
                    break
                before = gained
            clusters = moves.result().compact()
            if not flooding:
                break
        return clusters if clusters.k < level.n else None

    def refine(self, start: Partition) -> Partition:
        moves = LabelPropagation(
            start,
            Objective(self.congestion),
            self.seed + start.level.n,
            awake=start.boundary(),
            heat=[HEAT],
            damped=True,
            alone=start.k,
        )
        for _ in range(HOT_SPELLS):
            moves.run(HOT_ROUNDS)
            if 2 * moves.progress()[0] < HOT_GAIN * self.volume:
                break
        moves.heat[:] = HEAT / 2
        moves.run(1)
        moves.progress()
        moves.heat[:] = 0.0
        return moves.settle(MOST_ROUNDS, COLD_GAIN * self.volume / 2).compact()
