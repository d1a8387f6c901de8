"""The CPU's own versions of NumPy's calls give NumPy's answers."""

import numpy as np
import pytest

from gpucluster.backend.cpu_arrays import LONG, take


@pytest.mark.parametrize("index", ["i4", "i8"])
@pytest.mark.parametrize("dtype", ["?", "i1", "i4", "u8", "f4", "f8", "c16", "U2", "O"])
def test_take(dtype, index):
    rng = np.random.default_rng(0)
    values = rng.integers(-9, 9, 2000).astype(dtype)
    indices = rng.integers(-1000, 1000, 2 * LONG).astype(index)
    for x, at in [(values, indices), (values[::2], indices), (values, indices[::-2])]:
        np.testing.assert_array_equal(take(x, at), x[at], strict=True)
