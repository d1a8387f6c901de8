"""The NetworkX backend: ``nx.fiedler_vector(G, backend="gpucluster")``.

Each function has NetworkX's meaning, so the Laplacian is the unnormalized one by default.
For eigenvectors, ``method`` and ``seed`` choose among NetworkX's own solvers, and change nothing
here. There is no ``backend_info`` entry point, because NetworkX would import it at start-up.
"""

from typing import Any

import networkx as nx
import numpy as np

from .backend import to_host
from .clusters import communities
from .errors import InputError
from .graph import Graph
from .graph.core import from_pairs
from .graph.layout import fast_layout
from .graph.names import Names
from .spectral.eigen import fix_signs
from .spectral.problem import Problem
from .spectral.settings import Settings
from .spectral.solve import solve

METHODS = ("tracemin", "tracemin_pcg", "tracemin_lu", "lanczos", "lobpcg")
NEGLIGIBLE_GAIN = 1e-4
"""A ``threshold`` on modularity up to this asks for no early stop."""


def convert_from_nx(graph: Any, **_: Any) -> Any:
    """The graph itself. It is read at each call, so an edited weight is never missed."""
    # With nothing to keep, NetworkX's cache would only warn that it might be stale.
    cache = getattr(graph, "__networkx_cache__", None) or {}
    cache.get("backends", {}).pop("gpucluster", None)
    return graph


def convert_to_nx(result: Any, **_: Any) -> Any:
    return result


def algebraic_connectivity(
    G: Any,
    weight: Any = "weight",
    normalized: bool = False,
    tol: float = 1e-8,
    method: str = "tracemin_pcg",
    seed: Any = None,
) -> float:
    """The Laplacian's second smallest eigenvalue."""
    graph = _connected_graph(G, weight)
    if graph is None:
        return 0.0
    # An eigenvalue's error is the square of the residual's size.
    return _second_eigenpair(graph, normalized, tol**0.5, method)[0]


def fiedler_vector(
    G: Any,
    weight: Any = "weight",
    normalized: bool = False,
    tol: float = 1e-8,
    method: str = "tracemin_pcg",
    seed: Any = None,
) -> np.ndarray:
    """Its eigenvector, of length 1, in the order of the nodes."""
    graph = _connected_graph(G, weight)
    if graph is None:
        raise nx.NetworkXError("graph is not connected.")
    if len(G) == 2:
        return np.array([1.0, -1.0])
    return _second_eigenpair(graph, normalized, tol, method)[1]


def spectral_bisection(
    G: Any,
    weight: Any = "weight",
    normalized: bool = False,
    tol: float = 1e-8,
    method: str = "tracemin_pcg",
    seed: Any = None,
) -> tuple[set[Any], set[Any]]:
    """The nodes where the Fiedler vector is negative, and the rest."""
    vector = fiedler_vector(G, weight, normalized, tol, method).tolist()
    negative = {node for node, entry in zip(G, vector, strict=True) if entry < 0}
    return negative, set(G) - negative


def louvain_communities(
    G: Any,
    weight: Any = "weight",
    resolution: float = 1,
    threshold: float = 1e-7,
    max_level: int | None = None,
    seed: Any = None,
) -> list[set[Any]]:
    """Sets of nodes of high modularity, by :func:`gpucluster.communities`.

    What it does not offer is left to NetworkX: directed modularity, and stopping early.
    """
    if max_level is not None and max_level <= 0:
        raise ValueError("max_level argument must be a positive integer or None")
    if G.is_directed() or max_level is not None or threshold > NEGLIGIBLE_GAIN or resolution < 0:
        raise NotImplementedError(
            "gpucluster needs an undirected graph and a resolution of 0 or more, and does not "
            "stop early at a max_level or a threshold."
        )
    edges = _edges(G, weight)
    loops = edges["u"] == edges["v"]
    if loops.all():
        return [{node} for node in G]
    edges["w"][loops] *= 2  # NetworkX counts a loop at both its ends
    start = nx.utils.create_py_random_state(seed).randrange(2**31)
    labels = communities(_graph(edges, len(G)), resolution=resolution, seed=start).labels
    return list(nx.utils.groups(dict(zip(G, labels.tolist(), strict=True))).values())


def _connected_graph(G: Any, weight: Any) -> Graph | None:
    """G without loops, and with the sizes of parallel weights added. None if it falls apart."""
    if G.is_directed():
        raise nx.NetworkXNotImplemented("not implemented for directed type")
    if len(G) < 2:
        raise nx.NetworkXError("graph has less than two nodes.")
    edges = _edges(G, weight)
    edges = edges[edges["u"] != edges["v"]]
    if len(edges) < len(G) - 1:
        return None
    edges["w"] = np.abs(edges["w"])
    graph = _graph(edges, len(G))
    return graph if graph.components.count == 1 else None


def _edges(G: Any, weight: Any) -> np.ndarray:
    """The rows ``u`` and ``v`` of the ends, and the weight ``w``, of each edge that has weight."""
    row = {node: k for k, node in enumerate(G)}
    edges = np.fromiter(
        ((row[u], row[v], w) for u, v, w in G.edges(data=weight, default=1)),
        [("u", np.int64), ("v", np.int64), ("w", np.float64)],
    )
    return edges[edges["w"] != 0]


def _graph(edges: np.ndarray, n: int) -> Graph:
    columns = (np.ascontiguousarray(edges[column]) for column in "uvw")
    try:
        return from_pairs(Names(range(n)), *columns, direction="undirected", self_loops="keep")
    except InputError as error:  # this error lets NetworkX try its next backend
        raise NotImplementedError(f"gpucluster cannot use these weights. {error}") from error


def _second_eigenpair(
    graph: Graph, normalized: bool, tol: float, method: str
) -> tuple[float, np.ndarray]:
    if method not in METHODS:
        raise nx.NetworkXError(f"unknown method {method!r}.")
    settings = Settings(tol=min(max(tol, 1e-15), 0.1))

    def job(moved: Graph) -> tuple[float, np.ndarray]:
        layout = fast_layout(moved)
        ones = moved.home.full(layout.n, 1.0, moved.home.xp.float64)
        problem = Problem.of(layout, seed=0, mass=None if normalized else ones)
        modes = solve(problem, 1, settings, tol=tol).modes
        vector = modes.vectors * problem.mass[:, None] ** 0.5
        # The sign that puts the first nodes in the first half of a bisection.
        vector = -to_host(layout.restore(fix_signs(vector, layout.ids)))[:, 0]
        value = float(modes.values[0]) * (1.0 if normalized else graph.unit)
        return value, vector / np.linalg.norm(vector)

    return graph.compute(job, backend=None, threads=None, progress=None)
