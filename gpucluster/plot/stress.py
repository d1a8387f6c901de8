"""Places a small graph's vertices in the plane, at about their distances in the graph."""

from typing import Any

import numpy as np

STEPS = 60
"""Of majorization. Further ones move no vertex by much that the eye would see."""
PUSHES = 400
"""The most rounds of pushing overlapping boxes apart."""


def stress_layout(lengths: Any) -> np.ndarray:
    """An (x, y) for each row of a symmetric matrix of edge lengths, wider than it is tall.

    Stress majorization (Gansner, Koren and North, 2004) from a classical scaling: it lowers
    Σ (|xᵢ − xⱼ| / dᵢⱼ − 1)², where d is the shortest path's length. It takes time n³.
    """
    from scipy.sparse.csgraph import shortest_path

    distance = shortest_path(lengths, "D", directed=False)
    n, apart = len(distance), np.isinf(distance)
    distance[apart] = 1.1 * distance[~apart].max() or 1.0
    weight = np.divide(1, distance**2, out=np.zeros((n, n)), where=distance > 0)
    # Adding a constant removes the Laplacian's null space, and centres the solution.
    solve = np.linalg.inv(np.diag(weight.sum(axis=1)) - weight + weight.mean() + (n == 1))
    xy, pull = _classical_scaling(distance), weight * distance
    for _ in range(STEPS):
        z = xy @ [1, 1j]
        ratio = pull / np.maximum(np.abs(z[:, None] - z), 1e-9)
        xy = solve @ (ratio.sum(axis=1)[:, None] * xy - ratio @ xy)
    return xy @ np.linalg.eigh(xy.T @ xy)[1][:, ::-1]


def _classical_scaling(distance: np.ndarray) -> np.ndarray:
    """The two leading axes of the centred squared distances, by subspace iteration."""
    squares = distance**2 - np.mean(distance**2, axis=0)
    products = (squares.mean(axis=1, keepdims=True) - squares) / 2
    axes = noise = np.random.default_rng(0).normal(size=(len(distance), 2))
    for _ in range(30):
        axes = products @ axes
        axes[:, 1] -= axes[:, 0] * (axes[:, 0] @ axes[:, 1]) / (axes[:, 0] @ axes[:, 0] or 1)
        axes /= np.linalg.norm(axes, axis=0) + 1e-300
    # Without the noise, vertices that have the same neighbours would never part.
    spread = np.sqrt(np.abs(np.sum(axes * (products @ axes), axis=0)))
    return axes * spread + 0.01 * distance.mean() * noise


def separate(centres: np.ndarray, half_sizes: np.ndarray) -> np.ndarray:
    """Move boxes until none overlap, each pair along the axis on which it overlaps less."""
    centres, needed = centres.copy(), half_sizes[:, None] + half_sizes
    later = np.sign(np.subtract.outer(*2 * [np.arange(len(centres))]))[..., None]
    for _ in range(PUSHES):
        offset = centres[:, None] - centres
        overlap = (needed - np.abs(offset)) * np.abs(later)
        depth = overlap.min(axis=2, keepdims=True)
        if depth.max() <= 0:
            break
        away = np.where(offset == 0, later, np.sign(offset))
        centres += np.sum(away * (overlap == depth) * (depth > 0) * (0.5 * depth + 0.3), axis=1)
    return centres
