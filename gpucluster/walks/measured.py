"""The mixing time of a large graph, measured from the starts that look slowest."""

import math
from dataclasses import replace

import numpy as np

from ..backend import CPU, Array, report
from ..errors import ConvergenceError
from ..graph.rows import group_sums
from ..spectral.problem import Modes, Problem
from ..spectral.solve import Solution
from .evolution import Point, RationalChebyshev, SingleSteps, centred
from .exact import EPSILON_TIE, Measured, exact_mixing
from .starts import slow_starts

LEAP = 2.0
"""A leap's length, in relaxation times. Longer takes fewer leaps, but its error, which is a share
of the distance at its start, is then more of the distance at its end."""
SHORTEST_LEAP = 400
"""A leap costs about as much as this many steps."""
RESOLVED = 1e-15
"""Leaps lose a smaller gap in rounding."""
SEPARATION = 100
"""Vertices are then merged if they provably mix this many times faster than the whole graph."""
SETTLING = 2
"""Before this many of their relaxation times, at worst, merged vertices do not act as one."""
MOST_CLUSTERS = 2_048


def measured_mixing(
    walk: Problem, solution: Solution, gap: float, epsilon: float, upper: int
) -> Measured:
    lightest = int(walk.backend.xp.argmin(walk.mass))
    at_first = {0: 1 - float(walk.mass[lightest]) / walk.total_mass}
    if at_first[0] <= epsilon + EPSILON_TIE:
        return Measured(0, lightest, at_first)
    core, modes, kept = _core(walk, solution)
    if gap < RESOLVED * core.scale:
        found = _between_clusters(walk, gap, epsilon, upper)
        return found._replace(curve=found.curve | at_first)
    length = LEAP / gap
    while True:
        if length <= SHORTEST_LEAP or length < LEAP / gap:  # the core holds for long times only
            core, modes, kept = walk, solution.block, []
        evolution = (
            RationalChebyshev(core, length)
            if length > SHORTEST_LEAP
            else SingleSteps(core, length / LEAP)
        )
        report("Choosing starts")
        rows = slow_starts(core, modes, evolution.blur, evolution.width, length / 2)
        points = _follow(core, evolution, rows, epsilon, upper)
        last = max(
            k for k, p in enumerate(points) if not k or p.distances.max() > epsilon + EPSILON_TIE
        )
        if last or points[1].steps == 1:
            break
        # It mixed before the first point that can be trusted, so look closer.
        length = min(points[1].steps, length / 2)
    steps, column = _crossing(points[last], points[last + 1], epsilon)
    start = rows[column]
    for numbers in reversed(kept):
        start = int(numbers[start])
    curve = {point.steps: float(point.distances.max()) for point in points}
    return Measured(steps, start, {steps: epsilon} | curve | at_first)


def _core(walk: Problem, solution: Solution) -> tuple[Problem, Modes, list[Array]]:
    """The walk without the vertices that follow their neighbours at once, such as most of a road
    network's. Also the eigenvectors there, and the rows that each elimination kept."""
    if solution.hierarchy is None:
        return walk, solution.block, []
    skipped, rest = solution.hierarchy.split(len(solution.block.values))
    vectors = solution.block.vectors
    for level in skipped:
        vectors = walk.backend.xp.take(vectors, level.kept, axis=0)
    return rest.finest, replace(solution.block, vectors=vectors), [level.kept for level in skipped]


def _between_clusters(walk: Problem, gap: float, epsilon: float, upper: int) -> Measured:
    """Where rounding hides the gap: the walk among clusters that each mix far faster than it."""
    import scipy.sparse.csgraph

    host = walk.on(CPU)
    indptr, indices, weights = host.matrix
    matrix = scipy.sparse.csr_array((weights, indices, indptr), (walk.n, walk.n))
    # A cluster's relaxation time is at most its volume times its greatest resistance.
    strong = matrix >= max(SEPARATION * gap * walk.total_mass * walk.n, 5e-324)
    count, labels = scipy.sparse.csgraph.connected_components(strong)
    if 1 < count <= MOST_CLUSTERS:
        labels = labels.astype(indices.dtype)
        groups = CPU.group(labels, count)
        leaders = groups[1][groups[0][:-1]]
        between = CPU.contract(host.matrix, labels, groups)
        clusters = host.coarsened(between, leaders, lambda values: group_sums(groups, values))
        steps, start, curve = exact_mixing(clusters, epsilon, upper)
        settled = SETTLING / (gap * SEPARATION)
        if steps > settled:
            late = {t: d for t, d in curve.items() if t > settled}
            return Measured(steps, int(leaders[start]), late)
    raise ConvergenceError(
        f"The gap, {gap:.2g}, is too small to follow this walk in floating point. Drop the "
        "lightest edges with min_weight, and take the largest component."
    )


def _follow(
    walk: Problem,
    evolution: RationalChebyshev | SingleSteps,
    rows: list[int],
    epsilon: float,
    upper: int,
) -> list[Point]:
    backend, xp = walk.backend, walk.backend.xp
    at_start = backend.arange(walk.n, xp.int64)[:, None] == backend.asarray(np.array(rows))
    block = centred(walk, xp.astype(at_start, xp.float64) / walk.mass[:, None])
    shares = backend.to_host(xp.take(walk.mass, backend.asarray(np.array(rows)))) / walk.total_mass
    points = [Point(0, 1 - shares)]
    for more in evolution.follow(block):
        points += more
        worst = float(points[-1].distances.max())
        if worst <= epsilon + EPSILON_TIE:
            break
        if points[-1].steps > 2 * upper or not math.isfinite(worst):
            raise ConvergenceError(f"The walk had not mixed after {points[-1].steps:,} steps.")
        report("Walking", max(0.0, math.log(worst) / math.log(epsilon)))
    return points


def _crossing(before: Point, after: Point, epsilon: float) -> tuple[int, int]:
    """When the last walk gets within epsilon, and which it is. Distances fall exponentially."""
    high, low = (np.log(np.maximum(point.distances, 1e-300) / epsilon) for point in (before, after))
    share = np.divide(high, high - low, out=np.zeros_like(high), where=high > np.maximum(low, 0))
    column = int(share.argmax())
    more = math.ceil(min(share[column], 1) * (after.steps - before.steps))
    return min(before.steps + max(more, 1), after.steps), column
