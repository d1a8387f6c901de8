"""Signs of a long tail of dangling trees or small sets: in the graph, and in its eigenvectors."""

import numpy as np

from ..backend import to_host
from ..graph.rows import row_sums
from .embedding import Embedding
from .levels import Level
from .quotient import CORE_DEGREE, TREE_DEGREE

FRINGE = 0.02
"""The least share of a ragged graph's vertices that have few neighbours. kNN graphs have none."""
UNEVEN = 0.75
"""From this standard deviation of the row lengths, over their mean, a graph has hubs. Meshes, roads
and power grids stay under it."""
LOCALIZED = 0.02
"""An eigenvector is localized if it lives on less than this share of the vertices / k."""
ON_TREES = 0.3
"""An eigenvector marks a dangling tree if this share of it lies on trees, by its mean degree."""
FEW_ENTRIES = 2
"""Weights are heavy-tailed if they are in effect on no more entries than this, for each vertex."""
LEFT = 0.25
"""Vertices cling if one aggregation leaves the mean vertex in a group of a lower conductance."""


def is_heavy_tailed(level: Level) -> bool:
    xp, weights = level.backend.xp, level.matrix.weights
    if level.backend.is_constant(weights):
        return False
    return bool(xp.sum(weights) ** 2 < FEW_ENTRIES * level.n * xp.vecdot(weights, weights))


def clings(aggregated: Level) -> bool:
    """Whether most vertices, and not just the heaviest, cling to a few of their neighbours.

    Merging them then loses next to nothing, and how many neighbours a vertex has says little.
    """
    xp, leaks = aggregated.backend.xp, row_sums(aggregated.matrix) / aggregated.degree
    return bool(xp.vecdot(leaks, aggregated.counts) < LEFT * xp.sum(aggregated.counts))


def is_ragged(level: Level) -> bool:
    """Whether poorly attached vertices hang on a core that has hubs or mixes quickly."""
    xp, mean = level.backend.xp, level.matrix.n_entries / level.n
    few = xp.astype(level.ends <= max(TREE_DEGREE, mean / 4), xp.float64)
    fringe, squares = to_host(xp.stack([xp.mean(few), xp.mean(level.ends**2)]))
    return bool(fringe >= FRINGE and (not level.geometric or squares > (1 + UNEVEN**2) * mean**2))


def localized_share(embedding: Embedding, k: int) -> float:
    """The share of the k leading eigenvectors that are localized, by their participation ratio.

    A vector of unit norm that is even on a share s of the volume has a fourth moment of 1/s. The
    mean degree where it lives turns that volume into a number of vertices.
    """
    level, xp = embedding.level, embedding.level.backend.xp
    squares = xp.square(xp.clip(embedding.leading(k), -1e6, 1e6))
    fourths = squares * squares
    counts = xp.astype(level.counts / xp.sum(level.counts), squares.dtype)
    shares = to_host(counts @ squares) / embedding.mean_of(fourths)
    return float(np.mean(shares < LOCALIZED / k))


def marks_trees(embedding: Embedding, k: int) -> bool:
    level, xp = embedding.level, embedding.level.backend.xp
    usual = float(xp.sum(level.counts)) / max(float(xp.sum(level.ends)), 1)
    if usual > 1 / CORE_DEGREE:
        return False
    vectors = embedding.leading(k)
    thinness = xp.astype(level.counts / level.ends, vectors.dtype)
    found = embedding.mean_of(vectors * vectors * thinness[:, None])
    return bool(np.any(found - usual > ON_TREES * (1 / TREE_DEGREE - usual)))
