"""gpucluster demo."""

import time
from typing import Annotated

from ..backend import report
from ..cuts import spectral_cut
from ..graph import generators
from .options import Compute, option
from .output import Output
from .picture import CutPicture
from .terminal import say, tell

Vertices = Annotated[int, option("About how many vertices. Default: 1,000,000.", metavar="N")]


def demo(
    output: Output, picture: CutPicture, compute: Compute, vertices: Vertices = 1_000_000
) -> None:
    """Generate a road network of a million vertices, and find its bottleneck."""
    report("Generating")
    graph = generators.roads(vertices)
    sizes = f"{graph.n_vertices:,} vertices and {graph.n_edges:,} edges"
    (tell if output.json else say)(f"Generated a road network of {sizes}.")
    started = time.perf_counter()
    result = spectral_cut(graph, **compute.options)
    seconds = time.perf_counter() - started
    picture.draw("cut", result)
    output.show(result, cut_seconds=round(seconds, 3))
    if not output.json:
        say(f"The cut took {seconds:.2f} s of that. Try your own graph: gpucluster cut FILE")
