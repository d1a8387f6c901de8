"""gpucluster cut."""

from typing import Annotated

from ..cuts import spectral_cut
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


def cut(
    source: GraphInput,
    output: TableOutput,
    picture: CutPicture,
    compute: Compute,
    solver: Solver,
    min_share: MinShare = None,
    balance: Balance = None,
    refine: Refine = True,
    edges: Edges = None,
) -> None:
    """Find the graph's bottleneck: a cut of low conductance, with bounds on the best one."""
    loaded = source.read()
    options = given(min_share=min_share, balance=balance) | compute.options | solver.options
    result = spectral_cut(loaded.graph, refine=refine, **options)
    output.write(result.mask, loaded)
    write_edges(edges, result)
    picture.draw("cut", result)
    output.show(result)
