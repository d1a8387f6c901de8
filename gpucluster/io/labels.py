"""Reads a labelling of a graph's vertices: our own -o table, another tool's, or a METIS .part."""

import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..errors import InputError
from ..graph import Graph
from ..graph.columns import find_column, words
from ..graph.rules import count
from .binary import PARQUET_START, parquet_table
from .cells import Table, as_read, parse_block
from .dialect import SPACED_COMMENT, Dialect, guess_dialect, head_of, is_number, line_start
from .header import MAX_TITLE_ROWS, column, is_numeric
from .read import blaming
from .source import Source, as_utf8, load
from .tables import as_arrow
from .values import as_vector, from_text_cell

_VERTEX = {"vertex", "node", "id", "name"}
_LABEL = {"cluster", "community", "partition", "part", "class", "group", "membership", "module"}
_UNLABELLED = ["", "-1", "-1.0", "NA", "NaN", "nan"]


class Labels(NamedTuple):
    values: np.ndarray
    """An integer for each vertex of the graph, in its order. -1 means left out."""
    classes: list[str] | None
    """What 0, 1, ... stand for, where the file's labels are not such numbers themselves."""
    notes: tuple[str, ...]


def read_labels(source: Source, graph: Graph, *, columns: str | None = None) -> Labels:
    """The labels in a table of vertex and label, or in one column in the order of the vertices.

    ``columns`` picks the two columns of a wider table, as in ``"name,club"``.
    """
    with blaming(source):
        data = load(source).data
        names = as_arrow(graph.names).cast(pa.large_string())
        if data.startswith(PARQUET_START):
            table = parquet_table(data)
            table = table.drop_columns([n for n in table.column_names if "__index_level_" in n])
            chosen = _choose(table.column_names, table.num_columns, columns)
            *vertices, labels = (_as_text(table[k]).fill_null("") for k in chosen)
        elif columns is None and (own := _own_table(data, names)):
            *vertices, labels = own
        else:
            names = pc.utf8_trim_whitespace(names)
            *vertices, labels = _read_text(as_utf8(data)[0], names, columns)
        values, classes = _numbered(labels)
        if not vertices:
            if len(values) != len(names):
                raise InputError(
                    f"There are {count(len(values), 'label')}, but the graph has {len(names):,} "
                    "vertices. Give a label for each, or two columns: vertex and label."
                )
            return Labels(values, classes, _order_notes(graph))
        return _by_vertex(vertices[0], values, classes, names)


def _own_table(data: bytes, names: Any) -> list[Any] | None:
    """The columns of a table as -o wrote it, whose names count to the byte, line breaks and all."""
    if not (header := re.match(rb"vertex([,\t])cluster\n", data)):
        return None
    parsing = pyarrow.csv.ParseOptions(delimiter=header[1].decode(), newlines_in_values=True)
    converting = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys("vl", names.type))
    if (table := parse_block(data[header.end() :], ["v", "l"], parsing, converting)) is None:
        return None
    vertices, labels = map(_as_text, table.columns)
    if b"'" in data:
        vertices = pa.array(list(map(from_text_cell, vertices.to_pylist())), names.type)
    known = len(vertices) and pc.all(pc.is_in(vertices, names)).as_py()
    return [vertices, pc.utf8_trim_whitespace(labels)] if known else None


def _order_notes(graph: Graph) -> tuple[str, ...]:
    """Other tools agree on the order of vertices that are numbered, but not of any others."""
    names = graph.names
    if names.dtype.kind == "i" and bool((np.diff(names) == 1).all()):
        return ()
    first = ", ".join(map(repr, names[:3].tolist()))
    return (f"the labels name no vertices, so they were taken in the order {first}, ...",)


def _as_text(cells: Any) -> Any:
    try:
        return cells.cast(pa.large_string()).combine_chunks()
    except pa.ArrowException as error:
        raise InputError(f"A column of {cells.type} holds neither vertices nor labels.") from error


def _read_text(data: bytes, names: Any, columns: str | None) -> list[Any]:
    text = head_of(data)
    dialect = guess_dialect(text)
    if pc.any(pc.match_substring_regex(names, "^[#%]")).as_py():
        dialect = Dialect(dialect.delimiter, SPACED_COMMENT)
    if not (sample := dialect.sample(text)):
        raise InputError("There are no labels in it.")
    rows = [cells for _, cells in sample]
    width = len(rows[-1]) if any(column(rows, len(rows[-1]) - 1)) else len(rows[-1]) - 1
    first = _first_row(rows, width, names, len(data.strip().splitlines()) if width == 1 else 0)
    header = rows[first - 1] if first and len(rows[first - 1]) >= width else None
    chosen = _choose(header, width, columns)
    start = line_start(text, sample[first][0])
    table = Table(data, start, dialect, max(width, len(rows[-1])), may_be_empty=chosen[1:])
    blocks = table.read(dict.fromkeys(chosen, as_read))
    return [_as_text(pa.chunked_array(cells, pa.string())) for cells in blocks]


def _first_row(rows: list[list[str]], width: int, names: Any, n_lines: int) -> int:
    """The first row below the titles and the header."""
    if len(rows) == 1:
        return 0
    if width == 1:
        worded = is_numeric(column(rows[1:], 0)) and not is_number(rows[0][0])
        return int(worded or (n_lines == len(names) + 1 and not is_number(rows[0][0])))
    for k, cells in enumerate(rows[:MAX_TITLE_ROWS]):
        heading = set(words(cells[0])) <= _VERTEX and set(words(cells[-1])) & (_LABEL | {"label"})
        if (
            k == 0
            and heading
            and not is_number(cells[0])
            and is_numeric(column(rows[1:], width - 1))
        ):
            continue
        ends = pa.array([from_text_cell(cell) for cell in cells[: max(width - 1, 1)]], names.type)
        if is_number(cells[0]) or (len(cells) >= width and pc.any(pc.is_in(names, ends)).as_py()):
            return k
    return 1


def _choose(header: list[str] | None, width: int, columns: str | None) -> list[int]:
    """The column of the vertices, if there is one, and that of the labels."""
    if columns is not None:
        chosen = [find_column(name, header, width) for name in columns.split(",")]
        if len(chosen) not in (1, 2) or len(set(chosen)) < len(chosen):
            raise InputError(f"Name the columns of vertex and label, not {columns!r}.")
        return chosen
    parts = [set(words(name)) for name in header or ()]
    label = [k for k, p in enumerate(parts) if p & _LABEL]
    label = label or [k for k, p in enumerate(parts) if p == {"label"}]
    vertex = [k for k, p in enumerate(parts) if p and p <= _VERTEX and k not in label]
    if len(label) == 1 and vertex:
        return [vertex[0], label[0]]
    if width <= 2:
        return list(range(width))
    raise InputError(
        f"It is unclear which of the {width} columns hold the vertices and the labels. "
        "Name the two with --label-columns VERTEX,LABEL."
    )


def _numbered(labels: Any) -> tuple[np.ndarray, list[str] | None]:
    coded = labels.dictionary_encode()
    texts = coded.dictionary.to_pylist()
    classes = sorted(set(texts) - set(_UNLABELLED))
    digits = [text.removesuffix(".0") for text in classes]  # pandas, once a value is missing
    whole = all(text.isascii() and text.isdecimal() and len(text) < 19 for text in digits)
    whole = whole and len(set(map(int, digits))) == len(digits)
    number = dict(zip(classes, map(int, digits) if whole else range(len(classes)), strict=True))
    values = np.array([number.get(text, -1) for text in texts], np.int64)
    return values[as_vector(coded.indices)], None if whole else classes


def _by_vertex(vertices: Any, values: np.ndarray, classes: list[str] | None, names: Any) -> Labels:
    if len(pc.unique(names)) < len(names):
        raise InputError("Two vertices' names print alike. Use Parquet, or a label a line.")
    rows = pc.index_in(vertices, names)
    if rows.null_count:  # names that were guarded against running as formulas
        vertices = pa.array(list(map(from_text_cell, vertices.to_pylist())), names.type)
        rows = pc.index_in(vertices, names)
    if rows.null_count:
        unknown = vertices.filter(rows.is_null())
        raise InputError(
            f"The graph has no vertex {unknown[0].as_py()!r} ({len(unknown):,} of the file's are "
            f"unknown). Its first are {', '.join(map(repr, names[:3].to_pylist()))}."
        )
    rows = as_vector(rows)
    labels, seen = np.full(len(names), -1), np.zeros(len(names), bool)
    labels[rows], seen[rows] = values, True
    if len(twice := np.flatnonzero(labels[rows] != values)):
        raise InputError(f"Vertex {vertices[twice[0]].as_py()!r} has two different labels.")
    missing = len(names) - int(np.count_nonzero(seen))
    notes = (f"left out {count(missing, 'vertex')} without a label",) if missing else ()
    return Labels(labels, classes, notes)
