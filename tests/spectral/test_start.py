"""The constant eigenvector must stay out of the iteration, however much of it a start holds."""

from itertools import islice

import numpy as np
import pytest

import gpucluster
from gpucluster import generators
from gpucluster.graph.layout import plain_layout
from gpucluster.spectral.hierarchy import build_hierarchy
from gpucluster.spectral.lobpcg import lobpcg
from gpucluster.spectral.multigrid import multigrid_preconditioner
from gpucluster.spectral.problem import Problem
from gpucluster.spectral.start import coarse_start
from tests import cases


def prepared(graph):
    problem = Problem.of(plain_layout(graph), seed=0)
    hierarchy = build_hierarchy(problem)
    return problem, hierarchy, multigrid_preconditioner(hierarchy, 4, np.float32)


@pytest.mark.parametrize("seed", range(4))
def test_the_start_is_near_its_centre_where_clusters_dangle_from_a_random_graph(seed):
    rng = np.random.default_rng(seed)
    u, v = rng.integers(20_000, size=(2, 100_000))
    weights = np.ones(len(u))
    weights[:6] = 1e6 * rng.uniform(1, 30, 6)  # each of these pairs is a cluster
    graph = gpucluster.Graph.from_edges(u, v, weights).largest_component()
    problem, hierarchy, cycle = prepared(graph)
    start = coarse_start(hierarchy, cycle, np.float32, 1, 0).astype(float)
    pi = problem.mass / problem.total_mass
    assert np.all((pi @ start) ** 2 < 100 * pi @ (start - pi @ start) ** 2)


@pytest.mark.parametrize("offset", [1e3, 1e5, 3e6])
def test_an_offset_in_the_start_changes_no_eigenvalue(offset):
    graph = generators.mesh(900)
    problem, _, cycle = prepared(graph)
    start = (offset + np.random.default_rng(0).normal(size=(900, 4))).astype(np.float32)
    *_, modes = islice(lobpcg(problem, start, cycle), 12)
    np.testing.assert_allclose(modes.values[:2] / 2, cases.true_gaps(graph, 3)[1:], rtol=1e-5)
