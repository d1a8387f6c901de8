"""No step of the eigen-solve or the sweep gives a hub one GPU thread."""

import numpy as np
import pytest

import gpucluster
from gpucluster.backend.pieces import PIECE
from gpucluster.graph.layout import plain_layout
from gpucluster.spectral.blocks import product
from gpucluster.spectral.laplacian import HUB_RUN
from gpucluster.spectral.problem import Problem
from tests import cases


def hubs_on_a_grid(leaves):
    """Half of the hubs' leaves are in cliques of four, which cannot be eliminated."""
    u, v = gpucluster.generators.grid(30, 30).to_scipy().nonzero()
    leaf = 900 + np.arange(leaves)
    linked = leaf[: leaves // 2].reshape(-1, 4)
    i, j = np.triu_indices(4, 1)
    u = np.concatenate([u, np.where(leaf // 4 % 3, 0, 899), linked[:, i].ravel()])
    v = np.concatenate([v, leaf, linked[:, j].ravel()])
    return gpucluster.Graph.from_edges(u, v, 1 + np.sin(u + v) / 2)


def test_a_sweep_of_hubs_is_right_and_shared_out(emulated):
    graph = hubs_on_a_grid(8 * PIECE)
    ours, theirs = (
        gpucluster.spectral_cut(graph, refine=False, backend=name) for name in ("numpy", "cupy")
    )
    assert ours.gap == theirs.gap == pytest.approx(cases.lowest(graph, 2)[1] / 2, rel=1e-3)
    np.testing.assert_array_equal(ours.profile, theirs.profile)
    loops = emulated.meter.longest_loops
    assert {"_bypass", "_sum_groups"} <= set(loops)
    assert max(loops.values()) <= PIECE


def test_a_product_with_a_row_of_many_runs(device):
    n = 2 * HUB_RUN**2 + HUB_RUN + 5
    star = gpucluster.Graph.from_edges(np.full(n - 1, 7), np.delete(np.arange(n), 7))
    x = np.random.default_rng(0).integers(100, size=(n, 1)).astype(float)
    out = device.empty(x.shape, device.xp.float64)
    product(Problem.of(plain_layout(star.on(device)), seed=0), device.asarray(x), out)
    expected = star.degree[:, None] * x - star.to_scipy() / star.unit @ x
    np.testing.assert_array_equal(device.to_host(out), expected)
