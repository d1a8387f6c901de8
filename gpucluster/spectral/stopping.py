"""When an iteration may stop. Each rule gives a shortfall, which is at most 1 once it is met."""

import numpy as np

from .problem import Modes

RESIDUAL_FLOOR = 4e-15
"""The residual, relative to the problem's scale, that rounding alone may leave."""
SAFETY_FACTOR = 3
"""How far inside the accuracy asked for the error estimate must be."""
FURTHER_FALL = 10
"""A spare vector may yet fall by this many times its last step."""
HIDDEN_SHARE, HIDDEN_DEPTH = 0.05, 0.05
"""A spare vector's last gain times its μ is about the variance of the eigenvalues mixed in it. By
Chebyshev's inequality, at most HIDDEN_SHARE of it may lie HIDDEN_DEPTH under the wanted ones."""
RESIDUAL_GROWTH = 1.2
"""A spare vector's residual grows by more than this factor when a lower eigenvector surfaces."""
ROUGH_ACCURACY = 0.01
"""At this accuracy or looser, a spare vector's variance and residual are not looked at."""


def allowed_residuals(values: np.ndarray, tol: float, scale: float) -> np.ndarray:
    """Residuals must be small relative to their μ, which on a road network is 1e-7."""
    return np.maximum(tol * values, RESIDUAL_FLOOR * scale)


def residual_shortfall(modes: Modes, count: int, tol: float, scale: float) -> float:
    allowed = allowed_residuals(modes.values[:count], tol, scale)
    return float(np.max(modes.residuals[:count] / allowed))


def value_shortfall(
    modes: Modes,
    previous: Modes | None,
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
    values = np.maximum(modes.values, RESIDUAL_FLOOR * scale)
    wanted = values[:count]
    if np.all(modes.residuals[:count] <= RESIDUAL_FLOOR * scale):
        return 0.0
    if previous is None:
        return np.inf
    gain = np.abs(previous.values - modes.values)
    left = modes.residuals[:count] ** 2 / wanted
    if multigrid:
        left = np.minimum(left, gain[:count])
    room = np.maximum(1 - wanted / values[-1], accuracy)
    allowed = np.maximum(
        accuracy * wanted * room / SAFETY_FACTOR, RESIDUAL_FLOOR**2 * scale**2 / wanted
    )
    # A spare vector may be heading for an eigenvalue not yet seen.
    spare, gain = values[count:], gain[count:]
    headroom = spare - wanted[-1] * (1 - accuracy)
    signs = [FURTHER_FALL * gain / headroom]
    if accuracy < ROUGH_ACCURACY:
        before = np.maximum(RESIDUAL_GROWTH * previous.residuals[count:], accuracy * spare)
        signs += [gain * spare / (headroom + HIDDEN_DEPTH * wanted[-1]) ** 2 / HIDDEN_SHARE]
        signs += [modes.residuals[count:] / before]
    return float(np.max(np.concatenate([left / allowed, *signs])))
