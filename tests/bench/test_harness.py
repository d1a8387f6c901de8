"""The harness must report a stopped, failed or missing peer as such."""

import multiprocessing
import os
import sys
import time
from unittest import mock

import numpy as np
import pytest

import gpucluster
from bench import Timing, measure, peer, report, speedup
from bench.suites import gpu, gpu_scale

pytestmark = [
    pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning"),
]


def test_a_job_returns_its_value_and_peak_memory():
    timing = measure(lambda: np.ones(5_000_000).sum())
    assert timing.finished and timing.value == 5_000_000
    if sys.platform == "linux":
        assert 35e6 < timing.memory < 60e6


def test_a_slow_peer_is_stopped_but_not_while_it_warms_up():
    stopped = peer(lambda: time.sleep(60), Timing(0.01), limit=0.05)
    assert speedup(Timing(0.01), stopped) == "> 5.0×"
    assert measure(lambda: 1, limit=1.0, warm=lambda: time.sleep(1.2)).finished


def test_failures_are_told_apart():
    assert measure(lambda: 1 / 0).failure == "failed: ZeroDivisionError"
    assert measure(int, warm=lambda: 1 / 0).failure == "failed: ZeroDivisionError"
    assert measure(lambda: os._exit(1)).failure == "crashed"
    assert peer(int, Timing(1.0), needs="no_such_peer").failure == "not installed"


def test_a_loss_is_bold():
    assert speedup(Timing(2.0), Timing(1.0)) == "**0.50×**"
    assert speedup(Timing(failure="crashed"), Timing(1.0)) == "**lost**"


def test_a_suite_rewrites_only_its_own_section():
    page = "Top\n\n<!-- a -->\nold\n<!-- /a -->\n\n<!-- b -->\nkept\n<!-- /b -->\n"
    assert report.with_section(page, "c", "new") == page
    assert report.with_section(page, "a", "new") == page.replace("old", "new")


def test_the_largest_graphs_are_made_on_the_device_with_their_blocks(gpu_backend, device):
    graph = gpu_scale.planted(device, 20_000)
    blocks = gpucluster.score(graph, np.arange(2000) % 10, backend=gpu_backend)
    assert graph.home is device and graph.n_edges > 18_000
    np.testing.assert_allclose(blocks.conductances, 0.9 * 0.2, atol=0.03)


def test_the_gpu_suites_run_on_the_emulator(emulated, monkeypatch):
    """Only CuPy's clock, memory pool, matrices and solvers are stood in for."""
    monkeypatch.setattr("cupy.cuda.Device", mock.Mock())
    monkeypatch.setattr("cupy.get_default_memory_pool", lambda: mock.Mock(total_bytes=lambda: 1e6))
    monkeypatch.setattr(gpu, "to_device", lambda matrix: gpucluster.as_graph(matrix).on(emulated))
    for solver in ("cupy_eigsh", "cupy_lobpcg"):
        monkeypatch.setattr(gpu, solver, lambda *_: Timing(1.0))
    monkeypatch.setattr(gpu_scale, "SMALL", 4_000)
    rows = [*gpu.measure_graph("grid", gpucluster.generators.grid(9, 9).to_scipy(), first=False)]
    assert [row["Job"] for row in rows if row["Time"].finished] == list(gpu.JOBS)
    _, row = gpu_scale.run(quick=True)
    assert all(row[job].endswith("1 MB") for job in gpu_scale.JOBS)
