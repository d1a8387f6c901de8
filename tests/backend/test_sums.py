"""Sums of floats are right, and have the same bits on every backend."""

import math

import numpy as np
import pytest

from gpucluster.backend import CPU, group_sums
from gpucluster.backend.pieces import PIECE
from gpucluster.backend.sums import SERIAL_TERMS


def terms(shape, dtype=np.float64):
    return np.random.default_rng(0).lognormal(0, 3, shape).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "shape", [(0,), (1,), (SERIAL_TERMS**2 + 1,), (1, 3), (SERIAL_TERMS + 1, 3), (0, 3)]
)
def test_a_sum_is_numpys_in_shape_type_and_value(device, shape, dtype):
    x = terms(shape, dtype)
    for options in ({}, {"axis": 0}, {"axis": -1}, {"axis": -1, "keepdims": True}):
        found = device.to_host(device.xp.sum(device.asarray(x), **options))
        expected = np.sum(x, dtype=np.longdouble, **options).astype(dtype)
        np.testing.assert_allclose(found, expected, rtol=20 * np.finfo(dtype).eps, strict=True)
        np.testing.assert_array_equal(found, CPU.xp.sum(x, **options))


def test_means_and_inner_products(device):
    xp, x = device.xp, terms((700, 3))
    there = device.asarray(x)
    np.testing.assert_allclose(device.to_host(xp.mean(there, axis=0)), x.mean(axis=0), rtol=1e-14)
    assert float(xp.mean(there)) == CPU.xp.mean(x) == pytest.approx(x.mean(), rel=1e-14)
    product = float(xp.vecdot(there[:, 0], there[:, 1]))
    assert product == CPU.xp.vecdot(x[:, 0], x[:, 1]) == pytest.approx(x[:, 0] @ x[:, 1], rel=1e-14)


@pytest.mark.parametrize("n", [1, SERIAL_TERMS, SERIAL_TERMS + 1, SERIAL_TERMS**2 + 5])
def test_a_running_sum(device, n):
    x = terms(n)
    found = device.to_host(device.xp.cumulative_sum(device.xp.flip(device.asarray(x))))
    np.testing.assert_allclose(found, np.cumsum(x[::-1], dtype=np.longdouble), rtol=1e-13)
    np.testing.assert_array_equal(found, CPU.xp.cumulative_sum(x[::-1]))


def test_groups_that_end_before_at_and_after_the_end_of_a_piece(device):
    sizes = [PIECE - 1, 0, PIECE, 1, PIECE + 1, 3 * PIECE, 0]
    keys = np.random.default_rng(0).permutation(np.repeat(np.arange(7, dtype=np.int32), sizes))
    x = terms(len(keys))
    sums = group_sums(device.group(device.asarray(keys), 7), device.asarray(x))
    expected = [math.fsum(x[keys == k]) for k in range(7)]
    np.testing.assert_allclose(device.to_host(sums), expected, rtol=1e-13)


@pytest.mark.parametrize(("rows", "inner", "columns"), [(5, 3, 4), (4, 2 * SERIAL_TERMS + 1, 3)])
def test_a_matrix_product(device, kernel_mode, rows, inner, columns):
    x, y = terms((inner, rows)), terms((columns, inner))
    found = device.to_host(device.xp.matmul(device.asarray(x).T, device.asarray(y).T))
    np.testing.assert_allclose(found, x.T @ y.T, rtol=1e-13)
    np.testing.assert_array_equal(found, CPU.xp.matmul(x.T, y.T))


@pytest.mark.parametrize("shape", [(0,), (700,), (90, 3)])
def test_a_sum_of_integers_does_not_wrap_at_their_width(device, shape):
    x = np.random.default_rng(0).integers(-(2**20), 2**31 - 1, shape, np.int32)
    assert int(device.xp.sum(device.asarray(x))) == sum(x.ravel().tolist())
