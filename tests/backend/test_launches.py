"""The CuPy backend's own launches, with CuPy's compiler replaced by a recorder."""

from unittest import mock

import numpy as np
import pytest


def _nothing(i, count, share, flag, key):
    return


def test_a_repeated_launch_gives_the_device_what_cupy_gave_it(monkeypatch):
    cupy = pytest.importorskip("cupy")
    from gpucluster.backend.gpu import Gpu

    compiler = mock.Mock()
    monkeypatch.setattr(cupy._core.core, "compile_with_cache", compiler)
    monkeypatch.setattr(cupy.cuda, "get_device_id", lambda: 0)
    monkeypatch.setattr(Gpu, "device_number", lambda _: 0)
    function = compiler.return_value.get_function.return_value
    for share in (0.5, 0.5, np.float32(0.5), np.float32(0.5)):
        Gpu().bind(_nothing, "row", 300, (7, share, True, np.uint64(2**63)))()
    calls = [repr(call) for call in function.call_args_list]
    assert calls[0] == calls[1] != calls[2] == calls[3]
    assert compiler.call_count == 2
