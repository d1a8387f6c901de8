"""Which vertices of a large graph the walk is likely to mix slowest from."""

from collections.abc import Callable
from itertools import chain, zip_longest

import numpy as np

from ..backend import Array, RowWork, entry_kernel, int64, to_host
from ..graph.rows import row_lengths
from ..spectral.blocks import add_noise
from ..spectral.problem import Modes, Problem
from .evolution import centred


def slow_starts(
    walk: Problem, modes: Modes, blur: Callable[[Array], Array], count: int, steps: float
) -> list[int]:
    """``count`` rows, taken in turn from each way to be slow. They may repeat."""
    rankings = [*_marked(walk, modes, steps), *_trapped(walk, blur, count)]
    merged = dict.fromkeys(row for row in chain(*zip_longest(*rankings)) if row is not None)
    return (list(merged) * count)[:count]


def _marked(walk: Problem, modes: Modes, steps: float) -> list[list[int]]:
    """The ends of the first eigenvector, and of all, ranked by the distance that they predict.

    The first has a ranking to itself because the prediction is poor where eigenvalues crowd.
    """
    backend, xp = walk.backend, walk.backend.xp
    decay = np.exp(-steps * np.maximum(modes.values, 0) / 2)
    vectors = xp.stack(xp.unstack(xp.astype(modes.vectors, xp.float64), axis=1))
    left = vectors * backend.asarray(decay[:, None])
    size, ends = xp.sum(left**2, axis=0), []
    for k in range(len(decay)):
        vector = vectors[k, :]
        # On a grid an eigenvector is flat along a whole side, and `size` picks out its corners.
        signed = size * xp.sign(vector)
        ends += [xp.argmax(vector), xp.argmin(vector), xp.argmax(signed), xp.argmin(signed)]
    candidates = to_host(xp.stack(ends))
    rows = np.unique(candidates)
    at_rows = xp.take(left, backend.asarray(rows), axis=1)
    distances = [xp.abs(at_rows[:, k] @ vectors) @ walk.mass for k in range(len(rows))]
    ranked = rows[np.argsort(-to_host(xp.stack(distances)), stable=True)].tolist()
    return [[row for row in ranked if row in candidates[:4]][:2], ranked]


def _trapped(walk: Problem, blur: Callable[[Array], Array], width: int) -> list[list[int]]:
    """Rankings of the starts that a few eigenvectors miss.

    Random signs survive blurring where a walk is held up, as in a dead end or behind a bottleneck.
    Blurring the set of all such places then shows where it is held longest. And where nothing
    holds a walk up, it spreads slowest from among vertices of few neighbours.
    """
    backend, xp = walk.backend, walk.backend.xp
    block = backend.zeros((walk.n, width), xp.float64)
    add_noise(walk, block, 1.0)
    block = centred(walk, blur(centred(walk, xp.sign(block))))
    traps = xp.sign(centred(walk, xp.abs(block) @ backend.full(width, 1.0, xp.float64)))
    block = xp.sign(block)
    block[:, 0] = traps
    block[:, 1] = -xp.log(xp.astype(row_lengths(walk.matrix), xp.float64))
    block = centred(walk, blur(centred(walk, block)))
    held = xp.abs(block[:, 2:]) @ backend.full(width - 2, 1.0, xp.float64)
    return [_peaks(walk, scores, width) for scores in (block[:, 0], held, block[:, 1])]


@entry_kernel
def _higher_neighbours(i: int, j: int, weight: int, scores: Array) -> int:
    """Summed over a row, this counts them. Of equal scores, the earlier row's is the higher."""
    return int64((scores[j] > scores[i]) | ((scores[j] == scores[i]) & (j < i)))


def _peaks(walk: Problem, scores: Array, count: int) -> list[int]:
    """The highest rows among those with no higher neighbour, so that one trap gives one start."""
    backend, xp = walk.backend, walk.backend.xp
    scores, higher = xp.asarray(scores, copy=True), backend.zeros(walk.n, xp.int64)
    work = RowWork(walk.matrix)
    _higher_neighbours(work, work.everywhere, higher, scores)
    rows = xp.nonzero(higher == 0)[0]
    highest = xp.argsort(-xp.take(scores, rows), stable=False)[: min(count, rows.shape[0])]
    return to_host(xp.take(rows, highest)).tolist()
