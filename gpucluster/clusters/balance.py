"""What a balanced partition balances: the vertices' weights, and each part's share and cap."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..backend import Array, backend_of, to_host
from ..errors import InputError
from ..graph import Graph
from ..graph.arrays import as_array
from ..multilevel.level import FIXED_POINT_BITS, fixed_point

SHARE_ERROR = 2.0**-50
"""Above the relative rounding error of a share, which must not lift it to the next whole number."""


@dataclass(frozen=True, eq=False)
class Balance:
    """The balance constraint in fixed point, where every vertex weighs at least 1."""

    weights: Array
    """Each vertex's weight."""
    shares: np.ndarray
    """What each part would weigh in a perfect split."""
    caps: np.ndarray
    """The most that each part may weigh."""
    unit: float
    """The user's weight that a fixed-point weight of 1 stands for."""

    @staticmethod
    def of(weights: Array, fractions: np.ndarray, imbalance: float) -> "Balance":
        """The constraint for these vertex weights and these fractions of their total.

        Whole weights round each share up, so that n vertices can always make k equal parts.
        """
        backend, n = backend_of(weights), weights.shape[0]
        xp, constant = backend.xp, backend.is_constant(weights)
        distinct, bits = weights[:1] if constant else weights, FIXED_POINT_BITS - 1
        heaviest = float(xp.max(distinct))
        if heaviest < 2**bits and bool(xp.all(distinct % 1 == 0)):
            total = heaviest * n if constant else float(xp.sum(weights))
            scale = 2.0 ** (bits - int(total).bit_length())
            weightless = 0 if constant else int(xp.sum(xp.astype(weights == 0, xp.int64)))
            if weightless + 1 <= scale:  # at 1 each, they add up to less than a whole weight
                fixed = xp.broadcast_to(xp.maximum(distinct * scale, 1.0), (n,))
                shares = total * fractions
                rounded_up = np.ceil(shares * (1 - SHARE_ERROR))
                caps = np.floor(np.minimum((1 + min(imbalance, total)) * rounded_up, total))
                return Balance(fixed, shares * scale, caps * scale + weightless, 1 / scale)
        power_of_two = 2.0 ** (math.frexp(heaviest)[1] - 1)  # dividing by it rounds nothing
        fixed = xp.maximum(fixed_point(weights / power_of_two), 1.0)
        total = float(xp.sum(fixed))
        caps = np.ceil(total * np.minimum((1 + imbalance) * fractions, 1))
        return Balance(fixed, total * fractions, caps, heaviest / float(xp.max(fixed)))

    def refuse_if_impossible(self, graph: Graph) -> None:
        """Raise if some vertex fits in no part, or some part has room for no vertex."""
        xp = backend_of(self.weights).xp
        if (heaviest := float(xp.max(self.weights))) > self.caps.max():
            name = graph.names[[int(xp.argmax(self.weights))]].tolist()[0]
            raise InputError(
                f"Vertex {name!r} alone weighs {heaviest * self.unit:,.6g}, and no part may weigh "
                f"over {self.caps.max() * self.unit:,.6g}. Ask for fewer parts, or allow an "
                f"imbalance of {heaviest / self.shares.max() - 1 + 5e-4:.3f} or more."
            )
        if (lightest := float(xp.min(self.weights))) > self.caps.min():
            raise InputError(
                f"Part {self.caps.argmin()} may weigh only {self.caps.min() * self.unit:,.6g}, and "
                f"the lightest vertex weighs {lightest * self.unit:,.6g}. Give it a larger share."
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
    if hasattr(balance, "items") and not hasattr(balance, "columns"):
        places = graph.naming.in_order({name: p for p, (name, _) in enumerate(balance.items())})
        if len(balance) > len(places):
            raise InputError("balance lists a vertex twice, and it can have only one weight.")
        balance = as_array([value for _, value in balance.items()])[places]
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
    values = values.astype(np.float64) / values.max()
    return np.maximum(values / math.fsum(values), 2.0**-100)  # no share may underflow to 0


def _is_real(xp: Any, values: Array) -> bool:
    kinds = ("bool", "integral", "real floating")
    return (
        values.dtype.kind in "biuf"
        if isinstance(values, np.ndarray)
        else xp.isdtype(values.dtype, kinds)
    )
