"""Turns kernel bodies into ``cupyx.jit`` kernels."""

import functools
import linecache
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from cupyx import jit

from .dialect import Form, helpers_of, rebind

# cupyx.jit reads a function's source at its first launch, and frowns on our decorators there.
warnings.filterwarnings("ignore", "Decorator .* may not supported in JIT")

_ENTRY = """\
def {name}(n, width, {args}):
    t = np.int64(jit.blockIdx.x) * np.int64(jit.blockDim.x) + np.int64(jit.threadIdx.x)
    if t < n * width:
        BODY({position}, {args})
"""


def cuda_kernel(body: Callable[..., Any], form: Form) -> Any:
    """A kernel of ``(n, width, *args)`` with one thread for each row and column."""
    position = ["t // width", "t % width"] if form == "block" else ["t"]
    args = ", ".join(f"a{k}" for k in range(body.__code__.co_argcount - len(position)))
    name = f"run_{body.__name__.strip('_')}"
    # cupyx.jit has no *args, so the entry point is written out, where inspect can find it.
    source = _ENTRY.format(name=name, args=args, position=", ".join(position))
    file = f"<kernel {body.__module__}.{body.__name__}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    scope = {"np": np, "jit": jit, "BODY": _device_function(body), "__name__": __name__}
    exec(compile(source, file, "exec"), scope)
    return _jit(scope[name], device=False)


@functools.cache
def _device_function(function: Callable[..., Any]) -> Any:
    helpers = {name: _device_function(f) for name, f in helpers_of(function).items()}
    extremes = {"min": _jit(_min, device=True), "max": _jit(_max, device=True)}
    return _jit(rebind(function, **helpers, **extremes), device=True)


# A shape is a C "long" even after a cast to int64, and CUDA has no min of that and a "long long".
# Adding False turns the one into the other, and changes no other type.
def _min(x: Any, y: Any) -> Any:
    return min(x + False, y + False)


def _max(x: Any, y: Any) -> Any:
    return max(x + False, y + False)


def _jit(function: Any, *, device: bool) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # "cupyx.jit.rawkernel is experimental"
        return jit.rawkernel(mode="numpy", device=device)(function)
