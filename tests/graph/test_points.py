import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from gpucluster import InputError, knn_graph
from gpucluster.graph import neighbours
from gpucluster.graph import points as points_module


def cloud(n, dimension, seed=0):
    return np.random.default_rng(seed).normal(size=(n, dimension))


def brute_force(points, k, weights="plain"):
    """The definition, with ties going to the lower row."""
    distance = cdist(points, points)
    np.fill_diagonal(distance, np.inf)
    nearest = np.argsort(distance, axis=1, stable=True)[:, :k]
    chosen = np.zeros(distance.shape, bool)
    np.put_along_axis(chosen, nearest, True, axis=1)
    sigma = np.sort(distance, axis=1)[:, k - 1]
    if weights == "gaussian":
        sigma = np.full(len(points), np.sort(sigma)[len(points) // 2])
    kernel = np.exp(-np.minimum(distance**2 / np.outer(sigma, sigma), 20))
    return (chosen | chosen.T) * (1.0 if weights == "plain" else kernel)


def dense(graph):
    return graph.to_scipy().toarray()


@pytest.fixture(params=["tree", "blocks"])
def method(request, monkeypatch):
    monkeypatch.setattr(points_module, "suits_tree", lambda *_: request.param == "tree")
    monkeypatch.setattr(neighbours, "CPU_TILE", (64, 50))


@pytest.mark.parametrize("weights", ["plain", "gaussian", "local"])
@pytest.mark.parametrize("dimension", [1, 3, 40])
def test_matches_the_definition(backend, dimension, weights, monkeypatch):
    monkeypatch.setattr(neighbours, "GPU_TILE", (128, 70))
    points = cloud(300, dimension)
    graph = knn_graph(points, 7, weights=weights, backend=backend)
    np.testing.assert_allclose(dense(graph), brute_force(points, 7, weights), rtol=1e-9)
    assert graph.notes == ()


def test_ties_go_to_the_lower_row_whatever_the_rounding(backend, method):
    lattice = np.random.default_rng(0).permutation(np.indices((7, 7, 7)).reshape(3, -1).T)
    graph = knn_graph(lattice * 0.1, 8, weights="plain", backend=backend)
    np.testing.assert_array_equal(dense(graph), brute_force(lattice, 8))


def test_float32_screening_loses_no_neighbour_in_tight_distant_groups(backend, method):
    points = cloud(200, 20) * 1e-4 + 1e3 * cloud(2, 20, 1)[np.arange(200) % 2]
    graph = knn_graph(points, 5, weights="plain", backend=backend)
    np.testing.assert_array_equal(dense(graph), brute_force(points, 5))


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_scale_changes_nothing(scale, method):
    points = cloud(100, 4)
    np.testing.assert_allclose(dense(knn_graph(points * scale)), dense(knn_graph(points)))


@given(st.integers(0, 2**32), st.integers(2, 40), st.integers(1, 4), st.integers(1, 45))
def test_small_integer_points_match_the_definition(seed, n, dimension, k):
    rng = np.random.default_rng(seed)
    points = rng.permutation(np.unique(rng.integers(4, size=(n, dimension)), axis=0))
    if len(points) > 1:
        expected = brute_force(points, min(k, len(points) - 1))
        np.testing.assert_array_equal(dense(knn_graph(points, k, weights="plain")), expected)


def test_threads_change_nothing():
    points = cloud(1500, 30)
    assert (knn_graph(points, threads=1).to_scipy() != knn_graph(points).to_scipy()).nnz == 0


def test_cosine_ignores_length(backend):
    points = cloud(80, 5)
    stretched = points * np.logspace(-200, 200, 80)[:, None]
    unit = points / np.linalg.norm(points, axis=1, keepdims=True)
    graph = knn_graph(stretched, 5, metric="cosine", backend=backend)
    np.testing.assert_allclose(dense(graph), brute_force(unit, 5, "local"), rtol=1e-9)


def test_points_on_a_gpu_stay_there(gpu_backend, device):
    points = cloud(100, 3).astype(np.float32)
    graph = knn_graph(device.asarray(points))
    assert graph.home is device
    np.testing.assert_allclose(dense(graph), brute_force(points, 10, "local"), rtol=1e-9)


@pytest.mark.parametrize("copies", [2, 40])
def test_copies_do_not_shatter_the_graph(backend, copies):
    blobs = cloud(60, 2) + 100 * (np.arange(60) % 2)[:, None]
    points = np.tile(blobs, (copies, 1))
    graph = knn_graph(points, backend=backend)
    count, labels = connected_components(graph.to_scipy())
    assert count == 2
    np.testing.assert_array_equal(labels, np.arange(len(points)) % 2)
    assert np.diff(graph.to_scipy().indptr).min() >= 10
    assert graph.notes == (f"kept {60 * (copies - 1):,} repeated points",)
    np.testing.assert_allclose(dense(graph), dense(knn_graph(points, backend="numpy")))


def test_negative_zero_is_a_copy_of_zero():
    assert knn_graph([[0.0], [-0.0], [1.0]]).notes == ("kept 1 repeated point",)


def test_an_outlier_keeps_its_edges():
    graph = knn_graph(np.vstack([cloud(50, 2), [1e9, 1e9]]), 4)
    assert np.count_nonzero(dense(graph)[-1]) == 4


def test_a_data_frame_names_the_vertices():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(cloud(4, 2), index=list("dcba"))
    assert knn_graph(frame, 2).names.tolist() == list("dcba")
    with pytest.raises(InputError, match="only numbers"):
        knn_graph(frame.assign(kind="cell"))


def test_a_table_gives_the_graph_of_its_points(backend):
    points = cloud(60, 3)
    distances, indices = KDTree(points).query(points, 8)
    shuffled = np.random.default_rng(0).permutation(10)
    padded = np.pad(indices, ((0, 0), (0, 2)), constant_values=-1)[:, shuffled]
    far = np.pad(distances, ((0, 0), (0, 2)), constant_values=np.nan)[:, shuffled]
    for k in (None, 4):
        graph = knn_graph(k=k, indices=padded, distances=far, backend=backend)
        np.testing.assert_allclose(dense(graph), brute_force(points, k or 7, "local"), rtol=1e-9)
    plain = knn_graph(indices=indices, backend=backend)
    np.testing.assert_array_equal(dense(plain), brute_force(points, 7))


def test_a_table_may_have_empty_rows_and_zero_distances():
    points = [[0], [0], [50]]
    distances, indices = KDTree(points).query(points, 3, distance_upper_bound=1)
    graph = knn_graph(indices=indices, distances=distances)
    assert dense(graph).tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 0]]


def test_approximate_search_reports_its_recall():
    points = cloud(6000, 4) @ cloud(4, 32, 1)
    exact = knn_graph(points, weights="plain", search="exact").to_scipy()
    rough, again = (
        knn_graph(points, weights="plain", search="approximate", threads=t) for t in (1, 2)
    )
    assert rough.notes[0].startswith("approximate neighbours")
    assert exact.multiply(rough.to_scipy()).nnz > 0.93 * exact.nnz
    assert (rough.to_scipy() != again.to_scipy()).nnz == 0


def test_auto_goes_by_the_cost_and_not_by_the_count(monkeypatch):
    monkeypatch.setattr("gpucluster.graph.points.APPROXIMATE_ABOVE", 2000**2 * 100)
    narrow, wide = (cloud(2000, 4) @ cloud(4, width, 1) for width in (20, 200))
    assert knn_graph(wide).notes[0].startswith("approximate")
    assert knn_graph(narrow).notes == knn_graph(wide, search="exact").notes == ()


@pytest.mark.parametrize("spread", [1e-2, 1e-7])
def test_approximate_search_on_tight_groups_and_outliers(spread):
    """Float32 products cannot rank the points of the tighter groups."""
    groups = np.repeat(cloud(20, 24), 100, axis=0) + spread * cloud(2000, 24, 1)
    points = np.vstack([groups, 50 * cloud(30, 24, 2)])
    exact, rough = (
        knn_graph(points, weights="plain", search=how).to_scipy()
        for how in ("exact", "approximate")
    )
    assert exact.multiply(rough).nnz > 0.94 * exact.nnz and np.diff(rough.indptr).min() >= 10


def test_approximate_search_gives_way_where_it_cannot_gain():
    points = cloud(1000, 64)
    graph = knn_graph(points, 5, weights="plain", search="approximate")
    np.testing.assert_array_equal(dense(graph), brute_force(points, 5))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either points"),
        ({"points": [[0], [1]], "distances": [[1], [1]]}, "either points"),
        ({"points": [1, 2, 3]}, r"x\[:, None\]"),
        ({"points": [[1, 2]]}, "at least 2"),
        ({"points": [[0], [np.nan]]}, "Point 1 has a NaN"),
        ({"points": np.ma.array([[0], [1]], mask=[[0], [1]])}, "Point 1 has a NaN"),
        ({"points": [[1j], [2j]]}, "real numbers"),
        ({"points": np.ones((5, 2))}, "are the same"),
        ({"points": [[0, 0], [1, 1]], "metric": "cosine"}, "Point 0 is 0"),
        ({"points": [[0], [1]], "k": 0}, "k must"),
        ({"points": [[0], [1]], "weights": "heavy"}, "weights must"),
        ({"indices": [[1], [2]]}, r"indices\[1, 0\] is 2"),
        ({"indices": [[0.5], [0]]}, r"indices\[0, 0\] is 0.5"),
        ({"indices": [[1], [0]], "distances": [[1], [-1]]}, r"distances\[1, 0\]"),
        ({"indices": [[1], [0]], "distances": [[1, 1], [1, 1]]}, "shape"),
        ({"indices": [[1], [0]], "weights": "local"}, "needs distances"),
        ({"indices": [[0], [-1]]}, "no edges"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        knn_graph(**options)


def test_a_distance_that_rounds_to_below_0_is_0():
    indices, distances = [[1, 2], [0, 2], [0, 1]], np.array([[0, 0.3], [0, 0.3], [0.3, 0.3]])
    rounded = knn_graph(indices=indices, distances=np.where(distances, distances, -1.2e-7))
    assert (
        rounded.to_scipy() != knn_graph(indices=indices, distances=distances).to_scipy()
    ).nnz == 0
