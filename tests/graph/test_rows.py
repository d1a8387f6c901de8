"""The shared operations on sparse rows, against SciPy."""

import numpy as np
import pytest

from gpucluster.graph.rows import group_sums, index_dtype, induced, positions, row_sums
from tests.graph.samples import random_matrix, rows_of, scipy_of

pytestmark = pytest.mark.usefixtures("kernel_mode")


@pytest.fixture(params=["int32", "int64", "constant"])
def sample(request, device):
    matrix = random_matrix(120, 200)
    rows = rows_of(matrix, device, np.int64 if request.param == "int64" else np.int32)
    if request.param == "constant":
        matrix.data[:] = 3.0
        rows = rows._replace(weights=device.constant(matrix.nnz, 3.0))
    return matrix, rows


def test_row_sums(device, sample):
    matrix, rows = sample
    np.testing.assert_allclose(device.to_host(row_sums(rows)), matrix.sum(axis=1), rtol=1e-14)


@pytest.mark.parametrize("count", [0, 1, 70, 120])
def test_induced_rows_are_renumbered_in_the_order_given(device, sample, count):
    matrix, rows = sample
    kept = np.random.default_rng(count).permutation(120)[:count]
    result = induced(rows, device.xp.astype(device.asarray(kept), rows.indices.dtype))
    assert result.indices.dtype == result.indptr.dtype == rows.indices.dtype
    assert np.array_equal(scipy_of(result).toarray(), matrix.toarray()[np.ix_(kept, kept)])


def test_positions_invert_a_selection(device):
    found = positions(device.asarray(np.array([3, 0, 4], np.int32)), 6)
    assert device.to_host(found).tolist() == [1, -1, -1, 0, 2, -1]


def test_group_sums(device):
    keys, values = np.array([2, 0, -1, 2, 0], np.int32), np.array([1.0, 2, 4, 8, 16])
    sums = group_sums(device.group(device.asarray(keys), 3), device.asarray(values))
    assert device.to_host(sums).tolist() == [18, 0, 9]


def test_indices_widen_before_they_overflow():
    assert (index_dtype(2 * 10**9), index_dtype(2**31 - 1)) == (np.int32, np.int64)
