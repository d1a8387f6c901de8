"""Other kinds of graph.

The cut beside METIS as in the first table, on generated graphs of up to 300,000 vertices. Then ten
clusters, by their modularity and time beside METIS's ten parts.
"""

import numpy as np
from scipy.spatial import Delaunay

import gpucluster
from gpucluster import Graph

from .. import awkward, graphs, ours, speedup
from .cut import metis, our_cut, ratio

PEERS = ("pymetis",)
K = 10


def tetrahedra(n, rng):
    corners, (i, j) = Delaunay(rng.random((n // 2, 3))).simplices, np.triu_indices(4, 1)
    return Graph.from_edges(corners[:, i].ravel(), corners[:, j].ravel())


def torus(n, rng):
    side = round(n**0.5)
    name = rng.permutation(side * side).reshape(side, side)
    return Graph.from_edges(
        np.tile(name.ravel(), 2), np.ravel([np.roll(name, 1, a) for a in (0, 1)])
    )


def hypercube(n, rng):
    dimensions = n.bit_length() - 2
    name, u = rng.permutation(2**dimensions), np.repeat(np.arange(2**dimensions), dimensions)
    return Graph.from_edges(name[u], name[u ^ np.tile(2 ** np.arange(dimensions), 2**dimensions)])


def rewired_ring(n, rng):
    name, u = rng.permutation(n), np.tile(np.arange(n), 5)
    v = np.where(
        rng.random(5 * n) < 0.1, rng.integers(n, size=5 * n), u + np.arange(5 * n) // n + 1
    )
    return Graph.from_edges(name[u], name[v % n])


def uneven_blocks(n, rng, k=14):
    odds = rng.lognormal(0, 0.5, (k, k)) + 50 * np.eye(k)
    blocks = np.divmod(rng.choice(k * k, 8 * n, p=odds.ravel() / odds.sum()), k)
    return Graph.from_edges(*(block + k * rng.integers(n // k, size=8 * n) for block in blocks))


def chain_of_blocks(n, rng, size=1000):
    u, firsts = rng.integers(n, size=4 * n), np.arange(0, n, size)
    v = u // size * size + rng.integers(size, size=4 * n)
    return Graph.from_edges(np.append(u, firsts[:-1]), np.append(v, firsts[1:]))


KINDS = {
    "tetrahedra": tetrahedra,
    "torus": torus,
    "15-NN of blobs in 6-D": lambda n, _: graphs.nearest_neighbours(awkward.blobs(n // 2, 6), 15),
    "hypercube": hypercube,
    "ring, a tenth rewired": rewired_ring,
    "14 unevenly joined blocks": uneven_blocks,
    "chain of blocks": chain_of_blocks,
    "random, 6 neighbours": lambda n, rng: Graph.from_edges(*rng.integers(n, size=(2, 3 * n))),
}


def row(kind, n):
    def build():
        return KINDS[kind](n, np.random.default_rng(0)).largest_component().to_scipy()

    matrix = graphs.cached(f"{kind}-{n}", build)
    cut = our_cut(matrix)
    clusters = ours(lambda: gpucluster.spectral_clustering(matrix, K, backend="numpy").modularity)
    halves, parts = metis(matrix, cut), metis(matrix, clusters, parts=K)
    theirs = ours(lambda: gpucluster.score(matrix, parts.value, backend="numpy").modularity)
    return {
        "Graph": kind,
        "Edges": matrix.nnz // 2,
        "φ / METIS": ratio(matrix, cut, halves),
        "Cut": cut,
        "METIS": speedup(cut, halves),
        "Modularity": clusters.value,
        "METIS's": theirs.value,
        "Clusters": clusters,
        "METIS, ten parts": speedup(clusters, parts),
    }


def run(quick):
    for kind in KINDS:
        yield row(kind, graphs.QUICK if quick else 300_000)
