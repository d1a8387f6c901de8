"""Everywhere else.

Awkward graphs and every call, at three sizes. Each cell is our time, then how many times as long
the usual tool takes. The size of an awkward graph is its class: a dense kernel has up to 5,000
vertices, also in the estimator's row, and the 50-NN graph up to 50,000. "Against a mesh" compares
the largest with a 2-D mesh, for the same number of vertices plus edges.
"""

import tempfile
from pathlib import Path

import numpy as np
import scipy.sparse

import gpucluster as gc

from .. import awkward, graphs, ours, peer, solvers, speedup, usual

PEERS = ("pymetis", "scikit-learn", "pyamg", "scikit-network", "stag", "networkx", "pandas")
PATIENCE = 3
CPU = {"backend": "numpy"}
ON_AWKWARD_GRAPHS = ("`spectral_clustering`, 8", "`personalized_pagerank`", "`local_cluster`")
SKLEARN = "sklearn.cluster sklearn.manifold sklearn.neighbors pyamg"


def silently(job):
    """The job without its result, which would take time to send back."""

    def run():
        job()

    return run


def versus(us, rival=None, needs=""):
    if rival is None or not us.finished:
        return str(us)
    return f"{us}, {speedup(us, peer(silently(rival), us, needs=needs, factor=PATIENCE))}"


def cut(graph):
    return ours(silently(lambda: gc.spectral_cut(graph, **CPU)))


def awkward_cuts(sizes):
    def seconds_per_item(timing, matrix):
        return timing.seconds / (matrix.shape[0] + matrix.nnz / 2)

    mesh = graphs.generated("2-D mesh", sizes[-1])
    yardstick = seconds_per_item(cut(mesh), mesh)
    for kind in awkward.KINDS:
        row = {"`spectral_cut` beside METIS": kind}
        for n in sizes:
            matrix = awkward.generated(kind, n)
            us = cut(matrix)
            row[f"{n:,}"] = versus(us, lambda: usual.metis_bisection(matrix), "pymetis")
        slowdown = seconds_per_item(us, matrix) / yardstick if us.finished else None
        yield row | {"Against a mesh": slowdown and f"{slowdown:.2f} of its time"}


def calls(matrix, points):
    """For each call: our job, the usual tool's name, its job, and the modules that it needs."""
    x, graph = points[:, 0].copy(), gc.as_graph(matrix)
    mask, labels = x < 0.5, (8 * x).astype(int)
    blobs = awkward.kernel_points(len(x))
    degree = matrix.sum(axis=1)
    seed = int(np.argsort(degree)[len(degree) // 2])
    volume = min(150 * degree[seed], degree.sum() / 4)
    metis = ("METIS", lambda: usual.metis_bisection(matrix), "pymetis")
    clustering = ("scikit-learn", lambda: usual.clustering(matrix, 8), SKLEARN)

    def estimator():
        gc.SpectralClustering(8, affinity="precomputed", **CPU).fit(matrix)

    def embedding(k):
        return "scikit-learn", lambda: usual.embedding(matrix, k), SKLEARN

    return {
        "`spectral_cut`": (lambda: gc.spectral_cut(matrix, **CPU), *metis),
        "`spectral_cut` of a `Graph`": (lambda: gc.spectral_cut(graph, **CPU), *metis),
        "`refine_cut`": (lambda: gc.refine_cut(matrix, mask, **CPU), *metis),
        "`sweep_cut`": (
            lambda: gc.sweep_cut(matrix, x, **CPU),
            *("NumPy", lambda: solvers.sweep(matrix, matrix.sum(axis=1), x)),
        ),
        "`conductance`": (
            lambda: gc.conductance(matrix, mask, **CPU),
            *("SciPy", lambda: usual.conductance(matrix, mask)),
        ),
        "`fiedler_vector`": (lambda: gc.fiedler_vector(matrix, **CPU), *embedding(1)),
        "`spectral_embedding`, 8": (lambda: gc.spectral_embedding(matrix, 8, **CPU), *embedding(8)),
        "`spectral_clustering`, 8": (lambda: gc.spectral_clustering(matrix, 8, **CPU), *clustering),
        "`SpectralClustering`, 8": (estimator, *clustering),
        "`SpectralClustering` of points, dense kernel": (
            lambda: gc.SpectralClustering(8, **CPU).fit(blobs),
            *("scikit-learn", lambda: usual.default_clustering(blobs, 8), SKLEARN),
        ),
        "`score`": (
            lambda: gc.score(matrix, labels, **CPU),
            *("scikit-network", lambda: usual.modularity(matrix, labels), "sknetwork"),
        ),
        "`knn_graph`": (
            lambda: gc.knn_graph(points, 10, **CPU),
            *("scikit-learn", lambda: usual.neighbours(points, 10), SKLEARN),
        ),
        "`walk`, 100 steps": (
            lambda: gc.walk(matrix, 0, 100, **CPU),
            *("SciPy", lambda: usual.walk(matrix, 0, 100)),
        ),
        "`personalized_pagerank`": (
            lambda: gc.personalized_pagerank(matrix, **CPU),
            *("scikit-network", lambda: usual.pagerank(matrix), "sknetwork"),
        ),
        "`local_cluster`": (
            lambda: gc.local_cluster(matrix, [seed], max_volume=volume, **CPU),
            *("STAG", lambda: usual.local_cluster(matrix, seed, volume), "stag.cluster"),
        ),
        "`mixing_time`": (lambda: gc.mixing_time(matrix, **CPU), None),
    }


def conversions(matrix, file):
    """Like :func:`calls`, for those that build or write a graph or a matrix."""
    u, v = scipy.sparse.triu(matrix).coords
    return {
        "`Graph.from_edges`": (
            lambda: gc.Graph.from_edges(u, v),
            *("SciPy", lambda: usual.from_edges(u, v)),
        ),
        "`largest_component`": (
            lambda: gc.as_graph(matrix).largest_component(),
            *("SciPy", lambda: usual.largest_component(matrix), "scipy.sparse.csgraph"),
        ),
        "`transition_matrix`": (
            lambda: gc.transition_matrix(matrix),
            *("SciPy", lambda: usual.transition_matrix(matrix)),
        ),
        "`stationary_distribution`": (
            lambda: gc.stationary_distribution(matrix),
            *("SciPy", lambda: (degree := matrix.sum(axis=1)) / degree.sum()),
        ),
        "`write_graph`, CSV": (
            lambda: gc.write_graph(matrix, file),
            *("pandas", lambda: usual.write_csv(matrix, file), "pandas"),
        ),
    }


def from_networkx(matrix):
    import networkx

    graph = networkx.from_scipy_sparse_array(matrix)
    return versus(cut(graph), lambda: networkx.spectral_bisection(graph, normalized=True, seed=0))


def other_calls_on_awkward_graphs(n):
    yield f"Other calls on the graphs of class {n:,}, beside the tools of the next table:"
    for kind in awkward.KINDS:
        matrix = awkward.generated(kind, n)
        jobs, row = calls(matrix, awkward.plane_points(matrix.shape[0])), {"Graph": kind}
        for call in ON_AWKWARD_GRAPHS:
            job, _, *rival = jobs[call]
            row[call] = versus(ours(silently(job)), *rival)
        yield row


def every_call(sizes):
    rows = {}

    def enter(call, tool, n, cell):
        rows.setdefault(call, {"From a SciPy matrix": call, "Beside": tool})[f"{n:,}"] = cell

    for n in sizes:
        points = awkward.plane_points(n)
        matrix = awkward.plane(n)
        with tempfile.TemporaryDirectory() as folder:
            jobs = calls(matrix, points) | conversions(matrix, Path(folder, "edges.csv"))
            for call, (job, tool, *rival) in jobs.items():
                enter(call, tool, n, versus(ours(silently(job)), *rival))
        enter("`spectral_cut` of a NetworkX graph", "NetworkX", n, from_networkx(matrix))
    yield "On the 12-NN graph of points in a square:"
    yield from rows.values()


def run(quick):
    sizes = (100, 10_000) if quick else (100, 10_000, graphs.FULL)
    yield from awkward_cuts(sizes)
    yield from other_calls_on_awkward_graphs(sizes[-1])
    yield from every_call(sizes)
