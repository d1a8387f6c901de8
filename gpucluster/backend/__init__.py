"""Picks NumPy or CuPy and runs row kernels. The only code that imports numba or cupy."""

from .base import Array, Backend, Csr
from .blas import scipy_lapack
from .dialect import (
    ENTRIES_AHEAD,
    Column,
    atomic_add,
    atomic_max,
    choose,
    fetch_neighbour,
    helper,
    int64,
    mix,
    prefetch,
    read_ahead,
    unrolled,
)
from .entries import NO_RATING, Marks, RowWork, entry_kernel, marked_kernel, tally_kernel
from .kernels import block_kernel, host_loop, kernel, record
from .pieces import PIECE, Pieces, group_sums, owner, piece
from .searches import search_order
from .selection import CPU, backend_of, execute, to_host
from .session import Progress, concurrently, report, session_notes, thread_count

__all__ = [
    "CPU",
    "ENTRIES_AHEAD",
    "NO_RATING",
    "PIECE",
    "Array",
    "Backend",
    "Column",
    "Csr",
    "Marks",
    "Pieces",
    "Progress",
    "RowWork",
    "atomic_add",
    "atomic_max",
    "backend_of",
    "block_kernel",
    "choose",
    "concurrently",
    "entry_kernel",
    "execute",
    "fetch_neighbour",
    "group_sums",
    "helper",
    "host_loop",
    "int64",
    "kernel",
    "marked_kernel",
    "mix",
    "owner",
    "piece",
    "prefetch",
    "read_ahead",
    "record",
    "report",
    "scipy_lapack",
    "search_order",
    "session_notes",
    "tally_kernel",
    "thread_count",
    "to_host",
    "unrolled",
]
