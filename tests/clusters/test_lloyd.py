"""k-means as kernels, against its definition."""

import numpy as np
import pytest

from gpucluster.clusters.lloyd import Runs


@pytest.mark.parametrize("k", [3, 20])
def test_every_run_starts_in_every_clump_and_ends_at_their_weighted_means(device, k):
    rng = np.random.default_rng(k)
    clump = rng.permutation(300) % k
    points = np.eye(k)[clump] + 0.005 * rng.normal(size=(300, k))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    weights = rng.dirichlet(np.full(300, 5.0))
    runs = Runs(device, points, weights, 4, single=True)
    rows = runs.first_rows(k, rng)
    assert np.array_equal(np.sort(clump[rows]), np.tile(np.arange(k), (4, 1)))
    rows[0] = rows[0, 0]  # a run with empty clusters must lose
    centres = runs.tightest(points[rows])
    means = [np.average(points, 0, weights * (clump == c)) for c in centres.argmax(axis=1)]
    assert len(set(centres.argmax(axis=1))) == k
    np.testing.assert_allclose(centres, means, atol=1e-6)
