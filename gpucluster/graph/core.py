"""The Graph that every algorithm takes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ..backend import CPU, Array, Backend, Csr, Progress, backend_of, execute, to_host
from ..errors import InputError
from ..text import printable
from .arrays import beside, device_of, native, on_device
from .cleaning import clean_pairs
from .components import Components, connected_components
from .frozen import Frozen, read_only
from .ids import number_vertices
from .names import Names
from .rows import induced, row_sums
from .rules import Rules

if TYPE_CHECKING:
    import scipy.sparse

T = TypeVar("T")

GPU_BYTES_PER_ENTRY = 64
GPU_BYTES_PER_VERTEX = 300


@dataclass(frozen=True, eq=False, repr=False)
class Graph(Frozen):
    """An undirected graph with positive weights. It never changes.

    Build one with :func:`read_graph`, :func:`as_graph` or :meth:`Graph.from_edges`.
    """

    adjacency: Csr
    """Symmetric rows without loops, each in ascending order, with weights in ``unit``s."""
    naming: Names
    unit: float = 1.0
    """What a stored weight of 1 stands for. It keeps sums and squares of weights in range."""
    loops: Array | None = None
    """Each vertex's self-loop in ``unit``s, where loops were kept."""
    notes: tuple[str, ...] = ()
    """What was cleaned on the way in."""
    vertex_weights: np.ndarray | None = None
    """What :func:`partition` balances by default, as read from a METIS file: a weight for each
    vertex, or a row of them where the file has several constraints."""
    columns_read: str | None = None
    """For a graph from a table: a sentence that says which columns were read, and as what."""

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["adjacency"] = Csr(*map(read_only, self.adjacency))

    def __getstate__(self) -> dict[str, Any]:
        """Equal weights are pickled as one value, and not spelled out for each entry."""
        state, rows = super().__getstate__(), self.adjacency
        if rows.n_entries and self.home.is_constant(rows.weights):
            state["adjacency"] = rows._replace(weights=rows.weights[:1])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        rows = state["adjacency"]
        weights = backend_of(rows.weights).xp.broadcast_to(rows.weights, (rows.n_entries,))
        super().__setstate__(state | {"adjacency": rows._replace(weights=weights)})

    @staticmethod
    def from_edges(u: Any, v: Any, w: Any = None, **options: Any) -> "Graph":
        """The graph with an edge from each ``u`` to its ``v``, of weight ``w`` or 1.

        Vertices are sorted by id. The options are those of :func:`as_graph`.
        """
        Rules(**options).refuse_column("A list of edges")
        u, v = native(u), native(v)
        return beside(
            u if on_device(u) and on_device(v) else np.empty(0),
            lambda _: from_pairs(*number_vertices(u, v), w, direction="listed", **options),
        )

    @property
    def n_vertices(self) -> int:
        return len(self.naming)

    @cached_property
    def n_edges(self) -> int:
        """Each undirected edge counts once, and so does each kept self-loop."""
        loops = 0 if self.loops is None else int(np.count_nonzero(to_host(self.loops)))
        return self.adjacency.n_entries // 2 + loops

    @property
    def names(self) -> np.ndarray:
        """The user's name for each vertex."""
        return self.naming.array

    @cached_property
    def anchor(self) -> Array:
        """An empty array on the device that holds this graph."""
        return self.adjacency.indptr[:0]

    @property
    def home(self) -> Backend:
        """The backend that holds this graph's arrays."""
        return backend_of(self.anchor)

    @cached_property
    def degree(self) -> Array:
        """Each vertex's degree, in ``unit``s."""
        with device_of(self.anchor):
            sums = row_sums(self.adjacency)
            return read_only(sums if self.loops is None else sums + self.loops)

    @cached_property
    def volume(self) -> float:
        """The sum of the degrees, in ``unit``s."""
        with device_of(self.anchor):
            return float(self.home.xp.sum(self.degree))

    @cached_property
    def components(self) -> Components:
        with device_of(self.anchor):
            return connected_components(self.adjacency)

    def require_edges(self) -> None:
        """Refuse a graph that no walk can move on."""
        if self.n_edges == 0:
            cleaned = f" ({'; '.join(self.notes)})" if self.notes else ""
            raise InputError(f"The graph has no edges{cleaned}, so there is no walk on it.")

    def on(self, backend: Backend) -> "Graph":
        """This graph with its arrays on a backend."""
        home = self.home
        if home is backend:
            return self
        return replace(
            self,
            adjacency=Csr(*(backend.adopt(array, home) for array in self.adjacency)),
            loops=None if self.loops is None else backend.adopt(self.loops, home),
        )

    def compute(
        self,
        job: Callable[["Graph"], T],
        *,
        backend: str | None,
        threads: int | None,
        progress: Progress | None,
        vectors: int = 0,
    ) -> T:
        """Run ``job`` on this graph, moved to the backend that the options choose.

        ``vectors`` is how many float64 vectors the job needs beyond those of a cut.
        """
        entries = self.adjacency.n_entries
        per_vertex = GPU_BYTES_PER_VERTEX + 8 * vectors
        return execute(
            lambda chosen: job(self.on(chosen)),
            beside=self.adjacency.indptr,
            work=entries,
            memory=GPU_BYTES_PER_ENTRY * entries + per_vertex * self.n_vertices,
            backend=backend,
            threads=threads,
            progress=progress,
        )

    def deliver(self, array: Array) -> Array:
        """A result's array where the caller's input was: CuPy's only if that was CuPy's."""
        with device_of(self.anchor):
            delivered = self.home.adopt(array, backend_of(array))
        return np.asarray(delivered) if self.home is CPU else delivered

    def subgraph(self, vertices: Any) -> "Graph":
        """Some vertices and the edges among them, under the same names and in the same order.

        ``vertices`` is a collection of names, or a boolean mask in the order of ``names``.
        """
        mask = self.naming.mask(vertices)
        return beside(self.anchor, lambda home: self._induced(home.adopt(mask, backend_of(mask))))

    def _induced(self, mask: Array, notes: tuple[str, ...] = ()) -> "Graph":
        xp, weights = self.home.xp, self.vertex_weights
        kept = xp.astype(xp.nonzero(mask)[0], self.adjacency.indices.dtype)
        if kept.shape[0] == 0:
            raise InputError("A subgraph needs at least one vertex.")
        return replace(
            self,
            adjacency=induced(self.adjacency, kept),
            naming=self.naming.take(to_host(kept)),
            loops=None if self.loops is None else xp.take(self.loops, kept),
            notes=(*self.notes, *notes),
            vertex_weights=None if weights is None else weights[to_host(kept)],
        )

    def largest_component(self) -> "Graph":
        """The connected component with the most vertices."""
        components = self.components
        if components.count <= 1:
            return self
        left_out = self.n_vertices - int(components.sizes.max())
        note = (
            f"kept the largest of {components.count:,} components; {left_out:,} vertices left out"
        )
        return beside(self.anchor, lambda _: self._induced(components.largest, (note,)))

    def to_scipy(self) -> "scipy.sparse.csr_array":
        """A new symmetric matrix of the weights, with rows in the order of ``names``."""
        import scipy.sparse

        indptr, indices, weights = self.on(CPU).adjacency
        shape = (self.n_vertices, self.n_vertices)
        matrix = scipy.sparse.csr_array((weights * self.unit, indices.copy(), indptr.copy()), shape)
        if self.loops is not None:
            matrix = matrix + scipy.sparse.diags_array(to_host(self.loops) * self.unit)
        return matrix

    def __repr__(self) -> str:
        head = f"Graph with {self.n_vertices:,} vertices and {self.n_edges:,} edges"
        return printable("\n  ".join([head, *self.notes]))


def from_pairs(names: Names, u: Any, v: Any, w: Any = None, **options: Any) -> Graph:
    """The Graph of pairs of row numbers. The options are those of :func:`clean_pairs`."""
    return Graph(*clean_pairs(names, u, v, w, **options))
