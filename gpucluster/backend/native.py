"""Compiles kernel bodies with numba, and keeps them in its disk cache.

Kernels are serial and release the GIL; threads come from ``session``. numba's own threading
layers are avoided: OpenMP kills a forked child, and workqueue aborts under concurrent callers.
"""

import contextlib
import functools
import hashlib
import inspect
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock

from . import dialect, native_types
from .dialect import Form, helpers_of, rebind
from .native_types import Raw, fetch_add, keep_loops_plain, lanes_from
from .session import logger

OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
NOTICE_AFTER = 1.0
"""Seconds of compiling after which the user is told why the run is slow."""

BODY: Any = None  # the two loops below are templates, copied for each kernel with these bound
LANES = 1

_seconds_compiling = 0.0


def _over_rows(next_row: Any, n: int, chunk: int, args: Any) -> None:
    keep_loops_plain()
    start = fetch_add(next_row, chunk)
    while start < n:
        for i in range(start, start + chunk if start + chunk < n else n):
            BODY(i, *args)
        start = fetch_add(next_row, chunk)


def _over_block(next_row: Any, n: int, chunk: int, args: Any) -> None:
    keep_loops_plain()
    start = fetch_add(next_row, chunk)
    while start < n:
        for i in range(start, start + chunk if start + chunk < n else n):
            first = 0
            while first < args[-1].shape[1]:
                BODY(i, lanes_from(first, LANES), *args)
                first += LANES
        start = fetch_add(next_row, chunk)


def compile_body(
    body: Callable[..., Any], form: Form, lanes: int, kinds: Sequence[Any]
) -> Callable[..., Any]:
    """Machine code for a body whose arguments are of these kinds: (dtype, ndim, row) or a type."""
    signature = tuple(_numba_type(kind) for kind in kinds)
    if form != "host":
        signature = (Raw(numba.int64, 1), *[numba.int64] * 2, numba.types.Tuple(signature))
    with global_compiler_lock:
        dispatcher = _dispatcher(body, form, lanes, signature)
        started = time.perf_counter()
        compiled = dispatcher.compile(signature)
        if dispatcher.stats.cache_misses[signature]:
            _count_compile_time(time.perf_counter() - started)
    return compiled


def _count_compile_time(seconds: float) -> None:
    global _seconds_compiling
    if _seconds_compiling < NOTICE_AFTER <= _seconds_compiling + seconds:
        logger.warning("Compiling for this machine. This takes up to 20 s, on the first run only.")
    _seconds_compiling += seconds


def _numba_type(kind: Any) -> Any:
    if isinstance(kind, tuple):
        return Raw(numba.from_dtype(kind[0]), *kind[1:])
    return numba.from_dtype(np.dtype(kind))


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import all that it can compile, which takes longer than loading every
        # kernel. Ours need none of it, not even its runtime, and a compilation imports it anyway.
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk must not cost the result
            super().save_overload(sig, data)


@functools.cache
def _dispatcher(body: Callable[..., Any], form: Form, lanes: int, signature: Any) -> Any:
    if form == "host":
        function = _with_compiled_helpers(body)
    else:
        template = _over_block if form == "block" else _over_rows
        function = rebind(template, BODY=_compiled_helper(body), LANES=lanes)
    dispatcher = numba.njit(**OPTIONS)(function)
    # numba names its cache files after the function. It would not notice an edit in another
    # module, and processes that store two variants under one name at once can swap their code.
    variant = (_fingerprint(body), lanes, signature, dispatcher.targetctx.codegen().magic_tuple())
    function.__qualname__ = f"{body.__name__}_{_digest(repr(variant))}"
    with contextlib.suppress(RuntimeError):  # nowhere to write, not even the user's cache folder
        dispatcher._cache = _Cache(function)
    return dispatcher


def _with_compiled_helpers(function: Callable[..., Any]) -> Any:
    helpers = {name: _compiled_helper(f) for name, f in helpers_of(function).items()}
    return rebind(function, **helpers)


@functools.cache
def _compiled_helper(function: Callable[..., Any]) -> Any:
    if function is dialect.prefetch:
        return native_types.prefetch
    compile_inline = numba.njit(**OPTIONS, forceinline=True, no_cpython_wrapper=True)
    return compile_inline(_with_compiled_helpers(function))


def _fingerprint(function: Any) -> str:
    """A hash of all that a function's machine code depends on."""
    names = function.__code__.co_names
    constants = [
        v for name in names if isinstance(v := function.__globals__.get(name), int | float)
    ]
    parts = [
        *map(_source, (function.__module__, __name__, native_types.__name__)),
        *map(_fingerprint, helpers_of(function).values()),
        repr(constants),
    ]
    return _digest("".join(parts))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@functools.cache
def _source(module: str) -> str:
    return inspect.getsource(sys.modules[module])
