"""What every backend offers beyond the array API."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from .dialect import Form

T = TypeVar("T")
R = TypeVar("R")

Array: TypeAlias = Any
"""An array of any backend."""

Launch: TypeAlias = Callable[[], Any]


class Csr(NamedTuple):
    """Sparse rows. Equal weights are one broadcast value, which takes no memory."""

    indptr: Array
    indices: Array
    weights: Array

    @property
    def n_rows(self) -> int:
        return self.indptr.shape[0] - 1

    @property
    def n_entries(self) -> int:
        return self.indices.shape[0]


class Backend(ABC):
    """An array namespace, a device, and the few operations that the standard lacks."""

    name: str
    xp: Any
    device: Any = None
    wants_locality: bool
    """Whether working in cache-sized parts and fetching ahead pay. No result depends on it."""
    serial_rows = 128
    """How many rows one thread adds up before its sum joins the others'. It decides the rounding,
    so it is the same on every backend."""

    def asarray(self, values: Any, dtype: Any = None) -> Array:
        """Host values on this backend."""
        return self.xp.asarray(values, dtype=dtype, device=self.device)

    def empty(self, shape: int | tuple[int, ...], dtype: Any) -> Array:
        return self.xp.empty(shape, dtype=dtype, device=self.device)

    def zeros(self, shape: int | tuple[int, ...], dtype: Any) -> Array:
        return self.xp.zeros(shape, dtype=dtype, device=self.device)

    def full(self, shape: int | tuple[int, ...], value: Any, dtype: Any) -> Array:
        return self.xp.full(shape, value, dtype=dtype, device=self.device)

    def arange(self, n: int, dtype: Any) -> Array:
        return self.xp.arange(n, dtype=dtype, device=self.device)

    def constant(self, n: int, value: float) -> Array:
        """A read-only float64 vector of n equal values, stored once."""
        return self.xp.broadcast_to(self.full(1, value, self.xp.float64), (n,))

    def offsets(self, counts: Array, dtype: Any) -> Array:
        """Where each of these consecutive runs starts, and where the last one ends."""
        return self.xp.cumulative_sum(counts, dtype=dtype, include_initial=True)

    def view(self, array: Array, dtype: Any) -> Array:
        """The same bits under another type of the same size."""
        return array.view(dtype)

    def is_constant(self, vector: Array) -> bool:
        """Whether a vector is one value. Broadcast to length 1, CuPy's keeps its stride."""
        return vector.strides == (0,) or vector.shape == (1,)

    def adopt(self, array: Array, source: "Backend") -> Array:
        """An array of the backend ``source`` on this one, copied only if it has to move."""
        if source is self:
            return array
        if array.ndim == 1 and array.shape[0] > 1 and source.is_constant(array):
            first = self.asarray(source.to_host(array[:1]))
            return self.xp.broadcast_to(first, array.shape)
        return self.asarray(source.to_host(array))

    def sparse_matrix(self, matrix: Any) -> Any:
        """A SciPy matrix as this backend's own kind of sparse matrix."""
        return matrix

    def chain(self, launches: Sequence[Launch]) -> Launch:
        """One call that makes all these launches, in order."""

        def replay() -> None:
            for launch in launches:
                launch()

        return replay

    def each(
        self, function: Callable[[T], R], items: Iterable[T], size: float = math.inf
    ) -> list[R]:
        """``function(item)`` for each item. A CPU does them :func:`concurrently`."""
        return [function(item) for item in items]

    @abstractmethod
    def to_host(self, array: Array) -> np.ndarray:
        """The array as NumPy's. On a GPU this waits for the device."""

    @abstractmethod
    def bind(self, body: Callable[..., Any], form: Form, n: int, args: Sequence[Any]) -> Launch:
        """A call that runs a kernel's body on rows 0 to n - 1."""

    @abstractmethod
    def group(self, keys: Array, n_groups: int) -> tuple[Array, Array]:
        """``(offsets, members)``: the positions that hold each key, in ascending order.

        Positions with a negative key belong to no group. Both results have the keys' type.
        """

    @abstractmethod
    def contract(self, matrix: Csr, labels: Array, groups: tuple[Array, Array]) -> Csr:
        """Add up the rows of each group and the columns of each label, without the diagonal.

        Columns with a negative label are dropped. A row lists its columns in the order in which
        the group's rows first meet them. Terms are added in that order too, in :class:`Pieces`.
        """
