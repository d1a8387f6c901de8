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
from . import gpu_sparse
from .base import Array, Backend, Csr, Launch
from .cuda import cuda_kernel
from .dialect import Form
from .session import logger

OLDEST_CUPY = "14.1.0"
"""In older ones, a sort that runs out of memory raises nothing and returns a wrong order."""
BLOCK = 128
"""Threads in a CUDA block."""
COMPILED_AFTER = 0.3
"""A launch that takes this many seconds had to compile its kernel."""

_SCALARS = {bool: np.bool_, int: np.int64, float: np.float64}


def _probe(i: int, out: Array) -> None:
    out[i] = i * i


class Gpu(Backend):
    """Runs on CuPy's current device and stream."""

    name = "cupy"
    xp = array_api_compat.cupy
    wants_locality = False
    serial_rows = 64

    def __init__(self) -> None:
        if np.lib.NumpyVersion(cupy.__version__) < OLDEST_CUPY:
            raise BackendError(
                f"The cupy backend needs CuPy {OLDEST_CUPY} or later, not {cupy.__version__}. "
                "Upgrade it, or use --backend numpy on an input that is not CuPy's."
            )
        self._problems: dict[int, str | None] = {}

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
            return f"{type(error).__name__}: {error}"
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
        return self.launcher(body, form, -(-n * width // BLOCK), (n, width, *args))

    def chain(self, launches: Sequence[Launch]) -> Launch:
        return _Replay(launches)

    def launcher(
        self, body: Callable[..., Any], form: Form, blocks: int, args: tuple[Any, ...]
    ) -> Launch:
        """A call that launches a kernel on the current device and stream."""
        values = tuple(x if (kind := _SCALARS.get(type(x))) is None else kind(x) for x in args)
        types = tuple(
            (x.dtype, x.ndim, x._c_contiguous, x._index_32_bits)
            if isinstance(x, cupy.ndarray)
            else x.dtype
            for x in values
        )
        return functools.partial(_kernel(body, form, types, self.device_number()), blocks, values)


@functools.cache
def _kernel(body: Callable[..., Any], form: Form, *_types_and_device: Any) -> "_Kernel":
    return _Kernel(cuda_kernel(body, form))


class _Kernel:
    """A ``cupyx.jit`` kernel for one signature on one device.

    Its own launch infers the types each time, which takes several times as long as a cycle's
    kernels run. So after the first, this calls the function that it compiled, through a private
    name: the reason why the extras hold CuPy to one major version.
    """

    def __init__(self, kernel: Any) -> None:
        self._kernel, self._function = kernel, None

    def __call__(self, blocks: int, args: tuple[Any, ...]) -> None:
        if self._function is not None:
            return self._function((blocks,), (BLOCK,), args, 0, None, False)
        started = time.perf_counter()
        self._kernel((blocks,), (BLOCK,), args)
        ((self._function, _),) = self._kernel._cache.values()
        if time.perf_counter() - started > COMPILED_AFTER:
            _say_compiling()


@functools.cache
def _say_compiling() -> None:
    logger.warning("Compiling for this GPU. This takes a few minutes, on the first run only.")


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
