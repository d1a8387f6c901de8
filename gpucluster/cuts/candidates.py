"""The portfolio of cuts that refinement starts from, since the Fiedler sweep is often not best."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ..backend import CPU, Array, entry_kernel, int64, kernel, to_host
from ..graph.layout import Layout
from ..multilevel import Level, Partition, v_cycle
from ..multilevel.pairwise import bisected
from ..spectral.solve import Solution
from .coarse import aggregates, embedding_clusters, next_clusters, separated_aggregates
from .mixtures import best_mixtures
from .refinement import CutRefiner, is_broad

THRESHOLDS = 256
"""The evenly spaced thresholds that a rough sweep tries, in place of a sort."""
COARSE_WITHIN = 1.5
"""A cut from a coarse level is refined only if within this factor of the best start so far."""
SMALL_GRAPH = 300_000
"""A graph with up to so many entries is quick enough to get every kind of start."""
NEAR_BOUND, WIDE_GAP = 1.4, 0.1
"""A large graph is not coarsened afresh if its best conductance is within this factor of the gap,
or if the gap is at least this wide, since no cut can then be much better."""
COARSE_SHRINK, COARSE_VERTICES = 50, 3_000
"""The level of aggregates has at least this many times fewer vertices, and at most so many."""
GROWING_TRIES, GROWN_SHARE = 16, 0.48
"""The tries of greedy graph growing on a V-cycle's coarsest level, and the least share of the
weight on each side."""


def starting_cuts(
    refiner: CutRefiner, layout: Layout, solution: Solution, swept: Array
) -> list[Partition]:
    """Bisections of the refiner's finest level, given the mask of the Fiedler sweep."""
    level, hierarchy = refiner.finest, solution.hierarchy
    sweeps = [bisection(level, swept)]
    for scores in _scores(layout, solution, refiner.cost(sweeps[0]).conductance):
        sweeps.append(_rough_sweep(level, scores, refiner.cap))
    starts = [best := min(sweeps, key=refiner.promise)]
    del sweeps
    unconstrained = refiner.cap >= level.total_weight
    if unconstrained and hierarchy and (mask := separated_aggregates(hierarchy)) is not None:
        found = refiner.best_subset(small_side(level, mask), refiner.cost(best).conductance)
        if refiner.cost(found) < refiner.cost(best):
            starts.append(best := found)
    to_beat = COARSE_WITHIN * refiner.cost(best).conductance
    if hierarchy and not is_broad(best):
        clusters = aggregates(level, hierarchy, min(level.n / COARSE_SHRINK, COARSE_VERTICES))
        starts += _even_cut(refiner, clusters, to_beat)
    elif not hierarchy and is_broad(best):
        clusters = embedding_clusters(level, solution.block.vectors, refiner.seed)
        starts += _even_cut(refiner, clusters, to_beat)
    small = level.matrix.n_entries <= SMALL_GRAPH
    if small or _in_doubt(refiner, min(starts, key=refiner.promise), solution.block.values[0] / 2):
        starts += _even_cut(refiner, Partition.singletons(level), to_beat)
    # Rounds on a broad boundary visit the whole graph, so only the best such cut gets them.
    starts.sort(key=refiner.promise)
    starts = list({refiner.cost(start): start for start in starts}.values())
    broad = [start for start in starts if is_broad(start)]
    return [start for start in starts if start not in broad[1:]]


def bisection(level: Level, mask: Array) -> Partition:
    """The partition whose part 1 is a mask."""
    return Partition(level, level.backend.xp.astype(mask, level.matrix.indices.dtype), 2)


def small_side(level: Level, mask: Array) -> Partition:
    """The same for a mask of few vertices, whose rows alone are read to find the boundary."""
    xp, whole = level.backend.xp, bisection(level, mask)
    return replace(whole, cover=xp.astype(xp.nonzero(mask)[0], whole.labels.dtype))


def _scores(layout: Layout, solution: Solution, to_beat: float) -> Iterator[Array]:
    """Vectors to sweep besides Fiedler's.

    After multigrid, they are the best mixtures within a repeated eigenvalue. Without it, and on any
    small graph, they are also the later eigenvectors whose gap is under ``to_beat``: by Cheeger's
    inequality, others offer nothing.
    """
    block = solution.block
    mixtures = list(best_mixtures(layout, block)) if solution.hierarchy else []
    if not solution.hierarchy or layout.matrix.n_entries <= SMALL_GRAPH:
        mixtures += list(np.eye(len(block.values))[block.values / 2 < to_beat][1:])
    for mixture in mixtures:
        scores = layout.backend.empty(layout.n, layout.backend.xp.float64)
        _mix_columns(layout.n, block.vectors, layout.backend.asarray(mixture), scores)
        yield scores


@kernel
def _mix_columns(i: int, vectors: Array, mixture: Array, out: Array) -> None:
    """``vectors @ mixture``, summed in the same order on every backend."""
    total = 0.0
    for c in range(vectors.shape[1]):
        total += vectors[i, c] * mixture[c]
    out[i] = total


def _rough_sweep(level: Level, scores: Array, cap: float) -> Partition:
    """The best of some evenly spaced thresholds, which is all that Cheeger's proof asks for."""
    backend, xp = level.backend, level.backend.xp
    scores -= float(xp.min(scores))
    scores *= (THRESHOLDS - 0.5) / (float(xp.max(scores)) + 1e-30)
    bins, changes = xp.astype(scores, xp.uint8), backend.zeros(level.n, xp.int64)
    _change_past_bin(level.work, level.work.everywhere, changes, bins)
    cut, *sums = (
        to_host(level.sum_by_label(values, bins, THRESHOLDS)).cumsum()
        for values in (changes, *level.weights)
    )
    load, volume = sums[0], sums[-1]
    smaller = np.minimum(volume, volume[-1] - volume)
    overload = np.maximum(np.maximum(load, load[-1] - load) - cap, 0)
    last = int(np.lexsort((cut / np.maximum(smaller, 1), overload, smaller == 0))[0])
    loads, volumes = ([int(x[-1] - x[last]), int(x[last])] for x in (load, volume))
    return bisection(level, bins <= last).with_totals(int(cut[last]), loads, volumes)


@entry_kernel
def _change_past_bin(i: int, j: int, weight: int, bins: Array) -> int:
    """What vertex i adds to the cuts at the thresholds above it."""
    return weight * (int64(bins[j] > bins[i]) - int64(bins[j] < bins[i]))


def _in_doubt(refiner: CutRefiner, best: Partition, gap: float) -> bool:
    """Whether a cut is broad, and Cheeger's lower bound leaves room for a far better bottleneck.

    Only then is a large graph worth coarsening afresh: flows mend a narrow boundary anyway.
    """
    room = gap < WIDE_GAP and refiner.cost(best).conductance > NEAR_BOUND * gap
    return room and is_broad(best)


def _even_cut(refiner: CutRefiner, clusters: Partition, to_beat: float) -> list[Partition]:
    """The union of clusters that a V-cycle finds, unless its conductance is above ``to_beat``.

    It is the cut that ``min_share`` would start from, so the free cut seldom loses to that one.
    """
    level = clusters.level
    if clusters.k == 1:
        return []
    coarse = level if clusters.k == level.n else level.contracted(clusters.labels, clusters.k)
    cap = min(refiner.cap, (1 - GROWN_SHARE) * level.total_weight)
    found = _v_cycle(replace(refiner, cap=cap), coarse)
    if refiner.cost(found).conductance > to_beat:
        return []
    return [found if coarse is level else found.projected(level, clusters.labels)]


def _v_cycle(refiner: CutRefiner, level: Level) -> Partition:
    """A cut that owes nothing to the eigenvectors: coarsen, grow a side, refine on the way up."""

    def grown(whole: Partition) -> Partition:
        coarsest, cap = whole.level, refiner.cap_on(whole.level)
        start = Partition(coarsest, whole.labels, 2).on(CPU)
        pair, bounds = np.array([[0, 1]]), np.array([[coarsest.total_weight - cap, cap]])
        labels = bisected(start, pair, bounds, GROWING_TRIES, refiner.seed % 2**40).labels
        return refiner.refine(Partition(coarsest, coarsest.backend.adopt(labels, CPU), 2))

    coarsen = partial(next_clusters, seed=refiner.seed)
    return v_cycle(Partition.whole(level), coarsen, [refiner.refine], grown)
