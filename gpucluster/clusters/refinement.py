"""The objective of k clusters, and its refinement by the engine's label propagation.

The objective is Q³ / Ncut, for the modularity Q and the normalized cut. The cut alone would choose
whiskers, the small sets that hang on a social graph by a few edges. Modularity alone would cut
through an object to even out the volumes. On a mesh Q hardly varies, and the cut decides.
"""

from functools import partial

import numpy as np

from ..backend import report
from ..graph.totals import Totals
from ..multilevel import LabelPropagation, Objective, Partition, small_clusters, v_cycle
from ..multilevel.localized import localized_fm

MODULARITY_POWER = 3
HEAT, HOT_ROUNDS = 0.5, 10
"""The noise of annealing starts at this, and falls to 0 in so many rounds."""
COLD_ROUNDS, LEAST_GAIN = 12, 1e-3
"""Rounds without noise, which end once one gains under this share of the cut."""
MOST_GROWTH, LEAST_KEPT = 64.0, 0.5
"""On one level, a cluster's volume stays between these multiples of what it was. Without the lower
limit, a k above the true one would end in single vertices."""
MOST_FM_CUT, SHORT_ROWS = 0.2, 40
"""FM serves up to this share of cut weight and this mean row length. A search costs its square."""
BAND_WIDTH, LEAST_BAND = 8, 200_000
"""FM's band has about so many vertices for each cut edge, and at least so many entries."""
MOST_WHOLE_BAND = 4_000_000
"""FM skips a level of more entries if its cut edges have more ends than it has vertices. The band
would be the whole level."""
CELLS = 16
"""A V-cycle contracts a graph to no fewer than this many vertices for each cluster."""


def cautious_modularity(sums: Totals) -> float:
    """1 − (share of the weight that is cut) − Σ s², over the clusters' shares s of the volume or
    of the vertices, whichever gives less. A few heavy edges must not pass for a large cluster."""
    chance = max(np.sum((values / values.sum()) ** 2) for values in (sums.volumes, sums.sizes))
    return float(1 - sums.cuts.sum() / sums.volumes.sum() - chance)


def merit(sums: Totals, edge_weight: float) -> float:
    """The objective. Each cluster's cut counts one more edge, or a nearly detached pair of vertices
    would outweigh everything else. Without any modularity, it is the negated cut."""
    modularity = cautious_modularity(sums)
    normalized_cut = float(np.sum((sums.cuts + edge_weight) / sums.volumes))
    return modularity**MODULARITY_POWER / normalized_cut if modularity > 0 else -normalized_cut


def resolution(parts: Partition) -> float:
    """That at which modularity has the same gradient as the objective, for similar volumes."""
    volume = parts.level.total_weight
    leak, shares = 2 * parts.cut / volume, parts.host_totals[0] / volume
    modularity = max(1 - leak - float(shares @ shares), 0.0)
    pull = MODULARITY_POWER + modularity * parts.k / 2
    return leak * pull / (leak * MODULARITY_POWER + modularity) if leak else 0.0


def tighten(start: Partition, seed: int) -> Partition:
    """Single vertices move wherever that lowers the cut weight. It suits well-separated sets."""
    return _propagate(start, seed, 0.0, 0)


def propagate(start: Partition, seed: int) -> Partition:
    """Single vertices move wherever that raises the objective, to first order."""
    return _propagate(start, seed, resolution(start), 0)


def refine(start: Partition, seed: int) -> Partition:
    """Moves that also get past a loss: simulated annealing, and then FM on thin boundaries."""
    report("Refining")
    gamma = resolution(start)
    found = _propagate(start, seed, gamma, HOT_ROUNDS)
    level, entries = start.level, start.level.matrix.n_entries
    row = entries / level.n
    if 2 * start.cut >= MOST_FM_CUT * level.total_weight or row > SHORT_ROWS:
        return found
    cut_edges = start.cut / level.edge_weight
    if 2 * cut_edges > level.n and entries > MOST_WHOLE_BAND:
        return found
    band = max(BAND_WIDTH * row * cut_edges, LEAST_BAND)
    congestion, floors = gamma / level.total_weight, LEAST_KEPT * start.host_totals[0]
    return localized_fm(found, congestion, floors, band, seed)


def cycle(start: Partition, seed: int) -> Partition:
    """One V-cycle of :func:`refine`, in which small groups of vertices move before single ones."""
    heaviest, fewest = start.level.total_weight / (CELLS * start.k), 2 * CELLS * start.k

    def coarsen(parts: Partition) -> Partition | None:
        return small_clusters(parts, heaviest, seed) if parts.level.n > fewest else None

    return v_cycle(start, coarsen, [partial(refine, seed=seed)])


def _propagate(start: Partition, seed: int, resolution: float, hot_rounds: int) -> Partition:
    level, xp = start.level, start.level.backend.xp
    objective = Objective(
        congestion=resolution / level.total_weight,
        caps=xp.astype(start.loads, xp.float64) * MOST_GROWTH,
        floor=LEAST_KEPT / MOST_GROWTH,
    )
    heat = [HEAT * (1 - r / hot_rounds) for r in range(hot_rounds)] + [0.0]
    moves = LabelPropagation(start, objective, seed + level.n, awake=start.boundary(), heat=heat)
    moves.run(hot_rounds)
    moves.progress()
    found = moves.settle(COLD_ROUNDS, LEAST_GAIN * start.cut)
    return found if int(xp.min(found.loads)) > 0 else start  # all may have left a part at once
