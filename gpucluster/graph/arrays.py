"""From any library's array to NumPy's or CuPy's, without importing that library."""

import array
import collections
import contextlib
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ..backend import CPU, Array, Backend, backend_of, execute
from ..errors import InputError

T = TypeVar("T")

_CUDA_DEVICES = (2, 13)
"""DLPack's numbers for a GPU's memory and for managed memory."""
SEQUENCES = (list, tuple, range, collections.deque, array.array, memoryview)
_PROTOCOLS = ("__array__", "__array_interface__", "__dlpack__", "__cuda_array_interface__")


def on_device(data: Any) -> bool:
    """Whether this is an array on a CUDA GPU."""
    return hasattr(_detached(data), "__cuda_array_interface__") or _exports_cuda(data)


def _exports_cuda(data: Any) -> bool:
    exports = hasattr(data, "__dlpack_device__") and hasattr(data, "shape")
    return exports and data.__dlpack_device__()[0] in _CUDA_DEVICES


def _detached(data: Any) -> Any:
    """A PyTorch tensor without its gradient and in a type that NumPy has, or anything else."""
    if not (hasattr(data, "detach") and hasattr(data, "is_cuda")):
        return data
    data = data.detach() if data.is_cuda else data.detach().cpu()
    return data.float() if data.is_floating_point() and data.element_size() < 4 else data


def is_array(data: Any) -> bool:
    return any(hasattr(type(data), name) or hasattr(data, name) for name in _PROTOCOLS)


def as_array(values: Any, masked: Any = 0) -> Array:
    """Values as CuPy's array if they are on a GPU, and otherwise NumPy's in native byte order.

    Memory is shared where it can be. The masked entries of a masked array become ``masked``.
    """
    values = _detached(values)
    if on_device(values):
        xp, foreign = backend_of(values).xp, not isinstance(getattr(values, "dtype", 0), np.dtype)
        return xp.from_dlpack(values) if foreign and _exports_cuda(values) else xp.asarray(values)
    _refuse_containers(values)
    try:
        if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
            values = np.where(values.mask, masked, values.data)
        elif hasattr(values, "__dlpack__") and not hasattr(values, "__array__"):
            values = np.from_dlpack(values)
        host = np.asarray(values)
    except (ValueError, TypeError, BufferError, RuntimeError) as error:
        raise InputError(f"This is no array of numbers ({error}).") from error
    return host if host.dtype.isnative else host.astype(host.dtype.newbyteorder())


def _refuse_containers(values: Any) -> None:
    """NumPy would take any object that can be indexed for nested lists, and visit each entry."""
    for _ in range(2):
        if isinstance(values, list | tuple) and values:
            values = values[0]
    plain = isinstance(values, (*SEQUENCES, str, bytes)) or is_array(values)
    if not plain and hasattr(values, "__getitem__"):
        raise InputError(f"This is no array of numbers, but {describe_type(values)}.")


def describe_type(data: Any) -> str:
    """'an object of type dict', for a message."""
    return f"an object of type {type(data).__name__}"


def native(values: Any) -> Any:
    """An array that DLPack can export as NumPy's or CuPy's. Anything else stays as it is."""
    exports = hasattr(values, "__dlpack__") and hasattr(values, "shape")
    return as_array(values) if exports and not np.ma.is_masked(values) else values


def device_of(array: Array) -> contextlib.AbstractContextManager[Any]:
    """Makes the GPU that holds an array the current one."""
    backend: Any = backend_of(array)
    return contextlib.nullcontext() if backend is CPU else backend.device_of(array)


def beside(array: Array, job: Callable[[Backend], T]) -> T:
    """Run a job on the device that holds an array, and report a lack of memory as our own error."""
    settings: dict[str, Any] = {"work": 0, "memory": 0, "threads": None, "progress": None}
    return execute(job, beside=array, backend=backend_of(array).name, **settings)
