"""What a balanced partition balances: the vertices' weights, and each part's share and cap."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..backend import Array, backend_of, to_host
from ..errors import InputError
from ..graph import Graph
from ..graph.arrays import as_array
from ..multilevel.level import FIXED_POINT_BITS, fixed_point


@dataclass(frozen=True, eq=False)
class Balance:
    """In fixed point, where every vertex weighs at least 1."""

    weights: Array
    shares: np.ndarray
    caps: np.ndarray
    unit: float
    """What a weight of 1 is for the user."""

    @staticmethod
    def of(weights: Array, fractions: np.ndarray, imbalance: float) -> "Balance":
        """Whole weights round each share up, so that n vertices can always make k equal parts."""
        backend, n = backend_of(weights), weights.shape[0]
        xp, constant = backend.xp, backend.is_constant(weights)
        distinct = weights[:1] if constant else weights
        heaviest = float(xp.max(distinct))
        # Below that unit there must be room for the vertices without weight, at 1 each.
        whole = heaviest * n * n < 2**FIXED_POINT_BITS and bool(xp.all(distinct % 1 == 0))
        if whole := whole or (constant and heaviest == 1):
            total = heaviest * n if constant else float(xp.sum(weights))
            scale = 2.0 ** (FIXED_POINT_BITS - 1 - int(total).bit_length())
            fixed = xp.broadcast_to(xp.maximum(distinct * scale, 1.0), (n,))
            shares = total * fractions
            caps = np.floor(np.minimum((1 + imbalance) * np.ceil(shares * (1 - 1e-13)), total))
            spare = 0 if constant else float(xp.sum(xp.astype(weights == 0, xp.int64)))
            return Balance(fixed, shares * scale, caps * scale + spare, 1 / scale)
        fixed = xp.maximum(fixed_point(weights / heaviest), 1.0)
        total = float(xp.sum(fixed))
        caps = np.ceil(np.minimum((1 + imbalance) * total * fractions, total))
        return Balance(fixed, total * fractions, caps, heaviest / float(xp.max(fixed)))

    def refuse_if_impossible(self, graph: Graph) -> None:
        xp = backend_of(self.weights).xp
        if (heaviest := float(xp.max(self.weights))) > self.caps.max():
            name = graph.names[[int(xp.argmax(self.weights))]].tolist()[0]
            raise InputError(
                f"Vertex {name!r} alone weighs {heaviest * self.unit:,.6g}, and no part may weigh "
                f"over {self.caps.max() * self.unit:,.6g}. Ask for fewer parts, or allow an "
                f"imbalance of {heaviest / self.shares.max() - 1 + 5e-4:.3f} or more."
            )


def vertex_weights(graph: Graph, balance: Any) -> Array | str:
    """The weights that ``balance`` stands for, checked, or else "vertices" or "volume"."""
    if balance is None:
        balance = "vertices" if graph.vertex_weights is None else graph.vertex_weights
        if np.ndim(balance) == 2:
            raise InputError(
                f"The graph has {np.shape(balance)[1]} weights for each vertex, and only one can "
                "be balanced. Set balance to 'vertices', 'volume' or one of them: "
                "graph.vertex_weights[:, 0] in Python, or --balance 1 in the command."
            )
    if isinstance(balance, str) and balance in ("vertices", "volume"):
        return balance
    wanted = f"'vertices', 'volume' or a number for each of the {graph.n_vertices:,} vertices"
    if isinstance(balance, str):
        raise InputError(f"balance must be {wanted}, not {balance!r}.")
    if hasattr(balance, "items"):
        places = graph.naming.in_order({name: p for p, (name, _) in enumerate(balance.items())})
        balance = np.array([value for _, value in balance.items()])[places]
    values = as_array(balance)
    xp = backend_of(values).xp
    if values.shape != (graph.n_vertices,) or not _is_real(xp, values):
        raise InputError(f"balance must be {wanted}; this is {values.dtype} {tuple(values.shape)}.")
    values = xp.astype(values, xp.float64)
    if not (float(xp.min(values)) >= 0 and 0 < float(xp.max(values)) < np.inf):
        raise InputError("The weights to balance must be finite, at least 0, and not all 0.")
    return values


def fractions_of(shares: Any, k: int) -> np.ndarray:
    """Each part's fraction of the total."""
    if shares is None:
        return np.full(k, 1 / k)
    values = to_host(as_array(shares))
    if (
        values.shape != (k,)
        or not _is_real(np, values)
        or not np.all((values > 0) & (values < np.inf))
    ):
        raise InputError(f"shares must hold a positive number for each of the {k:,} parts.")
    values = values / values.max()
    return values / values.sum()


def _is_real(xp: Any, values: Array) -> bool:
    kinds = ("bool", "integral", "real floating")
    return (
        values.dtype.kind in "biuf"
        if isinstance(values, np.ndarray)
        else xp.isdtype(values.dtype, kinds)
    )
