"""Turns kernel bodies into ``cupyx.jit`` kernels."""

import functools
import inspect
import linecache
import re
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from cupyx import jit
from cupyx.jit._builtin_funcs import AtomicOp

from .dialect import Form, atomic_add, atomic_cas, atomic_max, helpers_of, rebind

# cupyx.jit reads a function's source at its first launch, and frowns on our decorators there.
warnings.filterwarnings("ignore", "Decorator .* may not supported in JIT")

# cupyx.jit's own atomics leave out int64.
_ATOMICS = {
    atomic_add: AtomicOp("Add", ("int32", "int64")),
    atomic_max: AtomicOp("Max", ("int32", "int64")),
    atomic_cas: AtomicOp("CAS", ("int32", "uint64")),
}

_ENTRY = """\
def {name}(n, width, {args}):
    t = np.int64(jit.blockIdx.x) * np.int64(jit.blockDim.x) + np.int64(jit.threadIdx.x)
    if t < n * width:
        BODY({position}, {args})
"""


def cuda_kernel(body: Callable[..., Any], form: Form) -> Any:
    """A kernel of ``(n, width, *args)`` with one thread for each row and column."""
    position = ["t // width", "t % width"] if form == "block" else ["t"]
    count = body.__code__.co_argcount + getattr(body, "n_args", 0) - len(position)
    name = f"run_{body.__name__.strip('_')}"
    source = _ENTRY.format(name=name, args=_arguments(count), position=", ".join(position))
    scope = {"np": np, "jit": jit, "BODY": _device_function(body), "__name__": __name__}
    file = f"<kernel {getattr(body, 'origin', body).__module__}.{body.__name__}>"
    return _jit(_defined(source, file, scope)[name], device=False)


def _arguments(count: int) -> str:
    """What stands for ``*args``, which cupyx.jit lacks."""
    return ", ".join(f"a{k}" for k in range(count))


def _defined(source: str, file: str, scope: dict[str, Any]) -> dict[str, Any]:
    """The scope after running some source, which is kept where cupyx.jit will look for it."""
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    exec(compile(source, file, "exec"), scope)
    return scope


@functools.cache
def _device_function(function: Any) -> Any:
    if function in _ATOMICS:
        return _ATOMICS[function]
    if hasattr(function, "n_args"):
        source = re.sub(r"\*args(: Any)?", _arguments(function.n_args), inspect.getsource(function))
        file, name = f"<template {id(function)}>", function.__code__.co_name
        function = _defined(source, file, dict(function.__globals__))[name]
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
