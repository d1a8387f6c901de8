"""From other libraries' graphs and tables to a Graph, without importing those libraries."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import cache
from itertools import chain, compress
from typing import Any

import numpy as np

from ..errors import InputError
from .columns import choose_columns, names_a_weight
from .core import Graph, from_pairs
from .ends import HEAD_ROWS, missing_mark, spread_rows
from .ids import names_of, number_vertices, objects
from .matrices import from_dense
from .names import Names
from .rules import Direction, Rules, count, directed_error

SAMPLE_ROWS = 1_000


def from_networkx(
    graph: Any, rules: Rules, *, attribute: Any = None, add_parallel: bool = False
) -> Graph:
    nodes = list(graph)
    row = {node: k for k, node in enumerate(nodes)}
    attribute, directed = attribute or rules.column or "weight", graph.is_directed()
    adjacency = dict(graph.adjacency())

    def rows_of(names: Iterable[Any]) -> np.ndarray:
        return np.fromiter(map(row.__getitem__, names), np.int32)

    ends, starts = list[Any](), [0]
    for neighbours in adjacency.values():  # in a view of a multigraph, their len() may be wrong
        ends += neighbours
        starts.append(len(ends))
    u, v = np.repeat(rows_of(adjacency), np.diff(starts)), rows_of(ends)
    edges: Iterable[Any] = chain.from_iterable(each.values() for each in adjacency.values())
    if not directed:
        once = u <= v
        u, v, edges = u[once], v[once], compress(edges, once.tobytes())
    if graph.is_multigraph():
        bundles = [list(bundle.values()) for bundle in edges]
        u, v = np.repeat([u, v], np.fromiter(map(len, bundles), np.int64), axis=1)
        edges = chain.from_iterable(bundles)
    values = [edge.get(attribute) for edge in edges]
    kind = {"directed": directed, "add_parallel": add_parallel and graph.is_multigraph()}
    return from_attributes(names_of(nodes), u, v, values, rules, **kind)


def from_igraph(graph: Any, rules: Rules) -> Graph:
    names = Names(range(graph.vcount()))
    if "name" in graph.vs.attributes() and len(set(labels := graph.vs["name"])) == len(labels):
        names = names_of(labels)
    attribute = rules.column or "weight"
    values = graph.es[attribute] if attribute in graph.es.attributes() else []
    u, v = np.array(graph.get_edgelist(), np.int64).reshape(-1, 2).T
    kind = {"directed": graph.is_directed(), "add_parallel": graph.has_multiple()}
    return from_attributes(names, u, v, values, rules, **kind)


def from_attributes(
    names: Names,
    u: np.ndarray,
    v: np.ndarray,
    values: Sequence[Any],
    rules: Rules,
    *,
    directed: bool,
    add_parallel: bool = False,
) -> Graph:
    """Edges with an attribute for their weight. One that lacks it weighs 1, as in NetworkX.

    Parallel edges without weights are one edge, unless ``add_parallel`` counts them.
    """
    if directed and rules.require_symmetric:
        raise directed_error("a directed graph")
    missing = sum(value is None for value in values)
    weights, notes = None, tuple[str, ...]()
    if missing == len(values):
        if len(u) and (rules.column is not None or rules.transform):
            raise InputError(f"No edge has the attribute {rules.column or 'weight'!r}.")
    elif rules.reads_weights:
        weights = objects(
            [1 if value is None else value for value in values] if missing else values
        )
        if missing:
            notes = (f"gave the weight 1 to {count(missing, 'edge')} without one",)
    if add_parallel and weights is None:
        weights, rules = np.ones(len(u)), replace(rules, weights=None)
    direction: Direction = "directed" if directed else "undirected"
    return from_pairs(names, u, v, weights, direction=direction, notes=notes, **asdict(rules))


def from_pandas(frame: Any, columns: Any, rules: Rules) -> Graph:
    """An edge table, or an adjacency matrix whose rows and columns bear the same names."""
    header = list(frame.columns)
    labelled = len(frame) == len(header) and set(frame.index) == set(header)
    if labelled and columns is None and all(kind.kind in "biuf" for kind in frame.dtypes):
        if header == list(range(len(header))) and len(header) <= 3:
            raise InputError(
                "This table could be an adjacency matrix or a list of edges. Pass table.to_numpy() "
                "for a matrix, or columns=(0, 1) for edges."
            )
        if len(set(header)) < len(header):
            raise InputError("Two rows of this adjacency table have the same name.")
        rules.refuse_column("An adjacency table")
        matrix = frame[list(frame.index)].to_numpy(np.float64, na_value=np.nan)
        return from_dense(matrix, rules, names_of(list(frame.index)))
    vectors = [frame.iloc[:, k] for k in range(len(header))]
    levels = list(frame.index.names)
    if len(levels) > 1 or levels[0] is not None:
        # groupby moves the ends to the index. They go last, so the columns keep their numbers.
        header += ["" if level is None else level for level in levels]
        vectors += [frame.index.get_level_values(k) for k in range(len(levels))]
    return _from_table(header, vectors, columns, rules, range(frame.shape[1], len(header)))[0]


def from_arrow(table: Any, columns: Any, rules: Rules) -> tuple[Graph, list[str]]:
    """Any table that offers Arrow's stream. Also returns the names of the columns used."""
    import pyarrow as pa

    table = pa.table(table)
    levels = (table.schema.pandas_metadata or {}).get("index_columns", [])
    if len(levels) < 2:  # row numbers
        table = table.drop_columns(
            [n for n in table.column_names if n.startswith("__index_level_")]
        )
    index = [k for k, name in enumerate(table.column_names) if name in levels]
    header = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    written_here = not levels and header[:2] == ["source", "target"]
    return _from_table(header, table.columns, columns, rules, index, dash_is_name=written_here)


def _sample(name: Any, vector: Any) -> list[float] | None:
    """A numeric column's first values. Numbers held as text count where the name is a weight's."""
    head, arrow = vector[:SAMPLE_ROWS], hasattr(vector, "to_pylist")
    if str(head.type if arrow else head.dtype).startswith(("dictionary", "category")):
        return None
    try:
        values = [x for x in (head.to_pylist() if arrow else head.dropna()) if x is not None]
        sample = [float(str(value)) for value in values]
    except (ValueError, OverflowError):
        return None
    if not values:
        return [] if np.asarray(head).dtype.kind == "f" else None
    return None if isinstance(values[0], str) and not names_a_weight(name) else sample


def _from_table(
    header: list[Any],
    vectors: Sequence[Any],
    columns: Any,
    rules: Rules,
    index: Sequence[int],
    *,
    dash_is_name: bool = False,
) -> tuple[Graph, list[str]]:
    """``index`` lists the columns that pandas keeps as the table's index."""

    @cache
    def cells(k: int, whole: bool) -> list[str]:
        n, vector = len(vectors[k]), vectors[k]
        rows = np.append(np.arange(min(n, HEAD_ROWS)), spread_rows(n * whole))
        part = vector.take(rows) if whole else vector[:HEAD_ROWS]
        return list(map(str, part.to_pylist() if hasattr(part, "to_pylist") else part.tolist()))

    samples = list(map(_sample, header, vectors))
    # An index holds no ends where it only tells apart rows that have two ends of their own.
    own = [header[k] for k in range(len(header)) if k not in index]
    has_ends = len(own) > 1 and not any(map(names_a_weight, own[:2]))
    if len(index) == 1 and has_ends and len(set(head := cells(index[0], False))) == len(head):
        samples[index[0]], index = None, ()
    unnamed = header == list(range(len(header))) and columns is None and rules.column is None
    known = None if unnamed else header
    u, v, weight, notes = choice = choose_columns(known, samples, cells, columns, rules, index)
    names, first, second = number_vertices(vectors[u], vectors[v])
    _refuse_split_ids(names)
    ends = names.of(np.array([0, -1]) % len(names)) if len(names) else ()
    texts = len(ends) and all(isinstance(name, str) for name in ends)
    if texts and not dash_is_name and (mark := missing_mark(names.array)):
        raise InputError(
            f"{mark!r} among numeric ids marks a missing vertex. Drop those rows, or name other "
            "columns with --columns A,B. Graph.from_edges takes every id as it is."
        )
    graph = from_pairs(
        names,
        first,
        second,
        None if weight is None else np.asarray(vectors[weight]),
        direction="listed",
        notes=notes,
        place=lambda k: f"row {k:,}, counted from 0",
        **asdict(rules),
    )
    graph = replace(graph, columns_read=choice.described(known, rules))
    return graph, [str(header[k]) for k in (u, v, weight) if k is not None]


def _refuse_split_ids(names: Names) -> None:
    """A CSV reader types each column for itself, so one text id turns its column's 7 into '7'."""
    if len(names) < 2 or len({type(x) for x in names.of(np.array([0, len(names) - 1]))}) == 1:
        return  # ids of several types are sorted by type
    listed = names.array.tolist()
    texts = {name for name in listed if isinstance(name, str)}
    for name in listed:
        if isinstance(name, int | float) and str(name).removesuffix(".0") in texts:
            raise InputError(
                f"The id {name!r} occurs both as a number and as text, which would be two "
                "vertices. Read both columns as text (dtype=str), or use read_graph on the file."
            )
