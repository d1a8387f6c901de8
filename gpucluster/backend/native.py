"""Compiles kernel bodies with numba, or loads them from the cache.

Kernels are serial and release the GIL; threads come from ``session``. numba's own threading
layers are avoided: OpenMP kills a forked child, and workqueue aborts under concurrent callers.
"""

import contextlib
import functools
import gc
import inspect
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numba
import numpy as np

from ..errors import BackendError
from . import cache, dialect, native_types, numba_private
from .dialect import helpers_of, is_unrolled, rebind
from .native_types import Raw, keep_loops_plain, lanes_from, read_frame
from .numba_private import MachineCode, global_compiler_lock, jit

CODE = inspect.currentframe().f_code  # type: ignore[union-attr]
"""This module as it was imported, for the cache's key."""

# The two loops below are templates, copied for each kernel with these bound.
BODY: Any = None
TYPES: Any = None
LANES, PLAIN = 1, True

_in_use: list[MachineCode] = []


def _over_rows(frame: int, start: int, end: int) -> None:
    keep_loops_plain(PLAIN)
    args = read_frame(frame, TYPES)
    for i in range(start, end):
        BODY(i, *args)


def _over_block(frame: int, start: int, end: int) -> None:
    keep_loops_plain(PLAIN)
    args = read_frame(frame, TYPES)
    for i in range(start, end):
        first = 0
        while first < args[-1].shape[1]:
            BODY(i, lanes_from(first, LANES), *args)
            first += LANES


def compile_host_loop(body: Callable[..., Any], kinds: Sequence[Any]) -> Callable[..., Any]:
    """Machine code for a function. Each argument's kind is (dtype, ndim, row) or a type."""
    signature = tuple(map(_numba_type, kinds))

    def build() -> Any:
        return _with_compiled_helpers(body)

    return _machine_code(body, build, signature, repr(signature), from_python=True).function


def compile_kernel(body: Callable[..., Any], lanes: int, kinds: Sequence[Any]) -> int:
    """The address of ``loop(frame, start, end)``. ``lanes`` is 0 unless this is a block kernel."""
    types, plain = numba.types.Tuple(list(map(_numba_type, kinds))), not is_unrolled(body)

    def build() -> Any:
        names = {"BODY": _compiled_helper(body), "TYPES": types, "LANES": lanes, "PLAIN": plain}
        return rebind(_over_block if lanes else _over_rows, **names)

    variant = repr((lanes, plain, types))
    return _machine_code(body, build, (numba.int64,) * 3, variant, from_python=False).address


def _machine_code(
    body: Any, build: Callable[[], Any], signature: Any, variant: str, *, from_python: bool
) -> MachineCode:
    """The cache's entry for this variant of a body, or else ``build()`` compiled and stored."""
    if numba.config.DISABLE_JIT:
        raise BackendError("gpucluster needs numba's compiler. Unset NUMBA_DISABLE_JIT.")
    with global_compiler_lock, _without_collection():
        name = cache.entry_name(body, variant, _compiler())
        if stored := cache.load(name):
            code = MachineCode.from_bytes(stored)
        else:
            started, function = time.perf_counter(), build()
            function.__qualname__ = name  # its symbol, which no other entry may share
            code = MachineCode.compile(jit(function, from_python=from_python), signature)
            if data := code.to_bytes():
                cache.store(name, data)
            cache.count_compile_time(time.perf_counter() - started)
        _in_use.append(code)
    return code


@functools.cache
def _compiler() -> str:
    """A hash of all that machine code depends on, beside its own source."""
    modules = CODE, native_types.CODE, numba_private.CODE
    return cache.digest(*modules, dialect.CONSTANT, *numba_private.toolchain())


@contextlib.contextmanager
def _without_collection() -> Iterator[None]:
    """numba makes so many small objects that collecting would take an eighth of its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _numba_type(kind: Any) -> Any:
    if isinstance(kind, tuple) and kind[0] is tuple:
        return numba.types.Tuple(list(map(_numba_type, kind[1:])))
    if isinstance(kind, tuple):
        return Raw(numba.from_dtype(kind[0]), *kind[1:])
    return numba.from_dtype(np.dtype(kind))


def _with_compiled_helpers(function: Callable[..., Any]) -> Any:
    return rebind(function, **{n: _compiled_helper(f) for n, f in helpers_of(function).items()})


def _compiled_helper(function: Callable[..., Any]) -> Any:
    if function in (dialect.prefetch, dialect.choose, dialect.matching_bytes, dialect.lowest_bit):
        return getattr(native_types, function.__name__)
    return _inlined(function, cache.fingerprint(function))


@functools.cache
def _inlined(function: Callable[..., Any], _fingerprint: str) -> Any:
    """Constants are compiled in, so a helper whose constants have changed is another helper."""
    return jit(_with_compiled_helpers(function), from_python=False, inline=True)
