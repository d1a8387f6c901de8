"""Holds BLAS to one thread during a call.

Its threads would compete with ours, and its sums would depend on how many it has. Some libraries
have one limit for the process, which the first call sets and the last restores. Others have one
for each thread, which each thread sets and restores for itself.
"""

import ctypes
import functools
import os
import sys
import threading
from typing import Any, NamedTuple

OPENMP_OPENBLAS = ("openblas", "openmp")
ACCELERATE = "/System/Library/Frameworks/Accelerate.framework/Accelerate"


class _Accelerate:
    """Apple's BLAS, which threadpoolctl does not see. Its mode 1 is serial, and 0 is threaded."""

    def __init__(self, library: Any) -> None:
        self.get_num_threads = library.BLASGetThreading
        self.set_num_threads = library.BLASSetThreading


class _Libraries(NamedTuple):
    controller: Any
    process_wide: list[Any]
    per_thread: list[Any]


@functools.cache
def _loaded() -> _Libraries:
    from threadpoolctl import ThreadpoolController

    found = _Libraries(ThreadpoolController().select(user_api="blas"), [], [])
    for library in found.controller.lib_controllers:
        layer = getattr(library, "threading_layer", None)
        local = library.internal_api == "mkl" or (library.internal_api, layer) == OPENMP_OPENBLAS
        (found.per_thread if local else found.process_wide).append(library)
    # The switch came with macOS 15.
    if sys.platform == "darwin" and hasattr(apple := ctypes.CDLL(ACCELERATE), "BLASSetThreading"):
        found.per_thread.append(_Accelerate(apple))
    return found


def _limit(libraries: list[Any]) -> list[tuple[Any, int]]:
    """Set each library to one thread, and return what :func:`_set` needs to undo that."""
    before = [(library, library.get_num_threads()) for library in libraries]
    _set([(library, 1) for library in libraries])
    return before


def _set(counts: list[tuple[Any, int]]) -> None:
    for library, count in counts:
        library.set_num_threads(count)


def _let_go() -> None:
    """From 3.8, threadpoolctl lets only the thread that set OpenBLAS's limit change it again.

    That lasts until the thread leaves a ``with`` block, so this leaves one that changes nothing.
    """
    with _loaded().controller.limit(limits=None):
        pass


class _Undo(threading.local):
    def __init__(self) -> None:
        self.stack: list[list[tuple[Any, int]]] = []


class SerialBlas:
    """A context that may be nested, and entered by several threads at once."""

    def __init__(self) -> None:
        self._own = _Undo()
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._open = 0
        self._shared: list[tuple[Any, int]] = []

    def __enter__(self) -> None:
        with self._lock:
            if self._open == 0:
                self._shared = _limit(_loaded().process_wide)
                _let_go()
            self._open += 1
        self._own.stack.append(_limit(_loaded().per_thread))

    def __exit__(self, *_: object) -> None:
        _set(self._own.stack.pop())
        with self._lock:
            self._open -= 1
            if self._open == 0:
                _set(self._shared[::-1])
                _let_go()

    def look_again(self) -> None:
        """Also hold the libraries that were loaded since the first call."""
        with self, self._lock:
            _loaded.cache_clear()
            self._shared += _limit(_loaded().process_wide)
            _let_go()


serial_blas = SerialBlas()


@functools.cache
def scipy_lapack() -> Any:
    """SciPy's LAPACK, which is slow to import and brings a BLAS of its own."""
    from scipy.linalg import lapack

    serial_blas.look_again()
    return lapack


if hasattr(os, "register_at_fork"):  # a child inherits none of its parent's threads
    os.register_at_fork(after_in_child=serial_blas.reset)
