"""From a column's text to vertex ids, row numbers or weights."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..backend import Array, concurrently, host_loop
from ..graph.ids import names_of
from ..graph.names import Names

PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,3999}")
"""An integer that prints as it was typed. Python converts at most 4,300 digits."""
FORMULA = re.compile(r"'*[=+\-@\t\r]")
"""How a cell starts that a spreadsheet would run, or that looks like one made safe."""

MINUS, ZERO = b"-0"

_GROUPED = {
    ",": r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$",
    ".": r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$",
}
"""Numbers in which this mark can separate thousands."""
_OTHER_MARK = {",": ".", ".": ","}


class BadCell(Exception):
    """Completes the sentence "Line 7 ...", for whoever knows the row's line."""

    def __init__(self, row: int, fault: str) -> None:
        super().__init__(fault)
        self.row = row


def text_buffers(cells: Any) -> tuple[np.ndarray, np.ndarray]:
    """The offsets and the bytes of an Arrow array of strings."""
    _, offsets, text = cells.buffers()
    ends = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    return ends, np.frombuffer(text or b"", np.uint8, ends[-1])


def as_vector(array: Any) -> np.ndarray:
    return np.from_dlpack(array)  # to_numpy would import pandas


@host_loop
def _read_plain(offsets: Array, text: Array, out: Array) -> bool:
    """Parse plain integers. Arrow's cast would also take 007, 0x7 and -0, which are other names."""
    for k in range(out.shape[0]):
        start, end = np.int64(offsets[k]), np.int64(offsets[k + 1])
        first = start + np.int64(end - start > 1 and text[start] == MINUS)
        if not 0 < end - first <= 19 or (text[first] == ZERO and end - start > 1):
            return False
        value = np.uint64(0)
        for p in range(first, end):
            digit = np.uint64(text[p]) - np.uint64(ZERO)
            if digit > np.uint64(9):
                return False
            value = value * np.uint64(10) + digit
        if value >> np.uint64(63):
            return False
        out[k] = np.int64(value) if first == start else -np.int64(value)
    return True


def plain_integers(cells: Any) -> np.ndarray | None:
    """The cells as integers, if they all print as they were typed and fit 64 bits."""
    if isinstance(cells, np.ndarray):
        return cells
    values = np.empty(len(cells), np.int64)
    if len(cells) == 0:
        return values.astype(np.int32)
    if not _read_plain(*text_buffers(cells), values):
        return None
    return values.astype(np.int32) if -(2**31) < values.min() <= values.max() < 2**31 else values


def ids(cells: Any) -> Any:
    """A block's ids: integers if they can be, else the cells themselves."""
    if (integers := plain_integers(cells)) is not None:
        return integers
    if (text_buffers(cells)[1] == ord("\n")).any():
        row = next(k for k, cell in enumerate(cells.to_pylist()) if "\n" in cell)
        raise BadCell(row, "opens a quote that runs past the end of the line.")
    return cells


def joined_ids(*columns: list[Any]) -> Sequence[Any]:
    """Each column's blocks as one vector. If any id is text, all are."""
    if all(isinstance(block, np.ndarray) for column in columns for block in column):
        return concurrently(lambda c: np.concatenate(c or [np.empty(0, np.int32)]), columns)
    return [
        pa.chunked_array(
            [pa.array(b).cast(pa.string()) if isinstance(b, np.ndarray) else b for b in column]
        )
        for column in columns
    ]


def as_typed(labels: list[Any]) -> Names:
    """Names that a file gave as text: integers if all are plain integers."""
    plain = all(PLAIN_INTEGER.fullmatch(str(label)) for label in labels)
    return names_of([int(label) if plain else str(label) for label in labels])


def row_numbers(cells: Any, n: int) -> np.ndarray:
    """Vertex numbers from 1 to n, as rows from 0."""
    values = plain_integers(cells)
    if values is None:
        values = numbers([cells])
    require_vertex_numbers(values, n)
    return (values - 1).astype(np.int32 if n < 2**31 else np.int64, copy=False)


def require_vertex_numbers(values: np.ndarray, n: int) -> None:
    if len(values) == 0 or (values.dtype.kind == "i" and 1 <= values.min() <= values.max() <= n):
        return
    if len(bad := np.flatnonzero(~((values >= 1) & (values <= n) & (values == np.floor(values))))):
        fault = f"names vertex {values[bad[0]]:.15g}, but the vertices are numbered 1 to {n:,}."
        raise BadCell(int(bad[0]), fault)


def numbers(blocks: list[Any], *, semicolons: bool = False, hint: str = "") -> np.ndarray:
    """A whole column as float64, whichever mark its writer used for decimals and thousands."""
    starts = np.cumsum([0, *map(len, blocks)]).tolist()
    values, blocks = np.empty(starts[-1]), concurrently(_without_spaces, blocks)
    grouping = _grouping_mark(blocks, starts, semicolons)

    def convert(k: int) -> None:
        cells = blocks[k]
        if grouping:
            cells = pc.if_else(
                pc.match_substring_regex(cells, _GROUPED[grouping]),
                pc.replace_substring(cells, grouping, ""),
                pc.replace_substring(cells, grouping, "?"),  # so that it is refused
            )
            cells = pc.replace_substring(cells, ",", ".")
        try:
            values[starts[k] : starts[k + 1]] = as_vector(cells.cast(pa.float64()))
        except pa.ArrowInvalid:
            row = _first_non_number(cells)
            cell = blocks[k][row].as_py()
            mixed = grouping and re.fullmatch(r"[\d.,]+", cell)
            others = f", where others have a decimal {_OTHER_MARK[grouping]!r}" if mixed else ""
            fault = f"has {cell[:40]!r} in place of a number{others}. {hint}"
            raise BadCell(starts[k] + row, fault.strip()) from None

    concurrently(convert, [k for k, cells in enumerate(blocks) if len(cells)])
    return values


def _without_spaces(cells: Any) -> Any:
    """1 234,5 and 1'234.5 without the marks that can only separate thousands."""
    if len(cells) == 0 or text_buffers(cells)[1].view(np.int8).min() > ord("'"):
        return cells
    grouped = pc.match_substring_regex(cells, r"^\d{1,3}([\pZ'’]\d{3})+([.,]\d*)?$")
    return pc.if_else(grouped, pc.replace_substring_regex(cells, r"[\pZ'’]", ""), cells)


def _first_non_number(cells: Any) -> int:
    form = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|inf|infinity)$"
    return max(pc.index(pc.match_substring_regex(cells, form), False).as_py(), 0)


def _grouping_mark(blocks: list[Any], starts: list[int], semicolons: bool) -> str:
    """The mark that is not the column's decimal mark, or "" if its numbers are plain."""
    commas = any((text_buffers(cells)[1] == ord(",")).any() for cells in blocks if len(cells))
    if not (commas or semicolons):
        return ""
    doubt = None
    for start, cells in zip(starts, blocks, strict=False):
        for mark, other in _OTHER_MARK.items():
            marked = pc.match_substring(cells, mark)
            grouped = pc.match_substring_regex(cells, _GROUPED[mark])
            if pc.any(pc.and_not(marked, grouped)).as_py():
                return other if commas else ""
            if doubt is None and pc.any(marked).as_py():
                row = pc.index(marked, True).as_py()
                doubt = start + row, cells[row].as_py(), mark
    if doubt is None:
        return ""
    row, cell, mark = doubt
    if cell.count(mark) > 1:
        return mark
    # Semicolons go with decimal commas. And thousands are not marked on every single value.
    if semicolons and (mark == "," or all(_all_hold(cells, mark) for cells in blocks)):
        return _OTHER_MARK[mark] if commas else ""
    raise BadCell(
        row,
        f"has {cell!r}, where {mark!r} could mark decimals or thousands. "
        "Save the numbers without thousands separators, and with a decimal point.",
    )


def _all_hold(cells: Any, mark: str) -> bool:
    return len(cells) == 0 or pc.all(pc.match_substring(cells, mark)).as_py()


def as_text_cell(name: str) -> str:
    """Text that a spreadsheet shows and does not run. :func:`from_text_cell` undoes it."""
    return "'" + name if FORMULA.match(name) and not PLAIN_INTEGER.fullmatch(name) else name


def from_text_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and as_text_cell(cell[1:]) == cell else cell
