"""The order that keeps neighbours close."""

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from gpucluster import Graph, generators
from gpucluster.backend import search_order, searches

GRAPHS = {
    "grid": lambda: generators.grid(70, 90, shuffle=True),
    "path": lambda: generators.grid(6000, shuffle=True),
    "hubs and crumbs": lambda: Graph.from_edges(
        np.r_[np.arange(6000) % 3, 6100:6200], np.r_[3:6003, 6200:6300]
    ),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_each_vertex_goes_with_the_search_that_reaches_it_first(device, name):
    graph = GRAPHS[name]()
    n, order = graph.n_vertices, device.to_host(search_order(graph.on(device).adjacency))
    matrix, layer, search = graph.to_scipy(), np.full(n, np.inf), np.zeros(n, int)
    for k in range(n):
        source, start = k * searches.SCATTER % n, searches.DOUBLING * k.bit_length()
        if start < layer[source]:
            arrival = start + shortest_path(matrix, unweighted=True, indices=source)
            search[arrival < layer], layer = k, np.minimum(layer, arrival)
    np.testing.assert_array_equal(order, np.lexsort((layer, search)))
