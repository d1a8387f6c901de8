"""Clusters to contract, by size-constrained label propagation (Meyerhenke et al., 2014)."""

from ..backend import Array, int64, kernel
from ..graph.rows import row_lengths
from .objectives import Objective
from .partition import Partition
from .propagation import LabelPropagation

MOST_CLUSTER_WEIGHT = 50.0
"""A cluster weighs at most this many mean vertices. Only those around hubs come near it."""
CLUSTERING_ROUNDS = 2
"""The rounds of label propagation on each level."""
EVENNESS = 0.017
"""The congestion that keeps clusters even: a vertex of mean weight loses this share of a mean edge
for each such vertex in the cluster that it joins."""
FEWEST_MERGERS = 0.1
"""Coarsening ends when under this share of the vertices join another."""


def small_clusters(partition: Partition, heaviest: float, seed: int) -> Partition | None:
    """Tightly knit clusters within the parts, of about ``heaviest`` at most. None if few merge."""
    level = partition.level
    mergers = level.n - partition.k  # after so many, each part would be one vertex
    if mergers <= 0:
        return None
    mean = level.total_weight / (mergers + 1)
    cap = min(MOST_CLUSTER_WEIGHT * mean, heaviest)
    objective = Objective(
        congestion=EVENNESS * level.edge_weight / mean**2,
        caps=level.backend.constant(level.n, cap),
        # Where rows are short, the few that can join a cluster at once overfill it but little.
        strict=int(level.backend.xp.max(row_lengths(level.matrix))) * mean > cap,
        within=partition.labels if partition.k > 1 else None,
    )
    moves = LabelPropagation(Partition.singletons(level), objective, seed + level.n)
    for _ in range(CLUSTERING_ROUNDS):
        moves.wake_all()
        moves.round()
    clusters = moves.result().compact()
    if level.n - clusters.k < mergers / 2:
        clusters = _two_hop(moves.result(), moves.favourites, partition, cap)
    return clusters if level.n - clusters.k > FEWEST_MERGERS * mergers else None


def _two_hop(clusters: Partition, favourites: Array, partition: Partition, cap: float) -> Partition:
    """Two-hop clustering: vertices left alone join those that favour the same full cluster.

    That merges the leaves of a hub. Vertices without edges in their part likewise join each other.
    """
    level, index = clusters.level, clusters.labels.dtype
    backend, n = level.backend, level.n
    xp, keys = backend.xp, backend.empty(n, index)
    state = (clusters.labels, clusters.loads, level.vertex_weight, partition.labels)
    _key_lone_vertices(n, *state, favourites, cap, keys)
    offsets, members = backend.group(keys, n + partition.k)
    before = backend.offsets(xp.astype(xp.take(level.vertex_weight, members), xp.int64), xp.int64)
    labels = xp.asarray(clusters.labels, copy=True)
    _join_runs(members.shape[0], members, keys, offsets, before, int(cap), clusters.labels, labels)
    return Partition(level, labels, n).compact()


@kernel
def _key_lone_vertices(
    i: int,
    labels: Array,
    loads: Array,
    weight: Array,
    parts: Array,
    favourites: Array,
    cap: float,
    keys: Array,
) -> None:
    """Key a light singleton by its favourite cluster, or else n + its part. Others get −1."""
    key = int64(favourites[i])
    if key < 0:
        key = int64(labels.shape[0]) + int64(parts[i])
    if loads[labels[i]] > weight[i] or 2 * weight[i] > cap:
        key = int64(-1)
    keys[i] = key


@kernel
def _join_runs(
    q: int,
    members: Array,
    keys: Array,
    offsets: Array,
    before: Array,
    cap: int,
    labels: Array,
    out: Array,
) -> None:
    """Cut each key's members into runs of weight ``cap``, and give all the label of the first."""
    low = int64(offsets[keys[members[q]]])
    start = before[q] - (before[q] - before[low]) % cap
    high = q
    while low < high:
        middle = (low + high) >> 1
        if before[middle] < start:
            low = middle + 1
        else:
            high = middle
    out[members[q]] = labels[members[low]]
