"""Files that resemble an edge list are read right or refused, and real edge lists still read."""

import numpy as np
import pytest

from gpucluster import InputError

RING = [(k, (k + 1) % 30) for k in range(30)]


def lines(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def undirected(edges):
    return {frozenset(pair): weight for pair, weight in edges.items()}


@pytest.mark.parametrize("sep", ",\t ")
@pytest.mark.parametrize(
    "rows",
    [
        [(u, v, 2 / (u + 2)) for u, v in RING],
        [(u, v, "friend") for u, v in RING[1:]],
        [(f"user{u}", v) for u, v in RING],
        [(1.0, 2.0), (2.0, 3.0)],
        [(1.0, 2.0, 0.5), (2.0, 3.0, 0.25)],
    ],
)
def test_pandas_header_above_cells_that_are_written_otherwise(read, edges_of, rows, sep):
    text = pytest.importorskip("pandas").DataFrame(rows).to_csv(index=False, sep=sep)
    weights = [row[2] if isinstance(row[-1], float) and row[2:] else 1 for row in rows]
    expected = {frozenset(map(str, row[:2])): w for row, w in zip(rows, weights, strict=True)}
    assert {frozenset(map(str, pair)): w for pair, w in edges_of(read(text)).items()} == expected


@pytest.mark.parametrize(
    "rows",
    [
        [(101, 102), (102, 103)],
        [(5, 6, 7), (6, 7, 2), (7, 9, 4)],
        [(1, 2, 0.5), (2, 3, 1.5)],
        [(u + 1, v + 1, 1.5) for u, v in RING],
        [(u + 1, v + 1, 100 + u) for u, v in RING],
        [(u, v, 1 + u % 3) for u, v in RING],
    ],
)
def test_pandas_header_in_doubt_is_refused_and_either_option_settles_it(read, edges_of, rows):
    text = lines([range(len(rows[0])), *rows])
    with pytest.raises(InputError, match=r"Line 1 .*--header"):
        read(text)
    expected = {row[:2]: (*row, 1)[2] for row in rows}
    assert undirected(edges_of(read(text, header=True))) == undirected(expected)
    assert (0, 1) in edges_of(read(text, header=False))


@pytest.mark.parametrize(
    "rows",
    [
        [(0, 1)],
        RING,
        [(0, 1), (2, 3), (3, 4)],
        [(0, 1), (3, 4), (6, 7), (7, 8)],
        [(0, 1), (1, 500), (500, 900)],
        [(0, 1, 2), (1, 2, 0.5), (2, 3, 4)],
        [(0, 1, 2), (1, 2, 1), (2, 3, 1)],
        [(u, v, (2, 1, 3)[u % 3]) for u, v in RING],
    ],
)
def test_a_first_edge_from_0_to_1_is_an_edge(read, edges_of, rows):
    expected = {row[:2]: (*row, 1)[2] for row in rows}
    assert undirected(edges_of(read(lines(rows)))) == undirected(expected)


def test_a_few_labels_may_be_vertices_too(read):
    words = ["family", *(f"{a}{b}" for a in "bcdfg" for b in ("at", "og", "en", "ub"))]
    rows = [(u, v, ("family", "synonym")[len(u + v) % 2]) for u in words for v in words if u < v]
    assert read(lines(rows, " ")).n_edges == len(rows)


def test_a_short_list_never_loses_its_first_line_to_a_guess(read, edges_of):
    assert edges_of(read("0 1 2\n1 2 0.5\n")) == {(0, 1): 2, (1, 2): 0.5}
    for text in ("0 1 2\n1 2 3.0\n", "0,1,2\n1,2,3.0\n", "0,1,2\n0,1,0.5\n1,2,3.0\n"):
        with pytest.raises(InputError, match="--header or --no-header"):
            read(text)


@pytest.mark.parametrize("first", [(0, 1), (3, 2)])
def test_a_header_of_numbers_does_not_take_an_equal_edge_with_it(read, edges_of, first):
    graph = read(lines([first, (1, 2), first]), header=True)
    assert undirected(edges_of(graph)) == undirected({(1, 2): 1, first: 1})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ann Lee Bob Roe\n", "hold spaces"),
        ("Ann Lee Bob Roe\nBob Roe Cy Fox\n", "hold spaces.*'Ann Lee Bob Roe'.*comma"),
        ("ann lee bob roe 2\nbob roe cy fox 0.5\n", "hold spaces"),
        ("Ann Lee Bob Roe\nAnn Lee Cy Fox\n", "hold spaces"),
        ("Ann Lee Cy Fox\nAnn Roe Cy Fox\n", "hold spaces"),
        ("Ann Lee Paris\nBob Roe Paris\nCy Fox Rome\n", "hold spaces"),
        ("New York Boston\nBoston Chicago\nChicago Los Angeles\n", "hold spaces"),
        ("Mexico City New York\nNew York Los Angeles\n", "hold spaces"),
        ("Room 1 Room 2\nRoom 2 Room 3\n", "hold spaces"),
        ("Source Node Target Node\nAnn Lee Bob Roe\nBob Roe Ann Fox\n", "hold spaces"),
        ("a b c\nb c d\nc d a\nd a b\n", "several neighbours"),
        ("a;b;c\nb;c;d\nc;d\nd;a;b\n", "adjacency list"),
        ("a,b,c,d\nb,a,c,\nc,a,b,\nd,a,,\n", "adjacency list"),
        ("1 Ann\n2 Bob\n3 Cy\n#\n1 2\n2 3\n", "Trivial Graph Format.*below"),
        ("1 Ann Lee\n2 Bob Roe\n#\n1 2 knows\n", "Trivial Graph Format"),
        ("1 1\n2 2\n3 3\n#\n1 2\n2 3\n", "Trivial Graph Format"),
        ("1\n2\n#\n1 2", "Trivial Graph Format"),
        (lines(((k, f"v{k}") for k in range(900)), " ") + "#\n7 899\n", "Trivial Graph Format"),
        ("# a\nb 2\nc 1\n# b\nc 3\n", "LGL.*NCOL"),
        ("# 0\n1 2\n2 5\n# 1\n2 3\n", "LGL"),
        ("# hub\na 0.5\nb 1\n", "LGL"),
        ("# a\nb\nc\n# b\nc\n", "LGL"),
        ("1\tpp\t2\n1\tpd\t3\n", "--columns 1,3"),
        ("SUID,interaction,name\n7,pp,a (pp) b\n8,pp,b (pp) c\n", "Cytoscape.*GraphML"),
        ("*Node data\nID name\n1 a\n2 b\n*Tie data\nfrom to\n1 2\n", "VNA"),
        ('"1" 1 2\n"2" 1 3\n"3" 2 3\n', "--columns 2,3"),
        (lines((90 - 3 * k, k % 9, (7 * k + 1) % 11) for k in range(30)), "--columns 2,3"),
        ('"from","to"\n"a","b"\n"b",NA\n', "missing value NA .* line 3"),
        ('"from","to"\n1,2\nNA,2\n', "missing value NA .* line 3"),
        (",p,q,r\nal,1,0,1\nbo,0,1,1\ncy,1,1,0\ndi,1,0,0\n", "matrix"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.tgf", "1 2\n2 1\n#\n1 2\n", "Trivial Graph Format"),
        ("g.lgl", "# 0\n1 5\n2 7\n", "LGL"),
        ("g.sif", "a binds x\nb blocks y\n", "SIF.*--columns 1,3"),
        ("g.adjlist", "0 1 2\n1 2 3\n", "adjacency list"),
    ],
)
def test_the_ending_tells_where_the_content_cannot(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(text, name)
    assert read(text, name, columns="1,2").n_edges


@pytest.mark.parametrize("writer", ["write_adjlist", "write_multiline_adjlist"])
def test_adjacency_lists_that_networkx_writes(tmp_path, read, writer):
    nx = pytest.importorskip("networkx")
    getattr(nx, writer)(nx.karate_club_graph(), tmp_path / "saved")
    with pytest.raises(InputError, match=r"NetworkX.*write_edgelist"):
        read((tmp_path / "saved").read_bytes())


@pytest.mark.parametrize(
    "text",
    [
        "Ann Bob friend\nBob Cy close friend\nCy Di old enemy\n",
        "Ann Bob Directed\nBob Cy Undirected\nCy Di Directed\n",
        "al book view\nal film buy\nbo film view\nbo book buy\nal book buy\n",
        "Ann Bob Directed Red\nAnn Cy Directed Blue\nAnn Di Directed Red\n",
        "al book view\nal film buy\nbo film view\n",
        "Ann Bob friend\nCy Di enemy\n",
        "al bo friend\ncy di friend\n",
        "u1 u2 reply\nu3 u4 mention\n",
        "al,bo,cy\nbo,cy,al\ncy,di,al\n",
        "US,NA\nNA,DE\n",
        '"US","NA"\n"NA","DE"\n',
        "#\n# roads\n#\n1 2\n2 3\n",
        "1 2\n2 3\n3 4\n#\n1 3\n",
        "1 2\n3 4\n#\n2 3\n",
        "# edges\n1 2\n2 3\n# more\n3 4\n",
        "# 1\n1 2\n# 2\n2 3\n# 3\n3 4\n",
        "# 1\n1 2\n2 3\n# 2\n3 4\n4 5\n",
        "# ratings\nal 1\nbo 2\n",
    ],
)
def test_edge_lists_with_labels_and_comments_still_read(read, edges_of, text):
    rows = [line.replace('"', "").replace(",", " ").split() for line in text.splitlines()]
    expected = {frozenset(row[:2]) for row in rows if row[0] != "#"}
    assert {frozenset(map(str, pair)) for pair in edges_of(read(text))} == expected


@pytest.mark.parametrize("people", [8, 100, 50_000])
def test_full_names_in_a_graph_of_any_size(read, people):
    rng = np.random.default_rng(0)
    parts = ["".join(letters).title() for letters in rng.choice(list("abcdehlmor"), (900, 5))]
    names = [" ".join(pair) for pair in rng.choice(parts, (people, 2))]
    with pytest.raises(InputError, match="hold spaces"):
        read(lines(rng.choice(names, (min(3 * people, 900), 2)), " "))
