"""Coarse levels for the cut. The first comes almost free from the eigen-solve where it can."""

import numpy as np

from ..backend import CPU, Array, backend_of, int64, kernel, to_host
from ..graph import Graph
from ..graph.layout import Layout
from ..graph.rows import positions, row_sums
from ..multilevel import LabelPropagation, Level, Objective, Partition, small_clusters
from ..multilevel.level import fixed_point_level
from ..spectral.aggregation import Aggregation, aggregate
from ..spectral.elimination import MOST_NEIGHBOURS, Elimination
from ..spectral.hierarchy import Hierarchy
from ..spectral.problem import Problem

FEWEST_VERTICES = 60
"""A level this small is not coarsened."""
HEAVIEST, LEAST_GROWTH = 0.02, 6
"""A coarse vertex weighs up to this share of the graph, or so many vertices of the level below."""
PLANES, CELL_ROUNDS = 8, 2
"""The planes that divide an embedding into cells, and the rounds of moves that smooth those."""
RANKED, STANDS_OUT, SEPARATED_ENTRIES = 256, 0.6, 8_000
"""So many of a level's aggregates compete, if their conductance is under this share of the median.
The best are taken until their volume is that of so many entries."""
ALWAYS_TAKEN, FAR_OUT, HEAVY = 2, 0.25, 8
"""So many more may exceed that volume, if their conductance is under this share of the median, or
their volume is over so many times the mean."""
LARGEST_SHARE = 0.1
"""The limit on the volume of the aggregates taken is at most this share of the graph's."""


def level_of(layout: Layout, graph: Graph) -> Level:
    """The finest level, in the rows of a layout of the graph or of one of its components."""
    loops = None
    if graph.loops is not None:
        loops = layout.backend.xp.maximum(layout.degree - row_sums(layout.matrix), 0.0)
    return fixed_point_level(layout.matrix, loops)


def next_clusters(partition: Partition, seed: int) -> Partition | None:
    """The V-cycle's coarsener: small clusters within the sides, until few vertices are left."""
    level = partition.level
    if level.n <= FEWEST_VERTICES:
        return None
    heaviest = level.total_weight * max(HEAVIEST, LEAST_GROWTH / level.n)
    return small_clusters(partition, heaviest, seed)


def aggregates(level: Level, hierarchy: Hierarchy, most: float) -> Partition:
    """The vertices of multigrid's first level that has at most so many, or of its coarsest.

    An eliminated vertex goes with its heaviest neighbour.
    """
    steps = [step for step in hierarchy.levels if step.fine.n > most]
    k = steps[-1].coarse.n if steps else level.n
    labels = level.backend.arange(k, level.matrix.indices.dtype)
    for step in reversed(steps):
        labels = level.backend.xp.take(labels, _parents(step))
    return Partition(level, labels, k)


def separated_aggregates(hierarchy: Hierarchy) -> Array | None:
    """A mask of the aggregates, from all levels, that are far better separated than most.

    A tight cluster is among them even if it has lost its attached vertices to other aggregates,
    which can make its conductance a hundred times too high. None if there is no such aggregate.
    """
    finest, steps, problem = hierarchy.finest, [*hierarchy.levels], hierarchy.coarsest.on(CPU)
    while problem.n > FEWEST_VERTICES:  # a large cluster is still in pieces where multigrid ends
        steps.append(aggregate(problem, np.zeros(problem.n, bool)))
        problem = steps[-1].coarse
    volume = SEPARATED_ENTRIES * finest.total_mass / finest.matrix.n_entries
    budget, mask = min(volume, LARGEST_SHARE * finest.total_mass), np.zeros(problem.n, bool)
    for step in reversed(steps):
        backend = step.fine.backend
        mask = backend.adopt(mask, backend_of(mask))
        if isinstance(step, Aggregation):
            mask |= _best_separated(step.coarse, budget)
        mask = backend.xp.take(mask, _parents(step))
    mask = finest.backend.adopt(mask, backend_of(mask))
    return mask if bool(finest.backend.xp.any(mask)) else None


def _best_separated(coarse: Problem, budget: float) -> Array:
    """A mask of a level's aggregates of least conductance, up to about a volume of ``budget``."""
    backend, xp, leak = coarse.backend, coarse.backend.xp, coarse.leak
    ranked = xp.sort(leak, stable=False)
    median = float(ranked[coarse.n // 2])
    most = min(float(ranked[min(RANKED, coarse.n - 1)]), STANDS_OUT * median)
    rows = xp.nonzero(leak <= most)[0]
    conductance, mass = (to_host(xp.take(values, rows)) for values in (leak, coarse.mass))
    order = np.argsort(conductance, stable=True)
    conductance, mass = conductance[order], mass[order]
    taken = (mass <= budget) & (np.cumsum(mass * (mass <= budget)) <= budget)
    unusual = (conductance < FAR_OUT * median) | (mass > HEAVY * coarse.total_mass / coarse.n)
    taken[np.flatnonzero(unusual & ~taken & (2 * mass < coarse.total_mass))[:ALWAYS_TAKEN]] = True
    return positions(backend.asarray(to_host(rows)[order[taken]]), coarse.n) >= 0


def _parents(step: Aggregation | Elimination) -> Array:
    if isinstance(step, Aggregation):
        return step.labels
    parents = step.fine.backend.empty(step.fine.n, step.kept.dtype)
    _follow_heaviest(step.fine.n, step.kept, step.removed, step.sources, step.shares, parents)
    return parents


@kernel
def _follow_heaviest(
    t: int, kept: Array, removed: Array, sources: Array, shares: Array, parents: Array
) -> None:
    """A kept vertex's parent is itself, and an eliminated one's is its heaviest neighbour."""
    k = t - int64(kept.shape[0])
    if k < 0:
        parents[kept[t]] = t
    else:
        best = 0
        for slot in range(1, MOST_NEIGHBOURS):
            if shares[k, slot] > shares[k, best]:
                best = slot
        parents[removed[k]] = sources[k, best]


def embedding_clusters(level: Level, vectors: Array, seed: int) -> Partition:
    """Clusters of vertices that point the same way in the space of a few eigenvectors.

    They are the cells between some planes through the origin (Charikar, 2002), after label
    propagation for modularity. That tells apart blocks which no one eigenvector does.
    """
    backend, width = level.backend, vectors.shape[1]
    rng = np.random.default_rng(seed % 2**64)
    planes = np.vstack([np.eye(width), np.linalg.qr(rng.normal(size=(width, width)))[0]])[:PLANES]
    labels = backend.empty(level.n, level.matrix.indices.dtype)
    _sides_of_planes(level.n, vectors, backend.asarray(planes), labels)
    cells = Partition(level, labels, 2 ** len(planes))
    moves = LabelPropagation(cells, Objective(1 / level.total_weight), seed)
    moves.run(CELL_ROUNDS)
    return moves.result().compact()


@kernel
def _sides_of_planes(i: int, vectors: Array, planes: Array, out: Array) -> None:
    """Random-hyperplane hashing: one bit for the side of each plane that a vertex is on."""
    cell = int64(0)
    for plane in range(planes.shape[0]):
        along = 0.0
        for c in range(vectors.shape[1]):
            along += planes[plane, c] * vectors[i, c]
        cell = 2 * cell + int64(along > 0)
    out[i] = cell
