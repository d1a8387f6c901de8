"""All eigenpairs of a small problem, on the host."""

import numpy as np

from ..backend import CPU, scipy_lapack
from ..graph.rows import dense
from .problem import Modes, Problem

LAPACK_RANGE, LAPACK_ROUGH_RANGE = 1e-8, 1e-12
"""LAPACK's usual solver errs by 1e-16 of the largest eigenvalue: too much for one under the first
share of it, or under the second if it may be rough."""


def dense_modes(problem: Problem, *, rough: bool = False) -> Modes:
    """Every eigenpair but the constant one. Even eigenvalues of 1e-100 keep their digits."""
    problem = problem.on(CPU)
    # LAPACK's choice within a repeated eigenvalue follows the row order, so fix that.
    order = np.argsort(problem.keys)
    weights = dense(problem.matrix)[order][:, order]
    root, shift = np.sqrt(problem.mass[order]), problem.shift[order]
    operator = (np.diag(weights.sum(axis=1) + shift) - weights) / root / root[:, None]
    values, vectors = np.linalg.eigh(operator)
    skipped, least = int(problem.singular), LAPACK_ROUGH_RANGE if rough else LAPACK_RANGE
    if problem.n_modes and (
        values[skipped] < least * values[-1] or root.min() < LAPACK_RANGE * root.max()
    ):
        values, vectors = _graded_eigh(weights, shift, root, skipped)
    else:
        values, vectors = values[skipped:], vectors[:, skipped:]
    residuals = np.linalg.norm(operator @ vectors - vectors * values, axis=0)
    vectors = vectors * (np.sqrt(problem.total_mass) / root[:, None])
    return Modes(values, vectors[np.argsort(order)], residuals)


def _graded_eigh(
    weights: np.ndarray, shift: np.ndarray, root: np.ndarray, skipped: int
) -> tuple[np.ndarray, np.ndarray]:
    """Eigenpairs of high relative accuracy, from a Cholesky factor and a Jacobi SVD.

    Each pivot is a sum of weights, so nothing cancels (Grassmann, Taksar and Heyman, 1985).
    """
    n = len(root)
    weights, shift, factor = weights.copy(), shift.copy(), np.zeros((n, n - skipped))
    for step in range(n - skipped):
        pivots = weights.sum(axis=1) + shift
        i = int(np.argmax(pivots))
        if pivots[i] == 0:
            break
        row, share = weights[i].copy(), weights[i] / pivots[i]
        factor[:, step] = -share * np.sqrt(pivots[i])
        factor[i, step] = np.sqrt(pivots[i])
        weights += np.outer(share, row)
        shift += share * shift[i]
        weights[i], weights[:, i], shift[i] = 0, 0, 0
        np.fill_diagonal(weights, 0)
    factor /= root[:, None]
    singular, vectors, _, work, _, _ = scipy_lapack().dgejsv(factor, joba=2, jobv=3, jobr=0)
    return (singular[::-1] * work[0] / work[1]) ** 2, vectors[:, ::-1]
