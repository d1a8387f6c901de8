"""gpucluster hierarchy."""

from typing import Annotated

from .. import clusters
from ..errors import InputError
from .options import Compute, GraphInput, option
from .output import TableOutput
from .picture import Picture

Counts = Annotated[
    list[int] | None,
    option("A number of clusters. Repeat it for more columns.", None, "-k", "--k", metavar="K"),
]
FIGURES = ("k", "modularity", "normalized_cut", "cut_weight", "sizes")


def hierarchy(
    source: GraphInput, output: TableOutput, picture: Picture, compute: Compute, k: Counts = None
) -> None:
    """Find clusterings that nest, for any numbers of clusters, in one run."""
    counts = list(dict.fromkeys(k or ()))
    if min(counts, default=1) < 1:
        raise InputError(f"-k must be at least 1, not {min(counts)}.")
    if output.output is not None and not counts:
        raise InputError("-o writes a column for each -k. Add at least one, such as -k 10.")
    loaded = source.read()
    tree = clusters.hierarchy(loaded.graph, **compute.options)
    levels = [tree.clusters(count) for count in counts]
    output.write_columns({f"k{level.k}": level.labels for level in levels}, loaded)
    picture.draw("hierarchy", tree, k=max(counts, default=None))
    output.show(
        tree,
        *levels,
        clusterings=[{name: getattr(level, name) for name in FIGURES} for level in levels],
    )
