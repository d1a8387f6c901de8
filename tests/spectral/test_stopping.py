"""The first vector has settled in each case. Only a spare one shows that a lower may exist."""

import numpy as np
import pytest

from gpucluster.spectral.problem import Modes
from gpucluster.spectral.stopping import value_shortfall


def stops(spare_values, spare_residuals):
    before, now = (
        Modes(np.array([1.0, value]) * 1e-3, None, np.array([1e-3, residual]) * 1e-3)
        for value, residual in zip(spare_values, spare_residuals, strict=True)
    )
    return value_shortfall(now, before, 1, 1e-3, 1.0, multigrid=True) <= 1


def test_a_quiet_spare_vector_lets_the_solve_stop():
    assert stops((1.5001, 1.5), (0.2, 0.1))


@pytest.mark.parametrize(
    ("values", "residuals"),
    [
        pytest.param((1.0105, 1.01), (0.2, 0.1), id="may be mixed with a lower one"),
        pytest.param((1.00011, 1.0), (0.2, 0.1), id="is falling towards the first"),
        pytest.param((1.5001, 1.5), (0.1, 0.2), id="has a growing residual"),
    ],
)
def test_a_spare_vector_that(values, residuals):
    assert not stops(values, residuals)
