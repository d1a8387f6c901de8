"""One body gives one answer: uncompiled, compiled by numba, and as CUDA."""

import numpy as np
import pytest

from gpucluster.backend import CPU, block_kernel, helper, host_loop, kernel, mix, prefetch, record

pytestmark = pytest.mark.usefixtures("kernel_mode")

STEP = 3


@helper
def _ordered(x, y):
    return min(x, y), max(x, y)


@kernel
def _control_flow(i, values, limit, out):
    out[i] = -1
    if i % 7 == 6:
        return
    prefetch(values, i)
    total = np.int64(0)
    for p in range(i, values.shape[0], STEP):
        if values[p] < 0:
            continue
        low, high = _ordered(np.int64(values[p]), np.int64(i))
        total += high // 2 - low % 3
        if total > limit:
            break
    out[i] = total


@kernel
def _hash(i, out):
    out[i] = mix(np.uint64(i) * np.uint64(0x9E3779B97F4A7C15))


@kernel
def _row_norm(i, block, scale, out):
    total = 0.0
    for c in range(block.shape[1]):
        total += block[i, c] * block[i, c]
    out[i] = max(scale * total**0.5, 1.0)


@block_kernel
def _blend(i, c, source, weights, block, out):
    out[i, c] = weights[i] * block[source[i], c] - block[i, c] / 2


@kernel
def _clamp(i, out):
    out[i] = max(out.shape[0] // 4, min(3 * i, out.shape[0]))


@kernel
def _double(i, values):
    values[i] *= 2


@kernel
def _square_less(i, x, y, out):
    out[i] = x[i] * x[i] - y[i]


@kernel
def _take_scalars(i, flag, byte, small, single, wide, huge, out):
    out[i] = np.float64(flag) + byte + small + single + wide + (huge >> np.uint64(60))


@host_loop
def _first_above(values, limit):
    for i in range(values.shape[0]):
        if values[i] > limit:
            return i
    return -1


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_control_flow_and_helpers(device, dtype):
    values = np.random.default_rng(0).integers(-50, 200, 300).astype(dtype)
    expected = np.empty(300, np.int64)
    for i in range(300):
        _control_flow.__wrapped__(i, values, 900, expected)
    out = device.empty(300, device.xp.int64)
    _control_flow(300, device.asarray(values), 900, out)
    assert np.array_equal(device.to_host(out), expected)


def test_min_and_max_take_a_shape(device):
    out = device.empty(4, device.xp.int32)
    _clamp(4, out)
    assert device.to_host(out).tolist() == [1, 3, 4, 4]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_product_is_rounded_before_it_is_added(device, dtype):
    x = np.random.default_rng(0).random(50).astype(dtype)
    out = device.asarray(np.ones_like(x))
    _square_less(50, device.asarray(x), device.asarray(x * x), out)
    assert not device.to_host(out).any()


def test_scalars_of_every_width_arrive(device):
    out = device.empty(1, device.xp.float64)
    _take_scalars(
        1, True, np.uint8(200), np.int32(-7), np.float32(0.5), 0.25, np.uint64(2**63), out
    )
    assert device.to_host(out).tolist() == [1 + 200 - 7 + 0.5 + 0.25 + 8]


@pytest.mark.parametrize("shape", [(0,), (1,), (1000,), (33, 7)])
def test_counting_agrees_with_numpy(device, shape):
    xp, values = device.xp, np.random.default_rng(0).integers(3, size=shape)
    for x in (values, values > 0, values >= 0, values < 0):
        there = device.asarray(x)[::-1, ...]
        assert int(xp.count_nonzero(there)) == np.count_nonzero(x)
        assert (bool(xp.any(there)), bool(xp.all(there))) == (x.any(), x.all())
        assert np.array_equal(device.to_host(xp.any(there, axis=0)), x.any(axis=0))


def test_the_hash_is_splitmix64(device):
    out = device.empty(2, device.xp.uint64)
    _hash(2, out)
    assert device.to_host(out).tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


def test_strided_arrays_and_scalars(device):
    block = np.random.default_rng(0).normal(size=(40, 6))
    out = device.zeros(40, device.xp.float64)
    _row_norm(20, device.asarray(block)[::2, 1::2], 1.5, out[1::2])
    expected = np.maximum(1.5 * np.linalg.norm(block[::2, 1::2], axis=1), 1)
    np.testing.assert_allclose(device.to_host(out)[1::2], expected, rtol=1e-14)
    assert not device.to_host(out)[::2].any()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("width", [1, 3, 12, 32])
def test_block_kernels_at_every_width(device, width, dtype):
    rng = np.random.default_rng(width)
    source, block = rng.permutation(50), rng.random((50, width)).astype(dtype)
    out = device.xp.empty_like(device.asarray(block))
    _blend(50, device.asarray(source), device.constant(50, 3.0), device.asarray(block), out)
    expected = 3 * block[source] - block / 2
    np.testing.assert_allclose(device.to_host(out), expected, atol=8 * np.finfo(dtype).eps)


def test_a_block_with_scattered_rows_is_refused():
    block = np.ones((4, 8))
    with pytest.raises(ValueError, match="contiguous"):
        _blend(4, np.arange(4), CPU.constant(4, 1.0), block[:, ::2], np.empty((4, 4)))


def test_only_the_rows_asked_for_run(device):
    values = device.full(200, 1.0, device.xp.float64)
    _double(0, values)
    _double(129, values)
    assert device.to_host(values).tolist() == [2] * 129 + [1] * 71


def test_a_recording_runs_when_replayed_and_not_before(device):
    values = device.full(3, 1.0, device.xp.float64)
    replay = record(device, lambda: (_double(3, values), _double(1, values)))
    assert device.to_host(values).tolist() == [1, 1, 1]
    replay()
    replay()
    assert device.to_host(values).tolist() == [16, 4, 4]


def test_a_recording_may_repeat_another(device):
    values = device.full(2, 1.0, device.xp.float64)
    inner = record(device, lambda: _double(2, values))
    outer = record(device, lambda: (inner(), _double(1, values), inner()))
    assert device.to_host(values).tolist() == [1, 1]
    outer()
    inner()
    assert device.to_host(values).tolist() == [16, 8]


def test_a_host_loop_returns_its_value():
    assert [_first_above(np.arange(9.0), limit) for limit in (2.5, 9.0)] == [3, -1]


@helper
def _weighted(value, weight):
    return weight * value


@block_kernel
def _mix_precisions(i, c, weights, wide, block, out):
    narrow = _weighted(block[i, c], weights[i]) + 0.1
    narrow -= weights[i] * 3
    out[i, c] = narrow * wide[i, c] / weights[i]


def test_a_scalar_is_rounded_to_the_block_that_it_meets(device):
    rng = np.random.default_rng(0)
    weights, wide, block = rng.random(50), rng.random((50, 4)), rng.random((50, 4), np.float32)
    out = device.empty((50, 4), device.xp.float64)
    _mix_precisions(50, *map(device.asarray, (weights, wide, block)), out)
    column, single = weights[:, None], np.float32
    narrow = single(column) * block + single(0.1) - single(column * 3)
    np.testing.assert_array_equal(device.to_host(out), narrow * wide / column)
