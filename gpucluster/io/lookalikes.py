"""Tables that would pass for an edge list and give the wrong graph."""

import re
from collections.abc import Callable, Iterable
from statistics import mode

import numpy as np

from ..errors import InputError
from ..graph.columns import named_ends, names_a_weight, row_number_columns
from .dialect import SPACES, is_number
from .header import MANY_ROWS, column, counts_from
from .values import PLAIN_INTEGER

FEW_RATINGS = 5
"""Up to this many numbers are in both a column of ids and one of ratings by chance."""

_ARROWS = {"--", "->", "<-", "<->", "-->", "=>", "→", "-", "–", "—"}
_INTERACTIONS = {"pp", "pd"}
"""Cytoscape's protein to protein, and protein to DNA."""
_R_ROW_NUMBER = re.compile(rb'"\d+"([ \t,;])\d+\1\d')
"""R quotes its row numbers, but not the numbers in the row."""
_OPENED, _CLOSED = re.compile(r"[(\[{][^()\[\]{}]+"), re.compile(r"[)\]}],?$")


def refuse_lookalike_layout(
    text: bytes, header: list[str] | None, body: list[list[str]], delimiter: str
) -> None:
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
    # With too many words for a triple, split names are the likelier cause, so they come first.
    if all(sum(map(_is_word, cells)) > 3 for cells in body):
        refuse_split_names(header, body, delimiter)
    if header is None or not named_ends(header):
        if {"SUID", "shared name"} & set(header or ()):
            raise InputError(
                "This Cytoscape table has no columns for source and target. Export the network "
                "as GraphML, or name the ends with --columns A,B."
            )
        _refuse_other_ends(header, body, numbered=bool(_R_ROW_NUMBER.match(text)))
    refuse_split_names(header, body, delimiter)


def _refuse_other_ends(header: list[str] | None, body: list[list[str]], *, numbered: bool) -> None:
    """The ends draw on the same ids, so two columns that share theirs are the likelier pair."""
    first, second, third = (set(column(body, k)) for k in range(3))
    if numbered or (not row_number_columns(header or ()) and _leads_the_ends(header, body)):
        raise InputError(
            "Column 1 seems to number, date or group the rows. "
            "Say where the ends are, with --columns 2,3 or --columns 1,2."
        )
    named = not any(map(is_number, second)) and (header is None or len(second) < len(third))
    signs = header is None and (second <= _ARROWS or second <= _INTERACTIONS) and "" not in third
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
    times, largest = list(map(int, column(body, 0))), max(map(int, second | third))
    if len(first) == len(body) and overlap >= 0.5 and max(times) > 2 * (largest + 1):
        return True  # row numbers, after filtering or sorting
    return times == sorted(times) and times[0] > largest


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
    flags = len(body[0]) > 3 and {cell for cells in body for cell in cells[1:]} == {"0", "1"}
    if flags and len(body) > 2 and not any(map(is_number, labels)) and not named_ends(header or ()):
        return True  # who belongs to what, which need not be square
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


def refuse_split_names(header: list[str] | None, body: list[list[str]], delimiter: str) -> None:
    """Refuse words after the first two fields that belong to vertices, and are no labels."""
    further = [[cell for cell in cells[2:] if _is_word(cell)] for cells in body]
    words = {word for cells in further for word in cells}
    ends = {cell for cells in body for cell in cells[:2]}
    # A header vouches for the columns, unless it is split too, as 'From Node To Node' is.
    if not words or (header and len(set(header) - ends - words) == len(header)):
        return
    labels = len(words) <= len(body) // MANY_ROWS  # a few kinds of edge may be named like vertices
    shared = 0 if labels else len(words & ends) / len(words)
    if delimiter != SPACES or any(" " in end for end in ends):
        if header is None and shared >= 0.5 and len(set(map(len, further))) > 1:
            raise InputError(
                "This looks like an adjacency list, a vertex and then its neighbours. Give a line "
                "for each edge, or use --columns 1,2 if those are the ends."
            )
    elif shared >= 0.25 or _halves_of_names(body, further):
        shown = next(" ".join(cells) for cells, rest in zip(body, further, strict=True) if rest)
        raise InputError(
            f"The names seem to hold spaces, or a line lists several neighbours: {shown[:80]!r}. "
            "Give a line for each edge, with a comma or a tab between its ends, or use "
            "--columns 1,2 if those are the ends."
        )


def _halves_of_names(body: list[list[str]], further: list[list[str]]) -> bool:
    """Whether columns 1 and 2 are like given names and surnames, with another name after them."""
    first, second = set(column(body, 0)), set(column(body, 1))
    after = {cells[0] for cells in further if cells}
    if 10 * len(first & second) > len(first) or _case(first) != _case(after) or not _case(first):
        return False
    pairs = {tuple(cells[:2]) for cells in body}
    if len(pairs) >= len(first) + len(second):  # they join up into cycles, as ends do
        return False
    # The halves of a name come again together, or never meet another half.
    together = len(pairs) < len(body) or len(pairs) == len(first) == len(second)
    varied = len(after) > max(1, len(body) // MANY_ROWS)  # as kinds of edge are not
    if _case(first) == "title" and any(len(cells) > 1 for cells in further):  # two full names
        return together or varied or len(body) < 3
    return together and varied


def _is_word(cell: str) -> bool:
    return cell[:1].isalpha() and not is_number(cell)


def _case(cells: set[str]) -> str | None:
    """How most of these are written, if they are words without digits."""
    plain = [cell for cell in cells if _is_word(cell) and not any(map(str.isdigit, cell))]
    cases = ["title" if c.istitle() else "upper" if c.isupper() else "other" for c in plain]
    return mode(sorted(cases)) if 2 * len(plain) > len(cells) else None
