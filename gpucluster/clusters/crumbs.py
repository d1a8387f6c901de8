"""Which sets of vertices are too small to count as clusters. Those are called crumbs.

Size is counted in vertices, never in volume, which follows the scale of the weights and in a dense
affinity grows as the square of the size.
"""

import numpy as np

SIZEABLE = 0.1
"""A set with this share of the largest set's vertices always counts."""
FEWEST_VERTICES = 10
"""Any other set needs this many vertices."""
TAIL_SHARE, TAIL_VERTICES, TAIL_LEAST_SHARE = 0.02, 30, 0.004
"""Where those crumbs outnumber the other sets, a set must also stand out from that long tail: with
the first share of the largest set, or with both this many vertices and the second share."""


def least_size(sizes: np.ndarray, min_size: int | None) -> float:
    """The fewest vertices that count as a cluster among sets of these sizes."""
    if min_size is not None:
        return min_size
    largest = float(sizes.max())
    least = min(SIZEABLE * largest, FEWEST_VERTICES)
    if 2 * np.count_nonzero(sizes < least) <= len(sizes):
        return least
    return max(least, min(TAIL_SHARE * largest, max(TAIL_VERTICES, TAIL_LEAST_SHARE * largest)))
