import numpy as np
import pytest
import scipy.sparse

import gpucluster
from gpucluster.backend import record
from gpucluster.graph.layout import plain_layout
from gpucluster.spectral.blocks import product
from gpucluster.spectral.laplacian import HUB_RUN
from gpucluster.spectral.problem import Problem

LENGTHS = (HUB_RUN - 1, HUB_RUN, 3, HUB_RUN + 1, 2 * HUB_RUN, 2 * HUB_RUN - 1, 3 * HUB_RUN + 7)


def hubs():
    """Rows that end just before, at and just after the end of a run."""
    rng, n = np.random.default_rng(0), 4 * HUB_RUN
    u = np.repeat(np.arange(len(LENGTHS)), LENGTHS)
    v = np.concatenate([len(LENGTHS) + rng.permutation(n)[:length] for length in LENGTHS])
    return gpucluster.Graph.from_edges(u, v, rng.uniform(0.5, 1, len(u)))


@pytest.mark.parametrize("width", [1, 4])
def test_a_product_counts_each_entry_of_a_long_row_once(device, kernel_mode, width):
    graph = hubs()
    weights = graph.to_scipy() / graph.unit
    x = np.random.default_rng(1).standard_normal((graph.n_vertices, width))
    problem = Problem.of(plain_layout(graph.on(device)), seed=0, regularization=0.5)
    out = device.empty(x.shape, device.xp.float64)
    product(problem, device.asarray(x), out)
    expected = (scipy.sparse.diags_array(weights.sum(axis=1) + 0.5) - weights) @ x
    np.testing.assert_allclose(device.to_host(out), expected, atol=1e-10)


def test_a_product_owes_nothing_to_an_earlier_recording(device):
    graph = hubs()
    weights = graph.to_scipy() / graph.unit
    x = np.random.default_rng(1).standard_normal((graph.n_vertices, 1))
    problem = Problem.of(plain_layout(graph.on(device)), seed=0)
    block, out = device.asarray(x), device.empty(x.shape, device.xp.float64)
    record(device, lambda: product(problem, block, out))  # and never replayed
    product(problem, block, out)
    expected = weights.sum(axis=1)[:, None] * x - weights @ x
    np.testing.assert_allclose(device.to_host(out), expected, atol=1e-10)


def test_a_recorded_walk_sums_the_runs_afresh_at_each_step(backend):
    graph, steps = hubs(), 99
    moves = graph.to_scipy().toarray()
    lazy = (np.eye(len(moves)) + moves / moves.sum(axis=1, keepdims=True)) / 2
    expected = np.linalg.matrix_power(lazy, steps)[2]
    np.testing.assert_allclose(gpucluster.walk(graph, 2, steps, backend=backend), expected)
