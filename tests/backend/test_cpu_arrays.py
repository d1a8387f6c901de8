"""The CPU's own versions of NumPy's calls give NumPy's answers."""

import numpy as np
import pytest

from gpucluster.backend.cpu_arrays import LONG, cumulative_sum, take


@pytest.mark.parametrize("index", ["i4", "i8"])
@pytest.mark.parametrize("dtype", ["?", "i1", "i4", "u8", "f4", "f8", "c16", "U2", "O"])
def test_take(dtype, index):
    rng = np.random.default_rng(0)
    values = rng.integers(-9, 9, 2000).astype(dtype)
    indices = rng.integers(-1000, 1000, 2 * LONG).astype(index)
    for x, at in [(values, indices), (values[::2], indices), (values, indices[::-2])]:
        np.testing.assert_array_equal(take(x, at), x[at], strict=True)


def test_cumulative_sum():
    x = np.random.default_rng(0).lognormal(0, 9, LONG)
    for view in (x, x[::-1], np.broadcast_to(0.1, LONG)):
        np.testing.assert_array_equal(cumulative_sum(view, axis=0), np.cumsum(view), strict=True)
    assert cumulative_sum(x, include_initial=True)[0] == 0
