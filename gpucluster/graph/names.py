"""The user's names for the vertices, and the way back from a name to its row."""

from collections.abc import Iterable
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from ..backend import Array, backend_of
from ..errors import InputError, optional_import


class Names:
    """Distinct names in row order: a ``range``, or an array of integers or of objects."""

    def __init__(self, values: range | np.ndarray) -> None:
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    @cached_property
    def array(self) -> np.ndarray:
        values = self._values
        array = np.arange(values.start, values.stop) if isinstance(values, range) else values.view()
        array.flags.writeable = False
        return array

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

    def find(self, name: Any) -> int | None:
        """The row of a name, or None if there is no such vertex."""
        if isinstance(self._values, range):
            known = isinstance(name, Real) and name == name // 1 and int(name // 1) in self._values
            return int(name) - self._values.start if known else None
        try:
            return self._row_by_name.get(name)
        except TypeError:  # unhashable, so not a name
            return None

    def rows(self, names: Iterable[Any]) -> np.ndarray:
        """The row of each name. An unknown name is refused."""
        if hasattr(names, "__cuda_array_interface__"):
            names = backend_of(names).to_host(names)
        rows = []
        for name in names.tolist() if isinstance(names, np.ndarray) else names:
            if (row := self.find(name)) is None:
                examples = ", ".join(map(repr, self.of(np.arange(min(3, len(self)))).tolist()))
                raise InputError(f"The graph has no vertex {name!r}. Its first are {examples}.")
            rows.append(row)
        return np.array(rows, np.int64)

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
        if isinstance(vertices, str) or not isinstance(vertices, Iterable):
            raise InputError(f"Give a collection of vertices or a mask, not {vertices!r}.")
        if hasattr(vertices, "to_numpy"):
            vertices = vertices.to_numpy()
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
            return vertices
        rows = self.rows(vertices)
        if len(rows) == len(self) > 2 and len(np.unique(rows)) <= 2:
            raise InputError("This looks like a mask of 0s and 1s. Give it as booleans: mask == 1.")
        mask = np.zeros(len(self), bool)
        mask[rows] = True
        return mask
