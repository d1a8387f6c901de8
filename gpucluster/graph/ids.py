"""From the ids at the ends of edges to sorted names and row numbers."""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from ..backend import CPU, Array, backend_of, kernel, to_host
from ..errors import InputError
from .arrays import as_array, native, on_device
from .hashing import factorize, integer_fingerprints, text_fingerprints, text_order
from .names import Names
from .rows import index_dtype

TABLE_SLOTS_PER_ID = 4
"""Integer ids are looked up in a plain table while it has at most this many slots for each."""
HASH_FROM = 20_000
"""Fewer ids than this are numbered by a dict, which spares compiling."""


def objects(values: Any) -> np.ndarray:
    """A vector of Python objects, in which a tuple stays one name."""
    return np.fromiter(values, object, len(values))


def names_of(values: list[Any]) -> Names:
    """These distinct names, in this order."""
    integers = all(isinstance(x, int | np.integer) and not isinstance(x, bool) for x in values)
    if integers and values and -(2**63) <= min(values) <= max(values) < 2**63:
        return Names(np.array(values, np.int64))
    return Names(objects(values))


def given_names(names: Any, n: int) -> Names:
    """A copy of the caller's names for n rows, or without any, the row numbers."""
    if names is None:
        return Names(range(n))
    names = to_host(as_array(names)) if on_device(names) else native(names)
    if isinstance(names, str | bytes | Set | Mapping) or not isinstance(names, Iterable):
        raise InputError(
            f"names must be a list in the order of the rows, not {type(names).__name__}."
        )
    listed = names.tolist() if hasattr(names, "tolist") else names
    listed = listed.to_pylist() if hasattr(listed, "to_pylist") else list(listed)
    if len(listed) != n:
        raise InputError(f"There are {n:,} vertices, but {len(listed):,} names.")
    try:
        distinct = set(listed)
    except TypeError as error:
        raise InputError(f"A name must be a number, a text or a tuple ({error}).") from error
    if any(map(_is_missing, distinct)):
        raise InputError("One of the names is missing. Each vertex needs one.")
    if len(distinct) < n:
        raise InputError(f"Two rows are named {Counter(listed).most_common(1)[0][0]!r}.")
    return names_of(listed)


def number_vertices(u: Any, v: Any) -> tuple[Names, Array, Array]:
    """The distinct ids in ascending order, and the row of each end of each edge."""
    u, v = _column(u), _column(v)
    sizes = [ends.shape[0] if on_device(ends) else len(ends) for ends in (u, v)]
    if sizes[0] != sizes[1]:
        raise InputError(f"There are {sizes[0]:,} first ends of edges but {sizes[1]:,} second.")
    if on_device(u) and on_device(v):
        return _number_on_device(u, v)
    u, v = (_column(to_host(ends)) if on_device(ends) else ends for ends in (u, v))
    if sizes[0] and all(isinstance(ends, np.ndarray) and ends.dtype.kind == "i" for ends in (u, v)):
        low, high = int(min(u.min(), v.min())), int(max(u.max(), v.max()))
        if high - low < TABLE_SLOTS_PER_ID * 2 * sizes[0]:
            return _number_by_table(u, v, low, high)
        if sizes[0] >= HASH_FROM:
            return _number_integers(u, v)
    return (sizes[0] >= HASH_FROM and _number_texts(u, v)) or _number_by_dict(u, v)


def _column(ids: Any) -> Any:
    """Ids as a vector: NumPy's, CuPy's or, for text, perhaps Arrow's."""
    if hasattr(ids, "__arrow_c_stream__") or hasattr(ids, "__arrow_c_array__"):
        ids = _from_arrow(ids)
        if not isinstance(ids, np.ndarray):
            return ids
    if isinstance(ids, np.ma.MaskedArray) and np.ma.is_masked(ids):
        raise _missing(int(np.argmax(ids.mask)))
    ids = native(ids)
    if isinstance(ids, str | bytes) or not hasattr(ids, "__iter__"):
        raise InputError(f"The ends of the edges must be sequences of vertex ids, not {ids!r}.")
    if not hasattr(ids, "dtype"):
        listed = list(ids)
        return names_of(listed).array if set(map(type, listed)) == {int} else objects(listed)
    ids = as_array(ids)
    if ids.ndim != 1:
        raise InputError(f"The ends of the edges must be vectors, not of shape {ids.shape}.")
    if on_device(ids) or ids.dtype.kind not in "uf" or len(ids) == 0:
        return ids
    # Whole floats, as numpy.loadtxt gives them, are integers while they are exact.
    largest = 2**63 - 1 if ids.dtype.kind == "u" else 2 ** (np.finfo(ids.dtype).nmant + 1)
    exact = -largest <= ids.min() and ids.max() <= largest and np.all(ids % 1 == 0)
    return ids.astype(np.int64) if exact else ids


def _from_arrow(ids: Any) -> Any:
    if isinstance(getattr(ids, "dtype", None), np.dtype):
        return np.asarray(ids)
    import pyarrow as pa

    column = pa.chunked_array([ids] if isinstance(ids, pa.Array) else ids)
    if column.null_count:
        raise _missing(int(np.argmax(np.asarray(column.is_null()))))
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if column.type == pa.string_view():
        column = column.cast(pa.large_string())
    if column.type in (pa.string(), pa.large_string()):
        return column
    numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    return np.asarray(column) if numeric else objects(column.to_pylist())


def _missing(position: int) -> InputError:
    return InputError(f"Edge {position:,}, counted from 0, lacks a vertex. Drop or fill that row.")


def _number_on_device(u: Array, v: Array) -> tuple[Names, Array, Array]:
    xp = backend_of(u).xp
    if not all(xp.isdtype(ends.dtype, "integral") for ends in (u, v)):
        raise InputError(f"Vertex ids on a GPU must be integers, not {u.dtype} and {v.dtype}.")
    if u.dtype != v.dtype:
        u, v = xp.astype(u, xp.int64), xp.astype(v, xp.int64)
    ids = xp.sort(xp.unique_values(xp.concat([u, v])))
    return Names(to_host(ids)), xp.searchsorted(ids, u), xp.searchsorted(ids, v)


def _number_by_table(u: Array, v: Array, low: int, high: int) -> tuple[Names, Array, Array]:
    base = 0 if 0 <= low <= high - low else low  # a few idle slots spare a subtraction
    if base:
        u, v = (np.subtract(ends, base, dtype=np.int64) for ends in (u, v))
    present = np.zeros(high - base + 1, bool)
    _mark(len(u), u, v, present)
    if present.all():
        return Names(range(base, high + 1)), u, v
    row = CPU.offsets(present, index_dtype(len(present)))
    return Names(np.flatnonzero(present) + base), CPU.xp.take(row, u), CPU.xp.take(row, v)


@kernel
def _mark(k: int, u: Array, v: Array, present: Array) -> None:
    """Mark both ends of edge k as present. Reading before writing avoids false sharing."""
    if not (present[u[k]] & present[v[k]]):
        present[u[k]] = present[v[k]] = True


def _number_integers(u: Array, v: Array) -> tuple[Names, Array, Array]:
    pieces, numbers = factorize([u, v], integer_fingerprints)
    distinct = np.concatenate(pieces, dtype=np.int64)
    order = np.argsort(distinct)
    return Names(distinct[order]), *_renumbered(numbers, order)


def _number_texts(u: Any, v: Any) -> tuple[Names, Array, Array] | None:
    """Sorted text ids and each end's row, or None unless all ids are text."""
    import pyarrow as pa

    if not all(isinstance(ends[0], str | pa.Scalar) for ends in (u, v)):
        return None
    try:
        columns = [pa.chunked_array([x]) if isinstance(x, np.ndarray) else x for x in (u, v)]
    except (pa.ArrowException, UnicodeError):
        return None
    if any(c.null_count or c.type not in (pa.string(), pa.large_string()) for c in columns):
        return None
    pieces, numbers = factorize([*columns[0].chunks, *columns[1].chunks], text_fingerprints)
    distinct = pa.concat_arrays([piece.cast(pa.large_string()) for piece in pieces])
    order = text_order(distinct)
    names = Names(objects(distinct.take(order).to_pylist()))
    return names, *_renumbered(numbers, order)


def _renumbered(numbers: np.ndarray, order: Any) -> tuple[Array, Array]:
    """The two halves of ``numbers``, counted in this order."""
    row = np.empty(len(order), index_dtype(len(order)))
    row[order] = np.arange(len(order))
    u, v = np.split(CPU.xp.take(row, numbers), 2)
    return u, v


def _number_by_dict(u: Any, v: Any) -> tuple[Names, Array, Array]:
    u, v = (ends.tolist() if isinstance(ends, np.ndarray) else ends.to_pylist() for ends in (u, v))
    try:
        distinct = {*u, *v}
    except TypeError as error:
        raise InputError(f"A vertex id must be a number, a text or a tuple ({error}).") from error
    if any(map(_is_missing, distinct)):
        raise _missing(next(k for k in range(len(u)) if _is_missing(u[k]) or _is_missing(v[k])))
    try:
        ids = sorted(distinct)
    except TypeError:
        ids = sorted(distinct, key=lambda name: (type(name).__name__, str(name)))
    row = {name: k for k, name in enumerate(ids)}
    u, v = (np.fromiter(map(row.__getitem__, e), index_dtype(len(ids)), len(e)) for e in (u, v))
    return names_of(ids), u, v


def _is_missing(name: Any) -> bool:
    return name is None or type(name).__name__ == "NAType" or name != name
