import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from gpucluster import InputError, image_graph, spectral_clustering

Y, X = np.mgrid[:60, :80]
SHAPES = 1 * ((X - 20) ** 2 + (Y - 20) ** 2 < 12**2) + 2 * ((abs(X - 58) < 14) & (abs(Y - 40) < 10))
GREY = np.array([0.3, 0.65, 0.9])[SHAPES]


def segments(image, k, backend=None, **options):
    graph = image_graph(image, backend=backend, **options)
    return spectral_clustering(graph, k, backend=backend).labels.reshape(np.shape(image)[:2])


def agreement(labels, truth):
    """The share of pixels that are right, if each segment stands for a different true region."""
    table = np.zeros((labels.max() + 1, truth.max() + 1))
    np.add.at(table, (labels, truth), 1)
    assert len(set(table.argmax(axis=1))) == len(table)
    return table.max(axis=1).sum() / truth.size


@pytest.mark.parametrize("noise", [0, 0.07])
def test_finds_grey_shapes_on_every_backend(backend, noise):
    image = GREY + noise * np.random.default_rng(0).normal(size=GREY.shape)
    labels = segments(image, 3, backend)
    assert agreement(labels, SHAPES) > 0.99
    np.testing.assert_array_equal(labels, segments(image, 3, "numpy"))


def test_finds_hues_of_equal_brightness():
    hues = np.array([[128, 128, 128], [200, 90, 94], [60, 150, 174]], np.uint8)
    assert agreement(segments(hues[SHAPES], 3), SHAPES) > 0.99


def test_finds_each_coin():
    data = pytest.importorskip("skimage.data")
    labels = segments(data.coins(), 25)
    for coin in range(1, 25):
        rows, columns = np.nonzero(labels == coin)
        disc = np.pi * (np.ptp(rows) + 1) * (np.ptp(columns) + 1) / 4
        assert 900 < len(rows) == pytest.approx(disc, rel=0.15)


def test_pixels_join_their_four_neighbours_and_volume_is_area():
    matrix = image_graph(np.random.default_rng(0).random((3, 4))).to_scipy().toarray()
    rows, columns = np.divmod(np.arange(12), 4)
    steps = abs(rows[:, None] - rows) + abs(columns[:, None] - columns)
    assert (matrix[steps == 1] > 0).all() and not matrix[steps > 1].any()
    np.testing.assert_allclose(matrix.sum(axis=1), 4)


def test_a_mask_leaves_pixels_out_whatever_they_hold(backend):
    mask = X < 40
    labels = segments(np.where(mask, GREY, np.nan), 2, backend, mask=mask)
    np.testing.assert_array_equal(labels == -1, ~mask)
    assert agreement(labels[mask], SHAPES[mask]) > 0.99


def test_every_spelling_of_an_image_gives_one_graph():
    grey = (255 * GREY).astype(np.uint8)
    expected = image_graph(grey).to_scipy()
    picture = Image.fromarray(grey)
    spellings = [grey / 255, grey.astype(np.uint16) * 257, grey - 1e3, grey[..., None], picture]
    for image in spellings + [picture.convert(mode) for mode in ("RGB", "RGBA", "LA", "P")]:
        assert abs(image_graph(image).to_scipy() - expected).max() < 1e-3


def test_transparent_and_masked_array_pixels_are_left_out():
    for image in (np.dstack([GREY, X < 40]), np.ma.array(GREY, mask=X >= 40)):
        np.testing.assert_array_equal(image_graph(image).degree > 0, (X < 40).ravel())


def test_an_image_on_a_gpu_gives_a_graph_there(gpu_backend, device):
    assert image_graph(device.asarray(GREY), mask=device.asarray(X < 40)).home is device


@given(st.integers(1, 6), st.integers(2, 6), st.sampled_from([1, 3]), st.integers(1, 3))
def test_any_small_image_gives_a_connected_graph(height, width, channels, levels):
    image = np.random.default_rng(levels).integers(levels, size=(height, width, channels))
    graph = image_graph(image)
    assert (graph.n_vertices, graph.components.count) == (height * width, 1)


@pytest.mark.parametrize(
    ("image", "mask", "message"),
    [
        ("photo.jpg", None, "PIL.Image.open"),
        (np.zeros(9), None, "height, width"),
        (np.zeros((3, 9, 9)), None, "channels last"),
        (np.zeros((1, 1)), None, "side by side"),
        (np.zeros((0, 3)), None, "side by side"),
        (np.zeros((2, 2)), np.eye(2), "side by side"),
        (np.zeros((2, 2)), np.ones((2, 3)), "image's shape"),
        ([[0, 1], [np.inf, 0]], None, "row 1, column 0"),
    ],
)
def test_bad_input_is_refused(image, mask, message):
    with pytest.raises(InputError, match=message):
        image_graph(image, mask=mask)
