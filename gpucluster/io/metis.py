"""METIS graph files: a header 'n m [fmt [ncon]]', then a line of neighbours for each vertex."""

import re
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ..backend import CPU, Csr, concurrently, report
from ..errors import InputError
from ..graph.limits import require_room
from ..graph.matrices import from_rows
from ..graph.names import Names
from ..graph.rows import index_dtype
from ..graph.rules import Rules, count
from .cells import parse_block
from .dialect import blocks, line_at
from .numbered import CONTENT_LINE, OTHERWISE, header_counts
from .reading import Reading, Request, wrong_count
from .source import MAX_LINE
from .values import BadCell, as_vector, require_vertex_numbers

MAX_FIELD = 24
"""Bytes that a number takes, with its padding, in a file that is recognised as METIS unasked."""

_ONE_A_LINE = bytes.maketrans(b" \t", b"\n\n")


def read(data: bytes, request: Request) -> Reading:
    start, n, m, sized, ncon, weighted = _header(data)
    leading = sized + ncon
    require_room(n, min(m, len(data)))
    rules = replace(request.rules, symmetrize="max")
    if not weighted:
        rules.require_weights()
    lengths, values = _fields(data, start)
    if len(lengths) < n or lengths[n:].any():
        found = len(lengths) if len(lengths) < n else np.flatnonzero(lengths)[-1] + 1
        raise InputError(f"{wrong_count('vertices, a line each', n, int(found))} {OTHERWISE}")
    lengths, step = lengths[:n] - leading, 1 + weighted
    if len(bad := np.flatnonzero((lengths < 0) | (lengths % step != 0))):
        raise InputError(
            f"Line {_line_of(data, start, bad[0]):,} lacks a weight that the header's fmt promises."
        )
    vertex_weights = None
    if leading:
        firsts = CPU.offsets(lengths + leading, np.int64)[:-1, None] + np.arange(leading)
        if ncon:
            vertex_weights = _vertex_weights(values[firsts[:, sized:]], data, start)
        values = np.delete(values, firsts.ravel())
    index = index_dtype(max(n, len(values)))
    indptr, neighbours = CPU.offsets(lengths // step, index), values[::step]
    try:
        require_vertex_numbers(neighbours, n)
    except BadCell as cell:
        vertex = np.searchsorted(indptr, cell.row, side="right") - 1
        raise InputError(f"Line {_line_of(data, start, vertex):,} {cell}") from None
    indices = np.subtract(neighbours, 1, dtype=index, casting="unsafe")
    # A loop is listed once, and some writers count it as a whole edge.
    if len(indices) != 2 * m and len(indices) + _count_loops(indptr, indices) != 2 * m:
        raise InputError(
            f"{wrong_count('neighbours, two an edge', 2 * m, len(indices))} {OTHERWISE}"
        )
    report("Building the graph")
    weights = values[1::2] if weighted else np.broadcast_to(True, indices.shape)
    notes = (f"ignored {count(n, 'vertex size')}",) if sized else ()
    rows, names = Csr(indptr, indices, weights), Names(range(1, n + 1))
    graph = from_rows(rows, names, rules, copy=False, notes=notes)
    graph = replace(graph, vertex_weights=vertex_weights)
    return Reading(graph, {"weights": "the edge weights" if weighted else None})


def _vertex_weights(table: np.ndarray, data: bytes, start: int) -> np.ndarray:
    """An (n, ncon) table as ``Graph.vertex_weights``: int64 if whole, a vector if ncon is 1."""
    if len(bad := np.flatnonzero(~((table >= 0) & (table < np.inf)).all(axis=1))):
        line = _line_of(data, start, bad[0])
        raise InputError(f"Line {line:,} has a vertex weight that is negative or not finite.")
    if (table == np.floor(table)).all() and (table < 2.0**63).all():
        table = table.astype(np.int64)
    return table[:, 0] if table.shape[1] == 1 else table


def fits(data: bytes) -> bool:
    """Whether text of unknown format is a symmetric METIS graph, as no edge list is by chance."""
    try:
        start, n, m, sized, ncon, weighted = _header(data)
        fields = n * (sized + ncon) + 2 * m * (1 + weighted)
        # These bounds spare nearly every edge list the cost of counting its lines.
        if not 2 * fields - 1 <= len(data) - start <= MAX_FIELD * (fields + n):
            return False
        if not n - 1 <= data.count(b"\n", start) <= n + data.count(b"%") + MAX_FIELD:
            return False
        notes = read(data, Request(Rules(require_symmetric=True))).graph.notes
    except InputError:
        return False
    return all("vertex size" in note for note in notes)


def _header(data: bytes) -> tuple[int, int, int, int, int, bool]:
    """Where the body starts, n, m, a vertex's sizes and weights, and whether edges have weights."""
    found = CONTENT_LINE.search(data)
    fields, line = (found[0].split(None, 5), line_at(data, found.start())) if found else ([], 1)
    n, *rest = header_counts(fields, line, "vertices edges [fmt [ncon]]")
    fmt = f"{rest[1]:03}" if rest[1:] else "000"
    if not found or not 1 <= len(rest) <= 3 or not re.fullmatch("[01]{3}", fmt):
        raise InputError(f"Line {line:,} should be 'vertices edges [fmt [ncon]]'. {OTHERWISE}")
    ncon = max(rest[2], 1) if rest[2:] else 1
    return found.end(), n, rest[0], int(fmt[0]), int(fmt[1]) * min(ncon, len(data)), fmt[2] == "1"


def _fields(data: bytes, start: int) -> tuple[np.ndarray, np.ndarray]:
    """How many numbers each line has, and all the numbers."""

    def parse(span: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        report("Reading", span[0] / len(data))
        block = data[span[0] : span[1]]
        block = block if block.endswith(b"\n") else block + b"\n"
        if b"%" in block:
            block = re.sub(rb"(?m)^[ \t]*%.*\n", b"", block)
        text = np.frombuffer(block, np.uint8)
        blank = (text == ord(" ")) | (text == ord("\t")) | (text == ord("\n"))
        field_ends = np.flatnonzero(blank[1:] > blank[:-1])
        lengths = np.diff(np.searchsorted(field_ends, np.flatnonzero(text == ord("\n"))), prepend=0)
        if len(field_ends) == 0:
            return lengths, np.empty(0, np.int32)
        for kind in (pa.int32(), pa.float64()):
            if (values := _numbers(block.translate(_ONE_A_LINE), kind)) is not None:
                return lengths, values
        raise _no_number(data, span)

    parsed = concurrently(parse, blocks(data, start, limit=MAX_LINE))
    empty = [(np.empty(0, np.int64), np.empty(0, np.int32))]
    lengths, values = zip(*(parsed or empty), strict=True)
    return np.concatenate(lengths), np.concatenate(values)


def _numbers(lines: bytes, kind: pa.DataType) -> np.ndarray | None:
    parsing = pyarrow.csv.ParseOptions(quote_char=False)
    converting = pyarrow.csv.ConvertOptions(column_types={"x": kind}, null_values=[])
    table = parse_block(lines, ["x"], parsing, converting)
    return None if table is None else as_vector(table["x"].combine_chunks())


def _no_number(data: bytes, span: tuple[int, int]) -> InputError:
    for k, line in enumerate(data[span[0] : span[1]].split(b"\n"), line_at(data, span[0])):
        fields = line.translate(_ONE_A_LINE)
        if line.strip()[:1] not in b"%" and _numbers(fields, pa.float64()) is None:
            shown = line[:60].decode(errors="replace")
            return InputError(f"Line {k:,} should hold only numbers: {shown!r}. {OTHERWISE}")
    return InputError(f"The lines from {line_at(data, span[0]):,} on should hold only numbers.")


def _line_of(data: bytes, start: int, vertex: int | np.integer) -> int:
    lines = re.compile(rb"(?m)^(?![ \t]*%)").finditer(data, start)
    return line_at(data, next(islice(lines, int(vertex), None)).start())


def _count_loops(indptr: np.ndarray, indices: np.ndarray) -> int:
    return int(np.count_nonzero(np.repeat(np.arange(len(indptr) - 1), np.diff(indptr)) == indices))
