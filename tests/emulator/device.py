"""The CuPy backend with everything that touches a real device replaced."""

import contextlib
import functools
import itertools
from unittest import mock

import numpy as np

from gpucluster.backend import Backend, gpu_arrays, selection
from gpucluster.backend.gpu import CUDA_BLOCK, Gpu

from . import arrays, compilers
from .arrays import METER, unwrap, wrap
from .compilers import Outcome

SOURCES: dict[str, str] = {}
"""The CUDA C of every kernel signature that this process has met, with its kernel's name."""


class EmulatedGpu(Gpu):
    xp = gpu_arrays.Namespace(arrays.xp)
    device = arrays.DEVICE
    meter = METER
    memory = 80 * 2**30
    """The free bytes that it reports."""
    strict = True
    """Whether kernels check indices, flush denormals and scramble their threads. Without that they
    run several times faster, for counting."""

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
        METER.bytes_to_host += unwrap(array).nbytes
        with METER.on_device:
            return np.array(unwrap(array), order="C")

    def view(self, array, dtype):
        return wrap(unwrap(array).view(dtype._np_dtype))

    def is_constant(self, vector):
        return super().is_constant(unwrap(vector))

    def chain(self, launches):
        launch_all, calls = Backend.chain(self, launches), itertools.count()

        def replay():
            METER.replays += 1
            if next(calls) >= 2:  # a card gets each launch from Python to load it, and to record it
                METER.replayed += len(launches)
            with METER.on_device:
                launch_all()

        return replay

    def memory_of(self, array):
        with METER.on_device:  # CuPy has the address at hand, and NumPy is slow to give it
            values = unwrap(array)
            return values, values.ctypes.data

    def launcher(self, program):
        return _built(program, self.strict)


@functools.cache
def _built(program, strict):
    SOURCES[program.source] = program.origin
    return functools.partial(_run, program.origin, compilers.build(program, strict))


def _run(origin, launch, blocks, packed, _kept_alive):
    if blocks < 1:
        raise ValueError("CUDA refuses a launch of no blocks")
    with METER.on_device:
        name = origin.rpartition(".")[2]
        METER.kernels[name] += 1
        outcome = Outcome.from_buffer_copy(launch(blocks, CUDA_BLOCK, packed).contents)
        METER.longest_loops[name] = max(METER.longest_loops[name], outcome.longest_loop)
    if outcome.faulty:
        raise IndexError(f"{origin} used index {outcome.index} on an axis of size {outcome.size}")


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
