"""Grouping and contraction, against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.sparse

from gpucluster.backend import CPU, Csr, pieces
from gpucluster.backend.session import session
from tests.graph.samples import random_matrix, rows_of, scipy_of

INDEX_TYPES = pytest.mark.parametrize("index", [np.int32, np.int64])


def contracted(device, matrix, labels, k, index=np.int32):
    labels = device.asarray(labels.astype(index))
    return device.contract(rows_of(matrix, device, index), labels, device.group(labels, k))


def expected_contraction(matrix, labels, k):
    membership = scipy.sparse.csr_array((labels[:, None] == np.arange(k)).astype(float))
    return (membership.T @ matrix @ membership).toarray() * (1 - np.eye(k))


@INDEX_TYPES
@pytest.mark.parametrize("n", [0, 1, 500])
def test_group_lists_each_keys_positions_in_order(device, kernel_mode, index, n):
    keys = np.random.default_rng(n).integers(-2, 40, n).astype(index)
    offsets, members = map(device.to_host, device.group(device.asarray(keys), 45))
    assert offsets.dtype == members.dtype == index
    assert offsets[0] == 0 and offsets[-1] == len(members)
    groups = np.split(members, offsets[1:-1])
    assert [g.tolist() for g in groups] == [np.flatnonzero(keys == k).tolist() for k in range(45)]


@INDEX_TYPES
@pytest.mark.parametrize(("lowest", "k"), [(0, 1), (0, 3), (-1, 3), (-1, 150), (-5, 0)])
def test_contract_is_the_galerkin_product_without_its_diagonal(
    device, kernel_mode, index, lowest, k
):
    matrix = random_matrix(200, 2000)
    labels = np.random.default_rng(k).integers(lowest, k, 200)
    result = contracted(device, matrix, labels, k, index)
    assert device.to_host(result.indptr).dtype == device.to_host(result.indices).dtype == index
    expected = expected_contraction(matrix, labels, k)
    np.testing.assert_allclose(scipy_of(result).toarray(), expected, rtol=1e-13)
    assert result.n_entries == np.count_nonzero(expected)


def test_a_small_sum_survives_beside_long_runs_of_large_ones(device):
    n = 2 * pieces.PIECE + 3
    u, v, w = np.zeros(n - 1, int), np.arange(1, n), np.append(np.full(n - 2, 1e9), 1e-20)
    star = scipy.sparse.coo_array((w, (u, v)), (n, n))
    labels = np.concatenate([[0], np.ones(n - 2, int), [2]])
    result = scipy_of(contracted(device, (star + star.T).tocsr(), labels, 3))
    assert (result[0, 1], result[0, 2], result[2, 0]) == ((n - 2) * 1e9, 1e-20, 1e-20)


def test_contract_takes_constant_weights_and_no_edges(device):
    labels = device.asarray(np.array([0, 0, 1, 1], np.int32))
    for dense, across in ((1 - np.eye(4), 8), (np.zeros((4, 4)), 0)):
        indptr, indices, _ = rows_of(scipy.sparse.csr_array(dense), device)
        rows = Csr(indptr, indices, device.constant(indices.shape[0], 2.0))
        result = device.contract(rows, labels, device.group(labels, 2))
        assert scipy_of(result).toarray().tolist() == [[0, across], [across, 0]]


def test_contract_gives_the_same_bits_on_any_number_of_threads():
    matrix = random_matrix(20_000, 300_000)
    labels = np.random.default_rng(0).integers(-1, 3000, 20_000)
    results = []
    for threads in (1, 5):
        with session(threads):
            results.append(contracted(CPU, matrix, labels, 3000))
    assert all(map(np.array_equal, *results))


def test_offsets_and_constants(device):
    xp = device.xp
    counts = device.asarray(np.array([2, 0, 3], np.int32))
    assert device.to_host(device.offsets(counts, xp.int32)).tolist() == [0, 2, 2, 5]
    moved = CPU.adopt(device.adopt(CPU.constant(7, 2.5), CPU), device)
    assert CPU.is_constant(moved) and moved.tolist() == [2.5] * 7
    single = CPU.adopt(device.full(1, 2.5, xp.float64), device)
    assert single.flags.writeable and single.tolist() == [2.5]
    assert not device.is_constant(device.full(7, 2.5, xp.float64))
    assert int(device.view(device.full(1, 1.0, xp.float64), xp.int64)[0]) == 0x3FF << 52


def test_a_contracted_row_lists_its_columns_as_first_met(device):
    matrix = random_matrix(200, 2000)
    labels = np.random.default_rng(0).integers(30, size=200)
    indptr, indices, _ = map(device.to_host, contracted(device, matrix, labels, 30))
    for group in range(30):
        met = dict.fromkeys(labels[matrix[np.flatnonzero(labels == group)].indices].tolist())
        met.pop(group, None)
        assert indices[indptr[group] : indptr[group + 1]].tolist() == list(met)


def test_both_backends_round_a_contraction_alike(gpu_backend, device):
    matrix = random_matrix(300, 20_000)
    labels = np.random.default_rng(0).integers(-1, 3, 300)  # each pair has several pieces of terms
    ours, theirs = (contracted(home, matrix, labels, 3) for home in (CPU, device))
    assert all(map(np.array_equal, ours, map(device.to_host, theirs)))
