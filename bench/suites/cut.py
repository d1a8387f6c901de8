"""The refined cut against METIS.

From a SciPy matrix to `spectral_cut(matrix)`. METIS (pymetis) and KaMinPar bisect with the degrees
as vertex weights. Each φ ratio is our conductance over theirs, so under 1 is a win; each time ratio
is theirs over ours. The second table is for `min_share=0.48`, where both peers have the same slack.
KaMinPar's time leaves out reading the graph. The memory budget is twice the matrix plus 200 bytes a
vertex. "Ten cuts" is the time of `bottlenecks(matrix, 10)`.
"""

import itertools

import numpy as np

import gpucluster

from .. import geometric_mean, graphs, megabytes, ours, speedup
from ..peers import kaminpar, metis

PEERS = ("pymetis", "kaminpar")
SHARE = 0.48
GEOMETRIC = ("2-D mesh", "3-D mesh", "roads", "10-NN", "road-FLA", "mdual", "4elt")
PLANTED = ("planted blocks", "power-law", "Pareto blocks")
TIMED_EDGES = 1_000_000


def our_cut(matrix, **options):
    return ours(lambda: gpucluster.spectral_cut(matrix, backend="numpy", **options).conductance)


def ratio(matrix, us, them):
    """Our conductance over a peer's, which is given as a number or as a side."""
    if not (us.finished and them.finished):
        return None
    if np.ndim(them.value) == 0:
        return us.value / them.value
    side, degree = them.value == 1, matrix.sum(axis=1)
    return us.value * min(degree @ side, degree @ ~side) / float(side @ (matrix @ (1.0 - side)))


def mean_line(what, values):
    mean = geometric_mean(filter(None, values))
    return [] if mean is None else [f"Geometric mean of {what}: {mean:.2f}."]


def every_graph(quick):
    return itertools.chain(
        graphs.large(quick, (*graphs.KINDS, "Pareto blocks", "web")),
        graphs.public(graphs.SMALL_FILES),
    )


def default_cuts(quick):
    on_meshes, speedups = [], []
    for name, matrix in every_graph(quick):
        us = our_cut(matrix)
        them, swept = metis(matrix, us), our_cut(matrix, refine=False)
        ten = ours(lambda: len(gpucluster.bottlenecks(matrix, 10, backend="numpy")))
        yield {
            "Graph": name,
            "Edges": matrix.nnz // 2,
            "φ": us.value,
            "φ / METIS": ratio(matrix, us, them),
            "φ / sweep": ratio(matrix, us, swept),
            "Time": us,
            "Unrefined": swept,
            "Ten cuts": ten,
            "METIS": speedup(us, them),
            "Memory": megabytes(us.memory),
            "Budget": megabytes(graphs.memory_budget(matrix)),
        }
        if name in GEOMETRIC:
            on_meshes.append(ratio(matrix, us, them))
        timed = matrix.nnz // 2 >= TIMED_EDGES and name not in PLANTED
        if timed and us.finished and them.finished:
            speedups.append(them.seconds / us.seconds)
    yield from mean_line("φ / METIS on meshes, roads and nearest neighbours", on_meshes)
    yield from mean_line(
        "METIS's time over ours from a million edges up, without planted blocks", speedups
    )


def balanced_cuts(quick):
    ratios = []
    for name, matrix in graphs.large(quick):
        us = our_cut(matrix, min_share=SHARE)
        them, other = (
            metis(matrix, us, ufactor=round(1000 * (1 - 2 * SHARE))),
            kaminpar(matrix, us, imbalance=1 - 2 * SHARE),
        )
        ratios.append(ratio(matrix, us, them))
        yield {
            "Graph": name,
            f"φ at {SHARE}": us.value,
            "φ / METIS": ratios[-1],
            "φ / KaMinPar": ratio(matrix, us, other),
            "Time": us,
            "METIS": speedup(us, them),
            "KaMinPar": speedup(us, other),
        }
    yield from mean_line("φ / METIS on these graphs", ratios)


def run(quick):
    yield from default_cuts(quick)
    yield from balanced_cuts(quick)
