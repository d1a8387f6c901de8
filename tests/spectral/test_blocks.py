"""Each fused step equals the array expression in its docstring."""

import numpy as np
import pytest

from gpucluster import generators
from gpucluster.cuts.sweep import changes_in_cut
from gpucluster.graph.layout import plain_layout
from gpucluster.spectral.blocks import combine, gram, product, residual
from gpucluster.spectral.problem import Problem
from tests import cases

GRAPH = cases.reweighted(generators.mesh(300), 1)
W = GRAPH.to_scipy().toarray() / GRAPH.unit
M = W.sum(axis=1, keepdims=True) + 0.5
A, PI = np.diagflat(M) - W, M / M.sum()
BLOCKS = np.random.default_rng(0).standard_normal((3, 300, 4))


@pytest.fixture
def problem(device):
    return Problem.of(plain_layout(GRAPH.on(device)), seed=0, regularization=0.5)


def assert_near(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("known", [False, True])
def test_residual(device, problem, known):
    x, values = BLOCKS[0], np.array([0.1, 0.2, 0.3, 0.4])
    there, out = device.asarray(x), device.empty(x.shape, device.xp.float64)
    norms = residual(problem, values, there, out, product(problem, there) if known else None)
    expected = A @ x - M * x * values
    assert_near(device.to_host(out), expected)
    assert_near(norms, np.sqrt(np.sum(PI * (expected / M) ** 2, axis=0)))


def test_gram(device, problem):
    s, w = np.hstack(BLOCKS), BLOCKS[2]
    stiffness, overlap, mean = gram(problem, *map(device.asarray, (*BLOCKS, A @ w)))
    assert_near(stiffness, s.T @ A @ w / M.sum())
    assert_near(overlap, s.T @ (PI * w))
    assert_near(mean, np.sum(PI * w, axis=0))


def test_combine(device, problem):
    coefficients = np.random.default_rng(1).standard_normal((13, 4))
    out, step = (device.empty((300, 4), device.xp.float64) for _ in range(2))
    combine(problem, [*map(device.asarray, BLOCKS)], coefficients, out, step)
    s = np.hstack([*BLOCKS, np.ones((300, 1))])
    assert_near(device.to_host(out), s @ coefficients)
    assert_near(device.to_host(step), s[:, 4:] @ coefficients[4:])


def test_changes_in_cut(device, problem):
    rank, cap = np.random.default_rng(2).permutation(300).astype(np.int32), np.median(W[W > 0])
    found = device.to_host(changes_in_cut(problem.matrix, device.asarray(rank), float(cap)))
    assert_near(found, np.sum(np.minimum(W, cap) * np.sign(rank - rank[:, None]), axis=1))
