"""Equal parts against METIS and KaMinPar.

From a SciPy matrix to `partition(matrix, k)`, at 3% imbalance, beside METIS (pymetis, k-way) and
KaMinPar's default on all cores. KaMinPar's time leaves out reading the graph. Each cut ratio is
ours over theirs, so under 1 is a win; each time ratio is theirs over ours. The memory budget is
three times the matrix plus 200 bytes a vertex. The last table is of bisections at 5% imbalance,
over the best known in Walshaw's archive (Soper, Walshaw and Cross, 2004) as of 2019.
"""

import collections
import os
from pathlib import Path

import numpy as np

import gpucluster

from .. import geometric_mean, graphs, ours, speedup
from ..peers import kaminpar, metis

PEERS = ("pymetis", "kaminpar")
KINDS = ("2-D mesh", "3-D mesh", "roads", "10-NN", "power-law", "web")
COUNTS = (2, 8, 64, 1_500)
LIMIT = 20
"""Seconds that METIS is given."""
BEST_KNOWN = {
    **{"3elt": 87, "add20": 536, "bcsstk33": 9_914, "crack": 182, "cs4": 353, "fe_4elt2": 130},
    **{"fe_body": 262, "fe_sphere": 384, "t60k": 65, "uk": 18, "wing_nodal": 1_668},
}


def cut_of(matrix, timing):
    labels = timing.value
    return matrix.data[np.repeat(labels, np.diff(matrix.indptr)) != labels[matrix.indices]].sum()


def against_peers(quick):
    means = collections.defaultdict(list)
    for name, matrix in graphs.large(quick, KINDS):
        budget = graphs.csr_bytes(matrix) + graphs.memory_budget(matrix)
        for k in COUNTS:
            us = ours(lambda: gpucluster.partition(matrix, k, backend="numpy").labels)
            peers = {
                "METIS": metis(
                    matrix, us, k, by_volume=False, recursive=False, limit=LIMIT, ufactor=30
                ),
                "KaMinPar": kaminpar(matrix, us, k, by_volume=False),
            }
            row = {"Graph": name, "k": k, "Time": us}
            for peer, them in peers.items():
                cut = cut_of(matrix, us) / cut_of(matrix, them) if them.finished else None
                row |= {f"Cut / {peer}": cut and f"{cut:.3f}", peer: speedup(us, them)}
                means[f"the cut over {peer}'s"].append(cut)
                means[f"the speed over {peer}'s"].append(them.seconds and them.seconds / us.seconds)
            yield row | {"Memory / budget": us.memory and f"{us.memory / budget:.2f}"}
    found = {what: geometric_mean(filter(None, values)) for what, values in means.items()}
    if figures := [f"{what} {mean:.3g}" for what, mean in found.items() if mean]:
        yield f"Geometric means: {'; '.join(figures)}."


def walshaw(quick):
    folder, ratios = Path(os.environ.get("GPUCLUSTER_DATA", "")) / "walshaw", {1: [], 10: []}
    for name, best in list(BEST_KNOWN.items())[: 2 if quick else None]:
        if not (file := folder / f"{name}.graph.xz").exists():
            continue
        graph, row = gpucluster.read_graph(file), {"Graph": name, "Best known": best}
        for effort, found in ratios.items():
            us = ours(lambda: gpucluster.partition(graph, 2, 0.05, effort=effort).cut_weight)
            found.append(us.value / best)
            row |= {f"Effort {effort}": f"{found[-1]:.3f}", f"Time at {effort}": us}
        yield row
    if ratios[1]:
        default, tenfold = map(geometric_mean, ratios.values())
        yield f"Geometric means: {default:.3f} by default, and {tenfold:.3f} at `effort=10`."


def run(quick):
    yield from against_peers(quick)
    yield from walshaw(quick)
