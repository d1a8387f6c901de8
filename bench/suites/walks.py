"""Local clusters, PageRank and mixing time.

A local query is timed on a graph that each library has already loaded, as the mean over the same
random seeds, and φ is the median conductance. STAG's `local_cluster` gets our `max_volume` V as its
target. NetworKit's `PageRankNibble` has no such option: it gets ε = 0.1/V, once with α = 0.1, which
is quick and stays small, and once with α = 0.01, which comes nearer our conductance. Beside our
default, the peers get V = 1,000, which makes ε the usual 1e-4.

PageRank is timed from a SciPy matrix for us and scikit-network, and on a loaded graph for igraph.
The error is the 1-norm of the difference from our solution at `tol=1e-14`. scikit-network's power
iteration runs until a step changes less than our tolerance of 1e-9. igraph's tolerance is fixed and
tighter, so beside it we run at `tol=1e-11`.
"""

import numpy as np
import scipy.sparse

import gpucluster
from bench import graphs, ours, peer, speedup

PEERS = ("networkit", "stag", "scikit-network", "igraph")
SEEDS = 25
VOLUMES = (None, 1_000, 10_000)
PEERS_DEFAULT = 1_000
KINDS = ("2-D mesh", "roads", "10-NN", "power-law")


def seeds_of(n):
    return np.random.default_rng(0).integers(n, size=SEEDS).tolist()


def median_conductance(matrix, clusters):
    def conductance(vertices):
        rows = matrix[vertices]
        volume, inside = rows.sum(), rows.data[np.isin(rows.indices, vertices)].sum()
        return (volume - inside) / min(volume, total - volume) if 0 < volume < total else 1.0

    total = matrix.sum()
    return float(np.median([conductance(np.array(list(c), np.int64)) for c in clusters]))


def each_query(timing):
    return f"{timing.seconds / SEEDS * 1e3:.2f} ms" if timing.finished else str(timing)


def our_queries(graph, volume):
    seeds = seeds_of(graph.n_vertices)
    return ours(
        lambda: [gpucluster.local_cluster(graph, s, max_volume=volume).vertices for s in seeds]
    )


def loaded_peer(us, needs, load, job, **limits):
    """A peer's time for ``job(load())``, without that for loading."""
    loaded = []
    return peer(
        lambda: job(loaded[0]), us, needs=needs, warm=lambda: loaded.append(load()), **limits
    )


def networkit_queries(matrix, us, alpha, volume):
    def load():
        import networkit

        ends = tuple(end.astype(np.uint64) for end in scipy.sparse.triu(matrix).coords)
        graph = networkit.GraphFromCoo(ends, n=matrix.shape[0])
        return graph, networkit.scd.PageRankNibble(graph, alpha, 0.1 / volume)

    def job(loaded):
        return [loaded[1].expandOneCommunity(seed) for seed in seeds_of(matrix.shape[0])]

    return loaded_peer(us, "networkit", load, job, limit=10)


def stag_queries(matrix, us, volume):
    def load():
        import stag.graph

        return stag.graph.Graph(scipy.sparse.csc_matrix(matrix))

    def job(graph):
        import stag.cluster

        seeds = seeds_of(matrix.shape[0])
        return [list(stag.cluster.local_cluster(graph, seed, volume)) for seed in seeds]

    return loaded_peer(us, "stag.cluster", load, job, limit=10)


def local_rows(name, matrix):
    def shown(them):
        quality = f", φ {median_conductance(matrix, them.value):.3f}" if them.finished else ""
        return speedup(us, them) + quality

    graph = gpucluster.as_graph(matrix)
    for volume in VOLUMES:
        us, theirs = our_queries(graph, volume), volume or PEERS_DEFAULT
        yield {
            "Local cluster": name,
            "V": f"{volume:,}" if volume else "default",
            "Time": each_query(us),
            "φ": f"{median_conductance(matrix, us.value):.3f}",
            "NetworKit, α = 0.1": shown(networkit_queries(matrix, us, 0.1, theirs)),
            "NetworKit, α = 0.01": shown(networkit_queries(matrix, us, 0.01, theirs)),
            "STAG": shown(stag_queries(matrix, us, theirs)),
        }


def scaling_rows(quick):
    small, large = (gpucluster.generators.grid(k, k) for k in (316, 500 if quick else 3_163))
    for volume in VOLUMES:
        first, second = our_queries(small, volume), our_queries(large, volume)
        yield {
            "Local cluster on a grid, V": f"{volume:,}" if volume else "default",
            f"{small.n_vertices:,} vertices": each_query(first),
            f"{large.n_vertices:,} vertices": each_query(second),
            "Ratio": f"{second.seconds / first.seconds:.2f}",
        }


def pagerank_row(name, matrix, start):
    def sknetwork():
        from sknetwork.ranking import PageRank

        weights = None if start is None else {start: 1}
        ranker = PageRank(n_iter=1_000, tol=1e-9)
        return ranker.fit_predict(scipy.sparse.csr_matrix(matrix), weights)

    def load_igraph():
        import igraph

        return igraph.Graph(matrix.shape[0], np.column_stack(scipy.sparse.triu(matrix).coords))

    def igraph_ranks(graph):
        return graph.personalized_pagerank(directed=False, reset_vertices=start)

    def error(timing):
        return f"{np.abs(np.asarray(timing.value) - truth).sum():.0e}"

    def shown(us, them):
        errors = f", error {error(them)} to our {error(us)}" if them.finished else ""
        return speedup(us, them) + errors

    us = ours(lambda: gpucluster.personalized_pagerank(matrix, start))
    tight = ours(lambda: gpucluster.personalized_pagerank(matrix, start, tol=1e-11))
    truth = gpucluster.personalized_pagerank(matrix, start, tol=1e-14)
    return {
        "PageRank": name,
        "From": "everywhere" if start is None else "a vertex",
        "Time": us,
        "scikit-network": shown(us, peer(sknetwork, us, needs="sknetwork.ranking")),
        "igraph": shown(tight, loaded_peer(tight, "igraph", load_igraph, igraph_ranks)),
    }


def mixing_row(name, matrix):
    cut = ours(lambda: gpucluster.spectral_cut(matrix).conductance)
    us = ours(lambda: gpucluster.mixing_time(matrix).steps)
    return {
        "Mixing time": name,
        "Steps": f"{us.value:,}",
        "Time": us,
        "Times the cut's": f"{us.seconds / cut.seconds:.1f}",
    }


def run(quick):
    for name, matrix in graphs.large(quick, KINDS[:1] if quick else KINDS):
        yield from local_rows(name, matrix)
    yield from scaling_rows(quick)
    for name, matrix in graphs.large(quick, KINDS[:1] if quick else KINDS):
        yield from (pagerank_row(name, matrix, start) for start in (None, matrix.shape[0] // 2))
    for name, matrix in graphs.large(quick, KINDS[:1] if quick else KINDS):
        yield mixing_row(name, matrix)
