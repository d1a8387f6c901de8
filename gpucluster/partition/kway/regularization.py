"""Whether a graph has the ragged fringe that regularisation is the cure for."""

from ...backend import Csr, backend_of, to_host
from ...graph.rows import row_lengths

FRINGE = 0.02
"""The least share of the vertices that must have few neighbours. Neighbour graphs have none."""
UNEVEN = 0.75
"""From this standard deviation of the row lengths, over their mean, a graph has hubs. Meshes, roads
and power grids stay under it."""


def is_ragged(matrix: Csr, geometric: bool) -> bool:
    """Whether poorly attached vertices hang on a core that has hubs or mixes quickly."""
    xp, n = backend_of(matrix.indptr).xp, matrix.n_rows
    lengths, mean = xp.astype(row_lengths(matrix), xp.float64), matrix.n_entries / n
    few = xp.astype(lengths <= max(2.0, mean / 4), xp.float64)
    fringe, squares = to_host(xp.stack([xp.sum(few), xp.sum(lengths * lengths)])) / n
    return bool(fringe >= FRINGE and (not geometric or squares > (1 + UNEVEN**2) * mean**2))
