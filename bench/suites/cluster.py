"""k clusters on the CPU.

From a SciPy matrix to `spectral_clustering(matrix, k)`. AMI is the adjusted mutual information with
the true clusters. METIS has degrees as vertex weights. Leiden raises modularity, with its own k.
On small graphs scikit-learn's figure is the better of its `kmeans` and `cluster_qr` assignments. On
large ones it uses `cluster_qr`, its fastest assignment. Its time is that of the fastest of its
three solvers, sought up to 10 times ours, and its quality that of the one that suits the kind.
"""

import functools
import importlib.util
import statistics

import numpy as np

import gpucluster

from .. import Timing, graphs, labelled, megabytes, ours, peer, speedup
from ..measure import isolated

PEERS = ("scikit-learn", "pyamg", "pymetis", "leidenalg")
LIMIT, LEAST_LIMIT = 150, 10
"""Seconds that a peer is given: for each million vertices, and at least."""
AIM = 10
COUNTS = {"2-D mesh": 10, "3-D mesh": 8, "roads": 16, "10-NN": 12, "road-FLA": 10, "mdual": 16}
PLANTED = {"planted blocks": 2, "power-law": 8}


def limit_for(matrix):
    return max(LEAST_LIMIT, LIMIT * matrix.shape[0] / 1e6)


def cluster(matrix, k):
    return gpucluster.spectral_clustering(matrix, k, backend="numpy").labels


def scikit_learn(matrix, k, solver=None, assignment="cluster_qr"):
    from sklearn.cluster import spectral_clustering

    options = {"eigen_solver": solver, "assign_labels": assignment, "random_state": 0}
    return spectral_clustering(matrix, n_clusters=k, **options)


def metis(matrix, k):
    import pymetis

    rows = pymetis.CSRAdjacency(matrix.indptr, matrix.indices)
    return np.array(pymetis.part_graph(k, rows, vweights=np.diff(matrix.indptr)).vertex_part)


def leiden(matrix):
    import igraph
    import leidenalg

    graph = igraph.Graph(matrix.shape[0], np.argwhere(np.triu(matrix.toarray(), 1)))
    return leidenalg.find_partition(graph, leidenalg.ModularityVertexPartition, seed=0).membership


def ami(truth, timing):
    from sklearn.metrics import adjusted_mutual_info_score

    return adjusted_mutual_info_score(truth, timing.value) if timing.finished else None


def normalized_cut(matrix, timing):
    if not timing.finished:
        return None
    return gpucluster.score(matrix, timing.value, backend="numpy").normalized_cut


def agreement(name, matrix, truth):
    k = int(truth.max()) + 1
    us = ours(lambda: cluster(matrix, k))

    def of(job, needs):
        return ami(truth, peer(job, us, needs=needs, limit=limit_for(matrix)))

    both = [
        of(lambda: scikit_learn(matrix, k, None, how), "sklearn.cluster")
        for how in ("kmeans", "cluster_qr")
    ]
    return {
        "Graph": name,
        "k": k,
        "AMI": ami(truth, us),
        "scikit-learn": max((score for score in both if score is not None), default=None),
        "METIS": of(lambda: metis(matrix, k), "pymetis"),
        "Leiden": of(lambda: leiden(matrix), "leidenalg"),
    }


def scikit_learn_runs(matrix, k, us, solvers):
    """The first solver's whole run, and the fastest run of any, which is sought up to the aim."""

    def timed(solver, limit):
        needs = "sklearn.cluster" + " pyamg" * (solver == "amg")
        return peer(lambda: scikit_learn(matrix, k, solver), us, needs=needs, limit=limit)

    first = timed(solvers[0], limit_for(matrix))
    fastest = Timing(AIM * (us.seconds or 1), stopped=True)
    for solver in solvers:
        timing = first if solver == solvers[0] else timed(solver, fastest.seconds)
        if timing.finished and timing.seconds < fastest.seconds:
            fastest = timing
    return first, fastest


def race(name, matrix, k, measure, quality, solvers):
    us = ours(lambda: cluster(matrix, k))
    spectral, fastest = scikit_learn_runs(matrix, k, us, solvers)
    balanced = peer(lambda: metis(matrix, k), us, needs="pymetis", limit=limit_for(matrix))
    return {
        "Graph": name,
        "k": k,
        "Time": us,
        "Speed-up, scikit-learn": speedup(us, fastest),
        "Speed-up, METIS": speedup(us, balanced),
        measure: quality(us),
        "scikit-learn's": quality(spectral),
        "METIS's": quality(balanced),
    }


def many_clusters(name, few, many):
    ten, hundred = ours(lambda: cluster(few, 10)), ours(lambda: cluster(many, 100))
    memory = megabytes(hundred.memory)
    ratio = speedup(ten, hundred).strip("*")
    return {"Graph": name, "k = 10": ten, "k = 100": hundred, "Ratio": ratio, "Memory": memory}


def blocks(n, k):
    build = gpucluster.generators.planted_blocks
    return graphs.cached(f"{k} planted blocks-{n}", lambda: build(n, k).to_scipy())


def run(quick):
    if not importlib.util.find_spec("sklearn"):
        yield "This suite needs scikit-learn, which measures the agreement."
        return
    if rows := [agreement(*each) for each in labelled.public()]:
        yield from rows
        columns = {key: [row[key] for row in rows] for key in list(rows[0])[2:]}
        means = {key: None if None in c else statistics.mean(c) for key, c in columns.items()}
        yield {"Graph": "mean", "k": None} | means
    yield from (agreement(*each) for each in isolated(lambda: list(labelled.points())))

    n = graphs.size(quick)
    for name, matrix in graphs.large(quick, [kind for kind in graphs.KINDS if kind in COUNTS]):
        if name in COUNTS:
            solvers = ("arpack", "amg", "lobpcg") if "road" in name else ("amg", "lobpcg", "arpack")
            quality = functools.partial(normalized_cut, matrix)
            yield race(name, matrix, COUNTS[name], "Normalized cut", quality, solvers)
    for name, k in PLANTED.items():
        matrix, solvers = graphs.generated(name, n), ("lobpcg", "amg", "arpack")
        truth = np.arange(matrix.shape[0]) % k
        yield race(name, matrix, k, "AMI", lambda timing: ami(truth, timing), solvers)

    mesh = graphs.generated("2-D mesh", n)
    yield many_clusters("2-D mesh", mesh, mesh)
    yield many_clusters("k planted blocks", blocks(n, 10), blocks(n, 100))
