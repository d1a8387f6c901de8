import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse

pytest.importorskip("sklearn")

from sklearn import cluster, datasets
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.metrics.pairwise import cosine_similarity, rbf_kernel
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


def test_a_far_blob_stays_whole_beside_two_that_overlap():
    points, truth = datasets.make_blobs([400, 100, 50], 5, cluster_std=2, random_state=2)
    labels = SpectralClustering(3, gamma=2).fit_predict(points)
    assert np.array_equal(labels == labels[-1], truth == 2)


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


def test_an_outlying_point_takes_its_nearest_neighbours_label():
    points = [[0.0], [0.1], [0.2], [9.0], [9.1], [9.2], [1e3]]
    fitted = SpectralClustering(2).fit(points)
    assert np.array_equal(fitted.clustering_.labels, fitted.labels_)
    assert fitted.clustering_.sizes.tolist() == np.bincount(fitted.labels_).tolist()
    assert fitted.clustering_.notes == (
        "outlying points that took the label of the nearest clustered one: 1",
    )
    assert ami(fitted.labels_, [0, 0, 0, 1, 1, 1, 1]) == 1


@pytest.mark.parametrize("affinity", ["rbf", "nearest_neighbors"])
@pytest.mark.parametrize(
    ("sizes", "apart"),
    [([1000, 40], 20), ([300, 60], 60), ([400, 400, 40], 12), ([600, 300, 100, 20], 20)],
)
def test_uneven_blobs_are_found(affinity, sizes, apart):
    centres = apart * np.array([[0, 0], [1, 0], [0, 1], [1, 1]])[: len(sizes)]
    points, truth = datasets.make_blobs(sizes, centers=centres, random_state=1)
    labels = SpectralClustering(len(sizes), affinity=affinity).fit_predict(points)
    assert ami(truth, labels) == pytest.approx(1)


@pytest.mark.parametrize("apart", [12, 60])
def test_a_few_far_points_are_a_better_cluster_than_half_a_blob(apart):
    points, truth = datasets.make_blobs([400, 6], centers=[[0, 0], [apart, 0]], random_state=0)
    assert ami(truth, SpectralClustering(2).fit_predict(points)) == pytest.approx(1)
    assert SpectralClustering(2, min_size=20).fit(points).clustering_.sizes.min() >= 20


@pytest.mark.parametrize("affinity", ["cosine", "precomputed"])
def test_negative_similarities_count_as_0(affinity):
    points, truth = datasets.make_blobs(90, centers=[[5, 0], [-3, 4], [-3, -4]], random_state=0)
    cosines = cosine_similarity(points) - np.eye(90)
    with pytest.warns(UserWarning, match="negative for some pairs"):
        fitted = SpectralClustering(3, affinity=affinity).fit(
            points if affinity == "cosine" else cosines
        )
    np.testing.assert_allclose(fitted.affinity_matrix_.toarray(), cosines.clip(0), atol=1e-12)
    assert ami(truth, fitted.labels_) == pytest.approx(1)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_an_asymmetric_affinity_is_averaged(form):
    rng = np.random.default_rng(0)
    weights = rng.random((20, 20)) * (rng.random((20, 20)) < 0.5) * (1 - np.eye(20))
    found = SpectralClustering(2, affinity="precomputed").fit(form(weights)).affinity_matrix_
    np.testing.assert_allclose(found.toarray(), (weights + weights.T) / 2)


def test_a_kernel_does_not_need_neighbours():
    assert ami(MOONS[1], SpectralClustering(2, gamma=30, n_neighbors=1).fit_predict(MOONS[0])) == 1


def test_takes_a_graph():
    labels = SpectralClustering(2, affinity="precomputed").fit_predict(knn_graph(MOONS[0]))
    assert ami(MOONS[1], labels) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"affinity": "knn"}, "affinity must"),
        ({"n_neighbors": 1, **NEIGHBOURS}, "counts the point itself"),
        ({"n_clusters": 0}, "k must"),
        ({"gamma": 1e12}, "Lower gamma"),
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
