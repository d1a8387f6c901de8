"""What a kernel body may call. The rules of the dialect are in docs/architecture.md."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

Form: TypeAlias = Literal["row", "block", "host"]
"""Whether a body is a function of a row, of a row and a column, or a whole serial loop."""

Column: TypeAlias = Any
"""A block kernel's column: one column on the GPU, a SIMD vector of columns on the CPU."""

CONSTANT = -1
"""In place of a compiled array's row length: it is one value, broadcast."""

int64: Callable[[Any], Any] = np.int64
"""The cast that widens an index. Under this name, a type checker lets it mix with ``int``."""

ENTRIES_AHEAD = 192
"""How many entries ahead a scattered neighbour is fetched. Fewer leave the memory idle."""

_HELPERS: set[Callable[..., Any]] = set()
_UNROLLED: set[Callable[..., Any]] = set()


def helper(function: F) -> F:
    """Let kernels call this function. It stays an ordinary Python function too."""
    _HELPERS.add(function)
    return function


def unrolled(body: F) -> F:
    """Let the CPU unroll this kernel's loops: they run over a block's columns, not a sparse row."""
    _UNROLLED.add(body)
    return body


def is_unrolled(body: Callable[..., Any]) -> bool:
    return body in _UNROLLED


def helpers_of(function: Any) -> dict[str, FunctionType]:
    """The helpers that a body calls, by the names it knows them under."""
    used = {name: function.__globals__.get(name) for name in function.__code__.co_names}
    return {n: f for n, f in used.items() if isinstance(f, FunctionType) and f in _HELPERS}


def rebind(function: Any, **names: Any) -> FunctionType:
    """A copy of a function that sees these globals, such as its helpers once compiled."""
    return FunctionType(function.__code__, function.__globals__ | names, function.__name__)


def specialize(template: Any, origin: Any, n_args: int, **bodies: Callable[..., Any]) -> Any:
    """A copy of a template that calls these helpers, and passes them its ``n_args`` ``*args``.

    ``origin`` is the function that the copy is named after.
    """
    copy: Any = rebind(template, **{name: helper(body) for name, body in bodies.items()})
    copy.__name__ = f"{origin.__name__}{template.__name__}"
    copy.origin, copy.n_args = origin, n_args
    return copy


@functools.cache
def uses_atomics(body: Callable[..., Any]) -> bool:
    """Whether a body calls an atomic operation. A CPU then runs it on one thread."""
    return body in ATOMICS or any(map(uses_atomics, helpers_of(body).values()))


@helper
def atomic_add(array: Any, index: Any, value: Any) -> None:
    """Add to an integer that other rows add to as well. Their order cannot change the sum."""
    array[index] += value


@helper
def atomic_max(array: Any, index: Any, value: Any) -> None:
    """Raise an integer to at least ``value``, while other rows do the same."""
    array[index] = max(array[index], value)


@helper
def atomic_cas(array: Any, index: Any, expected: Any, value: Any) -> Any:
    """Compare and swap: store ``value`` if the cell holds ``expected``. Returns what it held."""
    held = array[index]
    if held == expected:
        array[index] = value
    return held


ATOMICS = (atomic_add, atomic_max, atomic_cas)


@helper
def choose(condition: Any, if_true: int, if_false: int) -> int:
    """One of two int64s, without the branch that a CPU would mispredict."""
    return if_true if condition else if_false


@helper
def matching_bytes(array: Any, first: Any, value: Any) -> int:
    """Bit b says whether ``array[first + b]`` equals ``value``, for 64 bytes. For the CPU only."""
    bits = np.packbits(array[first : first + 64] == value, bitorder="little")
    return int.from_bytes(bits.tobytes(), "little")


@helper
def lowest_bit(bits: Any) -> int:
    """The number of the lowest bit that is set. For the CPU only."""
    return (bits & -bits).bit_length() - 1


@helper
def mix(value: Any) -> np.uint64:
    """SplitMix64's hash of an integer: the same bits on every backend."""
    h = np.uint64(value) + np.uint64(0x9E3779B97F4A7C15)
    h = (h ^ (h >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    h = (h ^ (h >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return h ^ (h >> np.uint64(31))


@helper
def prefetch(array: Any, index: Any) -> None:
    """Hint that row ``index`` will be read soon. Only compiled CPU code acts on it."""
    return


@helper
def read_ahead(indices: Any, weights: Any, entry: Any) -> None:
    """Hint that sparse rows are being read in order. Amid gathers, a CPU misses that by itself."""
    prefetch(indices, entry + 512)
    prefetch(weights, entry + 256)
    prefetch(weights, entry + 264)


@helper
def fetch_neighbour(array: Any, indices: Any, entry: Any) -> None:
    """Hint that ``array`` is being read at each entry's column in turn."""
    prefetch(array, indices[min(int64(entry) + ENTRIES_AHEAD, int64(indices.shape[0]) - 1)])
