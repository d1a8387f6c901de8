"""Finds one local cluster: push, sweep, choose a prefix, refine.

All of that is one compiled call, so that many queries can run at once without the GIL.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..backend import Array, helper, host_loop, int64
from ..graph.boundary import Measures
from ..multilevel.fm import cut_ratio, flip, fm_scratch, part_totals
from ..multilevel.patch import NONE, Patch, Source, meet
from .push import push, sort_by_rank, sweep
from .refinement import around_seeds, refine

MOST_SHARE = 2 / 3
"""A cluster holds at most this share of the graph's volume. It is over a half so that the larger
of two groups can be found, and not so large that all but some far corner would count."""
REACH = 1.3
"""The push opens this many times ``max_volume``. More finds leaky clusters, and takes longer."""
SPARE = 2
"""A patch has room for this many times the push's entries. The rest is for refinement."""
LOOKS = ((2_048, 0.0), (8_192, 0.15), (32_768, 0.3), (131_072, math.inf))
"""Without ``max_volume``: the entries opened at each try, and the conductance that ends the search
there even if the cluster is still growing."""
USUAL_ROW, MOST_SCALE = 32, 32
"""Where the mean row is longer than this, the looks grow in proportion, so as to open as many
vertices. The limit on that factor bounds a query's time and memory."""
RISE = 1.2
"""A prefix is a cluster in itself if the sweep rises by this factor before it falls lower (Yang
and Leskovec, 2012)."""
NEARNESS = 1.3
"""A wider cluster must beat such a one by this factor. Less lets chance join unrelated groups."""
CLUSTER = 0.5
"""At a conductance above this, more edges leave a set than stay in it."""
BLURRED = 0.3
"""A sweep that stays above this may hold a leaky cluster, mixed with too many strangers to make a
valley. It is refined before the search goes on. Lower would spend that time on meshes too."""
LEAST_PART = 1 / 8
"""Such a cluster must hold this share of the vertices swept. Smaller ones arise by chance."""
GROWTH = 1.3
"""Without ``max_volume``, how far refinement may grow the prefix chosen. More could take in a
neighbouring cluster."""
LARGE, RUNG, LIMIT_FILL = 0.25, 1.3, 0.95
"""A set with over the first share of the graph's volume may owe its low conductance to its size
alone. Smaller ones are then sought under volume limits that fall by the second factor. One that
stays under the third share of its limit has ended by itself."""
HOPELESS = 2.2
"""The limits stop falling at this many times the large set's normalized cut."""


class Found(NamedTuple):
    rows: np.ndarray
    """The graph's rows, ascending."""
    measures: Measures
    profile: np.ndarray


def find_cluster(
    source: Source, total: float, seeds: np.ndarray, max_volume: float | None
) -> Found:
    """The cluster around some distinct rows, in a graph of volume ``total``."""
    found = _search(source, total, seeds, max_volume)
    if max_volume is not None or found.measures.inside <= LARGE * total:
        return found
    return _nearer(source, total, seeds, found)


def _nearer(source: Source, total: float, seeds: np.ndarray, large: Found) -> Found:
    """The smallest cluster whose normalized cut is nearly as low as that of a large set.

    Half of any graph has a lower conductance than a leaky group, and a sweep that is blurred by
    strangers shows no valley at the group. But a union of unrelated groups has no lower normalized
    cut than each of them.
    """

    def normalized_cut(found: Found) -> float:
        return found.measures.weight / found.measures.inside / found.measures.outside

    best, least, limit = large, normalized_cut(large), large.measures.inside
    while least > 0 and (limit := limit / RUNG) > source.degree[seeds].sum():
        found = _search(source, total, seeds, limit, normalized=True)
        score, measures = normalized_cut(found), found.measures
        if score > HOPELESS * least or measures.conductance > (1 + CLUSTER) / 2:
            break
        if score <= NEARNESS * least and measures.conductance <= CLUSTER:
            # Part of a cluster may be nearly as good as all of it, but is no nearer cluster.
            part = RUNG * measures.inside > best.measures.inside and score >= normalized_cut(best)
            if measures.inside <= LIMIT_FILL * limit and not part:
                best, least = found, min(least, score)
    return best


def _search(
    source: Source,
    total: float,
    seeds: np.ndarray,
    max_volume: float | None,
    *,
    normalized: bool = False,
) -> Found:
    natural = max_volume is None
    most_volume = min(max_volume or math.inf, MOST_SHARE * total)
    for entries, enough in _looks(source, total, seeds, None if natural else most_volume):
        patch = Patch.empty(source, len(seeds), SPARE * entries)
        room, index = len(patch.rows), patch.rows.dtype
        lists, (labels, seen) = tuple(np.empty((3, room), index)), np.zeros((2, room), np.int8)
        members, profile = lists[1], np.empty(room)
        state = labels, seen, np.zeros((room, 2)), profile, part_totals([0, 0], -np.inf, np.inf)
        limits = natural, normalized, most_volume, entries, enough, total
        scratch = patch.gains, *fm_scratch(room, len(seeds))[1:]
        size, cut, volume, swept = _look(seeds, *limits, source[:], patch[:], state, lists, scratch)
        if size:
            break
    rows = np.sort(patch.rows[members[:size]])
    return Found(rows, Measures(float(cut), float(volume), total - volume), profile[:swept].copy())


def _looks(
    source: Source, total: float, seeds: np.ndarray, most_volume: float | None
) -> Iterator[tuple[int, float]]:
    """Ever more entries to open, each with the conductance that is enough to stop there."""
    own = sum(int(source.indptr[row + 1] - source.indptr[row]) for row in seeds.tolist())
    n_entries = len(source.indices)
    if most_volume is None:
        scale = min(max(n_entries / len(source.degree) / USUAL_ROW, 1), MOST_SCALE)
        yield from ((int(scale * entries) + 2 * own, enough) for entries, enough in LOOKS)
        return
    weight = max(float(source.degree[seeds[0]]) / max(own, 1), total / max(n_entries, 1))
    entries = own + int(1.25 * REACH * most_volume / weight)
    while entries <= n_entries:
        yield entries, 0.0
        entries *= 4
    yield entries, math.inf


@host_loop
def _look(
    seeds: Array, natural: bool, normalized: bool, most_volume: float, most_entries: int,
    enough: float, total: float, source: Any, patch: Any, state: Any, lists: Any, scratch: Any,
) -> tuple[int, float, float, int]:  # fmt: skip
    """The size, cut and volume of the cluster that it lists in ``members``, and the length of the
    sweep. The size is 0 if a wider look is needed. The seeds come first in the patch."""
    (labels, seen, amounts, profile, parts), (order, members, others) = state, lists
    _, starts, ends, neighbours, strengths, degrees, loops, gains, _, _ = patch
    graph, n_seeds = (starts, neighbours, strengths, labels, degrees, degrees, ends), seeds.shape[0]
    for k in range(n_seeds):
        meet(seeds[k], source, patch)
    count, cramped = push(n_seeds, REACH * most_volume, most_entries, source, patch, amounts, order)
    sort_by_rank(n_seeds, count, degrees, amounts, order, profile)
    swept = sweep(n_seeds, count, most_volume, total, patch, graph, order, profile)
    last, valley = _lowest(n_seeds - 1, swept, profile), NONE
    moving = _moving_share(swept, degrees, loops, order) if natural else 1.0
    clear = CLUSTER * moving
    if natural:
        valley = _nearest_valley(n_seeds - 1, swept, last, clear, total, degrees, order, profile)
    unsure = valley == NONE and cramped and profile[last] > enough * moving
    if unsure and not (natural and profile[last] > BLURRED * moving):
        return 0, 0.0, 0.0, 0
    if valley != NONE:
        last = valley
    for k in range(last + 1, swept):
        flip(int64(order[k]), graph, int64(0), int64(1), gains)
    size, cut, volume = around_seeds(n_seeds, patch, labels, seen, members)
    prefix_volume = volume
    if natural:
        most_volume = min(most_volume, GROWTH * volume)
    refine(most_volume, total, normalized, source, patch, graph, parts, scratch)
    # The moves may have cut the seeds off from the best part, and then the prefix is better.
    new_size, new_cut, new_volume = around_seeds(n_seeds, patch, labels, seen, others)
    before = cut_ratio(cut, volume, total - volume, normalized)
    if cut_ratio(new_cut, new_volume, total - new_volume, normalized) < before:
        size, cut, volume = new_size, new_cut, new_volume
        for k in range(size):
            members[k] = others[k]
    # Refinement grows a set that is no cluster. One that it shrinks, and much improves, is one.
    shrunk = volume <= prefix_volume and size >= LEAST_PART * swept
    if unsure and not (shrunk and cut <= min(clear, profile[last] / RISE) * volume):
        return 0, 0.0, 0.0, 0
    return size, cut, volume, swept


@helper
def _moving_share(end: int, degrees: Array, loops: Array, order: Array) -> float:
    """The share of the swept volume that is not self-loops. Those lower every conductance alike,
    so the thresholds are scaled by it."""
    volume = staying = 0.0
    for k in range(end):
        volume += degrees[order[k]]
        staying += loops[order[k]]
    return 1 - staying / volume


@helper
def _lowest(first: int, end: int, profile: Array) -> int:
    lowest = first
    for k in range(first, end):
        if profile[k] < profile[lowest]:
            lowest = k
    return lowest


@helper
def _nearest_valley(
    first: int, end: int, lowest: int, clear: float, total: float,
    degrees: Array, order: Array, profile: Array,
) -> int:  # fmt: skip
    """The sweep's first valley that is under ``clear`` and nearly as deep as any, or NONE.

    Any set's conductance falls as it holds more of the graph, even a union of unrelated groups. So
    depths are compared relative to the volume outside, as in the normalized cut.
    """
    volume = 0.0
    for k in range(lowest + 1):
        volume += degrees[order[k]]
    deep = NEARNESS * profile[lowest] / max(volume, total - volume)
    valley, volume, is_deep = first, 0.0, False
    for k in range(end):
        volume += degrees[order[k]]
        if k == first or (k > first and profile[k] < profile[valley]):
            valley, is_deep = k, profile[k] <= min(deep * max(volume, total - volume), clear)
        if is_deep and profile[k] >= RISE * profile[valley]:
            return valley
    return NONE
