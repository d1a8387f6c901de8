import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse

pytest.importorskip("sklearn")

from sklearn import cluster, datasets
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import kneighbors_graph
from sklearn.utils.estimator_checks import check_estimator

from gpucluster import InputError, SpectralClustering, knn_graph

MOONS = datasets.make_moons(400, noise=0.06, random_state=0)
CIRCLES = datasets.make_circles(400, noise=0.05, factor=0.5, random_state=0)
NEIGHBOURS = {"affinity": "nearest_neighbors"}


@pytest.mark.parametrize("affinity", ["rbf", "nearest_neighbors"])
def test_passes_check_estimator(affinity):
    check_estimator(SpectralClustering(affinity=affinity), on_skip=None)


def test_takes_scikit_learns_parameters_and_defaults():
    assert (
        cluster.SpectralClustering().get_params().items()
        <= SpectralClustering().get_params().items()
    )


@pytest.mark.filterwarnings("ignore:Graph is not fully connected")
@pytest.mark.parametrize(
    ("data", "options"),
    [
        (MOONS, NEIGHBOURS),
        (MOONS, {"gamma": 30}),
        (CIRCLES, NEIGHBOURS),
        (CIRCLES, {"gamma": 200}),
        (datasets.load_digits(return_X_y=True), NEIGHBOURS),
    ],
    ids=["moons", "moons-rbf", "circles", "circles-rbf", "digits"],
)
def test_does_as_well_as_scikit_learn(data, options):
    points, truth = data
    ours, theirs = (
        ami(truth, estimator(len(set(truth)), random_state=0, **options).fit_predict(points))
        for estimator in (SpectralClustering, cluster.SpectralClustering)
    )
    assert ours >= theirs - 1e-12 and ours > 0.85


def test_a_kernel_with_outliers_converges():
    points, truth = datasets.make_blobs(700, 5, centers=6, cluster_std=2, random_state=0)
    assert ami(truth, SpectralClustering(6, gamma=0.3).fit_predict(points)) > 0.9


def test_faintly_attached_points_follow_their_neighbours():
    points, truth = datasets.make_blobs(700, 5, centers=6, cluster_std=2, random_state=1)
    assert ami(truth, SpectralClustering(6).fit_predict(points)) == pytest.approx(1)


def test_every_affinity_builds_scikit_learns_matrix():
    points = MOONS[0]
    linked = kneighbors_graph(points, 9).toarray()
    kernel = rbf_kernel(points, gamma=3) - np.eye(len(points))
    distances = kneighbors_graph(points, 20, mode="distance", include_self=True)
    for options, data, expected in [
        (NEIGHBOURS, points, (linked + linked.T) / 2),
        (NEIGHBOURS, scipy.sparse.csr_array(points), (linked + linked.T) / 2),
        ({"affinity": "precomputed_nearest_neighbors"}, distances, (linked + linked.T) / 2),
        ({"gamma": 3}, points, kernel),
        ({"affinity": "precomputed"}, kernel, kernel),
    ]:
        found = SpectralClustering(2, **options).fit(data).affinity_matrix_
        np.testing.assert_allclose(found.toarray(), expected, atol=1e-12)


def test_backends_agree(backend):
    options = {"n_clusters": 4, **NEIGHBOURS}
    expected = SpectralClustering(**options, backend="numpy").fit_predict(MOONS[0])
    labels = SpectralClustering(**options, backend=backend).fit_predict(MOONS[0])
    np.testing.assert_array_equal(labels, expected)


def test_points_on_a_gpu_give_labels_there(gpu_backend, device):
    labels = SpectralClustering(2, **NEIGHBOURS).fit_predict(device.asarray(MOONS[0]))
    assert ami(MOONS[1], device.to_host(labels)) == 1


def test_a_stray_point_takes_its_nearest_neighbours_label():
    points = [[0.0], [0.1], [0.2], [9.0], [9.1], [9.2], [1e3]]
    fitted = SpectralClustering(2).fit(points)
    assert fitted.clustering_.labels[-1] == -1
    assert ami(fitted.labels_, [0, 0, 0, 1, 1, 1, 1]) == 1


def test_takes_a_graph():
    labels = SpectralClustering(2, affinity="precomputed").fit_predict(knn_graph(MOONS[0]))
    assert ami(MOONS[1], labels) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"affinity": "knn"}, "affinity must"),
        ({"n_neighbors": 1}, "counts the point itself"),
        ({"n_clusters": 0}, "k must"),
        ({"gamma": 1e12}, "Lower gamma"),
        ({"affinity": "linear"}, "negative"),
        ({"affinity": "precomputed"}, "square"),
    ],
)
def test_bad_parameters_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        SpectralClustering(**options).fit(MOONS[0])


@pytest.mark.parametrize(
    ("name", "module", "package"),
    [("SpectralClustering", "sklearn", "scikit-learn"), ("plot", "matplotlib", "matplotlib")],
)
def test_a_missing_package_is_named(name, module, package):
    script = f"import sys; sys.modules[{module!r}] = None; from gpucluster import {name}"
    done = subprocess.run([sys.executable, "-c", script], text=True, capture_output=True)
    assert f"pip install {package}" in done.stderr
