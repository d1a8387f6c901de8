"""What the formats share whose vertices are numbered from 1."""

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from ..graph.limits import require_room
from .cells import Table, as_read
from .values import joined_ids, row_numbers

CONTENT_LINE = re.compile(rb"(?m)^[ \t]*[^%\s].*\n?")
"""A line that is neither empty nor a % comment."""
OTHERWISE = "If the file is a list of edges, use --format edgelist."


def header_counts(fields: Sequence[bytes], line: int, form: str) -> list[int]:
    """The whole numbers of a header line, whose expected ``form`` goes into the message."""
    if not fields or not all(field.isdigit() and len(field) < 100 for field in fields):
        shown = b" ".join(fields)[:60].decode(errors="replace")
        raise InputError(f"Line {line:,} should be the header '{form}', but has {shown!r}.")
    return [int(field) for field in fields]


def read_entries(
    table: Table, n: int, claimed: int, first: int, *, weighted: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Rows, columns and perhaps values, from the columns that start at ``first``."""
    # A file cannot hold more entries than bytes, so a larger claim fails as a wrong count.
    require_room(n, min(claimed, len(table.data)))
    number = functools.partial(row_numbers, n=n)
    wanted: dict[int, Callable[[Any], Any]] = {first: number, first + 1: number}
    if weighted:
        wanted[first + 2] = as_read
    u, v, *rest = table.read(wanted, integers=not weighted)
    u, v = joined_ids(u, v)
    return u, v, table.numbers(rest[0]) if rest else None
