"""The exceptions that gpucluster raises on purpose."""

import importlib
from types import ModuleType
from typing import Any

from .text import printable


class GpuclusterError(Exception):
    """Base class of every error that gpucluster raises on purpose."""

    def __str__(self) -> str:
        return printable(super().__str__())  # a message may quote a file


class InputError(GpuclusterError, ValueError):
    """A graph, a file or an option cannot be used as given."""


class ConvergenceError(GpuclusterError):
    """A solver used up its budget. ``partial`` holds what it had reached."""

    def __init__(self, message: str, partial: Any = None) -> None:
        super().__init__(message)
        self.partial = partial


class BackendError(GpuclusterError):
    """The requested backend is unavailable, or it ran out of memory."""


class MissingPackageError(GpuclusterError, ImportError):
    """An optional package is needed and is not installed."""


def optional_import(module: str, *, package: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingPackageError(
            f"{purpose} needs {package}. Install it with: pip install {package}"
        ) from error
