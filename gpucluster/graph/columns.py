"""Which columns of an edge table hold the ends and the weights, whether in memory or in a file."""

import re
from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

from ..errors import InputError
from .rules import Rules, count

_FIRST_END = {"source", "src", "from", "origin", "start", "sender", "head", "parent", "citing"}
_SECOND_END = {"target", "tgt", "dst", "dest", "destination", "to", "end", "receiver"}
_SECOND_END |= {"recipient", "tail", "child", "cited", "sink"}
VERTEX_WORDS = frozenset(
    """account actor airport author character city customer employee follower followee friend gene
    id idx index interactor item key manager member name neighbor neighbour no node number page
    paper person product protein station symbol user vertex word""".split()  # noqa: SIM905
)
_WEIGHT = {"weight", "weights", "wt", "w", "gewicht", "poids", "peso"}
_OVERALL = {"combined", "total", "overall", "final"}
_SCORE = {"score", "strength", "similarity", "affinity", "confidence", "value", "count"}
_TIME = {"time", "timestamp", "timestamps", "date", "datetime", "year", "month", "day", "ts", "t"}
_TIME |= {"epoch", "unixtime", "created", "updated", "utc"}
_LABEL = {"id", "index", "idx", "key", "unnamed", "row", "type", "label", "category"}
_LENGTH = {"length", "distance", "dist", "cost", "km", "miles"}
_END_PAIRS = (
    (_FIRST_END, _SECOND_END),
    ({"u"}, {"v"}),
    ({"i"}, {"j"}),
    ({"row"}, {"col", "column"}),
    ({"1", "a"}, {"2", "b"}),
)
_VAGUE_FIRST = {"start", "u", "i", "row", "a"}
_VAGUE_SECOND = {"end", "v", "j", "col", "column", "b"}
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])|\d+")
_ROW_NUMBERS = re.compile(r"\W*|unnamed: [\d.]+|\.\.\.\d+|edge.?id|row", re.I)
"""What pandas, R and readr call the row numbers that they put first."""

UNIX_SECONDS = (3e8, 2e9)
"""From 1979 to 2033."""


class Choice(NamedTuple):
    """Columns, counted from 0."""

    u: int
    v: int
    weight: int | None
    notes: tuple[str, ...] = ()


def words(name: Any) -> list[str]:
    """'FromNodeId' and 'from_node_id' both give from, node, id."""
    return [w.lower() for w in _WORD.findall(str(name))]


def named_ends(header: Sequence[Any]) -> tuple[int, int] | None:
    """The columns that are called source and target, from and to, gene1 and gene2, and so on."""
    stems = [_stem(k, words(name)) for k, name in enumerate(header)]
    found = []
    for sides in _END_PAIRS:
        u, v = (next((k for k, stem in enumerate(stems) if stem in side), None) for side in sides)
        if u is not None and v is not None:
            found.append((u, v))
    return min(found, key=min, default=None)


def _stem(position: int, name: list[str]) -> str:
    """What a column's name says of its end: from for FromNodeId, a for Entrez Gene A."""
    # Far to the right, a bare 'start' is more likely a time, and 'a' or 'v' a value.
    if len(name) == 1 and (
        name[0].isdigit()
        or (name[0] in _VAGUE_FIRST and position > 1)
        or (name[0] in _VAGUE_SECOND and position > 2)
    ):
        return ""
    if len(name) > 1 and name[-2] in VERTEX_WORDS and name[-1] in ("1", "2", "a", "b"):
        return name[-1]
    return re.sub("(node|vertex)?(id)?$", "", "".join(w for w in name if w not in VERTEX_WORDS))


def row_number_columns(header: Sequence[Any]) -> int:
    """How many columns at the left number the rows. Each saving and loading may add one."""
    names = list(map(str, header))
    for k, name in enumerate(names[:-2]):
        reloaded = re.fullmatch(r"X(\.\d+)?", name) and "Y" not in names  # by R's read.csv
        if not (reloaded or _ROW_NUMBERS.fullmatch(name)):
            return k
    return max(len(names) - 2, 0)


def names_a_weight(name: Any) -> bool:
    return bool(set(words(name)) & (_WEIGHT | _SCORE))


def find_column(column: Any, header: Sequence[Any] | None, width: int) -> int:
    """A column given by its name, in any letter case, or by its number from 1."""
    for fold in (str, str.casefold):
        names = [fold(str(name)) for name in header or ()]
        if (name := fold(str(column).strip())) in names:
            return names.index(name)
    if (isinstance(column, Integral) or str(column).strip().isdecimal()) and (
        1 <= int(column) <= width
    ):
        return int(column) - 1
    known = f"{', '.join(map(repr, header))}, or " if header else ""
    raise InputError(f"There is no column {column!r}. The columns are {known}1 to {width}.")


def _choose_ends(header: Sequence[Any] | None, width: int, columns: Any) -> tuple[int, int]:
    if columns is not None:
        given = columns.split(",") if isinstance(columns, str) else columns
        if not isinstance(given, Sequence) or len(given) != 2:
            raise InputError(f"columns must name two columns, as in 'from,to', not {columns!r}.")
        u, v = (find_column(column, header, width) for column in given)
        if u == v:
            raise InputError(f"columns must name two different columns, not {columns!r}.")
        return u, v
    if width < 2:
        raise InputError("An edge table needs two columns, one for each end of an edge.")
    if header is None:
        return 0, 1
    if ends := named_ends(header):
        return ends
    u = row_number_columns(header)
    v = u + 1
    doubtful = width > v + 1 and words(header[u]) in (["id"], ["index"], ["no"])
    parts = [set(words(header[k])) for k in (u, v)]
    if doubtful or any(name and name <= _WEIGHT | _TIME - {"t"} for name in parts):
        raise InputError(
            f"It is unclear which of the columns {', '.join(map(repr, header))} hold the ends of "
            "the edges. Name the two with --columns A,B."
        )
    return u, v


def choose_columns(
    header: Sequence[Any] | None,
    samples: Sequence[Sequence[float] | None],
    columns: Any,
    rules: Rules,
) -> Choice:
    """``samples`` has some values of each numeric column, and None for each other column."""
    width = len(samples)
    u, v = _choose_ends(header, width, columns)
    further = [k for k in range(row_number_columns(header or ()), width) if k not in (u, v)]
    notes: tuple[str, ...] = ()
    if rules.column is not None:
        weight: int | None = find_column(rules.column, header, width)
        if weight in (u, v):
            raise InputError(f"Column {rules.column!r} holds vertices, so it cannot be the weight.")
    elif not rules.reads_weights:
        weight = None
    elif header is None:
        weight = _unnamed_weight(further, samples, (u, v))
    else:
        weight = _named_weight(header, further, samples)
        if weight is not None and rules.weights is None and set(words(header[weight])) & _LENGTH:
            notes = (f"{header[weight]!r} was read as closeness; --weights invert uses 1/length",)
    if weight is None:
        rules.require_weights()
    if unused := [k for k in further if k != weight and samples[k] is not None]:
        listed = ", ".join(repr(header[k]) if header else str(k + 1) for k in unused[:8])
        notes += (f"ignored {count(len(unused), 'numeric column')}: {listed}",)
    return Choice(u, v, weight, notes)


def _unnamed_weight(
    further: list[int], samples: Sequence[Sequence[float] | None], ends: tuple[int, int]
) -> int | None:
    numeric = [k for k in further if samples[k] is not None]
    if not numeric:
        return None
    if len(numeric) > 1 and (sorted(ends) != [0, 1] or numeric[0] != 2):
        raise _which_weight([str(k + 1) for k in numeric])
    values, (early, late) = samples[numeric[0]] or (), UNIX_SECONDS
    if values and any(all(early * s <= x < late * s for x in values) for s in (1, 1e3, 1e6, 1e9)):
        raise InputError(
            f"Column {numeric[0] + 1} looks like Unix times ({values[0]:.0f}), not weights. Use "
            f"--weights ignore, or --weights {numeric[0] + 1} if they are weights."
        )
    return numeric[0]


def _named_weight(
    header: Sequence[Any], further: list[int], samples: Sequence[Sequence[float] | None]
) -> int | None:
    parts = {k: set(words(header[k])) for k in further}
    # A column called weight is one even if it holds text, which then is refused and not lost.
    exact = [k for k in further if parts[k] & _WEIGHT and parts[k] <= _WEIGHT | {"edge"}]
    numeric = [
        k
        for k in further
        if samples[k] is not None and (names_a_weight(header[k]) or not parts[k] & (_TIME | _LABEL))
    ]
    for found in (
        exact,
        numeric,
        [k for k in numeric if parts[k] & _WEIGHT],
        [k for k in numeric if parts[k] & _OVERALL and parts[k] & _SCORE],
        [k for k in numeric if parts[k] == {"score"}],
    ):
        if len(found) == 1:
            return found[0]
    if numeric or exact:
        raise _which_weight([repr(header[k]) for k in numeric or exact])
    return None


def _which_weight(names: list[str]) -> InputError:
    return InputError(
        f"Several columns could be the weight: {', '.join(names)}. "
        "Choose one with --weights COLUMN, or use --weights ignore."
    )
