"""The CuPy backend with everything that touches a real device replaced."""

import contextlib
import functools
from unittest import mock

import numpy as np

from gpucluster.backend import Backend, selection
from gpucluster.backend.cuda import cuda_kernel
from gpucluster.backend.gpu import BLOCK, Gpu

from . import arrays, compilers
from .arrays import METER, unwrap, wrap

SOURCES: dict[str, str] = {}
"""The CUDA C of every kernel signature that this process has met, with its kernel's name."""


class EmulatedGpu(Gpu):
    xp = arrays.xp
    device = arrays.DEVICE
    meter = METER
    memory = 80 * 2**30
    """The free bytes that it reports."""

    def run_out_of_memory(self, after=0):
        """Raise the error of CuPy's pool from every allocation but the next ``after``."""
        METER.allocations_left = after

    def device_number(self):
        return 0

    def description(self):
        return "emulated GPU"

    def device_of(self, array):
        return contextlib.nullcontext()

    def free_memory(self):
        return self.memory

    def release_memory(self):
        pass

    def to_host(self, array):
        METER.syncs["to_host"] += 1
        return np.array(unwrap(array), order="C")

    def view(self, array, dtype):
        return wrap(unwrap(array).view(dtype._np_dtype))

    def is_constant(self, vector):
        return super().is_constant(unwrap(vector))

    def chain(self, launches):
        launch_all = Backend.chain(self, launches)

        def replay():
            METER.replays += 1
            METER.replayed += len(launches)
            launch_all()

        return replay

    def launcher(self, body, form, blocks, args):
        if blocks < 1:
            raise ValueError("CUDA refuses a launch of no blocks")
        values = [x if np.isscalar(x) else unwrap(x) for x in args]
        types = tuple(map(compilers.type_of, values))
        name, launch = _built(body, form, types)
        return functools.partial(_run, name, launch, blocks, compilers.pack(values, types), values)


def _run(name, launch, blocks, packed, _kept_alive):
    METER.kernels[name.rpartition(".")[2]] += 1
    if fault := launch(blocks, BLOCK, packed):
        raise IndexError(f"{name} used index {fault[0]} on an axis of size {fault[1]}")


@functools.cache
def _built(body, form, types):
    kernel = cuda_kernel(body, form)
    origin = getattr(body, "origin", body)
    name = f"{origin.__module__}.{origin.__name__}"
    built = compilers.build(kernel, types)
    SOURCES[built.source] = name
    return name, built.launch


@contextlib.contextmanager
def installed():
    """Inside, ``backend="cupy"`` means a fresh emulated GPU."""
    gpu = EmulatedGpu()
    with mock.patch.object(selection, "load_gpu", lambda: gpu):
        selection.usable_gpu()
        METER.reset()
        try:
            yield gpu
        finally:
            METER.reset()
