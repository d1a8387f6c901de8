"""The real CuPy and NVRTC, on stand-ins for the CUDA calls beneath them. No kernel runs.

CuPy's compiled modules find those calls in a table when they are imported, so this must be imported
first, in a process of its own. "Device" memory is the host's. End with ``os._exit``, because CuPy
frees its memory after Python has freed the stand-ins.
"""

import ctypes
from ctypes import c_int, c_ssize_t, c_uint, c_void_p, py_object

import numpy as np
from cupy_backends.cuda.api import driver, runtime

LAUNCHES = []
"""Of each launch: the blocks, the threads in a block, and the first parameter's leading bytes."""
parameter_size = 0
"""How many bytes of it to keep."""

_kept_alive = []
_name_of = ctypes.PYFUNCTYPE(c_void_p, py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule = ctypes.PYFUNCTYPE(py_object, *[c_void_p] * 3)(("PyCapsule_New", ctypes.pythonapi))


def _replace(module, name, function, result=py_object, *leading_arguments):
    old = module.__pyx_capi__[name]
    callback = ctypes.PYFUNCTYPE(result, *leading_arguments)(function)
    _kept_alive.extend([callback, old])
    module.__pyx_capi__[name] = _capsule(ctypes.cast(callback, c_void_p), _name_of(old), None)
    setattr(module, name, function)


def _malloc(size):
    _kept_alive.append(memory := np.zeros(size + 512, np.uint8))
    return -(-memory.ctypes.data // 512) * 512


def _launch(_function, blocks, _y, _z, threads, _ty, _tz, _shared, _stream, parameters):
    first = c_void_p.from_address(parameters).value
    LAUNCHES.append((blocks, threads, ctypes.string_at(first, parameter_size)))


_AN_H100 = {75: 9, 76: 0}  # the attributes that hold its compute capability
_replace(runtime, "deviceGetAttribute", lambda a, _: _AN_H100.get(a, 1), c_int, c_int, c_int)
for _name, _value in {"getDevice": 0, "getDeviceCount": 1, "runtimeGetVersion": 13_000}.items():
    _replace(runtime, _name, lambda value=_value: value, c_int)
for _name in ("_ensure_context", "setDevice", "free", "memset", "memsetAsync"):
    _replace(runtime, _name, lambda *_: None)
_replace(runtime, "malloc", _malloc, c_ssize_t, c_ssize_t)
_replace(driver, "moduleLoadData", lambda: 1, c_ssize_t)
_replace(driver, "moduleGetFunction", lambda: 1, c_ssize_t)
_replace(driver, "moduleUnload", lambda: None)
_replace(driver, "launchKernel", _launch, py_object, c_ssize_t, *[c_uint] * 7, c_ssize_t, c_ssize_t)
