"""From a split of the vertices to its conductance, and to the side that is reported."""

from typing import Any

from ..backend import Array, Progress, backend_of
from ..errors import InputError
from ..graph import Graph, borrow_graph
from ..graph.boundary import Measures, measure
from ..graph.layout import Layout
from .result import Cut

EQUAL = 1e-12
"""Volumes this close are equal, whatever order they were summed in."""


def conductance(
    graph: Any,
    vertices: Any,
    *,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> float:
    """w(S, V∖S) / min(vol S, vol V∖S), for a set S given by vertex names or as a mask."""
    graph = borrow_graph(graph, threads=threads)
    graph.require_edges()
    mask = graph.naming.mask(vertices)

    def job(moved: Graph) -> float:
        side = moved.home.adopt(mask, backend_of(mask))
        return checked(measure(moved.adjacency, moved.degree, side)).conductance

    return graph.compute(job, backend=backend, threads=threads, progress=progress)


def checked(measures: Measures) -> Measures:
    """Refuse a split that has no conductance."""
    if min(measures.inside, measures.outside) == 0:
        raise InputError("Each side of a cut needs at least one vertex that has an edge.")
    return measures


def require_two_sides(graph: Graph) -> None:
    graph.require_edges()
    if graph.adjacency.n_entries == 0 and graph.n_edges < 2:
        raise InputError("The graph's only edge is a self-loop, so it has no cut.")


def smaller_side(graph: Graph, layout: Layout, side: Array, **evidence: Any) -> Cut:
    """The :class:`Cut` for the side of less volume, or, of equal ones, that with the first vertex.

    ``side`` is a mask over the layout's rows. Isolated vertices are left on the other side.
    """
    xp = layout.backend.xp
    weight, inside, outside = measure(layout.matrix, layout.degree, side)
    walkable = layout.degree > 0
    if abs(inside - outside) <= EQUAL * inside:
        flip = not bool(side[int(xp.argmin(xp.where(walkable, layout.ids, layout.n)))])
    else:
        flip = inside > outside
    measures = Measures(weight, outside, inside) if flip else Measures(weight, inside, outside)
    return Cut.of(graph, layout.restore((~side if flip else side) & walkable), measures, **evidence)
