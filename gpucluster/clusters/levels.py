"""A connected graph and its contractions, each as the eigen-solver and the engine see it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..backend import (
    CPU,
    Array,
    Backend,
    Csr,
    Pieces,
    backend_of,
    kernel,
    owner,
    piece,
    report,
    to_host,
)
from ..graph.layout import Layout
from ..graph.rows import induced, row_lengths, row_sums
from ..graph.totals import Totals
from ..multilevel import Level, Partition, fixed_point
from ..multilevel.cycle import Refiner, uncoarsened
from ..spectral.aggregation import aggregates
from ..spectral.problem import Problem
from .crumbs import FEWEST_VERTICES

HOST_VERTICES, HOST_ENTRIES = 20_000, 1_000_000
"""A level this small is embedded and refined on the host, where a launch costs less."""
LEAST_DEGREE = 2.0**20
"""In fixed point, the edges of a vertex of lower degree are scaled up to reach it. Rounding would
otherwise make them all equal."""
TIGHT = 0.3
"""Aggregation leaves a set alone if its conductance is under this share of the level's mean."""
MOST_OVERSHOOT = 8
"""Aggregation leaves no fewer vertices than were asked for over this, as it might around a hub."""
HUB = 4
"""A hub has this many times the harmonic mean of the numbers of neighbours. Aggregation would pull
a clique's vertex into the mesh that it touches, and so blur the clique's edge."""
FAST_MIXING = 0.5
"""Regularised by this share of the mean degree, even a walk on a mesh needs no multigrid."""
DEGREE_ERROR = 1e-8
"""A degree that exceeds its row's sum by less than this share does so by rounding alone."""


@dataclass(frozen=True, eq=False)
class WalkLevel:
    """A connected graph whose degrees also count the edges inside its vertices."""

    level: Level
    """In fixed point, with the degrees as vertex weights."""
    unit: float
    """The graph's weight that a 1 in fixed point stands for. It is a power of two."""
    sizes: Array
    """How many of the graph's own vertices each one here stands for."""
    geometric: bool
    seed: int
    exact: tuple[Csr, Array] | None = None
    """On the finest level, the rows and degrees as they were before rounding."""
    finer: "tuple[WalkLevel, Array] | None" = None
    """The level that this one was contracted from, and the vertex here of each one there."""

    @staticmethod
    def of(matrix: Csr, degree: Array, geometric: bool, seed: int) -> "WalkLevel":
        if (home := backend_of(degree)) is not CPU and _fits_host(matrix):
            matrix, degree = Csr(*(CPU.adopt(a, home) for a in matrix)), to_host(degree)
        ones = backend_of(degree).constant(matrix.n_rows, 1.0)
        return WalkLevel(*_in_fixed_point(matrix, degree), ones, geometric, seed, (matrix, degree))

    @property
    def n(self) -> int:
        return self.level.n

    @property
    def backend(self) -> Backend:
        return self.level.backend

    @property
    def device(self) -> Backend:
        """Where the finest level is, even if this one is small enough for the host."""
        return self.finer[0].device if self.finer else self.backend

    @cached_property
    def mean_degree(self) -> float:
        """Of the graph's own vertices."""
        return self.level.total_weight * self.unit / float(self.backend.xp.sum(self.sizes))

    @cached_property
    def walk(self) -> Problem:
        """The eigenproblem of the plain walk."""
        if self.exact:
            return self._problem(*self.exact)
        matrix = self.level.matrix._replace(weights=self.level.matrix.weights * self.unit)
        return self._problem(matrix, self.level.vertex_weight * self.unit)

    def _problem(self, matrix: Csr, degree: Array) -> Problem:
        ids = self.backend.arange(self.n, matrix.indices.dtype)
        return Problem.of(Layout(matrix, degree, ids, self.geometric), seed=self.seed)

    def regularized(self, tau: float) -> Problem:
        """The eigenproblem with ``tau`` added to each of the graph's own degrees."""
        if not tau:
            return self.walk
        shift, local = (
            self.sizes * tau,
            self.geometric and tau < FAST_MIXING * self.mean_degree,
        )
        mass = self.walk.mass + shift
        return replace(self.walk, mass=mass, shift=shift, singular=False, geometric=local)

    def parts(self, labels: Array, k: int) -> Partition:
        """Labels from any backend, as a partition of this level."""
        here, index = (
            self.backend.adopt(labels, backend_of(labels)),
            self.level.matrix.indices.dtype,
        )
        return Partition(self.level, self.backend.xp.astype(here, index, copy=False), k)

    def part_sizes(self, parts: Partition) -> np.ndarray:
        """How many of the graph's own vertices each part has."""
        return to_host(self.level.sum_by_label(self.sizes, parts.labels, parts.k))

    def totals(self, parts: Partition) -> Totals:
        """In fixed point."""
        sums = (
            self.level.sum_by_label(x, parts.labels, parts.k) for x in (self.sizes, parts.leaving)
        )
        sizes, cuts, loads = to_host(self.backend.xp.stack([*sums, parts.loads]))
        return Totals(sizes, loads * 1.0, cuts * 1.0)

    def within(self, mask: Array) -> "WalkLevel":
        """The subgraph on a connected set, whose degrees no longer count the edges that leave."""
        xp, whole, degree = self.backend.xp, self.walk.matrix, self.walk.mass
        rows = xp.astype(xp.nonzero(mask)[0], whole.indices.dtype)
        inside = degree - row_sums(whole)
        inside = xp.take(xp.where(inside > DEGREE_ERROR * degree, inside, 0.0), rows)
        matrix = induced(whole, rows)
        degree = row_sums(matrix) + inside if rows.shape[0] > 1 else xp.take(degree, rows)
        inner = WalkLevel.of(matrix, degree, self.geometric, self.seed)
        return replace(inner, sizes=inner.backend.adopt(xp.take(self.sizes, rows), self.backend))

    def contracted(self, labels: Array, k: int) -> "WalkLevel":
        """The level whose vertex c stands for the vertices with label c."""
        level, xp = self.level.contracted(labels, k), self.backend.xp
        level = level.on(CPU) if _fits_host(level.matrix) else level
        sizes = xp.astype(self.level.sum_by_label(self.sizes, labels, k), xp.float64)
        sizes = level.backend.adopt(sizes, self.backend)
        return replace(self, level=level, sizes=sizes, exact=None, finer=(self, labels))

    def aggregated(self, most: int, stalled: float, *, hubs_apart: bool = False) -> "WalkLevel":
        """Contracted by multigrid's aggregation, which keeps the low eigenvectors, until it has at
        most so many vertices, or until a level would keep the share ``stalled`` of the edges."""
        if self.n <= most:
            return self
        report("Coarsening")
        level, xp = self.level, self.backend.xp
        problem = self._problem(level.matrix, level.vertex_weight)
        usual = level.edge_weight * level.matrix.n_entries / level.total_weight
        apart = (problem.leak < TIGHT * usual) & (self.sizes >= FEWEST_VERTICES)
        if hubs_apart:
            lengths = xp.astype(row_lengths(level.matrix), xp.float64)
            apart |= lengths > HUB / float(xp.mean(1 / lengths))
        labels, leaders = aggregates(problem, apart)
        if leaders.shape[0] * MOST_OVERSHOOT < most:
            return self
        coarse = self.contracted(labels, leaders.shape[0])
        if coarse.level.matrix.n_entries > stalled * level.matrix.n_entries:
            return self
        return coarse.aggregated(most, stalled, hubs_apart=hubs_apart)

    def lifted(self, parts: Partition, target: "WalkLevel", refine: Refiner) -> Partition:
        """A partition of this level, projected to a finer one and refined on each on the way."""
        levels: list[tuple[Level, Array]] = []
        walk = self
        while walk is not target and walk.finer:
            walk, parents = walk.finer
            levels.insert(0, (walk.level, parents))
        return uncoarsened(levels, parts, [refine])


def _fits_host(matrix: Csr) -> bool:
    return matrix.n_rows <= HOST_VERTICES and matrix.n_entries <= HOST_ENTRIES


def _in_fixed_point(matrix: Csr, degree: Array) -> tuple[Level, float]:
    """The level of these rows and degrees, and the weight that its 1 stands for."""
    backend, weights = backend_of(degree), matrix.weights
    xp, whole = backend.xp, fixed_point(degree)
    scale = 2.0 ** round(math.log2(float(xp.max(whole)) / float(xp.max(degree))))
    if backend.is_constant(weights):
        weights = xp.broadcast_to(xp.ceil(weights[:1] * scale), weights.shape)
    elif float(xp.min(whole)) < LEAST_DEGREE:
        weights, pieces = backend.empty(matrix.n_entries, xp.float64), Pieces.of(matrix.indptr)
        _scale_edges(pieces.count, *pieces.args, *matrix, degree, scale, weights)
        weights = xp.ceil(weights)
        whole = xp.maximum(whole, row_sums(matrix._replace(weights=weights)))
    else:
        weights = xp.ceil(weights * scale)
    return Level(matrix._replace(weights=weights), whole), 1 / scale


@kernel
def _scale_edges(
    t: int,
    first: Array,
    owners: Array,
    size: int,
    indptr: Array,
    indices: Array,
    weights: Array,
    degree: Array,
    scale: float,
    out: Array,
) -> None:
    i = owner(t, owners)
    start, end = piece(t, first, owners, size, indptr, i)
    for p in range(start, end):
        lighter = min(degree[i], degree[indices[p]])
        out[p] = max(weights[p] * scale, weights[p] / lighter * LEAST_DEGREE)
