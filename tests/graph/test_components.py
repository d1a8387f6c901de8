"""Connected components, against SciPy's."""

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph

from gpucluster import generators
from gpucluster.backend import CPU
from gpucluster.backend.session import session
from gpucluster.graph.components import connected_components
from tests import cases
from tests.graph.samples import random_matrix, rows_of


def check(matrix, device, index=np.int32):
    count, labels = csgraph.connected_components(matrix)
    found = connected_components(rows_of(matrix, device, index))
    assert found.count == count
    assert np.array_equal(device.to_host(found.labels), labels)
    assert np.array_equal(found.sizes, np.bincount(labels))


@given(n=st.integers(1, 60), m=st.integers(0, 90), seed=st.integers(0, 99))
def test_small_random_graphs(device, kernel_mode, n, m, seed):
    check(random_matrix(n, m, seed), device)


@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("m", [9_000, 11_000, 40_000])
def test_around_the_birth_of_a_giant_component(device, index, m):
    check(random_matrix(20_000, m), device, index)


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_long_path(device, shuffle):
    check(generators.grid(20_000, shuffle=shuffle).to_scipy(), device)


def test_a_bridge_that_the_sampled_neighbours_miss(device):
    dense = cases.apart(1 - np.eye(9), 1 - np.eye(5), 1 - np.eye(5)).toarray()
    dense[8, 13] = dense[13, 8] = 1
    check(scipy.sparse.csr_array(dense), device)


def test_no_vertices(device):
    assert connected_components(rows_of(scipy.sparse.csr_array((0, 0)), device)).count == 0


def test_racing_threads_agree():
    with session(8):
        check(random_matrix(400_000, 400_000), CPU)
