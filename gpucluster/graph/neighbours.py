"""Each point's nearest neighbours: exactly, by a k-d tree or by brute force.

Each search only proposes candidates. One rule, :func:`_insert_candidate`, measures them and breaks
ties, so the searches agree with each other, on any backend.
"""

import math
from typing import NamedTuple

import numpy as np

from ..backend import (
    CPU,
    Array,
    backend_of,
    concurrently,
    helper,
    int64,
    kernel,
    report,
)

DISTANCE_TIE = 1e-12
"""Squared distances this close are equal, whatever a backend's rounding; the lower row wins."""
TREE_POINTS = 100
"""A tree beats brute force once there are this many points for each of the 2^d orthants."""
TREE_ALWAYS = 20_000
"""Up to this many coordinates the tree is used in any dimension, which spares compiling."""
CPU_TILE, GPU_TILE = (256, 1024), (2**17, 1024)
"""Queries and candidates in a block of products. It should fit a core's cache, or fill a GPU."""


class Table(NamedTuple):
    """A row of neighbours for each query, nearest first. -1 pads a row."""

    indices: Array
    squares: Array
    """The squared distances."""


def suits_tree(n: int, dimension: int) -> bool:
    return n * dimension <= TREE_ALWAYS or dimension <= max(4, math.log2(n / TREE_POINTS))


@helper
def _insert_candidate(
    points: Array, i: int, j: int, row: int, indices: Array, squares: Array
) -> None:
    """Put point j in its place among the neighbours of point i, which are kept in ``row``."""
    square = 0.0
    for c in range(int64(points.shape[1])):
        step = points[i, c] - points[j, c]
        square += step * step
    insert(square, j, DISTANCE_TIE, row, indices, squares)


@helper
def insert(square: float, j: int, tie: float, row: int, indices: Array, squares: Array) -> None:
    """One step of an insertion sort. Of values within the share ``tie``, the lower j goes first."""
    k = int64(indices.shape[1])
    slot = k
    while slot > 0:
        rival = squares[row, slot - 1]
        if square > rival * (1 + tie) or (
            square >= rival * (1 - tie) and j > indices[row, slot - 1]
        ):
            break
        if slot < k:
            indices[row, slot] = indices[row, slot - 1]
            squares[row, slot] = rival
        slot -= 1
    if slot < k:
        indices[row, slot] = j
        squares[row, slot] = square


@kernel
def _keep_nearest(
    row: int, points: Array, queries: Array, candidates: Array, indices: Array, squares: Array
) -> None:
    for c in range(int64(candidates.shape[1])):
        j = candidates[row, c]
        if j >= 0 and j != queries[row]:
            _insert_candidate(points, queries[row], j, row, indices, squares)


def nearest_of(points: Array, queries: Array, candidates: Array, k: int) -> Table:
    """The k nearest among each query's distinct candidates, leaving out the query itself."""
    table = _empty_table(queries, k)
    _keep_nearest(queries.shape[0], points, queries, candidates, *table)
    return table


def _empty_table(queries: Array, k: int) -> Table:
    backend, shape = backend_of(queries), (queries.shape[0], k)
    xp = backend.xp
    return Table(backend.full(shape, -1, xp.int64), backend.full(shape, math.inf, xp.float64))


def kd_tree_search(points: np.ndarray, k: int) -> Table:
    """Exact neighbours from SciPy's k-d tree."""
    from scipy.spatial import KDTree

    n = len(points)
    tree = KDTree(points, balanced_tree=False)
    # In the tree's own order, each query finds in the cache what the last one read.
    pending, width = tree.indices.astype(np.int64), k + 2
    table = _empty_table(pending, k)

    def query(queries: np.ndarray) -> np.ndarray:
        """Fill in these rows, and return those that may tie with a point not yet seen."""
        distances, candidates = map(np.asarray, tree.query(points[queries], min(width, n)))
        found = nearest_of(points, queries, candidates, k)
        table.indices[queries], table.squares[queries] = found
        tied = distances[:, -1] ** 2 <= found.squares[:, -1] * (1 + 2 * DISTANCE_TIE)
        return queries[tied & (width < n)]

    while len(pending):
        pieces = np.array_split(pending, -(-len(pending) * width // 2**16))
        pending = np.concatenate(concurrently(query, pieces))
        width *= 2
    return table


@kernel
def _scan_block(
    row: int,
    points: Array,
    queries: Array,
    candidates: Array,
    norms: Array,
    block: Array,
    indices: Array,
    squares: Array,
) -> None:
    i = queries[row]
    last = int64(squares.shape[1]) - 1
    limit = np.float32(squares[row, last] - norms[i])
    for c in range(int64(block.shape[1])):
        if block[row, c] <= limit and candidates[c] != i:
            _insert_candidate(points, i, candidates[c], row, indices, squares)
            limit = np.float32(squares[row, last] - norms[i])


def median_point(points: Array) -> Array:
    """A median to centre on, so that float32 keeps its digits whatever the outliers."""
    sample = backend_of(points).xp.sort(points[:: 1 + points.shape[0] // 100, :], axis=0)
    return sample[sample.shape[0] // 2, :]


@kernel
def _factors(
    place: int,
    points: Array,
    centre: Array,
    order: Array,
    shrink: float,
    norms: Array,
    left: Array,
    right: Array,
) -> None:
    """For each centred point x: |x|², the row (x, 1), and at its place in ``order`` (−2x, |x|²)."""
    i = order[place]
    dimension = int64(points.shape[1])
    norm = 0.0
    for c in range(dimension):
        x = points[i, c] - centre[c]
        norm += x * x
        left[i, c] = np.float32(x)
        right[place, c] = np.float32(-2.0 * x)
    norms[i] = norm * shrink - 1e-30
    left[i, dimension] = np.float32(1.0)
    right[place, dimension] = np.float32(norms[i])


def brute_force_search(points: Array, queries: Array, k: int) -> Table:
    """Exact neighbours from all pairs, screened by float32 products."""
    backend = backend_of(points)
    xp, (n, dimension) = backend.xp, points.shape
    height, width = CPU_TILE if backend is CPU else GPU_TILE
    # Among sorted points, every candidate would be nearer than the last and pass the screen.
    order = backend.asarray(np.random.default_rng(0).permutation(n))
    # Shrinking the norms by more than float32 can err makes |x|² + (x, 1)·(−2y, |y|²) a lower
    # bound on |x − y|², so the screen never loses a neighbour.
    left, right = (backend.empty((n, dimension + 1), xp.float32) for _ in range(2))
    norms, shrink = backend.empty(n, xp.float64), 1 - (dimension + 8) * 2.0**-22
    _factors(n, points, median_point(points), order, shrink, norms, left, right)
    table = _empty_table(queries, k)

    def search(start: int) -> None:
        report("Finding neighbours", start / queries.shape[0])
        rows = slice(start, min(start + height, queries.shape[0]))
        own, found = queries[rows], [array[rows, :] for array in table]
        factor = xp.take(left, own, axis=0)
        for first in range(0, n, width):
            columns = slice(first, min(first + width, n))
            # A CPU thread reads along its row. On a GPU, neighbouring threads read side by side.
            others = right[columns, :]
            block = factor @ others.T if backend is CPU else (others @ factor.T).T
            _scan_block(own.shape[0], points, own, order[columns], norms, block, *found)

    backend.each(search, range(0, queries.shape[0], height))
    return table
