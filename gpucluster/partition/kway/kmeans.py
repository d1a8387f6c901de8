"""k-means on a sample of an embedding's rows, and the assignment of all rows to its centres."""

from dataclasses import dataclass

import numpy as np

from ...backend import Array, backend_of, int64, kernel, to_host

SAMPLE, SAMPLE_PER_CLUSTER = 2_000, 40
"""Rows that the centres are fitted to: this many, or as many a cluster if that is more."""
ROUNDS = 30
SETTLED = 1e-4
"""Lloyd's iteration stops once a round gains less than this share of the spread."""
SCORES_AT_ONCE = 2**22
"""Bounds the memory of an assignment."""


@dataclass(frozen=True, eq=False)
class Sample:
    rows: np.ndarray
    points: np.ndarray
    """Of unit length."""
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Centres:
    points: np.ndarray
    anchors: np.ndarray
    """A distinct row near each centre. It stays in that cluster, so that none is empty."""
    spread: float
    """The weighted sum of squared distances to the nearest centre."""


def draw_sample(vectors: Array, mass: Array, keys: Array, k: int) -> Sample:
    """Rows by priority sampling on their leverage, of which a small cluster has as much as a large.

    The weights undo that bias (Duffield, Lund and Thorup, 2007).
    """
    xp, n = backend_of(mass).xp, mass.shape[0]
    size = max(SAMPLE, SAMPLE_PER_CLUSTER * k)
    leverage = mass * xp.astype(xp.vecdot(vectors, vectors), xp.float64)
    priority = leverage * (2.0**64 / (xp.astype(keys, xp.float64) + 1))
    bar = float(xp.sort(priority, stable=False)[n - size - 1]) if n > size else -1.0
    rows = xp.nonzero(priority > bar)[0]
    rows = xp.take(rows, xp.argsort(xp.take(keys, rows)))
    points, mass, leverage = (to_host(xp.take(a, rows, axis=0)) for a in (vectors, mass, leverage))
    points = points.astype(np.float64)
    points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-300
    weights = mass * np.maximum(1, bar / (leverage + 1e-300))
    return Sample(to_host(rows), points, weights / weights.sum())


def fit(sample: Sample, k: int, start: int, seed: int) -> Centres:
    """Lloyd's iteration. Start 0 is from the most independent rows, the others are random."""
    points, weights = sample.points, sample.weights
    if start == 0 and k <= points.shape[1]:
        centres = points[_independent_rows(points, k)]
    else:
        centres = points[_spread_rows(sample, k, np.random.default_rng([seed % 2**64, start]))]
    spread, everyone = np.inf, np.arange(len(points))
    for _ in range(ROUNDS):
        nearness = points @ centres.T - np.sum(centres**2, axis=1) / 2
        nearest = np.argmax(nearness, axis=1)
        previous, spread = spread, float(1 - 2 * weights @ nearness[everyone, nearest])
        if previous - spread <= SETTLED * spread + 1e-12:
            break
        shares = np.zeros((k, len(points)))
        shares[nearest, everyone] = weights
        held = shares.sum(axis=1, keepdims=True)
        centres = np.where(held > 0, shares @ points / (held + 1e-300), centres)
    anchors = np.empty(k, np.int64)
    for c in range(k):
        anchors[c] = np.argmax(np.round(nearness[:, c], 9))
        nearness[anchors[c]] = -np.inf
    return Centres(centres, sample.rows[anchors], spread)


def _independent_rows(points: np.ndarray, k: int) -> list[int]:
    """Each row is the furthest from the span of those before it, as in a pivoted QR."""
    left, basis, rows = np.ones(len(points)), np.zeros((k, points.shape[1])), []
    for c in range(k):
        rows.append(int(np.argmax(np.round(left, 9))))
        basis[c] = points[rows[-1]] - basis.T @ (basis @ points[rows[-1]])
        basis[c] /= np.linalg.norm(basis[c]) + 1e-300
        left -= (points @ basis[c]) ** 2
    return rows


def _spread_rows(sample: Sample, k: int, rng: np.random.Generator) -> list[int]:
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


@kernel
def _set_anchors(c: int, anchors: Array, labels: Array) -> None:
    labels[int64(anchors[c])] = c


def assign(vectors: Array, centres: Centres, dtype: object) -> Array:
    """The centre that is nearest to the direction of each row."""
    backend, k = backend_of(vectors), len(centres.points)
    xp, n, step = backend.xp, vectors.shape[0], max(1, SCORES_AT_ONCE // k)
    points = backend.asarray(centres.points, vectors.dtype)
    halves = xp.vecdot(points, points) / 2

    def nearest(rows: Array) -> Array:
        lengths = xp.sqrt(xp.vecdot(rows, rows))
        return xp.argmax(rows @ points.T - lengths[:, None] * halves, axis=1)

    parts = [nearest(vectors[first : min(first + step, n), :]) for first in range(0, n, step)]
    labels = xp.astype(xp.concat(parts), dtype)
    _set_anchors(k, backend.asarray(centres.anchors), labels)
    return labels
