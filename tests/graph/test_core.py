"""The Graph itself."""

import dataclasses
import pickle

import numpy as np
import pytest

from gpucluster import Graph, as_graph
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
    part = graph.subgraph(graph.home.asarray(graph.naming.mask(["z", "a", "x"])))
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
