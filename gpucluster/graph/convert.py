"""From what the caller has in memory to a Graph."""

from typing import Any

import scipy.sparse

from .cleaning import from_pairs
from .core import Graph
from .names import Names


def as_graph(data: Any, **options: Any) -> Graph:
    """The Graph of a sparse matrix or a dense array."""
    if isinstance(data, Graph):
        return data
    matrix = scipy.sparse.coo_array(data)
    return from_pairs(Names(range(matrix.shape[0])), matrix.row, matrix.col, matrix.data, **options)


def borrow_graph(data: Any) -> Graph:
    """Like :func:`as_graph`, for the length of one call: it may share the caller's arrays."""
    return as_graph(data)
