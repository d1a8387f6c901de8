"""gpucluster local."""

import re
from typing import Annotated, Any

from ..errors import InputError
from ..walks import local_cluster
from .options import Compute, GraphInput, Loaded, option
from .output import Edges, TableOutput, write_edges
from .picture import LocalPicture

Seeds = Annotated[
    list[str],
    option("A vertex of the cluster. Repeat it for more.", None, "--from", metavar="VERTEX"),
]
MaxVolume = Annotated[
    float | None,
    option(
        "The most that its degrees may add up to. Default: the nearest good cluster.", metavar="V"
    ),
]


def local(
    source: GraphInput,
    output: TableOutput,
    picture: LocalPicture,
    compute: Compute,
    seeds: Seeds,
    max_volume: MaxVolume = None,
    edges: Edges = None,
) -> None:
    """Find the cluster around a vertex."""
    loaded = source.read()
    names = [_vertex(loaded, text) for text in seeds]
    result = local_cluster(loaded.graph, names, max_volume=max_volume, **compute.options)
    output.write(result.mask, loaded)
    write_edges(edges, result)
    picture.draw("local", result, seeds=names)
    output.show(result)


def _vertex(loaded: Loaded, text: str) -> Any:
    """The name that was typed: text if the graph has it so, or else a plain integer."""
    find, is_integer = loaded.whole.naming.find, re.fullmatch(r"0|-?[1-9][0-9]{0,999}", text)
    name = int(text) if is_integer and find(text) is None else text
    if find(name) is not None and loaded.graph.naming.find(name) is None:
        raise InputError(
            f"Vertex {name!r} is not in the largest component. Leave out --largest-component."
        )
    return name
