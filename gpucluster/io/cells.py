"""Reads chosen columns of a text table: block by block on all threads, through Arrow's parser.

Arrow takes only full rows, and names no lines. A block that it refuses goes to Python's ``csv``
module, which reads ragged rows or words the error. Blocks of two integers a line skip both.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..backend import concurrently, report
from ..errors import InputError
from ..graph.rules import count
from .dialect import SPACES, Dialect, blocks, is_number, line_at
from .integer_pairs import integer_pairs
from .values import BadCell, numbers, text_buffers

SPACE, NEWLINE = b" \n"


@dataclass
class Table:
    """The rows of ``data[start:]``, each of ``width`` fields."""

    data: bytes
    start: int
    dialect: Dialect
    width: int
    header: list[str] | None = None
    """Skipped where it comes again, as in files that were joined."""
    spare_numbers: bool = False
    """Whether a row may have further numbers at its end."""
    hint: str = ""
    """The way out for a row that has the wrong number of fields."""
    may_be_empty: Sequence[int] = ()

    def read(
        self, wanted: dict[int, Callable[[Any], Any]], *, integers: bool = False
    ) -> list[list[Any]]:
        """For each wanted column, what its function makes of each block's cells.

        With ``integers``, the functions also take a NumPy array in place of the cells.
        """
        integers = integers and self.width == 2
        empty = b" \t\n" + self.dialect.delimiter.encode()
        self._wanted = list(wanted)
        self._spans = blocks(self.data, self.start)

        def parse(span: tuple[int, int]) -> list[Any]:
            report("Reading", span[0] / len(self.data))
            view = memoryview(self.data)[span[0] : span[1]]
            if integers and (pairs := integer_pairs(view, self.dialect.delimiter)):
                columns = [pairs[k] for k in wanted]
            elif (block := self.dialect.tidy(bytes(view))).strip(empty):
                columns = self._parse_with_arrow(block) or self._parse_with_csv(span)
            else:
                columns = [pa.array([], pa.string())] * len(wanted)
            try:
                return [make(cells) for make, cells in zip(wanted.values(), columns, strict=True)]
            except BadCell as bad:
                raise InputError(f"Line {self._line(span, bad.row):,} {bad}") from None

        parsed = concurrently(parse, self._spans)
        self._ends = np.cumsum([len(columns[0]) for columns in parsed])
        return [[columns[k] for columns in parsed] for k in range(len(wanted))]

    def numbers(self, column: list[Any], hint: str = "") -> np.ndarray:
        """A column that has been read as text, as float64."""
        try:
            return numbers(column, semicolons=self.dialect.delimiter == ";", hint=hint)
        except BadCell as bad:
            raise InputError(f"Line {self.line_of(bad.row):,} {bad}") from None

    def line_of(self, row: int) -> int:
        """The line of a row that has been read."""
        block = int(np.searchsorted(self._ends, row, side="right"))
        return self._line(self._spans[block], row - (int(self._ends[block - 1]) if block else 0))

    def place(self, row: int) -> str:
        return f"line {self.line_of(row):,}"

    def _line(self, span: tuple[int, int], row: int) -> int:
        return next(islice(self._rows(span), row, None), (line_at(self.data, span[0]),))[0]

    def _rows(self, span: tuple[int, int], *, numbered: bool = True) -> Any:
        first_line = line_at(self.data, span[0]) if numbered else 1
        rows = self.dialect.rows(self.data[span[0] : span[1]], first_line)
        return ((line, cells) for line, cells in rows if cells != self.header)

    def _parse_with_arrow(self, block: bytes) -> list[Any] | None:
        """None unless every line is a full row."""
        quoted, spaced = b'"' in block, self.dialect.delimiter == SPACES
        if quoted and (b"\t" in block if spaced else b' "' in block):
            return None
        if self._may_repeat_header(block):
            return None
        block = block.replace(b"\t", b" ") if spaced else block
        columns = self._parse(block)
        if columns is None and not quoted:
            columns = self._parse(_squeezed(block) if spaced else self._without_empty_rows(block))
        if columns and quoted and len(columns[0]) != block.rstrip(b"\n").count(b"\n") + 1:
            return None  # an open quote may have swallowed lines
        return columns

    def _without_empty_rows(self, block: bytes) -> bytes:
        return re.sub(rb"\n[ \t%s]+(?=\n)" % self.dialect.delimiter.encode(), b"", b"\n" + block)

    def _may_repeat_header(self, block: bytes) -> bool:
        names = [cell.encode() for cell in self.header or () if cell][:2]
        if not names or not all(byte in block for byte in b"".join(names)):  # the quicker test
            return False
        return re.search(rb'[\s",;|]+'.join(map(re.escape, names)), block) is not None

    def _parse(self, block: bytes) -> list[Any] | None:
        names = [str(k) for k in range(self.width)]
        wanted = [str(k) for k in self._wanted]
        table = parse_block(
            block,
            names,
            pyarrow.csv.ParseOptions(delimiter=self.dialect.delimiter),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                include_columns=wanted,
                column_types=dict.fromkeys(wanted, pa.string()),
            ),
        )
        if table is None or table.num_rows == 0:
            return None
        columns = [_trimmed(c.chunk(0) if c.num_chunks == 1 else c.combine_chunks()) for c in table]
        return None if any(map(_has_empty_cell, columns)) else columns

    def _parse_with_csv(self, span: tuple[int, int], *, numbered: bool = False) -> list[Any]:
        try:
            rows = [self._checked(*row) for row in self._rows(span, numbered=numbered)]
        except InputError:
            if not numbered:  # counting the lines before a block is worth it only for a message
                self._parse_with_csv(span, numbered=True)
            raise
        return [pa.array([cells[k] for cells in rows], pa.string()) for k in self._wanted]

    def _checked(self, line: int, cells: Sequence[str]) -> Sequence[str]:
        spare = [cell for cell in cells[self.width :] if cell]
        if len(cells) <= max(self._wanted) or (
            spare and not (self.spare_numbers and all(map(is_number, spare)))
        ):
            fault = f"has {count(len(cells), 'field')}, not {self.width}"
        elif empty := [k for k in self._wanted if not cells[k] and k not in self.may_be_empty]:
            fault = f"has nothing in column {empty[0] + 1}"
        else:
            return cells
        shown = self.dialect.delimiter.join(cells)
        shown = shown if len(shown) < 80 else shown[:77] + "..."
        raise InputError(f"Line {line:,} {fault}: {shown!r}. {self.hint}".strip())


def as_read(cells: Any) -> Any:
    """For :meth:`Table.read`: a column that stays text."""
    return cells


def parse_block(block: bytes, names: list[str], parsing: Any, converting: Any) -> Any:
    """A block as an Arrow table, parsed on this thread. None if Arrow refuses it."""
    reading = pyarrow.csv.ReadOptions(
        use_threads=False, block_size=len(block) + 1, column_names=names
    )
    try:
        return pyarrow.csv.read_csv(pa.BufferReader(block), reading, parsing, converting)
    except pa.ArrowException:
        return None


def _squeezed(block: bytes) -> bytes:
    """The block with one space between fields, and none at either end of a line."""
    text = np.frombuffer(b"\n" + block + b"\n", np.uint8)
    space = text == SPACE
    text = text[np.append(~(space[:-1] & (space[1:] | (text[1:] == NEWLINE))), True)]
    return text[1:][(text[1:] != SPACE) | (text[:-1] != NEWLINE)].tobytes()


def _trimmed(cells: Any) -> Any:
    signed = text_buffers(cells)[1].view(np.int8)  # so that what is not ASCII is negative
    return pc.utf8_trim_whitespace(cells) if signed.size and signed.min() <= SPACE else cells


def _has_empty_cell(cells: Any) -> bool:
    offsets = text_buffers(cells)[0]
    return bool((offsets[1:] == offsets[:-1]).any())
