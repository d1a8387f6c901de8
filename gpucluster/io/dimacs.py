"""DIMACS and PACE files: a line 'p KIND n m', then a line for each edge."""

import re

import numpy as np

from ..errors import InputError
from ..graph.names import Names
from ..graph.rules import count
from .cells import Table
from .dialect import SPACES, Dialect, line_at
from .numbered import OTHERWISE, header_counts, read_entries
from .reading import Pairs, Request, wrong_count

PROBLEM = re.compile(
    rb"(?:[ \t]*(?:[c#%].*)?\n)*+[ \t]*p[ \t]+([A-Za-z]\S*)((?:[ \t]+\d+){2,})[ \t]*$", re.M
)
_ASIDE = b"cndvxstf#%"
"""Comments, and the lines about vertices, geometry and solutions."""
_DIALECT = Dialect(SPACES, b"[%s]" % _ASIDE, _ASIDE)


def read(data: bytes, request: Request) -> Pairs:
    if not (problem := PROBLEM.match(data)):
        raise InputError(
            f"The first line that is no comment should be 'p KIND vertices edges'. {OTHERWISE}"
        )
    kind, rules = problem[1].decode().lower(), request.rules
    counts = header_counts(problem[2].split(), line_at(data, problem.end()), "p KIND n m")
    # PACE's bipartite instances count each side.
    n, m = (counts[0] + counts[1], counts[2]) if kind == "ocr" and counts[2:] else counts[:2]
    sample = re.compile(rb"(?m)^[ \t]*[^%s\s].*" % _ASIDE).search(data, problem.end())
    fields = sample[0].split() if sample else [b"e"]
    first = int(fields[0] in (b"a", b"e"))
    values = len(fields) - first - 2
    if values > 1 or kind in ("cnf", "wcnf", "hs"):
        raise InputError(f"A 'p {kind}' file with such lines is no graph with one weight an edge.")
    lengths = kind == "sp" and values == 1 and not rules.transform
    weighted = values == 1 and rules.reads_weights and not lengths
    if not weighted:
        rules.require_weights()
    table = Table(
        data, problem.end(), _DIALECT, first + 2 + max(values, 0), None, not rules.reads_weights
    )
    u, v, w = read_entries(table, n, m, first, weighted=weighted)
    if len(u) != m and not (len(u) == 2 * m and _lists_both_ways(u, v)):
        raise wrong_count("edges", m, len(u))
    notes: tuple[str, ...] = ()
    if lengths and rules.reads_weights:
        notes = (f"ignored {count(len(u), 'length')}; --weights invert uses 1/length",)
    how = {"problem": kind, "weights": "the edges' values" if weighted else None}
    return Pairs(Names(range(1, n + 1)), u, v, w, rules, how, notes=notes, place=table.place)


def _lists_both_ways(u: np.ndarray, v: np.ndarray) -> bool:
    return np.array_equal(np.sort(u), np.sort(v))
