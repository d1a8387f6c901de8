"""The lazy random walk, P = (I + D⁻¹W)/2."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from ..backend import Array, Column, Progress, block_kernel, record, report, to_host
from ..errors import InputError
from ..graph import Graph, borrow_graph
from ..graph.arrays import as_array, native
from .laplacian import Laplacian, differences

if TYPE_CHECKING:
    import scipy.sparse

STEPS_A_BATCH = 32
"""Steps between two progress reports. A batch is one call on a GPU."""


def transition_matrix(graph: Any) -> "scipy.sparse.csr_array":
    """P as a sparse matrix, in CuPy if the input was. An isolated vertex keeps its walker."""
    import scipy.sparse

    graph = borrow_graph(graph)
    graph.require_edges()
    moves, degree = graph.to_scipy(), to_host(graph.degree)
    moves.data = moves.data / graph.unit / np.repeat(2 * degree, np.diff(moves.indptr))
    stays = scipy.sparse.diags_array(np.where(degree > 0, 0.5, 1.0))
    return graph.home.sparse_matrix((moves + stays).tocsr())


def stationary_distribution(graph: Any) -> Array:
    """π = degree / volume."""
    graph = borrow_graph(graph)
    graph.require_edges()
    return graph.degree / graph.volume


def walk(
    graph: Any,
    start: Any,
    steps: int,
    *,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Array:
    """The walker's distribution after some lazy steps.

    ``start`` is a vertex, a mapping from vertices to weights, or an array with a weight for each
    vertex. Weights are scaled to sum to 1.
    """
    graph = borrow_graph(graph, threads=threads)
    graph.require_edges()
    if not isinstance(steps, Integral) or steps < 0:
        raise InputError(f"steps must be a whole number of at least 0, not {steps!r}.")
    initial = start_distribution(graph, start)

    def job(moved: Graph) -> Array:
        return graph.deliver(advance(moved, moved.home.asarray(initial)[:, None], int(steps))[:, 0])

    return graph.compute(job, backend=backend, threads=threads, progress=progress)


def start_distribution(graph: Graph, start: Any) -> np.ndarray:
    """The distribution that a vertex, a mapping of vertices or a vector of weights stands for."""
    weights, start = np.zeros(graph.n_vertices), native(start)
    try:
        if hasattr(start, "items"):
            given = dict(start.items())
            weights[graph.naming.rows(given)] = list(given.values())
        elif isinstance(start, list) or getattr(start, "shape", ()) != ():
            vector = np.asarray(to_host(as_array(start)), np.float64)
            if vector.shape != weights.shape:
                raise InputError(
                    f"A start distribution needs a weight for each of the {len(weights):,} "
                    "vertices. To start from a few, give a dict from vertex to weight."
                )
            weights[:] = vector
        else:
            weights[graph.naming.rows([start.item() if hasattr(start, "item") else start])] = 1
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"The weights of a start must be numbers: {error}.") from error
    if not (np.all(weights >= 0) and 0 < weights.sum() < np.inf):
        raise InputError("The weights of a start must be finite, not negative, and not all zero.")
    return weights / weights.sum()


def advance(graph: Graph, distributions: Array, steps: int) -> Array:
    """Each column, a distribution over the vertices, after some lazy steps."""
    backend, n = graph.home, graph.n_vertices
    xp, laplacian, no_shift = backend.xp, Laplacian(graph.adjacency), backend.constant(n, 0.0)
    # The walk is reversible, so pP = d·P(p/d): only the density p/d has to be carried along.
    degree = xp.where(graph.degree > 0, graph.degree, 1.0)
    blocks = [backend.empty(distributions.shape, xp.float64) for _ in range(2)]
    blocks[0][...] = distributions / degree[:, None]

    def take(count: int) -> None:
        for step in range(count):
            operands = laplacian.operands(no_shift, blocks[step % 2])
            lazy_step(n, *operands, degree, blocks[1 - step % 2])

    batches, rest = divmod(steps, STEPS_A_BATCH)
    if batches:
        pair = record(backend, lambda: take(2))
        batch = record(backend, lambda: [pair() for _ in range(STEPS_A_BATCH // 2)])
        for done in range(batches):
            report("Walking", done / batches)
            batch()
    take(rest)
    return blocks[rest % 2] * degree[:, None]


@block_kernel
def lazy_step(
    i: int,
    c: Column,
    indptr: Array,
    indices: Array,
    weights: Array,
    shift: Array,
    runs: Array,
    fetched: int,
    x: Array,
    degree: Array,
    out: Array,
) -> None:
    drift = differences(i, c, indptr, indices, weights, shift, runs, fetched, x)
    out[i, c] = x[i, c] - drift / (2 * degree[i])
