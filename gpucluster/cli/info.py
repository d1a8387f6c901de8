"""gpucluster info."""

from typing import Any

import numpy as np

from ..graph import Graph
from ..graph.rows import row_lengths
from ..graph.rules import weight_range
from .options import GraphInput
from .output import Output

LISTED_ITEMS = 5
"""How many names and components are shown."""


def info(source: GraphInput, output: Output) -> None:
    """Show how a file was understood, what was cleaned, and the graph's size and components."""
    loaded = source.read(quiet=True)
    facts = _facts(loaded.graph)
    how = {name: value for name, value in loaded.how.items() if value or name == "weights"}
    names = _shown(facts["first_names"], facts["n_vertices"])
    lines = {name: _shown(value) for name, value in how.items()} | {
        "vertices": f"{facts['n_vertices']:,}, named {names}",
        "edges": "{n_edges:,}, weighing {min_weight:.6g} to {max_weight:.6g}, "
        "{total_weight:,.10g} in all".format(**facts),
        "neighbours": "{min_neighbours:,} to {max_neighbours:,} a vertex".format(**facts),
        "components": f"{facts['n_components']:,}, of "
        f"{_shown(facts['largest_components'], facts['n_components'])} vertices",
        "isolated": f"{facts['n_isolated']:,}",
        "cleaned": f"\n{'':13}".join(loaded.graph.notes) or "nothing",
    }
    summary = "\n".join(f"{name:13}{text}" for name, text in lines.items())
    summary = "\n".join(filter(None, [loaded.graph.columns_read, summary]))
    output.print(summary, loaded.how | facts | {"notes": loaded.graph.notes})


def _facts(graph: Graph) -> dict[str, Any]:
    neighbours = row_lengths(graph.adjacency)
    lightest, heaviest = weight_range(graph.adjacency.weights)
    loops = 0.0 if graph.loops is None else float(graph.loops.sum())
    return {
        "n_vertices": graph.n_vertices,
        "n_edges": graph.n_edges,
        "first_names": graph.naming.of(np.arange(min(LISTED_ITEMS, graph.n_vertices))).tolist(),
        "min_weight": lightest * graph.unit,
        "max_weight": heaviest * graph.unit,
        "total_weight": (graph.volume + loops) / 2 * graph.unit,
        "min_neighbours": int(neighbours.min()),
        "max_neighbours": int(neighbours.max()),
        "n_components": graph.components.count,
        "largest_components": np.sort(graph.components.sizes)[::-1][:LISTED_ITEMS].tolist(),
        "n_isolated": int(np.count_nonzero(neighbours == 0)),
    }


def _shown(value: Any, out_of: int = 0) -> str:
    if isinstance(value, list):
        return ", ".join([*map(repr, value), *["..."] * (out_of > len(value))])
    return "none" if value is None else str(value)
