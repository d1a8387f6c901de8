"""The groups of options that commands share. An option left out keeps the library's default."""

from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any

import numpy as np
import typer

from ..errors import InputError
from ..graph import Graph, knn_graph
from ..graph.rules import Rules
from ..io.read import blaming, read_request
from ..io.reading import Reading, Request
from ..io.source import suffix_of
from .paths import READS_EACH
from .terminal import tell

READING, POINTS, COMPUTING = "Reading the graph", "Points", "Computing"


def option(text: str, panel: str | None = None, *flags: str, metavar: str | None = None) -> Any:
    return typer.Option(
        *flags, help=text, rich_help_panel=panel, metavar=metavar, show_default=False
    )


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set."""
    return {name: value for name, value in options.items() if value is not None}


BackendName = Annotated[
    str | None,
    option("auto, numpy or cupy. Default: $GPUCLUSTER_BACKEND or auto.", COMPUTING, metavar="NAME"),
]


@dataclass(frozen=True)
class Loaded:
    graph: Graph
    """What to work on."""
    whole: Graph
    """The same, before --largest-component."""
    rows: np.ndarray | slice
    """Where the vertices of ``graph`` stand in ``whole``."""
    how: dict[str, Any]

    def spread(self, labels: np.ndarray) -> np.ndarray:
        """Labels of ``graph`` for every vertex of the input, with -1 for those left out."""
        everyone = np.full(self.whole.n_vertices, -1, np.int64)
        everyone[self.rows] = labels
        return everyone


@dataclass(frozen=True)
class GraphInput:
    graph: Annotated[
        str,
        typer.Argument(metavar="GRAPH...", help="Graph files, or - for standard input."),
        READS_EACH,
    ]
    largest_component: Annotated[
        bool, option("Keep only the largest connected component.", READING, "--largest-component")
    ] = False
    format: Annotated[
        str | None,
        option(
            "edgelist, mtx, metis, dimacs, npz, parquet, gml, graphml or pajek. Default: guessed.",
            READING,
            metavar="NAME",
        ),
    ] = None
    columns: Annotated[
        str | None, option("The two columns of ends, by name or from 1.", READING, metavar="A,B")
    ] = None
    weights: Annotated[
        str | None,
        option(
            "Which column, or ignore. invert:COLUMN for lengths, neglog:COLUMN for E-values.",
            READING,
            metavar="COLUMN",
        ),
    ] = None
    min_weight: Annotated[float | None, option("Drop lighter edges.", READING, metavar="W")] = None
    max_weight: Annotated[
        float | None, option("Lower heavier weights to this.", READING, metavar="W")
    ] = None
    self_loops: Annotated[str, option("drop (default) or keep.", READING, metavar="RULE")] = "drop"
    symmetrize: Annotated[
        str, option("Join two directions by max (default), sum or mean.", READING, metavar="RULE")
    ] = "max"
    header: Annotated[
        bool | None,
        option(
            "Whether an edge list has a header. Default: guessed.", READING, "--header/--no-header"
        ),
    ] = None
    encoding: Annotated[
        str | None, option("The text's encoding. Default: guessed.", READING, metavar="NAME")
    ] = None
    points: Annotated[
        bool, option("The file is a table or .npy of points: join near ones.", POINTS, "--points")
    ] = False
    neighbors: Annotated[
        int | None, option("How many to join each to. Default: 10.", POINTS, metavar="K")
    ] = None
    metric: Annotated[
        str | None, option("euclidean (default) or cosine.", POINTS, metavar="NAME")
    ] = None
    search: Annotated[
        str | None, option("auto (default), exact or approximate.", POINTS, metavar="HOW")
    ] = None
    backend: BackendName = None

    def _read_edges(self) -> Reading:
        if given(k=self.neighbors, metric=self.metric, search=self.search):
            raise InputError("--neighbors, --metric and --search need --points.")
        if suffix_of(self.graph) == ".npy":
            raise InputError(f"{self.graph}: A .npy file is read as points. Give --points.")
        rules = Rules(
            self.weights,
            self.min_weight,
            self.self_loops,
            self.symmetrize,
            self.max_weight,
            caller="command",
        )
        request = Request(rules, self.columns, self.header)
        return read_request(self.graph, request, format=self.format, encoding=self.encoding)

    def _read_points(self) -> Reading:
        from ..io.points import read_points

        if given(format=self.format, max_weight=self.max_weight) or self.self_loops != "drop":
            raise InputError("--format, --max-weight and --self-loops do not apply to --points.")
        options = given(k=self.neighbors, metric=self.metric, search=self.search)
        options |= given(weights=self.weights, min_weight=self.min_weight, backend=self.backend)
        with blaming(self.graph):
            coordinates, names, notes = read_points(
                self.graph, columns=self.columns, header=self.header, encoding=self.encoding
            )
            graph = knn_graph(coordinates, names=names, symmetrize=self.symmetrize, **options)
        how = {"format": "points", "weights": self.weights or "local"}
        return Reading(replace(graph, notes=(*notes, *graph.notes)), how)

    def read(self, *, quiet: bool = False) -> Loaded:
        """Read the graph, and tell the user what was cleaned."""
        reading = self._read_points() if self.points else self._read_edges()
        whole = reading.graph
        graph = whole.largest_component() if self.largest_component else whole
        rows: np.ndarray | slice = slice(None)
        if graph is not whole:
            rows = np.flatnonzero(whole.components.largest)
        for note in () if quiet else graph.notes:
            tell(f"note: {note}")
        return Loaded(graph, whole, rows, reading.how)


@dataclass(frozen=True)
class Compute:
    backend: BackendName = None
    seed: Annotated[int | None, option("Default: 0.", COMPUTING, metavar="N")] = None
    threads: Annotated[
        int | None, option("CPU threads. Default: one for each core.", COMPUTING, metavar="N")
    ] = None
    progress: Annotated[
        bool, option("Show progress on long work (default).", COMPUTING, "--progress/--no-progress")
    ] = True

    @property
    def options(self) -> dict[str, Any]:
        """The command's session carries the progress."""
        return given(backend=self.backend, seed=self.seed, threads=self.threads)


@dataclass(frozen=True)
class Solver:
    solver: Annotated[
        str | None, option("auto (default), lobpcg or power.", COMPUTING, metavar="NAME")
    ] = None
    tol: Annotated[
        float | None, option("The residual to reach, relative to the gap.", COMPUTING, metavar="T")
    ] = None
    max_iter: Annotated[
        int | None, option("Give up after this many iterations.", COMPUTING, metavar="N")
    ] = None

    @property
    def options(self) -> dict[str, Any]:
        return given(**asdict(self))
