"""The sweep cut on the CPU.

From a SciPy matrix to `spectral_cut(matrix, refine=False)`. The first three peers are told the gap,
and stop as soon as they have it to 0.1% with a residual under a tenth of it. scikit-learn is
`spectral_embedding` at its defaults. The memory budget is twice the matrix plus 200 bytes a vertex.
"""

from threadpoolctl import threadpool_limits

import gpucluster

from .. import graphs, megabytes, ours, peer, solvers, speedup
from ..measure import LEAST_LIMIT

PEERS = ("approx-chol", "pyamg", "scikit-learn")
PATIENCE = 10
"""A peer is stopped at this many times our time."""
BEHIND = 1.3
"""It is stopped sooner, once it has taken this many times as long as the fastest peer so far."""


def cut(matrix):
    found = gpucluster.spectral_cut(matrix, refine=False, backend="numpy")
    return solvers.Answer(found.gap, found.conductance)


def rivals(matrix, us):
    """Each peer's timing. The one that is likely to win runs first, so the others stop sooner.

    BLAS's threads slow some peers and speed up others, so the fastest is tried both ways.
    """
    gap, limit = us.value.gap, max(LEAST_LIMIT, PATIENCE * us.seconds)
    runs = {
        "eigsh": lambda: solvers.time_eigsh(matrix, gap, us, limit),
        "approx-chol": lambda: solvers.time_lobpcg(
            matrix, gap, us, limit, solvers.approximate_cholesky, "approx_chol"
        ),
        "PyAMG": lambda: solvers.time_lobpcg(
            matrix, gap, us, limit, solvers.smoothed_aggregation, "pyamg"
        ),
        "scikit-learn": lambda: peer(
            lambda: solvers.scikit_learn(matrix), us, needs="sklearn.manifold", limit=limit
        ),
    }
    timings = dict.fromkeys(runs)
    with threadpool_limits(1):
        for name in dict.fromkeys(("eigsh" if gap > 0.01 else "approx-chol", *runs)):
            timings[name] = timing = runs[name]()
            if timing.finished:
                limit = min(limit, max(BEHIND * timing.seconds, us.seconds))
    if finished := [name for name in runs if timings[name].finished]:
        fastest = min(finished, key=lambda name: timings[name].seconds)
        limit = timings[fastest].seconds
        if (threaded := runs[fastest]()).finished:
            timings[fastest] = threaded
    return timings


def run(quick):
    for name, matrix in graphs.large(quick, (*graphs.KINDS, "Pareto blocks")):
        us = ours(lambda: cut(matrix))
        row = {"Graph": name, "Vertices": matrix.shape[0], "Edges": matrix.nnz // 2, "Time": us}
        if us.finished:
            row["Gap"] = us.value.gap
            row |= {rival: speedup(us, them) for rival, them in rivals(matrix, us).items()}
            row |= {
                "Memory": megabytes(us.memory),
                "Budget": megabytes(graphs.memory_budget(matrix)),
            }
        yield row
