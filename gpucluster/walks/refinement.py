"""Refines a local cluster, which is part 1 of a patch, with the engine's FM."""

from typing import Any

import numpy as np

from ..backend import Array, helper, int64
from ..multilevel.fm import CAP, KNOWN_ROWS, LABELS, LOAD, VOLUME, cut_ratio, fm_search, unlock
from ..multilevel.patch import DEGREES, LOOPS, MET, PATCH_GAINS

MOVES_PAST_BEST = 25
"""A pass ends after this many moves without a better cluster, plus four times the square root of
the cluster's size. More climbs out of deeper hollows."""
MOST_PASSES = 6
LEAST_PROGRESS = 0.99
"""Another pass follows one that brought the conductance under this share of what it was."""


@helper
def refine(
    most_volume: float, total: float, normalized: bool,
    source: Any, patch: Any, graph: Any, parts: Array, scratch: Any,
) -> None:  # fmt: skip
    """Lower the conductance or, if ``normalized``, the normalized cut, within ``most_volume``."""
    counts, degrees, loops, gains = patch[0], patch[DEGREES], patch[LOOPS], patch[PATCH_GAINS]
    labels, boundary, before = graph[LABELS], scratch[KNOWN_ROWS], np.inf
    for _ in range(MOST_PASSES):
        cut, volume, size, count = 0.0, 0.0, 0, int64(0)
        for v in range(counts[MET] - 1, -1, -1):
            across = (gains[v] + (degrees[v] - loops[v])) / 2
            if labels[v] == 1:
                cut, volume, size = cut + across, volume + degrees[v], size + 1
            boundary[count] = v
            count += int64(across > 0)
        ratio = cut_ratio(cut, volume, total - volume, normalized)
        if not 0 < ratio < LEAST_PROGRESS * before:
            break
        parts[0, LOAD] = parts[0, VOLUME] = total - volume
        parts[1, LOAD] = parts[1, VOLUME] = volume
        parts[1, CAP], before = most_volume, ratio
        goal, seeds = (int64(0), int64(1), 0.0, normalized), (boundary, int64(0), count)
        limits = MOVES_PAST_BEST + int64(4 * size**0.5), np.inf, 1.0
        unlock(scratch)
        none = boundary, count, count
        fm_search(graph, parts, goal, cut, seeds, none, limits, scratch, (source, patch))


@helper
def around_seeds(
    n_seeds: int, patch: Any, labels: Array, seen: Array, out: Array
) -> tuple[int, float, float]:
    """List the part of the cluster that is connected to the seeds. Returns its size, and its cut
    and volume from its own edges, so that no sum cancels."""
    counts, first, last, neighbours, strengths, degrees = patch[:6]
    for v in range(counts[MET]):
        out[v], seen[v] = v, v < n_seeds
    cut, volume, head, tail = 0.0, 0.0, 0, n_seeds
    while head < tail:
        v, head = out[head], head + 1
        volume += degrees[v]
        for q in range(first[v], last[v]):
            u = neighbours[q]
            if labels[u] == 0:
                cut += strengths[q]
            elif not seen[u]:
                out[tail], seen[u], tail = u, 1, tail + 1
    return tail, cut, volume
