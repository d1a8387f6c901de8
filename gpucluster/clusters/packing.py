"""The last resorts that make a partition feasible: no part empty, and none over its cap."""

import numpy as np

from ..backend import CPU, Array, host_loop
from ..multilevel import Partition
from ..multilevel.objectives import overload
from ..multilevel.rebalance import add_room, first_fit, rebalanced, room_tree

STAY, WORST_FIT, FIRST_FIT = range(3)
"""The rules tried in turn. A heavy vertex stays in its part if it fits there, or goes to the part
with the most room, or to the first part with enough."""


def is_feasible(partition: Partition, caps: np.ndarray) -> bool:
    """Whether no part is empty, and none is over its cap."""
    return bool(partition.host_totals[0].all()) and not overload(partition, caps)


def packed(start: Partition, caps: np.ndarray) -> Partition | None:
    """A feasible partition near this one, or None if none is found.

    Vertices heavier than a part's slack are packed first, as in bin packing, by falling weight.
    The light ones can then always be evicted to some part with room.
    """
    host = start.on(CPU)
    weight = host.level.vertex_weight
    heavy = np.flatnonzero(weight > (caps.sum() - weight.sum()) / start.k)
    heavy = heavy[np.argsort(-weight[heavy], stable=True)]
    for rule in (STAY, WORST_FIT, FIRST_FIT):
        labels = host.labels.copy()
        _pack(heavy, weight, rule, labels, *room_tree(caps))
        found = _filled(rebalanced(Partition(host.level, labels, start.k), caps), caps)
        if is_feasible(found, caps):
            return start.with_labels(found.labels)
    return None


@host_loop
def _pack(heavy: Array, weight: Array, rule: int, labels: Array, tree: Array, room: Array) -> None:
    """Bin packing: place the ``heavy`` vertices in turn, by one of the three rules."""
    for q in range(heavy.shape[0]):
        i = heavy[q]
        if rule != STAY or room[labels[i]] < weight[i]:
            labels[i] = first_fit(tree, min(weight[i], tree[1]) if rule == FIRST_FIT else tree[1])
        add_room(tree, labels[i], -weight[i])


def _filled(start: Partition, caps: np.ndarray) -> Partition:
    """Each empty part, smallest first, takes the lightest vertex that another can spare."""
    labels, weight = start.labels.copy(), start.level.vertex_weight
    counts = np.bincount(labels, minlength=start.k)
    empty = sorted(np.flatnonzero(counts == 0).tolist(), key=caps.__getitem__)[::-1]
    for i in np.argsort(weight, stable=True) if empty else ():
        if counts[own := labels[i]] > 1:
            labels[i], counts[own] = empty.pop(), counts[own] - 1
        if not empty:
            break
    return Partition(start.level, labels, start.k)
