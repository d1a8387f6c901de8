"""Kernels over the entries of marked rows, against dense NumPy."""

import numpy as np
import pytest
import scipy.sparse

from gpucluster.backend import (
    CPU,
    NO_RATING,
    Marks,
    RowWork,
    atomic_add,
    atomic_max,
    entry_kernel,
    int64,
    marked_kernel,
    record,
    tally_kernel,
)
from gpucluster.backend.session import session
from tests.graph.samples import rows_of


def hubs(n, seed):
    """Whole weights, empty rows, and a few rows that are far longer than the others."""
    rng = np.random.default_rng(seed)
    u, v = rng.zipf(1.5, 4 * n) % n, rng.integers(n - 3, size=4 * n)
    return scipy.sparse.csr_array((rng.integers(1, 3, 4 * n) * 2.0**40, (u, v)), (n, n))


def some_marked(device, n):
    values = np.zeros(-(-n // 64) * 64, np.uint8)
    values[:n] = np.random.default_rng(n).choice([0, 1, 2, 2, 2], n)
    values[1] = 2
    return Marks(device.asarray(values), device.asarray(np.array([2]))), values[:n] == 2


@marked_kernel
def gather_by_label(i, labels, values, sums, highest):
    atomic_add(sums, labels[i], values[i])
    atomic_max(highest, labels[i], values[i])


@entry_kernel
def weight_upward(i, j, weight, factor):
    return weight * factor * int64(j > i)


def rate(i, label, weight, barred, out):
    return int64(NO_RATING) if label == barred else weight - 2**42


@tally_kernel(rate)
def heaviest(i, label, rating, own, barred, out):
    out[3 * i] = label
    out[3 * i + 1] = rating
    out[3 * i + 2] = own


@pytest.mark.parametrize("n", [70, 1000])
def test_atomics_add_up_the_marked_rows(device, kernel_mode, n):
    rng, (marks, marked) = np.random.default_rng(0), some_marked(device, n)
    labels, values = rng.integers(3, size=n), rng.integers(-(2**50), 2**50, n)
    sums, highest = (device.zeros(3, device.xp.int64) for _ in range(2))
    gather_by_label(marks, device.asarray(labels), device.asarray(values), sums, highest)
    groups = [values[marked & (labels == c)] for c in range(3)]
    assert device.to_host(sums).tolist() == [group.sum() for group in groups]
    assert device.to_host(highest).tolist() == [group.max() for group in groups]


def test_entries_are_summed_by_row(device, kernel_mode):
    matrix, (marks, marked) = hubs(300, 0), some_marked(device, 300)
    out = device.full(300, 5, device.xp.int64)
    weight_upward(RowWork(rows_of(matrix, device, np.int32)), marks, out, 3)
    expected = 5 + 3 * marked * np.triu(matrix.toarray(), 1).sum(axis=1)
    assert np.array_equal(device.to_host(out), expected)


def expected_tally(matrix, labels, marked, barred):
    out = np.zeros((len(labels), 3), np.int64)
    for i in np.flatnonzero(marked):
        entries, totals = slice(matrix.indptr[i], matrix.indptr[i + 1]), {}
        for label, weight in zip(
            labels[matrix.indices[entries]], matrix.data[entries], strict=True
        ):
            totals[label] = totals.get(label, 0) + int(weight)
        own = totals.pop(labels[i], 0)
        totals.pop(barred, None)
        best = max(totals, key=totals.get, default=-1)
        out[i] = best, totals[best] - 2**42 if totals else NO_RATING, own
    return out.ravel()


@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("k", [4, 700])
def test_a_tally_finds_the_first_of_the_best_labels(device, kernel_mode, index, k):
    matrix, (marks, marked) = hubs(700, k), some_marked(device, 700)
    work = RowWork(rows_of(matrix, device, index))
    for seed in range(2):  # the second finds the tables as the first left them
        labels = np.random.default_rng(seed).integers(k, size=700).astype(index)
        out = device.zeros(2100, device.xp.int64)
        heaviest(work, marks, device.asarray(labels), 1, out)
        assert np.array_equal(device.to_host(out), expected_tally(matrix, labels, marked, 1))


def test_threads_share_a_tally():
    matrix, (marks, marked) = hubs(20_000, 0), some_marked(CPU, 20_000)
    labels, out = np.arange(20_000, dtype=np.int32) % 977, np.zeros(60_000, np.int64)
    with session(threads=3):
        work = RowWork(rows_of(matrix, CPU, np.int32))
        heaviest(work, marks, labels, 1, out)
    assert work.shares.count == 3
    assert np.array_equal(out, expected_tally(matrix, labels, marked, 1))


def test_a_recording_does_not_lay_out_the_rows(emulated):
    work = RowWork(rows_of(hubs(70, 0), emulated))
    out = emulated.zeros(70, emulated.xp.int64)
    replay = record(emulated, lambda: weight_upward(work, work.everywhere, out, 1))
    emulated.meter.reset()
    replay()
    assert emulated.meter.kernels == {"weight_upward": 1}
