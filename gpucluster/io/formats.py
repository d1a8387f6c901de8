"""Finds a file's format, and hands it to that format's reader."""

import re
from collections.abc import Callable
from typing import Any

from ..errors import InputError
from . import binary, dimacs, edge_list, markup, matrix_market, metis, pajek
from .dialect import BLOCK
from .other_formats import refuse_other_format
from .reading import Pairs, Reading, Request
from .source import Source, as_utf8, load, npz_path

READERS: dict[str, Callable[[bytes, Request], Reading | Pairs]] = {
    "edgelist": edge_list.read,
    "mtx": matrix_market.read,
    "metis": metis.read,
    "dimacs": dimacs.read,
    "npz": binary.read_npz,
    "parquet": binary.read_parquet,
    "gml": markup.read_gml,
    "graphml": markup.read_graphml,
    "pajek": pajek.read,
}
ALIASES = {"csv": "edgelist", "tsv": "edgelist", "edges": "edgelist", "pace": "dimacs"}
ALIASES |= {"matrixmarket": "mtx", "net": "pajek"}
BINARY = ("npz", "parquet")
SUFFIXES = {".mtx": "mtx", ".mm": "mtx", ".graph": "metis", ".metis": "metis", ".chaco": "metis"}
SUFFIXES |= {".npz": "npz", ".parquet": "parquet", ".pq": "parquet"}
SUFFIXES |= {".gml": "gml", ".graphml": "graphml"}

_SIGNATURES = {
    "mtx": matrix_market.BANNER,
    "dimacs": dimacs.PROBLEM,
    "pajek": pajek.START,
    "gml": markup.GML_START,
    "graphml": re.compile(rb"\s*(?=<)(?s:.{0,4000}?)<graphml\b"),
}
_UNREADABLE = {
    "JSON": rb'\s*(\{\s*"|\[\s*[\[{])',
    "HTML or XML other than GraphML": rb"(?i)\s*<(\?xml|!doctype|html|gexf)",
    "a Graphviz file": rb"\s*(strict +)?(di)?graph( +\S+)?\s*\{",
    "a GDF file": rb"\s*nodedef>",
    "a VNA file": rb"(?i)\s*\*(node|tie) (data|properties)[ \t]*\n",
    "a Git LFS pointer, not the data": rb"version https://git-lfs",
}


def format_named(name: Any) -> str:
    key = re.sub("[-_ .]", "", str(name).lower())
    if (key := ALIASES.get(key, key)) not in READERS:
        raise InputError(f"format must be one of {', '.join(READERS)}, not {name!r}.")
    return key


def parse(source: Source, name: str | None, encoding: str | None, request: Request) -> Reading:
    parsed, how = _parse(source, name, encoding, request)  # returning frees the file's bytes
    reading = parsed.build() if isinstance(parsed, Pairs) else parsed
    how |= reading.how
    if not request.rules.reads_weights:
        how["weights"] = "ignored"
    return Reading(reading.graph, how)


def _parse(
    source: Source, name: str | None, encoding: str | None, request: Request
) -> tuple[Reading | Pairs, dict[str, Any]]:
    if name in (None, "npz") and (path := npz_path(source)):
        _refuse_options("npz", request)
        return binary.read_npz(path, request), {"format": "npz", "compression": None}
    data, suffix, compression = load(source)
    if not data:
        raise InputError("It is empty, so there are no edges.")
    how: dict[str, Any] = {"compression": compression}
    if name is None and data.startswith(binary.PARQUET_START):
        name = "parquet"
    if (name or SUFFIXES.get(suffix)) in BINARY:
        name = name or SUFFIXES[suffix]
    else:
        data, how["encoding"] = as_utf8(data, encoding)
        if data[:BLOCK].isspace():  # so that the first rows are not all empty
            data = data.lstrip()
        if name is None:
            name = _guess(data, suffix)
            if name == "edgelist" and request.columns is None:
                refuse_other_format(data, suffix)
    _refuse_options(name, request)
    return READERS[name](data, request), {"format": name} | how


def _refuse_options(name: str, request: Request) -> None:
    if name not in ("edgelist", "parquet") and request.columns is not None:
        raise InputError(f"columns applies to edge lists, and this file is read as {name}.")
    if name not in ("edgelist", "parquet", "gml", "graphml"):
        request.rules.refuse_column(f"The format {name}")


def _guess(data: bytes, suffix: str) -> str:
    """What a text says of itself counts first, then its ending."""
    for name, signature in _SIGNATURES.items():
        if signature.match(data):
            return name
    for kind, pattern in _UNREADABLE.items():
        if re.match(pattern, data):
            raise InputError(f"This is {kind}. The formats read are {', '.join(READERS)}.")
    return SUFFIXES.get(suffix) or ("metis" if metis.fits(data) else "edgelist")
