"""Graphs to try things on. Those of a million vertices take a few seconds."""

import math
from collections.abc import Sequence
from numbers import Integral

import numpy as np

from ..errors import InputError
from .core import Graph, from_pairs
from .names import Names


def grid(*shape: int, shuffle: bool = False, seed: int = 0) -> Graph:
    """A lattice with these side lengths. One side gives a path."""
    _require_sizes(**{f"side {axis + 1}": side for axis, side in enumerate(shape or (0,))})
    u, v = _lattice_edges(shape)
    return _graph(math.prod(shape), u, v, np.random.default_rng(seed) if shuffle else None)


def mesh(n: int, *, seed: int = 0) -> Graph:
    """The Delaunay triangulation of n random points in a square, in random order."""
    from scipy.spatial import Delaunay

    _require_sizes(3, n=n)
    corners = Delaunay(np.random.default_rng(seed).random((n, 2))).simplices
    return _graph(n, corners.ravel(), corners[:, [1, 2, 0]].ravel())


def roads(n: int, *, seed: int = 0) -> Graph:
    """A connected road-like graph: a street grid with gaps, dead ends and chains of degree 2.

    It has about n vertices.
    """
    _require_sizes(n=n)
    rng = np.random.default_rng(seed)
    side = max(2, round((n / 1.6) ** 0.5))
    u, v = _lattice_edges((side, side))
    x, y = u // side / side, u % side / side
    towns = sum(np.sin(a * x + b * y + c) for a, b, c in rng.uniform(-25, 25, (8, 3))) / 2
    built = rng.random(len(u)) < 0.68 + 0.12 * np.tanh(towns)
    u, v = u[built], v[built]
    bent = rng.random(len(u)) < 0.5
    bends = side * side + np.arange(np.count_nonzero(bent))
    u, v = np.concatenate([u[~bent], u[bent], bends]), np.concatenate([v[~bent], bends, v[bent]])
    connected = _graph(side * side + len(bends), u, v, rng).largest_component()
    return Graph(connected.adjacency, Names(range(connected.n_vertices)))


def planted_blocks(
    n: int,
    k: int = 2,
    *,
    degree: float = 20,
    mixing: float = 0.1,
    exponent: float | None = None,
    seed: int = 0,
) -> Graph:
    """A random graph in which vertex i belongs to block ``i % k``.

    The share ``mixing`` of the edges joins different blocks. With an ``exponent`` above 2, the
    degrees follow a power law. No vertex is isolated.
    """
    _require_sizes(k=k)
    _require_sizes(2 * k, n=n)
    if not (0 < degree < math.inf and 0 <= mixing <= 1 and (exponent is None or exponent > 2)):
        raise InputError("degree must be positive, mixing from 0 to 1, and exponent above 2.")
    rng = np.random.default_rng(seed)
    m, size = max(n, round(n * degree / 2)), n // k
    skew = 1.0 if exponent is None else (exponent - 1) / (exponent - 2)
    place = rng.permutation(size)

    def member_of(blocks: np.ndarray) -> np.ndarray:
        return place[(size * rng.random(len(blocks)) ** skew).astype(np.int64)] * k + blocks

    u = np.concatenate([np.arange(n), member_of(rng.integers(k, size=m - n))])
    hop = rng.integers(1, max(k, 2), size=m) * (rng.random(m) < mixing)
    v = member_of((u + hop) % k)
    return _graph(n, u, np.where(u == v, (u + k) % n, v))


def ring_of_cliques(count: int, size: int = 5) -> Graph:
    """Cliques in a ring, each joined to the next by one edge. Vertex i is in clique i // size."""
    _require_sizes(count=count, size=size)
    first = size * np.arange(count)
    i, j = np.triu_indices(size, 1)
    u = np.concatenate([np.add.outer(first, i).ravel(), first + size - 1])
    v = np.concatenate([np.add.outer(first, j).ravel(), np.roll(first, -1)])
    return _graph(count * size, u, v)


def _lattice_edges(shape: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    vertex = np.arange(math.prod(shape)).reshape(shape)
    along = [np.moveaxis(vertex, axis, 0) for axis in range(len(shape))]
    u = np.concatenate([lines[:-1].ravel() for lines in along])
    return u, np.concatenate([lines[1:].ravel() for lines in along])


def _graph(n: int, u: np.ndarray, v: np.ndarray, rng: np.random.Generator | None = None) -> Graph:
    """The graph of these edges, with the vertices shuffled if there is a generator."""
    if rng is not None:
        number = rng.permutation(n)
        u, v = number[u], number[v]
    cleaned = from_pairs(Names(range(n)), u, v)
    return Graph(cleaned.adjacency, cleaned.naming)


def _require_sizes(least: int = 1, /, **sizes: int) -> None:
    for name, value in sizes.items():
        if not isinstance(value, Integral) or value < least:
            raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
