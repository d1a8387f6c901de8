"""The input rules, against a dense statement of them, through every route that a matrix takes."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from gpucluster import BackendError, Graph, InputError, as_graph, score, spectral_cut
from gpucluster.backend import to_host
from gpucluster.graph import borrow_graph, pair_keys
from gpucluster.graph.core import from_pairs
from gpucluster.graph.names import Names


def barbell(bridge=1.0):
    a = np.kron(np.eye(2), 1 - np.eye(5))
    a[4, 5] = a[5, 4] = bridge
    return a


def by_definition(a, symmetrize="max", self_loops="drop", min_weight=None):
    both = {"max": np.maximum(a, a.T), "sum": a + a.T, "mean": (a + a.T) / 2}[symmetrize]
    np.fill_diagonal(both, np.diag(a) * (self_loops == "keep"))
    return np.where(both >= (min_weight or 0), both, 0)


def dense(graph):
    indptr, indices, weights = (to_host(array) for array in graph.adjacency)
    assert (weights > 0).all()
    assert all((np.diff(row) > 0).all() for row in np.split(indices, indptr[1:-1]))
    return graph.to_scipy().toarray()


def moved(matrix, device):
    """A sparse matrix whose arrays are on a backend."""
    if device.name == "numpy":
        return matrix
    fields = ("row", "col", "data") if matrix.format == "coo" else ("indptr", "indices", "data")
    arrays = {name: device.asarray(getattr(matrix, name)) for name in fields}
    return SimpleNamespace(format=matrix.format, shape=matrix.shape, tocsr=None, **arrays)


def unsorted(a):
    m = sp.csr_array(a)
    order = np.lexsort((-m.indices, np.repeat(np.arange(len(a)), np.diff(m.indptr))))
    return sp.csr_array((m.data[order], m.indices[order], m.indptr), m.shape)


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("uniform", [True, False])
@pytest.mark.parametrize("diagonal", [True, False])
def test_every_route_follows_the_rules(device, compiled, symmetric, uniform, diagonal):
    rng = np.random.default_rng(0)
    a = (rng.random((30, 30)) < 0.3) * (3.0 if uniform else rng.integers(1, 6, (30, 30)))
    a = (np.maximum(a, a.T) if symmetric else a) * (1.0 - np.eye(30) * (not diagonal))
    inputs = [moved(form(a), device) for form in (sp.csr_array, sp.csc_array, sp.coo_array)]
    inputs += [moved(unsorted(a), device), device.asarray(a)]
    for choice in itertools.product(("max", "sum", "mean"), ("drop", "keep"), (None, 2.5)):
        options = dict(zip(("symmetrize", "self_loops", "min_weight"), choice, strict=True))
        for data in inputs:
            graph = as_graph(data, **options)
            assert graph.home is device
            np.testing.assert_array_equal(dense(graph), by_definition(a, **options))


entries = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6), st.integers(0, 4)), max_size=40)


@given(entries, st.booleans(), st.sampled_from(["max", "sum", "mean"]), st.booleans())
def test_repeats_add_up_only_when_weighted(entries, weighted, symmetrize, keep):
    u, v, w = np.array([*entries, (0, 1, 1)]).T
    a = np.zeros((7, 7))
    np.add.at(a, (u, v), w if weighted else 1)
    options = {"symmetrize": symmetrize, "self_loops": "keep" if keep else "drop"}
    graph = from_pairs(Names(range(7)), u, v, w if weighted else None, **options)
    expected = by_definition(a if weighted else np.sign(a), **options)
    np.testing.assert_array_equal(dense(graph), expected)


@pytest.mark.parametrize("weighted", [True, False])
def test_many_parts_and_hubs(device, monkeypatch, weighted):
    monkeypatch.setattr(pair_keys, "PART_KEYS", 256)
    rng = np.random.default_rng(1)
    n, m = 3_001, 60_000
    u, v, w = (n * rng.random(m) ** 6).astype(int), rng.integers(n, size=m), rng.integers(1, 9, m)
    expected = sp.coo_array((w, (u, v)), (n, n)).toarray().astype(float)
    arrays = [device.asarray(x) for x in ((u, v, w) if weighted else (u, v))]
    graph = from_pairs(Names(range(n)), *arrays)
    assert np.array_equal(dense(graph), by_definition(expected if weighted else np.sign(expected)))


def test_the_order_of_repeats_changes_no_bit():
    rng = np.random.default_rng(2)
    w = rng.random(200) * 10.0 ** rng.integers(-3, 3, 200)
    sums = {Graph.from_edges([0] * 200, [1] * 200, rng.permutation(w)).unit for _ in range(20)}
    assert len(sums) == 1


def test_each_change_is_counted():
    u, v, w = np.array(
        [(0, 0, 1), (0, 1, 1), (0, 1, 2), (1, 0, 5), (1, 2, 4), (2, 3, 0), (3, 4, 1)]
    ).T
    assert as_graph(sp.coo_array((w, (u, v)), (5, 5)), min_weight=2).notes == (
        "dropped 1 self-loop",
        "dropped 1 entry of weight 0",
        "summed 1 repeated entry",
        "made 2 one-way edges undirected",
        "took the larger weight for 1 pair with unequal directions",
        "dropped 1 edge under min_weight 2",
    )
    assert Graph.from_edges([0, 1], [1, 2]).notes == as_graph(barbell()).notes == ()
    assert Graph.from_edges([0, 1], [1, 0]).notes == ("merged 1 pair listed in both directions",)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int32, np.float32, np.longdouble])
def test_any_sparse_format_and_type(form, dtype):
    matrix = sp.csr_matrix(barbell().astype(dtype)).asformat(form)
    np.testing.assert_array_equal(dense(as_graph(matrix)), barbell())


def test_narrow_types_do_not_wrap():
    matrix = sp.coo_array((np.full(3, 200, np.uint8), ([0, 0, 1], [1, 1, 2])), (3, 3))
    assert dense(as_graph(matrix))[1].tolist() == [400, 0, 200]


@pytest.mark.parametrize("scale", [1e300, 1e-300, 2e9])
def test_extreme_scales_are_stored_near_one(scale):
    graph = as_graph(sp.csr_array(barbell(0.5) * scale))
    assert 1 < graph.volume < 100
    np.testing.assert_array_equal(dense(graph), barbell(0.5) * scale)


def test_what_float64_cannot_hold_is_refused():
    with pytest.raises(InputError, match="wider range than float64"):
        Graph.from_edges([0, 1], [1, 2], [1e300, 1e-300])
    with pytest.raises(InputError, match="add up to more"):
        Graph.from_edges([0, 0, 0], [1, 1, 1], [1e308] * 3)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array, sp.coo_array])
@pytest.mark.parametrize(
    ("bad", "cause"), [(-1, "negative"), (np.nan, "NaN"), (np.inf, "infinite")]
)
def test_bad_weights_are_refused_by_edge(form, bad, cause):
    with pytest.raises(InputError, match=f"from 4 to 5 .*{cause}.*--weights ignore"):
        as_graph(form(barbell(bad)))
    np.testing.assert_array_equal(dense(as_graph(form(barbell(bad)), weights="ignore")), barbell())
    on_diagonal = barbell() + np.diag([bad] * 10)
    assert as_graph(form(on_diagonal)).notes == ("dropped 10 self-loops",)
    with pytest.raises(InputError, match=cause):
        as_graph(form(on_diagonal), self_loops="keep")


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_weight_options(form):
    assert dense(as_graph(form(barbell(4)), weights="invert"))[4, 5] == 0.25
    assert as_graph(form(barbell(-1)), min_weight=0).n_edges == 20
    binary = as_graph(form(barbell(0.1) * 7), weights="ignore", min_weight=1)
    np.testing.assert_array_equal(dense(binary), barbell(0))
    assert as_graph(as_graph(form(barbell(0.1))), min_weight=1).n_edges == 20


def test_a_stored_zero_is_no_edge_and_the_matrix_is_unchanged():
    matrix = sp.csr_array(barbell(2))
    matrix.data[matrix.data == 2] = 0
    for array in (matrix.data, matrix.indices, matrix.indptr):
        array.flags.writeable = False
    assert borrow_graph(matrix).components.count == 2
    with pytest.raises(InputError, match="length 0"):
        as_graph(matrix, weights="invert")


def test_as_graph_copies_and_a_call_borrows():
    matrix = sp.csr_array(barbell(2))
    owned, borrowed = as_graph(matrix), borrow_graph(matrix)
    assert np.shares_memory(borrowed.adjacency.weights, matrix.data)
    matrix.data *= 3
    matrix.indices[0] = 9
    np.testing.assert_array_equal(dense(owned), barbell(2))


def test_results_do_not_read_an_edited_matrix():
    matrix = sp.csr_array(barbell(2))
    results = spectral_cut(matrix), score(matrix, np.arange(10) // 5)
    matrix.data *= 3
    for result in results:
        with pytest.raises(InputError, match="has changed"):
            result.crossing_edges()


@pytest.mark.parametrize(
    ("field", "at", "value"), [("indices", 3, 10), ("indices", 0, -1), ("indptr", 3, 999)]
)
def test_indices_out_of_range_are_refused(kernel_mode, field, at, value):
    matrix = sp.csr_array(barbell())
    getattr(matrix, field)[at] = value
    with pytest.raises(InputError, match="corrupt"):
        as_graph(matrix)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array, sp.coo_array])
def test_symmetry_can_be_required(form):
    a = barbell()
    a[4, 5] += 1e-15
    assert borrow_graph(form(a), require_symmetric=True).n_edges == 21
    for forward in (0, 2):
        a[4, 5] = forward
        with pytest.raises(InputError, match="directed"):
            borrow_graph(form(a), require_symmetric=True)
        assert borrow_graph(as_graph(form(a)), require_symmetric=True).n_edges == 21


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.zeros((3, 3)), {}, "no edges"),
        (np.zeros((0, 0)), {}, "no edges"),
        (sp.eye_array(3, format="csr"), {}, "no edges left .dropped 3 self-loops"),
        (sp.csr_array((3, 3)), {}, "no edges"),
        (np.ones((3, 2)), {}, "square"),
        (sp.coo_array(np.ones(3)), {}, "square"),
        (barbell() * 1j, {}, "real numbers"),
        ([[0, "a"], ["a", 0]], {}, "must be numbers"),
        ([[0, 1], [1]], {}, "no array"),
        (None, {}, "no graph"),
        ("edges.csv", {}, "read_graph"),
        (sp.coo_array((10**12, 10**12)), {}, "limit"),
        (barbell(), {"symmetrize": "min"}, "max, sum, mean"),
        (barbell(), {"self_loops": True}, "drop, keep"),
        (barbell(), {"min_weight": float("nan")}, "min_weight"),
        (barbell(), {"weights": "score"}, "no columns"),
        (barbell(), {"columns": (1, 2)}, "table"),
    ],
)
def test_refusals_name_the_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        as_graph(data, **options)


def test_a_graph_past_the_memory_is_refused(monkeypatch):
    monkeypatch.setattr("gpucluster.graph.limits.machine_memory", lambda: 1e9)
    with pytest.raises(BackendError, match="GB of memory"):
        as_graph(sp.coo_array((10**9, 10**9)))


@pytest.mark.real_gpu
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "dia"])
@pytest.mark.parametrize("diagonal", [0, 1])
def test_cupy_matrices_stay_on_the_gpu(form, diagonal):
    import cupyx.scipy.sparse

    on_host = sp.coo_matrix(barbell(2) + diagonal * np.eye(10), dtype=np.float32).asformat(form)
    graph = as_graph(getattr(cupyx.scipy.sparse, f"{form}_matrix")(on_host))
    assert graph.home.name == "cupy"
    np.testing.assert_array_equal(dense(graph), barbell(2))
