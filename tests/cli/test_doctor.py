"""The doctor reports what it finds, and fails when a backend does."""

import functools
import json
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from gpucluster import BackendError
from gpucluster.backend import cache, selection
from gpucluster.cli import app, doctor, warm_up


def consult():
    result = CliRunner().invoke(app, ["doctor", "--json"], catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout)


@pytest.fixture
def no_gpu(monkeypatch):
    def load_gpu():
        raise BackendError("CuPy is missing.")

    monkeypatch.setattr(selection, "load_gpu", load_gpu)


def test_a_working_gpu_passes(gpu_backend):
    code, found = consult()
    assert (code, found["checks"]) == (0, {"numpy": "passed", "cupy": "passed"})
    assert found["healthy"] and found["gpu"] and found["gpu_free_bytes"] > 0


def test_the_trial_graph_uses_the_multigrid(emulated):
    doctor.spectral_cut(doctor.trial_graph()[0], refine=False, backend="cupy")
    assert emulated.meter.replays > 0


def test_compile_runs_every_job_on_each_kind_of_graph(no_gpu, monkeypatch):
    monkeypatch.setattr(doctor, "warm_up", functools.partial(doctor.warm_up, n=1000))
    monkeypatch.setattr(warm_up, "CLUSTER_COUNTS", (3,))
    monkeypatch.setattr(cache, "_seconds_compiling", 0.0)
    result = CliRunner().invoke(app, ["doctor", "--compile", "--json"])
    assert json.loads(result.stdout)["checks"] == {"numpy": "passed", "numpy jobs": "passed"}
    assert "Compiling code" not in result.stderr


def test_compile_refuses_where_nothing_could_be_kept(no_gpu, monkeypatch):
    monkeypatch.setattr(cache, "can_store", lambda: False)
    result = CliRunner().invoke(app, ["doctor", "--compile"])
    assert result.exit_code == 4 and "NUMBA_CACHE_DIR" in result.stderr


def test_no_gpu_is_reported_and_is_no_failure(no_gpu):
    result = CliRunner().invoke(app, ["doctor"])
    assert result.exit_code == 0
    assert "none usable. CuPy is missing." in result.stdout
    assert "numpy check       passed" in result.stdout


@pytest.mark.parametrize("default", ["cupy", "cuda"])
def test_a_default_that_cannot_work_is_a_failure(no_gpu, monkeypatch, default):
    monkeypatch.setenv("GPUCLUSTER_BACKEND", default)
    code, found = consult()
    assert code == 4 and default in found["checks"]["default"]


@pytest.mark.parametrize(
    ("spoil", "finding"),
    [
        (lambda cut: SimpleNamespace(mask=~cut.mask, gap=cut.gap, weight=3), "a wrong cut"),
        (lambda cut: SimpleNamespace(mask=cut.mask, gap=1.01 * cut.gap), "where the CPU found"),
        (lambda cut: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_faulty_gpu_fails(emulated, monkeypatch, spoil, finding):
    cut = doctor.spectral_cut(doctor.trial_graph()[0], backend="numpy")
    answers = {"numpy": lambda: cut, "cupy": lambda: spoil(cut)}
    monkeypatch.setattr(doctor, "spectral_cut", lambda graph, backend: answers[backend]())
    code, found = consult()
    assert (code, found["healthy"], found["checks"]["numpy"]) == (4, False, "passed")
    assert finding in found["checks"]["cupy"]
