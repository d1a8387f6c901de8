"""When an iteration may stop. Each rule gives a shortfall, which is at most 1 once it is met."""

import numpy as np

from .problem import Modes

ROUNDING = 4e-15
"""The residual, relative to the problem's scale, that rounding alone may leave."""
MARGIN = 3
"""How far inside the accuracy asked for the error estimate must be."""
MOMENTUM = 10
"""A spare vector may yet fall by this many times its last step."""


def residual_shortfall(modes: Modes, count: int, tol: float, scale: float) -> float:
    """Residuals must be small relative to their μ, which on a road network is 1e-7."""
    allowed = np.maximum(tol * modes.values[:count], ROUNDING * scale)
    return float(np.max(modes.residuals[:count] / allowed))


def value_shortfall(
    modes: Modes,
    previous: np.ndarray | None,
    count: int,
    accuracy: float,
    scale: float,
    multigrid: bool,
) -> float:
    """Each μ must be within ``accuracy`` of the truth, as far as the block can tell.

    Its error is about residual² / (distance to the eigenvalues outside the block), so a small
    residual gives few digits where eigenvalues crowd. Under multigrid, the last step's gain takes
    the place of residual²/μ: it is as good a measure, and ignores harmless rough errors.
    """
    accuracy = max(accuracy, 1e-12)  # beyond it, repeated values differ by rounding alone
    values = np.maximum(modes.values, ROUNDING * scale)
    wanted = values[:count]
    if np.all(modes.residuals[:count] <= ROUNDING * scale):
        return 0.0
    if previous is None:
        return np.inf
    gain = np.abs(previous - modes.values)
    left = modes.residuals[:count] ** 2 / wanted
    if multigrid:
        left = np.minimum(left, gain[:count])
    room = np.maximum(1 - wanted / values[-1], accuracy)
    allowed = np.maximum(accuracy * wanted * room / MARGIN, ROUNDING**2 * scale**2 / wanted)
    # A spare vector that is still falling fast may be heading for an eigenvalue not yet seen.
    headroom = values[count:] - wanted[-1] * (1 - accuracy)
    return float(np.max(np.concatenate([left / allowed, MOMENTUM * gain[count:] / headroom])))
