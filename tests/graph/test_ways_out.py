"""Unusable weights: the first advice in the message works as written, and keeps the rest."""

import json
import re

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

import gpucluster
from gpucluster import InputError, as_graph, read_graph
from tests.cli.test_command import run

CASES = [(-0.25, 0.5), (0.5, np.inf), (-0.25, np.inf), (-np.inf, 0.5)]


def scores(first, second):
    """A matrix with two odd entries, and what it should become."""
    upper = np.array([[0, 0.75, first, 0.125], [0, 0, 0.5, second], [0, 0, 0, 0.25], [0] * 4])
    return upper + upper.T, np.clip(upper + upper.T, 0, 0.75)


def advice(message):
    return re.match(r".*?\. Use (.*?) to ", str(message))[1]


@pytest.mark.parametrize("odd", CASES)
@pytest.mark.parametrize("form", [np.array, sp.csr_array, nx.from_numpy_array])
def test_from_python(odd, form):
    given, expected = scores(*odd)
    names = {"gpucluster": gpucluster, "x": form(given)}
    for function, line in (
        (gpucluster.spectral_cut, "{}"),
        (as_graph, "gpucluster.as_graph(x, {})"),
    ):
        with pytest.raises(InputError) as refusal:
            function(names["x"])
        graph = eval(line.format(advice(refusal.value)), names)
        np.testing.assert_array_equal(graph.to_scipy().toarray(), expected)


@pytest.mark.parametrize("odd", CASES)
def test_from_a_file(odd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given, expected = scores(*odd)
    lines = [f"v{i},v{j},{given[i, j]}" for i, j in zip(*np.triu_indices(4, 1), strict=True)]
    (tmp_path / "g.csv").write_text("\n".join(["source,target,weight", *lines]))
    flags = advice(run("info g.csv", 2).stderr)
    assert (
        json.loads(run(f"info g.csv --json {flags}").stdout)["total_weight"] == expected.sum() / 2
    )
    with pytest.raises(InputError) as refusal:
        read_graph("g.csv")
    graph = eval(f"read_graph('g.csv', {advice(refusal.value)})")
    np.testing.assert_array_equal(graph.to_scipy().toarray(), expected)


def test_max_weight_lowers_finite_weights_too_and_follows_inversion(device):
    lengths = np.array([[0, 4, 0.25], [4, 0, 1], [0.25, 1, 0]])
    for data in (device.asarray(lengths), sp.csr_array(lengths)):
        assert as_graph(data, max_weight=2).to_scipy().data.tolist() == [2, 0.25, 2, 1, 0.25, 1]
        inverted = as_graph(data, weights="invert", max_weight=2)
        assert inverted.to_scipy().data.tolist() == [0.25, 2, 0.25, 1, 2, 1]
        assert inverted.notes[-1] == "lowered 2 weights to max_weight 2"
