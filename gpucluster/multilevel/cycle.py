"""The V-cycle: contract a graph level by level, then refine a partition on the way back."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from ..backend import Array, report
from .level import Level
from .partition import Partition

Coarsener: TypeAlias = Callable[[Partition], Partition | None]
"""Gives the clusters to contract, each within one part, or None on the coarsest level."""
Refiner: TypeAlias = Callable[[Partition], Partition]
"""Gives a better partition of the same level."""

KEPT_ENTRIES, ALWAYS_KEPT = 1.5, 1_000_000
"""The coarse levels that are kept have at most this many times the finest level's entries, and so
many more. A graph without locality loses few edges when it is contracted."""


def v_cycle(
    start: Partition,
    coarsen: Coarsener,
    refiners: Sequence[Refiner],
    initial: Refiner | None = None,
) -> Partition:
    """Carry ``start`` to the coarsest level, and run the ``refiners`` on each level from there up.

    On the coarsest level, ``initial`` runs in their place if it is given.
    """
    finer, partition = coarsened(start, coarsen)
    partition = initial(partition) if initial else _refined(partition, refiners)
    return uncoarsened(finer, partition, refiners)


def coarsened(start: Partition, coarsen: Coarsener) -> tuple[list[tuple[Level, Array]], Partition]:
    """The V-cycle's way down: contract the clusters that ``coarsen`` gives, until it gives none.

    Returns the finer levels, finest first, each with its vertices' parents on the next, and
    ``start`` on the coarsest level. Levels beyond the memory budget ``KEPT_ENTRIES`` are left out.
    """
    finer: list[tuple[Level, Array]] = []
    partition, room = start, KEPT_ENTRIES * start.level.matrix.n_entries + ALWAYS_KEPT
    while (clusters := coarsen(partition)) is not None:
        report("Coarsening")
        level, parents = partition.level, clusters.labels
        partition = partition.contracted(level.contracted(parents, clusters.k), parents)
        room -= partition.level.matrix.n_entries
        if room < 0 and finer and level.backend is finer[-1][0].backend:
            room += level.matrix.n_entries
            level, children = finer.pop()
            parents = level.backend.xp.take(parents, children)
        finer.append((level, parents))
        del clusters
    return finer, partition


def uncoarsened(
    finer: list[tuple[Level, Array]], partition: Partition, refiners: Sequence[Refiner]
) -> Partition:
    """The V-cycle's way up: project to each level that :func:`coarsened` listed, and refine there.

    The list is emptied, so that a level is freed once it has served.
    """
    while finer:
        report("Refining", partition.level.n / finer[0][0].n)
        partition = _refined(partition.projected(*finer.pop()), refiners)
    return partition


def _refined(partition: Partition, refiners: Sequence[Refiner]) -> Partition:
    for refine in refiners:
        partition = refine(partition)
    return partition
