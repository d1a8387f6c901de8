"""The three ways to declare compiled code, and a recorder for launches that repeat."""

import contextvars
import functools
from collections.abc import Callable
from typing import Any

from .base import Array, Backend, Launch, T
from .dialect import Form


class Backends:
    """Where kernels run. ``selection`` fills this in, since backends are built from kernels."""

    host: Backend
    holding: Callable[[Array], Backend]


_tape: contextvars.ContextVar[list[Launch] | None] = contextvars.ContextVar("tape", default=None)


def _launcher(body: Callable[..., None], form: Form) -> Callable[..., None]:
    @functools.wraps(body)
    def launch(n: int, *args: Any) -> None:
        if n == 0:
            return
        backend = Backends.holding(next(arg for arg in args if getattr(arg, "ndim", 0)))
        bound = backend.bind(body, form, n, args)
        if (tape := _tape.get()) is None:
            bound()
        else:
            tape.append(bound)

    return launch


def kernel(body: Callable[..., None]) -> Callable[..., None]:
    """Turn ``body(i, *args)`` into ``launch(n, *args)``, which runs it for every i below n.

    Rows run in any order, at once, on the backend that holds the arrays.
    """
    return _launcher(body, "row")


def block_kernel(body: Callable[..., None]) -> Callable[..., None]:
    """Like :func:`kernel` for ``body(i, c, *args)``, with c over the last argument's columns.

    ``block[j, c]`` is a SIMD vector on the CPU, so it takes part in ``+ - * /`` only. A scalar
    operand is rounded to the vector's type. Widths of 1 and multiples of 4 are the fast ones.
    """
    return _launcher(body, "block")


def host_loop(body: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a serial function of NumPy arrays, tuples of them, and scalars. It frees the GIL."""

    @functools.wraps(body)
    def call(*args: Any) -> Any:
        return Backends.host.bind(body, "host", 1, args)()

    return call


def _onto(tape: list[Launch] | None, function: Callable[[], T]) -> T:
    token = _tape.set(tape)
    try:
        return function()
    finally:
        _tape.reset(token)


def unrecorded(function: Callable[[], T]) -> T:
    """Call a function whose launches happen now and once, even during a :func:`record`."""
    return _onto(None, function)


def record(backend: Backend, function: Callable[[], object]) -> Launch:
    """The kernel launches that ``function`` would make, as one cheap call.

    Nothing is launched while recording, so ``function`` must do all its work in kernels, or in
    other recordings.
    """
    tape: list[Launch] = []
    _onto(tape, function)
    chained = functools.cache(lambda: backend.chain(tape))

    def replay() -> None:
        if (outer := _tape.get()) is None:
            chained()()
        else:
            outer.extend(tape)

    return replay
