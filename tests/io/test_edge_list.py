"""An edge list gives the same graph however it is saved, or a message that names the cause."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pytest

from gpucluster import Graph, InputError, read_graph
from gpucluster.io import dialect

CLEAN = "source,target,weight\nJosé,Zoë,1.5\nZoë,Ann,2\nAnn,José,1200.25\nBob,Zoë,0.5\n"
EDGES = {("José", "Zoë"): 1.5, ("Ann", "Zoë"): 2, ("Ann", "José"): 1200.25, ("Bob", "Zoë"): 0.5}
HEADER, BODY = CLEAN.split("\n", 1)
PATH = {(1, 2): 1, (2, 3): 1, (3, 4): 1}
WORDS = {("al", "bo"): 1, ("bo", "cy"): 1}
CONTACTS = [(k % 9, (7 * k + 1) % 11) for k in range(30)]


def each_row(change):
    return "".join(change(line.split(",")) + "\n" for line in CLEAN.splitlines())


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


SAVED = {
    "clean": CLEAN,
    "no header": BODY,
    "no last newline": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": each_row(lambda c: "".join(f"{x:>12}" for x in c) + "  "),
    "spaces and tabs": each_row(lambda c: f"{c[0]} {c[1]}\t{c[2]}"),
    "bars": CLEAN.replace(",", "|"),
    "space after comma": CLEAN.replace(",", ", "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "decimal commas, spaces": CLEAN.replace(",", " ").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "thousands spaces": CLEAN.replace("1200", "1\u00a0200"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "quoted": each_row(lambda c: ",".join(f'"{x}"' for x in c)),
    "quoted after a space": each_row(lambda c: ", ".join(f'"{x}"' for x in c)),
    "upper case header": HEADER.upper() + "\n" + BODY,
    "unusual header": "Wer,Wen,Anzahl\n" + BODY,
    "commented header": "# from to weight\n" + BODY,
    "columns reversed": each_row(lambda c: ",".join(c[::-1])),
    "title": "My friends, 2024\nExported today\n\n" + CLEAN,
    "padded title": "My friends,,\n,,\n" + CLEAN + ",,\n,,\n",
    "title, no header": "My friends\n" + BODY,
    "comments": "# one\n% two\n" + CLEAN.replace("Bob", "  # three\nBob") + "# end",
    "remarks": CLEAN.replace("0.5", "0.5  # weak"),
    "empty rows": CLEAN.replace("\n", "\n \n\n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "trailing commas below": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "margin": each_row(lambda c: "," + ",".join(c)),
    "pandas index": "".join(f"{k - 1 if k else ''},{x}\n" for k, x in enumerate(CLEAN.split())),
    "R row names": HEADER + "".join(f"\n{k},{x}" for k, x in enumerate(BODY.split(), 1)),
    "R row names, filtered": HEADER
    + "".join(f'\n"{7 * k}",{x}' for k, x in enumerate(BODY.split(), 1)),
    "markdown": each_row(lambda c: f"| {' | '.join(c)} |").replace("\n", "\n|---|---|--:|\n", 1),
    "underlined header": f"{HEADER}\n------,--,---\n{BODY}",
    "pandas default header": "0,1,2\n" + BODY,
    "header in Russian": "Кто,Кого,Вес\n" + BODY,
    "joined files": CLEAN.replace("Bob", f"\ufeff{HEADER}\nBob"),
    "notes column": each_row(lambda c: ",".join(c) + ',"a, ""b""\nc"'),
    "networkx": "".join("{} {} {{'weight': {}}}\n".format(*x.split(",")) for x in BODY.split()),
    "one name decomposed": CLEAN.replace("Bob,Zoë", "Bob,Zoe\u0308"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    **{code: CLEAN.encode(code) for code in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(**{"d/g.csv": CLEAN, "readme.html": "hi", "__MACOSX/._g.csv": "x"}),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_way_of_saving_changes_nothing(read, edges_of, way):
    graph = read(SAVED[way])
    assert edges_of(graph) == EDGES
    assert graph.names.tolist() == ["Ann", "Bob", "José", "Zoë"]


def test_streams_and_standard_input(monkeypatch, edges_of):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    for source in ("-", io.StringIO(CLEAN), io.BytesIO(CLEAN.encode())):
        assert edges_of(read_graph(source)) == EDGES


@pytest.mark.parametrize(
    "names",
    [
        [2**53 + k for k in range(4)],
        [-(2**63), -1, 0, 2**63],
        [1, 2**64, 10**30, 10**31],
        ["007", "1", "2", "7"],
        ["+1", "-0", "0", "0x1"],
        ["1", "2", "NA", "null"],
        ["#a", "#b", "%c", "d"],
        ["a", "b", "c", "d"],
        ["node1", "node2", "node3", "node4"],
        ["from", "the", "to", "we"],
        ["1.1", "1.10", "1.2", "2.0"],
        ["Ann Lee", "Bob M Roe", "Cy Young", "Di Fox"],
    ],
)
def test_ids_come_back_as_typed_in_any_order_of_lines(read, edges_of, names):
    pairs = [(names[i], names[j]) for i, j in [(0, 1), (2, 3), (1, 2), (0, 3)]]
    for first in range(4):
        graph = read("".join(f"{a},{b}\n" for a, b in pairs[first:] + pairs[:first]))
        assert graph.names.tolist() == names
        assert edges_of(graph) == dict.fromkeys(pairs, 1)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a b", {}, {("a", "b"): 1}),
        ("a b\nc d\n", {}, {("a", "b"): 1, ("c", "d"): 1}),
        ("v1 v2\nv3 v4\nv4 v5\n", {}, {("v1", "v2"): 1, ("v3", "v4"): 1, ("v4", "v5"): 1}),
        ("u,v\na,b\nb,c\n", {}, {("a", "b"): 1, ("b", "c"): 1}),
        ("Person,Friend\nal,bo\ncy,di\n", {}, {("al", "bo"): 1, ("cy", "di"): 1}),
        ("left right\n1 2\n2 3\n3 4\n", {}, PATH),
        ("A road network\n1 2\n2 3\n3 4\n", {}, PATH),
        ("Source Node Target Node\n1 2\n2 3\n3 4\n", {}, PATH),
        (",0,1\n0,1,2\n1,2,3\n2,3,4\n", {}, PATH),
        (",Unnamed: 0,p,q\n0,0,1,2\n1,1,2,3\n2,2,3,4\n", {}, PATH),
        ('"","X","V1","V2"\n"1",5,1,2\n"2",6,2,3\n"3",7,3,4\n', {}, PATH),
        ('"X","who","whom"\n1,"al","bo"\n2,"bo","cy"\n', {}, WORDS),
        ("...1,from,to\n5,1,2\n6,2,3\n7,3,4\n", {}, PATH),
        ("X,Y,Z\n1,2,5\n2,3,6\n", {}, {(1, 2): 5, (2, 3): 6}),
        ("row,col,data\n1,2,5\n2,3,6\n", {}, {(1, 2): 5, (2, 3): 6}),
        ("t i j\n20 1 2\n20 2 3\n40 3 4\n", {}, PATH),
        ("#Interaction ID\tEntrez Gene A\tEntrez Gene B\n7\t1\t2\n8\t2\t3\n9\t3\t4\n", {}, PATH),
        ("0,1\nal,bo\nbo,cy\n", {}, WORDS),
        ("source,interaction,target\nal,pp,bo\nbo,pp,cy\ncy,pp,bo\n", {}, WORDS),
        ("from,to,amount\n1,2,1 000\n2,3,2 500\n", {}, {(1, 2): 1000, (2, 3): 2500}),
        ("1 2 {}\n2 3 {}\n3 4 {}\n", {}, PATH),
        ("1 2 3\n2 3 1\n3 1 2\n", {}, {(1, 2): 3, (2, 3): 1, (1, 3): 2}),
        ("s|a s|b\ns|b s|c\n", {}, {("s|a", "s|b"): 1, ("s|b", "s|c"): 1}),
        ('7 ";7"\n"a\tb" 7\n', {}, {("7", ";7"): 1, ("7", "a\tb"): 1}),
        (
            "Иван,Мария\nМария,Пётр".encode("cp1251"),
            {},
            {("Иван", "Мария"): 1, ("Мария", "Пётр"): 1},
        ),
        (
            "とうきょう,大阪\n大阪,京都".encode("cp932"),
            {},
            {("とうきょう", "大阪"): 1, ("京都", "大阪"): 1},
        ),
        ("1é,2é\n".encode("cp1252"), {}, {("1é", "2é"): 1}),
        ("1 2 x\n2 3 y\n3 4 z\n", {}, PATH),
        ("1 2 5\n2 3\n3 4 7\n", {"weights": "ignore"}, PATH),
        ("1 2\n2 3 5\n3 4\n", {"weights": "ignore"}, PATH),
        ("a,b,time\n1,2,5\n2,3,6\n3,4,7\n", {}, PATH),
        ("# SRC DST UNIXTIME\n1 2 1500000000\n2 3 1500000001\n3 4 1500000002\n", {}, PATH),
        ("x 1 2\nx 2 3\nx 3 4\n", {"columns": "2,3"}, PATH),
        ("9 9\n1 2\n2 3\n3 4\n", {"header": True}, PATH),
        ("from to\n", {"header": False}, {("from", "to"): 1}),
        ("1 2 3 1500000000\n", {}, {(1, 2): 3}),
        ("1 2 3 4\n", {"weights": 4}, {(1, 2): 4}),
        ("1 2 4\n", {"weights": "invert"}, {(1, 2): 0.25}),
        ("1 2 4\n1 2 5\n2 1 3\n2 3 1\n", {"min_weight": 2}, {(1, 2): 9}),
        ("1;2;1,234\n", {}, {(1, 2): 1.234}),
        ("1;2;1.234\n2;3;2.500\n", {}, {(1, 2): 1.234, (2, 3): 2.5}),
        ('"a,b" "c d"\n"c d" e\n', {}, {("a,b", "c d"): 1, ("c d", "e"): 1}),
        ("Иван,Пётр".encode("cp1251"), {"encoding": "cp1251"}, {("Иван", "Пётр"): 1}),
    ],
)
def test_headers_columns_and_weights(read, edges_of, text, options, expected):
    assert edges_of(read(text, **options)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n2 3\n4\n3 4\n", "Line 3 has 1 field, not 2"),
        ("4\n1 2\n2 3\n", "Line 1 has 1 field"),
        ("al\nbo cy\ncy di\n", "Line 1 has 1 field"),
        ("# c\n\n1 2\n2 3 5\n3 4\n4 5\n", "Line 4 has 3 fields.*--weights ignore"),
        (",2,3\n1,2,3\n2,3,4\n", "Line 1 has nothing in column 1"),
        ("1,2,x\n1,3,1\n2,3,4\n", "Line 1 has 'x' in place of a number"),
        ("al,bo,x\nal,cy,1\nbo,cy,4\n", "Line 1 has 'x' in place of a number"),
        (CLEAN.replace("0.5", "0,5"), "Line 5 has 4 fields"),
        (CLEAN.replace("0.5", "-1"), r"'Bob' to 'Zoë' \(line 5\).*negative.*--weights ignore"),
        (CLEAN.replace("Zoë,Ann", 'Zoë,"Ann'), "Line 3 opens a quote"),
        ('a,b,note\n1,2,"x\n2,3,y\n3,4,z\n', "Line 2 opens a quote"),
        ("1\t2\t1,234\n2\t3\t5\n", "Line 1 .* decimals or thousands"),
        ("1;2;1.234\n2;3;5\n", "Line 1 .* decimals or thousands"),
        ("1;2;0,5\n2;3;0.5\n", "Line 2 .* decimal ','"),
        ("1 2 1500000000\n2 3 1500000001\n", "Unix times"),
        ("a,b,p,q\n1,2,3,4\n", "'p', 'q'.*--weights COLUMN"),
        ("Wer,Wen\nal,bo\nbo,cy\n", "--header or --no-header"),
        ("4 5\n1 2\n2 3\n3 4\n4 1\n1 3\n", "count the vertices"),
        ("0,1,1\n1,0,1\n1,1,0\n", "adjacency matrix"),
        (",a,b,c\na,0,1,1\nb,1,0,1\nc,1,1,0\n", "adjacency matrix"),
        ("a pp b\nb pp c\nc pd a\n", "--columns 1,3"),
        ("0,a,b\n1,b,c\n", "--columns 2,3"),
        ("season,winner,loser\n2020,al,bo\n2020,bo,cy\n", "--columns 2,3"),
        ("2020-01-01,al,bo\n2020-01-02,bo,cy\n", "--columns 2,3"),
        ("".join(f"{k},{u},{v}\n" for k, (u, v) in enumerate(CONTACTS)), "--columns 2,3"),
        (
            "".join(f"{900 + k // 3} {u} {v}\n" for k, (u, v) in enumerate(CONTACTS)),
            "--columns 2,3",
        ),
        ("1 - 2\n1 - 3\n", "--columns 1,3"),
        ("Ann Lee - Bob Roe\nBob Roe - Cy Fox\n", "names seem to hold spaces"),
        ("from to\n1 2 5\n2 3 6\n", "Line 2 has 3 fields"),
        ("from,to,share\nal,bo,10%\nbo,cy,25%\n", "Line 2 has '10%' in place of a number"),
        ("al,bo,$10.00\nbo,cy,$25.00\n", "Line 1 has '.10.00' in place of a number"),
        ("5 4\n1 2\n2 3\n3 4\n4 5\n", "count the vertices"),
        ("a,0,1,1\nb,1,0,1\nc,1,1,0\n", "adjacency matrix"),
        ('"","V1","V2","V3"\n"1",0,1,1\n"2",1,0,1\n"3",1,1,0\n', "adjacency matrix"),
        ("0,1,2\n0,1,1\n1,0,1\n1,1,0\n", "adjacency matrix"),
        ("5,1,2,0\n1,7,3,1\n2,3,9,1\n0,1,1,4\n", "adjacency matrix"),
        ("0,1,2,3,4\n1,2,3,4,0\n", "a column for each edge"),
        ("from,to\n5,6\n1.23457E+17,5\n", "rounded the id 1.23457E.17 on line 3"),
        ("from;to\n5;6\n1,23457E+17;5\n", "rounded the id"),
        ("% bip unweighted\n1 1\n1 2\n", "bipartite"),
        ("1,2.0\n2,3.0\n", "'2' and '2.0'"),
        ("1,2\n#N/A,3\n2,3\n", "spreadsheet error #N/A .* line 2"),
        ("a,b\nb,c\n" * 300 + "#x,a\nb,#x\n", "Line 601 could be a comment or an edge"),
        ("", "empty"),
        ("# nothing\n", "no edges"),
        (HEADER, "only a header"),
        ("1 " + "2" * 2**21, "Line 1 is over the limit"),
        ('{"nodes": []}', "JSON"),
        ("<!DOCTYPE html>", "HTML"),
        (bytes(range(256)) * 3 + b"\0", "not text"),
        (gzip.compress(CLEAN.encode())[:-9], "gzip data is cut short"),
        (bz2.compress(CLEAN.encode())[:-9], "bzip2 data is cut short"),
        (lzma.compress(CLEAN.encode())[:-9], "xz data is cut short"),
        (zipped(a=CLEAN)[:-9], "zip data is cut short"),
        (zipped(a=CLEAN, b=CLEAN), "one data file, but has: a, b"),
        (zipped(**{"[Content_Types].xml": ""}), "Save it as CSV"),
    ],
)
def test_refusals_name_the_file_and_the_cause(read, text, message):
    with pytest.raises(InputError, match=f"graph.txt: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    "ends",
    [
        lambda k: (k, k + 1),
        lambda k: (k // 5, k // 5 + k % 5 + 1),
        lambda k: (0, k + 1),
        lambda k: (f"user{k // 3}", k % 20),
    ],
)
def test_whole_weights_do_not_pass_for_ids(read, ends):
    weights = np.random.default_rng(0).integers(1, 20, 60)
    graph = read("".join("{} {} {}\n".format(*ends(k), w) for k, w in enumerate(weights)))
    assert graph.to_scipy().sum() == 2 * weights.sum()


def test_what_is_skipped_or_doubtful_is_noted(read):
    assert read("A road network\n1 2\n#2 3\n3 4\n").notes == (
        "skipped 1 title line",
        "skipped 1 line starting with # or % as comments",
    )
    assert "'Total' on line 5" in read("1,2\n2,3\n3,4\n4,1\nTotal,4\n").notes[0]
    assert "'BO' and 'bo'" in read("al,bo\nBO,al\n").notes[0]
    assert "promises 9 edges" in read("# Nodes: 5 Edges: 9\n1 2\n").notes[0]


@pytest.mark.parametrize(
    "name", [str, lambda k: str(k * 10**12), "user {}".format, "https://a.org/{0}/p?x=%{0}".format]
)
def test_a_file_of_many_blocks(read, name):
    rng = np.random.default_rng(0)
    u, v = ([name(k) for k in ends] for ends in rng.integers(9_000, size=(2, 130_000)).tolist())
    w = rng.integers(1, 99, len(u)) / 4
    lines = [f"{a},{b},{x}" for a, b, x in zip(u, v, w, strict=True)]
    lines[100_000:100_000] = ["# a comment", ",,"]
    graph = read("\n".join(lines))
    names = sorted({*u, *v}, key=int if u[0].isdigit() else str)
    row = {name: k for k, name in enumerate(names)}
    expected = Graph.from_edges([row[x] for x in u], [row[x] for x in v], w)
    assert list(map(str, graph.names)) == names
    assert (graph.to_scipy() != expected.to_scipy()).nnz == 0
    for fault, message in (("{}", "Line 120,001 has 1 field"), ("{},{},-1", "line 120,001")):
        lines[120_000] = fault.format(u[0], v[0])
        with pytest.raises(InputError, match=message):
            read("\n".join(lines))


def test_blocks_do_not_end_inside_a_quoted_cell_and_late_text_ids_count(read, monkeypatch):
    monkeypatch.setattr(dialect, "BLOCK", 200)
    rows = "".join(f'{k},{k + 1},"x\ny,z\nw"\n' for k in range(100))
    graph = read(f"from,to,note\n{rows}7,007,x\n")
    assert (graph.n_vertices, graph.n_edges, graph.names[1]) == (102, 101, "007")


def test_missing_files_and_bad_options(tmp_path, read):
    for path, message in ((tmp_path / "none", "No such file"), (tmp_path, "Cannot read")):
        with pytest.raises(InputError, match=message):
            read_graph(path)
    for options in ({"format": "xls"}, {"columns": "a"}, {"weights": "x"}, {"encoding": "nope"}):
        with pytest.raises(InputError, match=next(iter(options.values()))):
            read(CLEAN, **options)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(1, 2)\n(2, 3)\n(3, 1)\n", "brackets"),
        ("[1, 2],\n[2, 3],\n[3, 1]\n", "brackets"),
        ("('a', 'b')\n('b', 'c')\n", "brackets"),
        ("1: 2 3\n2: 1 3\n3: 1 2\n", "adjacency list"),
        ("1 -> 2\n1 -> 3\n", "--columns 1,3"),
        ("a -- b\nb -- c\n", "--columns 1,3"),
        ("a binds x\na binds y\nb binds y\n", "--columns 1,3"),
    ],
)
def test_a_layouts_marks_do_not_become_vertices(tmp_path, text, cause):
    (tmp_path / "g.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_graph(tmp_path / "g.txt")


def test_names_may_stand_in_brackets(tmp_path):
    (tmp_path / "g.txt").write_text('"(0, 0)","(0, 1)"\n"(0, 1)","(1, 1)"\n')
    assert read_graph(tmp_path / "g.txt").names.tolist() == ["(0, 0)", "(0, 1)", "(1, 1)"]


@pytest.mark.parametrize("error", [OSError("stop"), RuntimeError("stop"), InputError("stop")])
def test_a_callback_that_raises_is_no_fault_of_the_file(error):
    def cancel(*_):
        raise error

    with pytest.raises(type(error)) as caught:
        read_graph(io.BytesIO(gzip.compress(b"1 2\n2 3\n")), progress=cancel)
    assert caught.value is error


@pytest.mark.parametrize("delimiter", " \t,;|")
@pytest.mark.parametrize("last", [0, 999_999_999, 2**31, 2**32 + 7, 2**64 + 7, -7, "07", "7x"])
def test_one_unusual_id_among_small_integers(read, edges_of, delimiter, last):
    graph = read(f"7 8\n8 9\n9 {last}\n".replace(" ", delimiter))
    kind = type(last)
    expected = {frozenset(map(kind, pair)) for pair in [(7, 8), (8, 9), (9, last)]}
    assert set(map(frozenset, edges_of(graph))) == expected
