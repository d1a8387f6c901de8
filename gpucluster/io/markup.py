"""GML, through NetworkX, and GraphML.

NetworkX's GraphML reader drops nested graphs and shared defaults without a word, and refuses
attributes that a graph does not need, so the few elements are read here.
"""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ..errors import InputError, optional_import
from ..graph.foreign import from_attributes
from .dialect import is_number
from .reading import Reading, Request
from .values import as_typed

Attributes = dict[str, Any]

GML_START = re.compile(
    rb'(?:\s*+(?:#.*|(?!graph\b)[A-Za-z]\w*\s+(?:"[^"]*"|[\d.]+)))*+\s*graph\s*\['
)
_BOOLEANS = {"true": 1, "false": 0}


def read_gml(data: bytes, request: Request) -> Reading:
    if not (start := GML_START.match(data)):
        raise InputError("A GML file should open with 'graph [', and this does not.")
    # NetworkX takes repeated edges only in a multigraph, and reads 1e-05 as 1.
    body = re.sub(rb"\bmultigraph\s+[01]\b", b"", data[start.end() :], count=1)
    body = re.sub(rb'"[^"]*"|(?<=\s)([+-]?\d+)([eE][+-]?\d+)\b', _with_point, body)
    text = (start[0] + b" multigraph 1 " + body).decode()
    networkx = optional_import("networkx", package="networkx", purpose="Reading GML")
    try:
        with warnings.catch_warnings(action="ignore"):
            graph = networkx.parse_gml(text, label=None)
    except MemoryError:
        raise
    except Exception as error:  # on bad input its parser raises errors of many kinds
        raise InputError(f"It is not valid GML: {str(error)[:200]}.") from error
    nodes, edges = dict(graph.nodes.items()), list(graph.edges(data=True))
    return _convert(
        nodes, edges, graph.is_directed(), request, ("label", "name"), ("weight", "value")
    )


def _with_point(found: re.Match[bytes]) -> bytes:
    return found[1] + b".0" + found[2] if found[1] else found[0]


def read_graphml(data: bytes, request: Request) -> Reading:
    try:
        root = ElementTree.fromstring(data.decode().lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"It is not valid GraphML: {error}.") from error
    space = root.tag[: root.tag.find("}") + 1]
    if len(graphs := root.findall(space + "graph")) != 1:
        raise InputError(f"A GraphML file should hold one graph, and this has {len(graphs)}.")
    if next(root.iter(space + "hyperedge"), None) is not None:
        raise InputError("It has hyperedges. Replace each with edges between two nodes.")
    names: dict[str | None, Any] = {}
    defaults: Attributes = {}
    for key in root.findall(space + "key"):
        name = names[key.get("id")] = key.get("attr.name") or key.get("id") or ""
        if key.get("for", "all") in ("edge", "all") and (text := key.findtext(space + "default")):
            defaults[name] = text

    def attributes(element: ElementTree.Element) -> Attributes:
        found = ((item.get("key"), item.text) for item in element.findall(space + "data"))
        return {
            names.get(key, str(key)): text for key, text in found if text and not text.isspace()
        }

    nodes = {_required(node, "id"): attributes(node) for node in graphs[0].iter(space + "node")}
    edges, both_ways = [], []
    for edge, directed in _graphml_edges(graphs[0], space):
        u, v = _required(edge, "source"), _required(edge, "target")
        edges.append((u, v, values := defaults | attributes(edge)))
        for end in (u, v):
            nodes.setdefault(end, {})
        if not directed:
            both_ways.append((v, u, values))
    if directed := len(both_ways) < len(edges):
        edges += [edge for edge in both_ways if edge[0] != edge[1]]
    return _convert(nodes, edges, directed, request, ("name",), ("weight",))


def _graphml_edges(top: ElementTree.Element, space: str) -> Iterator[tuple[Any, bool]]:
    """Each edge of a graph and of the graphs nested in it, and whether it is directed."""
    for graph in top.iter(space + "graph"):
        default = str(graph.get("edgedefault") == "directed")
        for edge in graph.findall(space + "edge"):
            yield edge, edge.get("directed", default).lower() in ("true", "1")


def _required(element: ElementTree.Element, name: str) -> str:
    if (value := element.get(name)) is None:
        raise InputError(f"It is not valid GraphML: a node or an edge has no {name}.")
    return value


def _convert(
    nodes: dict[Any, Attributes],
    edges: list[tuple[Any, Any, Attributes]],
    directed: bool,
    request: Request,
    name_keys: tuple[str, ...],
    weight_keys: tuple[str, ...],
) -> Reading:
    """Vertices take the first of ``name_keys`` that tells them all apart, or else their ids."""
    rules, notes = request.rules, tuple[str, ...]()
    examples = {key: value for *_, data in edges for key, value in data.items()}
    weight = rules.column or next(
        (key for wanted in weight_keys for key in examples if str(key).lower() == wanted), None
    )
    unused = [key for key, value in examples.items() if key != "id" and is_number(str(value))]
    if weight is None and unused and rules.reads_weights:
        listed = ", ".join(map(repr, unused))
        if rules.transform:
            raise InputError(
                f"Say which attribute with --weights {rules.transform}:NAME: {listed}."
            )
        notes = (f"ignored the edge attributes {listed}; --weights NAME or invert:NAME uses one",)
    candidates = {key: [data.get(key) for data in nodes.values()] for key in name_keys}
    for source, labels in (*candidates.items(), ("id", list(nodes))):  # noqa: B007
        if None not in labels and len(set(map(str, labels))) == len(labels):
            break
    else:
        raise InputError("Two nodes have the same id.")
    row = {node: k for k, node in enumerate(nodes)}
    u, v = (np.array([row[edge[side]] for edge in edges], np.int64) for side in (0, 1))
    values = [data.get(weight) for *_, data in edges]  # type: ignore[arg-type]
    values = [_BOOLEANS.get(x.lower(), x) if isinstance(x, str) else x for x in values]
    built = from_attributes(as_typed(labels), u, v, values, rules, directed=directed)
    how = {"ids": f"each node's {source}", "weights": weight and f"attribute {weight}"}
    return Reading(replace(built, notes=notes + built.notes), how)
