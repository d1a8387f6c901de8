"""gpucluster mixing."""

from typing import Annotated

from ..walks import mixing_time
from .options import Compute, GraphInput, Solver, option
from .output import OUTPUT, Output
from .paths import WRITES_TABLE
from .picture import Picture

Epsilon = Annotated[
    float, option("How near stationary, in total variation. Default: 0.25.", metavar="E")
]
Exact = Annotated[
    bool | None,
    option("Try every start. Default: on up to 2,048 vertices.", None, "--exact/--no-exact"),
]
Curve = Annotated[
    str | None,
    option(
        "Write the distance over time: .csv, .tsv or .parquet.", OUTPUT, "--curve", metavar="FILE"
    ),
    WRITES_TABLE,
]


def mixing(
    source: GraphInput,
    output: Output,
    picture: Picture,
    compute: Compute,
    solver: Solver,
    epsilon: Epsilon = 0.25,
    exact: Exact = None,
    curve: Curve = None,
) -> None:
    """Count the steps that the lazy walk takes to forget its start."""
    graph = source.read().graph
    result = mixing_time(graph, epsilon=epsilon, exact=exact, **compute.options, **solver.options)
    if curve is not None:
        from ..io.tables import write_table

        write_table(curve, dict(zip(("steps", "distance"), result.curve.T, strict=True)))
    picture.draw("mixing", result)
    output.show(result)
