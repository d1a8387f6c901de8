"""gpucluster segment."""

from typing import Annotated

import numpy as np
import typer

from ..backend import report
from ..clusters import spectral_clustering
from ..errors import InputError
from ..graph import image_graph
from ..io.atomic import replacing
from ..io.images import PNG_SEGMENTS, read_image, read_mask, write_segments
from ..io.source import suffix_of
from .cluster import Regularization, number_or_auto
from .options import Compute, Solver, option
from .output import OUTPUT, Output
from .paths import READS, READS_EACH, WRITES
from .picture import Picture

Image = Annotated[
    str,
    typer.Argument(metavar="IMAGE...", help="Grey or colour images, or - for stdin."),
    READS_EACH,
]
Count = Annotated[int, option("The number of segments.", None, "-k", "--k", metavar="K")]
Mask = Annotated[
    str | None, option("An image that is white where pixels count.", metavar="FILE"), READS
]
Labels = Annotated[
    str | None,
    option(
        "Write each pixel's segment: .png, .npy, .csv, .tsv or .parquet.",
        *(OUTPUT, "-o", "--output"),
        metavar="FILE",
    ),
    WRITES,
]


def segment(
    image: Image,
    k: Count,
    printing: Output,
    picture: Picture,
    compute: Compute,
    solver: Solver,
    regularization: Regularization = "auto",
    mask: Mask = None,
    output: Labels = None,
) -> None:
    """Split an image into k segments that follow its objects."""
    tau = number_or_auto(regularization, float, "--regularization", "a number")
    if output is not None:
        _check_output(output, k)
    report("Reading")
    pixels, inside = read_image(image), None if mask is None else read_mask(mask)
    graph = image_graph(pixels, mask=inside, backend=compute.backend)
    result = spectral_clustering(graph, k, regularization=tau, **compute.options, **solver.options)
    height, width = pixels.shape[:2]
    if output is not None:
        _write(output, result.labels.reshape(height, width))
    picture.draw("segment", pixels, result)
    printing.show(result, height=height, width=width)


def _check_output(path: str, k: int) -> None:
    suffix = suffix_of(path)
    exact = path.lower().endswith((".png", ".npy"))
    if not exact and suffix not in (".csv", ".tsv", ".parquet"):
        raise InputError(
            f"Cannot write segments to {path}. Use .png, .npy, .csv, .tsv or .parquet, "
            "which keep every label."
        )
    if suffix == ".png" and k > PNG_SEGMENTS:
        raise InputError(f"A PNG's palette holds {PNG_SEGMENTS} segments. For more, use .npy.")


def _write(path: str, labels: np.ndarray) -> None:
    if suffix_of(path) == ".png":
        write_segments(path, labels)
    elif suffix_of(path) == ".npy":
        with replacing(path) as file:
            np.save(file, labels)
    else:
        from ..io.tables import write_labels

        write_labels(path, np.arange(labels.size), {"cluster": labels.ravel()})
