"""GML and GraphML, through NetworkX."""

import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any

from ..errors import InputError, optional_import
from ..graph.foreign import from_networkx
from .reading import Reading, Request
from .values import as_typed

GML_START = re.compile(
    rb'(?:\s*+(?:#.*|(?!graph\b)[A-Za-z]\w*\s+(?:"[^"]*"|[\d.]+)))*+\s*graph\s*\['
)


def read_gml(data: bytes, request: Request) -> Reading:
    if not (start := GML_START.match(data)):
        raise InputError("A GML file should open with 'graph [', and this does not.")
    # NetworkX takes repeated edges only in a multigraph, and reads 1e-05 as 1.
    body = re.sub(rb"\bmultigraph\s+[01]\b", b"", data[start.end() :], count=1)
    body = re.sub(rb'"[^"]*"|(?<=\s)([+-]?\d+)([eE][+-]?\d+)\b', _with_point, body)
    text = (start[0] + b" multigraph 1 " + body).decode()
    graph = _parse("GML", lambda nx: nx.parse_gml(text, label=None))
    return _convert(graph, request, ("label", "name"), ("weight", "value"))


def _with_point(found: re.Match[bytes]) -> bytes:
    return found[1] + b".0" + found[2] if found[1] else found[0]


def read_graphml(data: bytes, request: Request) -> Reading:
    graph = _parse(
        "GraphML", lambda nx: nx.parse_graphml(data.decode().lstrip(), force_multigraph=True)
    )
    for name, default in graph.graph.get("edge_default", {}).items():
        for *_, attributes in graph.edges(data=True):
            attributes.setdefault(name, default)
    return _convert(graph, request, ("name",), ("weight",))


def _parse(kind: str, parse: Callable[[Any], Any]) -> Any:
    networkx = optional_import("networkx", package="networkx", purpose=f"Reading {kind}")
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse(networkx)
    except MemoryError:
        raise
    except Exception as error:  # on bad input its parsers raise errors of many kinds
        raise InputError(f"It is not valid {kind}: {str(error)[:200]}.") from error


def _convert(
    graph: Any, request: Request, name_keys: tuple[str, ...], weight_keys: tuple[str, ...]
) -> Reading:
    """Vertices take the first of ``name_keys`` that tells them all apart, or else their ids."""
    rules, notes = request.rules, tuple[str, ...]()
    values = {key: value for *_, data in graph.edges(data=True) for key, value in data.items()}
    weight = rules.column or next(
        (key for wanted in weight_keys for key in values if str(key).lower() == wanted), None
    )
    unused = [k for k, v in values.items() if isinstance(v, Real) and k not in (weight, "id")]
    if weight is None and unused and rules.reads_weights:
        listed = ", ".join(map(repr, unused))
        notes = (f"ignored the edge attributes {listed}; --weights NAME uses one",)
    candidates = {key: [data.get(key) for data in graph.nodes.values()] for key in name_keys}
    for source, labels in (*candidates.items(), ("id", list(graph))):  # noqa: B007
        if None not in labels and len(set(map(str, labels))) == len(labels):
            break
    else:
        raise InputError("Two nodes have the same id.")
    built = from_networkx(graph, rules, attribute=weight)
    built = replace(built, naming=as_typed(labels), notes=notes + built.notes)
    return Reading(
        built, {"ids": f"each node's {source}", "weights": weight and f"attribute {weight}"}
    )
