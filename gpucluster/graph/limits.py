"""The sizes past which input is refused, before anything of that size is allocated."""

from ..backend.machine import memory as machine_memory
from ..errors import BackendError, InputError

MAX_VERTICES = 2**32
MAX_EDGES = 2**36
BYTES_PER_VERTEX = 40
BYTES_PER_EDGE = 24
"""The least that building a graph takes. Only what cannot fit is refused."""


def require_room(n_vertices: int, n_edges: int) -> None:
    """Refuse a graph that is past the limits, or past the memory that this process may use."""
    for what, size, limit in (
        ("vertices", n_vertices, MAX_VERTICES),
        ("edges", n_edges, MAX_EDGES),
    ):
        if size > limit:
            raise InputError(f"The input claims {size:,} {what}, and the limit is {limit:,}.")
    needed = BYTES_PER_VERTEX * n_vertices + BYTES_PER_EDGE * n_edges
    require_memory(needed, f"A graph of {n_vertices:,} vertices and {n_edges:,} edges")


def require_memory(needed: int, what: str) -> None:
    if needed > (total := machine_memory()):
        raise BackendError(
            f"{what} needs at least {needed / 1e9:,.1f} GB of memory, "
            f"and this machine has {total / 1e9:,.1f} GB for this process."
        )
