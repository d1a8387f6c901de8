"""gpucluster cluster."""

from typing import Annotated, Any

from ..clusters import spectral_clustering
from ..errors import InputError
from .options import Compute, GraphInput, Solver, option
from .output import Edges, TableOutput, write_edges
from .picture import SpectralPicture

Count = Annotated[str, option("How many clusters, or auto.", None, "-k", "--k", metavar="K")]
MinK = Annotated[int | None, option("With -k auto: at least this many.", metavar="K")]
MaxK = Annotated[int | None, option("With -k auto: at most this many. Default: 128.", metavar="K")]
MinSize = Annotated[int | None, option("The fewest vertices in a cluster.", metavar="N")]
Regularization = Annotated[
    str, option("What to add to each degree, or auto (default).", metavar="TAU")
]


def cluster(
    source: GraphInput,
    output: TableOutput,
    picture: SpectralPicture,
    compute: Compute,
    solver: Solver,
    k: Count,
    min_k: MinK = None,
    max_k: MaxK = None,
    min_size: MinSize = None,
    regularization: Regularization = "auto",
    edges: Edges = None,
) -> None:
    """Find k clusters. Isolated vertices and tiny components get the label -1."""
    count = number_or_auto(k, int, "-k", "a whole number")
    tau = number_or_auto(regularization, float, "--regularization", "a number")
    loaded = source.read()
    options = compute.options | solver.options
    options |= {"min_k": min_k, "max_k": max_k, "min_size": min_size}
    result = spectral_clustering(loaded.graph, count, regularization=tau, **options)
    output.write(result.labels, loaded)
    write_edges(edges, result)
    picture.draw("cluster", result)
    output.show(result)


def number_or_auto(text: str, kind: type, flag: str, wanted: str) -> Any:
    try:
        return "auto" if text.lower() == "auto" else kind(text)
    except ValueError:
        raise InputError(f"{flag} must be {wanted} or auto, not {text!r}.") from None
