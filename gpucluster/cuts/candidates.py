"""Further cuts to start refinement from. The second eigenvector's is often not the best one."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ..backend import CPU, Array, int64, kernel, read_ahead
from ..graph.layout import Layout
from ..graph.totals import add_up
from ..spectral.hierarchy import Hierarchy
from ..spectral.problem import Problem
from ..spectral.solve import Solution
from .balance import Balance
from .mixtures import best_mixtures
from .refinement.split import Bounds

BINS = 256
"""A rough sweep tries this many thresholds, which needs no sort. Refinement does the rest."""
SWEEP_ALL = 30_000
"""On more vertices than this, the later eigenvectors are swept on the coarsest level only."""
UNMIXED = 0.98
"""A mixture with this much of one eigenvector stands in for it. Others may well cut worse."""
COARSE_WITHIN = 1.5
"""Coarse cuts that are worse than the best by more than this factor are dropped."""
COARSE_MODES, COARSE_CUTS = 12, 4
"""How many of the coarsest level's eigenvectors are swept, and how many of its cuts are kept."""
DANGLING = 0.01
"""A cluster with under this share of the volume says little about the rest of the graph."""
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
    def dangling(self) -> bool:
        return self.share < DANGLING

    @property
    def side(self) -> Array:
        return self.place <= self.last


def candidates(
    layout: Layout, solution: Solution, balance: Balance, to_beat: float
) -> list[Candidate]:
    """Rough sweeps of the vectors that may lead to a conductance under ``to_beat``."""
    bounds = balance.within(layout)
    least = bounds.low / balance.total if balance.share else 0.0
    scores = itertools.chain(
        _vectors(layout, solution, to_beat),
        _coarse_scores(solution.hierarchy, to_beat, least - COARSE_SLACK),
    )
    swept = partial(_rough_sweep, layout, bounds=bounds, by_vertices=balance.by_vertices)
    return layout.backend.each(swept, scores, layout.n)


def _rough_sweep(layout: Layout, scores: Array, bounds: Bounds, by_vertices: bool) -> Candidate:
    """The best of some evenly spaced thresholds, which is all that Cheeger's proof asks for."""
    xp = layout.backend.xp
    shifted = scores - xp.min(scores)
    shifted *= (BINS - 0.5) / (xp.max(shifted) + 1e-30)
    bins = xp.astype(shifted, xp.uint8)
    changes = layout.backend.empty(layout.n, xp.float64)
    _change_past_bin(layout.n, *layout.matrix, bins, changes)
    count, volume, change = add_up(bins, BINS, layout.degree, changes)
    smaller = np.minimum(*_either_side(volume))
    load = (count if by_vertices else volume).cumsum()[:-1]
    excess = np.abs(load - load.clip(*bounds))
    allowed = (smaller > 0) & (excess <= min(excess.min(), SLACK * load[-1]))
    conductance = np.where(allowed, np.abs(change.cumsum()[:-1]), np.inf) / (smaller + ~allowed)
    last = int(np.argmin(conductance))
    return Candidate(float(conductance[last]), float(smaller[last] / volume.sum()), bins, last)


@kernel
def _change_past_bin(
    i: int, indptr: Array, indices: Array, weights: Array, bins: Array, out: Array
) -> None:
    """What a vertex adds to the cuts that lie past its bin."""
    own = int64(bins[i])
    change = 0.0
    read_ahead(indices, weights, indptr[i])
    for p in range(indptr[i], indptr[i + 1]):
        change += weights[p] * max(min(int64(bins[indices[p]]) - own, 1), -1)
    out[i] = change


def _vectors(layout: Layout, solution: Solution, to_beat: float) -> Iterator[Array]:
    """Within a repeated eigenvalue, the mixtures that cut best; then the later eigenvectors."""
    block = solution.block
    mixtures, mixed = best_mixtures(layout, block)
    later = layout.n <= SWEEP_ALL or solution.hierarchy is None
    for k in np.flatnonzero(block.values / 2 < to_beat):
        if k in mixed or (later and k > 0):
            yield block.vectors @ layout.backend.asarray(mixtures[k], block.vectors.dtype)
        if later and k > 0 and np.abs(mixtures[:, k]).max() < UNMIXED:
            yield block.vectors[:, int(k)]


def _coarse_scores(hierarchy: Hierarchy | None, to_beat: float, least: float) -> Iterator[Array]:
    """The coarsest level's best sweeps, interpolated to the graph."""
    if hierarchy is None or hierarchy.coarsest.n < 2:
        return
    problem = hierarchy.coarsest.on(CPU)
    cuts = list(_coarse_cuts(problem, hierarchy.modes.vectors[:, :COARSE_MODES], least))
    # Merging makes every cut ragged, so the second eigenvector's own is the fair one to beat.
    to_beat = min(max(to_beat, 0.9 * cuts[0][0]), COARSE_WITHIN * min(phi for phi, _ in cuts))
    cuts.sort(key=lambda cut: cut[0])
    sides = list({side.tobytes(): side for phi, side in cuts if phi < to_beat}.values())
    if sides:
        yield from _interpolated(hierarchy, sides[:COARSE_CUTS])


def dangling_clusters(layout: Layout, hierarchy: Hierarchy | None, to_beat: float) -> Array | None:
    """One side made of all the small, well-separated coarse vertices. A flow then picks from it."""
    if hierarchy is None:
        return None
    problem = hierarchy.coarsest.on(CPU)
    leak, share = problem.leak, problem.mass / problem.total_mass
    chosen = (leak < to_beat) & (share < DANGLING)
    if chosen.any():  # eliminations make a stretch of a thin graph seem to leak less than one edge
        chosen &= layout.lightest / problem.mass < to_beat
    order = np.lexsort((problem.keys, leak.astype(np.float32)))
    chosen[order] &= np.cumsum((share * chosen)[order]) < 5 * DANGLING
    return _interpolated(hierarchy, [chosen])[0] > 0.49 if chosen.any() else None


def _interpolated(hierarchy: Hierarchy, sides: list[np.ndarray]) -> list[Array]:
    columns = np.zeros((hierarchy.coarsest.n, COARSE_CUTS))  # a width that the solver compiled
    columns[:, : len(sides)] = np.transpose(sides)
    block = hierarchy.prolong(columns, hierarchy.coarsest.backend.xp.float32)
    return [block[:, k] for k in range(len(sides))]


def _coarse_cuts(
    problem: Problem, vectors: np.ndarray, least: float
) -> Iterator[tuple[float, np.ndarray]]:
    """Each vector's best sweep with at least this share of the mass, and its smaller side."""
    (indptr, indices, weights), mass = problem.matrix, problem.mass
    n, rows = problem.n, np.repeat(np.arange(problem.n), np.diff(indptr))
    for order in np.argsort(vectors.T):
        rank = np.argsort(order)
        change = np.bincount(rank[rows], weights * np.sign(rank[indices] - rank[rows]), n)
        inside, outside = _either_side(mass[order])
        smaller = np.minimum(inside, outside)
        profile = np.abs(change.cumsum()[:-1]) / smaller
        profile[smaller < least * problem.total_mass] = np.inf
        last = np.argmin(profile)
        yield profile[last], (rank <= last) ^ (inside[last] > outside[last])


def _either_side(volumes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return volumes.cumsum()[:-1], volumes[::-1].cumsum()[-2::-1]
