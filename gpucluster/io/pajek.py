"""Pajek .net files.

NetworkX's reader takes ``*Edgeslist`` for ``*Edges`` without a word, and needs a line for every
vertex, so the few kinds of line are read here.
"""

import re

import numpy as np

from ..errors import InputError
from ..graph.foreign import from_attributes
from ..graph.limits import require_room
from ..graph.names import Names
from .dialect import is_number
from .numbered import header_counts
from .reading import Reading, Request, wrong_count
from .values import as_typed

START = re.compile(rb"(?:[ \t]*(?:%.*)?\n)*+[ \t]*\*(?:vertices|network)\b", re.I)
_LABEL = re.compile(r'\s*\S+\s+(?:"([^"]*)"|(\S+))')
_EDGE_SECTIONS = ("*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")

Edge = tuple[int, int, float | None]


def read(data: bytes, request: Request) -> Reading:
    n, first_mode, section, matrix_row = 0, 0, "", 0
    labels: dict[int, str] = {}
    edges: list[Edge] = []
    for number, line in enumerate(data.decode().split("\n"), 1):
        if not (fields := line.split()) or fields[0].startswith("%"):
            continue
        if fields[0].startswith("*"):
            section, matrix_row = fields[0].lower(), 0
            if section == "*vertices" and n == 0:
                n = header_counts([f.encode() for f in fields[1:2]], number, "*Vertices n")[0]
                require_room(n, 0)
                if fields[2:] and fields[2].isdecimal() and len(fields[2]) < 20:
                    first_mode = int(fields[2]) * (int(fields[2]) < n)
            elif section == "*network" and edges:
                raise InputError(f"Line {number:,} starts a second network. Keep one in the file.")
            elif section in ("*vertices", "*partition", "*vector", "*permutation", "*cluster"):
                section = "ignored"
            elif section not in (*_EDGE_SECTIONS, "*network"):
                raise InputError(f"Line {number:,} starts an unknown section, {fields[0]!r}.")
            continue
        try:
            if section == "*vertices" and (label := _LABEL.match(line)):
                labels[_vertex(fields[0], n)] = label[1] or label[2] or ""
            elif section == "*matrix":
                if matrix_row == 0 and len(fields) == n:  # both modes, as a square matrix
                    first_mode = 0
                edges += _matrix_row(fields, matrix_row, n, first_mode)
                matrix_row += 1
            elif section in _EDGE_SECTIONS:
                edges += _edges(section, fields, n)
            elif section not in ("*vertices", "ignored"):
                raise ValueError("it belongs to no section")
        except ValueError as error:
            raise InputError(f"Line {number:,} cannot be read as Pajek: {error}.") from error
    if section == "*matrix" and matrix_row < (first_mode or n):
        raise wrong_count("rows of the matrix", first_mode or n, matrix_row)
    named = len(set(labels.values())) == n > 0
    names = as_typed([labels[k] for k in range(n)]) if named else Names(range(1, n + 1))
    u, v = (np.array([edge[side] for edge in edges], np.int64) for side in (0, 1))
    values = [edge[2] for edge in edges]
    opened = rb"(?im)^[ \t]*\*(arcs.*\s*\d%s)" % (b"" if first_mode else b"|matrix")
    directed = re.search(opened, data) is not None
    graph = from_attributes(names, u, v, values, request.rules, directed=directed)
    weights = "the edges' values" if any(value is not None for value in values) else None
    return Reading(graph, {"ids": "labels" if named else "numbers", "weights": weights})


def _matrix_row(fields: list[str], row: int, n: int, first_mode: int) -> list[Edge]:
    """In a two-mode network the rows are the first mode's vertices, and the columns the rest."""
    n_rows, n_columns = first_mode or n, n - first_mode
    if len(fields) != n_columns or row >= n_rows:
        raise ValueError(f"the matrix should have {n_rows:,} rows and {n_columns:,} columns")
    return [(row, k, value) for k, value in enumerate(map(float, fields), first_mode) if value != 0]


def _edges(section: str, fields: list[str], n: int) -> list[Edge]:
    fields = fields[1:] if fields[0].endswith(":") else fields  # the relation's number
    if section.endswith("list"):
        return [(_vertex(fields[0], n), _vertex(other, n), None) for other in fields[1:]]
    if len(fields) < 2:
        raise ValueError("an edge needs two vertices")
    weight = float(fields[2]) if fields[2:] and is_number(fields[2]) else None
    return [(_vertex(fields[0], n), _vertex(fields[1], n), weight)]


def _vertex(field: str, n: int) -> int:
    if not (field.isdecimal() and 1 <= int(field) <= n):
        raise ValueError(f"{field[:40]!r} is no vertex number from 1 to {n:,}")
    return int(field) - 1
