"""The emulated GPU must catch the faults that it is there to catch."""

import numpy as np
import pytest

from gpucluster.backend import kernel, record
from tests.emulator import audit


@kernel
def _shift(i, source, by, out):
    out[i] = source[i + by]


@kernel
def _copy_previous(i, values):
    if i > 0:
        values[i] = values[i - 1]


@kernel
def _triangle(i, out):
    total = 0
    for _p in range(i):
        total += 1
    while total > 1:
        total -= 1
    out[i] = total


@pytest.mark.parametrize("by", [-1, 1])
def test_an_index_out_of_bounds_fails(emulated, by):
    source, out = emulated.arange(5, emulated.xp.int64), emulated.empty(5, emulated.xp.int64)
    with pytest.raises(IndexError, match=f"_shift used index {5 if by > 0 else -1} .* size 5"):
        _shift(5, source, by, out)


def test_threads_run_in_no_simple_order(emulated):
    values = emulated.arange(300, emulated.xp.int64)
    _copy_previous(300, values)
    assert emulated.to_host(values).tolist() not in ([0] * 300, [0, *range(299)])


def test_empty_arrays_are_poisoned(emulated):
    xp = emulated.xp
    assert np.isnan(emulated.to_host(emulated.empty(3, xp.float32))).all()
    assert emulated.to_host(xp.empty_like(xp.zeros(3, dtype=xp.int32))).min() > 10**8


def test_nothing_slips_between_host_and_device(emulated):
    host = np.arange(3)
    there = emulated.asarray(host)
    host[0] = emulated.to_host(there)[1] = 7
    assert emulated.to_host(there).tolist() == [0, 1, 2]
    with pytest.raises(RuntimeError, match="device1"):
        np.asarray(there)
    with pytest.raises(TypeError, match="on the host"):
        _shift(3, there, 0, host)


def test_launches_and_waits_are_counted(emulated):
    xp, meter = emulated.xp, emulated.meter
    x, out = emulated.arange(4, xp.int64), emulated.empty(4, xp.int64)
    _shift(4, x, 0, out)
    y = xp.reshape(xp.astype(x, xp.int64, copy=False)[1:] + 1, (3, 1))
    assert (meter.launches, meter.waits) == (3, 0)
    int(x[0]), bool(x[0] > 0), x[x > 1], xp.nonzero(x), xp.unique_values(x), emulated.to_host(y)
    assert meter.waits == 6


def test_the_budgets_are_measured(emulated):
    meter, out = emulated.meter, emulated.empty(500, emulated.xp.int64)
    replay = record(emulated, lambda: [_triangle(500, out) for _ in range(3)])
    meter.reset()
    replay(), replay()
    assert meter.calls == 2 * (1 + 3)
    meter.reset()
    replay()
    emulated.to_host(out[:10])
    assert meter.longest_loops == {"_triangle": 499 + 498}
    assert (meter.calls, meter.launches, meter.bytes_to_host) == (1, 3, 80)


def test_memory_runs_out_on_request(emulated):
    emulated.run_out_of_memory(after=1)
    x = emulated.zeros(3, emulated.xp.int64)
    with pytest.raises(MemoryError):
        x + 1


def test_the_audit_names_invalid_cuda_and_untested_kernels(emulated):
    found = audit.complaints({"__global__ void k() { int class; }": "bad.kernel"}, complete=True)
    assert "bad.kernel" in found[0]
    assert "No test ran gpucluster.graph.rows._number on the emulated GPU." in found
