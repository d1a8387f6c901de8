"""The settings of one public call: its threads, its progress callback and its notes."""

import contextvars
import functools
import logging
import math
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, TypeAlias, TypeVar

from ..errors import InputError
from . import machine
from .blas import serial_blas

T = TypeVar("T")
R = TypeVar("R")

Progress: TypeAlias = Callable[[str, float | None], object]
"""Called with a stage's name and the share of it that is done, or None if that is unknown."""

logger = logging.getLogger("gpucluster")

MAX_THREADS = 256
THREADED_WORK = 100_000
"""Array elements that a compiled loop handles in about the time it takes to wake a thread."""
THREADED_SIZE = 50_000
"""On smaller arrays the time goes to Python, which threads would only queue for."""


@dataclass(frozen=True)
class _Session:
    threads: int | None = None
    progress: Progress | None = None
    notes: list[str] = field(default_factory=list)


class _Stopped(BaseException):
    """Carries a progress callback's error past the handlers that would blame a file or the GPU."""

    def __init__(self, error: Exception) -> None:
        self.error = error


_current: contextvars.ContextVar[_Session | None] = contextvars.ContextVar("session", default=None)


def session(threads: int | None = None, progress: Progress | None = None) -> "_Scope":
    """Apply these settings to everything inside. None keeps those of an enclosing session."""
    if threads is not None and (not isinstance(threads, Integral) or threads < 1):
        raise InputError(f"threads must be a whole number of at least 1, not {threads!r}.")
    if progress is not None and not callable(progress):
        raise InputError("progress must be a function of (stage, share done), or None.")
    outer = _current.get() or _Session()
    threads = min(int(threads), MAX_THREADS) if threads else thread_count()
    return _Scope(_Session(threads, progress or outer.progress, outer.notes), not outer.progress)


@dataclass
class _Scope:
    """Not a generator, which could not raise a callback's StopIteration."""

    settings: _Session
    unwraps: bool

    def __enter__(self) -> None:
        serial_blas.__enter__()
        self._token = _current.set(self.settings)

    def __exit__(self, _kind: object, raised: BaseException | None, _trace: object) -> None:
        _current.reset(self._token)
        serial_blas.__exit__()
        if isinstance(raised, _Stopped) and self.unwraps:
            error, context = raised.error, raised.error.__context__
            try:
                raise error
            finally:
                error.__context__ = context


def thread_count() -> int:
    """The threads that this call may use: by default, the cores that the process may use."""
    current = _current.get()
    return current.threads if current and current.threads else machine.cores()


def report(stage: str, done: float | None = None) -> None:
    """Tell the caller's progress callback, if there is one, where the work stands."""
    current = _current.get()
    if current and current.progress:
        token = _current.set(None)  # the callback's own calls are no part of this one
        try:
            current.progress(stage, done)
        except Exception as error:
            raise _Stopped(error) from None
        finally:
            _current.reset(token)


def note(message: str) -> None:
    """Log something that the user should know, and keep it for the result."""
    logger.warning(message)
    if current := _current.get():
        current.notes.append(message)


def session_notes() -> tuple[str, ...]:
    current = _current.get()
    return tuple(current.notes) if current else ()


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="gpucluster")


def share_work(work: Callable[[int], object], threads: int, *, wait: bool = True) -> None:
    """Run ``work(thread number)``, which takes tasks from a common supply until none is left.

    The caller works too, and never waits for a thread that has not started. Without ``wait``
    it waits for none, so ``work(0)`` must itself return only once every task is done.
    """
    others: list[Future[object]] = []
    try:
        # The pool closes when the main thread ends, though a caller's own threads may go on.
        try:
            others.extend(_pool().submit(work, me) for me in range(1, threads))
        except RuntimeError as error:
            if "shutdown" not in str(error):
                raise
        work(0)
    finally:
        started = [other for other in others if not other.cancel()]
        for other in started if wait else ():
            other.result()


def concurrently(function: Callable[[T], R], items: Iterable[T], size: float = math.inf) -> list[R]:
    """``[function(item) for item in items]`` on this call's threads. For host work only.

    ``size`` is how many array elements each call works on.
    """
    pending = list(enumerate(items))[::-1]
    results: list[Any] = [None] * len(pending)
    threads = min(thread_count(), len(pending))
    if threads <= 1 or size < THREADED_SIZE:
        return [function(item) for _, item in reversed(pending)]
    inner = replace(_current.get() or _Session(), threads=thread_count() // threads)
    lock = threading.Lock()

    def work(_: int) -> None:
        token = _current.set(inner)
        try:
            while True:
                with lock:
                    if not pending:
                        return
                    position, item = pending.pop()
                with serial_blas:
                    results[position] = function(item)
        finally:
            _current.reset(token)
            with lock:
                pending.clear()  # after an error or Ctrl-C, the others stop too

    share_work(work, threads)
    return results


if hasattr(os, "register_at_fork"):  # a child inherits none of its parent's threads
    os.register_at_fork(after_in_child=_pool.cache_clear)
