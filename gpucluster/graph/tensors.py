"""From the graphs of machine learning to a Graph: an ``edge_index``, or a sparse tensor."""

from dataclasses import asdict
from numbers import Integral
from typing import Any

import numpy as np

from ..backend import Backend, backend_of
from ..errors import InputError
from .arrays import SEQUENCES, as_array, beside
from .cleaning import no_edges
from .core import Graph, from_pairs
from .ids import given_names
from .limits import require_room
from .names import Names
from .rules import Rules


def is_edge_index(data: Any, num_nodes: int | None) -> bool:
    """Whether an array is two rows of integers. Nested lists could as well be two edges."""
    if num_nodes is not None:
        return True
    shape = () if isinstance(data, SEQUENCES) else tuple(getattr(data, "shape", ()))
    if len(shape) != 2 or shape[0] != 2 or shape[1] == 2:
        return False
    ends = as_array(data)
    return bool(backend_of(ends).xp.isdtype(ends.dtype, "integral"))


def from_edge_index(data: Any, weights: Any, num_nodes: Any, names: Any, rules: Rules) -> Graph:
    """Each column is an edge in one direction, as in PyTorch Geometric: both make one edge."""
    ends = as_array(data)
    xp = backend_of(ends).xp
    if ends.ndim != 2 or ends.shape[0] != 2 or not xp.isdtype(ends.dtype, "integral"):
        raise InputError(
            "With num_nodes, give an edge_index: a 2 × E array of integers. This has shape "
            f"{tuple(ends.shape)} and type {ends.dtype}."
        )
    if isinstance(num_nodes, bool) or not isinstance(num_nodes, Integral | None):
        raise InputError(f"num_nodes must be a whole number, not {num_nodes!r}.")
    if np.ma.is_masked(data):
        raise InputError("Some ends of edges are masked. Drop those columns.")
    if ends.shape[1] == 0:
        raise no_edges()
    if weights is None:
        rules.require_weights()

    def build(_: Backend) -> Graph:
        low, high = int(xp.min(ends)), int(xp.max(ends))
        n = len(names) if hasattr(names, "__len__") else high + 1
        n = n if num_nodes is None else int(num_nodes)
        if low < 0 or high >= n:
            raise InputError(
                f"This edge_index holds {low if low < 0 else high:,}, and there are {max(n, 0):,} "
                "vertices, numbered from 0. For other ids, use Graph.from_edges(*edge_index)."
            )
        require_room(n, ends.shape[1])
        return from_pairs(given_names(names, n), ends[0, :], ends[1, :], weights, **asdict(rules))

    return beside(ends, build)


def is_sparse_tensor(data: Any) -> bool:
    return hasattr(data, "to_sparse_coo") and "sparse" in str(data.layout)


def from_sparse_tensor(tensor: Any, names: Names, rules: Rules) -> Graph:
    """A square PyTorch tensor in any sparse layout."""
    entries = tensor.detach().to_sparse_coo().coalesce()
    ends, weights = as_array(entries.indices()), as_array(entries.values())
    if ends.shape[0] != 2:
        raise InputError("Both dimensions of a sparse tensor must be sparse. Use .to_dense().")
    return beside(
        ends, lambda _: from_pairs(names, ends[0, :], ends[1, :], weights, **asdict(rules))
    )
