"""The ``min_share`` constraint: what it allows, and what to say when no cut meets it."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from ..backend import CPU, Array
from ..errors import InputError
from ..graph import Graph
from ..graph.layout import Layout
from .refinement.exact import EXACT, best_side
from .refinement.levels import Level
from .refinement.split import Bounds
from .sides import EQUAL


@dataclass(frozen=True, eq=False)
class Balance:
    """Each side of a cut of ``graph`` must hold ``share`` of its volume, or of its vertices."""

    graph: Graph
    share: float
    measure: str

    def __post_init__(self) -> None:
        if not (isinstance(self.share, Real) and 0 <= float(self.share) <= 0.5):
            raise InputError(f"min_share must be a number from 0 to 0.5, not {self.share!r}.")
        if self.measure not in ("volume", "vertices"):
            raise InputError(f"balance must be 'volume' or 'vertices', not {self.measure!r}.")
        object.__setattr__(self, "share", float(self.share))
        if self.by_vertices and 2 * self._vertices_needed > (n := self.graph.n_vertices):
            raise self._refusal(f"{n:,} vertices do not split evenly", n // 2 / n)
        if self.share and (heaviest := float(self.level.load.max())) > self.bounds.high:
            name = self.graph.naming.of(self.level.load.argmax(keepdims=True)).tolist()[0]
            rest = 1 - heaviest / self.graph.volume
            raise self._refusal(f"vertex {name!r} alone has more than a side may hold", rest)

    @property
    def by_vertices(self) -> bool:
        return self.share > 0 and self.measure == "vertices"

    @cached_property
    def host(self) -> Graph:
        return self.graph.on(CPU)

    @cached_property
    def level(self) -> Level:
        """The graph on the host. An isolated vertex has no load, since it fits on either side."""
        degree = self.host.degree
        load = (degree > 0).astype(np.float64) if self.by_vertices else degree
        return Level(self.host.adjacency, degree, load, np.zeros(len(degree), bool))

    @cached_property
    def total(self) -> float:
        return float(self.level.load.sum())

    @property
    def _vertices_needed(self) -> int:
        return math.ceil(self.share * self.graph.n_vertices * (1 - EQUAL))

    @cached_property
    def bounds(self) -> Bounds:
        if not self.share:
            return Bounds()
        low = self.share * self.total * (1 - EQUAL)
        if self.by_vertices:
            low = self._vertices_needed - (self.graph.n_vertices - self.total)
        return Bounds(low, self.total - low)

    def within(self, layout: Layout) -> Bounds:
        """The bounds on a side of one component, which the other components may add to."""
        if not self.share:
            return self.bounds
        own = layout.n if self.by_vertices else float(layout.backend.xp.sum(layout.degree))
        others = self.total - own if layout.n < self.graph.n_vertices else 0.0
        return Bounds(self.bounds.low - others, self.bounds.high)

    def prefixes(self, layout: Layout, order: Array) -> Array | None:
        """Which prefixes of a component's sweep meet the bounds, or else come nearest."""
        if not self.share:
            return None
        xp, (low, high) = layout.backend.xp, self.within(layout)
        loads = xp.ones_like(layout.degree) if self.by_vertices else xp.take(layout.degree, order)
        held = xp.cumulative_sum(loads[:-1])
        excess = xp.maximum(xp.maximum(low - held, held - high), 0.0)
        return excess == xp.min(excess)

    def holds(self, side: np.ndarray) -> bool:
        return not self.share or self.bounds.low <= self.level.load @ side <= self.bounds.high

    def require(self, side: np.ndarray, *, refined: bool) -> None:
        """Refuse the most even side that was found, if it is not even enough."""
        if not self.holds(side):
            held = float(self.level.load @ side)
            spare = self.graph.n_vertices - self.total if self.by_vertices else 0.0
            best = (min(held, self.total - held) + spare) / (self.total + spare)
            cause = "no cut found is that even" if refined else "no sweep, unrefined, is that even"
            raise self._refusal(cause, best)

    def _refusal(self, cause: str, best: float) -> InputError:
        return InputError(
            f"min_share={self.share:g} of the {self.measure} cannot be met: {cause}. "
            f"Ask for {math.floor(best * 1e6) / 1e6:g} or less."
        )

    def whole_components(self) -> np.ndarray:
        """As even a side as could be found that cuts no edge."""
        labels, count = self.host.components.labels, self.host.components.count
        loads = np.bincount(labels, self.level.load, count)
        sides, loaded = _packed(loads, 0.0), np.flatnonzero(loads)
        if len(loaded) <= EXACT and not self.holds(sides[labels]):
            edgeless = np.zeros((len(loaded), len(loaded)))
            sides[loaded] = best_side(edgeless, loads[loaded], loads[loaded], self.bounds)
        return sides[labels]

    def evenest(self) -> np.ndarray:
        """A side chosen for its load alone, for when no search for a light cut is even enough."""
        return _packed(self.level.load, 0.0)

    def with_others(self, side: np.ndarray, component: np.ndarray) -> np.ndarray:
        """A side of one component, with each other component put where it evens the sides out."""
        labels, load = self.host.components.labels, self.level.load
        lead = float(2 * load @ side - load @ component)
        return side | _packed(np.bincount(labels, load * ~component), lead)[labels]

    def with_isolated(self, mask: np.ndarray) -> np.ndarray:
        """The side that is reported, with as many isolated vertices as its share calls for."""
        isolated = np.flatnonzero(self.level.load == 0)
        mask = mask.copy()
        mask[isolated[: max(0, self._vertices_needed - np.count_nonzero(mask))]] = True
        return mask


def _packed(loads: np.ndarray, lead: float) -> np.ndarray:
    """Each load, largest first, goes to the lighter side. The True side starts ``lead`` up."""
    sides = np.zeros(len(loads), bool)
    for k in np.argsort(-loads, stable=True)[: np.count_nonzero(loads)].tolist():
        sides[k] = behind = lead <= 0
        lead += loads[k] if behind else -loads[k]
    return sides
