"""k-means on a sample of an embedding's rows, and the assignment of all rows to its centres."""

from dataclasses import dataclass

import numpy as np

from ..backend import Array, int64, kernel, to_host
from ..multilevel import Partition
from .embedding import Embedding
from .lloyd import Runs

SAMPLE, SAMPLE_PER_CLUSTER, LARGE_SAMPLE = 2_000, 40, 20_000
"""Rows that the centres are fitted to: the fewest, so many for each cluster, and the most."""
STARTS, BUDGET = 8, 2e8
"""Runs of k-means, or fewer if a round of each would take more multiplications than this."""


@dataclass(frozen=True, eq=False)
class Sample:
    rows: np.ndarray
    points: np.ndarray
    weights: np.ndarray


def kmeans(embedding: Embedding, k: int) -> Partition:
    """k clusters of the directions of the k leading eigenvectors' rows (Ng, Jordan and Weiss,
    2001), weighted by degree. It is the tightest of several runs."""
    walk, (sample, lengths) = embedding.walk, draw_sample(embedding, k)
    points = _directions(sample.points)
    count = min(max(int(BUDGET / (points.size * k)), 1), STARTS)
    single = embedding.vectors.dtype == walk.backend.xp.float32
    runs = Runs(walk.device, points, sample.weights, count, single)
    rows = runs.first_rows(k, np.random.default_rng(walk.seed % 2**64))
    if k <= points.shape[1]:
        rows[0] = independent_rows(points, k)
    centres = runs.tightest(points[rows])
    labels = best_columns(embedding, centres, np.vecdot(centres, centres) / 2, lengths)
    _pin(k, walk.backend.asarray(sample.rows[_anchors(points, centres)]), labels)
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


def _anchors(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """A distinct point for each cluster, which is put in it so that none is empty: its most
    central, or else an outlying point of another."""
    nearest = np.argmax(points @ centres.T - np.vecdot(centres, centres) / 2, axis=1)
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
