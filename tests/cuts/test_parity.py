"""The same answers on each backend and any number of threads, and the published ones."""

import functools

import numpy as np
import pytest

import gpucluster
from gpucluster import generators
from tests import cases

GRAPHS = {
    "mesh": lambda: generators.mesh(30_000),
    "roads": lambda: generators.roads(40_000),
    "weighted box": lambda: cases.reweighted(generators.grid(25, 30, 35, shuffle=True), 2),
    "blocks": lambda: generators.planted_blocks(25_000, degree=10),
    "power law": lambda: generators.planted_blocks(25_000, 4, degree=10, exponent=2.3),
}

# From dense LAPACK or block LOBPCG, on each graph's largest component.
PUBLIC_GAPS = {
    "road-FLA.gr.xz": 3.8663e-08,
    "mdual.graph.gz": 6.6740e-05,
    "4elt.graph.gz": 8.1953e-05,
    "power.graph.gz": 1.3551e-04,
    "com-dblp.ungraph.txt.gz": 1.3395e-03,
    "ca-GrQc.txt.gz": 9.3362e-04,
    "wiki-Vote.txt.gz": 5.0277e-02,
    "netscience.mtx": 1.8619e-03,
    "karate.mtx": 6.6136e-02,
    "football.gml": 6.8402e-02,
    "polblogs.gml.gz": 4.0720e-02,
    "email-Eu-core.txt.gz": 1.0607e-01,
    "cora.cites": 2.3920e-03,
    "lastfm_asia_edges.csv.gz": 4.7256e-03,
}


@functools.cache
def graph_and_cut(name):
    graph = GRAPHS[name]().largest_component()
    return graph, gpucluster.spectral_cut(graph, refine=False, backend="numpy", threads=1)


@pytest.mark.parametrize("name", GRAPHS)
def test_backends_give_the_same_sweep(gpu_backend, name):
    graph, expected = graph_and_cut(name)
    cut = gpucluster.spectral_cut(graph, refine=False, backend=gpu_backend)
    assert (cut.backend, expected.backend) == ("cupy", "numpy")
    assert (cut.gap, cut.residual) == (expected.gap, expected.residual)
    np.testing.assert_array_equal(cut.profile, expected.profile)
    np.testing.assert_array_equal(cut.mask, expected.mask)


@pytest.mark.parametrize("name", GRAPHS)
def test_thread_count_changes_no_bit(name):
    graph, expected = graph_and_cut(name)
    cut = gpucluster.spectral_cut(graph, refine=False, backend="numpy", threads=5)
    assert (cut.gap, cut.residual) == (expected.gap, expected.residual)
    np.testing.assert_array_equal(cut.profile, expected.profile)


@pytest.mark.parametrize("name", PUBLIC_GAPS)
def test_public_gaps(data_dir, name):
    graph = gpucluster.read_graph(data_dir / "graphs" / name).largest_component()
    for seed in range(3):
        cut = gpucluster.spectral_cut(graph, refine=False, seed=seed)
        assert cut.gap == pytest.approx(PUBLIC_GAPS[name], rel=1e-3)
        assert 0.9 <= cut.lower_bound / PUBLIC_GAPS[name] <= 1 + 5e-5  # the table has five digits
