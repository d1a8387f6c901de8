"""High modularity by the Louvain method (Blondel et al., 2008), refined on every level.

Each level starts from singletons, moves vertices between clusters, and is contracted. On the way
back, the vertices of each finer level move again (Rotta and Noack, 2011), at first with some noise,
as in simulated annealing. That matters most where the communities are weak.
"""

from dataclasses import dataclass

from ..multilevel import LabelPropagation, Level, Objective, Partition, v_cycle

MOST_ROUNDS = 32
CONTRACT_BELOW = 0.07
"""A level is contracted once a round gains under this share of what the level has gained."""
HEAT, HOT_ROUNDS, HOT_SPELLS = 0.35, 3, 12
"""The noise of refinement, which lasts for up to so many spells of so many rounds."""
HOT_GAIN, COLD_GAIN = 1e-3, 3e-4
"""The modularity that a noisy spell must gain to be followed by another, and a plain round."""


def louvain(level: Level, resolution: float, seed: int) -> Partition:
    """Connected communities of a level whose vertices weigh their degrees."""
    search = _Search(resolution / level.total_weight, level.total_weight, seed)
    found = v_cycle(Partition.whole(level), search.coarsen, [search.refine], _keep_apart)
    return found.connected()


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
        start, objective = Partition.singletons(level), Objective(self.congestion)
        moves = LabelPropagation(start, objective, self.seed + level.n, damped=True, alone=0)
        clusters = moves.settle(MOST_ROUNDS, share=CONTRACT_BELOW).compact()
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
        return moves.settle(MOST_ROUNDS, least=COLD_GAIN * self.volume / 2).compact()
