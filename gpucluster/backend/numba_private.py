"""All that is imported from inside numba, and the reason that pyproject.toml caps its version."""

import inspect
import pickle
import sys
from collections.abc import Callable
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import cgutils, serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.typing.templates import AttributeTemplate

__all__ = ["AttributeTemplate", "cgutils", "global_compiler_lock"]

CODE = inspect.currentframe().f_code  # type: ignore[union-attr]
"""This module as it was imported, for the cache's key."""


def jit(function: Callable[..., Any], *, from_python: bool, inline: bool = False) -> Any:
    """A function for numba to compile without the GIL, and without its runtime for arrays."""
    options = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
    return numba.njit(**options, no_cpython_wrapper=not from_python, forceinline=inline)(function)


def toolchain() -> tuple[Any, ...]:
    """The versions and the processor that machine code is made by and for."""
    versions = sys.version, np.__version__, numba.__version__, llvmlite.__version__
    return *versions, *cpu_target.target_context.codegen().magic_tuple()


class MachineCode:
    """One compiled signature of a function. Its code lives as long as this object."""

    def __init__(self, result: Any) -> None:
        self._result = result

    @staticmethod
    def compile(dispatcher: Any, signature: tuple[Any, ...]) -> "MachineCode":
        dispatcher.compile(signature)
        return MachineCode(dispatcher.overloads[signature])

    @staticmethod
    def from_bytes(data: bytes) -> "MachineCode":
        # numba's own cache first imports all that it can compile, which takes longer than loading
        # every kernel. Ours need none of it.
        return MachineCode(CompileResult._rebuild(cpu_target.target_context, *pickle.loads(data)))

    def to_bytes(self) -> bytes | None:
        """None if the code holds an address, which would mean nothing to another process."""
        result = self._result
        return None if result.library.has_dynamic_globals else serialize.dumps(result._reduce())

    @property
    def function(self) -> Callable[..., Any]:
        return self._result.entry_point

    @property
    def address(self) -> int:
        return self._result.library.get_pointer_to_function(self._result.fndesc.llvm_func_name)


def pointer_to(struct: Any) -> Any:
    """The address of a struct proxy's fields."""
    return struct._getpointer()
