"""Other people's routes from a SciPy matrix to a sweep cut, each given every fair advantage.

They solve the normalized Laplacian, whose second eigenvalue is twice the gap. Each is told the
true gap, so that it stops at the first step with the accuracy and the residual asked of us.
"""

import inspect
from typing import NamedTuple

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from .measure import Timing, peer

ACCURACY = 1e-3
RESIDUAL = 0.1
"""The error of the gap, and the residual, that are allowed as shares of the gap."""
TOLERANCES = (RESIDUAL, 0.03, 0.01, 0.003, ACCURACY)
"""Lanczos stops on its residual alone. It gets each in turn, and only the last run is counted."""

WRONG = Timing(failure="wrong gap")


class Answer(NamedTuple):
    gap: float
    conductance: float


class Converged(Exception):
    """Carries the eigenvalue and eigenvector out of a solver that is good enough to stop."""


def normalized_laplacian(matrix, root, sparse=scipy.sparse):
    """I − D^-½ W D^-½, from W and the degrees' square roots. ``sparse`` may be CuPy's."""
    scaled = matrix.copy()
    scaled.data /= root[matrix.tocoo(copy=False).row] * root[matrix.indices]
    return sparse.identity(len(root), format="csr") - scaled


def sweep(matrix, degree, scores) -> float:
    """The least conductance of a prefix."""
    order = np.argsort(scores)
    rank = np.empty(len(order), matrix.indices.dtype)
    rank[order] = np.arange(len(order))
    later = rank[matrix.indices] > np.repeat(rank, np.diff(matrix.indptr))
    onward = np.add.reduceat(matrix.data * later, matrix.indptr[:-1])
    cut, volume = np.cumsum((2 * onward - degree)[order]), np.cumsum(degree[order])
    return float(np.min(cut[:-1] / np.minimum(volume, volume[-1] - volume)[:-1]))


def stop_if_converged(gap: float) -> None:
    """Called from a preconditioner. LOBPCG takes no callback, so this reads its variables."""
    frame = inspect.currentframe()
    while frame.f_code.co_name != "lobpcg":
        frame = frame.f_back
    state = frame.f_locals
    value, residual = float(state["_lambda"][0]), float(state["residualNorms"][0])
    if value <= 2 * gap * (1 + ACCURACY) and residual <= 2 * gap * RESIDUAL:
        raise Converged(value, state["blockVectorX"][:, 0])


def lobpcg(matrix, gap: float, set_up) -> Answer:
    """SciPy's LOBPCG, where ``set_up(L)`` gives an approximate inverse of L = D − W.

    One vector is quicker than a block, on every kind of graph here.
    """
    degree = matrix.sum(axis=1)
    root = np.sqrt(degree)
    solve = set_up((scipy.sparse.diags_array(degree) - matrix).tocsr())

    def precondition(block):
        stop_if_converged(gap)
        return (root * solve(root * block[:, 0]))[:, None]

    start = np.random.default_rng(0).standard_normal((len(root), 1))
    options = {"M": precondition, "Y": root[:, None], "tol": 2e-6 * gap, "maxiter": 10**6}
    try:
        values, vectors = scipy.sparse.linalg.lobpcg(
            normalized_laplacian(matrix, root), start, largest=False, **options
        )
        value, vector = values[0], vectors[:, 0]
    except Converged as stop:
        value, vector = stop.args
    return Answer(value / 2, sweep(matrix, degree, vector / root))


def approximate_cholesky(laplacian):
    import approx_chol

    return approx_chol.factorize(laplacian).solve


def smoothed_aggregation(laplacian):
    import pyamg

    return pyamg.smoothed_aggregation_solver(laplacian, max_coarse=300).aspreconditioner().matvec


def eigsh(matrix, tolerance: float) -> Answer:
    """ARPACK's Lanczos on the normalized adjacency, with the known eigenvector taken out."""
    degree = matrix.sum(axis=1)
    root = np.sqrt(degree)
    first = root / np.linalg.norm(root)

    def lazy_step(x):
        return x + matrix @ (x / root) / root - 2 * (first @ x) * first

    walk = scipy.sparse.linalg.LinearOperator(matrix.shape, lazy_step, dtype=float)
    start = np.random.default_rng(0).standard_normal(len(root))
    values, vectors = scipy.sparse.linalg.eigsh(walk, 1, which="LA", v0=start, tol=tolerance)
    return Answer(1 - values[0] / 2, sweep(matrix, degree, vectors[:, 0] / root))


def scikit_learn(matrix) -> Answer:
    """``spectral_embedding`` at its defaults: ARPACK in shift-invert mode."""
    from sklearn.manifold import spectral_embedding

    scores = spectral_embedding(matrix, n_components=1, random_state=0)[:, 0]
    return Answer(np.nan, sweep(matrix, matrix.sum(axis=1), scores))


def time_eigsh(matrix, gap: float, us: Timing, limit: float) -> Timing:
    for share in TOLERANCES:
        timing = _checked(peer(lambda: eigsh(matrix, gap * share), us, limit=limit), gap)
        if timing != WRONG:
            break
    return timing


def time_lobpcg(matrix, gap: float, us: Timing, limit: float, set_up, needs: str) -> Timing:
    return _checked(peer(lambda: lobpcg(matrix, gap, set_up), us, needs=needs, limit=limit), gap)


def _checked(timing: Timing, gap: float) -> Timing:
    return WRONG if timing.finished and timing.value.gap > gap * (1 + ACCURACY) else timing
