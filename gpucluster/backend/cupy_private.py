"""All that is imported from inside CuPy, and the reason that pyproject.toml caps its version.

``cupyx.jit`` has no public way to translate a function without also compiling and launching it.
"""

import contextlib
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from cupy_backends.cuda.api import driver
from cupyx.jit import _compile, _cuda_types
from cupyx.jit._builtin_funcs import AtomicOp
from cupyx.jit._interface import _JitRawKernel
from cupyx.jit._internal_types import BuiltinFunc, Data

# cupyx.jit's own atomics leave out int64.
ATOMIC_ADD = AtomicOp("Add", ("int32", "int64"))
ATOMIC_MAX = AtomicOp("Max", ("int32", "int64"))
ATOMIC_CAS = AtomicOp("CAS", ("int32", "uint64"))


class _RoundedLike(BuiltinFunc):
    def call(self, env: Any, model: Any, value: Any) -> Any:
        return Data(f"(({model.ctype})({Data.init(value, env).code}))", model.ctype)


ROUNDED_LIKE = _RoundedLike()
"""``ROUNDED_LIKE(model, value)`` casts the value to the model's type. The model is not computed."""


class Translation(NamedTuple):
    name: str
    code: str
    types: list[str]
    """The C++ type of each parameter."""


def callable_on_device(function: Callable[..., Any]) -> Any:
    """What a translated function must call in place of this one."""
    return _JitRawKernel(function, "numpy", True)


def translate(function: Callable[..., Any], kinds: Sequence[tuple[np.dtype, int]]) -> Translation:
    """A ``__device__`` function for arguments of these dtypes and numbers of dimensions."""
    types = [
        _cuda_types.CArray(dtype, ndim, False, False) if ndim else _cuda_types.Scalar(dtype)
        for dtype, ndim in kinds
    ]
    result = _compile.transpile(function, ["__device__"], "numpy", types, None)
    code = re.sub(r"^#include .*$", "", result.code, flags=re.MULTILINE)
    return Translation(result.func_name, code, list(map(str, types)))


def has_context() -> bool:
    """Whether this thread has used CUDA, through any library. Asking does not start it."""
    with contextlib.suppress(RuntimeError):
        return bool(driver.ctxGetCurrent())
    return False
