"""Spectral clustering of any graph: share k among its components, and cluster each."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from ...backend import Array, Progress, to_host
from ...errors import InputError
from ...graph import Graph, borrow_graph
from ...graph.layout import fast_layout
from ...graph.rows import spread
from ...spectral.problem import Problem
from ...spectral.solve import Settings
from .components import Ranking, by_volume, group_whole
from .connected import Connected
from .count import Eigengap, eigengap
from .embedding import affordable
from .levels import Level
from .regularization import is_ragged
from .result import Clustering
from .totals import Totals, totals

AUTO_BUDGET = 2e7
"""Vertices × vectors² that ``k="auto"`` spends on looking for larger k."""


def spectral_clustering(
    graph: Any,
    k: int | Literal["auto"],
    *,
    regularization: float | Literal["auto"] = "auto",
    solver: str = "auto",
    tol: float | None = None,
    max_iter: int | None = None,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Clustering:
    """Exactly k non-empty clusters, numbered by falling volume.

    Isolated vertices and stray components get the label −1.

    Args:
        k: a whole number, or ``"auto"`` to read it from the eigenvalues. The result's ``eigengap``
            then holds the evidence.
        regularization: what to add to each degree, in the units of the weights. It keeps dangling
            trees from using up the k, and harms meshes. ``"auto"`` decides from the graph.
    """
    options = {"solver": solver, "tol": tol, "max_iter": max_iter, "seed": seed}
    where = {"backend": backend, "threads": threads, "progress": progress}
    return spectral_clusterings(graph, [k], regularization=regularization, **options, **where)[k]  # type: ignore[arg-type]


def spectral_clusterings(
    graph: Any,
    ks: Iterable[int | Literal["auto"]],
    *,
    regularization: float | Literal["auto"] = "auto",
    solver: str = "auto",
    tol: float | None = None,
    max_iter: int | None = None,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> dict[Any, Clustering]:
    """A dict from each k to its :func:`spectral_clustering`, all from one eigen-solve."""
    settings, ks = Settings(solver, tol, max_iter, seed), _checked_counts(ks)
    graph = borrow_graph(graph)
    graph.require_edges()
    shift = _checked_regularization(regularization, graph)
    most = max((int(k) for k in ks if k != "auto"), default=1)

    def job(moved: Graph) -> dict[Any, Clustering]:
        run = _Run(graph, moved, most, "auto" in ks, shift, settings)
        return {k: run.automatic() if k == "auto" else run.exactly(int(k)) for k in ks}

    vectors = 4 * min(affordable(graph.n_vertices), 32 if "auto" in ks else most)
    return graph.compute(job, backend=backend, threads=threads, progress=progress, vectors=vectors)


def _checked_counts(ks: Any) -> list[Any]:
    if isinstance(ks, str) or not isinstance(ks, Iterable):
        raise InputError(f"ks must be a collection of numbers of clusters, not {ks!r}.")
    ks = list(ks)
    for k in ks:
        whole = isinstance(k, Integral) and not isinstance(k, bool) and k >= 1
        if not (whole or (isinstance(k, str) and k == "auto")):
            raise InputError(f"k must be a whole number of at least 1, or 'auto', not {k!r}.")
    return list(dict.fromkeys(k if isinstance(k, str) else int(k) for k in ks))


def _checked_regularization(value: Any, graph: Graph) -> float | None:
    """In the graph's units, or None for automatic."""
    if isinstance(value, str) and value == "auto":
        return None
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise InputError(f"regularization must be 'auto' or a number of at least 0, not {value!r}.")
    return float(value) / graph.unit


@dataclass(frozen=True, eq=False)
class _Part:
    mask: Array
    solved: Connected


class _Run:
    """One call. It embeds each component once, for the most clusters that any k may ask of it."""

    def __init__(
        self,
        caller: Graph,
        moved: Graph,
        most: int,
        auto: bool,
        regularization: float | None,
        settings: Settings,
    ) -> None:
        self._caller, self._settings, self._most, self._auto = caller, settings, most, auto
        self._layout = fast_layout(moved)
        self._ranking = Ranking.of(self._layout)
        self._require_room(most)
        self._parts: list[_Part] = []
        self._asked = regularization

    def _require_room(self, k: int) -> None:
        room = int(self._ranking.sizes[: self._ranking.taking_part(k)].sum())
        if k > room:
            strays = "" if room == self._layout.n else " that are neither isolated nor stray"
            raise InputError(
                f"{k:,} clusters need at least {k:,} vertices, and the graph has {room:,}{strays}. "
                "Ask for fewer."
            )

    def _embedded(self, count: int) -> list[_Part]:
        """The ``count`` largest components."""
        for number in self._ranking.numbers[len(self._parts) : count]:
            mask = self._layout.components.labels == int(number)
            layout = self._layout.restricted(mask)
            keys = Problem.of(layout, seed=self._settings.seed).keys
            ones = layout.backend.constant(layout.n, 1.0)
            level = Level(layout.matrix, layout.degree, keys, ones, layout.geometric)
            ragged = is_ragged(layout.matrix, layout.geometric)
            tau = self._asked
            if tau is None:
                tau = TAU * float(self._ranking.volumes[len(self._parts)]) / layout.n * ragged
            most = max(self._most, affordable(layout.n, AUTO_BUDGET) if self._auto else 1)
            coarsen = layout.geometric and not ragged
            self._parts.append(
                _Part(mask, Connected(level, most, tau, self._settings, coarsen=coarsen))
            )
        return self._parts[:count]

    def automatic(self) -> Clustering:
        count = self._ranking.taking_part(2)
        self._require_room(2)
        parts = self._embedded(count) if count < 100 else []
        spectra = [part.solved.embedding.values for part in parts] or [np.zeros(count)]
        values = np.sort(np.concatenate([values - values[0] for values in spectra]))
        evidence = eigengap(values, count, len(values) == self._ranking.sizes[:count].sum())
        return self.exactly(evidence.k, evidence)

    def exactly(self, k: int, evidence: Eigengap | None = None) -> Clustering:
        layout, ranking, xp = self._layout, self._ranking, self._layout.backend.xp
        count = ranking.taking_part(k)
        table = np.full(len(ranking.numbers), -1)
        parts = self._embedded(count) if count < k else []
        table[ranking.numbers[:count]] = group_whole(ranking.volumes[:count], k)
        labels = xp.take(layout.backend.asarray(table, layout.ids.dtype), layout.components.labels)
        spectra = [part.solved.embedding.values for part in parts]
        if parts:
            owner = np.concatenate([np.full(len(v) - 1, c) for c, v in enumerate(spectra)])
            lowest = np.argsort(np.concatenate([v[1:] for v in spectra]), stable=True)[: k - count]
            shares = 1 + np.bincount(owner[lowest], minlength=count)
            shares[0] += k - shares.sum()
            for part, share, end in zip(
                parts, shares.tolist(), np.cumsum(shares).tolist(), strict=True
            ):
                own = spread(part.solved.labels(share), part.mask, 0) + (end - share)
                labels = xp.where(part.mask, own, labels)
        sums = totals(layout.matrix, layout.degree, labels + 1, k + 1)
        labels = layout.restore(labels)
        order = np.concatenate([[0], 1 + by_volume(sums.volumes[1:], to_host(labels))])
        labels = xp.take(layout.backend.asarray(np.argsort(order) - 1, labels.dtype), labels + 1)
        values = np.sort(np.concatenate(spectra)) if parts else np.zeros(k)
        tau = parts[0].solved.embedding.regularization if parts else 0.0
        return Clustering.of(
            self._caller,
            labels,
            Totals(*(column[order] for column in sums)),
            eigenvalues=1 - values[: len(values) if evidence else k] / 2,
            regularization=tau * self._caller.unit,
            eigengap=evidence,
        )


TAU = 1.0
