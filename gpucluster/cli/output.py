"""A command's results: the summary or JSON on stdout, and tables in files."""

import dataclasses
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, get_args

import numpy as np

from ..backend import to_host
from ..graph import Graph
from .command import WRITES_TABLE
from .options import Loaded, option
from .terminal import say, seconds_so_far

OUTPUT = "Output"

Edges = Annotated[
    str | None,
    option("Write the crossing edges: .csv, .tsv or .parquet.", OUTPUT, "--edges", metavar="FILE"),
    WRITES_TABLE,
]


@dataclass(frozen=True)
class Output:
    """For a command that only prints."""

    json: Annotated[bool, option("Print one JSON object.", OUTPUT, "--json")] = False

    def show(self, result: Any, graph: Graph, **more: Any) -> None:
        """Print a result's summary and the time taken, or else its scalar fields and ``more``."""
        fields = {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
        scalars = {f.name: fields[f.name] for f in dataclasses.fields(result) if _is_scalar(f.type)}
        notes = tuple(fields.get("notes", graph.notes))
        if "notes" in fields:  # the graph's own went to stderr when it was read
            result = dataclasses.replace(
                result, notes=tuple(n for n in notes if n not in graph.notes)
            )
        seconds = seconds_so_far()
        sizes = {"n_vertices": graph.n_vertices, "n_edges": graph.n_edges}
        everything = sizes | scalars | {"notes": notes, "seconds": round(seconds, 3)} | more
        self.print(f"{result!r}\nTook {seconds:.2f} s.", everything)

    def print(self, summary: str, fields: Mapping[str, Any]) -> None:
        say(json.dumps(_plain(fields), allow_nan=False) if self.json else summary)


@dataclass(frozen=True)
class TableOutput(Output):
    """For a command that labels the vertices."""

    output: Annotated[
        str | None,
        option(
            "Write each vertex's cluster: .csv, .tsv, .parquet, METIS's .part.K, or - for stdout.",
            *(OUTPUT, "-o", "--output"),
            metavar="FILE",
        ),
        WRITES_TABLE,
    ] = None

    def write(self, labels: Any, loaded: Loaded) -> None:
        """Write the labels or the mask of ``loaded.graph``, with a row for every input vertex."""
        if self.output is not None:
            from ..io.tables import write_labels

            write_labels(self.output, loaded.whole.names, loaded.spread(to_host(labels)))


def write_edges(path: str | None, result: Any) -> None:
    """Write a result's crossing edges, if the user asked for them."""
    if path is not None:
        from ..io.tables import write_table

        source, target = result.crossing_edges().T
        write_table(path, {"source": source, "target": target, "weight": result.crossing_weights()})


def _is_scalar(annotation: Any) -> bool:
    kinds = get_args(annotation) if isinstance(annotation, UnionType) else (annotation,)
    return set(kinds) <= {bool, int, float, str, NoneType}


def _plain(value: Any) -> Any:
    """A value as strict JSON has it. What is not finite becomes null."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if isinstance(value, int | float | str | None) else str(value)
