"""The evidence for each number of clusters."""

from dataclasses import dataclass

import numpy as np

from ..graph.frozen import Frozen

LOOKAHEAD = 8
"""A gap is compared with the spread of this many eigenvalues after it."""
LEAST_CROWD = 0.06
"""That spread counts as at least this. Noise crowds far from 0, whereas a lattice repeats its small
values, and a step between those would pass for a gap before a crowd."""


@dataclass(frozen=True, eq=False, repr=False)
class Eigengap(Frozen):
    """How well the graph falls into each number of clusters that ``k="auto"`` looked at."""

    k: int
    """The number that was chosen."""
    candidates: np.ndarray
    strengths: np.ndarray
    """For each candidate j: the normalized Laplacian's eigenvalue μⱼ₊₁, over 2.5 times the worst
    conductance of the j clusters. From 1 they are clear."""
    conductances: np.ndarray
    """For each candidate: that worst conductance."""

    @property
    def levels(self) -> np.ndarray:
        """The clear numbers of clusters, from the coarsest to the finest."""
        return self.candidates[self.strengths >= 1]

    @property
    def clear(self) -> bool:
        """Whether the chosen number is clear."""
        return self.k in self.levels

    def __repr__(self) -> str:
        if self.clear:
            verdict = f"{self.k:,} is clear"
        else:
            verdict = f"{self.k:,} is not clear" + ("" if self.k == 1 else ", but the best guess")
        clear = self.strengths >= 1
        lines = [
            f"{count:,} clear clusters: "
            + (f"at most {_percent(worst)} of" if worst else "none of")
            + " any one's edge weight leaves it"
            for count, worst in zip(self.levels.tolist(), self.conductances[clear], strict=True)
        ]
        return ("\n" + " " * 18).join([verdict, *lines])


def _percent(share: float) -> str:
    return f"{max(100 * share, 0.001):.2g}%"


def gaps_before_crowds(values: np.ndarray, complete: bool) -> dict[int, float]:
    """For each j, the gap after the j-th of these rising μ, over the spread of those that follow.

    Clusters too leaky to be clear still show as a gap before the crowd of values that noise makes,
    and then score over 1. ``complete`` says that there are no further values.
    """
    ks = np.arange(2, (len(values) // 2 if complete else len(values) - LOOKAHEAD) + 1)
    below, above = values[ks - 1], values[ks]
    crowd = values[np.minimum(ks + LOOKAHEAD - 1, len(values) - 1)] - above
    scores = (above - below) / np.maximum(crowd, np.maximum(above / LOOKAHEAD, LEAST_CROWD))
    return dict(zip(ks.tolist(), np.round(scores, 6).tolist(), strict=True))
