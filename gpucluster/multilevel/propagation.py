"""Label propagation in synchronous batches, with the same result on every device.

A round deals the awake vertices into a few batches by a hash. All vertices of a batch choose their
best label from the same state, and then move at once. So the result does not depend on the order of
the threads, and few neighbours move together. These are the sub-rounds of deterministic Mt-KaHyPar
(Gottesbüren and Hamann, 2022). With noise, they climb out of local minima as Jet refinement does.
A vertex is awake, or active, while it or a neighbour has lately moved or nearly did.

Every sum is of integers. A float product is truncated before anything is added to it, so that a
fused multiply-add changes nothing.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..backend import (
    NO_RATING,
    Array,
    Marks,
    atomic_add,
    choose,
    entry_kernel,
    helper,
    int64,
    kernel,
    marked_kernel,
    record,
    tally_kernel,
    to_host,
)
from .objectives import Objective
from .partition import Partition

BATCHES, BATCHES_IF_SMALL, SMALL_LEVEL = 4, 16, 4_000
"""The batches in a round, and on a level of under ``SMALL_LEVEL`` vertices. Each streams the level
through the cache once more. On a small level that is free, and one move matters more."""
LARGEST_COST = 2.0**53
"""The limit of a congestion penalty: more than any weight, and still far from overflowing."""
NO_ROOM = -(2**61)
"""A label whose part is full rates below this, and higher the more edge weight leads to it."""
SLEEP_BEYOND = 0.4
"""A vertex sleeps if its best move loses more than this share of what the noise could make up."""
WAKE_ALL_FROM = 0.2
"""After this share of the vertices has moved, finding their neighbours costs more than it saves."""
COUNTERS = 64
"""Gains are added up in this many places, since a GPU's atomics on one address take turns."""
TURN, SALT, ROUND = range(3)
"""Indices into ``clock``: the batch whose turn it is, a count of all batches that salts the random
numbers, and a count of rounds."""


class LabelPropagation:
    """Moves each vertex of a copy of ``start`` to the neighbouring part best for the objective.

    Args:
        awake: the vertices that the first round looks at, by default all.
        heat: the annealing temperature of each round; the last holds from then on. A move may lose
            a random share, up to this, of the vertex's edge weight to its own and its best part.
        damped: whether to thin out moves that together would crowd a part or empty it. Strict caps
            do their own thinning instead.
        alone: unless −1, vertex i may also leave for a new part, with the label ``alone + i``.
    """

    def __init__(
        self,
        start: Partition,
        objective: Objective,
        seed: int,
        *,
        awake: Marks | None = None,
        heat: Sequence[float] | np.ndarray = (0.0,),
        damped: bool = False,
        alone: int = -1,
        batches: int = BATCHES,
    ) -> None:
        level = self._level = start.level
        backend, n, weight = level.backend, level.n, level.vertex_weight
        xp, k = backend.xp, start.k if alone < 0 else max(start.k, alone + n)
        labels = self._labels = xp.asarray(start.labels, copy=True)
        loads = self.loads = backend.zeros(k, xp.int64)
        loads[: start.k] = start.loads
        batches = BATCHES_IF_SMALL if n < SMALL_LEVEL else batches
        clock = backend.asarray([1, seed % 2**31 * 65_537, 0], xp.int64)
        awake = self._awake = awake or Marks.all(backend, n)
        due, moving = Marks.none(backend, n, clock), Marks.none(backend, n, clock)
        moved = Marks.none(backend, n, awake.chosen)
        target = self.favourites = backend.empty(n, labels.dtype)
        """The label that each vertex last rated best, even if that part was full, or −1."""
        gain = backend.empty(n, xp.int64)
        progress = self._progress = backend.zeros(2 * COUNTERS, xp.int64)
        self._reported = np.zeros(2, np.int64)
        caps = weight[:0] if objective.caps is None else objective.caps
        capped = objective.caps is not None and objective.strict
        within = labels[:0] if objective.within is None else objective.within
        asked = backend.zeros(k if capped or damped else 0, xp.int64)
        granted = backend.zeros(k if capped else 0, xp.int64)
        self.heat = backend.asarray(heat, xp.float64)
        state = (labels, weight, loads, caps, within, clock, self.heat)
        terms = (objective.congestion, objective.onset, objective.floor, alone)
        outputs = (due.values, awake.values, moving.values, target, gain)

        def one_batch() -> None:
            _propose_move(level.work, due, labels, *state, *terms, *outputs)
            if capped or damped:
                _sum_requests(moving, labels, weight, target, asked, granted)
            if capped:
                _grant_room(moving, weight, target, loads, caps, clock, asked, granted, gain)
            elif damped:
                _damp(moving, labels, weight, target, objective.congestion, clock, asked, gain)
            marks = (moving.values, moved.values, awake.values)
            _commit(moving, labels, weight, loads, target, gain, asked, granted, *marks, progress)
            _tick(1, batches, clock)

        batch = record(backend, one_batch)

        def one_round() -> None:
            _deal(awake, batches, clock, awake.values, due.values, moved.values)
            for _ in range(batches):
                batch()

        self.round = record(backend, one_round)
        """Let each awake vertex move once. Afterwards those are awake that may want to again."""
        self.wake_neighbours = record(
            backend, lambda: _wake(level.work, moved, gain[:0], labels, awake.values)
        )
        """Wake the vertices that a neighbour left behind in the last round."""

    def run(self, rounds: int) -> None:
        """Make so many rounds, without waiting for the device."""
        for _ in range(rounds):
            self.round()
            self.wake_neighbours()

    def gains(self, rounds: int) -> Iterator[int]:
        """Make up to so many rounds, and yield what each expected to gain."""
        for _ in range(rounds):
            self.round()
            gained, moves = self.progress()
            yield gained
            if moves > WAKE_ALL_FROM * self._level.n:
                self.wake_all()
            else:
                self.wake_neighbours()

    def settle(self, rounds: int, least: float = 0) -> Partition:
        """The partition after a round that gains at most ``least``, or after so many."""
        for gained in self.gains(rounds):
            if gained <= least:
                break
        return self.result()

    def wake_all(self) -> None:
        self._awake.values[: self._level.n] = 1

    def progress(self) -> tuple[int, int]:
        """What the moves since the last call expected to gain, and how many they were."""
        before, self._reported = self._reported, to_host(self._progress).reshape(-1, 2).sum(axis=0)
        gained, moves = (self._reported - before).tolist()
        return gained, moves

    def result(self) -> Partition:
        """The partition as it stands. Make no more rounds afterwards."""
        partition = Partition(self._level, self._labels, self.loads.shape[0])
        partition.__dict__["loads"] = self.loads
        return partition


@helper
def _random(vertex: int, salt: int) -> int:
    """32 bits that look independent for each vertex and salt."""
    h = np.uint64(vertex) + np.uint64(salt) * np.uint64(0x632BE59BD9B4E019)
    h = h * np.uint64(0x9E3779B97F4A7C15)
    return int64(((h ^ (h >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)) >> np.uint64(32))


@marked_kernel
def _deal(i: int, batches: int, clock: Array, awake: Array, due: Array, moved: Array) -> None:
    """Start a round: give an awake vertex a random batch, numbered from 1, in ``due``."""
    due[i] = np.uint8(1 + ((_random(i, 4 * clock[SALT]) * batches) >> 32))
    awake[i] = False
    moved[i] = False


@kernel
def _tick(i: int, batches: int, clock: Array) -> None:
    """Advance the clock to the next batch, and after the last one to the next round."""
    clock[ROUND] += int64(clock[TURN] == batches)
    clock[TURN] = choose(clock[TURN] == batches, int64(1), clock[TURN] + 1)
    clock[SALT] += 1


@helper
def _cost(weight: float, congestion: float, load: int) -> int:
    """What the objective charges for adding a weight to a part with this load above its onset."""
    return int64(min(weight * congestion * load, LARGEST_COST))


def _rate_label(
    i: int,
    label: int,
    connection: int,
    labels: Array,
    weight: Array,
    loads: Array,
    caps: Array,
    within: Array,
    clock: Array,
    heat: Array,
    congestion: float,
    onset: float,
    floor: float,
    alone: int,
    due: Array,
    awake: Array,
    moving: Array,
    target: Array,
    gain: Array,
) -> int:
    """Vertex i's ``connection`` (its edge weight) to a label, less the congestion penalty there."""
    load = loads[label]
    if caps.shape[0] > 0:
        charged = max(load - int64(onset * caps[label]), 0)
        rating = connection - _cost(weight[i], congestion, charged)
        rating = choose(load + weight[i] > caps[label], NO_RATING + 1 + connection, rating)
    else:
        rating = connection - _cost(weight[i], congestion, load)
    if within.shape[0] > 0:
        rating = choose(within[label] == within[i], rating, int64(NO_RATING))
    return rating


@tally_kernel(_rate_label)
def _propose_move(
    i: int,
    label: int,
    rating: int,
    connection: int,
    labels: Array,
    weight: Array,
    loads: Array,
    caps: Array,
    within: Array,
    clock: Array,
    heat: Array,
    congestion: float,
    onset: float,
    floor: float,
    alone: int,
    due: Array,
    awake: Array,
    moving: Array,
    target: Array,
    gain: Array,
) -> None:
    """Mark vertex i as ``moving`` to its best ``label`` if, with noise, that beats staying.

    ``connection`` is its edge weight to its own part. ``gain`` gets the gain without noise.
    """
    own = labels[i]
    rest = loads[own] - int64(weight[i])
    stuck = False
    if caps.shape[0] > 0:
        stuck = rest < floor * caps[own]
        rest = max(rest - int64(onset * caps[own]), 0)
    staying = connection - _cost(weight[i], congestion, rest)
    if alone >= 0 and max(rating, staying) < 0 and loads[alone + i] == 0:
        label = alone + i
        rating = int64(0)
    gained = rating - staying
    hottest = heat[min(clock[ROUND], int64(heat.shape[0]) - 1)]
    if hottest > 0:
        # A product of three uniform numbers: its tail is nearly exponential, and yet it ends.
        h = _random(i, 4 * clock[SALT] + 1)
        chance = ((h & 1023) + 1) * (((h >> 10) & 1023) + 1) * (((h >> 20) & 1023) + 1)
        reach = hottest * (connection + max(rating, 0))
        hopeful = (gained > -SLEEP_BEYOND * reach) | (rating < NO_ROOM)
        if caps.shape[0] > 0:
            hopeful = hopeful | (loads[own] > caps[own])
        awake[i] = hopeful & (label >= 0)
        gained += int64(reach * chance * 2.0**-30)
    moving[i] = np.uint8(choose((gained > 0) & (not stuck), clock[TURN], int64(0)))
    target[i] = label
    gain[i] = rating - staying
    due[i] = False


@marked_kernel
def _sum_requests(
    i: int, labels: Array, weight: Array, target: Array, asked: Array, granted: Array
) -> None:
    """Add up the weight that wants to enter each part: under caps gross, and otherwise net."""
    atomic_add(asked, target[i], int64(weight[i]))
    if granted.shape[0] > 0:
        granted[target[i]] = 0
    else:
        atomic_add(asked, labels[i], -int64(weight[i]))


@marked_kernel
def _grant_room(
    i: int,
    weight: Array,
    target: Array,
    loads: Array,
    caps: Array,
    clock: Array,
    asked: Array,
    granted: Array,
    gain: Array,
) -> None:
    """Admit movers to a part, at random if not all fit. A winner's ``gain`` becomes the room."""
    label = target[i]
    room = int64(caps[label]) - loads[label]
    gain[i] = NO_RATING
    if (
        asked[label] <= room
        or _random(i, 4 * clock[SALT] + 2) * 2.0**-32 * asked[label] < 0.9 * room
    ):
        gain[i] = room
        atomic_add(granted, label, int64(weight[i]))


@marked_kernel
def _damp(
    i: int,
    labels: Array,
    weight: Array,
    target: Array,
    congestion: float,
    clock: Array,
    asked: Array,
    gain: Array,
) -> None:
    """Hold back so many moves that the others' weight does not turn a gain into a loss."""
    others = asked[target[i]] - asked[labels[i]] - 2 * int64(weight[i])
    chance = _random(i, 4 * clock[SALT] + 2) * 2.0**-32
    if gain[i] > 0 and chance * weight[i] * congestion * others > gain[i]:
        gain[i] = NO_RATING


@marked_kernel
def _commit(
    i: int,
    labels: Array,
    weight: Array,
    loads: Array,
    target: Array,
    gain: Array,
    asked: Array,
    granted: Array,
    moving: Array,
    moved: Array,
    awake: Array,
    progress: Array,
) -> None:
    """Move, unless held back. If even the winners of the lots overfill a part, none enters it."""
    label = target[i]
    own = labels[i]
    moving[i] = False
    awake[i] = True
    if asked.shape[0] > 0:
        asked[label] = 0
        asked[own] = 0
        if gain[i] == NO_RATING or (granted.shape[0] > 0 and granted[label] > gain[i]):
            return
    atomic_add(loads, own, -int64(weight[i]))
    atomic_add(loads, label, int64(weight[i]))
    labels[i] = label
    moved[i] = True
    atomic_add(progress, 2 * (i & (COUNTERS - 1)), gain[i])
    atomic_add(progress, 2 * (i & (COUNTERS - 1)) + 1, 1)


@entry_kernel
def _wake(i: int, j: int, weight: int, labels: Array, awake: Array) -> int:
    """Wake the neighbours of a moved vertex that are not in its new part."""
    if labels[j] != labels[i]:
        awake[j] = True
    return int64(0)
