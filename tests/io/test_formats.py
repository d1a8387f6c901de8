"""The formats other than edge lists, and the public files."""

import gzip
import io
import re

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

from gpucluster import BackendError, InputError, read_graph

PLAIN, WEIGHTED = {(1, 3): 1, (3, 4): 1}, {(1, 3): 5, (3, 4): 7}
MTX = "%%MatrixMarket matrix coordinate "
GRAPHML = """<?xml version="1.0"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="w" for="edge" attr.name="Weight" attr.type="double"><default>5</default></key>
<graph edgedefault="undirected"><node id="1"/><node id="2"/><node id="3"/><node id="4"/>
<edge source="1" target="3"/><edge source="3" target="4"><data key="w">7</data></edge>
</graph></graphml>"""
GML = 'Creator "x"\ngraph [ ' + " ".join(f"node [ id {k} ]" for k in (1, 2, 3, 4))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (MTX + "pattern symmetric\n% c\n4 4 2\n3 1\n4 3\n", PLAIN),
        (MTX + "real general\n\n 4  4 3\n1 3 5.\n\n 4 3  .7E1\n2 2 -1", WEIGHTED),
        (MTX + "integer symmetric\n4 4 3\n3 1 5\n1 3 5\n4 3 7\n", WEIGHTED),
        ("%MatrixMarket MATRIX Coordinate pattern symmetric\n% 4 4 2\n3 1\n4 3\n", PLAIN),
        ("%%MatrixMarket matrix array real symmetric\n4 4\n" + "\n".join("0050000070"), WEIGHTED),
        ("4 2\n3\n\n1 4\n3\n", PLAIN),
        ("% c\n4 2 0\n 3 \n\n% c\n4\t1\n3\n\n\n", PLAIN),
        ("4 2 1\n3 5\n\n1 5 4 7\n3 7", WEIGHTED),
        ("4 2 001\n3 5.0\n\n1 5.0 4 7\n3 7", WEIGHTED),
        ("4 2 10\n9 3\n9\n9 1 4\n9 3\n", PLAIN),
        ("4 2 11 2\n9 8 3 5\n9 8\n9 8 1 5 4 7\n9 8 3 7\n", WEIGHTED),
        ("4 2 100\n9 3\n9\n9 1 4\n9 3\n", PLAIN),
        ("4 2 101\n9 3 5\n9\n9 1 5 4 7\n9 3 7\n", WEIGHTED),
        ("4 2 110\n9 8 3\n9 8\n9 8 1 4\n9 8 3\n", PLAIN),
        ("4 2 111\n9 8 3 5\n9 8\n9 8 1 5 4 7\n9 8 3 7\n", WEIGHTED),
        ("c hi\np edge 4 2\nn 1 9\ne 1 3\nc\ne 3 4\n", PLAIN),
        ("p edge 4 2\ne 1 3\ne 3 1\ne 3 4\ne 4 3\n", PLAIN),
        ("p edge 4 2\ne 1 3 5\ne 3 4 7\n", WEIGHTED),
        ("p sp 4 2\na 1 3 5\na 3 4 7\n", PLAIN),
        ("p tw 4 2\n1 3\n3 4\n", PLAIN),
        ("% c\n*Vertices 4\n*Arcs\n1 3 5\n*Edges\n3 4 7 c Red\n", WEIGHTED),
        ("*Network x\n*vertices 4\n*Edgeslist\n3 1 4\n", PLAIN),
        ("*Vertices 4\n*Matrix\n0 0 5 0\n0 0 0 0\n0 0 0 7\n0 0 0 0\n", WEIGHTED),
        (GML + " edge [ source 1 target 3 ]" * 2 + " edge [ source 3 target 4 ] ]", PLAIN),
        (
            GML + " edge [ source 1 target 3 value 50e-1 ] edge [ source 3 target 4 value 7 ] ]",
            WEIGHTED,
        ),
        (GRAPHML, WEIGHTED),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_formats_are_known_by_their_content(read, edges_of, text, expected, newline):
    graph = read(text.replace("\n", newline))
    assert graph.names.tolist() == [1, 2, 3, 4]
    assert edges_of(graph) == expected


def test_options_reach_each_format(read, edges_of):
    assert edges_of(read("p sp 2 1\na 1 2 4\n", weights="invert")) == {(1, 2): 0.25}
    assert edges_of(read("2 1 1\n2 4\n1 4\n", weights="ignore")) == {(1, 2): 1}
    assert edges_of(read(MTX + "complex general\n2 2 1\n1 2 0 1\n", weights="ignore")) == {
        (1, 2): 1
    }
    assert edges_of(read(MTX + "real general\n2 2 1\n1 2 3\n", symmetrize="mean")) == {(1, 2): 1.5}
    assert edges_of(read(MTX + "real symmetric\n2 2 1\n2 1 3\n", symmetrize="mean")) == {(1, 2): 3}
    assert edges_of(read("1 3\n3 4\n", "g.graph", format="edgelist")) == PLAIN


def test_labels_name_the_vertices_if_they_differ(read):
    pajek = '*Vertices 2\n1 "Zoë K" 0.1 0.2\n2 {}\n*Edges\n1 2\n'
    assert read(pajek.format("b")).names.tolist() == ["Zoë K", "b"]
    assert read(pajek.format('"Zoë K"')).names.tolist() == [1, 2]
    gml = 'graph [ node [ id 0 label "Zoë" ] node [ id 1 label "{}" ] edge [ source 0 target 1 ] ]'
    assert read(gml.format("b")).names.tolist() == ["Zoë", "b"]
    assert read(gml.format("Zoë")).names.tolist() == [0, 1]


@pytest.mark.parametrize(
    "form", [np.asarray, sp.coo_array, sp.csc_array, sp.dia_array, sp.bsr_array]
)
def test_files_that_scipy_writes(tmp_path, form):
    a = np.triu(np.random.default_rng(0).integers(0, 3, (6, 6)) / 7, 1)
    scipy.io.mmwrite(tmp_path / "g.mtx", form(a))
    if form is not np.asarray:
        sp.save_npz(tmp_path / "g.npz", form(a))
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(read_graph(path).to_scipy().toarray(), a + a.T)


def test_parquet_that_pandas_writes(tmp_path, edges_of):
    pd = pytest.importorskip("pandas")
    pd.DataFrame({"x": [1, 3], "y": [3, 4]}, index=[8, 3]).to_parquet(tmp_path / "g")
    assert edges_of(read_graph(tmp_path / "g")) == PLAIN


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.mtx", MTX + "pattern general\n4 4 3\n1 2\n", "promises 3 entries, but there are 1"),
        (
            "g.mtx",
            MTX + "pattern general\n4 4 1\n1 2\n2 3\n",
            "promises 1 entries, but there are 2",
        ),
        ("g.mtx", MTX + "pattern general\n4 4 1\n\n1 5\n", "Line 4 names vertex 5"),
        ("g.mtx", MTX + "pattern general\n4 4 1\n0 1\n", "Line 3 names vertex 0"),
        ("g.mtx", MTX + "pattern general\n4 4 1\n1 2 7\n", "Line 3 has 3 fields"),
        ("g.mtx", MTX + "real general\n4 4 1\n1 2 -7\n", r"\(line 3\).*negative"),
        ("g.mtx", MTX + "real general\n4 5 1\n1 2 7\n", "square"),
        ("g.mtx", MTX + "complex general\n2 2 1\n1 2 0 1\n", "complex"),
        ("g.mtx", "1 2\n", "banner"),
        ("g.graph", "5 2\n3\n\n1 4\n3\n", "promises 5 vertices"),
        ("g.graph", "4 3\n3\n\n1 4\n3\n", "promises 6 neighbours"),
        ("g.graph", "4 2\n% c\n3\n\n1 9\n3\n", "Line 5 names vertex 9"),
        ("g.graph", "4 2\n3\n\n1 x\n3\n", "Line 4 should hold only numbers"),
        ("g.graph", "2 1 1\n2 1\n1\n", "Line 3 lacks a weight"),
        ("g.graph", "2 1 7\n2\n1\n", "Line 1 should be"),
        ("g.gr", "p tw 4 3\n1 2\n", "promises 3 edges"),
        ("g.gr", "p tw 4 2\n1 2\n3\n", "Line 3 has 1 field"),
        ("g.net", "*Vertices 2\n*Edges\n1 3\n", "Line 3 .* no vertex number"),
        ("g.net", "*Vertices 3\n*Matrix\n0 1 0\n", "promises 3 rows .* cut short"),
        ("g.gdf", "nodedef>name,label\na,A\nedgedef>node1,node2\na,b\n", "GDF"),
        ("g.gml", GML, "not valid GML"),
        ("g.graphml", GRAPHML[:-20], "not valid GraphML"),
        ("g.npz", "text", "save_npz"),
        ("g.parquet", "text", "not valid Parquet"),
        ("g.mtx", MTX + f"pattern general\n{10**12} {10**12} 1\n1 2\n", "limit"),
        ("g.mtx", MTX + f"pattern general\n2 2 {10**12}\n1 2\n", "promises"),
        ("g.graph", f"{10**12} 1\n2\n1\n", "limit"),
        ("g.gr", f"p tw {10**12} 1\n1 2\n", "limit"),
        ("g.net", f"*Vertices {10**12}\n", "limit"),
    ],
)
def test_refusals(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(text, name)


def test_what_the_memory_cannot_hold_is_refused(read, monkeypatch):
    monkeypatch.setattr("gpucluster.graph.limits.machine_memory", lambda: 1e9)
    with pytest.raises(BackendError, match="GB of memory"):
        read(f"p tw {10**9} 1\n1 2\n")


def table_rows(readme):
    lines = readme.read_text("utf-8").splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:]] for line in lines if line[:1] == "|"]
    return [row for row in rows if row[0] and (readme.parent / row[0]).is_file()]


def numbers_in(*cells):
    return [float(x.replace(",", "")) for x in re.findall(r"[\d.,]+", " ".join(cells))]


def test_public_formats_give_their_published_counts(data_dir):
    rows = table_rows(data_dir / "formats" / "README.md")
    assert rows
    for name, shows, *counts in rows:
        options = {"weights": "ignore"} if "--weights ignore" in shows else {}
        graph = read_graph(data_dir / "formats" / name, **options)
        found = [graph.n_vertices, graph.n_edges, graph.to_scipy().sum() / 2]
        assert found == pytest.approx(numbers_in(*counts[:3])), name


def test_public_graphs_give_their_published_counts(data_dir):
    rows = table_rows(data_dir / "graphs" / "README.md")
    assert rows
    for name, *counts in rows:
        graph = read_graph(data_dir / "graphs" / name)
        found = [graph.n_vertices, graph.n_edges, graph.components.sizes.max()]
        assert found == numbers_in(*counts[:2]), name


def test_npz_reads_alike_from_disk_from_a_stream_and_packed(tmp_path, read, edges_of):
    path = tmp_path / "g.npz"
    sp.save_npz(path, sp.csr_array([[0, 2.5], [2.5, 0]]), compressed=False)
    data = path.read_bytes()
    for graph in (read_graph(path), read_graph(io.BytesIO(data)), read(gzip.compress(data), path)):
        assert edges_of(graph) == {(0, 1): 2.5}
    flipped = data.replace(np.float64(2.5).tobytes(), np.float64(3.5).tobytes())
    for content, options, message in (
        (data[:-30], {}, "cut short"),
        (flipped, {}, "damaged.*CRC"),
        (data, {"columns": "1,2"}, "columns applies to edge lists"),
    ):
        with pytest.raises(InputError, match=message):
            read(content, path, **options)


def graphml(keys, body, default="undirected"):
    return f'<graphml>{keys}<graph edgedefault="{default}">{body}</graph></graphml>'


def edge(u, v, weight=None, more=""):
    data = "" if weight is None else f'<data key="weight">{weight}</data>'
    return f'<edge source="{u}" target="{v}" {more}>{data}</edge>'


NODES = "".join(f'<node id="{k}"/>' for k in (1, 2, 3, 4))
KEY = '<key id="weight" for="{}" attr.name="weight" attr.type="double"><default>5</default></key>'


@pytest.mark.parametrize(
    "text",
    [
        graphml(KEY.format("all"), NODES + edge(1, 3) + edge(3, 4, 7)),
        graphml(KEY.replace('for="{}"', ""), NODES + edge(1, 3) + edge(3, 4, 7)),
        graphml(
            KEY.format("edge"),
            '<node id="1"/><node id="2"><graph><node id="3"><graph><node id="4"/>'
            f"{edge(3, 4, 7)}</graph></node></graph></node>{edge(1, 3)}",
        ),
        graphml('<key id="weight" for="edge"/>', NODES + edge(1, 3, 5) + edge(3, 4, 7)),
        graphml(
            KEY.format("edge") + '<key id="p" for="node" attr.name="p" attr.type="vector_float"/>',
            NODES.replace("/>", '><data key="p">0x1p+0, 2</data></node>')
            + edge(1, 3)
            + edge(3, 4, 7),
        ),
        graphml(KEY.format("edge"), NODES + edge(1, 3, more='directed="true"') + edge(3, 4, 7)),
        graphml(
            KEY.format("edge"),
            NODES + edge(1, 3) + edge(3, 1) + edge(3, 4, 3, 'directed="false"') + edge(4, 3, 4),
            "directed",
        ),
        MTX + "real general\n% 4 4 9\n4 4 2\n1 3 5\n3 4 7\n",
        MTX + "integer general\n% 4 4 3\n2 2 1\n1 3 5\n3 4 7\n",
    ],
)
def test_graphml_and_matrix_market_as_other_programs_write_them(read, edges_of, text):
    graph = read(text)
    assert (graph.names.tolist(), edges_of(graph)) == ([1, 2, 3, 4], WEIGHTED)


def test_graphml_that_is_not_one_plain_graph_is_refused(read):
    for body, message in ((edge(1, 2) + "</graph><graph>", "one graph"), ("<hyperedge/>", "hyper")):
        with pytest.raises(InputError, match=message):
            read(graphml("", NODES + edge(3, 4) + body))


def test_any_attribute_can_be_inverted(read, edges_of):
    key = '<key id="weight" for="edge" attr.name="length" attr.type="string"/>'
    roads = graphml(key, edge(1, 2, "40.0") + edge(2, 1, "40.0") + edge(2, 3, "8"), "directed")
    assert edges_of(read(roads, weights="invert:length")) == {(1, 2): 0.025, (2, 3): 0.125}
    assert "'length'" in read(roads).notes[0]
    with pytest.raises(InputError, match="invert:NAME: 'length'"):
        read(roads, weights="invert")


def test_two_mode_pajek_matrices(read, edges_of):
    expected = {(1, 3): 1, (1, 5): 2, (2, 4): 3}
    assert edges_of(read("*Vertices 5 2\n*Matrix\n1 0 2\n0 3 0\n", symmetrize="mean")) == expected
    assert edges_of(read("*Vertices 4 2\n*Matrix\n0 1\n1 0\n")) == {(1, 4): 1, (2, 3): 1}
    with pytest.raises(InputError, match="promises 2 rows"):
        read("*Vertices 5 2\n*Matrix\n1 0 2\n")
