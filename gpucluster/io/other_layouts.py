"""Refuses text that is no list of edges: matrices, adjacency lists, triples and split names.

Which columns of a true table hold the ends is decided in ``graph/ends.py``.
"""

import re
from collections.abc import Callable, Iterable

import numpy as np

from ..errors import InputError
from ..graph.columns import named_ends
from ..graph.ends import FEW_KINDS, MANY_ROWS
from .dialect import SPACES, is_number
from .header import column, counts_from

_RELATION = re.compile(r"--?>?|<->?|=>|[→–—]|p[pd]")
"""An arrow, or Cytoscape's protein to protein and protein to DNA."""
_R_ROW_NUMBER = re.compile(rb'"\d+"([ \t,;])\d+\1\d')
"""R quotes its row numbers, but not the numbers in the row."""
_OPENED, _CLOSED = re.compile(r"[(\[{][^()\[\]{}]+"), re.compile(r"[)\]}],?$")


def refuse_other_layout(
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
    if {"SUID", "shared name"} & set(header or ()) and not named_ends(header or ()):
        raise InputError(
            "This Cytoscape table has no columns for source and target. Export the network "
            "as GraphML, or name the ends with --columns A,B."
        )
    if _R_ROW_NUMBER.match(text):
        raise InputError("Column 1 seems to number the rows. Use --columns 2,3 or --columns 1,2.")
    refuse_split_names(header, body, delimiter)
    if _is_triples(header, body):
        raise InputError(
            "Column 2 seems to name a relation between the vertices in columns 1 and 3. "
            "Say where the ends are, with --columns 1,3 or --columns 1,2."
        )


def _is_triples(header: list[str] | None, body: list[list[str]]) -> bool:
    """Whether column 2 holds an arrow, one verb, or a few words between numeric ids."""
    first, second, third = (set(column(body, k)) for k in range(3))
    if "" in third or any(map(is_number, second)) or named_ends(header or ()):
        return False
    if not header and _all_match(_RELATION.fullmatch, [second]):
        return True
    if _all_match(is_number, [first, third]):
        return len(first & third) > 1 and len(second) <= min(FEW_KINDS, len(third))
    return not header and len(second) == 1 < len(third) and not any(map(is_number, third))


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
    first, second = set(column(body, 0)), set(column(body, 1))
    ends, lengths = first | second, set(map(len, further))
    # A header vouches for the columns, unless it is split too, as 'From Node To Node' is.
    if len(words) <= len(body) // MANY_ROWS or (
        header and len(set(header) - ends - words) == len(header)
    ):
        return
    shared = len(words & ends) / len(words)
    if delimiter != SPACES or any(" " in end for end in ends):
        if header is None and shared >= 0.5 and len(lengths) > 1:
            raise InputError(
                "This looks like an adjacency list, a vertex and then its neighbours. Give a line "
                "for each edge, or use --columns 1,2 if those are the ends."
            )
        return
    varied = (
        min(lengths) > 1
        and all(map(_is_word, first))
        and 3 * len({cells[0] for cells in further}) > len(body)
    )
    # Three fields whose last shares its ids with just one other are a table like any other.
    table = max(map(len, body)) == 3 and len(lengths) == 1 and not first & second
    paired = len({tuple(cells[:2]) for cells in body}) == len(first) == len(second)
    full_names = paired and len(words) > 1 and all(map(str.istitle, ends | words))
    if (shared >= 0.25 and not table) or ((varied or full_names) and not first & second):
        shown = next(" ".join(cells) for cells, rest in zip(body, further, strict=True) if rest)
        raise InputError(
            f"The names seem to hold spaces, or a line lists several neighbours: {shown[:80]!r}. "
            "Give a line for each edge, with a comma or a tab between its ends, or use "
            "--columns 1,2 if those are the ends."
        )


def _is_word(cell: str) -> bool:
    return cell[:1].isalpha() and not is_number(cell)
