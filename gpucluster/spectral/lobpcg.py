"""The locally optimal block preconditioned conjugate gradient method, LOBPCG (Knyazev, 2001).

It solves A x = μ M x, where A = L + diag(shift) and M = diag(mass). In a small projected problem,
``stiffness`` holds the basis's inner products under A, and ``overlap`` those under M.
"""

from collections.abc import Callable, Iterator, Sequence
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
    """``apply()`` sets the block ``output`` to roughly A⁻¹ times the block ``input``.

    They may be float32 where the eigenvectors are float64.
    """

    input: Array
    output: Array
    apply: Callable[[], object]


def lobpcg(
    problem: Problem,
    start: Array,
    preconditioner: Preconditioner,
    *,
    carry: bool = False,
    rough: bool = False,
) -> Iterator[Modes]:
    """Ever better estimates from the block ``start``, which is overwritten, as is each estimate.

    A step takes the best block in the span of S = [x p w]: the block x, its last step p, and its
    preconditioned residual w. With ``carry``, Ax is updated like x instead of computed anew. That
    is cheaper where rows are long, but its rounding would swamp a narrow gap. With ``rough``,
    inner products are less exact, which is enough for values that are wanted to a percent.
    """
    space, width = _SearchSpace(problem, start, preconditioner, carry, rough), start.shape[1]
    while True:
        values = space.restart()  # x alone, rotated to its Ritz vectors
        for _ in range(RESTART):
            yield Modes(values, space.x, space.residual(values))  # r = Ax − Mxμ
            preconditioner.apply()  # w ≈ A⁻¹r
            stiffness, overlap = space.project()  # SᵀAS and SᵀMS
            best = _lowest(stiffness, overlap, width, space.precision**INDEPENDENT)
            if not space.advance(best):  # x = S·best, and p is that without the old x
                break
            values = space.rayleigh_quotients()


class _SearchSpace:
    """The blocks x, p and w, on their backend, and their inner products, on the host.

    Only w's products are computed at each step. The constant eigenvector is not taken out of w
    itself: its mean is allowed for in those products, and in the next x.
    """

    def __init__(
        self, problem: Problem, x: Array, preconditioner: Preconditioner, carry: bool, rough: bool
    ) -> None:
        backend = problem.backend
        self._problem, self._width, self._rough = problem, x.shape[1], rough
        self._r, self._w = preconditioner.input, preconditioner.output
        self.precision = float(backend.xp.finfo(self._w.dtype).eps)
        self._spare = [backend.empty(x.shape, x.dtype) for _ in range(2)]
        self._vectors = [x, backend.zeros(x.shape, x.dtype)]  # x and p
        self._images = [backend.zeros(x.shape, x.dtype) for _ in range(2 * carry)]  # Ax and Ap
        self._mean = np.zeros(self._width)  # of the newest block

    @property
    def x(self) -> Array:
        return self._vectors[0]

    def restart(self) -> np.ndarray:
        """Rayleigh–Ritz on x alone, with inner products computed afresh. Returns the values."""
        x, width = self.x, self._width
        for _ in range(CENTRINGS):
            stiffness, overlap = (m[2 * width :] for m in self._products_with(x, (x, x)))
            if np.all(self._mean**2 <= OFF_CENTRE * np.diag(overlap)):
                break
            x -= self._problem.backend.asarray(self._mean, x.dtype)
            self._mean = 0 * self._mean
        values, best = ritz_pairs(stiffness, overlap)
        self._move(np.vstack([0 * best, 0 * best, best]), x)
        self._stiffness, self._overlap = np.zeros((2, 3 * width, 3 * width))
        self._stiffness[:width, :width] = np.diag(values)
        self._overlap[:width, :width] = np.eye(width)
        self._has_stepped = False
        return values

    def residual(self, values: np.ndarray) -> np.ndarray:
        """Write x's residual to the preconditioner's input, and return its norms."""
        return residual(self._problem, values, self.x, self._r, *self._images[:1])

    def project(self) -> tuple[np.ndarray, np.ndarray]:
        """The stiffness and overlap of [x p w], for the w that the preconditioner has written."""
        problem, w, width = self._problem, self._w, self._width
        products = self._products_with(w, self._vectors)
        along, squares = products[1][:width], np.diag(products[1][2 * width :])
        new = squares - np.sum(along**2, axis=0)
        if np.any(new < self.precision**CANCELLED * (squares + self._mean**2)):
            # Inner products cannot show the little that is new in w, so take x out of w itself.
            rest = np.vstack([-along, 0 * along, np.eye(width), -self._mean])
            combine(problem, (*self._vectors, w), rest, *self._spare)
            w[...] = problem.backend.xp.astype(self._spare[0], w.dtype, copy=False)
            products = self._products_with(w, self._vectors)
        for matrix, columns in zip((self._stiffness, self._overlap), products, strict=True):
            if not self._has_stepped:
                columns[width : 2 * width] = 0
            matrix[:, 2 * width :], matrix[2 * width :, :] = columns, columns.T
        return self._stiffness, self._overlap

    def advance(self, best: np.ndarray) -> bool:
        """Take the step, and say whether the inner products that are carried along still hold."""
        width = self._width
        self._move(best, self._w)
        if np.max(np.abs(np.diag(self._overlap)) @ best**2) * self.precision**CANCELLED > 1:
            return False
        change = np.hstack([best, np.vstack([np.zeros((width, width)), best[width:]])])
        for matrix in (self._stiffness, self._overlap):
            matrix[: 2 * width, : 2 * width] = change.T @ matrix @ change
        self._has_stepped = True
        return True

    def rayleigh_quotients(self) -> np.ndarray:
        return np.diag(self._stiffness)[: self._width] / np.diag(self._overlap)[: self._width]

    def _products_with(self, w: Array, others: Sequence[Array]) -> tuple[np.ndarray, np.ndarray]:
        """The inner products of two other blocks and w with w less its mean. Sets r to Aw."""
        problem, (x, p) = self._problem, others
        image = product(problem, w, self._r)
        stiffness, overlap, mean = gram(problem, x, p, w, image, rough=self._rough)
        self._mean = mean * problem.singular
        overlap[2 * self._width :] -= np.outer(self._mean, self._mean)
        return stiffness, overlap

    def _move(self, best: np.ndarray, w: Array) -> None:
        offset = -self._mean @ best[2 * self._width :]
        for pair, third, constant in (
            (self._vectors, w, offset),
            (self._images, self._r, 0 * offset),
        ):
            if pair:
                combine(self._problem, (*pair, third), np.vstack([best, constant]), *self._spare)
                pair[:], self._spare[:] = self._spare[:], pair[:]


def ritz_pairs(stiffness: np.ndarray, overlap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rayleigh–Ritz: a basis's best eigenvalues, rising, and the coefficients of their vectors."""
    basis = _orthonormal(overlap)
    best = basis @ np.linalg.eigh(basis.T @ stiffness @ basis)[1]
    return np.einsum("ij,ij->j", best, stiffness @ best), best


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
    """Coefficients that orthonormalise vectors of these inner products, by Löwdin's method."""
    scale = np.diag(overlap) ** -0.5
    squares, directions = np.linalg.eigh(overlap * np.outer(scale, scale))
    return scale[:, None] * (directions / np.sqrt(np.maximum(squares, 1e-15))) @ directions.T
