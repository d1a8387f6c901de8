"""The CuPy backend."""

import contextlib
import functools
import time
from collections.abc import Callable, Sequence
from typing import Any

import array_api_compat.cupy
import cupy
import numpy as np

from ..errors import BackendError
from . import cache, cuda, cupy_private, gpu_arrays, gpu_sparse
from .base import Array, Backend, Csr, Launch
from .dialect import Form

OLDEST_CUPY = "14.1.0"
"""In older ones, a sort that runs out of memory raises nothing and returns a wrong order."""
CUDA_BLOCK = 128
"""Threads in a CUDA block."""
COMPILED_AFTER = 0.03
"""A first launch that takes this many seconds had to compile its kernel."""
CUDA_13_FROM = 75
"""The oldest compute capability that CUDA 13 compiles for: Turing's."""

_SCALARS = (bool, int, float, np.generic)


def _probe(i: int, out: Array) -> None:
    out[i] = i * i


class Gpu(Backend):
    """Runs on CuPy's current device and stream."""

    name = "cupy"
    xp = gpu_arrays.Namespace(array_api_compat.cupy)
    wants_locality = False

    def __init__(self) -> None:
        if np.lib.NumpyVersion(cupy.__version__) < OLDEST_CUPY:
            raise BackendError(
                f"The cupy backend needs CuPy {OLDEST_CUPY} or later, not {cupy.__version__}. "
                "Upgrade it, or use --backend numpy on an input that is not CuPy's."
            )
        self._problems: dict[int, str | None] = {}

    def has_started(self) -> bool:
        """Whether this process has already paid for CUDA's start."""
        return bool(self._problems) or cupy_private.has_context()

    def problem(self) -> str | None:
        """Why the current device cannot be used, or None once a kernel has run on it."""
        # A missing driver, device or CUDA library each raises an error of its own kind.
        try:
            device = self.device_number()
            if device not in self._problems:
                squares = self.zeros(4, self.xp.int64)
                self.bind(_probe, "row", 4, (squares,))()
                right = self.to_host(squares).tolist() == [0, 1, 4, 9]
                self._problems[device] = None if right else "a probe kernel gave a wrong answer"
        except Exception as error:
            return _too_old_a_card() or f"{type(error).__name__}: {error}"
        return self._problems[device]

    def device_number(self) -> int:
        return cupy.cuda.Device().id

    def description(self) -> str:
        """The card's name."""
        return cupy.cuda.runtime.getDeviceProperties(self.device_number())["name"].decode()

    def device_of(self, array: Array) -> contextlib.AbstractContextManager[Any]:
        """Makes a CuPy array's device the current one."""
        return array.device if isinstance(array, cupy.ndarray) else contextlib.nullcontext()

    def free_memory(self) -> int:
        return cupy.cuda.Device().mem_info[0] + cupy.get_default_memory_pool().free_bytes()

    def release_memory(self) -> None:
        cupy.get_default_memory_pool().free_all_blocks()

    def to_host(self, array: Array) -> np.ndarray:
        return cupy.asnumpy(array)

    def sparse_matrix(self, matrix: Any) -> Any:
        import cupyx.scipy.sparse

        return cupyx.scipy.sparse.csr_matrix(matrix)

    def group(self, keys: Array, n_groups: int) -> tuple[Array, Array]:
        return gpu_sparse.group(self, keys, n_groups)

    def contract(self, matrix: Csr, labels: Array, groups: tuple[Array, Array]) -> Csr:
        return gpu_sparse.contract(self, matrix, labels, groups)

    def bind(self, body: Callable[..., Any], form: Form, n: int, args: Sequence[Any]) -> Launch:
        width = args[-1].shape[1] if form == "block" else 1
        kinds, words = [], [n * width, width]
        for arg in args:
            if isinstance(arg, _SCALARS):
                kinds.append((np.dtype(type(arg)), 0))
                words.append(arg)
            else:
                array, address = self.memory_of(arg)
                kinds.append((array.dtype, array.ndim))
                words += (address, *array.shape, *array.strides)
        program = _program(body, form, tuple(kinds))
        blocks = -(-n * width // CUDA_BLOCK)
        return functools.partial(self.launcher(program), blocks, program.layout.pack(*words), args)

    def chain(self, launches: Sequence[Launch]) -> Launch:
        return _Replay(launches)

    def memory_of(self, array: Array) -> tuple[Any, int]:
        """What has the array's NumPy dtype, shape and strides, and its first element's address."""
        if not isinstance(array, cupy.ndarray):
            raise TypeError(f"expected an array on the GPU, not a {type(array).__name__}")
        return array, array.data.ptr

    def launcher(self, program: cuda.Program) -> Callable[[int, bytes, Any], None]:
        """``launch(blocks, packed arguments, what they point to)``, on the current stream."""
        return _kernel(program)


def _too_old_a_card() -> str | None:
    """The driver of such a card still reports CUDA 13, so the wrong CuPy is easily installed."""
    with contextlib.suppress(RuntimeError):
        capability = int(cupy.cuda.Device().compute_capability)
        if capability < CUDA_13_FROM and cupy.cuda.runtime.runtimeGetVersion() >= 13_000:
            return (
                f"CUDA 13 has dropped cards of compute capability {capability / 10}, so "
                "install 'cupy-cuda12x[ctk]' in place of cupy-cuda13x"
            )
    return None


class _Kernel:
    """A program as CuPy's RawKernel, which NVRTC compiles at its first launch on each device."""

    def __init__(self, program: cuda.Program) -> None:
        source = cuda.PRELUDE + program.source
        self._kernel = cupy.RawKernel(source, program.entry, options=cuda.OPTIONS)
        self._record = np.dtype([("bytes", np.uint8, (program.layout.size,))])
        self._loaded = False

    def __call__(self, blocks: int, packed: bytes, _kept_alive: Any) -> None:
        started = time.perf_counter()
        # CuPy passes a NumPy array of one record by value, as a struct.
        self._kernel((blocks,), (CUDA_BLOCK,), (np.frombuffer(packed, self._record),))
        if not self._loaded and (seconds := time.perf_counter() - started) > COMPILED_AFTER:
            cache.count_compile_time(seconds)
        self._loaded = True


_program, _kernel = functools.cache(cuda.program), functools.cache(_Kernel)


class _Replay:
    """Launches as a CUDA graph, which starts a kernel in a tenth of the time that Python needs.

    The first call launches them one by one, since older drivers load no kernel during a capture.
    """

    def __init__(self, launches: Sequence[Launch]) -> None:
        self._launches = launches  # they keep alive the arrays whose addresses the graph holds
        self._loaded = False

    def _launch_each(self) -> None:
        for launch in self._launches:
            launch()

    @functools.cached_property
    def _graph(self) -> Any:
        with cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            try:
                self._launch_each()
            finally:
                graph = stream.end_capture()
        return graph

    def __call__(self) -> None:
        if self._loaded:
            self._graph.launch()
        else:
            self._launch_each()
            self._loaded = True
