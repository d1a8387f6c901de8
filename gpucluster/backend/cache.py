"""Keeps compiled code on disk, under a hash of the imported code that it was compiled from."""

import contextlib
import functools
import hashlib
import os
import uuid
from collections.abc import Callable
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from .dialect import helpers_of
from .session import logger

SUFFIX = ".nbc"
CHECKSUM = 32
"""Bytes of SHA-256 that open an entry. Damaged machine code would crash, or give wrong results."""
NOTICE_AFTER = 2.0
"""Seconds of compiling after which the user is told why the run is slow."""

_seconds_compiling = 0.0


def fingerprint(function: Any) -> str:
    """A hash of a function's bytecode, of the globals that it reads, and of its helpers.

    Files are not read: one may have changed since it was imported, or may not be there. The
    module's name counts, since numba imports that module when it loads the code.
    """
    names, helpers = function.__code__.co_names, helpers_of(function)
    read = {name: function.__globals__[name] for name in names if name in function.__globals__}
    values = [fingerprint(v) if n in helpers else _spelled(v, names) for n, v in read.items()]
    return digest(function.__module__, function.__code__, function.__defaults__, *values)


def digest(*parts: Any) -> str:
    return hashlib.sha256(_spelled(parts).encode()).hexdigest()[:24]


def _spelled(value: Any, attributes: tuple[str, ...] = ()) -> str:
    """A value as text that is the same in every process. Line numbers are left out of code."""
    if isinstance(value, CodeType):
        names = value.co_names, value.co_varnames, value.co_argcount, value.co_flags
        return _spelled((value.co_code, value.co_exceptiontable, value.co_consts, *names))
    if isinstance(value, ModuleType | type):
        read = [vars(value)[name] for name in attributes if name in vars(value)]
        return _spelled((value.__name__, *read))
    if isinstance(value, tuple):
        return f"({','.join(map(_spelled, value))})"
    if isinstance(value, frozenset):
        return repr(sorted(map(_spelled, value)))
    if isinstance(value, np.ndarray | np.generic):
        return repr((value.dtype.str, value.shape, value.tobytes()))
    return getattr(value, "__name__", None) or repr(value)


@functools.cache
def folders() -> tuple[Path, ...]:
    """Where entries are looked for. New ones go to the last.

    A read-only package keeps those that were compiled when it was installed.
    """
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return (Path(chosen, "gpucluster"),)
    own = Path(__file__).parent.parent / "__pycache__"
    if _is_writable(own):
        return (own,)
    import platformdirs

    return own, platformdirs.user_cache_path("gpucluster", appauthor=False)


def _is_writable(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.path.isdir(folder) and os.access(folder, os.W_OK)


def can_store() -> bool:
    return _is_writable(folders()[-1])


def load(name: str) -> bytes | None:
    """What was stored under a name, or None if it is missing or damaged."""
    for folder in folders():
        with contextlib.suppress(OSError):
            data = (folder / (name + SUFFIX)).read_bytes()
            if data[:CHECKSUM] == _checksum(name, data[CHECKSUM:]):
                return data[CHECKSUM:]
    return None


def store(name: str, data: bytes) -> None:
    """Keep an entry, whole or not at all. A full disk must not cost the result."""
    draft = folders()[-1] / f"{uuid.uuid4().hex}.part"
    with contextlib.suppress(OSError):
        try:
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(_checksum(name, data) + data)
            draft.replace(draft.with_name(name + SUFFIX))
        finally:
            draft.unlink(missing_ok=True)


def _checksum(name: str, data: bytes) -> bytes:
    return hashlib.sha256(name.encode() + data).digest()


def entry_name(body: Callable[..., Any], *key: Any) -> str:
    return f"{body.__name__}_{digest(body.__module__, fingerprint(body), *key)}"


def holds(body: Callable[..., Any]) -> bool:
    """Whether a kernel of this name was stored before this process began to ask."""
    return body.__name__ in _stored_names()


@functools.cache
def _stored_names() -> set[str]:
    return {file.name.rpartition("_")[0] for at in folders() for file in at.glob(f"*{SUFFIX}")}


def count_compile_time(seconds: float) -> None:
    """Tell the user, once, when compiling has come to be noticeable."""
    global _seconds_compiling
    if _seconds_compiling < NOTICE_AFTER <= _seconds_compiling + seconds:
        advice = "It is kept for later runs. 'gpucluster doctor --compile' prepares every job."
        if not can_store():
            advice = "There is nowhere to keep it: set NUMBA_CACHE_DIR to a folder."
        logger.warning(f"Compiling code for this job. {advice}")
    _seconds_compiling += seconds


def skip_notice() -> None:
    """For a user who has asked for the compiling."""
    global _seconds_compiling
    _seconds_compiling = NOTICE_AFTER
