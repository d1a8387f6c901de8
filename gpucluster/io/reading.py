"""What a format's reader is given, and what it returns."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from ..backend import report
from ..errors import InputError
from ..graph import Graph
from ..graph.core import from_pairs
from ..graph.names import Names
from ..graph.rules import Direction, Rules


@dataclass(frozen=True)
class Request:
    rules: Rules
    columns: Any = None
    header: bool | None = None


@dataclass(frozen=True)
class Reading:
    """A graph, and how its file was understood."""

    graph: Graph
    how: dict[str, Any] = field(default_factory=dict)


@dataclass
class Pairs:
    """Edges as a text file lists them. The text can be freed before they become a Graph."""

    names: Names
    u: np.ndarray
    v: np.ndarray
    w: np.ndarray | None
    rules: Rules
    how: dict[str, Any]
    direction: Direction = "listed"
    notes: tuple[str, ...] = ()
    place: Callable[[int], str] | None = None
    columns_read: str | None = None

    def __post_init__(self) -> None:
        if self.w is None or len(self.w) == 0 or 0 < self.w.min() <= self.w.max() < np.inf:
            self.place = None  # it holds on to the text, and no message will need it

    def build(self) -> Reading:
        report("Building the graph")
        options: Any = asdict(self.rules) | {"direction": self.direction, "notes": self.notes}
        graph = from_pairs(self.names, self.u, self.v, self.w, place=self.place, **options)
        return Reading(replace(graph, columns_read=self.columns_read), self.how)


def wrong_count(what: str, claimed: int, found: int) -> InputError:
    cause = "The file may be cut short." if found < claimed else "Correct the header."
    return InputError(f"The header promises {claimed:,} {what}, but there are {found:,}. {cause}")
