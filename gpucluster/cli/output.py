"""A command's results: the summary or JSON on stdout, and tables in files."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from ..backend import to_host
from ..graph.result import Result, plain
from .command import one_of_several
from .options import Loaded, option
from .paths import WRITES_TABLE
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

    json: Annotated[bool, option("Print a line of JSON for each input.", OUTPUT, "--json")] = False

    def show(self, result: Result, *others: Result, **more: Any) -> None:
        """Print summaries and the time taken, or else the first's ``to_dict()`` and ``more``."""
        told = result.graph.notes  # these went to stderr when the graph was read
        summaries = [
            repr(replace(each, notes=tuple(n for n in each.notes if n not in told)))  # type: ignore[type-var]
            for each in (() if self.json else (result, *others))
        ]
        seconds = seconds_so_far()
        fields = result.to_dict() | {"seconds": round(seconds, 3)} | more if self.json else {}
        lines = [result.graph.columns_read, *summaries, f"Took {seconds:.2f} s."]
        self.print("\n".join(filter(None, lines)), fields)

    def print(self, summary: str, fields: Mapping[str, Any]) -> None:
        source = {"file": file} if (file := one_of_several.get()) else {}
        say(json.dumps(source | plain(fields), allow_nan=False) if self.json else summary)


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
        self.write_columns({"cluster": labels}, loaded)

    def write_columns(self, columns: Mapping[str, Any], loaded: Loaded) -> None:
        """The same for several labellings, each under its heading."""
        if self.output is not None:
            from ..io.tables import write_labels

            spread = {name: loaded.spread(to_host(labels)) for name, labels in columns.items()}
            write_labels(self.output, loaded.whole.names, spread)


def write_edges(path: str | None, result: Any) -> None:
    """Write a result's crossing edges, if the user asked for them."""
    if path is not None:
        from ..io.tables import write_table

        source, target = result.crossing_edges().T
        write_table(path, {"source": source, "target": target, "weight": result.crossing_weights()})
