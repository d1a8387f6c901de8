"""Approximate nearest neighbours from an inverted file, checked against exact ones on a sample.

k-means divides the points into √n cells, and each point is compared with the members of the few
cells whose centres are nearest (Jégou, Douze and Schmid, 2011). Every point is also a query, so all
that probe one cell are compared with it in one matrix product. That is several times as fast as an
index that answers one query at a time, and it repeats exactly on any number of threads.
"""

import math

import numpy as np

from ..backend import Array, concurrently, host_loop, int64, report
from .neighbours import DISTANCE_TIE, Table, brute_force_search, insert, median_point, nearest_of

RECALL, SAMPLE = 0.95, 512
"""At least this share of the true neighbours of a sample of points must be found."""
MARGIN = 0.01
"""The search aims this much higher, since the sample errs."""
MAX_PAIR_SHARE = 0.5
"""Comparing more than this share of all pairs is no quicker than the exact search."""
LLOYD_STEPS, TRAINING_POINTS = 5, 40
"""k-means takes this many steps, on this many points for each cell."""
TILE = 2**19
"""The most products in one task."""


def inverted_file_search(points: np.ndarray, k: int) -> tuple[Table, float] | None:
    """Neighbours and the share of them that is right, or None where exact search is the better."""
    n, shuffled = len(points), np.random.default_rng(0).permutation(len(points))
    report("Indexing the points")
    sample = shuffled[-SAMPLE:]
    truth = brute_force_search(points, sample, k)
    single = np.subtract(points, median_point(points), out=np.empty(points.shape, np.float32))
    centres, shares = _kmeans(single[shuffled[: TRAINING_POINTS * math.isqrt(n)]], math.isqrt(n))

    # How far down its list of cells each sampled point must go to meet each true neighbour.
    ranks = np.argsort(np.argsort(_distances(single[sample], centres), axis=1), axis=1)
    homes = _nearest_cells(single[truth.indices.ravel()], centres, 1).reshape(-1, k)
    depth = np.quantile(np.take_along_axis(ranks, homes, axis=1), RECALL + MARGIN, method="higher")
    if np.mean((ranks <= depth) @ shares) > MAX_PAIR_SHARE:
        return None

    candidates = _scan(single, _nearest_cells(single, centres, int(depth) + 1), len(centres), k)
    table = nearest_of(points, np.arange(n), candidates, k)
    if len(short := np.flatnonzero(table.indices[:, -1] < 0)):  # their cells hold too few points
        table.indices[short], table.squares[short] = brute_force_search(points, short, k)
    recall = float(np.mean(table.squares[sample] <= truth.squares[:, -1:] * (1 + DISTANCE_TIE)))
    # It falls short where float32 cannot tell near points apart.
    return (table, recall) if recall >= RECALL else None


def _distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """½|x − c|² − ½|x|², which ranks the centres c by their distance from each point x."""
    return np.vecdot(centres, centres) / 2 - points @ centres.T


def _nearest_cells(points: np.ndarray, centres: np.ndarray, count: int) -> np.ndarray:
    """Each point's ``count`` nearest centres, the nearest first."""
    height = TILE // len(centres) + 1

    def rank(start: int) -> np.ndarray:
        distances = _distances(points[start : start + height], centres)
        nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
        order = np.argsort(np.take_along_axis(distances, nearest, axis=1), axis=1)
        return np.take_along_axis(nearest, order, axis=1).astype(np.min_scalar_type(len(centres)))

    return np.concatenate(concurrently(rank, range(0, len(points), height)))


def _kmeans(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Lloyd's centres, started at the first points, and each one's share of the points."""
    from scipy.sparse import csr_array

    centres, n = points[:count], len(points)
    for _ in range(LLOYD_STEPS):
        cells = np.unique(_nearest_cells(points, centres, 1)[:, 0], return_inverse=True)[1]
        sizes = np.bincount(cells)
        centres = csr_array((1 / sizes.astype(np.float32)[cells], (cells, np.arange(n)))) @ points
    return centres, sizes / n


def _scan(points: np.ndarray, probes: np.ndarray, n_cells: int, k: int) -> np.ndarray:
    """Each point's k nearest, by float32 products, among the members of the cells it probes."""
    n, members = len(points), _grouped(probes[:, 0], n_cells)
    cells, norms = [points[rows] for rows in members], np.vecdot(points, points)
    indices, scores = np.full((n, k), -1), np.full((n, k), math.inf)

    def compare(task: tuple[int, np.ndarray]) -> None:
        cell, queries = task
        products = points[queries] @ cells[cell].T
        _keep_best(queries, members[cell], norms[members[cell]], products, indices, scores)

    # In one round a point probes one cell, so no two tasks write to the same row.
    for done, probed in enumerate(probes.T):
        report("Finding neighbours", done / probes.shape[1])
        tasks = [
            (cell, piece)
            for cell, queries in enumerate(_grouped(probed, n_cells))
            if (size := len(queries) * len(members[cell]))
            for piece in np.array_split(queries, -(-size // TILE))
        ]
        concurrently(compare, tasks)
    return indices


def _grouped(cells: np.ndarray, n_cells: int) -> list[np.ndarray]:
    """The positions that hold each cell."""
    ends = np.cumsum(np.bincount(cells, minlength=n_cells))
    return np.split(np.argsort(cells, stable=True), ends[:-1])


@host_loop
def _keep_best(
    queries: Array, members: Array, norms: Array, products: Array, indices: Array, scores: Array
) -> None:
    """Keep for each query x the members y with the least |y|² − 2x·y, which is |x − y|² − |x|²."""
    last = int64(scores.shape[1]) - 1
    for row in range(int64(queries.shape[0])):
        i = queries[row]
        limit = scores[i, last]
        for c in range(int64(members.shape[0])):
            score = np.float64(norms[c]) - 2.0 * np.float64(products[row, c])
            if score < limit and members[c] != i:
                insert(score, members[c], 0.0, i, indices, scores)
                limit = scores[i, last]
