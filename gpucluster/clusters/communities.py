"""Communities: clusters of high modularity, for a graph whose number of clusters is unknown."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from ..backend import Progress, to_host
from ..errors import InputError
from ..graph import Graph, borrow_graph
from ..multilevel import finest_level
from ..spectral.settings import Settings
from .louvain import louvain
from .result import Clustering

LISTED_COMMUNITIES, LISTED_MEMBERS = 10, 3
"""The summary lists so many communities, each with so many of its members."""
NAME_WIDTH = 24
"""A longer name is shortened in the summary."""


def communities(
    graph: Any,
    resolution: float = 1.0,
    *,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> "Communities":
    """Connected clusters of high modularity, numbered by falling volume.

    The Louvain method (Blondel et al., 2008), refined on every level, raises the sum over the
    clusters S of  w(S, S) / vol(V) − resolution · (vol(S) / vol(V))². Every vertex gets a label; an
    isolated one is a community of its own. The labels depend on ``seed``, and not on the backend or
    the threads.

    Args:
        resolution: above 1 it gives more and smaller communities, and 0 gives the components.
    """
    resolution, seed = checked_resolution(resolution), Settings(seed=seed).seed
    graph = borrow_graph(graph, threads=threads)
    graph.require_edges()

    def job(moved: Graph) -> Communities:
        found = louvain(finest_level(moved), resolution, seed).by_falling_load()
        return Communities.measured(graph, moved, found.labels, found.k, resolution=resolution)

    return graph.compute(job, backend=backend, threads=threads, progress=progress)


def checked_resolution(value: Any) -> float:
    """The user's resolution as a float, or :class:`InputError`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"resolution must be a finite number of at least 0, not {value!r}.")
    return float(value)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Communities(Clustering):
    """A :class:`Clustering` whose summary stays short for thousands of clusters."""

    resolution: float | None = None
    """What was asked for. ``modularity`` is always that at resolution 1."""

    def _figures(self) -> Iterator[str]:
        if self.resolution is not None:
            yield f"resolution      {self.resolution:g}"
        if self.k > LISTED_COMMUNITIES:
            decades = np.bincount(np.log10(self.sizes).astype(int))
            spread = [
                f"{count:,} of {10**power:,} to {10 ** (power + 1) - 1:,}"
                for power, count in enumerate(decades)
                if count
            ]
            yield f"sizes           {'; '.join(spread)}"

    def _table(self) -> list[str]:
        shown = np.argsort(-self.sizes, stable=True)[:LISTED_COMMUNITIES]
        members = [""] * len(shown)
        with suppress(InputError):  # a pickled result has no edges
            labels, degree = to_host(self.labels), to_host(self.graph.degree)
            members = [self._best_connected(np.flatnonzero(labels == c), degree) for c in shown]
        rows = [
            f"{c:>10} {self.sizes[c]:>12,} {self.conductances[c]:>12.4g}  {names}".rstrip()
            for c, names in zip(shown, members, strict=True)
        ]
        more = (
            [f"{'...':>10} and {self.k - LISTED_COMMUNITIES:,} more"]
            if self.k > LISTED_COMMUNITIES
            else []
        )
        head = f"{'cluster':>10} {'size':>12} {'conductance':>12}  best-connected members"
        return [head, *rows, *more]

    def _best_connected(self, rows: np.ndarray, degree: np.ndarray) -> str:
        """The names of those of these rows that have the highest degrees."""
        names = self.graph.naming.of(rows[np.argsort(-degree[rows], stable=True)[:LISTED_MEMBERS]])
        texts = (" ".join(str(name).split()) for name in names)
        return ", ".join(t if len(t) <= NAME_WIDTH else t[: NAME_WIDTH - 3] + "..." for t in texts)
