"""Tells an edge list's title and header from its first edges."""

import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

from ..errors import InputError
from ..graph.columns import VERTEX_WORDS, named_ends, names_a_weight, words
from ..graph.ends import FEW_KINDS, MANY_ROWS
from .dialect import SAMPLE_LINES, SPACES, Dialect, is_number, line_start
from .values import PLAIN_INTEGER

MAX_TITLE_ROWS = 30
NEARBY = 2**20
"""Bytes searched for a name's next use, where other signs already point to a header."""
MAX_MATCHES = 2_000

_HEADINGS = VERTEX_WORDS | {"object", "predicate", "relation"}
_MISSING = {"", "na", "n/a", "null", "none", "-"}
_AROUND_AN_AMOUNT = re.compile(r"^[−$€£¥]+|[%$€£¥]$|(?<=\d)[\s'’](?=\d{3})")


class Start(NamedTuple):
    row: int
    """The first row of edges. What stands above it, and is not the header, is a title."""
    header: list[str] | None


class Head:
    """The first rows of a file, and the evidence in them."""

    def __init__(self, data: bytes, dialect: Dialect, rows: list[tuple[int, list[str]]]) -> None:
        self.data, self.dialect = data, dialect
        self.lines, self.rows = [line for line, _ in rows], [cells for _, cells in rows]
        self.body = self.rows[len(rows) // 2 :]
        self.width = max(Counter(map(len, self.body[::-1])).most_common(1)[0][0], 2)
        self.numeric = [is_numeric(column(self.body, k)) for k in range(self.width)]

    def start(self, header: bool | None) -> Start:
        """``header`` is the caller's word on whether there is one."""
        if header is not False and (k := self._named_header()) is not None:
            return Start(k + 1, self.rows[k])
        k = 0
        while k < min(MAX_TITLE_ROWS, len(self.rows) - 1) and self._is_title(k):
            k += 1
        if header is None:
            header = self._is_header(k)
        return Start(k + 1, self.rows[k]) if header else Start(k, None)

    def _named_header(self) -> int | None:
        """The row that calls two columns source and target, or the like."""
        for k, cells in enumerate(self.rows[:MAX_TITLE_ROWS]):
            if ends := named_ends(cells):
                names = [cells[end] for end in ends]
                plain = [name.lower() for name in names] in (["source", "target"], ["from", "to"])
                used = self._uses(cells, ends, NEARBY)
                if self._tops_numbers(cells, ends) and (plain or not used):
                    return k
                if plain and used == 2:
                    raise self._unclear(k)
                if plain or (not used and any(map(names_a_weight, cells[2:]))):
                    return k
                alike = self._like_the_rest(names, ends) and names != ["u", "v"]
                if not (used or alike or k == len(self.rows) - 1 or any(map(is_number, cells))):
                    return k
            if sum(map(bool, cells)) > 1 and (
                all(map(is_number, cells[:2])) or self._uses(cells, (0, 1), NEARBY)
            ):
                return None
        return None

    def _is_title(self, k: int) -> bool:
        cells, below = self.rows[k], self.rows[k + 1]
        filled = [cell for cell in cells if cell]
        if len(filled) > 1 and self.width - 1 <= len(cells) <= self.width:
            return False
        if not any(char.isalpha() for char in "".join(cells)) or is_number(filled[0]):
            return False
        sentence = len(filled) == 1 and " " in filled[0]
        numbers = all(self.numeric[:2]) or self._tops_numbers(below, (0, 1))
        return sentence or (numbers and not self._uses(cells, (0, 1), NEARBY))

    def _is_header(self, k: int) -> bool:
        """Whether a row that does not say source and target names the columns all the same."""
        cells = self.rows[k]
        if k == len(self.rows) - 1 or len(cells) < 2:
            return False
        if counts_from(0, cells):
            return self._is_pandas_header(k)
        if not cells[0] and all(labels := column(self.rows[k + 1 :], 0)):  # pandas' row labels
            counted = counts_from(0, cells[1:])
            return len(set(labels)) == len(labels) and (counted or not any(map(is_number, cells)))
        ends = [cell for cell in cells if cell][:2]
        if len(ends) < 2 or any(is_number(cell) or cell.lower() in _MISSING for cell in ends):
            return False
        if self._tops_numbers(cells, (0, 1)):
            return not self._uses(cells, (0, 1), NEARBY)
        if any(map(_is_amount, cells)) or self._like_the_rest(ends, (0, 1)):
            return False
        if self._uses(cells, (0, 1), len(self.data)):
            return False
        first, second = map(words, ends)
        paired = first[:-1] == second[:-1] and first[-1:] + second[-1:] in (["1", "2"], ["a", "b"])
        coded = all(re.search(r"\d", cell) for row in self.body for cell in row[:2])
        if (
            paired
            or {*first, *second} & _HEADINGS
            or (coded and not re.search(r"\d", "".join(ends)))
        ):
            return True
        # Two names that never come again: a header, or one of several rows as alone as this.
        below = self.rows[k + 1 :]
        uses = Counter(cell for row in below for cell in row)
        width = 2 if len(below) <= FEW_KINDS or any(uses[c] for c in cells[2:]) else len(cells)
        lone_edges = any(all(uses[cell] == 1 for cell in row[:width]) for row in below)
        if lone_edges and len(self.rows) < SAMPLE_LINES:
            return False
        raise self._unclear(k)

    def _is_pandas_header(self, k: int) -> bool:
        """Whether 0,1 or 0,1,2 is pandas' default header. It is a common first edge, too."""
        if self.written_apart(k):
            return True
        below, weighted = self.rows[k + 1 :], len(self.rows[k]) > 2
        unlike, spaced = self._without_integers(k), self.dialect.delimiter == SPACES
        doubtful = bool(unlike) and (not spaced or _has_whole_float(below, unlike))
        if weighted and len(below) >= MANY_ROWS:
            doubtful |= bool(unlike)
            weights = [int(cell) for cell in column(below, 2) if PLAIN_INTEGER.fullmatch(cell)]
            pairs = {tuple(cells[:2]) for cells in below}
            doubtful |= len(weights) == len(below) and not min(weights) <= 2 <= max(weights)
            doubtful |= len(pairs) == len(below) and ("0", "1") in pairs  # the only repeat
        if doubtful:
            raise self._unclear(k)
        return False

    def written_apart(self, k: int) -> bool:
        """Whether a row of integers cannot have been written as the rows below it were."""
        below, columns = self.rows[k + 1 :], self._without_integers(k)
        if columns == [2] and is_numeric(column(below, 2)) and not _has_whole_float(below, columns):
            return False  # many programs write the weight 2.0 as 2
        return columns[:2] == [0, 1] or (bool(columns) and len(below) >= MANY_ROWS)

    def _without_integers(self, k: int) -> list[int]:
        """Which of a row's columns hold something below it, but no plain integer."""
        columns = [column(self.rows[k + 1 :], c) for c in range(len(self.rows[k]))]
        return [
            c
            for c, cells in enumerate(columns)
            if any(cells) and not any(map(PLAIN_INTEGER.fullmatch, cells))
        ]

    def _unclear(self, k: int) -> InputError:
        shown = self.dialect.delimiter.join(self.rows[k])
        return InputError(
            f"Line {self.lines[k]:,} ({shown[:80]!r}) could be a header or an edge. "
            "Say which with --header or --no-header."
        )

    def _tops_numbers(self, cells: list[str], ends: tuple[int, int]) -> bool:
        """Whether a row has words for its ends, and a word above a column of numbers."""
        worded = [not (_is_amount(cell) or cell.lower() in _MISSING) for cell in cells]
        above = any(word and numeric for word, numeric in zip(worded, self.numeric, strict=False))
        return above and all(end < len(cells) and worded[end] for end in ends)

    def _like_the_rest(self, names: list[str], ends: tuple[int, int]) -> bool:
        """Whether v1 and v2 stand above v7 and v12, or a and b above c and d."""
        others = [row for row in self.body if row[:2] != names]
        shapes = {_shape(cell) for end in ends for cell in column(others, end)}
        return all(_shape(name) in shapes for name in names)

    def _uses(self, cells: list[str], ends: tuple[int, int], within: int) -> int:
        """How many of a row's two ends are also an end on a different row."""
        names = [cells[end] for end in ends if end < len(cells) and cells[end]]
        sampled = {
            cell for end in ends for cell in column([r for r in self.rows if r != cells], end)
        }
        return sum(name in sampled or self._found(name, cells, ends, within) for name in names)

    def _found(self, name: str, cells: list[str], ends: tuple[int, int], within: int) -> bool:
        if len(self.rows) < SAMPLE_LINES:
            return False
        text, edge = re.escape(name.encode()), rb'[^\s",;|]'
        pattern = re.compile(b"%s(?!%s)(?<!%s%s)" % (text, edge, edge, text))
        for match in islice(pattern.finditer(self.data, 0, within), MAX_MATCHES):
            start, end = (
                self.data.rfind(b"\n", 0, match.start()),
                self.data.find(b"\n", match.end()),
            )
            for _, row in self.dialect.sample(self.data[start + 1 : end if end >= 0 else None]):
                if row != cells and any(row[k : k + 1] == [name] for k in ends):
                    return True
        return False

    def commented_header(self, first_line: int) -> list[str] | None:
        """The columns' names from a comment just above the edges, as SNAP writes them."""
        head = self.data[:NEARBY]
        above = head[: line_start(head, first_line)].removesuffix(b"\n").rpartition(b"\n")[2]
        for delimiter in (self.dialect.delimiter, "\t", SPACES, ","):
            for _, cells in Dialect(delimiter).sample(above.lstrip(b"#% \t")):
                if len(cells) == self.width and named_ends(cells):
                    return cells
        return None


def column(rows: list[list[str]], k: int) -> list[str]:
    return [cells[k] if k < len(cells) else "" for cells in rows]


def is_numeric(cells: list[str]) -> bool:
    """Whether a column is meant to hold numbers, so that its other cells are mistakes."""
    filled = [cell for cell in cells if cell.lower() not in _MISSING]
    return bool(filled) and 2 * sum(map(_is_amount, filled)) >= len(filled)


def _has_whole_float(rows: list[list[str]], columns: list[int]) -> bool:
    return any(cell.endswith((".0", ",0")) for k in columns for cell in column(rows, k))


def _is_amount(cell: str) -> bool:
    """A number, also as a spreadsheet shows it: 25%, $10.00 or 1 200."""
    return is_number(cell if cell[:1].isalpha() else _AROUND_AN_AMOUNT.sub("", cell).strip())


def counts_from(start: int, cells: list[str]) -> bool:
    return cells == [str(start + k) for k in range(len(cells))]


def _shape(name: str) -> str:
    return "x" if len(name) == 1 and name.isalpha() else re.sub(r"\d+", "0", name)
