"""The fixtures that run one test on every backend, and the ``--gpu`` option.

| Fixture | Gives |
|---|---|
| ``backend`` | the string for ``backend=``: NumPy, the emulated GPU, then a real one |
| ``gpu_backend`` | the same without NumPy, for comparing a result with NumPy's |
| ``device`` | the ``Backend`` behind either: ``graph.on(device)``, ``device.asarray(x)`` |
| ``emulated`` | the emulated GPU alone: ``.meter``, ``.memory``, ``.run_out_of_memory()`` |
| ``compiled``, ``uncompiled`` | CPU kernels run that way, whatever their size |
| ``kernel_mode`` | both in turn |
| ``data_dir`` | the folder ``GPUCLUSTER_DATA``, which holds graphs/ and formats/ |
"""

import functools
import importlib.util
import math
import os
import re
import sys
from pathlib import Path
from unittest import mock

import pytest

from gpucluster.backend import CPU, cpu, selection
from tests import emulator
from tests.emulator import audit

GPUS = ["emulated", pytest.param("cupy", marks=pytest.mark.real_gpu)]


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="test a real GPU, and fail without one")


def pytest_configure(config):
    if config.getoption("gpu"):
        if problem := gpu_problem():
            raise pytest.UsageError(f"--gpu needs a GPU. {problem}")
    elif os.environ.get("CI") and sys.platform == "linux" and emulator.missing():
        raise pytest.UsageError(f"CI must emulate the GPU, and lacks {emulator.missing()}.")
    config.pluginmanager.register(audit)
    # Tests that start a process find this checkout, and none inherits a choice of backend.
    path = [str(config.rootpath), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, path))
    os.environ.pop("GPUCLUSTER_BACKEND", None)
    configure_hypothesis()


def configure_hypothesis():
    """Seeded and quick. Without hypothesis its tests skip, and those beside them still run."""
    if importlib.util.find_spec("hypothesis"):
        from hypothesis import HealthCheck, settings

        quick = {"max_examples": 30, "deadline": None, "suppress_health_check": list(HealthCheck)}
        settings.register_profile("quick", derandomize=True, database=None, **quick)
        settings.load_profile("quick")
        return
    absent = mock.MagicMock()
    skip = pytest.mark.skip(reason="needs hypothesis")
    absent.given = absent.settings = absent.example = lambda *_, **__: skip
    for module in ("", ".strategies", ".extra", ".extra.numpy"):
        sys.modules["hypothesis" + module] = absent


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """A GPU machine may have only the required packages: skip the files that import others."""
    report = yield
    lacking = re.search(r"ModuleNotFoundError: (?!.*'(gpucluster|tests)).*", report.longreprtext)
    if lacking and collector.config.getoption("gpu"):
        report.outcome, report.longrepr = "skipped", (str(collector.path), 1, lacking[0])
    return report


def pytest_make_parametrize_id(val, argname):
    """A file's bytes make a poor name, and an archive's differ from one worker to the next."""
    return argname if isinstance(val, bytes) else None


def pytest_collection_modifyitems(config, items):
    """A run is for the real GPU alone, or for whatever this machine has."""
    real = {item for item in items if item.get_closest_marker("real_gpu")}
    if config.getoption("gpu"):
        unwanted = set(items) - real
    else:
        unwanted = real if real and gpu_problem() else set()
    config.hook.pytest_deselected(items=list(unwanted))
    items[:] = [item for item in items if item not in unwanted]


@functools.cache
def gpu_problem():
    try:
        gpu = selection.usable_gpu()
        square = gpu.zeros((2, 2), gpu.xp.float64)
        square @ square  # the test extra brings enough of CUDA to run a kernel, but not cuBLAS
    except Exception as error:
        return str(error)
    return None


@pytest.fixture
def emulated():
    if emulator.missing():
        pytest.skip(f"the emulated GPU needs {', '.join(emulator.missing())}")
    from tests.emulator.device import installed

    with installed() as gpu:
        yield gpu


def _choose(request):
    if request.param == "emulated":
        request.getfixturevalue("emulated")
    return "numpy" if request.param == "numpy" else "cupy"


@pytest.fixture(params=["numpy", *GPUS])
def backend(request):
    return _choose(request)


@pytest.fixture(params=GPUS)
def gpu_backend(request):
    return _choose(request)


def pytest_generate_tests(metafunc):
    """A test that asks for ``device`` alone runs on every backend."""
    names = metafunc.fixturenames
    if "device" in names and not {"backend", "gpu_backend"} & set(names):
        metafunc.parametrize("device", ["numpy", *GPUS], indirect=True)


@pytest.fixture
def device(request):
    if hasattr(request, "param"):
        name = _choose(request)
    else:
        chosen = "gpu_backend" if "gpu_backend" in request.fixturenames else "backend"
        name = request.getfixturevalue(chosen)
    return CPU if name == "numpy" else selection.load_gpu()


@pytest.fixture
def compiled(monkeypatch):
    monkeypatch.setattr(cpu, "TINY", -1)


@pytest.fixture
def uncompiled(monkeypatch):
    """Kernels on float32 are the exception: they never run uncompiled."""
    monkeypatch.setattr(cpu, "TINY", math.inf)
    monkeypatch.setattr(cpu, "UNCOMPILED_SECONDS_IF_CACHED", math.inf)
    monkeypatch.setattr(CPU, "_compiled", {})
    monkeypatch.setattr(CPU, "_met_large", False)
    monkeypatch.setattr(CPU, "_seconds_uncompiled", 0.0)


@pytest.fixture(params=["uncompiled", "compiled"])
def kernel_mode(request):
    request.getfixturevalue(request.param)
    return request.param


@pytest.fixture(scope="session")
def data_dir():
    if not (folder := os.environ.get("GPUCLUSTER_DATA")):
        pytest.skip("needs the public graphs: set GPUCLUSTER_DATA")
    return Path(folder).resolve()
