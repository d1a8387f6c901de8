"""array-api-strict on ``device1``, made to count what CuPy would launch and wait for."""

import contextlib
import functools
import inspect
import threading
import time
from collections import Counter
from types import SimpleNamespace

import array_api_strict as strict
import numpy as np
from array_api_strict._array_object import Array
from cupy.cuda.memory import OutOfMemoryError

DEVICE = strict.Device("device1")

NO_LAUNCH = """broadcast_arrays broadcast_shapes broadcast_to can_cast expand_dims finfo flip iinfo
isdtype matrix_transpose moveaxis permute_dims reshape result_type squeeze unstack"""
WAITING = """clip nonzero unique_all unique_counts unique_inverse unique_values __bool__ __float__
__index__ __int__"""
"""``clip`` is here because array-api-compat writes it with mask indexing."""
SUMS = "cumulative_sum matmul mean sum vecdot"
WIDER = {strict.float32: np.float64, strict.float64: np.longdouble}
METHODS = "abs invert neg pos lt le gt ge eq ne getitem setitem bool float index int"
BINARY = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"


class Stopwatch(contextlib.ContextDecorator):
    """Adds up the processor time inside ``with`` or a decorated function. They may be nested."""

    seconds, uses, _depth = 0.0, 0, 0

    def __enter__(self):
        self._depth += 1
        if self._depth == 1:
            self.uses += 1
            self.seconds -= time.thread_time()

    def __exit__(self, *_):
        if self._depth == 1:
            self.seconds += time.thread_time()
        self._depth -= 1


@functools.cache
def _seconds_to_read_the_clock():
    """What one use of a stopwatch adds to the time outside it."""
    watch, started = Stopwatch(), time.thread_time()
    for _ in range(10_000):
        with watch:
            pass
    return (time.thread_time() - started - watch.seconds) / watch.uses


class Meter:
    """What the device has been asked to do, by name, since the last :meth:`reset`."""

    def __init__(self):
        self.reset()

    def reset(self):
        self.kernels = Counter()
        self.operations = Counter()
        """Array API calls. Each is at least one launch; a sort or a scan is several."""
        self.syncs = Counter()
        self.replays = self.replayed = 0
        """Calls of a recorded chain, and the launches that they made."""
        self.longest_loops = Counter()
        """The most loop iterations, nested ones included, that one thread of each kernel made."""
        self.bytes_to_host = 0
        self.on_device = Stopwatch()
        self.allocations_left = float("inf")
        self.on_call = lambda name, args, options: None
        """Is told of each call of the array API."""
        self._started = time.thread_time()

    @property
    def host_seconds(self):
        """This thread's processor time outside the device's kernels and array operations."""
        outside = time.thread_time() - self._started - self.on_device.seconds
        return outside - self.on_device.uses * _seconds_to_read_the_clock()

    @property
    def calls(self):
        """Launches as the host pays for them: a replay is one."""
        return self.launches - self.replayed + self.replays

    @property
    def launches(self):
        return self.kernels.total() + self.operations.total()

    @property
    def waits(self):
        return self.syncs.total()

    def allocate(self):
        self.allocations_left -= 1
        if self.allocations_left < 0:
            raise OutOfMemoryError(512, 0)


METER = Meter()
_inside = threading.local()


def wrap(values: np.ndarray) -> Array:
    """NumPy's memory as a device array."""
    return Array._new(values, device=DEVICE)


def unwrap(array: Array) -> np.ndarray:
    """A device array's memory."""
    if not _on_device(array):
        raise TypeError(f"expected an array on the GPU, not a {type(array).__name__} on the host")
    return array._array


def _on_device(value):
    return isinstance(value, Array) and value.device == DEVICE


def _count(name, args, result):
    keys = args[1:2] if name in ("__getitem__", "__setitem__") else ()
    if keys and isinstance(keys[0], tuple):
        keys = keys[0]
    arrays = [key for key in keys if isinstance(key, Array)]
    masked = name == "__getitem__" and any(key.dtype == strict.bool for key in arrays)
    if name in WAITING.split() or masked or (name == "repeat" and isinstance(args[-1], Array)):
        METER.syncs[name] += 1
    if name == "__setitem__":
        METER.operations[name] += 1
    elif not (
        name in NO_LAUNCH.split()
        or isinstance(result, bool | int | float)
        or (name == "__getitem__" and not arrays)
        or (name in ("asarray", "astype") and _same_memory(args[0], result))
    ):
        METER.allocate()
        METER.operations[name] += not name.startswith("empty")


def _same_memory(source, result):
    return isinstance(source, Array) and source._array is result._array


def _metered(name, function):
    @functools.wraps(function)
    def call(*args, **options):
        if getattr(_inside, "call", False):  # array-api-strict calls itself
            return function(*args, **options)
        _inside.call = True
        try:
            with METER.on_device:
                METER.on_call(name, args, options)
                result = function(*args, **options)
                _count(name, args, result)
        finally:
            _inside.call = False
        return result

    return call


def _poisoned(function):
    def empty(*args, **options):
        array = function(*args, **options)
        values = array._array
        if values.dtype.kind == "b":
            values.flat = np.arange(values.size) % 3 != 1
        else:
            values[...] = np.nan if values.dtype.kind == "f" else np.iinfo(values.dtype).max // 3
        return array

    return empty


def _asarray(values, /, *, dtype=None, device=None, copy=None):
    copy = copy if _on_device(values) else True  # the device never shares the host's memory
    return strict.asarray(values, dtype=dtype, device=DEVICE, copy=copy)


def _broadcast_to(array, /, shape):
    """NumPy gives an axis of length 1 the stride 0, and CuPy does not."""
    return array if array.shape == tuple(shape) else strict.broadcast_to(array, shape)


def _rounded_otherwise(function):
    """CuPy and cuBLAS add floats in another order than NumPy. Here sums are rounded only once."""

    def call(x, *others, **options):
        result = function(x, *others, **options)
        if result.dtype not in WIDER or options.get("dtype") or not _on_device(result):
            return result
        wide = (unwrap(array).astype(WIDER[result.dtype]) for array in (x, *others))
        exact = getattr(np, function.__name__.strip("_"))(*wide, **options)
        return wrap(np.asarray(exact, unwrap(result).dtype))

    return functools.wraps(function)(call)


def _as_cupy_would(name, function):
    if name in SUMS.split():
        function = _rounded_otherwise(function)
    elif name == "asarray":
        function = _asarray
    elif name == "broadcast_to":
        function = _broadcast_to
    elif name in ("arange", "empty", "eye", "full", "linspace", "ones", "zeros"):
        function = functools.partial(function, device=DEVICE)
    return _metered(name, _poisoned(function) if name.startswith("empty") else function)


def _namespace(module):
    members = {name: getattr(module, name) for name in module.__all__}
    functions = {name: f for name, f in members.items() if inspect.isfunction(f)}
    return SimpleNamespace(**members | {n: _as_cupy_would(n, f) for n, f in functions.items()})


def _cuda_array_interface(array):
    if not _on_device(array):
        raise AttributeError("__cuda_array_interface__")
    return array._array.__array_interface__


def _free(array, meter=METER):
    """CuPy's pool takes memory back at once, where NumPy returns its pages to the system."""
    if hasattr(array, "_array") and array._array.nbytes > 100_000:
        with meter.on_device:
            del array._array


xp = _namespace(strict)
xp.linalg = _namespace(strict.linalg)

Array.__cuda_array_interface__ = property(_cuda_array_interface)
Array.__del__ = _free
Array.__matmul__ = _rounded_otherwise(Array.__matmul__)
for _operator in METHODS.split() + [side + op for op in BINARY.split() for side in ("", "r", "i")]:
    _name = f"__{_operator}__"
    setattr(Array, _name, _metered(_name, getattr(Array, _name)))
