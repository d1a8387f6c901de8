"""From the user's names to rows and masks."""

import numpy as np
import pytest

from gpucluster import InputError
from gpucluster.graph.names import Names

BIG = 2**53
KINDS = {
    "numbered from 1": range(1, 6),
    "sorted": BIG + np.arange(0, 10, 2),
    "unsorted": np.array([7, -3, 100, 0, 2], np.int32),
    "unsigned": np.array([1, 2, 3, 2**63, 2**64 - 1], np.uint64),
    "text": np.array(["007", "7", "NA", "", "é"], object),
    "mixed": np.fromiter([(0, 1), "a", 3, 2.5, frozenset()], object),
}


@pytest.fixture(params=KINDS)
def names(request):
    return Names(KINDS[request.param])


def test_each_name_leads_back_to_its_row(names):
    rows = np.array([4, 0, 2, 2])
    chosen = names.of(rows)
    for given in (chosen, chosen.tolist(), iter(chosen.tolist())):
        assert names.rows(given).tolist() == rows.tolist()
    assert [names.find(name) for name in names.array] == [0, 1, 2, 3, 4]
    assert names.take(rows[:2]).array.tolist() == chosen[:2].tolist()
    assert names.rows([]).dtype == np.int64


@pytest.mark.parametrize(
    "stranger", ["1", 1.5, -1, 6, BIG + 1, 2**32 + 7, 2**70, np.nan, np.inf, None, [1]]
)
def test_an_unknown_vertex_is_refused_by_name(names, stranger):
    assert names.find(stranger) is None
    with pytest.raises(InputError) as refusal:
        names.rows([names.array[0], stranger])
    assert f"no vertex {stranger!r}" in str(refusal.value)


def test_a_whole_float_names_an_integer_vertex():
    assert Names(range(1, 6)).rows(np.array([2.0, 5.0])).tolist() == [1, 4]
    assert Names(KINDS["unsorted"]).find(100.0) == 2


def test_the_names_cannot_be_changed(names):
    with pytest.raises(ValueError, match="read-only"):
        names.array[0] = names.array[1]


def test_a_mask_from_names_or_booleans(names):
    mask = [False, True, False, True, False]
    for given in (set(names.array[mask].tolist()), names.array[mask], mask, np.array(mask)):
        assert names.mask(given).tolist() == mask


def test_masks_and_names_on_a_gpu(gpu_backend, device):
    names, mask = Names(range(1, 4)), device.asarray(np.array([True, False, True]))
    assert device.to_host(names.mask(mask)).tolist() == [True, False, True]
    assert names.mask(device.asarray(np.array([3, 1]))).tolist() == [True, False, True]


def test_a_pandas_mask_is_read_by_name_not_position():
    pandas = pytest.importorskip("pandas")
    names = Names(np.array(["a", "b", "c"], object))
    by_name = pandas.Series({"c": True, "a": False, "b": False})
    assert names.mask(by_name).tolist() == [False, False, True]
    assert names.mask(by_name.reset_index(drop=True)).tolist() == [True, False, False]
    assert names.mask(pandas.Series(["b"])).tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("given", "cause"),
    [("12", "collection"), (3, "collection"), ([True], "one entry"), ([0, 1, 1, 0], "booleans")],
)
def test_what_is_no_set_of_vertices_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        Names(range(4)).mask(given)


def test_a_dict_is_a_mask_by_name_and_not_its_keys(names):
    listed = names.array.tolist()
    by_name = {name: name == listed[1] for name in reversed(listed)}
    assert names.mask(by_name).tolist() == [False, True, False, False, False]
    with pytest.raises(InputError, match="each vertex needs one"):
        names.mask({listed[0]: True, listed[1]: False})
    with pytest.raises(InputError, match="True or False"):
        names.mask({listed[0]: 1, listed[1]: 0})
