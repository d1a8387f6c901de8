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
    id idx index item key manager member name neighbor neighbour no node number page paper person
    product protein station symbol user vertex word""".split()  # noqa: SIM905
)
_WEIGHT = {"weight", "weights", "wt", "w", "gewicht", "poids", "peso"}
_OVERALL = {"combined", "total", "overall", "final"}
_SCORE = {"score", "strength", "similarity", "affinity", "confidence", "value", "count"}
_TIME = {"time", "timestamp", "timestamps", "date", "datetime", "year", "month", "day", "ts", "t"}
_TIME |= {"epoch", "unixtime", "created", "updated", "utc"}
_LABEL = {"id", "index", "idx", "key", "unnamed", "row", "type", "label", "category"}
_LENGTH = {"length", "distance", "dist", "cost", "km", "miles"}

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
    return [w.lower() for w in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", str(name))]


def named_ends(header: Sequence[Any]) -> tuple[int, int] | None:
    """The columns that are called source and target, from and to, gene1 and gene2, and so on."""
    parts = [words(name) for name in header]
    stems = ["".join(word for word in name if word not in VERTEX_WORDS) for name in parts]
    stems = [re.sub("(node|vertex)?(id)?$", "", stem) for stem in stems]
    found = []
    for first, second in ((_FIRST_END, _SECOND_END), ({"u"}, {"v"}), ({"1", "a"}, {"2", "b"})):
        u, v = (
            next(
                (k for k, stem in enumerate(stems) if stem in side and _telling(k, parts[k])), None
            )
            for side in (first, second)
        )
        if u is not None and v is not None:
            found.append((u, v))
    return min(found, key=min, default=None)


def _telling(position: int, name: list[str]) -> bool:
    """Far to the right, a bare 'start' is more likely a time, and 'a' or 'v' a value."""
    vague = len(name) == 1 and (name[0] in ("start", "end") or len(name[0]) == 1)
    return not (vague and (position > 1 + (name[0] in ("end", "v", "b")) or name[0].isdigit()))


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


def choose_ends(header: Sequence[Any] | None, width: int, columns: Any) -> tuple[int, int]:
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
    # pandas and R write their row numbers first, under no name.
    numbered = width > 2 and words(header[0]) in ([], ["unnamed", "0"], ["edge", "id"], ["row"])
    u, v = (1, 2) if numbered else (0, 1)
    doubtful = width > 2 and not numbered and words(header[0]) in (["id"], ["index"], ["no"])
    if doubtful or any(
        set(words(header[k])) <= _WEIGHT | _TIME - {"t"} for k in (u, v) if header[k]
    ):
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
    u, v = choose_ends(header, width, columns)
    further = [k for k in range(width) if k not in (u, v)]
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
        if samples[k] is not None
        and (k > 0 or parts[k])
        and (names_a_weight(header[k]) or not parts[k] & (_TIME | _LABEL))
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
