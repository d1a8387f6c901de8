"""What all results share: they never change, give a dict, and pickle without their graph."""

import copy
import dataclasses
import json
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from typer.testing import CliRunner

import gpucluster as gc
from gpucluster.cli import app


def cliques(size=12):
    """Two cliques joined by one edge, with unequal weights."""
    dense = np.kron(np.eye(2), 1 - np.eye(size))
    dense[0, size] = dense[size, 0] = 0.5
    return sp.csr_array(dense)


CALLS = {
    "cut": gc.spectral_cut,
    "cluster": lambda graph: gc.spectral_clustering(graph, "auto"),
    "score": lambda graph: gc.score(graph, np.arange(24) // 12),
    "local": lambda graph: gc.local_cluster(graph, 3),
    "mixing": gc.mixing_time,
    "eigenpairs": lambda graph: gc.eigenpairs(graph, 3),
}
each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


def arrays_of(result):
    names = [field.name for field in dataclasses.fields(result)] + ["mask", "vertices"]
    for value in (getattr(result, name, None) for name in names):
        if isinstance(value, np.ndarray):
            yield value
        elif dataclasses.is_dataclass(value) and not isinstance(value, gc.Graph):
            yield from arrays_of(value)


def pickled(value):
    return pickle.loads(pickle.dumps(value))


@each_call
def test_every_array_is_read_only(call):
    result = call(cliques())
    for each in (result, pickled(result)):
        arrays = list(arrays_of(each))
        assert len(arrays) >= 3 and not any(array.flags.writeable for array in arrays)


def test_plain_arrays_are_the_callers_to_edit():
    assert gc.fiedler_vector(cliques()).flags.writeable
    assert gc.spectral_embedding(cliques()).flags.writeable


def test_a_result_does_not_share_the_callers_mask():
    mask = np.arange(24) < 12
    cut = gc.refine_cut(cliques(), mask)
    mask[:] = False
    assert cut.mask.sum() == 12


@pytest.mark.parametrize(
    ("command", "flags"),
    [("cut", []), ("cluster", ["-k", "auto"]), ("local", ["--from", "3"]), ("mixing", [])],
)
def test_to_dict_is_what_the_command_prints(tmp_path, command, flags):
    gc.write_graph(cliques(), path := tmp_path / "g.csv")
    printed = json.loads(CliRunner().invoke(app, [command, str(path), "--json", *flags]).stdout)
    assert printed.pop("seconds") >= 0
    assert printed == CALLS[command](gc.read_graph(path)).to_dict()
    assert (printed["n_vertices"], printed["n_edges"]) == (24, 133)


@each_call
def test_a_pickled_result_reads_the_same(call):
    result = call(cliques())
    back = pickled(pickled(result))
    assert repr(back) == repr(result) and back.to_pandas().equals(result.to_pandas())
    assert json.dumps(back.to_dict(), allow_nan=False) == json.dumps(result.to_dict())
    if hasattr(result, "crossing_edges"):
        assert back.crossing_edges().tolist() == [[0, 12]] and back.crossing_weights() == [0.5]
    with pytest.raises(gc.InputError, match="with_graph"):
        back.graph.to_scipy()
    assert (back.with_graph(cliques()).graph.to_scipy() != cliques()).nnz == 0
    with pytest.raises(gc.InputError, match="not the result's graph"):
        back.with_graph(2 * cliques())
    assert copy.deepcopy(result).graph.to_scipy().nnz == 266


def test_a_pickle_grows_with_the_vertices_and_not_the_edges():
    graph = gc.as_graph(cliques(150))
    alternate = gc.score(graph, np.arange(300) % 2)
    assert len(alternate.crossing_edges()) == 2 * 75 * 75
    for result in (gc.spectral_cut(graph), alternate):
        assert len(pickle.dumps(result)) < 30 * 300 < len(pickle.dumps(graph)) / 20
    assert len(pickled(alternate).with_graph(graph).crossing_edges()) == 2 * 75 * 75


def test_a_result_on_a_gpu_pickles_its_crossing_edges(emulated):
    cut = gc.spectral_cut(gc.as_graph(cliques()).on(emulated))
    assert pickled(cut).crossing_edges().tolist() == [[0, 12]]


LATER = {
    "a call": gc.spectral_gap,
    "a local cluster": lambda graph: gc.local_cluster(graph, 0),
    "degree": lambda graph: graph.degree,
    "to_scipy": lambda graph: graph.to_scipy(),
    "largest_component": lambda graph: graph.largest_component(),
    "pickle": pickle.dumps,
}


@pytest.mark.parametrize("later", LATER.values(), ids=LATER)
@pytest.mark.parametrize("part", ["indices", "indptr", "data"])
@each_call
def test_an_edit_to_the_matrix_is_noticed(call, part, later):
    result = call(matrix := cliques())
    before = repr(result), result.to_dict()
    getattr(matrix, part)[:] += 10**8
    with pytest.raises(gc.InputError, match="has changed"):
        later(result.graph)
    assert (repr(result), pickled(result).to_dict()) == before


def test_once_used_a_results_graph_is_its_own():
    cut = gc.spectral_cut(matrix := cliques())
    gap = gc.spectral_gap(cut.graph)
    matrix.indices += 10**8
    assert gc.spectral_gap(cut.graph) == gc.spectral_gap(pickled(cut.graph)) == gap
