"""The last resorts that keep a partition's promises: no part empty, and none over its cap."""

import heapq

import numpy as np

from ..backend import CPU, Array, host_loop, to_host
from ..multilevel import Partition
from ..multilevel.objectives import overload
from ..multilevel.rebalance import rebalanced

STAY, EMPTIEST, FULLEST = range(3)
"""Where a heavy vertex goes: to its own part if it fits there, or to that part with room."""


def keeps_promises(partition: Partition, caps: np.ndarray) -> bool:
    return bool(to_host(partition.loads).all()) and not overload(partition, caps)


def packed(start: Partition, caps: np.ndarray) -> Partition | None:
    """A partition near this one that keeps the promises, or None if none is found.

    Vertices heavier than a part's slack are packed first, as in bin packing, by falling weight.
    The light ones can then always be evicted to some part with room.
    """
    host = start.on(CPU)
    weight = host.level.vertex_weight
    heavy = np.flatnonzero(weight > (caps.sum() - weight.sum()) / start.k)
    heavy = heavy[np.argsort(-weight[heavy], stable=True)]
    for rule in (STAY, EMPTIEST, FULLEST):
        labels = host.labels.copy()
        _pack(heavy, weight, rule, labels, caps.copy())
        found = _filled(rebalanced(Partition(host.level, labels, start.k), caps), caps)
        if keeps_promises(found, caps):
            return Partition(start.level, start.level.backend.adopt(found.labels, CPU), start.k)
    return None


@host_loop
def _pack(heavy: Array, weight: Array, rule: int, labels: Array, room: Array) -> None:
    for q in range(heavy.shape[0]):
        i = heavy[q]
        if rule != STAY or room[labels[i]] < weight[i]:
            for part in range(room.shape[0]):
                if rule == FULLEST and room[labels[i]] >= weight[i]:
                    better = weight[i] <= room[part] < room[labels[i]]
                else:
                    better = room[part] > room[labels[i]]
                labels[i] = part if better else labels[i]
        room[labels[i]] -= weight[i]


def _filled(start: Partition, caps: np.ndarray) -> Partition:
    """Each empty part, smallest first, takes the lightest vertex that another can spare."""
    labels, weight = start.labels.copy(), start.level.vertex_weight
    counts = np.bincount(labels, minlength=start.k)
    empty = [(caps[part], part) for part in np.flatnonzero(counts == 0).tolist()]
    heapq.heapify(empty)
    for i in np.argsort(weight, stable=True) if empty else ():
        if counts[own := labels[i]] > 1:
            labels[i], counts[own] = heapq.heappop(empty)[1], counts[own] - 1
        if not empty:
            break
    return Partition(start.level, labels, start.k)
