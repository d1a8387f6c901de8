"""From a file in any format to a Graph."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ..backend import Progress
from ..backend.session import session
from ..errors import BackendError, InputError
from ..graph import Graph
from ..graph.rules import Rules
from .reading import Reading, Request
from .source import Source, name_of


def read_graph(
    source: Source,
    *,
    format: str | None = None,
    columns: Any = None,
    weights: str | int | None = None,
    min_weight: float | None = None,
    max_weight: float | None = None,
    self_loops: str = "drop",
    symmetrize: str = "max",
    header: bool | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Graph:
    """The Graph in a file, which may be compressed. ``Graph.notes`` says what was cleaned.

    Args:
        source: a path, ``"-"`` for standard input, or an open file.
        format: edgelist, mtx, metis, dimacs, npz, parquet, gml, graphml or pajek. By default it
            is found from the content and the name.
        header: whether an edge list has a header. By default that is found, too.
        encoding: the text's encoding, where the guess is wrong.

    The other options are those of :func:`as_graph`.
    """
    request = Request(
        Rules(weights, min_weight, self_loops, symmetrize, max_weight), columns, header
    )
    with session(threads, progress):
        return read_request(source, request, format=format, encoding=encoding).graph


def read_request(
    source: Source, request: Request, *, format: str | None, encoding: str | None
) -> Reading:
    """Like :func:`read_graph`, and also how the file was understood."""
    from .formats import format_named, parse  # this loads Arrow

    name = None if format is None else format_named(format)
    with blaming(source):
        reading = parse(source, name, encoding, request)
    guessed = reading.how.get("encoding", "ascii")
    if encoding is None and not guessed.startswith(("ascii", "utf")):
        note = f"read the text as {guessed}; if names look wrong, give --encoding"
        return replace(reading, graph=replace(reading.graph, notes=(note, *reading.graph.notes)))
    return reading


@contextmanager
def blaming(source: Source) -> Iterator[None]:
    """Put the file's name before the message of any error in reading it."""
    name = name_of(source)
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error.__cause__
    except MemoryError as error:
        raise BackendError(f"{name}: This machine ran out of memory while reading it.") from error
