"""The ``min_share`` constraint: what it allows, and what to say when no cut meets it."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from ..backend import Array, backend_of, to_host
from ..errors import InputError
from ..graph import Graph
from ..graph.layout import Layout
from .exact import EXACT, best_side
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
        if self.share and (heaviest := float(self.graph.home.xp.max(self._load))) > self.cap:
            name = self.graph.naming.of(self.load.argmax(keepdims=True)).tolist()[0]
            rest = 1 - heaviest / self.graph.volume
            raise self._refusal(f"vertex {name!r} alone has more than a side may hold", rest)

    @property
    def by_vertices(self) -> bool:
        return self.share > 0 and self.measure == "vertices"

    @cached_property
    def _load(self) -> Array:
        """What each vertex counts for. An isolated one fits on either side, and counts 0."""
        xp, degree = self.graph.home.xp, self.graph.degree
        return xp.astype(degree > 0, xp.float64) if self.by_vertices else degree

    @cached_property
    def load(self) -> np.ndarray:
        """The same on the host, for disconnected graphs and last resorts."""
        return to_host(self._load)

    @cached_property
    def total(self) -> float:
        return float(self.graph.home.xp.sum(self._load))

    @property
    def _vertices_needed(self) -> int:
        return math.ceil(self.share * self.graph.n_vertices * (1 - EQUAL))

    @cached_property
    def cap(self) -> float:
        """The most load that a side may have."""
        if self.by_vertices:
            return float(self.graph.n_vertices - self._vertices_needed)
        return self.total - self.share * self.total * (1 - EQUAL) if self.share else np.inf

    def own_load(self, layout: Layout) -> float:
        """The load of the components that a layout holds."""
        if layout.n == self.graph.n_vertices:
            return self.total
        return layout.n if self.by_vertices else float(layout.backend.xp.sum(layout.degree))

    def prefixes(self, layout: Layout, order: Array) -> Array | None:
        """Which prefixes of a component's sweep meet the cap, or else come nearest."""
        if not self.share:
            return None
        xp = layout.backend.xp
        loads = xp.ones_like(layout.degree) if self.by_vertices else xp.take(layout.degree, order)
        held = xp.cumulative_sum(loads[:-1])
        heavier = xp.maximum(xp.maximum(held, self.own_load(layout) - held), self.cap)
        return heavier == xp.min(heavier)

    def holds(self, side: Array) -> bool:
        """Whether a mask on any backend meets the share."""
        home, xp = self.graph.home, self.graph.home.xp
        held = self._load * xp.astype(home.adopt(side, backend_of(side)), xp.float64)
        return max(float(xp.sum(held)), float(xp.sum(self._load - held))) <= self.cap

    def require(self, side: np.ndarray, *, refined: bool) -> None:
        """Refuse the most even side that was found, if it is not even enough."""
        if not self.holds(side):
            held = float(self.load @ side)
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
        labels, count = to_host(self.graph.components.labels), self.graph.components.count
        loads = np.bincount(labels, self.load, count)
        sides, loaded = _packed(loads, 0.0), np.flatnonzero(loads)
        if len(loaded) <= EXACT and not self.holds(sides[labels]):
            edgeless = np.zeros((len(loaded), len(loaded)))
            sides[loaded] = best_side(edgeless, loads[loaded], loads[loaded], self.cap)
        return sides[labels]

    def evenest(self) -> np.ndarray:
        """A side chosen for its load alone, for when no search for a light cut is even enough."""
        return _packed(self.load, 0.0)

    def with_others(self, side: np.ndarray, component: np.ndarray) -> np.ndarray:
        """A side of one component, with each other component put where it evens the sides out."""
        labels, load = to_host(self.graph.components.labels), self.load
        lead = float(2 * load @ side - load @ component)
        return side | _packed(np.bincount(labels, load * ~component), lead)[labels]

    def with_isolated(self, mask: np.ndarray) -> np.ndarray:
        """The side that is reported, with as many isolated vertices as its share calls for."""
        isolated = np.flatnonzero(self.load == 0)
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
