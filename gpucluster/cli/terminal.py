"""What the user sees on stderr while a command runs, and how Ctrl-C ends it."""

import atexit
import gc
import io
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from typing import Any

from ..backend import Progress
from ..backend.session import logger
from ..io.atomic import drafts, explained
from ..text import printable

QUIET_AT_A_TERMINAL = 0.4
QUIET_IN_A_LOG = 2.0
"""Seconds before progress is shown, so that quick runs print none."""
GRACE = 1.0
"""Seconds that Ctrl-C waits for compiled code to return before the process is ended."""
INTERRUPTED = 130


class _Display:
    """A bar at a terminal, and otherwise a line for each stage."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._bar: Any = None
        self.restart()

    def restart(self, *, piping: bool = False) -> None:
        self.clear()
        self.piping = piping
        self.started = time.perf_counter()
        self._stage, self._shown = "", set[str]()

    def __call__(self, stage: str, done: float | None) -> None:
        terminal, elapsed = sys.stderr.isatty(), time.perf_counter() - self.started
        if elapsed < (QUIET_AT_A_TERMINAL if terminal else QUIET_IN_A_LOG):
            return
        with self._lock:
            if terminal:
                self._draw(stage, done)
            elif stage not in self._shown:
                self._shown.add(stage)
                print(f"[{elapsed:.0f} s] {stage}", file=sys.stderr, flush=True)

    def _draw(self, stage: str, done: float | None) -> None:
        if self._bar is None:
            from rich import progress
            from rich.console import Console

            self._bar = progress.Progress(
                progress.SpinnerColumn(),
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TimeElapsedColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.start()
        if stage != self._stage or not self._bar.task_ids:
            for task in self._bar.task_ids:
                self._bar.remove_task(task)
            self._stage = stage
            self._bar.add_task(stage, total=None)
        if done is not None:
            self._bar.update(self._bar.task_ids[0], total=1, completed=min(done, 0.99))

    def clear(self) -> None:
        with self._lock:
            if self._bar is not None:
                self._bar.stop()
                self._bar = None


_display = _Display()


def say(text: str) -> None:
    """Print to stdout, clear of the progress bar, unless a table goes there."""
    _display.clear()
    with explained("standard output"):
        print(printable(text), file=sys.stderr if _display.piping else sys.stdout, flush=True)


def tell(text: str) -> None:
    """Print to stderr, clear of the progress bar."""
    _display.clear()
    print(printable(text), file=sys.stderr, flush=True)


def seconds_so_far() -> float:
    return time.perf_counter() - _display.started


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(f"note: {record.getMessage()}")


@contextmanager
def reporting(*, piping: bool = False) -> Iterator[Progress]:
    """Show the library's progress and its log for the length of a command."""
    notices = _Notices(logging.WARNING)
    logger.addHandler(notices)
    _display.restart(piping=piping)
    try:
        with _escaped_stdout() if piping and sys.stdout.isatty() else nullcontext():
            yield _display
    finally:
        _display.clear()
        logger.removeHandler(notices)


@contextmanager
def _escaped_stdout() -> Iterator[None]:
    """Hold back a table that is sent to a terminal, and show it with control characters escaped."""
    table = io.BytesIO()
    with redirect_stdout(io.TextIOWrapper(table)):
        yield
        text = table.getvalue().decode(errors="backslashreplace")
    _display.clear()
    print(printable(text), end="", flush=True)


def prepare_process() -> None:
    """Let any name be printed, and let Ctrl-C through even while compiled code runs."""
    # Searching the imported modules for garbage, then and at exit, is a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # it was closed, and the next file would take its number
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Not KeyboardInterrupt: an import or a callback that it lands in would print a traceback.
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda *_: _end())
    # Python acts on a signal only between its own steps, but writes to this socket at once.
    listener, alarm = socket.socketpair()
    alarm.setblocking(False)
    signal.set_wakeup_fd(alarm.fileno())
    threading.Thread(target=_end_after_ctrl_c, args=(listener, alarm), daemon=True).start()


def _end_after_ctrl_c(listener: socket.socket, _keep_open: socket.socket) -> None:
    while listener.recv(1) != bytes([signal.SIGINT]):
        pass
    time.sleep(GRACE)
    _end()


def _end() -> None:
    for draft in list(drafts):
        with suppress(OSError):
            draft.unlink()
    with suppress(Exception):  # the signal may have come in the middle of a print
        _display.clear()
    os._exit(INTERRUPTED)
