"""NumPy's namespace, with the ordered sums of ``sums`` and a compiled ``take`` for long vectors.

NumPy's own ``take`` first widens every index, on one thread.
"""

import functools
from typing import Any

import numpy as np

from .cpu_sparse import gather
from .sums import ORDERED

LONG = 100_000
"""On shorter vectors, a launch costs as much as it saves."""


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    found = functools.partial(ORDERED[name], np) if name in ORDERED else getattr(np, name)
    return globals().setdefault(name, found)


def take(x: Any, indices: Any, /, *, axis: int | None = None) -> Any:
    plain = type(x) is np.ndarray and x.ndim == 1 and x.dtype.kind in "biuf" and x.itemsize <= 8
    if not (plain and np.ndim(indices) == 1 and len(indices) >= LONG and x.flags.c_contiguous):
        return np.take(x, indices, axis=axis)
    out, bits = np.empty(len(indices), x.dtype), f"u{x.itemsize}"
    gather(len(indices), x.view(bits), indices, out.view(bits))
    return out
