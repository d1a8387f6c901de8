"""Matrix Market files, as coordinates or as a full array."""

import re
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..graph.matrices import square_size
from ..graph.names import Names
from ..graph.rules import Direction
from .cells import Table, as_read
from .dialect import Dialect, line_at
from .numbered import CONTENT_LINE, OTHERWISE, header_counts, read_entries
from .reading import Pairs, Request, wrong_count

BANNER = re.compile(rb"\s*%+ *MatrixMarket(.*)", re.I)
_LAYOUTS = {"coordinate": 3, "array": 2}
"""How many numbers the size line has."""
_FIELDS = {"pattern": 0, "real": 1, "double": 1, "integer": 1, "unsigned-integer": 1, "complex": 2}
_SYMMETRIES = ("general", "symmetric", "hermitian", "skew-symmetric")


def read(data: bytes, request: Request) -> Pairs:
    layout, field, symmetry = _banner(data)
    start, sizes, notes = _size_line(data, layout, field)
    n, rules = square_size(tuple(sizes[:2])), request.rules
    if rules.reads_weights and (field == "complex" or symmetry == "skew-symmetric"):
        kind = "complex" if field == "complex" else "skew-symmetric, so half its entries negative"
        raise InputError(f"The matrix is {kind}. Use --weights ignore to read its pattern.")
    if field == "pattern":
        rules.require_weights()
    if symmetry != "general":  # the other triangle is implied, so there is nothing to combine
        rules = replace(rules, symmetrize="max")
    width = _FIELDS[field] + 2 * (layout == "coordinate")
    hint = f"The banner says '{layout} {field}'."
    table = Table(data, start, Dialect(), width, None, not rules.reads_weights, hint)
    if layout == "coordinate":
        u, v, w = read_entries(table, n, sizes[2], 0, weighted=_FIELDS[field] == 1)
        if len(u) != sizes[2]:
            raise wrong_count("entries", sizes[2], len(u))
    else:
        u, v, w = _read_array(table, n, symmetry)
    how = {"matrix": f"{layout} {field} {symmetry}", "weights": None if w is None else "the values"}
    direction: Direction = "directed" if symmetry == "general" else "listed"
    place = table.place if layout == "coordinate" else None
    return Pairs(Names(range(1, n + 1)), u, v, w, rules, how, direction, notes, place)


def _banner(data: bytes) -> list[str]:
    found = BANNER.match(data)
    said = found[1].decode().lower().split() if found else []
    choices = (["matrix"], _LAYOUTS, _FIELDS, _SYMMETRIES)
    known = len(said) == 4 and all(word in c for word, c in zip(said, choices, strict=True))
    if not known or (said[1] == "array" and _FIELDS[said[2]] != 1):
        raise InputError(
            "Line 1 should be a banner such as '%%MatrixMarket matrix coordinate real general'. "
            + OTHERWISE
        )
    return said[1:]


def _size_line(data: bytes, layout: str, field: str) -> tuple[int, list[int], tuple[str, ...]]:
    """Where the entries start, the sizes, and a note if these stood in a comment."""
    found = CONTENT_LINE.search(data)
    if found is None:
        raise InputError("There is no size line after the banner. The file may be cut short.")
    fields, form = found[0].split(), "rows columns entries"
    # The Network Repository comments its size lines out.
    hidden = re.search(
        rb"% *((\d+) +\2 +\d+)\s*$", data[max(0, found.start() - 80) : found.start()]
    )
    if hidden and layout == "coordinate" and not _is_size_line(found, field, hidden[1]):
        notes = ("took the matrix's size from a comment",)
        return found.start(), header_counts(hidden[1].split(), 2, form), notes
    line = line_at(data, found.start())
    if len(fields) != _LAYOUTS[layout]:
        raise InputError(f"Line {line:,} should give the matrix's size, as in '{form}'.")
    return found.end(), header_counts(fields, line, form), ()


def _is_size_line(line: re.Match[bytes], field: str, commented: bytes) -> bool:
    """Whether the first line below a comment 'n n m' gives the size, and is no entry."""
    fields = line[0].split()
    if len(fields) != 3 or _FIELDS[field] != 1 or fields == commented.split():
        return len(fields) == 3
    if fields[0] != fields[1] or not fields[2].isdigit():
        return False
    below = sum(1 for _ in CONTENT_LINE.finditer(line.string, line.end()))
    return fields[2] == b"%d" % below


def _read_array(table: Table, n: int, symmetry: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    values = table.numbers(table.read({0: as_read})[0])
    skipped = int(symmetry == "skew-symmetric")
    expected = n * n if symmetry == "general" else n * (n + 1) // 2 - skipped * n
    if len(values) != expected:
        raise wrong_count("entries", expected, len(values))
    stored = np.flatnonzero(values)
    if symmetry == "general":
        v, u = np.divmod(stored, max(n, 1))
    else:
        v, u = (ends[stored] for ends in np.triu_indices(n, skipped))
    return u, v, values[stored]
