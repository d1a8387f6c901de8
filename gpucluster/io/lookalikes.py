"""Files that would pass for an edge list and give the wrong graph."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import numpy as np

from ..errors import InputError
from ..graph.columns import named_ends, names_a_weight, row_number_columns
from ..graph.names import Names
from .cells import Table
from .dialect import COMMENT, SHEET_ERROR, is_number, line_at
from .header import column, counts_from
from .values import PLAIN_INTEGER

FEW_WORDS = 5
"""Up to this many words among integer ids are more likely mistakes than names."""
TYPED_BY_HAND = 50_000
"""Among more names than this, looking for two spellings of one is not worth its time."""
FEW_RATINGS = 5
"""Up to this many numbers are in both a column of ids and one of ratings by chance."""

_ARROWS = {"--", "->", "<-", "<->", "-->", "=>", "→", "-", "–", "—"}
_OPENED, _CLOSED = re.compile(r"[(\[{][^()\[\]{}]+"), re.compile(r"[)\]}],?$")
_NUMERAL = re.compile(r"[0-9]+(\.[0-9]+)?([eE][+-][0-9]+)?|[0-9],[0-9]+E\+[0-9]+")
_ROUNDED = re.compile(r"[1-9]([.,][0-9]{1,5})?E\+(1[1-9]|[2-9][0-9])")
"""How Excel shows and saves a number of 12 digits or more."""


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
    if header is None and len(body) == 2 and len(body[0]) > 4 and _all_match(str.isdigit, body):
        raise InputError(
            "This looks like a column for each edge. Transpose it, or use --columns 1,2 if each "
            "of its two lines is an edge."
        )
    if header is None or not named_ends(header):
        _refuse_other_ends(header, body)


def _refuse_other_ends(header: list[str] | None, body: list[list[str]]) -> None:
    """The ends draw on the same ids, so two columns that share theirs are the likelier pair."""
    first, second, third = (set(column(body, k)) for k in range(3))
    if not row_number_columns(header or ()) and _leads_the_ends(header, body):
        raise InputError(
            "Column 1 seems to number, date or group the rows. "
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
    if header is None and len(body[0]) > 3 and third <= _ARROWS and first & set(column(body, 3)):
        raise InputError(
            "The names seem to hold spaces. Put a comma between the ends of each edge, "
            "or use --columns 1,2 if those are the ends."
        )


def _leads_the_ends(header: list[str] | None, body: list[list[str]]) -> bool:
    """Whether column 1 holds row numbers, times or the like, and the ends come after it."""
    first, second, third = (set(column(body, k)) for k in range(3))
    shared = (second & third) - {""}
    if not shared or "" in first or (header and any(map(names_a_weight, header[2:3]))):
        return False
    counted = any(counts_from(start, column(body, 0)) for start in (0, 1))
    overlap = len(shared) / max(len(second), len(third))
    if not any(map(is_number, second | third)):
        return counted or (overlap >= 0.1 and not first & (second | third))
    # Weights are numbers too, so it takes more to show that column 3 holds ids.
    if len(shared) <= FEW_RATINGS or overlap < 0.25:
        return False
    if not _all_match(PLAIN_INTEGER.fullmatch, [second, third]):
        return False
    if counted:
        return len(second) < len(body)  # or else it is a path
    if not all(map(PLAIN_INTEGER.fullmatch, first)):
        return all(name[0].isdigit() for name in first)  # dates, or times of day
    times = list(map(int, column(body, 0)))
    return times == sorted(times) and times[0] > max(map(int, second | third))


def _all_match(test: Callable[[str], object], rows: Iterable[Iterable[str]]) -> bool:
    return all(test(cell) for cells in rows for cell in cells)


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
    below = body[1:] if counts_from(0, body[0]) else body  # pandas numbers the columns
    return any(map(_is_square, (body, below, [cells[1:] for cells in body])))


def _is_square(rows: list[list[str]]) -> bool:
    """Whether these can be the first rows of an adjacency matrix."""
    n = len(rows)
    if n < 3 or len(set(map(len, rows))) > 1 or len(rows[0]) < n:
        return False
    if not _all_match(is_number, rows):
        return False
    corner = np.array([cells[:n] for cells in rows])
    symmetric, even_diagonal = bool((corner == corner.T).all()), len(set(corner.diagonal())) == 1
    return (symmetric or even_diagonal) if n > 3 else (symmetric and even_diagonal)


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
    if rounded := next(filter(_ROUNDED.fullmatch, numerals), None):
        raise InputError(
            f"A spreadsheet has rounded the id {rounded} on {line_with(names.find(rounded) or 0)}, "
            "which may merge vertices. Import the ids as text, and save the file again."
        )
    whole = set(filter(PLAIN_INTEGER.fullmatch, numerals))
    for name in numerals if len(numerals) == len(texts) else ():
        if not name.isdigit() and (plain := f"{float(name.replace(',', '.')):.17g}") in whole:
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
