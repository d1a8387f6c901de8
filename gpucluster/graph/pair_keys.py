"""From COO to CSR order, by a bucket sort of integer keys, which either backend sorts fastest.

A key holds, from the top: a row's low bits, the column, the pair's position if its weight will
be looked up, and whether the pair was reversed. The row's high bits choose a part, and parts are
sorted apart. So keys fit 63 bits at any size, and a CPU sorts within its cache, on all threads.
"""

from typing import NamedTuple

import numpy as np

from ..backend import Array, backend_of, kernel
from ..errors import InputError
from .rules import Direction

PART_KEYS = 2**14
"""Keys in a part. Smaller parts sort faster, but scattering keys into more parts is slower."""
MAX_PART_BITS = 10
PAIRS_PER_PART = 64
"""A thread scatters this many pairs for each part: more give longer runs but fewer threads."""
MIN_CHUNK = 1024


class SortedKeys(NamedTuple):
    starts: Array
    """Where each row's keys start, and where the last one's end."""
    keys: Array
    column_bits: int
    payload_bits: int


@kernel
def _bucket_keys(
    c: int,
    u: Array,
    v: Array,
    m: int,
    chunk: int,
    upper_only: int,
    reversed_bit: int,
    row_bits: int,
    column_bits: int,
    payload_bits: int,
    parts: int,
    cursor: Array,
    keys: Array,
) -> None:
    """Write both keys of each pair in chunk c. With no room for keys, only count them."""
    low = (np.int64(1) << row_bits) - 1
    for e in range(c * chunk, min((c + 1) * chunk, m)):
        i = np.int64(u[e])
        j = np.int64(v[e])
        payload = np.int64(2 * e) if payload_bits > 1 else np.int64(0)
        if i <= j or upper_only == 0:
            slot = c * parts + (i >> row_bits)
            if keys.shape[0] > 0:
                keys[cursor[slot]] = ((((i & low) << column_bits) | j) << payload_bits) | payload
            cursor[slot] += 1
        if i < j or (i > j and upper_only == 0):
            slot = c * parts + (j >> row_bits)
            payload += reversed_bit
            if keys.shape[0] > 0:
                keys[cursor[slot]] = ((((j & low) << column_bits) | i) << payload_bits) | payload
            cursor[slot] += 1


def sorted_keys(n: int, u: Array, v: Array, direction: Direction, *, located: bool) -> SortedKeys:
    """A key in row u and one in row v for each pair. ``located`` keys hold its position."""
    backend = backend_of(u)
    xp, m = backend.xp, u.shape[0]
    column_bits = max(n - 1, 1).bit_length()
    payload_bits = 1 + located * m.bit_length()
    shift = column_bits + payload_bits
    if shift > 63:
        raise InputError(f"{m:,} weighted entries on {n:,} vertices are more than can be sorted.")
    part_bits = min((2 * m // PART_KEYS).bit_length(), MAX_PART_BITS) * backend.wants_locality
    row_bits = max(0, min(column_bits - part_bits, 63 - shift))
    parts = ((n - 1) >> row_bits) + 1
    chunk = max(MIN_CHUNK, PAIRS_PER_PART * parts)
    chunks = -(-m // chunk)
    layout = (
        *(u, v, m, chunk, int(direction == "mirrored"), int(direction in ("directed", "listed"))),
        *(row_bits, column_bits, payload_bits, parts),
    )

    def transposed(table: Array, rows: int) -> Array:
        return xp.reshape(xp.permute_dims(xp.reshape(table, (rows, -1)), (1, 0)), (-1,))

    counts = backend.zeros(chunks * parts, xp.int64)
    _bucket_keys(chunks, *layout, counts, backend.empty(0, xp.int64))
    offsets = backend.offsets(transposed(counts, chunks), xp.int64)
    ends = backend.to_host(offsets[::chunks]).tolist()
    keys = backend.empty(ends[-1], xp.int64)
    _bucket_keys(chunks, *layout, transposed(offsets[:-1], parts), keys)
    starts = backend.full(n + 1, ends[-1], xp.int64)
    least_keys = backend.arange(min(1 << row_bits, n), xp.int64) << shift

    def sort(part: int) -> None:
        first, last = part << row_bits, min((part + 1) << row_bits, n)
        starts[first:last] = ends[part]
        if ends[part] < ends[part + 1]:
            span = slice(ends[part], ends[part + 1])
            keys[span] = ordered = xp.sort(keys[span], stable=False)
            starts[first:last] += xp.searchsorted(ordered, least_keys[: last - first])

    backend.each(sort, range(parts))
    return SortedKeys(starts, keys, column_bits, payload_bits)
