import numpy as np
import pytest

import gpucluster
from tests import cases

P = np.array(
    [
        [1 / 2, 3 / 10, 0, 1 / 5],
        [3 / 16, 1 / 2, 5 / 16, 0],
        [0, 5 / 12, 1 / 2, 1 / 12],
        [1 / 3, 0, 1 / 6, 1 / 2],
    ]
)


def test_transition_matrix_and_stationary_distribution():
    graph = cases.square()
    np.testing.assert_allclose(gpucluster.transition_matrix(graph).toarray(), P)
    np.testing.assert_allclose(gpucluster.stationary_distribution(graph) * 22, [5, 8, 6, 3])


@pytest.mark.parametrize("steps", [0, 1, 2, 7, 32, 71])
def test_walk_is_a_power_of_p(backend, steps):
    expected = np.linalg.matrix_power(P, steps)
    for start, row in [(2, [0, 1, 0, 0]), ({1: 1, 4: 3}, [0.25, 0, 0, 0.75]), ([1, 1, 0, 2], None)]:
        walked = gpucluster.walk(cases.square(), start, steps, backend=backend)
        np.testing.assert_allclose(walked, (row or [0.25, 0.25, 0, 0.5]) @ expected, atol=1e-15)


def test_kept_loops_and_isolated_vertices(backend):
    graph = gpucluster.as_graph(np.array([[2, 1, 0], [1, 0, 0], [0, 0, 0]]), self_loops="keep")
    expected = np.array([[5 / 6, 1 / 6, 0], [1 / 2, 1 / 2, 0], [0, 0, 1]])
    np.testing.assert_allclose(gpucluster.transition_matrix(graph).toarray(), expected)
    walked = gpucluster.walk(graph, [1, 0, 1], 3, backend=backend)
    np.testing.assert_allclose(walked, [0.5, 0, 0.5] @ np.linalg.matrix_power(expected, 3))


@pytest.mark.parametrize(
    ("start", "steps", "message"),
    [
        (9, 1, "no vertex 9"),
        ([1, 2], 1, "each of the 4"),
        ({1: -1}, 1, "negative"),
        (1, -1, "steps"),
    ],
)
def test_bad_starts_are_refused(start, steps, message):
    with pytest.raises(gpucluster.InputError, match=message):
        gpucluster.walk(cases.square(), start, steps)
