"""k-means on a sample of an embedding's rows, and the assignment of all rows to its centres."""

from dataclasses import dataclass, replace

import numpy as np

from ..backend import Array, concurrently, int64, kernel, to_host
from ..multilevel import Partition
from .embedding import Embedding

SAMPLE, SAMPLE_PER_CLUSTER, LARGE_SAMPLE = 2_000, 40, 20_000
"""Rows that the centres are fitted to: the fewest, so many for each cluster, and the most."""
STARTS, BUDGET = 8, 2e8
"""Runs of k-means, or fewer if a round of each would take more multiplications than this."""
MOST_LLOYD_ROUNDS = 30
LEAST_LLOYD_GAIN = 1e-4
"""Lloyd's iteration stops once a round gains less than this share of the spread."""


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


def kmeans(embedding: Embedding, k: int) -> Partition:
    """k clusters of the directions of the k leading eigenvectors' rows (Ng, Jordan and Weiss,
    2001), weighted by degree. It is the tightest of several runs."""
    walk, (sample, lengths) = embedding.walk, draw_sample(embedding, k)
    sample = replace(sample, points=_directions(sample.points))
    starts = range(min(max(int(BUDGET / (sample.points.size * k)), 1), STARTS))

    def fit(start: int) -> Centres:
        return _lloyd(sample, _first_centres(sample, k, start, walk.seed))

    runs = concurrently(fit, starts, len(sample.points) * k)
    best = min(runs, key=lambda run: round(run.spread, 6))
    labels = best_columns(embedding, best.points, np.vecdot(best.points, best.points) / 2, lengths)
    _pin(k, walk.backend.asarray(best.anchors), labels)
    return Partition(walk.level, labels, k)


def _directions(points: np.ndarray) -> np.ndarray:
    """The rows scaled to unit length."""
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    return points / np.where(lengths > 0, lengths, 1.0)


def draw_sample(embedding: Embedding, count: int) -> tuple[Sample, Array]:
    """Some rows of the ``count`` leading eigenvectors, and the lengths of all.

    Rows are drawn by priority sampling on their leverage, of which a small cluster has as much as a
    large one. The weights undo that bias (Duffield, Lund and Thorup, 2007).
    """
    problem, backend = embedding.walk.walk, embedding.walk.backend
    xp, n, keys, width = backend.xp, problem.n, problem.keys, min(count, len(embedding.values))
    size = max(SAMPLE, min(SAMPLE_PER_CLUSTER * count, LARGE_SAMPLE), 4 * count)
    lengths = backend.empty(n, xp.float64)
    _row_lengths(n, embedding.vectors, width, lengths)
    leverage = problem.mass * lengths * lengths + 1e-300
    priority = leverage * (2.0**64 / (xp.astype(keys, xp.float64) + 1))
    bar = float(xp.sort(priority, stable=False)[n - size - 1]) if n > size else 0.0
    rows = xp.nonzero(priority > bar)[0]
    points, mass, leverage = (
        to_host(xp.take(a, rows, axis=0)) for a in (embedding.vectors, problem.mass, leverage)
    )
    weights = mass / leverage * np.maximum(leverage, bar)
    points = points[:, :width].astype(np.float64)
    return Sample(to_host(rows), points, weights / weights.sum()), lengths


@kernel
def _row_lengths(i: int, vectors: Array, width: int, out: Array) -> None:
    total = 0.0
    for c in range(width):
        total += vectors[i, c] * vectors[i, c]
    out[i] = total**0.5


def best_columns(
    embedding: Embedding, forms: np.ndarray, offsets: np.ndarray, lengths: Array
) -> Array:
    """``argmax(vectors[:, :width] @ forms.T - lengths[:, None] * offsets, axis=1)``, in one order
    of summation on every backend."""
    backend, vectors = embedding.walk.backend, embedding.vectors
    labels = backend.empty(embedding.walk.n, embedding.walk.level.matrix.indices.dtype)
    terms = backend.asarray(np.ascontiguousarray(forms), vectors.dtype), backend.asarray(offsets)
    _best_column(labels.shape[0], vectors, *terms, lengths, labels)
    return labels


@kernel
def _best_column(
    i: int, vectors: Array, forms: Array, offsets: Array, lengths: Array, out: Array
) -> None:
    best = int64(0)
    most = 0.0
    for label in range(forms.shape[0]):
        score = -offsets[label] * lengths[i]
        for c in range(forms.shape[1]):
            score += vectors[i, c] * forms[label, c]
        if label == 0 or score > most:
            best = int64(label)
            most = score
    out[i] = best


@kernel
def _pin(label: int, anchors: Array, labels: Array) -> None:
    labels[anchors[label]] = label


def _first_centres(sample: Sample, k: int, start: int, seed: int) -> np.ndarray:
    if start == 0 and k <= sample.points.shape[1]:
        return sample.points[independent_rows(sample.points, k)]
    return sample.points[_kmeans_plus_plus(sample, k, np.random.default_rng([seed % 2**64, start]))]


def _lloyd(sample: Sample, centres: np.ndarray) -> Centres:
    from scipy.sparse import csc_array

    points, weights, k = sample.points, sample.weights, len(centres)
    spread, columns = np.inf, np.arange(len(points) + 1)
    for _ in range(MOST_LLOYD_ROUNDS):
        nearest = _nearest(points, centres)
        held = np.bincount(nearest, weights, k)[:, None]
        sums = csc_array((weights, nearest, columns), (k, len(points))) @ points
        centres = np.divide(sums, held, out=centres, where=held > 0)
        previous, spread = spread, float(1 - np.sum(sums * centres))
        if previous - spread <= LEAST_LLOYD_GAIN * spread + 1e-12:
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


def _kmeans_plus_plus(sample: Sample, k: int, rng: np.random.Generator) -> list[int]:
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


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.argmax(points @ centres.T - np.vecdot(centres, centres) / 2, axis=1)
