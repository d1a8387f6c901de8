"""Picks NumPy or CuPy and runs row kernels. The only code that imports numba or cupy."""

from .base import Array, Backend, Csr
from .dialect import (
    ENTRIES_AHEAD,
    Column,
    fetch_neighbour,
    helper,
    int64,
    mix,
    prefetch,
    read_ahead,
    unrolled,
)
from .kernels import block_kernel, host_loop, kernel, record
from .selection import CPU, backend_of, execute, to_host
from .session import Progress, concurrently, report, scipy_lapack, session_notes, thread_count

__all__ = [
    "CPU",
    "ENTRIES_AHEAD",
    "Array",
    "Backend",
    "Column",
    "Csr",
    "Progress",
    "backend_of",
    "block_kernel",
    "concurrently",
    "execute",
    "fetch_neighbour",
    "helper",
    "host_loop",
    "int64",
    "kernel",
    "mix",
    "prefetch",
    "read_ahead",
    "record",
    "report",
    "scipy_lapack",
    "session_notes",
    "thread_count",
    "to_host",
    "unrolled",
]
