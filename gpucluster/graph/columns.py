"""Which columns of an edge table hold the ends and the weights, whether in memory or in a file."""

import re
from collections.abc import Sequence
from itertools import pairwise, product
from numbers import Integral
from typing import Any, NamedTuple

from ..errors import InputError
from .ends import HEAD_ROWS, MANY_ROWS, Cells, Presumption, confirm_ends
from .rules import Rules, count

_FIRST_END = {"source", "src", "from", "origin", "start", "sender", "head", "parent", "citing"}
_SECOND_END = {"target", "tgt", "dst", "dest", "destination", "to", "end", "receiver"}
_SECOND_END |= {"recipient", "tail", "child", "cited", "sink"}
VERTEX_WORDS = frozenset(
    """account actor airport author character city customer disease drug employee follower followee
    friend gene id idx index interactor item key manager member movie name neighbor neighbour no
    node number page paper person product protein station subject symbol user vertex word
    """.split()  # noqa: SIM905
)
_ID = {"id", "idx", "index", "key", "name", "no", "number", "symbol"}
_WEIGHT = {"weight", "weights", "wt", "w", "gewicht", "poids", "peso"}
_OVERALL = {"combined", "total", "overall", "final"}
_SCORE = {"score", "strength", "similarity", "affinity", "confidence", "value", "count", "rating"}
_TIME = {"time", "timestamp", "timestamps", "date", "datetime", "year", "month", "day", "ts", "t"}
_TIME |= {"epoch", "unixtime", "created", "updated", "utc"}
_LABEL = {"id", "index", "idx", "key", "unnamed", "row", "type", "label", "category"}
_SMALLER_IS_CLOSER = {
    "invert": re.compile(r"\b(length|dist(ance)?|cost|km|miles|metres|meters|dissimilarity)s?\b"),
    "neglog": re.compile(r"\b([epq] ?val(ue)?s?|p ?adj(ust)?|adj p|fdr)\b"),
}
_ALREADY_CLOSENESS = re.compile(r"\b(inv|neg|log|mlog|recip|weight|score|similar|affinity)")
_END_PAIRS = (
    (_FIRST_END, _SECOND_END),
    ({"qseq", "qacc", "qaccver"}, {"sseq", "sacc", "saccver"}),
    ({"subject"}, {"object"}),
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

    def described(self, header: Sequence[Any] | None, rules: Rules) -> str:
        """Which columns were read, and as what."""
        u, v, w = (
            repr(header[k]) if header and header[k] != "" else k + 1
            for k in (self.u, self.v, self.weight or 0)
        )
        role = {"invert": "lengths", "neglog": "values to take −log₁₀ of"}.get(
            rules.transform or ""
        )
        weights = "no weights" if self.weight is None else f"{w} as {role or 'the weights'}"
        return f"Read columns {u} and {v} as the ends, with {weights}."


def words(name: Any) -> list[str]:
    """'FromNodeId' and 'from_node_id' both give from, node, id."""
    return [w.lower() for w in _WORD.findall(str(name))]


def named_ends(header: Sequence[Any]) -> tuple[int, int] | None:
    """The columns that are called source and target, from and to, gene1 and gene2, and so on."""
    names = list(map(words, header))
    stems = [_stem(k, name) for k, name in enumerate(names)]
    found = []
    for sides in _END_PAIRS:
        us, vs = ([k for k, stem in enumerate(stems) if stem in side][:9] for side in sides)
        # source_id goes with target_id, and not with target_name.
        found += sorted(product(us, vs), key=lambda p: len({*names[p[0]]} ^ {*names[p[1]]}))[:1]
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
    stem = "".join(w for w in name if w == "subject" or w not in VERTEX_WORDS)
    return re.sub("(node|vertex)?(id)?$", "", stem)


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


def _given_ends(header: Sequence[Any] | None, width: int, columns: Any) -> tuple[int, int]:
    given = columns.split(",") if isinstance(columns, str) else columns
    if not isinstance(given, Sequence) or len(given) != 2:
        raise InputError(f"columns must name two columns, as in 'from,to', not {columns!r}.")
    u, v = (find_column(column, header, width) for column in given)
    if u == v:
        raise InputError(f"columns must name two different columns, not {columns!r}.")
    return u, v


def _presume(header: Sequence[Any] | None, width: int, index: Sequence[int]) -> Presumption:
    """The columns that are named as ends, or else the first two after any row numbers."""
    if width < 2:
        raise InputError("An edge table needs two columns, one for each end of an edge.")
    if header is None:
        return Presumption((0, 1), False, False, set(), set(range(2, width)))
    parts, first = [set(words(name)) for name in header], row_number_columns(header)
    named = named_ends(header)
    u, v = named or [*index, *(k for k in range(first, width) if k not in index)][:2]
    barred = {k for k, p in enumerate(parts) if p and p <= _WEIGHT | _TIME - {"t"}}
    barred |= {k for k, p in enumerate(parts) if p & _SCORE and k not in (u, v)} | {*range(first)}
    if named or index:
        barred -= {u, v}
    elif width > v + 1 and parts[u] in ({"id"}, {"index"}, {"no"}):
        barred.add(u)
    sides = [parts[k] & VERTEX_WORDS - _ID for k in (u, v)]
    ids = {k for k, p in enumerate(parts) if p & _ID or (p and p <= VERTEX_WORDS)}
    amounts = set(range(min(u, v), width)) - ids
    return Presumption((u, v), bool(named), all(sides) and sides[0] != sides[1], barred, amounts)


def choose_columns(
    header: Sequence[Any] | None,
    samples: Sequence[Sequence[float] | None],
    cells: Cells,
    columns: Any,
    rules: Rules,
    index: Sequence[int] = (),
) -> Choice:
    """The columns of ends and weights.

    ``samples`` has the first values of each numeric column, and None for each other column.
    ``index`` lists the columns of a pandas index, which count as the first wherever they stand.
    """
    width, notes = len(samples), tuple[str, ...]()
    weight = None if rules.column is None else find_column(rules.column, header, width)
    if columns is not None:
        u, v = _given_ends(header, width, columns)
    else:
        presumed = _presume(header, width, index)
        if weight is not None and weight not in presumed.ends:
            presumed.barred.add(weight)
        u, v = confirm_ends(presumed, header, width, cells)
        if (u, v) != presumed.ends:
            first, second = (repr(header[k]) if header else k + 1 for k in (u, v))
            notes = (f"took columns {first} and {second} for the ends, as they share their ids",)
    further = [k for k in range(row_number_columns(header or ()), width) if k not in (u, v)]
    if weight in (u, v):
        raise InputError(f"Column {rules.column!r} holds vertices, so it cannot be the weight.")
    if weight is None and rules.reads_weights:
        if header is None:
            weight = _unnamed_weight(further, samples, (u, v))
        else:
            ids = (columns is not None and named_ends(header)) or ()  # ids of another kind
            weight = _named_weight(header, [k for k in further if k not in ids], samples)
        if weight is not None:
            name = header[weight] if header else ""
            pairs = set(zip(cells(u, False), cells(v, False), strict=True))
            _refuse_other_quantity(name, weight, (samples[weight] or [])[:HEAD_ROWS], pairs, rules)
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
    return numeric[0]


def _refuse_other_quantity(
    name: Any, column: int, values: Sequence[float], pairs: set[tuple[str, str]], rules: Rules
) -> None:
    """Refuse a presumed weight whose name or first values show it to be no closeness."""
    text, shown = " ".join(words(name)), repr(name) if name != "" else str(column + 1)
    option = name if re.fullmatch(r"[^\W\d][\w.-]*", str(name)) else column + 1
    transforms = [way for way, pattern in _SMALLER_IS_CLOSER.items() if pattern.search(text)]
    unnamed = not (transforms or names_a_weight(name))
    # BLAST prints its best hits as 0.0, and the next best as 1e-180.
    if unnamed and 0 in values and max(values) <= 10 and any(0 < x < 1e-20 for x in values):
        transforms = ["neglog"]
    if transforms and not rules.transform and not _ALREADY_CLOSENESS.search(text):
        formula = "1/x" if transforms[0] == "invert" else "−log₁₀ x"
        raise InputError(
            f"A weight means closeness, but in column {shown} smaller seems to mean closer. Use "
            f"--weights {transforms[0]}:{option} for {formula}, --weights {option} if larger is "
            "closer, or --weights ignore."
        )
    if not (unnamed and values) or rules.transform:
        return
    early, late = UNIX_SECONDS
    unix = any(all(early * s <= x < late * s for x in values) for s in (1, 1e3, 1e6, 1e9))
    # A list that is sorted by weight has no weight 0, and lists each pair once.
    from_0 = values[0] == 0 and (len(set(values)) > 2 or len(values) >= MANY_ROWS)
    events = len(pairs) < 0.9 * len(values) and len(set(values)) >= MANY_ROWS
    if unix or ((from_0 or events) and all(x <= y for x, y in pairwise(values))):
        looks = f"Unix times ({values[0]:.0f})" if unix else "times, since it only rises"
        raise InputError(
            f"Column {shown} looks like {looks}. Use --weights ignore, or --weights {option} if "
            "it holds weights."
        )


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
