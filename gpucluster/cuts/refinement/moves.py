"""Lowers a cut's conductance one vertex at a time (Fiduccia and Mattheyses, 1982).

A search moves the vertex that gains most, even at a loss, and then takes back all that came after
the best state. One search starts from the whole boundary. Many more start from one vertex each,
since on a long boundary the losses in one place would hide the gains in another.
"""

import numpy as np

from ...backend import Array, helper, host_loop, int64
from .levels import Level
from .split import Bounds, Split, excess, split_of

ROUNDS = 2
"""Each round is one search from the whole boundary, and then one from each vertex on it."""
PATIENCE, LOCAL_PATIENCE = 64, 12
"""How many moves a search makes past its best state, from the whole boundary and from a vertex."""
DEEPEST = 3.0
"""A search from one vertex gives up once it has lost this many typical crossing edges."""
HOPELESS = 1.5
"""No search starts from a vertex that would lose more than this many."""
CROWD = 50_000
"""On a boundary with more vertices, that holds for the search from all of them too."""
SAMPLED, WORTHWHILE = 32, 3e-4
"""There, searches start from each vertex only if those from one in 32 gain this share."""
BUCKETS = 64
"""Gains are queued in this many classes, last in first out, which makes a search stay local."""
LOPSIDED = 0.45
"""Under this share of the volume, the smaller side prefers to take in large vertices."""
ROUNDING = 1e-14
"""What a move may add to the error of the running sums, as a share of its vertex's volume."""


def pull_of(weight: float, outside: float, inside: float) -> float:
    """What a unit of volume is worth in crossing weight, if it moves to the side marked True."""
    smaller = min(inside, outside)
    if not 0 < smaller < LOPSIDED * (inside + outside):
        return 0.0
    return weight / smaller if inside < outside else -weight / smaller


def moved(level: Level, start: Split | np.ndarray, bounds: Bounds) -> np.ndarray:
    """A side that is first brought within the bounds, and then given a lower conductance."""
    split = start if isinstance(start, Split) else split_of(level, start)
    if split.gain is None:
        return moved(level, split.side, bounds)
    side, gain = split.side.copy(), split.gain.copy()
    n, index = level.n, level.matrix.indices.dtype
    sums = np.array([split.weight, *split.volumes, split.loads[1]])
    typical = 2 * split.weight / split.crossings if split.crossings else 1.0
    after, before = (np.arange(n + 2 * BUCKETS, dtype=index) for _ in range(2))
    scratch = after, before, np.zeros(2, np.int64), np.empty(n, index), np.empty(n, index)
    graph = (*level.matrix, level.volume, level.load)

    def search(seeds: np.ndarray, together: bool) -> np.ndarray:
        """Returns the vertices that the searches which succeeded have looked at."""
        pull = pull_of(*sums[:3].tolist())
        locked, near = level.fixed.copy(), np.zeros(n, bool)
        _search(
            *graph,
            *bounds,
            seeds,
            together,
            typical,
            pull,
            side,
            gain,
            sums,
            locked,
            near,
            *scratch,
        )
        return near

    def pays(seeds: np.ndarray) -> bool:
        before = _conductance(sums[0], sums[1], sums[2], 0.0)
        search(seeds[::SAMPLED].copy(), False)
        return _conductance(sums[0], sums[1], sums[2], 0.0) < before * (1 - WORTHWHILE)

    seeds = split.boundary
    if excess(sums[3], *bounds):
        search(seeds, True)
        if excess(sums[3], *bounds):  # the boundary does not lead to enough, so offer every vertex
            search(np.arange(n, dtype=index), True)
        seeds = split_of(level, side).boundary
    for _ in range(ROUNDS):
        if len(seeds) > CROWD:
            seeds = seeds[gain[seeds] > -HOPELESS * typical]
        near = search(seeds, True)
        seeds = near.nonzero()[0].astype(index) if near.any() else seeds
        if len(seeds) <= CROWD or pays(seeds):
            near |= search(seeds, False)
        seeds = near.nonzero()[0].astype(index)
        if not len(seeds):
            break
    return side


@helper
def _unlink(i: int, after: Array, before: Array) -> None:
    after[before[i]] = after[i]
    before[after[i]] = before[i]
    after[i] = before[i] = i


@helper
def _enqueue(i: int, s: int, key: float, after: Array, before: Array, top: Array) -> None:
    """Put vertex i first in side s's class for this gain. The lists' heads follow the vertices."""
    _unlink(i, after, before)
    bucket = int64((BUCKETS - 1) / 2 * (1 + key / (max(key, -key) + 4)) + 0.5)
    head = after.shape[0] - (2 - s) * BUCKETS + bucket
    after[i], before[i] = after[head], head
    before[after[head]] = i
    after[head] = i
    top[s] = max(top[s], bucket)


@helper
def _first(s: int, after: Array, top: Array) -> int:
    """The vertex of side s with the best gain, or -1."""
    heads = after.shape[0] - (2 - s) * BUCKETS
    while top[s] > 0 and after[heads + top[s]] >= heads:
        top[s] -= 1
    first = int64(after[heads + top[s]])
    return first if first < heads else -1


@helper
def _conductance(weight: float, outside: float, inside: float, doubt: float) -> float:
    smaller = min(inside, outside) - doubt
    return (weight + doubt) / smaller if smaller > doubt else np.inf


@host_loop
def _search(
    indptr: Array,
    indices: Array,
    weights: Array,
    volume: Array,
    load: Array,
    low: float,
    high: float,
    seeds: Array,
    together: bool,
    typical: float,
    pull: float,
    side: Array,
    gain: Array,
    sums: Array,
    locked: Array,
    near: Array,
    after: Array,
    before: Array,
    top: Array,
    seen: Array,
    moved: Array,
) -> None:
    batch = seeds.shape[0] if together else 1
    share = max(16, indices.shape[0] // side.shape[0])  # on long rows, a move is dear and slight
    patience = PATIENCE + batch // share if together else LOCAL_PATIENCE
    scale = 1 / max(typical, 1e-250)  # a key that overflowed would have no bucket
    for start in range(0, seeds.shape[0], max(batch, 1)):
        n_seen = n_moved = kept = 0
        for q in range(start, start + batch):
            i = int64(seeds[q])
            if not locked[i] and (together or gain[i] > -HOPELESS * typical):
                s = int64(side[i])
                _enqueue(
                    i, s, (gain[i] + pull * (1 - 2 * s) * volume[i]) * scale, after, before, top
                )
                seen[n_seen] = i
                n_seen += 1
        if n_seen == 0:
            continue
        weight, outside, inside, held = sums[0], sums[1], sums[2], sums[3]
        best, doubt = (excess(held, low, high), _conductance(weight, outside, inside, 0.0)), 0.0
        while n_moved - kept < patience and (together or weight - sums[0] < DEEPEST * typical):
            i, cost = -1, (np.inf, np.inf)
            for s in range(2):
                j = _first(s, after, top)
                if j >= 0:
                    change, error = (1 - 2 * s) * volume[j], doubt + ROUNDING * volume[j]
                    phi = _conductance(weight - gain[j], outside - change, inside + change, error)
                    over = excess(held + (1 - 2 * s) * load[j], low, high)
                    if phi < np.inf and (over < cost[0] or (over == cost[0] and phi < cost[1])):
                        i, cost = j, (over, phi)
            if i < 0:
                break
            sign = 1 - 2 * int64(side[i])
            weight, held, doubt = (
                weight - gain[i],
                held + sign * load[i],
                doubt + ROUNDING * volume[i],
            )
            outside, inside = outside - sign * volume[i], inside + sign * volume[i]
            _unlink(i, after, before)
            side[i], gain[i], locked[i], moved[n_moved] = sign > 0, -gain[i], True, i
            n_moved += 1
            for p in range(indptr[i], indptr[i + 1]):
                j = int64(indices[p])
                s = int64(side[j])
                gain[j] += 2 * weights[p] * (sign * (1 - 2 * s))
                if not locked[j]:
                    if after[j] == j:
                        seen[n_seen] = j
                        n_seen += 1
                    key = (gain[j] + pull * (1 - 2 * s) * volume[j]) * scale
                    _enqueue(j, s, key, after, before, top)
            if cost[0] < best[0] or (cost[0] == best[0] and cost[1] < best[1]):
                best, kept = cost, n_moved
                sums[0], sums[1], sums[2], sums[3] = weight, outside, inside, held
        for q in range(kept, n_moved):
            i = int64(moved[q])
            sign = 1 - 2 * int64(side[i])
            side[i], gain[i] = sign > 0, -gain[i]
            for p in range(indptr[i], indptr[i + 1]):
                gain[indices[p]] += 2 * weights[p] * (sign * (1 - 2 * int64(side[indices[p]])))
        for q in range(n_seen):
            _unlink(seen[q], after, before)
            near[seen[q]] |= kept > 0
