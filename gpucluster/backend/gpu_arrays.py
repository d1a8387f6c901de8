"""CuPy's namespace, with the ordered sums of ``sums``, and kernels that are quicker to compile.

CuPy's ``any``, ``all``, ``count_nonzero`` and integer ``sum`` include the CUB library, which costs
NVRTC seconds for each of them and each dtype. Its ``take`` costs four times as much as ours.
"""

import functools
from typing import Any

from .base import Array
from .cpu_sparse import gather
from .dialect import atomic_add, int64
from .kernels import kernel
from .sums import ORDERED

TERMS_A_THREAD = 64


@kernel
def _add_integers(i: int, terms: Array, threads: int, total: Array) -> None:
    own = int64(0)
    for p in range(i, int64(terms.shape[0]), threads):
        own += int64(terms[p])
    if own != 0:
        atomic_add(total, 0, own)


class Namespace:
    def __init__(self, xp: Any) -> None:
        self._xp = xp

    def __getattr__(self, name: str) -> Any:
        xp = self._xp
        found = functools.partial(ORDERED[name], xp) if name in ORDERED else getattr(xp, name)
        return self.__dict__.setdefault(name, found)

    def _total(self, x: Array) -> Array:
        xp = self._xp
        total, threads = xp.zeros(1, dtype=xp.int64), -(-x.size // TERMS_A_THREAD)
        _add_integers(threads, xp.reshape(x, (-1,)), threads, total)
        return total[0]

    def sum(self, x: Array, /, **options: Any) -> Array:
        if options or not self._xp.isdtype(x.dtype, "signed integer"):
            return ORDERED["sum"](self._xp, x, **options)
        return self._total(x)

    def count_nonzero(self, x: Array, /, **options: Any) -> Array:
        xp = self._xp
        if options:
            return xp.count_nonzero(x, **options)
        return self._total(x if x.dtype == xp.bool else x != 0)

    def any(self, x: Array, /, **options: Any) -> Array:
        return self._xp.any(x, **options) if options else int(self.count_nonzero(x)) != 0

    def all(self, x: Array, /, **options: Any) -> Array:
        return self._xp.all(x, **options) if options else int(self.count_nonzero(x)) == x.size

    def take(self, x: Array, indices: Array, /, **options: Any) -> Array:
        if x.ndim != 1 or indices.ndim != 1:
            return self._xp.take(x, indices, **options)
        out = self._xp.empty(indices.shape, dtype=x.dtype)
        gather(indices.shape[0], x, indices, out)
        return out
