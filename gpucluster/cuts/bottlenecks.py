"""Several bottlenecks at once: the spectral cut, and then the best clusters outside it."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from ..backend import Array, Progress, report, to_host
from ..clusters.louvain import louvain
from ..errors import InputError
from ..graph import Graph, borrow_graph
from ..graph.layout import Layout, fast_layout
from ..graph.rows import spread
from ..graph.totals import totals
from ..multilevel import LabelPropagation, Objective, Partition
from ..spectral.settings import Settings
from .balance import Balance
from .candidates import bisection, small_side
from .coarse import level_of, next_clusters
from .cut import cut_of_layout
from .refinement import CutRefiner
from .result import Cut
from .sides import EQUAL, require_two_sides

WORST_CONDUCTANCE = 0.5
"""A set that sends more than this share of its weight outside is no bottleneck."""
SPARE_CLUSTERS = 0.5
"""This share more clusters are refined than are asked for, since that changes their order."""
RANKED_PER_CLUSTER = 20
"""So many of each level's best vertices compete, for each cluster that is to be refined."""
COMMUNITY_LEVEL = 4
"""Communities are sought on a level with at most this many times √n vertices."""
SMOOTHING_ROUNDS = 2
"""Rounds of label propagation over all the clusters, before flows refine each."""
NO_EVIDENCE: dict[str, Any] = dict.fromkeys(
    ("profile", "gap", "lower_bound", "upper_bound", "residual", "iterations")
)
"""The fields of a cut that speak of the whole graph."""


def bottlenecks(
    graph: Any,
    count: int,
    *,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> list[Cut]:
    """Up to ``count`` cuts whose sides share no vertex, by rising conductance in the whole graph.

    The first is at least as good as :func:`spectral_cut`'s. The list is shorter if no further side
    was found that keeps at least half of its weight inside.
    """
    if isinstance(count, bool) or not isinstance(count, Integral) or count < 1:
        raise InputError(f"count must be a whole number of at least 1, not {count!r}.")
    graph = borrow_graph(graph, threads=threads)
    require_two_sides(graph)
    settings = Settings(seed=seed)

    def job(moved: Graph) -> list[Cut]:
        whole = fast_layout(moved)
        first = cut_of_layout(Balance(graph, 0.0, "volume"), whole, settings, True)
        return _as_cuts(first, whole, *_label_sides(first, whole, int(count), settings), int(count))

    return graph.compute(job, backend=backend, threads=threads, progress=progress)


def _label_sides(first: Cut, whole: Layout, count: int, settings: Settings) -> tuple[Array, int]:
    """A label for each side, with 0 for the rest, and a bound on the labels.

    Each component is a side. The largest is searched instead if it has half of the volume.
    """
    graph, xp, components = first.graph, whole.backend.xp, whole.components
    largest, *others = whole.largest_components(2)
    labels, k = xp.where(whole.degree > 0, components.labels + 1, 0), components.count + 1
    wanted = count + 1 - components.count + int(xp.count_nonzero(whole.degree == 0))
    layout = whole.restricted(largest)
    if 2 * float(xp.sum(layout.degree)) < graph.volume * (1 - EQUAL):
        return labels, k
    labels = xp.where(largest, 0, labels)
    if wanted <= 0 or layout.n == 1:
        return labels, k
    if others:
        component = graph.subgraph(to_host(whole.restore(largest)))
        inner = cut_of_layout(Balance(component, 0.0, "volume"), layout, settings, True)
        side = layout.arrange(whole.backend.asarray(to_host(inner.mask)))
    else:
        side = whole.arrange(whole.backend.asarray(to_host(first.mask)))[largest]
    found = _disjoint_sides(bisection(level_of(layout, graph), side), wanted, settings.seed)
    inside = xp.where(found.labels > 0, found.labels + k, 0)
    return labels + spread(inside, largest, 0), k + found.k


def _disjoint_sides(first: Partition, count: int, seed: int) -> Partition:
    """Part 0 is the rest. The others are the connected pieces of a first side, and more sides."""
    level, backend = first.level, first.level.backend
    xp, pieces, taken = backend.xp, first.connected(), first.labels == 1
    labels, k = xp.where(taken, pieces.labels + 1, 0), pieces.k + 1
    if count == 1:
        return Partition(level, labels, k)
    clusters = _best_clusters(first, count + int(SPARE_CLUSTERS * count), seed)
    start = Partition(level, xp.where(taken, clusters.k, clusters.labels), clusters.k + 1)
    moves = LabelPropagation(start, Objective(), seed, awake=start.boundary())
    moves.run(SMOOTHING_ROUNDS)
    smoothed = moves.result().labels
    labels = xp.where(taken | (smoothed == 0) | (smoothed == clusters.k), labels, smoothed + k - 1)
    refiner = CutRefiner(level, np.inf, seed)
    for label in range(k, k + clusters.k - 1):
        report("Refining", (label - k) / clusters.k)
        own = labels == label
        barred, side = (labels > 0) & ~own, small_side(level, own)
        if 0 < 2 * side.host_totals[0, 1] <= level.total_weight:
            found = refiner.around_part(side, barred).labels == 1
            if not bool(xp.all(found | barred)):  # or it would only be the other sides' complement
                labels = xp.where(found, label, xp.where(own, 0, labels))
    return Partition(level, labels, k + clusters.k - 1)


def _best_clusters(first: Partition, count: int, seed: int) -> Partition:
    """Up to ``count`` disjoint clusters outside a first side, as parts from 1, and the rest as 0.

    Every vertex of every coarse level is a candidate, and so is every community of the coarsest.
    They are taken by rising conductance, unless they hold or lie within one that has been taken.
    """
    parents: list[Array] = []
    ranked: list[tuple[float, int, int]] = []
    partition, last = first, False
    while not last:
        report("Coarsening")
        level, clusters = partition.level, None
        if level.n > COMMUNITY_LEVEL * first.level.n**0.5:
            clusters = next_clusters(partition, seed)
        if last := clusters is None:
            communities = louvain(level, 1.0, seed)
            split = 2 * communities.labels + partition.labels
            clusters = Partition(level, split, 2 * communities.k).connected()
        coarse = level.contracted(clusters.labels, clusters.k)
        partition = partition.contracted(coarse, clusters.labels)
        parents.append(to_host(clusters.labels))
        best = _best_vertices(partition, RANKED_PER_CLUSTER * count)
        ranked += [(conductance, len(parents), vertex) for conductance, vertex in best]
    chosen: dict[tuple[int, int], int] = {}
    holding_chosen: set[tuple[int, int]] = set()
    for _, depth, vertex in sorted(ranked):
        line = [(depth, vertex)]
        for above in range(depth, len(parents)):
            line.append((above + 1, int(parents[above][line[-1][1]])))
        if len(chosen) < count and line[0] not in holding_chosen and chosen.keys().isdisjoint(line):
            chosen[line[0]] = len(chosen) + 1
            holding_chosen.update(line)
    labels = np.zeros(partition.level.n, parents[0].dtype)
    for depth in range(len(parents), 0, -1):
        for (at, vertex), label in chosen.items():
            if at == depth:
                labels[vertex] = label
        labels = labels[parents[depth - 1]]
    return Partition(first.level, first.level.backend.asarray(labels), len(chosen) + 1)


def _best_vertices(partition: Partition, count: int) -> list[tuple[float, int]]:
    """The conductances and numbers of part 0's best vertices, short of the whole part."""
    level = partition.level
    volume, leaving = to_host(level.volume), to_host(Partition.singletons(level).leaving)
    free = to_host(partition.labels) == 0
    free &= (2 * volume <= level.total_weight) & (volume < volume @ free)
    conductance = np.where(free, leaving / np.maximum(volume, 1), np.inf)
    order = np.argsort(conductance, stable=True)[:count]
    return [(float(conductance[v]), int(v)) for v in order if conductance[v] < 1]


def _as_cuts(first: Cut, whole: Layout, labels: Array, k: int, count: int) -> list[Cut]:
    """The best sides, measured by the true weights. The best of all bears the first's evidence."""
    graph, (sizes, volumes, weights) = first.graph, totals(whole.matrix, whole.degree, labels, k)
    members, ends = np.argsort(to_host(whole.restore(labels)), stable=True), sizes.cumsum(dtype=int)
    sides = 1 + np.flatnonzero((volumes > 0)[1:] & (2 * volumes[1:] * (1 - EQUAL) <= volumes.sum()))
    conductances = weights[sides] / volumes[sides]
    ranking = np.lexsort((members[ends[sides - 1]], -volumes[sides], conductances))[:count]
    cuts = []
    for side, conductance in zip(sides[ranking], conductances[ranking], strict=True):
        rows = members[ends[side - 1] : ends[side]]
        if len(rows) == first.size and to_host(first.mask)[rows].all():
            cuts.append(first)
        elif conductance <= WORST_CONDUCTANCE or not cuts:
            weight, volume = (float(sums[side]) * graph.unit for sums in (weights, volumes))
            figures: dict[str, Any] = {
                "conductance": float(conductance),
                "weight": weight,
                "volume": volume,
            }
            cuts.append(replace(first, side=graph.deliver(rows), size=len(rows), **figures))
    best, *others = sorted(cuts, key=lambda cut: cut.conductance)
    return [best, *(replace(cut, notes=(), **NO_EVIDENCE) for cut in others)]
