"""Kernels over the entries of marked rows: one body, shared out in the way that suits each device.

A CPU gives a whole row to one thread, with scratch that stays in its cache. A GPU gives each short
run of entries a thread, and joins them with integer atomics, so that a hub costs no more than its
entries. Both add up whole numbers only, and so give the same bits.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from . import cpu_entries, gpu_entries
from .base import Array, Backend, Csr
from .cpu_entries import LINE, NO_RATING
from .dialect import specialize
from .kernels import kernel, unrecorded
from .selection import CPU, backend_of

__all__ = ["NO_RATING", "Marks", "RowWork", "entry_kernel", "marked_kernel", "tally_kernel"]

Body = Callable[..., Any]


class Marks(NamedTuple):
    """A choice of rows that kernels can change between launches, without waiting for the host."""

    values: Array
    """A byte for each row, and zeros up to a multiple of 64."""
    chosen: Array
    """One int64 above 0. The rows with this value are the marked ones."""

    @staticmethod
    def none(backend: Backend, n: int, chosen: Array | None = None) -> "Marks":
        chosen = backend.full(1, 1, backend.xp.int64) if chosen is None else chosen
        return Marks(backend.zeros(-(-n // LINE) * LINE, backend.xp.uint8), chosen)

    @staticmethod
    def all(backend: Backend, n: int) -> "Marks":
        marks = Marks.none(backend, n)
        marks.values[:n] = 1
        return marks


class RowWork:
    """A matrix, with the scratch that kernels over its entries need. Use it from one thread."""

    def __init__(self, matrix: Csr) -> None:
        self.matrix, self.backend = matrix, backend_of(matrix.indptr)

    @cached_property
    def everywhere(self) -> Marks:
        return Marks.all(self.backend, self.matrix.n_rows)

    @cached_property
    def shares(self) -> Any:
        """How the rows are shared among threads."""
        layout = cpu_entries.Shares if self.backend is CPU else gpu_entries.Runs
        return unrecorded(lambda: layout(self.matrix))


def _instance(template: Body, origin: Body, leading: int, **bodies: Body) -> Callable[..., None]:
    return kernel(specialize(template, origin, origin.__code__.co_argcount - leading, **bodies))


def marked_kernel(body: Body) -> Callable[..., None]:
    """Turn ``body(i, *args)`` into ``launch(marks, *args)``, which runs it for each marked row."""
    on_cpu = _instance(cpu_entries._marked, body, 1, BODY=body)
    on_gpu = _instance(gpu_entries._marked, body, 1, BODY=body)

    def launch(marks: Marks, *args: Any) -> None:
        if backend_of(marks.values) is CPU:
            on_cpu(marks.values.shape[0] // LINE, *marks, *args)
        else:
            on_gpu(marks.values.shape[0], *marks, *args)

    return launch


def entry_kernel(body: Body) -> Callable[..., None]:
    """Turn ``body(i, j, weight, *args)`` into ``launch(work, marks, out, *args)``.

    It runs the body for each entry of each marked row i, and adds the int64 that it returns to
    ``out[i]``. ``out`` may be empty, if the body is there for what it writes. The body gets the
    weight truncated to an int64.
    """
    on_cpu = _instance(cpu_entries._summed, body, 3, BODY=body)
    on_gpu = _instance(gpu_entries._summed, body, 3, BODY=body)

    def launch(work: RowWork, marks: Marks, out: Array, *args: Any) -> None:
        run, shares = (on_cpu if work.backend is CPU else on_gpu), work.shares
        run(shares.count, *marks, *work.matrix, *shares.arrays, out, *args)

    return launch


def tally_kernel(rate: Body) -> Callable[[Body], Callable[..., None]]:
    """Declare a kernel that finds each marked row's best label among those of its neighbours.

    ``rate(i, label, weight, *args)`` is given the row's total weight to a label other than its
    own, and returns an int64, or ``NO_RATING`` to rule the label out. The decorated
    ``decide(i, label, rating, own_weight, *args)`` then gets the highest rated label, the first met
    of equals, or −1 if there is none. It may change row i's mark, but nothing that ``rate`` reads.
    The result is ``launch(work, marks, labels, *args)``.
    """

    def declare(decide: Body) -> Callable[..., None]:
        on_cpu = _instance(cpu_entries._tallied, decide, 4, RATE=rate, DECIDE=decide)
        rated = _instance(gpu_entries._rated, decide, 4, RATE=rate)
        decided = _instance(gpu_entries._decided, decide, 4, DECIDE=decide)

        def launch(work: RowWork, marks: Marks, labels: Array, *args: Any) -> None:
            shares = work.shares
            rows = (shares.count, *marks, *work.matrix, *shares.arrays, labels, *shares.tables)
            if work.backend is CPU:
                on_cpu(*rows, *args)
                return
            gpu_entries.fill_tables(*rows)
            rated(*rows, False, *args)
            rated(*rows, True, *args)
            gpu_entries.clear_tables(*rows)
            indices, outcome = work.matrix.indices, shares.tables[2:]
            decided(work.matrix.n_rows, *marks, indices, labels, *outcome, *args)

        return launch

    return declare
