"""The ends are two columns that draw on one set of ids, and a weight means closeness."""

import io
import itertools
import math

import numpy as np
import pytest
from typer.testing import CliRunner

from gpucluster import InputError, as_graph, read_graph
from gpucluster.cli import app

pd = pytest.importorskip("pandas")

CLIQUES = [(a + k, b + k) for k in (0, 12) for a, b in itertools.combinations(range(12), 2)]
U, V = np.array([*CLIQUES, (11, 12)]).T
ROW = np.arange(len(U))


def named(prefix, numbers):
    return [f"{prefix}{k}" for k in numbers]


def kinds(numbers, names=("ChIP", "motif", "literature")):
    return [names[k % len(names)] for k in numbers]


def as_parquet(frame):
    return read_graph(io.BytesIO(frame.to_parquet()))


def as_csv(frame, **options):
    return read_graph(io.StringIO(frame.to_csv(index=False)), **options)


def pairs_of(graph):
    ends = np.transpose(graph.to_scipy().nonzero())
    return set(map(frozenset, graph.names[ends].tolist()))


def pairs(u, v):
    return set(map(frozenset, zip(list(u), list(v), strict=True)))


@pytest.mark.parametrize("load", [as_csv, as_parquet, as_graph])
@pytest.mark.parametrize(
    "names", [("tf", "target", "source"), ("subject", "object", "relation"), ("p", "q", "gene")]
)
def test_a_column_of_kinds_is_no_end_wherever_it_stands(load, names):
    frame = pd.DataFrame(dict(zip(names, (named("G", U), named("G", V), kinds(ROW)), strict=True)))
    for order in itertools.permutations(names):
        graph = load(frame[list(order)])
        assert pairs_of(graph) == pairs(named("G", U), named("G", V))
        assert all(repr(name) in graph.columns_read for name in names[:2])


def test_the_evidence_comes_from_all_over_a_long_table():
    u, v = np.random.default_rng(0).integers(60_000, size=(2, 30_000))
    frame = pd.DataFrame({"tf": named("G", np.sort(u)), "target": named("G", v)})
    frame["source"] = kinds(u)
    for load in (as_csv, as_graph):
        assert load(frame).columns_read.startswith("Read columns 'tf' and 'target' as")


@pytest.mark.parametrize("first", [lambda k: k, lambda k: k // 1000, lambda k: 9000 + k // 3 * 20])
def test_a_leading_row_number_layer_or_time_is_seen_in_a_sorted_table(read, first):
    u, v = np.random.default_rng(0).integers(1500, size=(2, 3000))
    with pytest.raises(InputError, match="--columns 2,3"):
        read("".join(f"{first(k)} {a} {v[k]}\n" for k, a in enumerate(np.sort(u))))


@pytest.mark.parametrize("first", [lambda k: k, lambda k: 0])
def test_a_path_or_a_star_may_have_weights_like_its_ids(read, edges_of, first):
    expected = {(first(k), k + 1): 1 + 7 * k % 30 for k in range(30)}
    assert edges_of(read("".join(f"{a} {b} {w}\n" for (a, b), w in expected.items()))) == expected


def test_subject_and_object_name_the_ends(read, edges_of):
    assert edges_of(read("subject,predicate,object\naspirin,treats,pain\n")) == {
        ("aspirin", "pain"): 1
    }


def test_an_unusual_header_is_not_taken_for_a_lone_edge(read):
    rows = "".join(
        f"a{u}x,b{v}x,{kind}\n".replace("1", "i")
        for u, v, kind in zip(U, V, kinds(ROW), strict=True)
    )
    with pytest.raises(InputError, match="could be a header"):
        read(f"who,doi,venue\n{rows}solo,note,motif\n")


WIDE = pd.DataFrame(
    {
        "relation": kinds(ROW),
        **{
            f"{side}_{name}": values
            for side, ends in (("x", U), ("y", V))
            for name, values in (
                ("index", ends),
                ("id", 7001 * ends + 13),
                ("type", kinds(ends, ("drug", "gene"))),
                ("name", named("N", ends)),
            )
        },
    }
)


@pytest.mark.parametrize("load", [as_csv, as_graph])
def test_many_columns_for_each_end_give_the_graph_or_a_refusal_that_lists_them(load):
    rng = np.random.default_rng(0)
    for _ in range(60):
        frame = WIDE[rng.permutation(WIDE.columns)]
        try:
            graph = load(frame)
        except InputError as error:
            assert "--columns" in str(error) and "x_name: 'N0'" in str(error)
        else:
            assert (graph.n_vertices, graph.n_edges) == (24, 133)


def test_named_ends_are_of_one_kind():
    frame = WIDE[["x_id", "x_name", "y_name", "y_id"]]
    frame.columns = ["source_id", "source_name", "target_name", "target_id"]
    assert pairs_of(as_csv(frame)) == pairs(WIDE.x_id, WIDE.y_id)


@pytest.mark.parametrize(
    ("table", "way_out"),
    [
        ({"tf": U, "target": V, "source": kinds(ROW)}, "1,2"),
        ({"tf": named("T", U), "target": named("G", V), "source": kinds(ROW)}, None),
        ({"drug_id": named("D", U), "drug_name": named("d", U), "gene": named("G", V)}, None),
        ({"paper": ROW // 3, "author": named("A", U), "editor": named("A", V)}, "2,3"),
        ({"sold": named("2024-01-", 10 + U), "who": named("u", U), "what": named("i", V)}, None),
        ({"call": named("c", ROW), "caller": U, "callee": V}, "2,3"),
        ({"review": named("r", ROW[::-1]), "by": named("u", U), "of": named("b", V)}, None),
        (
            {
                "gene": ROW[:16] // 2,
                "alias": named("G", ROW[:16] // 2),
                "of": kinds(ROW[:16], "abcdefg"),
            },
            None,
        ),
    ],
)
@pytest.mark.parametrize("load", [as_csv, as_graph])
def test_real_doubt_is_refused(load, table, way_out):
    with pytest.raises(InputError, match=f"unclear.* as in --columns {way_out or ''}"):
        load(pd.DataFrame(table))


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(
    "further",
    [
        {},
        {"rating": 1 + ROW % 5, "timestamp": 1_500_000_000 + ROW},
        {"plays": 1 + 7 * ROW % 23},
        {"action": kinds(ROW), "device": kinds(ROW // 2, ("phone", "desk"))},
        {"user_city": named("c", U % 8), "item_city": named("c", V % 7)},
        {"bought": kinds(ROW, ("yes", "no")), "liked": kinds(ROW // 3, ("yes", "no"))},
        {"day": named("2024-01-", 10 + ROW % 15), "until": named("2024-01-", 10 + ROW % 17)},
    ],
)
@pytest.mark.parametrize("users", [named("u", U), U + 1000])
def test_lists_of_users_and_items_read(users, further, header):
    frame = pd.DataFrame({"user": users, "item": V, **further}).sample(frac=1, random_state=0)
    graph = read_graph(io.StringIO(frame.to_csv(index=False, header=header)))
    assert (graph.n_vertices, graph.n_edges) == (len({*U}) + len({*V}), 133)


@pytest.mark.parametrize(
    "shape",
    [
        lambda f: f.groupby(["caller", "callee"]).size().to_frame("count"),
        lambda f: f.groupby(["caller", "callee"]).agg(weight=("n", "sum"), first=("n", "min")),
        lambda f: f.set_index("caller").rename(columns={"n": "count"}),
        lambda f: f.set_index(["caller", "callee"]).rename_axis([None, None]),
        lambda f: f.rename_axis("call").set_axis(pd.Index(3 * ROW[::-1], name="call")),
    ],
)
@pytest.mark.parametrize("load", [as_parquet, as_graph])
def test_ends_in_the_index_of_a_pandas_table(load, shape):
    graph = load(shape(pd.DataFrame({"caller": U, "callee": V, "n": 1})))
    assert pairs_of(graph) == pairs(U, V)
    assert graph.to_scipy().sum() == 2 * 133


def test_a_dash_among_numeric_ids_is_missing_and_na_is_a_vertex(read):
    text = "from,to,a,b\n1,2,x,y\n2,-,y,z\n3,1,w,x\n"
    with pytest.raises(InputError, match=r"missing vertex, first on line 3.*--columns"):
        read(text)
    with pytest.raises(InputError, match="missing vertex"):
        as_graph(pd.read_csv(io.StringIO(text), dtype=str))
    assert read(text, columns="a,b").n_edges == 3
    assert read(text.replace("-", "'-")).names.tolist() == ["-", "1", "2", "3"]
    assert read(text.replace("-", "NA")).names.tolist() == ["1", "2", "3", "NA"]
    assert read("a,b\nb,-\n").n_vertices == 3


HITS = "{}\na\tb\t0.0\nb\tc\t1e-50\nc\td\t0.01\nd\ta\t3.5\na\ta\t0.0\n"


@pytest.mark.parametrize(
    ("header", "way_out"),
    [
        ("qseqid\tsseqid\tevalue", "neglog:evalue"),
        ("# qseqid sseqid evalue", "neglog:evalue"),
        ("gene1\tgene2\tP-value", "neglog:P-value"),
        ("from\tto\tadjusted p value", "neglog:3"),
        ("", "neglog:3"),
    ],
)
def test_e_values_are_refused_and_the_way_out_keeps_the_best_hits(read, edges_of, header, way_out):
    with pytest.raises(InputError, match=f"--weights {way_out} "):
        read(HITS.format(header))
    graph = read(HITS.format(header), weights=way_out)
    best = -math.log10(2.0**-1022)
    assert edges_of(graph) == pytest.approx({("a", "b"): best, ("b", "c"): 50, ("c", "d"): 2})


@pytest.mark.parametrize("name", ["distance", "Length", "cost", "dist_km", "travelCost"])
def test_lengths_are_refused_until_the_caller_says_what_they_mean(read, edges_of, name):
    text = f"from,to,{name}\n1,2,4\n"
    with pytest.raises(InputError, match=f"--weights invert:{name} "):
        read(text)
    with pytest.raises(InputError, match=f"--weights invert:{name} "):
        as_graph(pd.read_csv(io.StringIO(text)))
    for weights, expected in ((f"invert:{name}", 0.25), ("invert", 0.25), (name, 4), ("ignore", 1)):
        assert edges_of(read(text, weights=weights)) == {(1, 2): expected}


@pytest.mark.parametrize("name", ["inverse_distance", "neg_log_pvalue", "distance_weight", "value"])
def test_a_column_that_is_closeness_already_reads(read, edges_of, name):
    assert edges_of(read(f"from,to,{name}\n1,2,4\n")) == {(1, 2): 4}


def test_neglog_of_a_matrix(device):
    a = np.array([[0, 1e-3, 0], [1e-3, 0, 2], [0, 2, 0]])
    expected = [[0, 3, 0], [3, 0, 0], [0, 0, 0]]
    graph = as_graph(device.asarray(a), weights="neglog")
    np.testing.assert_allclose(graph.to_scipy().toarray(), expected)


def test_a_third_column_that_only_rises_may_be_times(read):
    def text(u, v, third):
        return "".join(f"{a} {b} {c}\n" for a, b, c in zip(u, v, third, strict=True))

    contacts = text([*U, *U], [*V, *V], 60 + 20 * np.arange(266))
    for times in ("582 364 0\n168 472 2797\n168 912 3304\n", text(U, V, ROW // 7), contacts):
        with pytest.raises(InputError, match=r"looks like times.*--weights ignore, or --weights 3"):
            read(times)
        assert read(times, weights="ignore").n_edges >= read(times, weights=3).n_edges
    assert read(text(U, V, ROW + 1)).to_scipy().sum() == 133 * 134


def test_the_lines_of_an_undirected_konect_multigraph_add_up(read, edges_of):
    body = "1 2 1\n2 1 1\n1 2 1\n"
    assert edges_of(read("% sym positive\n" + body)) == {(1, 2): 3}
    assert edges_of(read("% asym positive\n" + body)) == {(1, 2): 2}


@pytest.mark.parametrize("command", ["cut", "info"])
def test_the_summary_starts_with_the_columns(tmp_path, command):
    (path := tmp_path / "g.csv").write_text("w,to,from\n2,a,b\n3,b,c\n")
    lines = CliRunner().invoke(app, [command, str(path)]).stdout.splitlines()
    assert lines[0] == "Read columns 'from' and 'to' as the ends, with 'w' as the weights."
