"""The NumPy backend: kernels run compiled on threads, or as plain Python when they are tiny."""

import functools
import math
import struct
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import cache, cpu_arrays, cpu_sparse
from .base import Array, Backend, Csr, Launch, R, T
from .dialect import CONSTANT, Form, uses_atomics
from .session import THREADED_WORK, concurrently, thread_count

TINY = 5_000
"""Kernels whose arrays are no larger than this may run uncompiled, so a first try is instant."""
UNCOMPILED_SECONDS = 2.5
"""Seconds that a process spends in uncompiled kernels before it compiles them after all."""
UNCOMPILED_SECONDS_IF_CACHED = 0.1
"""Seconds in uncompiled kernels before it loads those whose compiled code is on disk."""
SHARED_WORK = 3_000
"""Array elements that one thread handles in about the time it takes to wait for another."""
SIMD_WIDTHS = (16, 8, 4, 1)


class Cpu(Backend):
    name = "numpy"
    xp = cpu_arrays
    wants_locality = True

    def __init__(self) -> None:
        self._compiled: dict[tuple[Any, ...], Callable[..., Any]] = {}
        self._seconds_uncompiled = 0.0
        self._met_large = False

    def to_host(self, array: Array) -> np.ndarray:
        return array

    def offsets(self, counts: Array, dtype: Any) -> Array:
        offsets = np.empty(counts.shape[0] + 1, dtype)
        offsets[0] = 0
        np.cumsum(counts, dtype=dtype, out=offsets[1:])
        return offsets

    def each(
        self, function: Callable[[T], R], items: Iterable[T], size: float = math.inf
    ) -> list[R]:
        return concurrently(function, items, size)

    def group(self, keys: Array, n_groups: int) -> tuple[Array, Array]:
        return cpu_sparse.group(keys, n_groups)

    def contract(self, matrix: Csr, labels: Array, groups: tuple[Array, Array]) -> Csr:
        return cpu_sparse.contract(matrix, labels, groups)

    def bind(self, body: Callable[..., Any], form: Form, n: int, args: Sequence[Any]) -> Launch:
        lanes = work = 0
        if form == "block":
            lanes = next(lanes for lanes in SIMD_WIDTHS if args[-1].shape[1] % lanes == 0)
        kinds: list[Any] = []
        for arg in args:
            if isinstance(arg, np.ndarray):
                kinds.append((arg.dtype, arg.ndim, _packed_row(arg, lanes)))
                work = arg.size if arg.size > work else work
            elif isinstance(arg, tuple):
                kinds.append((tuple, *((a.dtype, a.ndim, _packed_row(a, 0)) for a in arg)))
                work = max(work, *(array.size for array in arg))
            else:
                kinds.append(type(arg))
        key = (body, lanes, *kinds)
        if (compiled := self._compiled.get(key)) is None:
            if work <= TINY and not self._met_large and self._may_interpret(body, args):
                return functools.partial(self._interpret, body, form, n, args)
            self._met_large |= work > 20 * TINY  # its coarse levels are tiny, but visited often
            compiled = self._compiled[key] = _compile(body, form, lanes, kinds)
        if form == "host":
            return functools.partial(compiled, *args)
        shared = work > SHARED_WORK and not uses_atomics(body)
        parts = min(thread_count(), n, work // SHARED_WORK) if shared else 1
        words = [id(arg) if isinstance(arg, np.ndarray) else arg for arg in args]
        return _Program(compiled(n, parts, len(args), *words), parts + 1, parts, work, args)

    def chain(self, launches: Sequence[Launch]) -> Launch:
        programs = [launch for launch in launches if isinstance(launch, _Program)]
        if not programs or len(programs) < len(launches):
            return super().chain(launches)
        return _Program(
            b"".join(program.code for program in programs),
            sum(program.n_counters for program in programs),
            max(program.threads for program in programs),
            sum(program.work for program in programs),
            programs,
        )

    def _may_interpret(self, body: Callable[..., Any], args: Sequence[Any]) -> bool:
        # NumPy and numba round mixed float32 arithmetic differently, and results must repeat.
        if any(getattr(arg, "dtype", None) == np.float32 for arg in args):
            return False
        spent = self._seconds_uncompiled
        return spent < UNCOMPILED_SECONDS_IF_CACHED or (
            spent < UNCOMPILED_SECONDS and not cache.holds(body)
        )

    def _interpret(self, body: Callable[..., Any], form: Form, n: int, args: Sequence[Any]) -> Any:
        started = time.thread_time()
        result = None
        with np.errstate(all="ignore"):  # hashes wrap around, and compiled code never warns
            if form == "host":
                result = body(*args)
            else:
                column = (slice(None),) if form == "block" else ()
                arrays = [_CopiedRows(arg) if column and np.ndim(arg) == 2 else arg for arg in args]
                for i in range(n):
                    body(i, *column, *arrays)
        self._seconds_uncompiled += time.thread_time() - started
        return result


class _Value(np.ndarray):
    """A row that ``+=`` replaces rather than changes, like a number."""

    __iadd__: Any = np.ndarray.__add__
    __isub__: Any = np.ndarray.__sub__
    __imul__: Any = np.ndarray.__mul__
    __itruediv__: Any = np.ndarray.__truediv__


class _CopiedRows:
    """A block whose rows are read by value, as compiled code reads them."""

    def __init__(self, block: np.ndarray) -> None:
        self._block = block.view(_Value)
        self.shape = block.shape

    def __getitem__(self, index: Any) -> Any:
        return self._block[index].copy()

    def __setitem__(self, index: Any, value: Any) -> None:
        self._block[index] = value


@dataclass(slots=True)
class _Program:
    """Compiled launches, in the form that ``team`` runs."""

    code: bytes
    n_counters: int
    threads: int
    work: int
    arrays: Any
    """Kept alive here, since the code holds only their addresses."""

    def __call__(self) -> None:
        threads = min(self.threads, self.work // THREADED_WORK) or 1
        _team().run(self.code, self.n_counters, threads, self.arrays)


@functools.cache
def _team() -> Any:
    from . import team

    return team


def _compile(body: Callable[..., Any], form: Form, lanes: int, kinds: list[Any]) -> Any:
    """A host loop's machine code, or the function that packs a launch of a kernel."""
    from .native import compile_host_loop, compile_kernel

    if form == "host":
        return compile_host_loop(body, kinds)
    scalars = ["u" if isinstance(kind, tuple) else np.dtype(kind).kind for kind in kinds]
    layout = "".join({"f": "d", "u": "Q", "i": "q", "b": "?7x"}[scalar] for scalar in scalars)
    return functools.partial(struct.Struct(f"=4Q{layout}").pack, compile_kernel(body, lanes, kinds))


def _packed_row(array: np.ndarray, lanes: int) -> int:
    """The row length to compile in, or 0 to leave the strides open.

    They stay open for vectors of floats, so that equal weights need no code of their own. Only
    in block kernels, where the time goes, does that code repay its compilation.
    """
    packed = array.flags.c_contiguous
    if array.ndim == 1:
        if lanes and not packed and array.strides == (0,):
            return CONSTANT
        return int(packed and (lanes > 0 or array.dtype.kind != "f"))
    if lanes > 1 and not packed and array.strides[1] != array.itemsize:
        raise ValueError("a block kernel needs each row of a block to be contiguous")
    return lanes if packed and array.shape[1] == lanes else 0
