from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import scipy.sparse
from PIL import Image
from typer.testing import CliRunner

pytest.importorskip("matplotlib")

import gpucluster
from gpucluster import Graph, InputError, generators, plot
from gpucluster.cli import app
from gpucluster.io.images import palette
from gpucluster.plot import drawing, side, stress

RING = generators.ring_of_cliques(4)
CIRCLE = np.column_stack([np.cos(np.arange(20) * np.pi / 10), np.sin(np.arange(20) * np.pi / 10)])


def drawn(figure):
    """The axes, once the figure has been rendered and each has been found labelled."""
    assert figure._repr_png_().startswith(b"\x89PNG")
    panels = [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]
    for axes in panels:
        framed = axes.spines["left"].get_visible()
        assert (axes.get_xlabel() and axes.get_ylabel()) if framed else axes.get_title()
    return panels


def line(axes, label):
    return next(line for line in axes.lines if line.get_label().startswith(label))


def test_a_cut_shows_its_sides_edges_and_bounds(device):
    cut = gpucluster.spectral_cut(RING.on(device))
    graph, sweep = drawn(plot.cut(cut, positions=dict(enumerate(CIRCLE))))
    _, dots, crossing = graph.collections
    np.testing.assert_allclose(dots.get_offsets(), CIRCLE)
    sides = device.to_host(cut.mask).astype(int)
    np.testing.assert_allclose(dots.get_facecolors()[:, :3] * 255, palette(2)[sides])
    np.testing.assert_allclose(crossing.get_segments(), CIRCLE[np.sort(cut.crossing_edges())])
    np.testing.assert_allclose(line(sweep, "the cut").get_xydata(), [[10, 2 / 44]])
    assert line(sweep, "Cheeger").get_ydata()[0] == cut.upper_bound
    assert line(sweep, "lower").get_ydata()[0] == cut.lower_bound


def test_a_dendrogram_joins_clusters_at_the_resolution_where_modularity_would():
    """Two rings of three cliques. A clique has volume 22 of 132, and one edge to each other."""
    ring = generators.ring_of_cliques(3).to_scipy()
    tree = gpucluster.hierarchy(scipy.sparse.block_diag([ring, ring]))
    branches, sizes = plot.hierarchy(tree, k=6).axes
    joins = [line.get_xdata()[0] for line in branches.lines if line.get_gid() == "merge"]
    np.testing.assert_allclose(joins, [132 / 22**2] * 4, rtol=1e-6)
    assert [bar.get_width() for bar in sizes.patches] == [5] * 6
    rings = [int(name.get_text()) // 15 for name in sizes.get_yticklabels()]
    assert rings in ([0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0])
    for k in (None, 1, tree.n_leaves):
        assert plot.hierarchy(tree, k=k)._repr_png_()


def test_a_large_graph_is_an_image_and_its_sweep_keeps_the_valley(monkeypatch):
    monkeypatch.setattr(drawing, "MOST_DOTS", 1000)
    cut = gpucluster.spectral_cut(generators.grid(200, 30), refine=False)
    graph, sweep = drawn(plot.cut(cut, positions=np.indices((200, 30)).reshape(2, -1).T))
    pixels = np.rint(graph.images[0].get_array()[..., :3] * 255)
    np.testing.assert_array_equal(pixels[0, [0, -1]], palette(2)[cut.mask[[0, -1]].astype(int)])
    curve = line(sweep, "each prefix").get_ydata()
    assert len(curve) < len(cut.profile) and curve.min() == cut.profile.min()


def test_clusters_are_apart_and_are_blocks_of_the_matrix():
    shuffled = np.random.default_rng(0).permutation(20)
    matrix = RING.to_scipy()[shuffled][:, shuffled]
    result = gpucluster.spectral_clustering(matrix, 4)
    values, graph, blocks = drawn(plot.cluster(result))
    np.testing.assert_allclose(line(values, "used").get_ydata(), 1 - result.eigenvalues[:4])
    xy = graph.collections[1].get_offsets()
    distances = np.linalg.norm(xy[:, None] - xy, axis=2)
    same = result.labels[:, None] == result.labels
    assert distances[same].max() < distances[~same].min()
    cells = np.asarray(blocks.images[0].get_array()).reshape(4, 5, 4, 5).sum(axis=(1, 3))
    assert np.diag(cells).tolist() == [20] * 4


@pytest.mark.parametrize(
    "graph",
    [
        Graph.from_edges(["$a^"], ["$_$b{"]),
        Graph.from_edges([0, 2, 4, 6], [1, 3, 5, 6]),
        Graph.from_edges([0] * 60, range(1, 61)),
    ],
    ids=["one edge", "scattered", "star"],
)
def test_odd_graphs_are_drawn(graph):
    assert drawn(plot.cut(gpucluster.spectral_cut(graph)))
    assert len(drawn(plot.cluster(gpucluster.spectral_clustering(graph, 2)))) == 3
    assert len(drawn(plot.cluster(gpucluster.score(graph, np.arange(graph.n_vertices))))) == 2
    assert drawn(plot.cut(gpucluster.spectral_cut(graph), panel="side"))
    for labels in (np.arange(graph.n_vertices), np.zeros(graph.n_vertices, int)):
        assert drawn(plot.cluster(gpucluster.score(graph, labels), panel="clusters"))
    assert drawn(plot.mixing(gpucluster.mixing_time(graph.largest_component(), epsilon=0.01)))


def stars(sizes, links):
    """Stars with the hubs "hub 0", "hub 1" and so on, some hubs joined, and each star's label."""
    rays = [(f"hub {s}", f"{s}.{leaf}") for s, size in enumerate(sizes) for leaf in range(size - 1)]
    joins = [(f"hub {a}", f"hub {b}") for a, b in links]
    graph = Graph.from_edges(*zip(*rays, *joins, strict=True), [1] * len(rays) + [*links.values()])
    return graph, [int(name.removeprefix("hub ").split(".")[0]) for name in graph.names]


def test_a_graph_with_hubs_is_drawn_as_the_graph_of_its_clusters():
    result = gpucluster.score(*stars([90, 40, 10], {(0, 1): 4, (1, 2): 1}))
    axes, _ = drawn(plot.cluster(result))
    areas = np.array([disc.radius**2 for disc in axes.patches])
    np.testing.assert_allclose(areas / areas[-1], [9, 4, 1])
    assert {"hub 0\n(90)", "hub 1\n(40)", "hub 2\n(10)"} <= {t.get_text() for t in axes.texts}
    (lines,), centres = axes.collections, np.array([disc.center for disc in axes.patches])
    np.testing.assert_allclose(lines.get_segments(), centres[[[0, 1], [1, 2]]])
    assert lines.get_linewidths()[0] > 3 * lines.get_linewidths()[1]


def test_of_many_clusters_the_largest_are_drawn_and_no_name_covers_another():
    links = {(a, b): 1 for a in range(40) for b in range(a) if (a + b) % 7 == 0}
    result = gpucluster.score(*stars([300, *range(3, 42)], links))
    (axes,) = drawn(plot.cluster(result, panel="clusters"))
    assert axes.get_title().startswith("The 30 largest") and len(axes.patches) == 30
    boxes = [text.get_window_extent() for text in axes.texts]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_a_local_cluster_shows_its_own_vertices_and_edges(device):
    result = gpucluster.local_cluster(RING.on(device), 2, max_volume=30)
    (axes,) = drawn(plot.local(result, seeds=2, positions=CIRCLE, panel="side"))
    inner, leaving, members, outside = axes.collections
    ends = result.crossing_edges()
    np.testing.assert_allclose(members.get_offsets(), CIRCLE[:5])
    np.testing.assert_allclose(inner.get_segments(), CIRCLE[np.transpose(np.triu_indices(5, 1))])
    np.testing.assert_allclose(leaving.get_segments(), CIRCLE[ends])
    np.testing.assert_allclose(outside.get_offsets(), CIRCLE[np.sort(ends[:, 1])])
    np.testing.assert_allclose(line(axes, "seeds").get_xydata(), CIRCLE[[2]])


def test_of_a_large_side_the_part_nearest_the_seed_is_drawn(monkeypatch):
    monkeypatch.setattr(side, "MOST_VERTICES", 5)
    result = gpucluster.local_cluster(generators.grid(60), 10, max_volume=59)
    along = np.column_stack([np.arange(60), np.zeros(60)])
    (axes,) = drawn(plot.local(result, seeds=[10], positions=along, panel="side"))
    assert axes.collections[2].get_offsets()[:, 0].tolist() == [8, 9, 10, 11, 12]


def test_the_stress_layout_recovers_points_from_their_distances():
    points = np.random.default_rng(0).random((30, 2))
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    xy = stress.stress_layout(distances)
    np.testing.assert_allclose(np.linalg.norm(xy[:, None] - xy, axis=2), distances, atol=1e-3)


def test_names_cannot_spoil_an_svg(tmp_path):
    graph = Graph.from_edges(["\x1b[2J", "b", "c" * 999], ["b", "c" * 999, "d"])
    result = gpucluster.score(graph, ["\x07", "\x07", "x", "x"])
    for panel in ("vertices", "clusters"):
        plot.save(plot.cluster(result, panel=panel), tmp_path / "out.svg")
        text = "".join(ElementTree.parse(tmp_path / "out.svg").getroot().itertext())
        assert "\\x07" in text and "c" * 30 not in text


def test_mixing_and_local_show_their_results():
    mixing = gpucluster.mixing_time(RING)
    (axes,) = drawn(plot.mixing(mixing))
    np.testing.assert_array_equal(line(axes, "from").get_xydata(), mixing.curve)
    assert line(axes, "mixing time").get_xdata()[0] == mixing.steps
    _, axes = drawn(plot.local(gpucluster.local_cluster(RING, 0, max_volume=30)))
    np.testing.assert_allclose(line(axes, "the cluster").get_xydata(), [[5, 1 / 11]])


def test_segments_are_outlined_where_they_meet():
    image = np.tile(np.where(np.arange(30) < 10, 50, 150).astype(np.uint8), (10, 1))
    result = gpucluster.spectral_clustering(gpucluster.image_graph(image), 2)
    shown = drawn(plot.segment(image, result))[0].images[0].get_array()
    white = np.flatnonzero((shown == 1).all(axis=(0, 2))) + 0.5
    assert white.mean() / shown.shape[1] == pytest.approx(1 / 3)


def test_bad_input_is_refused():
    cut = gpucluster.spectral_cut(RING)
    with pytest.raises(InputError, match="20 vertices"):
        plot.cut(cut, positions=CIRCLE[1:])
    with pytest.raises(InputError, match="Choose from: vertices, side, sweep"):
        plot.cut(cut, panel="matrix")
    with pytest.raises(InputError, match="not a Graph"):
        plot.cut(RING)
    with pytest.raises(InputError, match="4 pixels"):
        plot.segment(np.eye(2), gpucluster.spectral_clustering(RING, 2))


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gpucluster.write_graph(RING, "ring.csv")
    np.savetxt("ring.part", np.arange(20) // 10, fmt="%d")
    Image.fromarray(np.tri(12, dtype=bool)).save("photo.png")
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ("cut ring.csv", "A cut of 10 of 20"),
        ("demo --vertices 200", "A cut of"),
        ("cluster ring.csv -k 4", "4 clusters of 20"),
        ("score ring.csv ring.part", "2 clusters of 20"),
        ("local ring.csv --from 0 --max-volume 30", "A cluster of 5"),
        ("cut ring.csv --panel side", "2 edges leaving"),
        ("cluster ring.csv -k 4 --panel clusters", "Under each cluster"),
        ("communities ring.csv", "4 clusters of 20"),
        ("hierarchy ring.csv -k 2 -k 4", "4 clusters of 20 vertices, and how"),
        ("partition ring.csv -k 2", "2 parts of 20 vertices: cut weight 2, imbalance 0.0%"),
        ("mixing ring.csv", "The walk mixes in"),
        ("segment photo.png -k 2", "2 segments"),
    ],
)
def test_each_command_draws(command, line, title):
    assert command(f"{line} --plot out.svg").exit_code == 0
    assert title in "".join(ElementTree.parse("out.svg").getroot().itertext())


def test_a_bad_picture_path_is_refused_before_the_work(command):
    for path, message in (
        ("out.txt", "ends in .png"),
        ("none/out.png", "folder does not exist"),
        ("out.png --panel matrix", "one of vertices, side, sweep"),
    ):
        done = command(f"cut ring.csv -o sides.csv --plot {path}")
        assert done.exit_code == 2 and message in done.stderr
    assert not Path("sides.csv").exists()
