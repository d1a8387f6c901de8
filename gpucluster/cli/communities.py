"""gpucluster communities."""

from typing import Annotated

from .. import clusters
from .options import Compute, GraphInput, option
from .output import Edges, TableOutput, write_edges
from .picture import ClusterPicture

Resolution = Annotated[
    float, option("Above 1 gives more and smaller communities. Default: 1.", metavar="R")
]


def communities(
    source: GraphInput,
    output: TableOutput,
    picture: ClusterPicture,
    compute: Compute,
    resolution: Resolution = 1.0,
    edges: Edges = None,
) -> None:
    """Find clusters of high modularity, without being told how many."""
    loaded = source.read()
    result = clusters.communities(loaded.graph, resolution, **compute.options)
    output.write(result.labels, loaded)
    write_edges(edges, result)
    picture.draw("cluster", result)
    output.show(result)
