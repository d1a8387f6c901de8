"""CuPy's namespace, with the ordered sums of ``sums`` and with counting by a kernel of our own.

CuPy's ``any``, ``all`` and ``count_nonzero`` include the CUB library, which costs NVRTC seconds for
each of them and each dtype.
"""

import functools
from typing import Any

from .base import Array
from .dialect import atomic_add, int64
from .kernels import kernel
from .sums import ORDERED

COUNTED = 64
"""Elements for one thread."""


@kernel
def _count_true(i: int, flags: Array, threads: int, total: Array) -> None:
    count = int64(0)
    for p in range(i, int64(flags.shape[0]), threads):
        count += int64(flags[p])
    if count != 0:
        atomic_add(total, 0, count)


class Namespace:
    def __init__(self, xp: Any) -> None:
        self._xp = xp
        vars(self).update({name: functools.partial(f, xp) for name, f in ORDERED.items()})

    def __getattr__(self, name: str) -> Any:
        return self.__dict__.setdefault(name, getattr(self._xp, name))

    def count_nonzero(self, x: Array, /, **options: Any) -> Array:
        xp = self._xp
        if options:
            return xp.count_nonzero(x, **options)
        flags = xp.reshape(x if x.dtype == xp.bool else x != 0, (-1,))
        total, threads = xp.zeros(1, dtype=xp.int64), -(-x.size // COUNTED)
        _count_true(threads, flags, threads, total)
        return total[0]

    def any(self, x: Array, /, **options: Any) -> Array:
        return self._xp.any(x, **options) if options else self.count_nonzero(x) != 0

    def all(self, x: Array, /, **options: Any) -> Array:
        return self._xp.all(x, **options) if options else self.count_nonzero(x) == x.size
