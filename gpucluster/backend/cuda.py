"""Turns a kernel's body into a CUDA program that needs no headers."""

import ast
import copy
import functools
import importlib.resources
import linecache
import re
import struct
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import columns, cupy_private
from .dialect import Form, atomic_add, atomic_cas, atomic_max, helpers_of

Kind: TypeAlias = tuple[np.dtype, int]
"""An argument's dtype, and its number of dimensions: 0 for a scalar."""

PRELUDE = importlib.resources.files(__package__).joinpath("prelude.cuh").read_text("utf-8")
OPTIONS = ("--std=c++17", "--fmad=false")
"""Products are rounded before they are added, as on the CPU."""

_ATOMICS: dict[Any, Any] = {
    atomic_add: cupy_private.ATOMIC_ADD,
    atomic_max: cupy_private.ATOMIC_MAX,
    atomic_cas: cupy_private.ATOMIC_CAS,
}
_STRUCT_CODES = {"b1": "?", "f4": "f", "f8": "d"} | {
    f"{kind}{size}": code
    for kind, codes in (("i", "bhiq"), ("u", "BHIQ"))
    for size, code in zip((1, 2, 4, 8), codes, strict=True)
}

_ENTRY = """
struct Arguments {{ long long threads, width; {fields} }};
static_assert(sizeof(Arguments) == {size}, "the host packs another layout");

extern "C" __global__ void {entry}(Arguments a) {{
  long long t = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (t < a.threads) {body}({arguments});
}}
"""


class Program(NamedTuple):
    """A kernel for one signature, with a thread for each row and column."""

    origin: str
    """The module and the name of the Python function."""
    entry: str
    source: str
    """CUDA C, to follow the ``PRELUDE``."""
    layout: struct.Struct
    """Of its one parameter: the number of threads, the columns, then the body's arguments. A scalar
    takes 8 bytes, and an array is its address, its shape and its strides."""


def program(body: Callable[..., Any], form: Form, kinds: tuple[Kind, ...]) -> Program:
    position = ["t / a.width", "t % a.width"] if form == "block" else ["t"]
    function = _translatable(body, frozenset([1] if form == "block" else []))
    name, code, types = cupy_private.translate(
        function, [(np.dtype(np.int64), 0)] * len(position) + [*kinds]
    )
    layout = struct.Struct("<qq" + "".join(_format(*kind) for kind in kinds))
    entry = f"run_{body.__name__.strip('_')}"
    code += _ENTRY.format(
        fields=" ".join(f"alignas(8) {t} a{k};" for k, t in enumerate(types[len(position) :])),
        size=layout.size,
        entry=entry,
        body=name,
        arguments=", ".join(position + [f"a.a{k}" for k in range(len(kinds))]),
    )
    origin = getattr(body, "origin", body)
    return Program(f"{origin.__module__}.{origin.__name__}", entry, code, layout)


def _format(dtype: np.dtype, ndim: int) -> str:
    if ndim > 2 or dtype.str[1:] not in _STRUCT_CODES:
        raise TypeError(f"a kernel cannot take {dtype} in {ndim} dimensions")
    return f"Q{2 * ndim}q" if ndim else f"{_STRUCT_CODES[dtype.str[1:]]}{8 - dtype.itemsize}x"


@functools.cache
def _translatable(function: Any, by_column: frozenset[int]) -> Any:
    """A copy of a function that the transpiler accepts, and whose source it can find.

    ``by_column`` has the positions of the parameters that depend on a block's column.
    """
    node = copy.deepcopy(_definition(function))
    passed = columns.round_scalars(node, by_column)
    node.decorator_list = []
    listed = ", ".join(f"a{k}" for k in range(getattr(function, "n_args", 0)))
    source = re.sub(r"\*args(: Any)?", listed, ast.unparse(node))
    scope = function.__globals__ | {
        name: _ATOMICS.get(helper) or _callable(helper, frozenset(passed[name]))
        for name, helper in helpers_of(function).items()
    }
    scope[columns.CAST] = cupy_private.ROUNDED_LIKE
    file = f"<kernel {function.__name__} {id(function)} {sorted(by_column)}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    exec(compile(source, file, "exec"), scope)
    return scope[node.name]


@functools.cache
def _callable(helper: Any, by_column: frozenset[int]) -> Any:
    return cupy_private.callable_on_device(_translatable(helper, by_column))


def _definition(function: Any) -> ast.FunctionDef:
    """A function's syntax tree, provided that its file still holds the code that was imported."""
    code = function.__code__
    tree, compiled = _parsed(code.co_filename)
    if code not in compiled:
        raise OSError(f"{code.co_filename} is missing, or has changed since it was imported")
    named = (n for n in tree if n.name == code.co_name and n.lineno >= code.co_firstlineno)
    return min(named, key=lambda node: node.lineno)


@functools.cache
def _parsed(file: str) -> tuple[list[ast.FunctionDef], list[CodeType]]:
    tree = ast.parse("".join(linecache.getlines(file)))
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    return functions, list(_nested(compile(tree, file, "exec", dont_inherit=True)))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
