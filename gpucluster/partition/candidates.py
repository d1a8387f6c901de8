"""Further cuts to start refinement from. The second eigenvector's is often not the best one."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..backend import CPU, Array, int64, kernel, to_host
from ..graph.layout import Layout
from ..spectral.hierarchy import Hierarchy
from ..spectral.problem import Modes
from ..spectral.solve import Solution
from .balance import Balance
from .refinement.split import Bounds

BINS = 256
"""A rough sweep tries this many thresholds, which needs no sort. Refinement does the rest."""
REPEATED = 1.6
"""Eigenvalues within this factor of the lowest count as equal, so their vectors may be mixed."""
SAMPLE = 16_384
"""How many edges the best mixture is judged on."""
ANGLES, SPANS = 24, (1.0, 0.5, 0.125, 0.03)
"""Each pair of vectors is turned through this many angles, over these shares of a half turn."""
COARSE_MODES, COARSE_CUTS = 12, 4
"""How many of the coarsest level's eigenvectors are swept, and how many of its cuts are kept."""
SLACK, COARSE_SLACK = 0.01, 0.05
"""By what share a rough sweep and a coarse cut may miss ``min_share``. Refinement mends it."""


class Candidate(NamedTuple):
    conductance: float
    """From sums that may have cancelled, so it serves only to rank the candidates."""
    share: float
    """Of the volume, on the smaller side."""
    place: Array
    last: int

    @property
    def side(self) -> Array:
        return self.place <= self.last


def candidates(
    layout: Layout, solution: Solution, balance: Balance, to_beat: float
) -> list[Candidate]:
    """Rough sweeps of the vectors that may lead to a conductance under ``to_beat``."""
    low, high = balance.within(layout)
    slack = SLACK * balance.total if balance.share else 0.0
    bounds, least = Bounds(low - slack, high + slack), low / balance.total if balance.share else 0.0
    scores = itertools.chain(
        _turned_vectors(layout, solution.block, to_beat),
        _coarse_cuts(solution.hierarchy, to_beat, least - COARSE_SLACK),
    )
    return [_rough_sweep(layout, score, bounds, balance.by_vertices) for score in scores]


def _rough_sweep(layout: Layout, scores: Array, bounds: Bounds, by_vertices: bool) -> Candidate:
    """The best of some evenly spaced thresholds, which is all that Cheeger's proof asks for."""
    backend = layout.backend
    xp, chunk = backend.xp, 8 * backend.serial_rows
    shifted = scores - xp.min(scores)
    shifted *= (BINS - 0.5) / (xp.max(shifted) + 1e-30)
    bins = xp.astype(shifted, xp.uint8)
    tallies = backend.zeros((-(-layout.n // chunk), 3 * BINS), xp.float64)
    _tally(tallies.shape[0], *layout.matrix, layout.degree, bins, chunk, tallies)
    change, volume, count = to_host(xp.sum(tallies, axis=0)).reshape(BINS, 3).T
    smaller = np.minimum(volume.cumsum()[:-1], volume[::-1].cumsum()[-2::-1])
    load = (count if by_vertices else volume).cumsum()[:-1]
    allowed = (smaller > 0) & (load == load.clip(*bounds))
    conductance = np.where(allowed, np.abs(change.cumsum()[:-1]), np.inf) / (smaller + ~allowed)
    last = int(np.argmin(conductance))
    return Candidate(float(conductance[last]), float(smaller[last] / volume.sum()), bins, last)


@kernel
def _tally(
    t: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    degree: Array,
    bins: Array,
    chunk: int,
    out: Array,
) -> None:
    """What a chunk of rows adds to each bin: to the cut past it, to its volume and to its size."""
    for i in range(t * chunk, min((t + 1) * chunk, int64(bins.shape[0]))):
        own = int64(bins[i])
        change = 0.0
        for p in range(indptr[i], indptr[i + 1]):
            change += weights[p] * max(min(int64(bins[indices[p]]) - own, 1), -1)
        out[t, 3 * own] += change
        out[t, 3 * own + 1] += degree[i]
        out[t, 3 * own + 2] += 1.0


def _turned_vectors(layout: Layout, block: Modes, to_beat: float) -> Iterator[Array]:
    """The later eigenvectors, and within a repeated eigenvalue, the mixtures that cut best."""
    mixtures = np.eye(len(block.values))
    repeated = int(np.count_nonzero(block.values <= REPEATED * block.values[0]))
    if repeated > 1:
        mixtures[:repeated, :repeated] = _least_variation(*_sample(layout, block.vectors, repeated))
    for k in range(0 if repeated > 1 else 1, len(mixtures)):
        if block.values[k] / 2 < to_beat:
            yield block.vectors @ layout.backend.asarray(mixtures[k], block.vectors.dtype)


def _sample(layout: Layout, vectors: Array, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Some edges' weighted differences, and their first ends' weighted values, a row a vector."""
    backend, (indptr, indices, weights) = layout.backend, layout.matrix
    xp = backend.xp
    draws = np.random.default_rng(0).integers(2**62, size=(2, min(SAMPLE, indices.shape[0])))
    rows = xp.take(layout.position, backend.asarray(draws[0] % layout.n))
    starts = xp.take(indptr, rows)
    lengths = xp.astype(xp.take(indptr, rows + 1) - starts, xp.int64)
    entries = starts + backend.asarray(draws[1]) % lengths
    here, there = (xp.take(vectors, at, axis=0) for at in (rows, xp.take(indices, entries)))
    weight = weights[:1] if backend.is_constant(weights) else xp.take(weights, entries)
    steps = (here - there) * (weight * xp.astype(lengths, xp.float64))[:, None]
    values = here * xp.take(layout.degree, rows)[:, None]
    return to_host(steps).T[:count].astype(np.float32, "C"), to_host(values).T[:count].astype(
        np.float32, "C"
    )


def _least_variation(steps: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A rotation whose rows each have a low Σ w|f(x) − f(y)| / Σ d|f(x)|, the first the lowest.

    That ratio is a mean of the conductances along a sweep. On a grid it picks out the axes.
    """
    rotation = np.eye(len(steps), dtype=np.float32)
    for span in SPANS:
        angles = span * np.pi * (np.arange(ANGLES) / ANGLES - 0.5)
        turns = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
        for a, b in itertools.combinations(range(len(steps)), 2):
            trials = turns @ rotation[[a, b]]
            variation, size = (np.abs(trials @ rows).sum(axis=1) for rows in (steps, values))
            cos, sin = turns[np.argmin(variation / (size + 1e-30))]
            rotation[[a, b]] = np.array([[cos, sin], [-sin, cos]]) @ rotation[[a, b]]
    return rotation


def _coarse_cuts(hierarchy: Hierarchy | None, to_beat: float, least: float) -> Iterator[Array]:
    """The coarsest level's best vertices and sweeps, such as dangling clusters, interpolated."""
    if hierarchy is None or hierarchy.coarsest.n < 2:
        return
    problem = hierarchy.coarsest.on(CPU)
    n, (indptr, indices, entries), mass = problem.n, problem.matrix, problem.mass
    weights = np.zeros((n, n))
    weights[np.repeat(np.arange(n), np.diff(indptr)), indices] = entries

    def ranked(sides: np.ndarray) -> list[tuple[float, np.ndarray]]:
        inside, outside = sides @ mass, ~sides @ mass
        smaller = np.minimum(inside, outside)
        conductances = np.sum(sides @ weights * ~sides, axis=1) / smaller
        conductances[smaller < least * problem.total_mass] = np.inf
        best = np.argsort(conductances)[:COARSE_CUTS]
        return [(conductances[k], sides[k] ^ (inside[k] > outside[k])) for k in best]

    ranks = np.argsort(np.argsort(hierarchy.modes.vectors[:, :COARSE_MODES].T))
    cuts = ranked(np.eye(n, dtype=bool))
    cuts += [ranked(rank < np.arange(1, n)[:, None])[0] for rank in ranks]
    cuts.sort(key=lambda cut: cut[0])
    sides = list({side.tobytes(): side for phi, side in cuts if phi < to_beat}.values())
    if sides := sides[:COARSE_CUTS]:
        columns = np.zeros((n, COARSE_CUTS))
        columns[:, : len(sides)] = np.transpose(sides)
        block = hierarchy.prolong(columns, hierarchy.coarsest.backend.xp.float32)
        yield from (block[:, k] for k in range(len(sides)))
