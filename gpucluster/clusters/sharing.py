"""How k clusters are shared among pieces that no edge joins."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .survey import BEYOND_CHANCE, STRONGEST, Split, strength

if TYPE_CHECKING:
    from .component import Component


class Stage(NamedTuple):
    """A number of clusters for each piece, and the evidence for all of them together."""

    shares: list[int]
    strength: float
    worst: float
    """The highest conductance of any of the clusters."""


def stages(pieces: Sequence["Component"]) -> Iterator[Stage]:
    """Ever finer clusterings that are clear or stand out, from a cluster for each piece on.

    Many small pieces give plenty of weak splits by chance, so a weak one is also compared with the
    other pieces' eigenvalues.
    """
    counts, alone = [1] * len(pieces), len(pieces) == 1
    yield Stage(counts.copy(), 0 if alone else STRONGEST, 0.0)
    steps: list[tuple[bool, float, int, Split]] = []
    for p, piece in enumerate(pieces):
        for split in piece.survey.splits.values():
            sure = split.strength >= BEYOND_CHANCE or (not split.clear and piece.stands_out(split))
            if sure or split.clear:
                steps.append((not (sure or alone), float(np.float32(split.worst)), p, split))
    taken: dict[int, Split] = {}
    doubtful = False
    for weak, _, p, split in sorted(steps, key=lambda step: (*step[:3], step[3].count)):
        if split.count <= counts[p]:
            continue
        counts[p], taken[p], doubtful = split.count, split, doubtful or weak
        worst = max(split.worst for split in taken.values())
        evidence = min(split.strength for split in taken.values())
        if doubtful:
            following = (
                taken[p].next_value
                if p in taken
                else float(piece.plain.spectrum[1:].min(initial=1))
                for p, piece in enumerate(pieces)
            )
            evidence = strength(min(following), worst)
        if evidence >= 1 or not doubtful:
            yield Stage(counts.copy(), evidence, worst)


def shares(pieces: Sequence["Component"], k: int) -> list[int]:
    """Each piece's clusters: first its clear ones, then one for each of its μ among the lowest."""
    if len(pieces) == 1:
        return [k]
    base = [1] * len(pieces)
    if sum([*stages(pieces)][-1].shares) < k:
        for piece in pieces:
            piece.look_beyond(min(k - len(pieces) + 1, piece.room))
    for stage in stages(pieces):
        if (excess := sum(stage.shares) - k) >= 0:
            # The pieces that this stage splits further merge some of their sets again.
            for p, before in enumerate(base):
                back = min(excess, stage.shares[p] - before)
                stage.shares[p], excess = stage.shares[p] - back, excess - back
            return stage.shares
        base = stage.shares
    return _by_eigenvalues(pieces, base, k)


def _by_eigenvalues(pieces: Sequence["Component"], base: list[int], k: int) -> list[int]:
    spectra, left = [], k - sum(base)
    for piece, taken in zip(pieces, base, strict=True):
        values, room = piece.next_values(taken), min(left, piece.room - taken)
        # Values that were not solved for are taken to go on rising evenly.
        step = (values if len(values) else piece.plain.spectrum)[-1] / max(len(values), 1)
        spectra.append(np.r_[values, step * np.arange(len(values) + 1, room + 1)][:room])
    owners = np.repeat(np.arange(len(pieces)), list(map(len, spectra)))
    lowest = np.argsort(np.concatenate(spectra).astype(np.float32), stable=True)[:left]
    return (base + np.bincount(owners[lowest], minlength=len(pieces))).tolist()
