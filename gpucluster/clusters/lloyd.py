"""Several runs of k-means at once, on points of unit length: k-means++, then Lloyd's iteration.

All shapes are fixed and all state is on the device, so a step is one replay. A centre c is kept as
the column (c, −|c|²/2) and a point p as the row (p, 1). Their product is the *score*, from which
the squared distance is 1 − 2·score.
"""

import numpy as np

from ..backend import (
    Array,
    Backend,
    Column,
    atomic_add,
    block_kernel,
    int64,
    kernel,
    record,
    to_host,
    unrolled,
)

ROUNDS_PER_CHECK, MOST_CHECKS = 5, 6
"""Lloyd's iteration makes so many rounds between two waits for the device, up to so many times."""
LEAST_GAIN = 1e-4
"""A run stops once a round gains less than this share of its spread."""
TOTAL_WEIGHT, LEAST_WEIGHT = 2.0**60, 2.0**20
"""Weights are scaled to this sum, and to at least this each, and are added up as whole numbers."""
CHUNK = 128
"""Points whose odds one thread adds up."""
LANES = 16
"""Columns are padded to a multiple of this, so that the CPU takes them as SIMD vectors."""


class Runs:
    """``count`` runs on weighted points from the host. The weights add up to 1.

    Scores are float32 if ``single``.
    """

    def __init__(
        self, backend: Backend, points: np.ndarray, weights: np.ndarray, count: int, single: bool
    ) -> None:
        self._backend, self._count = backend, count
        dtype = backend.xp.float32 if single else backend.xp.float64
        self._points = backend.asarray(np.column_stack([points, np.ones(len(points))]), dtype)
        self._weights = backend.asarray(np.maximum(weights * TOTAL_WEIGHT, LEAST_WEIGHT))

    def first_rows(self, k: int, rng: np.random.Generator) -> np.ndarray:
        """k rows for each run, by greedy k-means++ (Arthur and Vassilvitskii, 2007).

        Each step draws a few *tries* for each run, and keeps the one that leaves the least spread.
        """
        backend, points, weights = self._backend, self._points, self._weights
        xp, (n, width), tries = backend.xp, points.shape, 2 + int(np.log(k))
        total, chunks = self._count * tries, -(-n // CHUNK)
        draws = rng.random((k + 1, total))
        draws[0] = np.repeat(draws[0, ::tries], tries)  # the first centre has no rival
        chances, running = backend.asarray(draws), backend.full(1, 1, xp.int64)
        centres = backend.zeros((width, _padded(total)), points.dtype)
        scores = backend.zeros((n, _padded(total)), points.dtype)
        distances = backend.empty((2 * total, n), xp.float64)
        odds = backend.empty((total, chunks), xp.float64)
        steps = backend.zeros(total, xp.int64)
        rows, best = (backend.zeros((k + 2, total), xp.int64) for _ in range(2))
        state = weights, steps, best, distances, odds

        def step() -> None:
            _weigh_try(chunks * total, scores, *state)
            _draw_try(total, tries, chances, points, *state, rows, centres)
            _score(n, running, points, centres, scores)

        replay = record(backend, step)
        for _ in range(k + 1):
            replay()
        return np.take_along_axis(to_host(rows)[1:-1], to_host(best)[2:, ::tries], axis=1).T

    def tightest(self, starts: np.ndarray) -> np.ndarray:
        """Lloyd's iteration from each run's k centres, and the centres of the least spread: the
        weighted sum of squared distances to the nearest."""
        backend, points, (count, k, _) = self._backend, self._points, starts.shape
        xp, (n, width) = backend.xp, points.shape
        columns = np.zeros((count, width, _padded(k)))
        columns[:, :-1, :k], columns[:, -1, :k] = starts.mT, -np.vecdot(starts, starts) / 2
        centres = backend.asarray(columns.reshape(count * width, -1), points.dtype)
        scores = backend.empty((count * n, _padded(k)), points.dtype)
        running, labels = backend.full(count, 1, xp.int64), backend.full(count * n, -1, xp.int64)
        sums = backend.zeros(count * k * width, xp.int64)
        explained = backend.empty((count, k), xp.float64)
        spreads = backend.full(count, 4.0, xp.float64)

        def one_round() -> None:
            _score(count * n, running, points, centres, scores)
            _reassign(count * n, k, running, points, self._weights, scores, labels, sums)
            _recentre(count * k, sums, centres, explained)
            _judge(count, explained, spreads, running)

        once = record(backend, one_round)
        replay = record(backend, lambda: [once() for _ in range(ROUNDS_PER_CHECK)])
        for _ in range(MOST_CHECKS):
            replay()
            if not to_host(running).any():
                break
        first = width * int(np.argmin(np.round(to_host(spreads), 6)))
        return to_host(centres[first : first + width - 1, :k]).T.astype(np.float64)


def _padded(columns: int) -> int:
    return -(-columns // LANES) * LANES


@block_kernel
@unrolled
def _score(t: int, c: Column, running: Array, points: Array, centres: Array, out: Array) -> None:
    run = t // int64(points.shape[0])
    if running[run] != 0:
        i, first = t - run * int64(points.shape[0]), run * int64(points.shape[1])
        total = centres[first, c] * points[i, 0]
        for j in range(1, int64(points.shape[1])):
            total += centres[first + j, c] * points[i, j]
        out[t, c] = total


@kernel
def _weigh_try(
    t: int, scores: Array, weights: Array, steps: Array, best: Array, distances: Array, odds: Array
) -> None:
    """A chunk's squared distances to the nearest centre if a try is kept, and their weighted sum.

    Even and odd steps write to different halves of ``distances``.
    """
    total = int64(steps.shape[0])
    chunk, own = t // total, t % total
    old = (steps[own] & 1) * total + best[steps[own], own]
    fresh = (1 - (steps[own] & 1)) * total + own
    spread = 0.0
    for i in range(chunk * CHUNK, min((chunk + 1) * CHUNK, int64(weights.shape[0]))):
        distance = 4.0
        if steps[own] > 0:
            distance = min(max(1.0 - 2.0 * np.float64(scores[i, own]), 0.0), distances[old, i])
        distances[fresh, i] = distance
        spread += weights[i] * distance
    odds[own, chunk] = spread


@kernel
def _draw_try(
    own: int,
    tries: int,
    chances: Array,
    points: Array,
    weights: Array,
    steps: Array,
    best: Array,
    distances: Array,
    odds: Array,
    rows: Array,
    centres: Array,
) -> None:
    """Find the run's best try, and draw a row in proportion to the spread that this leaves it."""
    step, first = steps[own], own - own % tries
    kept = first
    least = 0.0
    for other in range(first, first + tries):
        spread = 0.0
        for q in range(odds.shape[1]):
            spread += odds[other, q]
        if other == first or spread < least:
            kept = other
            least = spread
    left, chunk = least * chances[step, own], int64(0)
    while chunk < odds.shape[1] - 1 and left >= odds[kept, chunk]:
        left -= odds[kept, chunk]
        chunk += 1
    i, fresh = chunk * CHUNK, (1 - (step & 1)) * int64(steps.shape[0]) + kept
    while i < weights.shape[0] - 1 and left >= weights[i] * distances[fresh, i]:
        left -= weights[i] * distances[fresh, i]
        i += 1
    last = int64(points.shape[1]) - 1
    for j in range(last):
        centres[j, own] = points[i, j]
    centres[last, own] = -0.5
    steps[own] = step + 1
    best[step + 1, own] = kept
    rows[step + 1, own] = i


@kernel
def _reassign(
    t: int,
    k: int,
    running: Array,
    points: Array,
    weights: Array,
    scores: Array,
    labels: Array,
    sums: Array,
) -> None:
    """Give a point to its nearest centre. The clusters' weighted sums follow those that change."""
    n, width = int64(points.shape[0]), int64(points.shape[1])
    run = t // n
    if running[run] == 0:
        return
    i, old, fresh = t - run * n, labels[t], max(labels[t], int64(0))
    most = scores[t, fresh]
    for c in range(k):
        if scores[t, c] > most:
            fresh = int64(c)
            most = scores[t, c]
    if fresh != old:
        labels[t] = fresh
        for j in range(width):
            term = int64(weights[i] * points[i, j])
            atomic_add(sums, (run * k + fresh) * width + j, term)
            if old >= 0:
                atomic_add(sums, (run * k + old) * width + j, -term)


@kernel
def _recentre(t: int, sums: Array, centres: Array, explained: Array) -> None:
    """Move a centre to its cluster's mean, unless that is empty, and say how much of the points'
    squared length it explains."""
    run, c = t // int64(explained.shape[1]), t % int64(explained.shape[1])
    width = int64(centres.shape[0]) // int64(explained.shape[0])
    held = np.float64(sums[(t + 1) * width - 1])
    square = 0.0
    if held > 0:
        for j in range(width - 1):
            mean = np.float64(sums[t * width + j]) / held
            centres[run * width + j, c] = mean
            square += mean * mean
        centres[(run + 1) * width - 1, c] = -square / 2
    explained[run, c] = square * held / TOTAL_WEIGHT


@kernel
def _judge(run: int, explained: Array, spreads: Array, running: Array) -> None:
    spread = 1.0
    for c in range(explained.shape[1]):
        spread -= explained[run, c]
    if spreads[run] - spread <= LEAST_GAIN * spread + 1e-12:
        running[run] = 0
    spreads[run] = spread
