"""Reads points, one a row, from a .npy file, a Parquet file or a text table."""

import io
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..errors import InputError
from ..graph.columns import find_column, words
from ..graph.rules import count
from .binary import PARQUET_START, parquet_table
from .cells import Table, as_read
from .dialect import guess_dialect, head_of, is_number, line_start
from .header import counts_from
from .source import Source, as_utf8, load
from .values import as_typed, from_text_cell

NPY_START = b"\x93NUMPY"
_ID_WORDS = {"id", "index", "idx", "name", "barcode", "unnamed", "vertex", "key"}
_LABEL_WORDS = {"label", "class", "cluster", "target", "category", "leiden", "louvain", "batch"}
LISTED_COLUMNS = 5
"""The most columns that a note names."""


class Points(NamedTuple):
    coordinates: np.ndarray
    names: np.ndarray | None
    notes: tuple[str, ...]


class _Columns(NamedTuple):
    """A table whose columns have not been given their roles."""

    header: list[str] | None
    samples: list[list[str]]
    """Each column's first cells, as text."""
    texts: Callable[[int], list[str]]
    numbers: Callable[[list[int]], list[np.ndarray]]


def read_points(
    source: Source, *, columns: str | None, header: bool | None, encoding: str | None
) -> Points:
    """The coordinates are the ``columns`` given, or else all numeric ones but ids and labels."""
    data = load(source).data
    if data.startswith(NPY_START):
        return _read_npy(data, columns)
    if data.startswith(PARQUET_START):
        return _assign_roles(_parquet_columns(data), columns)
    return _assign_roles(_text_columns(as_utf8(data, encoding)[0], header), columns)


def _read_npy(data: bytes, columns: str | None) -> Points:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, EOFError, SyntaxError) as error:
        raise InputError(f"It is damaged, or holds no plain array of numbers ({error}).") from error
    array = array[:, None] if array.ndim == 1 else array
    if columns is not None and array.ndim == 2:
        array = array[:, [find_column(name, None, array.shape[1]) for name in columns.split(",")]]
    return Points(array, None, ())


def _assign_roles(table: _Columns, given: str | None) -> Points:
    width = len(table.samples)
    ids = [k for k in range(width) if _holds_ids(table, k)]
    if given is not None:
        chosen = [find_column(name, table.header, width) for name in given.split(",")]
    else:
        chosen = [k for k in range(width) if k not in ids and _holds_coordinates(table, k)]
    if not chosen:
        raise InputError("No column holds coordinates. Name them with --columns A,B,C.")

    def titles(columns: list[int]) -> str:
        shown = [
            repr(table.header[k]) if table.header else str(k + 1) for k in columns[:LISTED_COLUMNS]
        ]
        return ", ".join(shown + ["..."] * (len(columns) > LISTED_COLUMNS))

    coordinates = np.column_stack(table.numbers(chosen))
    note, names = f"read {count(len(chosen), 'column')} as coordinates ({titles(chosen)})", None
    unused = sorted(set(range(width)) - set(chosen))
    for k in (k for k in ids if k in unused):
        if len(set(texts := table.texts(k))) == len(texts):
            note, names = f"{note}, and {titles([k])} as names", as_typed(texts).array
            unused.remove(k)
            break
    return Points(coordinates, names, (note + f"; ignored {titles(unused)}" * bool(unused),))


def _holds_ids(table: _Columns, k: int) -> bool:
    """Distinct texts, whole numbers under a heading like id, or a first column that counts up."""
    sample = table.samples[k]
    if not _is_numeric(sample):
        return len(set(sample)) == len(sample)
    if not all(cell.isdecimal() for cell in sample):
        return False
    if table.header and (not table.header[k] or _ID_WORDS & set(words(table.header[k]))):
        return True
    return k == 0 and len(table.samples) > 2 and counts_from(int(sample[0]), sample)


def _holds_coordinates(table: _Columns, k: int) -> bool:
    sample, heading = table.samples[k], words(table.header[k]) if table.header else []
    whole = all(cell.removeprefix("-").removesuffix(".0").isdecimal() for cell in sample)
    return _is_numeric(sample) and not (whole and _LABEL_WORDS & set(heading[-1:]))


def _is_numeric(cells: list[str]) -> bool:
    """Whether a column is meant to hold numbers, so that its other cells are mistakes."""
    filled = [cell for cell in cells if cell not in ("", "NA", "?", "None")]
    return 2 * sum(map(is_number, filled)) > len(filled)


def _counts_up(cells: list[str]) -> bool:
    return counts_from(0, cells) or counts_from(1, cells)


def _text_columns(data: bytes, has_header: bool | None) -> _Columns:
    head = head_of(data)
    dialect = guess_dialect(head)
    lines = dialect.sample(head)
    while len(lines) > 2 and _is_title(lines[0][1]) and len(lines[-1][1]) > 2:
        del lines[0]
    if len(lines) < 2:
        raise InputError("There must be a row for each of at least 2 points.")
    first, *body = (cells for _, cells in lines)
    width = len(body[0])
    if len(first) == width - 1 and not any(map(is_number, first)):  # R gives row names no heading
        first = ["", *first]

    def samples(rows: list[list[str]]) -> list[list[str]]:
        return [[cells[k] for cells in rows if k < len(cells)] for k in range(width)]

    if has_header is None:
        has_header = _is_header(first, samples(body))
    if has_header and len(first) != width:
        raise InputError(f"The header has {count(len(first), 'field')}, and the next row {width}.")
    start = line_start(head, lines[has_header][0])
    table = Table(data, start, dialect, width, hint="Each point needs every coordinate.")

    def texts(k: int) -> list[str]:
        table.may_be_empty = [k]
        return [
            from_text_cell(c) for block in table.read({k: as_read})[0] for c in block.to_pylist()
        ]

    def numbers(chosen: list[int]) -> list[np.ndarray]:
        return list(map(table.numbers, table.read(dict.fromkeys(chosen, as_read))))

    rows = body if has_header else [first, *body]
    return _Columns(first if has_header else None, samples(rows), texts, numbers)


def _is_title(cells: list[str]) -> bool:
    return not is_number(cells[0]) and not any(cells[1:])


def _is_header(first: list[str], samples: list[list[str]]) -> bool:
    """Words above numbers, or the column numbers that pandas writes for an unnamed table."""
    above_numbers = [
        cell for cell, below in zip(first, samples, strict=False) if _is_numeric(below)
    ]
    if not first[0] or not all(map(is_number, above_numbers)):
        worded = any(cell and not is_number(cell) and cell != "NA" for cell in above_numbers)
        return worded or _counts_up(first[1:])
    if len(first) < 2 or not _counts_up(first):
        return False
    if all(cell.isdecimal() for below in samples for cell in below):
        raise InputError(
            "The first row could be a point or number the columns. Give --header or --no-header."
        )
    return True


def _parquet_columns(data: bytes) -> _Columns:
    """A column of lists, as embeddings are often stored, gives a coordinate for each entry."""
    table = parquet_table(data)
    if table.num_rows < 2:
        raise InputError("There must be a row for each of at least 2 points.")

    def sample(cells: Any) -> list[str]:
        values = cells[:100].to_pylist()
        return [str(x[0] if isinstance(x, list) and x else x) for x in values]

    def numbers(k: int) -> np.ndarray:
        try:
            if pa.types.is_nested(table[k].type):
                return np.stack(table[k].to_numpy()).astype(np.float64)
            return table[k].cast(pa.float64(), safe=False).to_numpy()
        except (pa.ArrowException, ValueError, TypeError) as error:
            name = table.column_names[k]
            raise InputError(f"Column {name!r} holds no coordinates ({error}).") from error

    return _Columns(
        table.column_names,
        list(map(sample, table.columns)),
        lambda k: list(map(str, table[k].to_pylist())),
        lambda chosen: list(map(numbers, chosen)),
    )
