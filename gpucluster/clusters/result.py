"""What a set of clusters is reported as."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..backend import Array, backend_of, session_notes, to_host
from ..graph import Graph
from ..graph.result import ResultWithCrossing
from ..graph.totals import Totals, totals
from ..text import printable
from .eigengap import Eigengap

LISTED_CLUSTERS = 20
"""The most clusters that the summary gives a line each."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Clustering(ResultWithCrossing):
    """Clusters, and how well each is separated. The per-cluster arrays are NumPy's."""

    graph: Graph
    labels: Array
    """Each vertex's cluster from 0 to k − 1, or −1 for none, in the order of ``graph.names``."""
    cluster_names: np.ndarray
    """Each cluster's number, or from :func:`score` the label that it was given under."""
    sizes: np.ndarray
    volumes: np.ndarray
    conductances: np.ndarray
    """Of each cluster against the rest of the graph. It is 0 where no edge leaves."""
    cut_weight: float
    """The total weight of the edges whose ends have different labels."""
    normalized_cut: float
    """Σ w(S, V∖S) / vol(S) over the clusters."""
    modularity: float
    backend: str
    notes: tuple[str, ...] = ()
    eigenvalues: np.ndarray | None = None
    """The leading eigenvalues of the lazy walk that was embedded, regularised if that was."""
    embedded_vertices: int | None = None
    """How many vertices that walk had. Where a large mesh was coarsened first, they are fewer than
    the clusters hold, and the eigenvalues are lower bounds on the graph's own."""
    regularization: float | None = None
    """What was added to each degree."""
    eigengap: Eigengap | None = None
    """From ``k="auto"``: the evidence for each number of clusters."""

    @classmethod
    def of(cls, graph: Graph, labels: Array, sums: Totals, **evidence: Any) -> Self:
        """The clustering of the caller's ``graph`` with labels that some backend has computed.

        ``sums`` has one more cluster than the result, first: the vertices that are left out.
        """
        kept = Totals(*(values[1:] for values in sums))
        # The rest of the graph is summed, since subtracting would cancel beside a giant cluster.
        before = np.cumsum(sums.volumes)[:-1]
        after = np.cumulative_sum(kept.volumes[::-1], include_initial=True)[-2::-1]
        smaller = np.minimum(kept.volumes, before + after)
        return cls(
            graph=graph,
            labels=graph.deliver(labels),
            cluster_names=evidence.pop("cluster_names", np.arange(len(kept.sizes))),
            sizes=kept.sizes.astype(np.int64),
            volumes=kept.volumes * graph.unit,
            conductances=kept.cuts / np.where(kept.cuts > 0, smaller, 1.0),
            cut_weight=float(sums.cuts.sum()) / 2 * graph.unit,
            normalized_cut=kept.normalized_cut,
            modularity=kept.modularity(float(sums.volumes.sum())),
            backend=evidence.pop("backend", backend_of(labels).name),
            notes=(*graph.notes, *session_notes(), *evidence.pop("notes", ())),
            **evidence,
        )

    @classmethod
    def measured(cls, graph: Graph, moved: Graph, labels: Array, k: int, **evidence: Any) -> Self:
        """The same from labels alone, which lie beside ``moved``, the graph on its backend."""
        sums = totals(moved.adjacency, moved.degree, labels + 1, k + 1)
        return cls.of(graph, labels, sums, **evidence)

    @property
    def k(self) -> int:
        return len(self.sizes)

    def _parts(self) -> Array:
        return self.labels

    def _details(self) -> dict[str, Any]:
        names = "k", "cluster_names", "sizes", "volumes", "conductances", "eigenvalues"
        gap = self.eigengap
        eigengap = gap and {
            name: getattr(gap, name) for name in ("clear", "levels", "candidates", "strengths")
        }
        return {name: getattr(self, name) for name in names} | {"eigengap": eigengap}

    def to_pandas(self) -> Any:
        """A table indexed by vertex name, with the labels as ``cluster``."""
        return self.graph.naming.table({"cluster": to_host(self.labels).astype(np.int64)})

    def __repr__(self) -> str:
        noun = "cluster" if self.k == 1 else "clusters"
        lines = [
            f"{self.k:,} {noun} of {self.sizes.sum():,} of {self.graph.n_vertices:,} vertices",
            f"normalized cut  {self.normalized_cut:.6g}",
            f"modularity      {self.modularity:.6g}",
            f"cut weight      {self.cut_weight:,.10g}",
            *self._figures(),
            f"backend         {self.backend}",
        ]
        return printable("\n  ".join([*lines, *self._table(), *self.notes]))

    def _figures(self) -> Iterator[str]:
        """The summary's lines that depend on the method."""
        if self.regularization is not None:
            yield f"regularization  {self.regularization:.4g}"
        if self.eigengap is not None:
            yield f"k               {self.eigengap}"

    def _table(self) -> list[str]:
        columns = self.cluster_names, self.sizes, self.volumes, self.conductances
        rows = [
            f"{name!s:>10} {size:>12,} {volume:>14,.8g} {conductance:>12.4g}"
            for name, size, volume, conductance in zip(
                *(c[:LISTED_CLUSTERS] for c in columns), strict=True
            )
        ]
        more = (
            [f"{'...':>10} and {self.k - LISTED_CLUSTERS:,} more"]
            if self.k > LISTED_CLUSTERS
            else []
        )
        return [f"{'cluster':>10} {'size':>12} {'volume':>14} {'conductance':>12}", *rows, *more]
