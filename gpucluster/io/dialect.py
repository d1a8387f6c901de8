"""How a text table separates its fields, and how to cut it into blocks and rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ..errors import InputError

BLOCK = 2**20
"""Bytes that one thread parses at a time, and the longest line of a table."""
SAMPLE_LINES = 400
SPACES = " "
"""As a delimiter: any run of spaces and tabs."""
DELIMITERS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", SPACES: "spaces"}
SHEET_ERROR = r"#(?:N/A|DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!)"
COMMENT = rb"(?!%s)[#%%]|sep=.$|```\w*[ \t]*$" % SHEET_ERROR.encode()
"""Also Excel's line that names the delimiter, and Markdown's fence."""
SPACED_COMMENT = rb"[#%]+(?:[ \t]|$)|sep=.$|```\w*[ \t]*$"
"""The comments of a file whose names may start with # or %."""
LONG_GAP = 1000
"""Empty rows of more bytes than this are stepped over at once."""
LINES_IN_A_CELL = 100
"""How far back a block's end moves to get out of a quoted cell."""

_NUMBER = re.compile(r"[+-]?((\d[\d.,]*|[.,]\d+)(e[+-]?\d+)?|nan|inf|infinity)", re.I | re.A)
_QUOTED = r'(?<![^\s,;|])"(?:[^"\n]|"")*+"'
_TAG_IN_SECOND_FIELD = re.compile(rb"(?m)^(?![#%]+\s)([^,;|\t\n]++[,;|\t]|[^\s,;|]++ ) *[#%]\w")
_NETWORKX_WEIGHT = re.compile(rb"\{.*'weight': (?:np\.\w+\()?([^,)}]+).*\}$", re.M)
_NETWORKX_DATA = re.compile(rb"(?<=[ \t,;])\{('.*)?\}$", re.M)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def line_at(data: bytes, offset: int) -> int:
    return data.count(b"\n", 0, offset) + 1


def line_start(data: bytes, line: int) -> int:
    return len(data) - len(data.split(b"\n", line - 1)[-1])


def blocks(data: bytes, start: int, *, limit: int = BLOCK) -> list[tuple[int, int]]:
    """Spans of whole lines that cover ``data[start:]``."""
    spans = []
    while start < len(data):
        end = (
            len(data) if start + BLOCK >= len(data) else data.rfind(b"\n", start, start + BLOCK) + 1
        )
        end = end or data.find(b"\n", start) + 1 or len(data)
        if end - start > limit:
            raise InputError(f"Line {line_at(data, start):,} is over the limit of {limit:,} bytes.")
        if end < len(data) and data.find(b'"', start, end) >= 0:
            end = _outside_quotes(data, start, end)
        spans.append((start, end))
        start = end
    return spans


def _outside_quotes(data: bytes, start: int, end: int) -> int:
    quotes, cut = data.count(b'"', start, end), end
    for _ in range(LINES_IN_A_CELL):
        if quotes % 2 == 0:
            return cut
        if not (earlier := data.rfind(b"\n", start, cut - 1) + 1):
            break
        quotes, cut = quotes - data.count(b'"', earlier, cut), earlier
    return end


@dataclass(frozen=True)
class Dialect:
    delimiter: str = SPACES
    comment: bytes = COMMENT
    """A pattern for how a comment line starts."""
    marks: bytes = b"#%=`"
    """Every comment holds one of these bytes, so a block without them needs no search."""

    def tidy(self, block: bytes) -> bytes:
        """The same lines, with comments emptied and NetworkX's ``{'weight': 2}`` as ``2``."""
        if any(mark in block for mark in self.marks):
            block = re.sub(rb"\n[ \t]*(?m:%s).*" % self.comment, b"\n", b"\n" + block)[1:]
        if any(mark in block and b"%c " % mark in block for mark in b"#%"):
            # Where names may hold spaces, only a number is known to end before a remark.
            last = rb"\S" if self.delimiter == SPACES else rb"\d"
            block = re.sub(rb'(?m)[ \t](?<=%s.)[ \t]*[#%%] [^"\n]*$' % last, b"", block)
        if b"{" in block:
            block = _NETWORKX_DATA.sub(lambda found: _weight_in(found[0]), block)
        return block

    def rows(self, block: bytes, first_line: int = 1) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not empty, with its line. Slow, but forgiving and exact about places."""
        block, start = self.tidy(block), 0
        for gap in re.finditer(rb"\n[\s%s]{8,}" % self.delimiter.encode(), block):
            if gap.end() - gap.start() > LONG_GAP:
                yield from self._parse(block[start : gap.start()], first_line)
                end = block.rfind(b"\n", 0, gap.end())
                first_line, start = first_line + block.count(b"\n", start, end), end
        yield from self._parse(block[start:], first_line)

    def _parse(self, block: bytes, first_line: int) -> Iterator[tuple[int, list[str]]]:
        lines = block.decode().split("\n")
        if self.delimiter == SPACES:
            lines = [_without_tabs(line).strip(" ") for line in lines]
        lines = [line + "\n" for line in lines] + ["\n"]  # a quote left open takes in this last one
        form: dict[str, Any] = {"delimiter": self.delimiter, "skipinitialspace": True}
        reader, read = csv.reader(lines, **form), 0
        try:
            for cells in reader:
                if reader.line_num > read + 1:
                    next(csv.reader(lines[read : reader.line_num], strict=True, **form))
                if any(cells := [cell.strip() for cell in cells]):
                    yield first_line + read, cells
                read = reader.line_num
        except csv.Error as error:
            raise InputError(
                f"Line {first_line + read:,} opens a quote that is not closed, or has a huge field."
            ) from error

    def sample(self, data: bytes) -> list[tuple[int, list[str]]]:
        """The first rows, up to any that cannot be read."""
        rows: list[tuple[int, list[str]]] = []
        with suppress(InputError):
            rows.extend(islice(self.rows(data), SAMPLE_LINES))
        return rows


def _without_tabs(line: str) -> str:
    if '"' in line:
        return re.sub(f"({_QUOTED})|\t", lambda found: found[1] or " ", line)
    return line.replace("\t", " ")


def _weight_in(attributes: bytes) -> bytes:
    found = _NETWORKX_WEIGHT.search(attributes)
    return found[1] if found else b"{}"


def head_of(data: bytes) -> bytes:
    """The start of a file: enough whole lines for a sample, behind however many comments."""
    lines = re.finditer(rb"(?m)^(?![#%])[ \t,;|]*+.+\n?", data[: 4 * BLOCK])
    ends = [found.end() for found in islice(lines, SAMPLE_LINES)]
    end = ends[-1] if len(ends) == SAMPLE_LINES else min(len(data), 4 * BLOCK)
    blocks(data[:end], 0)  # refuses a line that is too long
    return data[: end if end == len(data) else data.rfind(b"\n", 0, end) + 1]


def guess_dialect(head: bytes) -> Dialect:
    """The delimiter that splits most lines into equally many fields, at least two."""
    comment = SPACED_COMMENT if _TAG_IN_SECOND_FIELD.search(head) else COMMENT
    unquoted = re.sub(_QUOTED, "", head.decode())
    present = [d for d in DELIMITERS if d == SPACES or d in unquoted]
    samples = {d: [cells for _, cells in Dialect(d, comment).sample(head)] for d in present}
    scores = {d: _agreement(rows) for d, rows in samples.items()}
    best = max(scores, key=lambda d: scores[d][0])
    # A few bad lines must not hand the file to the spaces inside its names.
    marked = max((d for d in scores if d != SPACES), key=lambda d: scores[d][0], default=SPACES)
    if best == SPACES and 2 * scores[marked][0] > scores[SPACES][0]:
        best = marked
    if scores[SPACES][0] >= scores[best][0] and _spaced(samples[SPACES], best, scores[best][1]):
        best = SPACES
    return Dialect(best, comment)


def _agreement(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows have several fields, less those of an unusual width; and the usual width."""
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    width, usual = widths.most_common(1)[0] if widths else (1, 0)
    return widths.total() + usual, width


def _spaced(rows: list[list[str]], rival: str, rival_width: int) -> bool:
    """Whether spaces separate the fields, though another delimiter splits the lines as evenly."""
    body = rows[len(rows) // 2 :]
    if any(len(cells) < 2 for cells in body):
        return False
    first, second = ({cell for cells in rows for cell in cells[k : k + 1]} for k in (0, 1))
    ends = [cell for cells in body for cell in cells[:2]]
    further = [cell for cells in body for cell in cells[2:]]
    numbers = all(is_number(cell) and cell.strip(",") == cell for cell in further)
    widths = set(map(len, body))
    if rival == "\t":  # spaces and tabs are mixed
        two_names = widths == {rival_width + 1} and bool(first & second)
        full = min(widths, default=0) >= rival_width
        return numbers and full and (two_names or all(map(is_number, ends)))
    if all(rival in end.strip(rival) for end in ends):  # it is part of ids like sp|P04637
        return bool(first & second)
    return rival == "," and numbers and "," not in "".join(ends)  # it marks decimals
