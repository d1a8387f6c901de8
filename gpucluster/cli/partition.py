"""gpucluster partition."""

from typing import Annotated, Any

from .. import clusters
from ..errors import InputError
from ..graph import Graph
from .options import Compute, GraphInput, option
from .output import Edges, TableOutput, write_edges
from .picture import ClusterPicture

Count = Annotated[int, option("How many parts.", None, "-k", "--k", metavar="K")]
Imbalance = Annotated[
    float, option("How far a part may exceed its share. Default: 0.03.", metavar="E")
]
BalanceBy = Annotated[
    str | None,
    option(
        "vertices, volume, or which of a METIS file's vertex weights, from 1. "
        "Default: the file's, or else vertices.",
        metavar="B",
    ),
]
Shares = Annotated[str | None, option("Each part's share, such as 2,1,1.", metavar="A,B,...")]
Connected = Annotated[bool, option("Make each part connected.", None, "--connected")]
Effort = Annotated[
    float, option("Take about this many times as long, for a lighter cut.", metavar="N")
]


def partition(
    source: GraphInput,
    output: TableOutput,
    picture: ClusterPicture,
    compute: Compute,
    k: Count,
    imbalance: Imbalance = 0.03,
    balance: BalanceBy = None,
    shares: Shares = None,
    connected: Connected = False,
    effort: Effort = 1,
    edges: Edges = None,
) -> None:
    """Split the graph into k equal parts with few edges between them, as METIS does."""
    try:
        sizes = None if shares is None else [float(share) for share in shares.split(",")]
    except ValueError:
        raise InputError(f"--shares must be numbers such as 2,1,1, not {shares!r}.") from None
    loaded = source.read()
    weights = _chosen_weights(loaded.graph, balance)
    result = clusters.partition(
        loaded.graph, k, imbalance, weights, sizes, connected, effort, **compute.options
    )
    output.write(result.labels, loaded)
    write_edges(edges, result)
    picture.draw("cluster", result)
    output.show(result)


def _chosen_weights(graph: Graph, balance: str | None) -> Any:
    if balance in (None, "vertices", "volume"):
        return balance
    weights = graph.vertex_weights
    columns = () if weights is None else weights.reshape(graph.n_vertices, -1).T
    numbered = {str(number): column for number, column in enumerate(columns, 1)}
    if balance not in numbered:
        choices = ", ".join(["vertices", "volume", *numbered])
        raise InputError(f"For this graph --balance must be one of {choices}, not {balance!r}.")
    return numbered[balance]
