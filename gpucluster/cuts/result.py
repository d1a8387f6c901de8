"""What a cut is reported as."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..backend import CPU, Array, backend_of, session_notes, to_host
from ..graph import Graph
from ..graph.boundary import Measures, crossing, entries_of
from ..graph.frozen import read_only
from ..graph.result import ResultWithCrossing

TINY_SIDE = 0.05
"""A side with less than this share of the volume is often not the cut that was hoped for."""
NO_BOTTLENECK = 0.2
"""From this lower bound on, the summary says that there is no bottleneck to find."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Cut(ResultWithCrossing):
    """One side of a cut, and how well it is separated from the rest."""

    graph: Graph
    side: Array
    """A mask over the vertices, or, for one cut of several, its row numbers in ascending order."""
    size: int
    conductance: float
    weight: float
    """The total weight of the crossing edges."""
    volume: float
    """The sum of the degrees on this side."""
    backend: str
    notes: tuple[str, ...] = ()
    profile: Array | None = None
    """From a sweep: the conductance of each prefix."""
    gap: float | None = None
    lower_bound: float | None = None
    """No cut has a lower conductance, provided that the solver found the second eigenvector."""
    upper_bound: float | None = None
    """Cheeger's guarantee for this cut, 2√gap. None where a constraint voids it."""
    residual: float | None = None
    iterations: int | None = None

    @staticmethod
    def of(graph: Graph, mask: Array, measures: Measures, **evidence: Any) -> "Cut":
        """The cut of the caller's ``graph`` with a mask that some backend has computed."""
        backend = backend_of(mask)
        return Cut(
            graph=graph,
            side=graph.deliver(mask),
            size=int(backend.xp.count_nonzero(mask)),
            conductance=measures.conductance,
            weight=measures.weight * graph.unit,
            volume=measures.inside * graph.unit,
            backend=backend.name,
            notes=(*graph.notes, *session_notes(), *evidence.pop("notes", ())),
            **evidence,
        )

    @property
    def _is_mask(self) -> bool:
        return self.side.dtype == backend_of(self.side).xp.bool

    @cached_property
    def mask(self) -> Array:
        """True for each vertex on this side, in the order of ``graph.names``."""
        if self._is_mask:
            return self.side
        mask = np.zeros(self.graph.n_vertices, bool)
        mask[to_host(self.side)] = True
        return read_only(self.graph.deliver(mask))

    @cached_property
    def vertices(self) -> np.ndarray:
        """The names of the vertices on this side."""
        side = to_host(self.side)
        return read_only(self.graph.naming.of(np.flatnonzero(side) if self._is_mask else side))

    def _parts(self) -> Array | None:
        return self.side if self._is_mask else None

    def _find_crossing(self) -> tuple[np.ndarray, np.ndarray]:
        if self._is_mask:
            ends, weights = crossing(self.graph, self.side)
            return np.where(to_host(self.side)[ends[:, :1]], ends, ends[:, ::-1]), weights
        rows = to_host(self.side)
        u, v, weights = entries_of(self.graph.on(CPU).adjacency, rows)
        leaves = ~np.isin(v, rows)
        return np.column_stack([u[leaves], v[leaves]]), weights[leaves] * self.graph.unit

    def _details(self) -> dict[str, Any]:
        return {} if self._is_mask else {"vertices": self.vertices}

    def to_pandas(self) -> Any:
        """A table indexed by vertex name, whose ``cluster`` is 1 on this side and 0 elsewhere."""
        return self.graph.naming.table({"cluster": to_host(self.mask).astype(np.int64)})

    @property
    def hints(self) -> tuple[str, ...]:
        """What the summary says about a spectral cut beyond its figures."""
        hints = []
        if self.upper_bound and self.volume / self.graph.unit < TINY_SIDE * self.graph.volume:
            hints.append(
                "this side is a tiny part of the graph; for a more even cut, "
                "use --min-share or min_share, say 0.25"
            )
        if self.lower_bound and self.lower_bound >= NO_BOTTLENECK:
            hints.append(
                f"the graph has no bottleneck: at least {int(100 * self.lower_bound)}% of the "
                "weight at any side's vertices crosses to the other"
            )
        return tuple(hints)

    def __repr__(self) -> str:
        lines = [
            f"Cut of {self.size:,} of {self.graph.n_vertices:,} vertices",
            f"conductance  {self.conductance:.6g}",
            f"weight       {self.weight:,.10g}",
            f"volume       {self.volume:,.10g}",
        ]
        if self.gap is not None:
            upper = "" if self.upper_bound is None else f" <= {self.upper_bound:.4g}"
            lines += [
                f"gap          {self.gap:.4g} (residual {self.residual:.2g}, "
                f"{self.iterations} iterations)",
                f"Cheeger      {self.lower_bound:.4g} <= least conductance{upper}",
            ]
        return "\n  ".join([*lines, f"backend      {self.backend}", *self.notes, *self.hints])
