"""The options that say what input means, and the checks and notes that follow from them."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Literal, TypeAlias

import numpy as np

from ..backend import Array, backend_of
from ..errors import InputError

Direction: TypeAlias = Literal["directed", "listed", "undirected", "mirrored"]
"""What the order within a pair means.

``directed``: something, as in a matrix. ``listed``: perhaps something, as in an edge list.
``undirected``: nothing. ``mirrored``: every pair is known to come in both orders.
"""

SELF_LOOPS = ("drop", "keep")
SYMMETRIZE = ("max", "sum", "mean")
TRANSFORMS = ("invert", "neglog")
"""From a length to closeness, 1/x, and from an E-value or a p-value, −log₁₀ x."""
_SYMMETRIZED = {"max": "the larger weight", "sum": "the sum", "mean": "the mean"}


@dataclass(frozen=True)
class Tally:
    """How often each rule applied."""

    loops: int = 0
    zeros: int = 0
    repeats: int = 0
    light: int = 0
    one_way: int = 0
    two_way: int = 0
    unequal: int = 0
    far_from_equal: int = 0


@dataclass(frozen=True)
class Rules:
    """The options of :func:`as_graph`, checked."""

    weights: str | int | None = None
    min_weight: float | None = None
    self_loops: str = "drop"
    symmetrize: str = "max"
    max_weight: float | None = None
    require_symmetric: bool = False
    caller: Literal["builder", "command", "other"] = field(default="builder", compare=False)
    """Who is told a way out: a function that takes these options, the command, or neither."""

    def __post_init__(self) -> None:
        for name, choices in (("self_loops", SELF_LOOPS), ("symmetrize", SYMMETRIZE)):
            if not isinstance(value := getattr(self, name), str) or value not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
        least = self.min_weight
        if least is not None and not (isinstance(least, Real) and 0 <= float(least) < math.inf):
            raise InputError(f"min_weight must be a finite number of at least 0, not {least!r}.")
        most = self.max_weight
        if most is not None and not (isinstance(most, Real) and 0 < float(most) < math.inf):
            raise InputError(f"max_weight must be a finite number above 0, not {most!r}.")
        if isinstance(self.weights, bool) or not isinstance(self.weights, str | Integral | None):
            raise InputError(
                f"weights must be 'ignore', 'invert', 'neglog' or a column, not {self.weights!r}."
            )

    @property
    def transform(self) -> str | None:
        """How the values become closeness, given as 'invert' or as 'invert:COLUMN'."""
        name = str(self.weights).partition(":")[0]
        return name if name in TRANSFORMS else None

    @property
    def column(self) -> str | int | None:
        """The column or attribute that the caller named for the weights."""
        if self.transform:
            return str(self.weights).partition(":")[2] or None
        return None if self.weights in ("auto", "ignore") else self.weights

    @property
    def reads_weights(self) -> bool:
        """Ignored weights still decide which edges pass ``min_weight``."""
        return self.weights != "ignore" or self.min_weight is not None

    def spelled(self, **options: object) -> str:
        """These options as the caller would have to write them."""
        if self.caller == "command":
            return " ".join(f"--{name.replace('_', '-')} {x}" for name, x in options.items())
        keywords = ", ".join(f"{name}={x!r}" for name, x in options.items())
        return keywords if self.caller == "builder" else f"gpucluster.as_graph(x, {keywords})"

    def refuse_column(self, source: str) -> None:
        if self.column is not None:
            raise InputError(
                f"{source} has no columns, so weights must be 'ignore', 'invert' or 'neglog', "
                f"not {self.column!r}."
            )

    def require_weights(self) -> None:
        """For input without weights: refuse the options that need them."""
        if self.transform or self.min_weight is not None:
            option = f"--weights {self.transform}" if self.transform else "--min-weight"
            raise InputError(f"{option} needs weights, and none were found.")

    def notes(self, tally: Tally, direction: Direction, *, weighted: bool) -> tuple[str, ...]:
        """What the rules changed. Raises if the input had to be symmetric and was not."""
        if self.require_symmetric and (uneven := tally.one_way + tally.far_from_equal):
            raise directed_error(f"{count(uneven, 'edge')} differ between the two directions")
        taken = _SYMMETRIZED[self.symmetrize]
        listed, plain = direction == "listed", self.symmetrize == "max"
        counts = {
            "dropped {self-loop}": tally.loops * (self.self_loops == "drop"),
            "dropped {entry} of weight 0": tally.zeros,
            "summed {repeated entry}" if weighted else "merged {repeated entry}": tally.repeats,
            "merged {pair} listed in both directions": tally.two_way * (listed and plain),
            "made {one-way edge} undirected": tally.one_way * (not listed),
            f"took {taken} for {{pair}} with unequal directions": tally.unequal * plain,
            f"took {taken} of the two directions for {{pair}}": (
                (tally.one_way + tally.two_way) * (not plain)
            ),
            f"dropped {{edge}} under min_weight {self.min_weight}": tally.light,
        }
        return tuple(_fill(text, number) for text, number in counts.items() if number)


def _fill(text: str, number: int) -> str:
    before, noun, after = text.replace("}", "{").split("{")
    return before + count(number, noun) + after


def count(number: int, noun: str) -> str:
    """'1 edge', '2,000 entries'."""
    plural = {"y": noun[:-1] + "ies", "x": noun[:-2] + "ices"}.get(noun[-1], noun + "s")
    return f"{number:,} {noun if number == 1 else plural}"


def directed_error(evidence: str) -> InputError:
    return InputError(
        f"This input is directed ({evidence}), and only undirected walks are supported. "
        "To use it as an undirected graph, pass gpucluster.as_graph(x)."
    )


def real_weights(values: Array) -> Array:
    """Weights of any real type as float64. Equal ones become one broadcast value."""
    backend = backend_of(values)
    xp = backend.xp
    if isinstance(values, np.ndarray) and values.dtype.kind in "OSUT":
        try:
            values = values.astype(np.float64)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"Weights must be numbers ({error}).") from error
    if not xp.isdtype(values.dtype, ("bool", "integral", "real floating")):
        raise InputError(f"Weights must be real numbers, not {values.dtype}.")
    if values.ndim == 1 and values.shape[0] and _all_equal(values):
        return backend.constant(values.shape[0], float(values[0]))
    with np.errstate(over="ignore"):  # a long double that overflows is refused as infinite
        return xp.astype(values, xp.float64, copy=False)


def _all_equal(values: Array) -> bool:
    backend = backend_of(values)
    if backend.is_constant(values):
        return True
    sample = values[:: values.shape[0] // 64 + 1]
    return all(bool(backend.xp.all(part == values[:1])) for part in (sample, values))


def weight_range(weights: Array) -> tuple[float, float]:
    """The least and the greatest weight, or NaN if there is one."""
    backend = backend_of(weights)
    if 0 in weights.shape:
        return 1.0, 1.0
    if weights.ndim == 1 and backend.is_constant(weights):
        weights = weights[:1]
    return float(backend.xp.min(weights)), float(backend.xp.max(weights))


def usable_weights(
    weights: Array, rules: Rules, is_loop: Callable[[], Array], edge: Callable[[int], str]
) -> tuple[Array, tuple[str, ...]]:
    """Float64 weights that are finite and not negative, with notes on how they became so.

    ``edge`` names the edge at a flat position. Loops that will be dropped may weigh anything.
    """
    xp = backend_of(weights).xp
    if not rules.reads_weights:
        return real_weights(weights != 0), ()
    notes: tuple[str, ...] = ()
    low, high = weight_range(weights)
    lengths = rules.transform is not None
    if not lengths:
        weights, notes = _capped(weights, rules.max_weight)
    if not ((low > 0 if lengths else low >= 0) and high < math.inf):
        if rules.self_loops == "drop":
            listed = (weights != 0) | (lengths and weights.ndim == 1)
            weights = xp.where(is_loop() & listed, 0.5 if lengths else 1.0, weights)
        if rules.min_weight is not None and not lengths:
            if negative := int(xp.count_nonzero(weights < 0)):
                notes += (f"dropped {count(negative, 'negative weight')} under min_weight",)
            weights = xp.where(weights < 0, 0.0, weights)
        # A dense matrix has no other way to say "no edge" than 0.
        _refuse_bad(
            weights, rules, edge, zero_too=rules.transform == "invert" and weights.ndim == 1
        )
    if rules.transform == "neglog":
        present = (weights < 1) & ((weights > 0) | (weights.ndim == 1))
        weights = xp.where(present, -xp.log10(xp.maximum(weights, sys.float_info.min)), 0.0)
        notes = (f"took −log₁₀ of {count(int(xp.count_nonzero(present)), 'value')} under 1",)
    elif lengths:
        with np.errstate(over="ignore"):
            weights = xp.where(weights > 0, 1 / xp.where(weights > 0, weights, 1.0), 0.0)
        _refuse_bad(weights, rules, edge, zero_too=False)
        notes = (f"inverted {count(int(xp.count_nonzero(weights)), 'length')} into weights",)
    if lengths:
        weights, capped = _capped(weights, rules.max_weight)
        notes += capped
    return weights, notes


def _capped(weights: Array, most: float | None) -> tuple[Array, tuple[str, ...]]:
    xp = backend_of(weights).xp
    if most is None or not (heavy := int(xp.count_nonzero(weights > float(most)))):
        return weights, ()
    note = f"lowered {count(heavy, 'weight')} to max_weight {most}"
    return xp.where(weights > float(most), float(most), weights), (note,)


def _refuse_bad(
    weights: Array, rules: Rules, edge: Callable[[int], str], *, zero_too: bool
) -> None:
    xp = backend_of(weights).xp
    flat = xp.reshape(weights, (-1,))
    bad = xp.nonzero(~((flat > 0 if zero_too else flat >= 0) & (flat < math.inf)))[0]
    if bad.shape[0] == 0:
        return
    value = float(flat[int(bad[0])])
    if math.isnan(value):
        fault = "a weight that is NaN or missing"
    elif math.isinf(value):
        fault = "an infinite weight"
    elif value == 0:
        fault = "the length 0, which cannot be inverted"
    else:
        fault = f"the negative weight {value:g}"
    others = f" ({bad.shape[0]:,} entries are unusable)" if bad.shape[0] > 1 else ""
    raise InputError(f"{edge(int(bad[0]))} has {fault}{others}. {_way_out(flat, rules)}")


def _way_out(weights: Array, rules: Rules) -> str:
    """First the options that keep the usable weights, if there are such options."""
    xp = backend_of(weights).xp
    options, effects = dict[str, object](), []
    if not rules.transform and not bool(xp.any(xp.isnan(weights))):
        if bool(xp.any(weights < 0)):
            options["min_weight"] = 0
            effects.append("drop the negative ones")
        if bool(xp.any(weights == math.inf)):
            options["max_weight"] = float(xp.max(xp.where(weights < math.inf, weights, 0.0))) or 1.0
            effects.append("give the infinite ones the largest finite weight")
    keep = f"Use {rules.spelled(**options)} to {' and '.join(effects)}"
    ignore = rules.spelled(weights="ignore") + " (--weights ignore)" * (rules.caller == "builder")
    return (
        f"{keep if options else 'Correct or remove such entries'}. "
        f"Or use {ignore} to give every edge the weight 1."
    )
