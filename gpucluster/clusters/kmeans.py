"""k-means on a sample of an embedding's rows, and the assignment of all rows to its centres."""

from dataclasses import dataclass

import numpy as np

from ..backend import Array, backend_of, concurrently, to_host
from .fragments import set_labels

SAMPLE, SAMPLE_PER_CLUSTER, LARGE_SAMPLE = 2_000, 40, 20_000
"""Rows that the centres are fitted to: the fewest, so many for each cluster, and the most."""
STARTS, BUDGET = 8, 2e8
"""Runs of k-means, or fewer if a round of each would take more multiplications than this."""
ROUNDS = 30
CROWD = 10
"""From this many rows for each cluster, one with a single row is an accident."""
SETTLED = 1e-4
"""Lloyd's iteration stops once a round gains less than this share of the spread."""
SCORES_AT_ONCE = 2**22
"""Bounds the memory of an assignment."""


@dataclass(frozen=True, eq=False)
class Sample:
    rows: np.ndarray
    points: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Centres:
    points: np.ndarray
    anchors: np.ndarray
    """A distinct row near each centre. It is put in that cluster, so that none is empty."""
    spread: float
    """The weighted sum of squared distances to the nearest centre."""


def directions(vectors: Array) -> tuple[Array, Array]:
    """The rows scaled to unit length, and their squared lengths before."""
    xp = backend_of(vectors).xp
    squares = xp.sum(vectors * vectors, axis=1)
    points = vectors / xp.sqrt(xp.where(squares > 0, squares, 1.0))[:, None]
    return points, xp.astype(squares, xp.float64)


def draw_sample(points: Array, squares: Array, mass: Array, keys: Array, k: int) -> Sample:
    """Rows by priority sampling on their leverage, of which a small cluster has as much as a large.

    The weights undo that bias (Duffield, Lund and Thorup, 2007).
    """
    xp, n = backend_of(mass).xp, mass.shape[0]
    size = max(SAMPLE, min(SAMPLE_PER_CLUSTER * k, LARGE_SAMPLE), 4 * k)
    leverage = mass * squares + 1e-300
    priority = leverage * (2.0**64 / (xp.astype(keys, xp.float64) + 1))
    bar = float(xp.sort(priority, stable=False)[n - size - 1]) if n > size else 0.0
    rows = xp.nonzero(priority > bar)[0]
    rows = xp.take(rows, xp.argsort(xp.take(keys, rows)))
    points, mass, leverage = (to_host(xp.take(a, rows, axis=0)) for a in (points, mass, leverage))
    weights = mass / leverage * np.maximum(leverage, bar)
    return Sample(to_host(rows), points.astype(np.float64), weights / weights.sum())


def fit_centres(sample: Sample, k: int, seed: int) -> list[Centres]:
    """The distinct outcomes of several runs, the tightest first."""
    starts = range(min(max(int(BUDGET / (sample.points.size * k)), 1), STARTS))

    def fit(start: int) -> Centres:
        return _lloyd(sample, _first_centres(sample, k, start, seed))

    runs = concurrently(fit, starts, len(sample.points) * k)
    by_spread = {round(run.spread, 6): run for run in reversed(runs)}
    return [by_spread[spread] for spread in sorted(by_spread)]


def _first_centres(sample: Sample, k: int, start: int, seed: int) -> np.ndarray:
    if start == 0 and k <= sample.points.shape[1]:
        return sample.points[independent_rows(sample.points, k)]
    return sample.points[spread_rows(sample, k, np.random.default_rng([seed % 2**64, start]))]


def _lloyd(sample: Sample, centres: np.ndarray) -> Centres:
    from scipy.sparse import csc_array

    points, weights, k = sample.points, sample.weights, len(centres)
    spread, columns = np.inf, np.arange(len(points) + 1)
    for turn in range(ROUNDS):
        nearest = _nearest(points, centres)
        held = np.bincount(nearest, weights, k)[:, None]
        sums = csc_array((weights, nearest, columns), (k, len(points))) @ points
        centres = np.divide(sums, held, out=centres, where=held > 0)
        previous, spread = spread, float(1 - np.sum(sums * centres))
        idle = np.flatnonzero(np.bincount(nearest, minlength=k) <= 1)
        if len(idle) and len(points) >= CROWD * k and turn < ROUNDS // 2:
            # A centre that sits on one outlier is better spent on splitting a loose cluster.
            loosest = np.argsort(np.sum(sums * centres, axis=1) - held[:, 0], stable=True)
            centres[idle] = points[np.argmax(nearest == loosest[: len(idle), None], axis=1)]
            spread = np.inf
        elif previous - spread <= SETTLED * spread + 1e-12:
            break
    return Centres(centres, sample.rows[_anchors(points, centres)], spread)


def _anchors(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each cluster's most central point, or for an empty one an outlying point of another."""
    nearest = _nearest(points, centres)
    order = np.argsort(np.round(np.sum((points - centres[nearest]) ** 2, axis=1), 9), stable=True)
    filled, first = np.unique(nearest[order], return_index=True)
    anchors = np.full(len(centres), -1)
    anchors[filled] = order[first]
    anchors[anchors < 0] = np.delete(order, first)[::-1][: len(centres) - len(filled)]
    return anchors


def independent_rows(points: np.ndarray, k: int) -> list[int]:
    """Each row is the furthest from the span of those before it, as in a pivoted QR."""
    left, basis, rows = np.vecdot(points, points), np.zeros((k, points.shape[1])), []
    for c in range(k):
        rows.append(int(np.argmax(left >= left.max() - 1e-6 * abs(left.max()))))
        basis[c] = points[rows[-1]] - basis.T @ (basis @ points[rows[-1]])
        basis[c] /= np.linalg.norm(basis[c]) + 1e-300
        left -= (points @ basis[c]) ** 2
    return rows


def spread_rows(sample: Sample, k: int, rng: np.random.Generator) -> list[int]:
    """Greedy k-means++ (Arthur and Vassilvitskii, 2007)."""
    distance, rows = np.full(len(sample.points), 4.0), []
    for c in range(k):
        odds = np.cumsum(sample.weights * distance)
        tries = np.searchsorted(odds, odds[-1] * rng.random(2 + int(np.log(k)) if c else 1))
        after = np.clip(2 - 2 * sample.points[tries] @ sample.points.T, 0, distance)
        best = np.argmin(after @ sample.weights)
        rows.append(int(tries[best]))
        distance = after[best]
    return rows


def _nearest(points: Array, centres: Array) -> Array:
    xp, n = backend_of(points).xp, points.shape[0]
    halves, step = xp.vecdot(centres, centres) / 2, max(1, SCORES_AT_ONCE // centres.shape[0])
    pieces = (points[first : min(first + step, n), :] for first in range(0, n, step))
    return xp.concat([xp.argmax(piece @ centres.T - halves, axis=1) for piece in pieces])


def assign(points: Array, centres: Centres, dtype: object) -> Array:
    """The cluster of each point."""
    backend = backend_of(points)
    nearest = _nearest(points, backend.asarray(centres.points, points.dtype))
    labels = backend.xp.astype(nearest, dtype)
    k = len(centres.anchors)
    set_labels(k, backend.asarray(centres.anchors), backend.arange(k, dtype), labels)
    return labels
