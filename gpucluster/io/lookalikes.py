"""Files that would pass for an edge list and give the wrong graph."""

import re
import unicodedata

import numpy as np

from ..errors import InputError
from ..graph.names import Names
from .cells import Table
from .dialect import COMMENT, SHEET_ERROR, is_number, line_at
from .header import column
from .values import PLAIN_INTEGER

FEW_WORDS = 5
"""Up to this many words among integer ids are more likely mistakes than names."""
TYPED_BY_HAND = 50_000
"""Among more names than this, looking for two spellings of one is not worth its time."""

_ARROWS = {"--", "->", "<-", "<->", "-->", "=>", "→"}
_OPENED, _CLOSED = re.compile(r"[(\[{][^()\[\]{}]+"), re.compile(r"[)\]}],?$")
_NUMERAL = re.compile(r"[0-9]+(\.[0-9]+)?([eE][+-][0-9]+)?")


def refuse_lookalike_layout(text: bytes, header: list[str] | None, body: list[list[str]]) -> None:
    if re.match(rb"% *bip\b", text):
        raise InputError(
            "This KONECT file is bipartite, and numbers each side from 1, so equal ids are "
            "different vertices. Rename one side, or use --columns 1,2 if the ids are shared."
        )
    if _is_matrix(header, body):
        raise InputError(
            "This looks like an adjacency matrix, not a list of edges. Load it with pandas or "
            "NumPy and pass it to as_graph, or use --columns 1,2 if it is a list of edges."
        )
    _refuse_punctuation(header, body)
    first, second, third = (set(column(body, k)) for k in range(3))
    counted = column(body, 0) in ([str(k + start) for k in range(len(body))] for start in (0, 1))
    if header is None and counted and second & third and not any(map(is_number, second | third)):
        raise InputError(
            "Column 1 seems to number the rows. "
            "Say where the ends are, with --columns 2,3 or --columns 1,2."
        )
    named = not any(map(is_number, second)) and (header is None or len(second) < len(third))
    signs = header is None and second <= _ARROWS and "" not in third
    one_verb = header is None and len(second) == 1 < len(third) and not any(map(is_number, third))
    if signs or (named and (len(first & third) > 1 or one_verb) and not second & (first | third)):
        raise InputError(
            "Column 2 seems to name a relation between the vertices in columns 1 and 3. "
            "Say where the ends are, with --columns 1,3 or --columns 1,2."
        )


def _refuse_punctuation(header: list[str] | None, body: list[list[str]]) -> None:
    """Marks that belong to the layout would stick to the ids, and split each vertex in two."""
    inner = body[1:-1] or body  # a list's own brackets are on its first and last lines
    if all(_OPENED.fullmatch(cells[0]) and _CLOSED.search("".join(cells[1:])) for cells in inner):
        raise InputError(
            f"The edges seem to stand in brackets, as {body[0][0]!r} shows. Remove those, or use "
            "--columns 1,2 if they are part of the names."
        )
    heads = [cells[0].endswith(":") and ":" not in "".join(cells[1:]) for cells in body]
    if header is None and len(body) > 1 and all(heads):
        raise InputError(
            "This looks like an adjacency list, 'vertex: neighbours'. Give a line for each edge, "
            "or use --columns 1,2 if the colons are part of the names."
        )


def _is_matrix(header: list[str] | None, body: list[list[str]]) -> bool:
    labels = column(body, 0)
    if header and len(labels) > 2 and header[1 : len(labels) + 1] == labels:
        return True
    width = len(body[0])
    if width < 3 or len(body) > width or any(len(cells) != width for cells in body):
        return False
    if not all(is_number(cell) for cells in body for cell in cells):
        return False
    corner = np.array(body)[:, : len(body)]
    square = len(body) == width > 3 or (len(body) > 2 and bool((corner == corner.T).all()))
    return square and len(set(corner.diagonal())) == 1


def refuse_lookalike_ids(
    names: Names, u: np.ndarray, v: np.ndarray, table: Table
) -> tuple[str, ...]:
    """Refuse text ids that show a misreading, and note those that may."""
    texts = names.array
    if not isinstance(texts[0], str):
        return ()

    def line_with(row: int) -> str:
        return table.place(int(np.argmax((u == row) | (v == row))))

    # The names are sorted, so those with the same first character lie together.
    tags, after_tags, digits, after_digits = np.searchsorted(texts, ["#", "&", "0", ":"])
    tagged = [k for k in range(tags, after_tags) if re.match(r"[#%]\w", texts[k])]
    for row in (k for k in tagged if re.fullmatch(SHEET_ERROR, texts[k])):
        raise InputError(
            f"The spreadsheet error {texts[row]} stands for a vertex on {line_with(row)}."
        )
    if tagged and table.dialect.comment == COMMENT and (hidden := _hidden_line(table)):
        raise InputError(
            f"Line {hidden:,} could be a comment or an edge, since {line_with(tagged[0])} has a "
            f"vertex {texts[tagged[0]]!r}. Quote such names, or put a space after a comment's mark."
        )
    numerals = list(filter(_NUMERAL.fullmatch, texts[digits:after_digits]))
    whole = set(filter(PLAIN_INTEGER.fullmatch, numerals))
    for name in numerals if len(numerals) == len(texts) else ():
        if not name.isdigit() and (plain := f"{float(name):.17g}") in whole:
            raise InputError(
                f"The ids {plain!r} and {name!r} ({line_with(names.find(name) or 0)}) would be two "
                "vertices. Save both columns as integers."
            )
    if 0 < len(texts) - len(whole) <= min(FEW_WORDS, len(whole) // 2):
        row = next(k for k, name in enumerate(texts) if not PLAIN_INTEGER.fullmatch(name))
        return (f"read the ids as text, because of {texts[row]!r} on {line_with(row)}",)
    spelling: dict[str, str] = {}
    for name in texts if len(texts) <= TYPED_BY_HAND else ():
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if (other := spelling.setdefault(key, name)) != name:
            return (f"kept apart names that look alike, such as {other!r} and {name!r}",)
    return ()


def _hidden_line(table: Table) -> int | None:
    found = re.compile(rb"(?m)^[#%]\w").search(table.data)
    return found and line_at(table.data, found.start())
