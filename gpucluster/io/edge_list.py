"""Edge lists: a line for each edge, with any delimiter, with or without a header."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from ..errors import InputError
from ..graph.cleaning import no_edges
from ..graph.columns import Choice, choose_columns
from ..graph.ends import HEAD_ROWS, Cells, missing_mark, spread_rows
from ..graph.ids import number_vertices
from ..graph.names import Names
from ..graph.rules import Direction, count
from .cells import Table, as_read
from .damaged_ids import refuse_damaged_ids
from .dialect import (
    BLOCK,
    COMMENT,
    DELIMITERS,
    SAMPLE_LINES,
    SPACES,
    Dialect,
    guess_dialect,
    head_of,
    is_number,
    line_start,
)
from .header import Head, column, counts_from, is_numeric
from .other_layouts import refuse_other_layout, refuse_split_names
from .reading import Pairs, Request
from .values import FORMULA, PLAIN_INTEGER, from_text_cell, ids, joined_ids

NO_WEIGHTS = "To read the edges without weights, use --weights ignore."
FEW_MISSING = 20
"""Ids that go on below this after 0 and 1 may be one numbering, with gaps."""
_KONECT_MULTIGRAPH = re.compile(rb"% *sym +(positive|multi)")
"""Its lines are parallel edges, in whichever order they name their ends."""
_PLAIN_NUMBER = re.compile(r"\d+\.?\d*([eE][+-]?\d+)?")
_RULE = re.compile(r"[-=:+]*(---|===)[-=:+]*")
"""The line under a header, in Markdown or in a database's output."""


def read(data: bytes, request: Request) -> Pairs:
    table, choice, how = _lay_out(data, request)
    wanted: dict[int, Callable[[Any], Any]] = {choice.u: ids, choice.v: ids}
    if choice.weight is not None:
        wanted[choice.weight] = as_read
    first, second, *rest = table.read(wanted, integers=choice.weight is None)
    w = table.numbers(rest.pop(), NO_WEIGHTS) if rest else None
    ends = joined_ids(first, second)
    del first, second
    names, u, v = number_vertices(*ends)
    notes = choice.notes + _comment_notes(table, len(u))
    if len(u) and not isinstance(ends[0], np.ndarray):
        if mark := missing_mark(names.array):  # before a guarded '- becomes the name -
            row = names.find(mark)
            raise InputError(
                f"{mark!r} among numeric ids marks a missing vertex, first on "
                f"{table.place(int(np.argmax((u == row) | (v == row))))}. Remove those lines, or "
                f"name other columns with --columns A,B. If it is a name, write it as '{mark}."
            )
        if (respelled := _respelled(names.array)) is not None:
            names, rows, _ = number_vertices(respelled, respelled)
            u, v = rows[u], rows[v]
        notes += refuse_damaged_ids(names, u, v, table)
    elif len(u) and request.header is None and how["header"] is None:
        _refuse_counts(names, u, v, table)
        _refuse_column_numbers(names, u, v, table)
    how["ids"] = "text" if len(u) and isinstance(names.of(u[:1])[0], str) else "integers"
    direction: Direction = "undirected" if _KONECT_MULTIGRAPH.match(data) else "listed"
    described = choice.described(how["header"], request.rules)
    return Pairs(names, u, v, w, request.rules, how, direction, notes, table.place, described)


def _lay_out(data: bytes, request: Request) -> tuple[Table, Choice, dict[str, Any]]:
    """Find the delimiter, the header and the columns from the first rows."""
    text = head_of(data)
    dialect = guess_dialect(text)
    if not (rows := dialect.sample(text)):
        list(dialect.rows(text))  # names the line, if the first row is unreadable
        raise no_edges(("every line is empty or a comment",) if text.strip() else ())
    if len(rows) > 2 and _RULE.fullmatch("".join(rows[1][1])[:80]):
        del rows[1]
    head = Head(data, dialect, rows)
    try:
        first, typed = head.start(request.header)
    except InputError:  # halves of names leave the first line in doubt, but are the real cause
        if request.columns is None and dialect.delimiter == SPACES:
            refuse_split_names(None, head.rows, SPACES)
        raise
    if first == len(rows):
        list(dialect.rows(text))
        raise no_edges(("there is only a header",))
    body, line = head.rows[first:], head.lines[first]
    start = line_start(text, line)
    header, width = _fit(typed, body, head.width, dialect.delimiter, text.startswith(b'"', start))
    if typed is None and request.header is None:
        header = head.commented_header(line)
    if request.columns is None:
        refuse_other_layout(text, header, body, dialect.delimiter)
    samples = [_sample(column(body, k)) for k in range(width)]
    columns, cells = request.columns, _sampler(data, start, dialect, body)
    if columns is None and header is None and not any(column(body, 0)):  # a margin in a sheet
        columns = [k + 1 for k in range(width) if any(column(body, k))][:2]
    choice = choose_columns(header, samples, cells, columns, request.rules)
    if titles := first - (typed is not None):
        choice = choice._replace(notes=(f"skipped {count(titles, 'title line')}", *choice.notes))
    hint = NO_WEIGHTS if choice.weight is not None or width == 2 else ""
    hint = f"Correct the line, and quote any name that holds the delimiter. {hint}"
    if typed and all(map(is_number, typed)) and not head.written_apart(first - 1):
        typed = None  # where such a line comes again, it is an edge
    table = Table(data, start, dialect, width, typed, not request.rules.reads_weights, hint)
    used = [header[k] if header and header[k] else k + 1 for k in choice[:3] if k is not None]
    how = {"delimiter": DELIMITERS[dialect.delimiter], "header": header, "columns": used[:2]}
    return table, choice, how | {"weights": f"column {used[2]}" if used[2:] else None}


def _fit(
    header: list[str] | None, body: list[list[str]], width: int, delimiter: str, quoted: bool
) -> tuple[list[str] | None, int]:
    """The header and the table's width, where the two disagree."""
    if header is None:
        return None, width
    if len(header) == width - 1 and any(column(body, width - 1)) and _names_rows(body, quoted):
        return ["", *header], width  # R names no column for its row names
    if len(header) > width and delimiter == SPACES and width == 2:
        return None, width  # its names hold spaces
    if not any(cell for cells in body for cell in cells[len(header) :]):
        header = header + [""] * (width - len(header))
    return header, len(header)


def _names_rows(body: list[list[str]], quoted: bool) -> bool:
    """Whether column 1 has R's row numbers: 1, 2, 3, or in quotes those that a filter kept."""
    first, second = column(body, 0), column(body, 1)
    if quoted:
        return all(map(str.isdigit, first)) and len(set(first)) == len(first)
    return counts_from(1, first) and not counts_from(2, second)  # that would be a path


def _sample(cells: list[str]) -> list[float] | None:
    if not is_numeric(cells):
        return None
    return [float(c) if _PLAIN_NUMBER.fullmatch(c) else math.nan for c in filter(is_number, cells)]


def _sampler(data: bytes, start: int, dialect: Dialect, body: list[list[str]]) -> Cells:
    """The cells of the first rows and, when asked for, those of lines from all over the file."""

    @cache
    def more_rows() -> list[list[str]]:
        if len(body) < SAMPLE_LINES // 2:
            return []
        head = line_start(data[start : start + 4 * BLOCK], SAMPLE_LINES + 1)
        offsets = start + spread_rows((len(data) - start) * HEAD_ROWS // head) * head // HEAD_ROWS
        starts = dict.fromkeys(data.find(b"\n", offset) + 1 for offset in offsets.tolist())
        lines = (data[at : data.find(b"\n", at) + 1] for at in starts if at)
        whole = b"".join(line for line in lines if line.count(b'"') % 2 == 0)
        rows: list[list[str]] = []
        with suppress(InputError):
            rows.extend(cells for _, cells in dialect.rows(whole) if len(cells) == len(body[-1]))
        return rows

    return lambda k, whole: column(body + more_rows() if whole else body, k)


def _comment_notes(table: Table, n_rows: int) -> tuple[str, ...]:
    """What the comments say that the edges do not."""
    data, notes = table.data, []
    claim = re.search(rb"(?m)^# Nodes: \d+ Edges: (\d{1,18})", data[: table.start])
    if claim and int(claim[1]) > n_rows:
        notes.append(f"a comment promises {int(claim[1]):,} edges, but there are {n_rows:,}")
    if table.dialect.comment == COMMENT and any(data.find(m, table.start) >= 0 for m in b"#%"):
        found = re.compile(rb"\n[#%]\w").findall(data, max(table.start - 1, 0))
        if found:
            notes.append(f"skipped {count(len(found), 'line')} starting with # or % as comments")
    return tuple(notes)


def _respelled(texts: np.ndarray) -> list[Any] | None:
    """What sorted text ids stand for, unless each stands for itself."""
    if all(map(PLAIN_INTEGER.fullmatch, texts)):  # too large for 64 bits
        return list(map(int, texts))
    # Whatever starts like a formula, or like the guard against one, comes before 'A'.
    given = texts.tolist()
    early = given[: np.searchsorted(texts, "A")]
    formulas = [name for name in filter(FORMULA.match, early) if not is_number(name)]
    names = given
    if formulas and all(from_text_cell(name) != name for name in formulas):
        names = [*map(from_text_cell, early), *given[len(early) :]]
    if not unicodedata.is_normalized("NFC", "\n".join(names)):
        # One name may come both with whole accented letters and with separate accents.
        whole = [unicodedata.normalize("NFC", name) for name in names]
        spellings = Counter(whole)
        names = [w if spellings[w] > 1 else name for w, name in zip(whole, names, strict=True)]
    return None if names is given else names


def _refuse_counts(names: Names, u: np.ndarray, v: np.ndarray, table: Table) -> None:
    """Refuse a first line that gives the numbers of vertices and edges, if it may be that."""
    n, m = names.of(np.array([u[0], v[0]])).tolist()
    if m == len(u) - 1 > 2 and n >= len(names) - 2:
        lone = [not (u[1:] == end).any() and not (v[1:] == end).any() for end in (u[0], v[0])]
        if lone[1] or n == len(names) - lone[0]:
            raise InputError(
                f"Line {table.line_of(0):,} ('{n} {m}') could be an edge, or count the vertices "
                "and edges. Say which with --no-header or --header."
            )


def _refuse_column_numbers(names: Names, u: np.ndarray, v: np.ndarray, table: Table) -> None:
    """Refuse a first line 0,1 whose ids neither come again nor start the others' numbering."""
    first = table.dialect.sample(table.data[table.start : table.data.find(b"\n", table.start)])
    if len(u) < 2 or not first or not counts_from(0, first[0][1]) or names.find(2) is not None:
        return
    others = (u != u[0]) | (v != v[0])  # joined files repeat a header
    degree = np.bincount(np.append(u[others], v[others]), minlength=len(names))
    if not others.any() or degree[u[0]] or degree[v[0]]:
        return
    # Where other edges touch none either, a few more vertices are missing by chance.
    sparse = ((degree[u] == 1) & (degree[v] == 1)).any() and names.array[2] < FEW_MISSING
    if not sparse:
        raise InputError(
            f"Line {table.line_of(0):,} could be an edge, or pandas' header, since no other edge "
            "has the vertex 0 or 1. Say which with --no-header or --header."
        )
