"""gpucluster cut."""

from typing import Annotated

import numpy as np

from ..backend import to_host
from ..cuts import Cut, bottlenecks, spectral_cut
from ..errors import InputError
from .options import Compute, GraphInput, Solver, given, option
from .output import Edges, TableOutput, write_edges
from .picture import CutPicture

MinShare = Annotated[
    float | None, option("The least share, 0 to 0.5, that the smaller side holds.", metavar="S")
]
Balance = Annotated[
    str | None, option("What --min-share counts: volume (default) or vertices.", metavar="WHAT")
]
Refine = Annotated[
    bool, option("Improve on the plain sweep (default).", None, "--refine/--no-refine")
]
Top = Annotated[
    int | None, option("List up to N cuts with disjoint sides, best first.", metavar="N")
]
FIGURES = ("size", "conductance", "weight", "volume")


def cut(
    source: GraphInput,
    output: TableOutput,
    picture: CutPicture,
    compute: Compute,
    solver: Solver,
    min_share: MinShare = None,
    balance: Balance = None,
    refine: Refine = True,
    top: Top = None,
    edges: Edges = None,
) -> None:
    """Find the graph's bottleneck: a cut of low conductance, with bounds on the best one."""
    options = given(min_share=min_share, balance=balance) | solver.options
    if top is not None and (options or not refine):
        raise InputError("--top takes no --min-share, --balance, --no-refine or solver option.")
    if top is not None and top < 1:
        raise InputError(f"--top must be at least 1, not {top}.")
    loaded = source.read()
    if top is not None:
        cuts = bottlenecks(loaded.graph, top, **compute.options)
        output.write(_ranks(cuts), loaded)
        _write_all_edges(edges, cuts)
        picture.draw("cut", cuts[0])
        figures = [{name: getattr(each, name) for name in FIGURES} for each in cuts]
        output.show(*cuts, cuts=figures)
        return
    result = spectral_cut(loaded.graph, refine=refine, **options, **compute.options)
    output.write(result.mask, loaded)
    write_edges(edges, result)
    picture.draw("cut", result)
    output.show(result)


def _ranks(cuts: list[Cut]) -> np.ndarray:
    """For each vertex, the number from 1 of the side that holds it, or 0."""
    ranks = np.zeros(cuts[0].graph.n_vertices, np.int64)
    for rank, each in enumerate(cuts, 1):
        ranks[to_host(each.side)] = rank
    return ranks


def _write_all_edges(path: str | None, cuts: list[Cut]) -> None:
    if path is not None:
        from ..io.tables import write_table

        source, target = np.concatenate([each.crossing_edges() for each in cuts]).T
        weights = [each.crossing_weights() for each in cuts]
        ranks = np.repeat(np.arange(1, len(cuts) + 1), list(map(len, weights)))
        weight = np.concatenate(weights)
        write_table(path, {"source": source, "target": target, "weight": weight, "cut": ranks})
