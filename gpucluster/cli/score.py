"""gpucluster score."""

from dataclasses import replace
from typing import Annotated

import numpy as np
import typer

from .. import clusters
from .options import Compute, GraphInput, option
from .output import Edges, Output, write_edges
from .paths import READS_MATCHING
from .picture import ClusterPicture

Labels = Annotated[
    str,
    typer.Argument(
        metavar="LABELS",
        help="A table of vertex and label, or one label a line as in a METIS .part file.",
    ),
    READS_MATCHING,
]
LabelColumns = Annotated[
    str | None, option("The columns of vertex and label in a wider table.", metavar="A,B")
]


def score(
    source: GraphInput,
    labels: Labels,
    output: Output,
    picture: ClusterPicture,
    compute: Compute,
    label_columns: LabelColumns = None,
    edges: Edges = None,
) -> None:
    """Measure clusters from any tool: conductances, normalized cut and modularity."""
    from ..io.labels import read_labels

    loaded = source.read()
    given = read_labels(labels, loaded.whole, columns=label_columns)
    values = given.values[loaded.rows]
    result = clusters.score(loaded.graph, values, backend=compute.backend, threads=compute.threads)
    names = result.cluster_names
    if given.classes is not None:
        names = np.array(given.classes, object)[names]
    result = replace(result, cluster_names=names, notes=(*result.notes, *given.notes))
    write_edges(edges, result)
    picture.draw("cluster", result)
    output.show(result)
