"""Communities against Leiden and PLM.

From a SciPy matrix to `communities(matrix)`, beside igraph's Leiden (two iterations, its default)
and NetworKit's PLM with refinement, on all cores. Building the peers' graphs is not timed. ΔQ is
our modularity less the better peer's, and each time ratio is theirs over ours. The memory budget is
three times the matrix plus 200 bytes a vertex. The LFR graphs have 100,000 vertices, and AMI is the
adjusted mutual information with the planted communities.
"""

import itertools
import statistics

import gpucluster

from .. import geometric_mean, graphs, ours, peer, speedup
from ..peers import leiden, plm

PEERS = ("igraph", "networkit", "scikit-network")
TIMED_EDGES = 1_000_000
LIMIT = 30
"""Seconds that a peer is given."""


def found(matrix):
    return ours(lambda: gpucluster.communities(matrix, backend="numpy").labels)


def modularity(matrix, timing):
    return gpucluster.score(matrix, timing.value).modularity if timing.finished else None


def paris(matrix):
    import scipy.sparse
    from sknetwork.hierarchy import Paris

    return len(Paris().fit_predict(scipy.sparse.csr_matrix(matrix)))


def against_peers(quick):
    speedups, gaps = [], []
    large = graphs.large(quick, (*graphs.KINDS, "10 blocks", "web"))
    for name, matrix in itertools.chain(large, graphs.public(graphs.SMALL_FILES)):
        us = found(matrix)
        peers = leiden(matrix, us, limit=LIMIT), plm(matrix, us, limit=LIMIT)
        own, theirs = modularity(matrix, us), [modularity(matrix, p) for p in peers if p.finished]
        budget = graphs.csr_bytes(matrix) + graphs.memory_budget(matrix)
        timed = matrix.nnz >= 2 * TIMED_EDGES
        yield {
            "Graph": name,
            "Edges": matrix.nnz // 2,
            "Time": us,
            "Modularity": own,
            "ΔQ": f"{own - max(theirs):+.4f}" if theirs else None,
            "Leiden": speedup(us, peers[0]),
            "PLM": speedup(us, peers[1]),
            "Memory / budget": f"{us.memory / budget:.2f}" if timed and us.memory else None,
        }
        gaps += [own - max(theirs)] if theirs else []
        if timed and (seconds := [p.seconds for p in peers if p.seconds]):
            speedups.append(min(seconds) / us.seconds)
    if gaps:
        yield f"Mean ΔQ: {statistics.mean(gaps):+.4f}."
    if speedups:
        mean = geometric_mean(speedups)
        yield f"From a million edges up, {mean:.1f}× the faster peer in geometric mean."


def planted(quick):
    from sklearn.metrics import adjusted_mutual_info_score

    for mixing in (0.3, 0.5, 0.6):
        matrix, truth = graphs.lfr(graphs.size(quick) // 10, mixing)
        us = found(matrix)
        scores = [
            adjusted_mutual_info_score(truth, timing.value) if timing.finished else None
            for timing in (us, leiden(matrix, us))
        ]
        yield {"LFR mixing": mixing, "AMI": scores[0], "Leiden's AMI": scores[1]}


def hierarchies(quick):
    for name, matrix in graphs.large(quick, ("2-D mesh", "power-law")):
        flat = found(matrix)
        us = ours(lambda: gpucluster.hierarchy(matrix, backend="numpy").at(1).labels)
        them = peer(lambda: paris(matrix), us, needs="sknetwork", factor=12)
        yield {
            "Hierarchy of": name,
            "Time": us,
            "Over communities'": f"{us.seconds / flat.seconds:.2f}",
            "Modularity at 1": modularity(matrix, us),
            "scikit-network's Paris": speedup(us, them),
        }


def run(quick):
    yield from against_peers(quick)
    yield from planted(quick)
    yield from hierarchies(quick)
