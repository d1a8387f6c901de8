"""The user's names for the vertices, and the way back from a name to its row."""

from collections.abc import Iterable
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from ..backend import Array, backend_of
from ..errors import InputError, optional_import
from .arrays import native, on_device
from .frozen import read_only


class Names:
    """Distinct names in row order: a ``range``, or an array of integers or of objects."""

    def __init__(self, values: range | np.ndarray) -> None:
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    def __reduce__(self) -> tuple[Any, ...]:
        return Names, (self._values,)

    @cached_property
    def array(self) -> np.ndarray:
        values = self._values
        return read_only(
            np.arange(values.start, values.stop) if isinstance(values, range) else values
        )

    def of(self, rows: np.ndarray) -> np.ndarray:
        """The names of these rows, at a cost that does not depend on the graph's size."""
        values = self._values
        return rows.astype(np.int64) + values.start if isinstance(values, range) else values[rows]

    def take(self, rows: np.ndarray) -> "Names":
        return Names(self.of(rows))

    def table(self, columns: dict[Any, Any]) -> Any:
        """A pandas DataFrame of these columns, indexed by vertex name."""
        pandas = optional_import("pandas", package="pandas", purpose="to_pandas()")
        index = pandas.Index(self.array, name="vertex", tupleize_cols=False)
        return pandas.DataFrame(columns, index=index)

    @cached_property
    def _row_by_name(self) -> dict[Any, int]:
        return {name: row for row, name in enumerate(self.array.tolist())}

    @cached_property
    def _order(self) -> np.ndarray | None:
        """What sorts integer names, or None if they are sorted, as an edge list's are."""
        return None if np.all(self.array[:-1] < self.array[1:]) else np.argsort(self.array)

    def _search(self, names: Any) -> np.ndarray:
        """The row of each name in an array or a list, or -1 where there is no such vertex."""
        values = self._values
        if not isinstance(values, range) and values.dtype.kind != "i":
            listed = names.tolist() if isinstance(names, np.ndarray) else names
            return np.array([_lookup(self._row_by_name, name) for name in listed], np.int64)
        if not len(self):
            return np.full(len(names), -1)
        numbers, valid = _as_integers(names)
        if isinstance(values, range):
            valid &= (numbers >= values.start) & (numbers < values.stop)
            return np.where(valid, numbers - values.start, -1)
        limits = np.iinfo(values.dtype)  # under a wider type, searching would copy every name
        sought = np.clip(numbers, limits.min, limits.max).astype(values.dtype)
        places = np.minimum(np.searchsorted(values, sought, sorter=self._order), len(self) - 1)
        rows = places if self._order is None else self._order[places]
        return np.where(valid & (values[rows] == numbers), rows, -1)

    def find(self, name: Any) -> int | None:
        """The row of a name, or None if there is no such vertex."""
        row = int(self._search([name])[0])
        return None if row < 0 else row

    def rows(self, names: Iterable[Any]) -> np.ndarray:
        """The row of each name. An unknown name is refused."""
        names = native(names)
        if on_device(names):
            names = backend_of(names).to_host(names)
        given = names if isinstance(names, np.ndarray) else list(names)
        rows = self._search(given)
        if len(rows) and rows.min() < 0:
            name = given[int(np.argmin(rows))]
            name = name.item() if isinstance(name, np.generic) else name
            examples = ", ".join(map(repr, self.of(np.arange(min(3, len(self)))).tolist()))
            raise InputError(f"The graph has no vertex {name!r}. Its first are {examples}.")
        return rows

    def in_row_order(self, series: Any) -> np.ndarray:
        """A column's values, put in row order if pandas has indexed them by these names."""
        values, index = series.to_numpy(), getattr(series, "index", None)
        if index is not None and hasattr(index, "to_numpy") and len(values) == len(self):
            rows = self._search(index.to_numpy())
            order = np.argsort(rows)
            if np.array_equal(rows[order], np.arange(len(self))):
                return values[order]
        return values

    def in_order(self, by_name: Any) -> np.ndarray:
        """The values of a dict or a pandas Series keyed by vertex name, in row order."""
        given = dict(by_name.items())
        rows = self.rows(given)
        if len(rows) < len(self):
            missing = self.of(np.setdiff1d(np.arange(len(self)), rows)[:1]).tolist()[0]
            raise InputError(f"No value was given for vertex {missing!r}; each vertex needs one.")
        return np.array(list(given.values()))[np.argsort(rows)]

    def mask(self, vertices: Any) -> Array:
        """A boolean mask over the rows, from names or from such a mask on any backend."""
        if isinstance(vertices, np.ma.MaskedArray):  # what is masked is left out
            vertices = vertices.filled(False) if vertices.dtype == bool else vertices.compressed()
        vertices = native(vertices)
        if isinstance(vertices, str) or not isinstance(vertices, Iterable):
            raise InputError(f"Give a collection of vertices or a mask, not {vertices!r}.")
        if isinstance(vertices, dict):
            if not all(isinstance(value, bool | np.bool_) for value in vertices.values()):
                raise InputError("A dict of vertices must hold True or False for each.")
            vertices = self.in_order(vertices)
        if hasattr(vertices, "to_numpy"):
            vertices = self.in_row_order(vertices)
        if not hasattr(vertices, "dtype"):
            vertices = list(vertices)
            if vertices and all(isinstance(entry, bool | np.bool_) for entry in vertices):
                vertices = np.array(vertices)
        if hasattr(vertices, "dtype") and vertices.dtype == backend_of(vertices).xp.bool:
            if vertices.shape != (len(self),):
                raise InputError(
                    f"A mask needs one entry for each of the {len(self):,} vertices; "
                    f"this one has shape {tuple(vertices.shape)}."
                )
            # A result may keep the mask, and the caller may edit theirs.
            return backend_of(vertices).xp.asarray(vertices, copy=True, device=vertices.device)
        rows = self.rows(vertices)
        if len(rows) == len(self) > 2 and len(np.unique(rows)) <= 2:
            raise InputError("This looks like a mask of 0s and 1s. Give it as booleans: mask == 1.")
        mask = np.zeros(len(self), bool)
        mask[rows] = True
        return mask


def _lookup(rows: dict[Any, int], name: Any) -> int:
    try:
        return rows.get(name, -1)
    except TypeError:  # unhashable, so not a name
        return -1


def _fits_int64(name: Any) -> bool:
    is_number = isinstance(name, int | Real)  # int is named first because it is quicker to test
    return bool(is_number and -(2**63) <= name < 2**63 and name == int(name))


def _as_integers(names: Any) -> tuple[np.ndarray, np.ndarray]:
    """The names as int64, and which of them are whole numbers that fit."""
    if isinstance(names, np.ndarray) and names.dtype.kind == "i" and names.ndim == 1:
        return names.astype(np.int64, copy=False), np.ones(len(names), bool)
    listed = names.tolist() if isinstance(names, np.ndarray) else names
    valid = list(map(_fits_int64, listed))
    numbers = [int(x) if whole else 0 for x, whole in zip(listed, valid, strict=True)]
    return np.array(numbers, np.int64), np.array(valid, bool)
