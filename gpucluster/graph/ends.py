"""Tests the columns that are presumed to hold a table's ends against a sample of its rows.

The ends of the edges are two columns that draw on one set of ids. The presumed pair is
contradicted if it does not, and another pair does. Where no pair does, as in a list of users and
items, it is contradicted only if one of its columns does not behave like vertices and a further
column does.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import combinations, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..errors import InputError

HEAD_ROWS = 400
BY_CHANCE = 5
"""Two columns may have this many values in common by chance, as ids and ratings do."""
FEW_KINDS = 10
"""A column of up to this many values may say what kind each row is."""
MANY_ROWS = 20
"""Below this many rows, a table shows too little to tell a pattern from chance."""
MAX_COLUMNS = 60

Cells: TypeAlias = Callable[[int, bool], list[str]]
"""A column's first cells as text and, given True, also those of rows from all over the table."""

_NO_EVIDENCE = {"", "-", "NA", "nan", "NaN", "None", "<NA>", "null", "NULL"}
_INTEGER = re.compile(r"-?\d{1,30}")
_FRACTION = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?", re.I)
_TIME = re.compile(
    r"\d{4}-\d\d-\d\d|\d\d?([.-])\d\d?\1\d{4}|\d\d?/\d\d?/\d|\d\d?:\d\d(:\d\d)?(?![:\w])"
)
"""How a date or a time of day starts."""


class Presumption(NamedTuple):
    """What the columns' names and places say. Columns count from 0."""

    ends: tuple[int, int]
    named: bool
    """Whether the header calls them source and target, or the like."""
    two_sided: bool
    """Whether it allows for two sets of ids, as user and item do."""
    barred: set[int]
    """Columns that are named as no end is: weights, times and row numbers."""
    amounts: set[int]
    """Columns whose integers would be read as weights."""


def spread_rows(n_rows: int) -> np.ndarray:
    """Evenly spaced rows below the first ones, enough for two columns of ids to share some.

    n rows have at most 2n ids, so by the birthday bound 4√n rows share 8 or more on average. The
    sample also outnumbers the first rows, which in a sorted table are not typical.
    """
    wanted = max(int(4 * n_rows**0.5), 2 * HEAD_ROWS) * (n_rows > HEAD_ROWS)
    return np.unique(np.linspace(HEAD_ROWS, n_rows - 1, wanted).astype(np.int64))


class Column:
    """A column's sampled cells, and their distinct values."""

    def __init__(self, cells: list[str]) -> None:
        self.cells = [cell.removesuffix(".0") for cell in cells]
        counts = Counter(self.cells)
        self.ids = counts.keys() - _NO_EVIDENCE
        self.n_recurring = sum(counts[name] > 1 for name in self.ids)
        whole = all(map(_INTEGER.fullmatch, self.ids))
        self.integers = sorted(map(int, self.ids)) if whole else []
        # Whether most of its integers are small enough to be in other columns by chance.
        self.is_dense = bool(self.integers) and self.integers[len(self) // 2] < 25 * len(self) + 100
        self.is_time = bool(self.ids) and all(map(_TIME.match, self.ids))
        self.is_measured = self.is_time or (
            not self.integers and all(map(_FRACTION.fullmatch, self.ids))
        )

    def __len__(self) -> int:
        return len(self.ids)

    def dates(self, other: "Column") -> bool:
        """Whether these are times: written as such, or rising integers above all the other's."""
        if not (self.integers and other.integers and self.integers[0] > other.integers[-1]):
            return self.is_time
        return self._never_falls()

    def cannot_pair_with(self, other: "Column") -> bool:
        """Whether these integers are too small to be the other's ids, and not for being sorted."""
        small = other.integers and 2 * self.integers[-1] < other.integers[len(other) // 2]
        return bool(small) and not self._never_falls()

    def _never_falls(self) -> bool:
        return all(x <= y for x, y in pairwise(int(c) for c in self.cells if c in self.ids))

    def determines(self, other: "Column") -> bool:
        """Whether equal cells here go with equal cells there: a functional dependency."""
        return len(set(zip(self.cells, other.cells, strict=True))) == len(set(self.cells))

    def shares_ids(self, other: "Column") -> bool:
        """Whether the two draw on one set of ids, without being copies of each other."""
        shared, n = len(self.ids & other.ids), len(self.cells)
        if shared < 1 + (n >= MANY_ROWS) or 2 * sum(map(str.__eq__, self.cells, other.cells)) > n:
            return False
        if self.integers and other.integers:
            if shared <= BY_CHANCE:
                return 2 * shared >= max(len(self), len(other))
            # Small integers are in any two columns, so those must also reach equally far.
            low = min(self.integers[0], other.integers[0])
            near, far = sorted(c.integers[9 * len(c) // 10] - low for c in (self, other))
            if self.is_dense or other.is_dense:
                return 3 * near >= 2 * far
        # The ids that recur within a column show how many a sample of this size can share.
        return 10 * shared >= min(len(self), len(other), max(self.n_recurring, other.n_recurring))


def confirm_ends(
    presumed: Presumption, header: Sequence[Any] | None, width: int, cells: Cells
) -> tuple[int, int]:
    """The presumed ends, or the one pair that plainly replaces them. Any other doubt raises."""
    ends = u, v = presumed.ends
    misnamed = presumed.barred & {u, v}
    further = [k for k in range(min(width, MAX_COLUMNS)) if k not in {u, v, *presumed.barred}]
    further = [k for k in further if not Column(cells(k, False)).is_measured]
    if not (further or misnamed):
        return ends
    for whole in (False, True):  # most weighted lists are settled by their first rows
        column = {k: Column(cells(k, whole)) for k in (u, v, *further)}
        amounts = {k for k in further if column[k].integers and k in presumed.amounts}
        weights = {k for k in amounts if column[k].is_dense}
        a, b, objections = column[u], column[v], _objections(column, ends, further)
        in_doubt = objections and not (
            len(weights) == 1 and all(map(column[min(weights)].cannot_pair_with, (a, b)))
        )
        if weights == {*further} and not (misnamed or in_doubt):
            return ends
    if a.shares_ids(b) and (presumed.named or not (objections or misnamed)):
        return ends

    # Is there another pair that shares its ids? Weights and properties count only against ends
    # that are in doubt already, and not against a star, whose leaves come once each.
    plain = [k for k in further if not (_is_property(column[k], a) or _is_property(column[k], b))]
    trusted = presumed.two_sided or not (objections and b.n_recurring)
    candidates = {u, v, *({*plain} - weights if trusted and not misnamed else further)} - misnamed
    rivals = _sharing_pairs({k: column[k] for k in sorted(candidates)}, {u, v})
    if len(rivals) == 1 and not presumed.two_sided:
        first, second = (column[k] for k in rivals[0])
        texts = () if first.integers or second.integers else first.ids & second.ids
        dropped = {u, v} - {*rivals[0]} - misnamed
        if len(texts) > FEW_KINDS and all(len(column[k]) <= FEW_KINDS for k in dropped):
            return rivals[0]
    causes = [f"columns {i + 1} and {j + 1} share their ids" for i, j in rivals]
    causes += [f"column {k + 1} is not named like one" for k in misnamed]

    # If not, the ends may be two sets of ids, unless a further column is more like vertices.
    if not (presumed.two_sided or (presumed.named and {u, v} == {0, 1})):
        others = [k for k in plain if k not in amounts and column[k].n_recurring > 1]
        if not a.shares_ids(b) or _follows_from(a, b) or _follows_from(b, a):
            causes += _objections(column, ends, [k for k in others if len(column[k]) > BY_CHANCE])
    if not causes:
        return ends
    options = [f"--columns {i + 1},{j + 1}" for i, j in (*rivals[:3], ends)]
    raise InputError(
        f"It is unclear which columns hold the ends of the edges: {causes[0]}. Name the two, as in "
        f"{' or '.join(options)}. The columns are:\n{_listing(header, width, cells)}"
    )


def _objections(column: dict[int, Column], ends: tuple[int, int], others: list[int]) -> list[str]:
    """Why the ends look less like vertices than one of the other columns may."""
    found, most = [], max((len(column[k]) for k in others), default=0)
    for k, j in (ends, ends[::-1]) if others else ():
        end, partner = column[k], column[j]
        if len(end) <= min(FEW_KINDS, most // 2):  # as a relation or an assay has
            found.append(f"column {k + 1} has few values, and another has many")
        elif k < j and end.dates(partner):
            found.append(f"column {k + 1} seems to date the rows")
        elif len(end) > BY_CHANCE and partner.n_recurring and end.determines(partner):
            # These are row numbers, or a vertex's id and its name. In a path nothing recurs.
            found.append(f"each value in column {k + 1} has just one partner in column {j + 1}")
    return found


def _follows_from(column: Column, other: Column) -> bool:
    """Whether many repeats show that one column is a function of another, as a name of an id."""
    return len(other.cells) - len(other) >= MANY_ROWS and other.determines(column)


def _is_property(column: Column, end: Column) -> bool:
    """Whether a column groups an end's vertices, as a country does users."""
    return len(column) < len(end) and _follows_from(column, end)


def _sharing_pairs(column: dict[int, Column], presumed: set[int]) -> list[tuple[int, int]]:
    """The other pairs that draw on one set of ids, the one with the most ids first."""
    size = {}
    for (i, a), (j, b) in combinations(column.items(), 2):
        if {i, j} != presumed and a.shares_ids(b):
            # A handful of ids counts only if they are words, and a presumed end has them.
            numeric = a.integers and b.integers
            n_ids = len(a.ids & b.ids if numeric else a.ids | b.ids)
            if n_ids > (2 if {i, j} & presumed and not numeric else BY_CHANCE):
                size[i, j] = n_ids
    return sorted(size, key=lambda pair: -size[pair])


def _listing(header: Sequence[Any] | None, width: int, cells: Cells) -> str:
    lines = []
    for k in range(min(width, MAX_COLUMNS)):
        examples = ", ".join(repr(cell[:24]) for cell in list(dict.fromkeys(cells(k, False)))[:3])
        lines.append(
            f"  {k + 1} {str(header[k])[:40] if header else ''}".rstrip() + f": {examples}"
        )
    return "\n".join(lines)


def missing_mark(names: np.ndarray) -> str | None:
    """The dash that stands for a missing vertex, if it is among sorted, mostly numeric text ids."""
    dashes, after, digits, letters = np.searchsorted(names, ["-", ".", "0", ":"])
    mark = next((name for name in names[dashes:after] if not name.strip("-")), None)
    return mark if mark and 2 * sum(map(str.isdigit, names[digits:letters])) >= len(names) else None
