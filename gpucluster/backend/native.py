"""Compiles kernel bodies with numba, and keeps them in its disk cache.

Kernels are serial and release the GIL; threads come from ``session``. numba's own threading
layers are avoided: OpenMP kills a forked child, and workqueue aborts under concurrent callers.
"""

import contextlib
import functools
import gc
import hashlib
import inspect
import pickle
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock

from ..errors import BackendError
from . import dialect, native_types
from .dialect import helpers_of, is_unrolled, rebind
from .native_types import Raw, keep_loops_plain, lanes_from, read_frame
from .session import logger

OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
NOTICE_AFTER = 1.0
"""Seconds of compiling after which the user is told why the run is slow."""
DAMAGED = (OSError, EOFError, pickle.UnpicklingError)
"""What reading a cache file raises if a crash left it short, or another user owns it."""

# The two loops below are templates, copied for each kernel with these bound.
BODY: Any = None
TYPES: Any = None
LANES, PLAIN = 1, True

_seconds_compiling = 0.0
_dispatchers: list[Any] = []  # they own the machine code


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
    return _compile(body, _with_compiled_helpers(body), signature, signature).entry_point


def compile_kernel(body: Callable[..., Any], lanes: int, kinds: Sequence[Any]) -> int:
    """The address of ``loop(frame, start, end)``. ``lanes`` is 0 unless this is a block kernel."""
    types = numba.types.Tuple(list(map(_numba_type, kinds)))
    # Float64 kernels may also run uncompiled, and must round as Python does.
    fused = any(isinstance(kind, tuple) and kind[0] == np.float32 for kind in kinds)
    names = {"BODY": _compiled_helper(body, fused), "TYPES": types, "LANES": lanes}
    loop = rebind(_over_block if lanes else _over_rows, PLAIN=not is_unrolled(body), **names)
    result = _compile(body, loop, (numba.int64,) * 3, (lanes, types), no_cpython_wrapper=True)
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


def _compile(body: Any, function: Any, signature: Any, variant: Any, **options: bool) -> Any:
    if numba.config.DISABLE_JIT:
        raise BackendError("gpucluster needs numba's compiler. Unset NUMBA_DISABLE_JIT.")
    with global_compiler_lock, _without_collection():
        dispatcher = numba.njit(**OPTIONS, **options)(function)
        # numba names its cache files after the function. It would not notice an edit in another
        # module, and processes that store two variants under one name at once can swap their code.
        key = (_fingerprint(body), variant, dispatcher.targetctx.codegen().magic_tuple())
        function.__qualname__ = f"{body.__name__}_{_digest(repr(key))}"
        with contextlib.suppress(RuntimeError):  # nowhere to write, not even in the user's cache
            dispatcher._cache = _Cache(function)
        started = time.perf_counter()
        dispatcher.compile(signature)
        if dispatcher.stats.cache_misses[signature]:
            _count_compile_time(time.perf_counter() - started)
        _dispatchers.append(dispatcher)
    return dispatcher.overloads[signature]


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
        try:
            return self._load_overload(sig, target_context)
        except DAMAGED:
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(*DAMAGED):  # a full disk must not cost the result
            super().save_overload(sig, data)


def _with_compiled_helpers(function: Callable[..., Any], fused: bool = False) -> Any:
    helpers = {name: _compiled_helper(f, fused) for name, f in helpers_of(function).items()}
    return rebind(function, **helpers)


@functools.cache
def _compiled_helper(function: Callable[..., Any], fused: bool) -> Any:
    """``fused`` lets a product and a sum become one instruction, with one rounding."""
    if function in (dialect.prefetch, dialect.choose, dialect.matching_bytes, dialect.lowest_bit):
        return getattr(native_types, function.__name__)
    options = {"forceinline": True, "no_cpython_wrapper": True, "fastmath": fused and {"contract"}}
    return numba.njit(**OPTIONS, **options)(_with_compiled_helpers(function, fused))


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
