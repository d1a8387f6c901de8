"""Block LOBPCG (Knyazev, 2001)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..backend import Array
from .blocks import combine, gram, product, residual
from .problem import Modes, Problem

RESTART = 50
"""Inner products among x and p are carried along, not recomputed. Their error grows slowly."""
INDEPENDENT = 0.75
"""A direction whose squared length is under this power of the precision is only rounding error."""


@dataclass(frozen=True)
class Preconditioner:
    """``apply()`` sets the block ``output`` to roughly (L + S)⁻¹ times the block ``input``."""

    input: Array
    output: Array
    apply: Callable[[], object]


def lobpcg(problem: Problem, x: Array, preconditioner: Preconditioner) -> Iterator[Modes]:
    """Ever better estimates from the start x, which is overwritten, as is each estimate.

    A step takes the best block in the span of the block x, its last step p, and its
    preconditioned residual w.
    """
    backend, width = problem.backend, x.shape[1]
    r, w = preconditioner.input, preconditioner.output
    p = backend.zeros(x.shape, x.dtype)
    next_x, next_p = backend.empty(x.shape, x.dtype), backend.empty(x.shape, x.dtype)
    same = np.eye(width)
    floor = float(backend.xp.finfo(x.dtype).eps) ** INDEPENDENT
    while True:
        values = rayleigh_ritz(problem, x, next_x, next_p)
        x, next_x = next_x, x
        stiffness, overlap = np.zeros((2, 3 * width, 3 * width))  # of [x p w], under L + S and M
        stiffness[:width, :width], overlap[:width, :width] = np.diag(values), same
        for step in range(RESTART):
            yield Modes(values, x, residual(problem, values, x, r))
            preconditioner.apply()
            product(problem, w, r)
            w_stiffness, w_overlap, mean = _centred_gram(problem, x, p, w, r)
            for matrix, columns in ((stiffness, w_stiffness), (overlap, w_overlap)):
                if step == 0:
                    columns[width : 2 * width] = 0  # there is no last step yet
                matrix[:, 2 * width :], matrix[2 * width :, :] = columns, columns.T

            best = _lowest(stiffness, overlap, width, floor)
            combine(
                problem, (x, p, w), np.vstack([best, -mean @ best[2 * width :]]), next_p, next_x
            )
            x, p, next_x, next_p = next_x, next_p, x, p

            change = np.hstack([best, np.vstack([0 * same, best[width:]])])
            for matrix in (stiffness, overlap):
                matrix[: 2 * width, : 2 * width] = change.T @ matrix @ change
            values = np.diag(stiffness)[:width] / np.diag(overlap)[:width]


def rayleigh_ritz(problem: Problem, x: Array, out: Array, scratch: Array) -> np.ndarray:
    """Set out to the best estimates of eigenvectors in the span of x, and return their values."""
    width = x.shape[1]
    product(problem, x, out)
    stiffness, overlap, mean = _centred_gram(problem, x, x, x, out)
    stiffness, overlap = stiffness[2 * width :], overlap[2 * width :]
    basis = _orthonormal(overlap)
    best = basis @ np.linalg.eigh(basis.T @ stiffness @ basis)[1]
    combine(problem, (x, x, x), np.vstack([best, 0 * best, 0 * best, -mean @ best]), scratch, out)
    return np.einsum("ij,ij->j", best, stiffness @ best)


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
