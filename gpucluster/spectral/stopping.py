"""When an iteration may stop. Each rule gives a shortfall, which is at most 1 once it is met."""

import numpy as np

from .problem import Modes

ROUNDING = 4e-15
"""The residual, relative to the problem's scale, that rounding alone may leave."""
MARGIN = 3
"""How far inside the accuracy asked for the error estimate must be."""
MOMENTUM = 10
"""A spare vector may yet fall by this many times its last step."""
HIDDEN, DEEP = 0.05, 0.05
"""Its gain times its μ is about the variance of the eigenvalues mixed in it. By Chebyshev's
inequality, at most the share HIDDEN of it may lie the share DEEP under the wanted ones."""
RISE = 1.2
"""Its residual grows by more than this factor when a lower eigenvector begins to surface in it."""
ROUGH = 0.01
"""Those two signs are of errors of a few percent, which an embedding this rough can bear."""


def allowed_residuals(values: np.ndarray, tol: float, scale: float) -> np.ndarray:
    """Residuals must be small relative to their μ, which on a road network is 1e-7."""
    return np.maximum(tol * values, ROUNDING * scale)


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
    values = np.maximum(modes.values, ROUNDING * scale)
    wanted = values[:count]
    if np.all(modes.residuals[:count] <= ROUNDING * scale):
        return 0.0
    if previous is None:
        return np.inf
    gain = np.abs(previous.values - modes.values)
    left = modes.residuals[:count] ** 2 / wanted
    if multigrid:
        left = np.minimum(left, gain[:count])
    room = np.maximum(1 - wanted / values[-1], accuracy)
    allowed = np.maximum(accuracy * wanted * room / MARGIN, ROUNDING**2 * scale**2 / wanted)
    # A spare vector may be heading for an eigenvalue not yet seen.
    spare, gain = values[count:], gain[count:]
    headroom = spare - wanted[-1] * (1 - accuracy)
    signs = [MOMENTUM * gain / headroom]
    if accuracy < ROUGH:
        before = np.maximum(RISE * previous.residuals[count:], accuracy * spare)
        signs += [gain * spare / (headroom + DEEP * wanted[-1]) ** 2 / HIDDEN]
        signs += [modes.residuals[count:] / before]
    return float(np.max(np.concatenate([left / allowed, *signs])))
