"""NumPy's namespace, with compiled versions of the two calls that are slowest on long vectors.

They give the same bits. NumPy's ``take`` first widens every index, on one thread, and its running
sum of floats takes ten times as long as that of integers.
"""

from typing import Any

import numpy as np

from .cpu_sparse import gather, running_sum

LONG = 100_000
"""On shorter vectors, a launch costs as much as it saves."""


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return globals().setdefault(name, getattr(np, name))


def take(x: Any, indices: Any, /, *, axis: int | None = None) -> Any:
    plain = type(x) is np.ndarray and x.ndim == 1 and x.dtype.kind in "biuf" and x.itemsize <= 8
    if not (plain and np.ndim(indices) == 1 and len(indices) >= LONG and x.flags.c_contiguous):
        return np.take(x, indices, axis=axis)
    out, bits = np.empty(len(indices), x.dtype), f"u{x.itemsize}"
    gather(len(indices), x.view(bits), indices, out.view(bits))
    return out


def cumulative_sum(x: Any, /, *, axis: int | None = None, **options: Any) -> Any:
    if options or x.dtype != np.float64 or x.ndim != 1 or len(x) < LONG:
        return np.cumulative_sum(x, axis=axis, **options)
    out = np.empty(len(x))
    running_sum(x, out)
    return out
