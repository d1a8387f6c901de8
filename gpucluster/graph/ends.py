"""Tests a table's presumed ends against its values.

The ends of the edges are two columns that draw on one set of ids. The columns that the header
names as ends, or else the first two, stand unless a sample of the rows contradicts them.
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
    """Evenly spaced rows below the first, enough for two columns of ids to share some.

    There are at most 2n ids, so by the birthday bound 4√n rows share 8 or more on average.
    """
    wanted = int(4 * n_rows**0.5) * (n_rows > HEAD_ROWS)
    return np.unique(np.linspace(HEAD_ROWS, n_rows - 1, wanted).astype(np.int64))


class Column:
    """A column's sampled cells, and their distinct values."""

    def __init__(self, cells: list[str]) -> None:
        self.cells = [cell.removesuffix(".0") for cell in cells]
        counts = Counter(self.cells)
        self.ids = counts.keys() - _NO_EVIDENCE
        self.n_recurring = sum(counts[name] > 1 for name in self.ids)
        self.is_key = len(self.ids) == len(cells)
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

    def never_falls(self) -> bool:
        values = [int(cell) for cell in self.cells if cell in self.ids] if self.integers else []
        return bool(values) and all(x <= y for x, y in pairwise(values))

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
                return 2 * near >= far
        # The ids that recur within a column show how many a sample of this size can share.
        return 10 * shared >= min(len(self), len(other), max(self.n_recurring, other.n_recurring))


def confirm_ends(
    presumed: Presumption, header: Sequence[Any] | None, width: int, cells: Cells
) -> tuple[int, int]:
    """The presumed ends, or the one pair that plainly replaces them. Any other doubt raises."""
    u, v = presumed.ends
    further = [k for k in range(min(width, MAX_COLUMNS)) if k not in {u, v, *presumed.barred}]
    further = [k for k in further if not Column(cells(k, False)).is_measured]
    unfit = presumed.barred & {u, v}
    if not (further or unfit):
        return u, v
    for whole in (False, True):  # most weighted lists are settled by their first rows
        column = {k: Column(cells(k, whole)) for k in (u, v, *further)}
        amounts = {k for k in further if column[k].integers and k in presumed.amounts}
        kinds = _kinds(column, (u, v), further)
        suspect = bool(unfit or kinds) or _orders_rows(column[u], column[v])
        weights = {k for k in amounts if column[k].is_dense}
        if not unfit and weights == {*further} and not (suspect and _sharing_pairs(column, {u, v})):
            return u, v
    a, b = column[u], column[v]
    counter = a.is_key and not b.is_key and a.never_falls()
    shared = a.shares_ids(b) and (presumed.named or not (counter or unfit or kinds))
    # Columns that may hold another end: their values are many, and recur.
    ids = [k for k in further if k not in amounts and len(column[k]) > FEW_KINDS]
    ids = [k for k in ids if not column[k].is_key]
    one_vertex = bool(ids) and (_describes(a, b) or _describes(b, a))
    if shared and not (one_vertex and (a.integers or b.integers)):
        return u, v
    if not suspect or presumed.two_sided:  # leave out weights, and the likes of a user's country
        further = [k for k in further if k not in weights]
        further = [k for k in further if not any(_is_property(column[k], end) for end in (a, b))]
    rivals = _sharing_pairs({k: column[k] for k in sorted({u, v, *further} - unfit)}, {u, v})
    if len(rivals) == 1 and not presumed.two_sided and {u, v} - set(rivals[0]) <= kinds | unfit:
        first, second = (column[k] for k in rivals[0])
        if not (first.integers or second.integers) and len(first.ids & second.ids) > FEW_KINDS:
            return rivals[0]
    # Without a rival the ends may be two sets of ids, so only a plain sign counts against them.
    doubtful = not (presumed.two_sided or (presumed.named and {u, v} == {0, 1}) or a.shares_ids(b))
    if rivals:
        cause = "columns {} and {} share their ids".format(*(k + 1 for k in rivals[0]))
    elif unfit:
        cause = f"column {min(unfit) + 1} is not named like one"
    elif doubtful and ids and not presumed.named and (counter or a.is_time):
        cause = f"column {u + 1} seems to number or date the rows"
    elif doubtful and (few := _kinds(column, (u, v), ids)):
        cause = f"column {min(few) + 1} has few values, and another has many"
    elif one_vertex and (doubtful or (shared and not presumed.named)):
        cause = f"columns {u + 1} and {v + 1} seem to describe the same vertex"
    else:
        return u, v
    options = [f"--columns {i + 1},{j + 1}" for i, j in (*rivals[:3], (u, v))]
    raise InputError(
        f"It is unclear which columns hold the ends of the edges: {cause}. Name the two, as in "
        f"{' or '.join(options)}. The columns are:\n{_listing(header, width, cells)}"
    )


def _kinds(column: dict[int, Column], ends: tuple[int, int], others: list[int]) -> set[int]:
    """The ends that have few values beside some other column, as a relation or an assay has."""
    most = max((len(column[k]) for k in others), default=0)
    return {k for k in ends if len(column[k]) <= min(FEW_KINDS, most // 2)}


def _orders_rows(first: Column, second: Column) -> bool:
    """Whether a first column may hold row numbers or times."""
    above = bool(first.integers and second.integers) and first.integers[0] > second.integers[-1]
    return first.is_key or first.is_measured or (above and first.never_falls())


def _describes(vertex: Column, other: Column) -> bool:
    """Whether many repeats show that a column follows from another, as a name does from an id."""
    repeats = len(vertex.cells) - len(vertex)
    return repeats >= MANY_ROWS and len(vertex) > 1 and vertex.determines(other)


def _is_property(column: Column, end: Column) -> bool:
    return len(column) < len(end) and not end.is_key and end.determines(column)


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
