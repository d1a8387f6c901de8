"""One side of a cut, close up: its own vertices and edges, and the edges that leave it."""

from typing import Any

import numpy as np

from ..backend import CPU, to_host
from ..cuts import Cut
from ..graph.boundary import entries_of
from ..graph.rules import count
from .canvas import BLUE, GREY, ORANGE, RED, bare, caption, legend_below
from .drawing import draw_edges
from .places import MOST_NAMES, given_places
from .stress import stress_layout

MOST_VERTICES = 1_200
"""Of a larger side, this many are drawn: the nearest to its seeds, or to its hub."""
MOST_EDGES, MOST_LEAVING = 20_000, 150
"""Of more edges inside, or leaving, an even sample is drawn."""
NAMED = 8
"""Vertices of highest degree that are named, where there are too many to name all."""


def draw_side(axes: Any, result: Cut, positions: Any = None, seeds: Any = None) -> None:
    """The side's vertices sized by degree, with a grey dot at the far end of each leaving edge."""
    import scipy.sparse

    graph, inside = result.graph.on(CPU), to_host(result.mask)
    degree = to_host(graph.degree)
    marked = np.empty(0, np.int64) if seeds is None else graph.naming.rows(seeds)
    members = np.flatnonzero(inside)
    starts = marked if len(marked) else members[[np.argmax(degree[members])]]
    members = _nearest(graph.adjacency, inside, starts) if result.size > MOST_VERTICES else members
    u, v, _ = entries_of(graph.adjacency, members)
    ends = np.column_stack([u, v])
    inner, leaving = ends[np.isin(v, members) & (u < v)], ends[~inside[v]]
    n_leaving, leaving = len(leaving), leaving[:: 1 + len(leaving) // MOST_LEAVING]

    rows = np.union1d(np.union1d(members, marked), leaving)
    inner, leaving = np.searchsorted(rows, inner), np.searchsorted(rows, leaving)
    if positions is None:
        i, j = np.vstack([inner, leaving]).T.astype(np.int32)
        xy = stress_layout(scipy.sparse.csr_array((_lengths(i, j), (i, j)), 2 * (len(rows),)))
    else:
        xy = given_places(graph, positions).xy[rows]

    inner, own = inner[:: 1 + len(inner) // MOST_EDGES], inside[rows]
    faint = float(np.clip(8 / (len(inner) + 1) ** 0.5, 0.05, 0.7))
    draw_edges(axes, xy, inner, colors=[BLUE], lw=0.6, alpha=faint, zorder=1)
    leaves = f"{count(n_leaving, 'edge')} leaving"
    leaves += f" ({len(leaving):,} drawn)" if len(leaving) < n_leaving else ""
    draw_edges(axes, xy, leaving, colors="0.3", lw=0.6, ls="--", zorder=1, label=leaves)
    dot = float(np.clip(5000 / len(members), 8, 80))
    areas = dot * np.sqrt(degree[rows] / np.mean(degree[members]))
    axes.scatter(*xy[own].T, s=areas[own], color=ORANGE, ec="white", lw=0.3, zorder=2)
    axes.scatter(*xy[~own].T, s=dot / 2, color=GREY, lw=0, zorder=2, label="neighbours outside")
    marked = np.searchsorted(rows, marked)
    if len(marked):
        axes.plot(*xy[marked].T, "*", color=RED, mec="white", ms=14, zorder=3, label="seeds")
    by_degree = np.flatnonzero(own)[np.argsort(-degree[rows[own]], stable=True)]
    most = len(marked) + (len(members) if len(members) <= MOST_NAMES else NAMED)
    _name(axes, xy, graph.naming.of(rows), [*marked, *by_degree[: 10 * NAMED]], most)
    nearest = f"The {len(members):,} nearest its {'seeds' if len(marked) else 'hub'}"
    bare(axes, "Its vertices and edges" if len(members) == result.size else nearest)
    legend_below(axes, columns=3, drop=0.02)


def _nearest(adjacency: Any, inside: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The first ``MOST_VERTICES`` that a breadth-first search reaches within the side."""
    found = front = np.unique(starts)
    while len(front) and len(found) < MOST_VERTICES:
        reached, edges = np.unique(entries_of(adjacency, front)[1], return_counts=True)
        new = inside[reached] & ~np.isin(reached, found)
        front = reached[new][np.argsort(-edges[new], stable=True)]
        found = np.concatenate([found, front])
    return np.sort(found[:MOST_VERTICES])


def _lengths(i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """Longer edges between vertices with many neighbours, which need the room."""
    neighbours = np.bincount(np.concatenate([i, j]))
    return (neighbours[i] + neighbours[j]) ** 0.25


def _name(axes: Any, xy: np.ndarray, names: np.ndarray, wanted: list[int], most: int) -> None:
    """Name vertices in turn, but none whose name would cover an earlier one."""
    written: list[int] = []
    ground = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.8}
    style = {"xytext": (4, 4), "textcoords": "offset points", "fontsize": "x-small", "bbox": ground}
    for vertex in wanted:
        text = caption(names[vertex])
        room = np.ptp(xy, axis=0).max() * np.array([0.017 * len(text) + 0.01, 0.04])
        if len(written) < most and not np.all(np.abs(xy[written] - xy[vertex]) <= room, 1).any():
            written.append(vertex)
            axes.annotate(text, xy[vertex], parse_math=False, zorder=4, **style)
