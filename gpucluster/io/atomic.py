"""Output files that appear whole or not at all."""

import os
import secrets
import shutil
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, TypeAlias

from ..errors import InputError

Destination: TypeAlias = str | os.PathLike[str]
"""A path, or ``"-"`` for standard output."""

drafts: set[Path] = set()
"""The unfinished files, for whoever has to end the process at once."""


def check_writable(path: Destination, *, keep: Iterable[Destination] = ()) -> None:
    """Refuse a path that cannot be written, or that is one of the files to ``keep``."""
    if str(path) == "-":
        return
    target = _resolved(path)
    for other in map(_resolved, keep):
        if other == target or (
            os.path.exists(other) and os.path.exists(target) and other.samefile(target)
        ):
            raise InputError(
                f"Cannot write {path}: this run also uses that file. Choose another name."
            )
    if os.path.isdir(target):
        raise InputError(f"Cannot write {path}: it is a folder. Give a file's name.")
    if os.path.exists(target) and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only.")
    if not _is_stream(path):
        with explained(path):
            target.is_symlink()  # raises for a name that is too long
            draft = _draft(target)
            draft.touch(exist_ok=False)
            draft.unlink()


@contextmanager
def replacing(path: Destination) -> Iterator[IO[bytes]]:
    """A file to write, which takes the place of ``path`` only once the block has succeeded."""
    check_writable(path)
    with explained(path):
        if _is_stream(path):
            with nullcontext(sys.stdout.buffer) if str(path) == "-" else open(path, "ab") as file:
                yield file
            return
        target = _resolved(path)
        draft = _draft(target)
        with _cleaned_up(draft):
            with open(draft, "xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, target)


@contextmanager
def _cleaned_up(draft: Path) -> Iterator[None]:
    """Remove the draft when the block ends, also if SIGTERM or SIGHUP ends the process in it."""
    fatal = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    handled = []
    with suppress(ValueError):  # only the main thread may set a handler
        for number in fatal:
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, _remove_drafts_and_end)
                handled.append(number)
    drafts.add(draft)
    try:
        yield
    finally:
        draft.unlink(missing_ok=True)
        drafts.discard(draft)
        for number in handled:
            signal.signal(number, signal.SIG_DFL)


def _remove_drafts_and_end(number: int, _frame: object) -> None:
    for draft in list(drafts):
        with suppress(OSError):
            draft.unlink()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _resolved(path: Destination) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give a path to write to, not a {type(path).__name__}.")
    return Path(os.path.realpath(os.path.expanduser(path)))


def _is_stream(path: Destination) -> bool:
    """A pipe or a device is written to, not replaced."""
    standard = str(path) in ("-", "/dev/stdout", "/dev/stderr")
    return standard or (os.path.exists(path) and not os.path.isfile(path))


def _draft(target: Path) -> Path:
    return target.with_name(f".gpucluster-{secrets.token_hex(6)}.part")


@contextmanager
def explained(path: Destination) -> Iterator[None]:
    """Turn a failure to write into our own error."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else None
        raise InputError(f"Cannot write {path}: {cause or error.strerror or error}.") from error
