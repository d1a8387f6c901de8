"""Refuses TGF, LGL, SIF and NetworkX's adjacency lists, whose lines would pass for edges."""

import re

from ..errors import InputError
from ..graph.columns import named_ends
from .dialect import BLOCK, SAMPLE_LINES, is_number

_NETWORKX_ADJACENCY = re.compile(rb"#.*\n# GMT \w{3} \w{3} [ \d:]+\n# .*\n")
_TGF_DIVIDER = re.compile(rb"\n#[ \t]*\n")
_LGL_VERTEX = re.compile(r"(?m)^# (\S+)[ \t]*\n")


def refuse_other_format(data: bytes, suffix: str) -> None:
    if _is_tgf(data, suffix):
        kind = "Trivial Graph Format, which lists vertices above the line '#'"
        way_out = "Keep only the lines below that, or save it as GraphML"
    elif _is_lgl(data, suffix):
        kind = "LGL, which lists neighbours below a line '# vertex'"
        way_out = "Save it as NCOL or GraphML, as igraph can"
    elif _NETWORKX_ADJACENCY.match(data) or (
        suffix == ".adjlist" and any(len(fields) > 2 for fields in _rows(data, 0))
    ):
        kind = "an adjacency list from NetworkX"
        way_out = "Save it with write_edgelist, or load it with NetworkX and pass it to as_graph"
    elif suffix == ".sif" and any(len(r) > 2 and not named_ends(r) for r in _rows(data, 0)[:1]):
        kind = "SIF, which has a relation in column 2"
        way_out = "Use --columns 1,3 if each line has one target, or else save it as GraphML"
    else:
        return
    raise InputError(
        f"This looks like {kind}. {way_out}. If it is an edge list, use --columns 1,2."
    )


def _rows(data: bytes, start: int) -> list[list[str]]:
    """The first lines from ``start`` on that are no comments, split at spaces."""
    lines = data[start : start + BLOCK].decode(errors="replace").split("\n", SAMPLE_LINES)
    whole = lines if start + BLOCK >= len(data) and len(lines) <= SAMPLE_LINES else lines[:-1]
    return [fields for line in whole if (fields := line.split()) and fields[0][0] not in "#%"]


def _is_tgf(data: bytes, suffix: str) -> bool:
    """Whether a line '#' has distinct vertices above it, and edges between just those below."""
    first = re.search(rb"(?m)^[^#%\n]", data)
    mark = data.find(b"#", first.end()) if first else -1  # quicker than the pattern
    divider = _TGF_DIVIDER.search(data, mark - 1) if mark > 0 else None
    if divider is None or suffix == ".tgf":
        return divider is not None
    above, below = _rows(data[: divider.end()], 0), _rows(data, divider.end())
    listed = {fields[0] for fields in above}
    labels = [fields[1] for fields in above if fields[1:2] not in ([], fields[:1])]
    if len(listed) < len(above) or 2 * sum(label in listed for label in labels) > len(labels):
        return False
    ids = {found.decode() for found in re.findall(rb"(?m)^[ \t]*(\S+)", data[: divider.start()])}
    return bool(below) and all(len(fields) > 1 and ids.issuperset(fields[:2]) for fields in below)


def _is_lgl(data: bytes, suffix: str) -> bool:
    """Whether the comments name vertices, each above its neighbours and perhaps their weights."""
    text = data[:BLOCK].decode(errors="replace").lstrip() if b"# " in data[:SAMPLE_LINES] else ""
    if not _LGL_VERTEX.match(text):
        return False
    if suffix == ".lgl":
        return True
    parts = _LGL_VERTEX.split(text, SAMPLE_LINES)
    vertices, groups = parts[1::2], [_rows(part.encode(), 0) for part in parts[2::2]]
    rows = [fields for group in groups for fields in group]
    if not all(len(fields) <= 2 and all(map(is_number, fields[1:])) for fields in rows):
        return False
    if any(len({fields[0] for fields in group}) < len(group) for group in groups):
        return False  # a neighbour is listed once
    # A comment that heads one vertex's edges has that vertex on its lines.
    headings = sum(
        any(vertex == f[0] for f in group) or all(vertex in f for f in group)
        for vertex, group in zip(vertices, groups, strict=True)
    )
    points = [any("." in field for fields in rows for field in fields[k : k + 1]) for k in (0, 1)]
    neighbours = not {fields[0] for fields in rows}.isdisjoint(vertices)
    return 2 * headings < len(groups) and (neighbours or points == [False, True])
