"""The commonest block of text, two small integers a line, read in one pass over its bytes.

Through Arrow's parser, such a file takes about 1.4 times as long to become a Graph.
"""

import numpy as np

from ..backend import Array, host_loop

NEWLINE, ZERO, NINE = b"\n09"
MAX_DIGITS = 9
"""So many always fit 32 bits."""


@host_loop
def _read_pairs(text: Array, delimiter: int, other_delimiter: int, out: Array) -> np.int64:
    """How many numbers there are, or 0 if a line has any other form. The text ends a line."""
    p = np.uint64(0)  # unsigned, so that indexing needs no test for a negative position
    k = np.uint64(0)
    one = np.uint64(1)
    while p < np.uint64(text.shape[0]):
        start = p
        value = np.uint64(0)
        while text[p] >= ZERO and text[p] <= NINE:
            value = value * np.uint64(10) + np.uint64(text[p]) - np.uint64(ZERO)
            p += one
        if p - start - one >= np.uint64(MAX_DIGITS) or (text[start] == ZERO and p - start > one):
            return np.int64(0)
        if k & one:
            if text[p] != NEWLINE:
                return np.int64(0)
        elif text[p] != delimiter and text[p] != other_delimiter:
            return np.int64(0)
        out[k] = value
        p += one
        k += one
    return np.int64(k)


def integer_pairs(block: memoryview, delimiter: str) -> list[np.ndarray] | None:
    """Both columns, if every line is two plain integers with one delimiter between them."""
    if block[-1] != NEWLINE:
        return None
    out = np.empty(len(block) // 2, np.int32)
    other = "\t" if delimiter == " " else delimiter
    found = _read_pairs(np.frombuffer(block, np.uint8), ord(delimiter), ord(other), out)
    return [out[side:found:2].copy() for side in (0, 1)] if found else None
