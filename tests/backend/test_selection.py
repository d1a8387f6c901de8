"""Which backend a call gets, and what happens when the GPU is missing or full."""

import sys
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

from gpucluster import BackendError, InputError, generators, spectral_cut
from gpucluster.backend import CPU, selection, session_notes
from tests.backend.processes import python


@pytest.fixture
def graph():
    return generators.grid(6, 5)


@pytest.fixture
def large(monkeypatch):
    """Any graph is large enough to gain from a GPU."""
    monkeypatch.setattr(selection, "CPU_PER_ENTRY", 1.0)


def where(graph, backend):
    """The backend that a job ran on, and the notes for its result."""

    def job(moved):
        assert moved.components.count == 1
        return moved.home.name, session_notes()

    return graph.compute(job, backend=backend, threads=None, progress=None)


def test_a_named_backend_is_used(graph, backend):
    assert where(graph, backend) == (backend, ())


def test_auto_keeps_small_work_on_the_cpu_and_resident_work_on_the_gpu(graph, gpu_backend, device):
    assert where(graph, "auto") == ("numpy", ())
    assert where(graph.on(device), "auto") == ("cupy", ())
    assert where(graph.on(device), "numpy") == ("numpy", ())


def test_auto_gives_large_work_to_the_gpu(graph, gpu_backend, large):
    assert where(graph, None) == ("cupy", ())


@pytest.mark.parametrize(
    ("entries", "threads", "cold", "started"),
    [
        (100_000, 1, "numpy", "numpy"),
        (6_000_000, 16, "numpy", "cupy"),
        (6_000_000, 1, "cupy", "cupy"),
        (100_000_000, 16, "cupy", "cupy"),
    ],
)
def test_auto_counts_the_start_of_cuda_until_it_is_paid(emulated, entries, threads, cold, started):
    def chosen():
        options = {"work": entries, "memory": 0, "threads": threads, "progress": None}
        return selection.execute(lambda on: on.name, beside=np.empty(0), backend="auto", **options)

    assert chosen() == started
    emulated._problems.clear()
    with mock.patch("gpucluster.backend.cupy_private.has_context", lambda: False):
        assert chosen() == cold


@pytest.mark.parametrize(
    ("capability", "cuda", "advised"),
    [("70", 13_000, True), ("75", 13_000, False), ("61", 12_090, False)],
)
def test_an_old_card_is_sent_to_cuda_12(emulated, monkeypatch, capability, cuda, advised):
    card = SimpleNamespace(compute_capability=capability)
    monkeypatch.setattr("cupy.cuda.Device", lambda: card)
    monkeypatch.setattr("cupy.cuda.runtime.runtimeGetVersion", lambda: cuda)
    emulated._problems.clear()
    emulated.launcher = mock.Mock(side_effect=RuntimeError("invalid value for --gpu-architecture"))
    assert ("cupy-cuda12x" in emulated.problem()) == advised


def test_the_environment_sets_the_default_only(graph, gpu_backend, monkeypatch):
    monkeypatch.setenv("GPUCLUSTER_BACKEND", "cupy")
    assert (where(graph, None)[0], where(graph, "auto")[0]) == ("cupy", "numpy")


def test_an_unknown_backend_is_refused_with_its_source(graph, monkeypatch):
    with pytest.raises(InputError, match="backend must be one of auto, numpy, cupy, not 'gpu'"):
        where(graph, "gpu")
    monkeypatch.setenv("GPUCLUSTER_BACKEND", "cuda")
    with pytest.raises(InputError, match="GPUCLUSTER_BACKEND must be"):
        where(graph, None)


def test_without_cupy(graph, large, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.setattr(selection, "_said_why", False)
    monkeypatch.setitem(sys.modules, "gpucluster.backend.gpu", None)
    monkeypatch.setattr(selection, "load_gpu", selection.load_gpu.__wrapped__)
    assert where(graph, "auto") == ("numpy", ())
    assert not caplog.records
    with pytest.raises(BackendError, match="pip install"):
        where(graph, "cupy")


@pytest.mark.parametrize("version", ["13.6.0", "14.0.1"])
def test_a_cupy_whose_sorts_fail_silently_is_not_used(graph, large, monkeypatch, version):
    monkeypatch.setattr(pytest.importorskip("cupy"), "__version__", version)
    monkeypatch.setattr(selection, "load_gpu", selection.load_gpu.__wrapped__)
    assert where(graph, "auto") == ("numpy", ())
    with pytest.raises(BackendError, match=f"or later, not {version}"):
        where(graph, "cupy")


def test_with_cupy_but_no_gpu():
    pytest.importorskip("cupy")
    script = """
        import logging, sys
        from gpucluster import BackendError, generators
        from gpucluster.backend import selection

        assert not selection.load_gpu().has_started()
        selection.CPU_PER_ENTRY = 1.0
        logging.basicConfig(stream=sys.stdout, format="%(message)s")
        for backend in ("auto", "auto", "cupy"):
            try:
                options = {"backend": backend, "threads": None, "progress": None}
                print(generators.grid(5).compute(lambda graph: graph.home.name, **options))
            except BackendError as error:
                print(error)
    """
    why, auto, again, cupy = python(script, CUDA_VISIBLE_DEVICES="").split("\n", 3)
    assert auto == again == "numpy" and why == f"Running on the CPU. {cupy}"
    assert "no GPU is usable: CUDARuntimeError" in cupy and "--backend numpy" in cupy


def test_a_gpu_that_computes_wrongly_is_not_trusted(graph, emulated, large, monkeypatch):
    monkeypatch.setattr(emulated, "_problems", {})
    monkeypatch.setattr(emulated, "launcher", lambda _: lambda *_: None)
    assert where(graph, "auto")[0] == "numpy"
    with pytest.raises(BackendError, match="wrong answer"):
        where(graph, "cupy")


def test_auto_passes_over_a_gpu_that_is_too_small(graph, emulated, large):
    emulated.memory = 1000
    name, (note,) = where(graph, "auto")
    assert name == "numpy" and "too little free memory" in note


@pytest.mark.parametrize("after", [0, 4, 9])
def test_a_gpu_that_runs_out_of_memory(graph, emulated, large, after):
    emulated.run_out_of_memory(after)
    with pytest.raises(BackendError, match=r"GPU ran out of memory.*--backend numpy"):
        where(graph, "cupy")
    emulated.run_out_of_memory(after)
    assert where(graph, "auto") == (
        "numpy",
        ("The GPU ran out of memory, so this ran on the CPU.",),
    )


@pytest.mark.parametrize(
    "error",
    [
        MemoryError("std::bad_alloc"),
        RuntimeError("cudaErrorMemoryAllocation: out of memory"),
        RuntimeError("CUDA_ERROR_OUT_OF_MEMORY: out of memory"),
        RuntimeError("CUBLAS_STATUS_ALLOC_FAILED"),
    ],
    ids=["sort", "runtime", "driver", "library"],
)
def test_a_gpu_that_runs_out_of_memory_outside_the_pool(graph, emulated, large, error):
    emulated.asarray = mock.Mock(side_effect=error)
    with pytest.raises(BackendError, match="GPU ran out of memory"):
        where(graph, "cupy")
    assert where(graph, "auto")[1] == ("The GPU ran out of memory, so this ran on the CPU.",)


def test_a_gpu_that_is_too_full_for_the_probe(graph, emulated, large):
    from cupy.cuda.runtime import CUDARuntimeError

    emulated._problems.clear()
    emulated.zeros = mock.Mock(side_effect=CUDARuntimeError(2))
    with pytest.raises(BackendError, match="out of memory"):
        where(graph, "cupy")
    name, (note,) = where(graph, "auto")
    assert name == "numpy" and "too little free memory" in note


def test_a_full_gpu_cannot_take_the_result_for_its_input(graph, emulated):
    resident = graph.on(emulated)
    emulated.run_out_of_memory()
    with pytest.raises(BackendError, match=r"GPU ran out of memory.*NumPy or SciPy"):
        spectral_cut(resident, backend="auto")


def test_auto_passes_over_a_gpu_that_an_earlier_fault_has_broken(graph, emulated, large):
    from cupy.cuda.runtime import CUDARuntimeError

    emulated.free_memory = mock.Mock(side_effect=CUDARuntimeError(700))
    assert where(graph, "auto") == (
        "numpy",
        ("The GPU failed with CUDARuntimeError, so this ran on the CPU.",),
    )


def test_a_gpu_that_fails_after_the_probe(graph, emulated, large):
    def job(moved):
        if moved.home is emulated:
            raise OSError("libcublas.so: cannot open shared object file")
        return session_notes()

    options = {"threads": None, "progress": None}
    with pytest.raises(BackendError, match=r"GPU failed with OSError .libcublas"):
        graph.compute(job, backend="cupy", **options)
    notes = graph.compute(job, backend="auto", **options)
    assert notes == ("The GPU failed with OSError, so this ran on the CPU.",)


def test_a_machine_that_runs_out_of_memory(graph, backend):
    with pytest.raises(BackendError, match="This machine ran out of memory"):
        graph.compute(lambda _: CPU.empty(2**58, float), backend=backend, threads=1, progress=None)


@pytest.mark.parametrize("asked", ["auto", "cupy"])
@pytest.mark.parametrize("kind", [ValueError, MemoryError])
def test_a_callback_that_raises_is_no_failure_of_the_gpu(graph, gpu_backend, large, asked, kind):
    stages = []

    def cancel(stage, _):
        stages.append(stage)
        raise kind("cancelled")

    with pytest.raises(kind, match=r"^cancelled$"):
        spectral_cut(graph, backend=asked, progress=cancel)
    assert len(stages) == 1
