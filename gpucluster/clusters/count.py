"""How many clusters the eigenvalues point to."""

from dataclasses import dataclass

import numpy as np

from ..graph.frozen import Frozen

LOOKAHEAD = 8
"""A gap is compared with the spread of this many eigenvalues after it."""
MARGIN = 1.5
"""How far a ratio must exceed that of a path or a ring, which have no clusters, to be clear."""
LEAST_CROWD = 0.06
"""A smaller gap in μ counts by its ratio alone. Noise crowds far from 0, whereas a lattice repeats
its small values, and a step between those would pass for a gap before a crowd."""
ZERO = 1e-300


@dataclass(frozen=True, eq=False, repr=False)
class Eigengap(Frozen):
    """The evidence for each number of clusters: how sharply the eigenvalues fall after it."""

    candidates: np.ndarray
    strengths: np.ndarray
    """For each candidate. Graphs without clusters stay under 1."""

    @property
    def k(self) -> int:
        """The strongest candidate, and of equals the smallest."""
        return int(self.candidates[np.argmax(np.round(self.strengths, 6))])

    @property
    def clear(self) -> bool:
        return bool(self.strengths.max() >= 1)

    def __repr__(self) -> str:
        best = np.argsort(-np.round(self.strengths, 6), stable=True)[:3]
        listed = ", ".join(f"k={self.candidates[i]}: {self.strengths[i]:.3g}" for i in best)
        verdict = "clear" if self.clear else "not clear"
        return f"{verdict} (strength of the eigengap at {listed}; clear from 1)"


def eigengap(values: np.ndarray, components: int, complete: bool) -> Eigengap:
    """The evidence in the rising μ of a graph's components. ``complete`` says that these are all.

    Well-separated clusters show as a large ratio between two successive values, and noisy ones as
    a gap before the crowd of values that noise makes. The stronger sign counts.
    """
    last = len(values) // 2 if complete else len(values) - LOOKAHEAD
    ks = np.arange(max(2, components), last + 1)
    if len(ks) == 0:
        return Eigengap(np.array([max(2, components)]), np.array([float(components > 1)]))
    values = np.maximum(values - values[0], ZERO)
    below, above = values[ks - 1], values[ks]
    featureless = np.minimum((ks + components) / np.maximum(ks - components, 1), 2.0) ** 2
    by_ratio = np.log(above / below) / np.log(MARGIN * featureless)
    crowd = values[np.minimum(ks + LOOKAHEAD - 1, len(values) - 1)] - above
    by_gap = (above - below) / np.maximum(crowd, np.maximum(above / LOOKAHEAD, LEAST_CROWD))
    # Components always make an infinite ratio. They are clear, but clusters in them may be clearer.
    return Eigengap(ks, np.maximum(np.where(ks == components, 1.0, by_ratio), by_gap))
