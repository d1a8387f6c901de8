"""The Graph itself."""

import contextlib
import dataclasses
import pickle

import numpy as np
import pytest

from gpucluster import Graph, InputError, as_graph, generators
from gpucluster.backend import CPU, backend_of
from tests.graph.samples import random_matrix


@pytest.fixture
def graph(device):
    """An edge a–b, and a weighted triangle x, y, z with a loop at z."""
    edges = list("axyzz"), list("byzxz"), [9.0, 1.0, 2.0, 3.0, 4.0]
    return Graph.from_edges(*edges, self_loops="keep").on(device)


def test_counts_degrees_and_volume(graph, device):
    assert (graph.n_vertices, graph.n_edges, graph.home) == (5, 5, device)
    assert (device.to_host(graph.degree) * graph.unit).tolist() == [9, 9, 4, 3, 9]
    assert graph.volume * graph.unit == 34
    assert repr(graph).startswith("Graph with 5 vertices and 5 edges")


def test_the_largest_component_keeps_names_weights_and_loops(graph, device):
    largest = graph.largest_component()
    assert largest.home is device and largest.names.tolist() == ["x", "y", "z"]
    assert largest.to_scipy().toarray().tolist() == [[0, 1, 3], [1, 0, 2], [3, 2, 4]]
    assert "2 vertices left out" in largest.notes[-1]
    assert largest.largest_component() is largest


def test_a_subgraph_by_name(graph):
    part = graph.subgraph(["z", "a", "x"])
    assert part.to_scipy().toarray().tolist() == [[0, 0, 0], [0, 0, 3], [0, 3, 4]]


def test_results_go_back_to_where_the_input_was(graph, device):
    assert backend_of(graph.deliver(np.arange(5))) is device
    assert isinstance(graph.on(CPU).deliver(graph.degree), np.ndarray)


@pytest.mark.parametrize("scale", [1.0, 1e300, 1e-300])
def test_a_matrix_comes_back_exactly(device, scale):
    matrix = random_matrix(30, 80) * scale
    assert (as_graph(matrix).on(device).to_scipy() != matrix).nnz == 0


def test_nothing_changes_a_graph():
    graph = as_graph(random_matrix(30, 80))
    copy = graph.to_scipy()
    copy.data[:] = copy.indices[:] = 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        graph.unit = 2.0
    assert (pickle.loads(pickle.dumps(graph)).to_scipy() != random_matrix(30, 80)).nnz == 0


@pytest.mark.parametrize(
    "vertices",
    [
        [10, 11, 12, 13, 14],
        np.array([14, 10, 11, 12, 13]),
        range(10, 15),
        {10, 11, 12, 13, 14},
        np.isin(np.arange(24), range(10, 15)),
        np.ma.masked_greater(np.arange(10, 20), 14),
        np.ma.array(np.arange(24) >= 10, mask=np.arange(24) > 14),
    ],
)
def test_a_subgraph_has_the_vertices_asked_for(device, vertices):
    matrix = random_matrix(24, 200)
    part = as_graph(matrix).on(device).subgraph(vertices)
    assert part.names.tolist() == [10, 11, 12, 13, 14] and part.home is device
    assert (part.to_scipy() != matrix[10:15, 10:15]).nnz == 0
    assert part.subgraph([12]).names.tolist() == [12]


@pytest.mark.parametrize("vertices", [["nobody"], [], "a", np.ones(3, bool)])
def test_a_subgraph_of_no_such_vertices_is_refused(graph, vertices):
    with pytest.raises(InputError):
        graph.subgraph(vertices)


def test_a_graphs_arrays_are_read_only(graph):
    graph = graph.on(CPU)
    for each in (graph, graph.largest_component(), pickle.loads(pickle.dumps(graph))):
        parts = each.components
        arrays = *each.adjacency, each.degree, each.loops, each.names, parts.labels, parts.sizes
        assert not any(array.flags.writeable for array in arrays)


def test_equal_weights_stay_one_value_in_a_pickle():
    graph = generators.ring_of_cliques(2, 50)
    data = pickle.dumps(graph)
    assert len(data) < 5 * graph.adjacency.n_entries
    assert (pickle.loads(data).to_scipy() != graph.to_scipy()).nnz == 0


def test_work_is_launched_only_while_the_inputs_gpu_is_the_current_one(emulated, monkeypatch):
    depth, launched_inside = 0, 0

    @contextlib.contextmanager
    def device_of(_):
        nonlocal depth, launched_inside
        depth, before = depth + 1, emulated.meter.launches
        yield
        depth -= 1
        launched_inside += 0 if depth else emulated.meter.launches - before

    u, v = emulated.asarray([0, 1, 7]), emulated.asarray([1, 2, 8])
    monkeypatch.setattr(emulated, "device_of", device_of)
    emulated.meter.reset()
    graph = Graph.from_edges(u, v, [1.0, 2.0, 3.0])
    assert (graph.volume, graph.largest_component().volume, graph.subgraph([7, 8]).volume) == (
        12,
        6,
        6,
    )
    assert launched_inside == emulated.meter.launches > 0
