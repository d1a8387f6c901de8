"""Block LOBPCG (Knyazev, 2001)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..backend import Array
from .blocks import combine, gram, product, residual
from .problem import Modes, Problem

RESTART = 50
"""Inner products among x and p are carried along, not recomputed. Their error grows slowly."""
INDEPENDENT = 0.5
"""A direction whose squared length is under this power of the precision is only rounding error."""
CANCELLED = 0.4
"""Squared lengths that cancel down to this power of the precision are computed afresh."""
OFF_CENTRE, CENTRINGS = 10, 3
"""A start whose squared mean is more times its variance is centred first, up to this often. The
iteration takes x to have no mean, and what rounding leaves of a large one would derail it."""


@dataclass(frozen=True)
class Preconditioner:
    """``apply()`` sets the block ``output`` to roughly (L + S)⁻¹ times the block ``input``.

    They may be float32 where the eigenvectors are float64.
    """

    input: Array
    output: Array
    apply: Callable[[], object]


def lobpcg(
    problem: Problem, x: Array, preconditioner: Preconditioner, *, carry: bool = False
) -> Iterator[Modes]:
    """Ever better estimates from the start x, which is overwritten, as is each estimate.

    A step takes the best block in the span of the block x, its last step p, and its
    preconditioned residual w. With ``carry``, (L + S)x is updated like x instead of computed
    anew. That is cheaper where rows are long, but its rounding would swamp a narrow gap.
    """
    backend, width = problem.backend, x.shape[1]
    r, w = preconditioner.input, preconditioner.output
    floor = float(backend.xp.finfo(w.dtype).eps) ** INDEPENDENT
    cancelled = float(backend.xp.finfo(w.dtype).eps) ** CANCELLED
    spare = [backend.empty(x.shape, x.dtype) for _ in range(2)]
    vectors = [x, backend.zeros(x.shape, x.dtype)]  # x and p
    images = [backend.zeros(x.shape, x.dtype) for _ in range(2 * carry)]  # (L + S) times them

    def advance(best: np.ndarray, mean: np.ndarray, w: Array, lw: Array) -> None:
        offset = -mean @ best[2 * width :]
        for pair, third, constant in [(vectors, w, offset), (images, lw, 0 * offset)][: 1 + carry]:
            combine(problem, (pair[0], pair[1], third), np.vstack([best, constant]), *spare)
            pair[:], spare[:] = spare[:], pair[:]

    while True:
        values, best, mean = rayleigh_ritz(problem, vectors[0], r)
        advance(best, mean, vectors[0], r)
        stiffness, overlap = np.zeros((2, 3 * width, 3 * width))  # of [x p w], under L + S and M
        stiffness[:width, :width], overlap[:width, :width] = np.diag(values), np.eye(width)
        for step in range(RESTART):
            yield Modes(values, vectors[0], residual(problem, values, vectors[0], r, *images[:1]))
            preconditioner.apply()
            product(problem, w, r)
            w_stiffness, w_overlap, mean = _centred_gram(problem, vectors[0], vectors[1], w, r)
            along, squares = w_overlap[:width], np.diag(w_overlap[2 * width :])
            if np.any(squares - np.sum(along**2, axis=0) < cancelled * (squares + mean**2)):
                # Inner products cannot show the little that is new in w, so take x out of w itself.
                rest = np.vstack([-along, 0 * along, np.eye(width), -mean])
                combine(problem, (vectors[0], vectors[1], w), rest, *spare)
                w[...] = backend.xp.astype(spare[0], w.dtype, copy=False)
                product(problem, w, r)
                w_stiffness, w_overlap, mean = _centred_gram(problem, vectors[0], vectors[1], w, r)
            for matrix, columns in ((stiffness, w_stiffness), (overlap, w_overlap)):
                if step == 0:
                    columns[width : 2 * width] = 0  # there is no last step yet
                matrix[:, 2 * width :], matrix[2 * width :, :] = columns, columns.T

            best = _lowest(stiffness, overlap, width, floor)
            advance(best, mean, w, r)
            if np.max(np.abs(np.diag(overlap)) @ best**2) * cancelled > 1:
                break  # the inner products that are carried along have lost their digits

            change = np.hstack([best, np.vstack([np.zeros((width, width)), best[width:]])])
            for matrix in (stiffness, overlap):
                matrix[: 2 * width, : 2 * width] = change.T @ matrix @ change
            values = np.diag(stiffness)[:width] / np.diag(overlap)[:width]


def rayleigh_ritz(problem: Problem, w: Array, lw: Array) -> tuple[np.ndarray, ...]:
    """The best estimates in the span of w alone: their values, their coefficients over [x p w],
    and the means that are to be taken out of w. ``lw`` is set to (L + S)w, and w may shift."""
    width = w.shape[1]
    for _ in range(CENTRINGS):
        product(problem, w, lw)
        stiffness, overlap, mean = _centred_gram(problem, w, w, w, lw)
        stiffness, overlap = stiffness[2 * width :], overlap[2 * width :]
        if np.all(mean**2 <= OFF_CENTRE * np.diag(overlap)):
            break
        w -= problem.backend.asarray(mean, w.dtype)
        mean = 0 * mean
    basis = _orthonormal(overlap)
    best = basis @ np.linalg.eigh(basis.T @ stiffness @ basis)[1]
    values = np.einsum("ij,ij->j", best, stiffness @ best)
    return values, np.vstack([0 * best, 0 * best, best]), mean


def _centred_gram(
    problem: Problem, x: Array, p: Array, w: Array, lw: Array
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """:func:`gram` as if the constant eigenvector had been taken out of w."""
    stiffness, overlap, mean = gram(problem, x, p, w, lw)
    mean = mean * problem.singular
    overlap[2 * w.shape[1] :] -= np.outer(mean, mean)
    return stiffness, overlap, mean


def _lowest(stiffness: np.ndarray, overlap: np.ndarray, width: int, floor: float) -> np.ndarray:
    """The lowest eigenvectors of a small pencil whose first ``width`` directions must be kept."""
    kept = np.zeros((len(overlap), width))
    kept[:width] = _orthonormal(overlap[:width, :width])
    lengths = np.sqrt(np.maximum(np.diag(overlap), 0))
    rest = np.diag(np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0))[:, width:]
    rest -= kept @ (kept.T @ overlap @ rest)
    squares, directions = np.linalg.eigh(rest.T @ overlap @ rest)
    independent = squares > floor
    basis = np.hstack([kept, rest @ (directions[:, independent] / np.sqrt(squares[independent]))])
    return basis @ np.linalg.eigh(basis.T @ stiffness @ basis)[1][:, :width]


def _orthonormal(overlap: np.ndarray) -> np.ndarray:
    """Coefficients that make vectors with these inner products orthonormal, changing them least."""
    scale = np.diag(overlap) ** -0.5
    squares, directions = np.linalg.eigh(overlap * np.outer(scale, scale))
    return scale[:, None] * (directions / np.sqrt(np.maximum(squares, 1e-15))) @ directions.T
