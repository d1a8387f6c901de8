"""A hierarchy as a dendrogram: which clusters join, and at what resolution."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ..backend import to_host
from ..clusters import Hierarchy
from ..graph.rules import count
from .canvas import INK, caption, colours, panels, require
from .cluster_graph import hubs

MOST_BRANCHES = 40
"""Of more clusters, the largest are drawn."""
USUAL_BRANCHES = 20
"""By default, communities are divided until there are this many."""


def hierarchy(tree: Hierarchy, *, k: int | None = None) -> Figure:
    """The tree above ``tree.clusters(k)``, with each cluster's hub and size.

    By default the clusters are those at resolution 1, or finer ones if those are few.
    """
    require(tree, Hierarchy, "hierarchy")
    communities = tree.at(1.0)
    level = tree.clusters(
        min(max(communities.k, USUAL_BRANCHES), tree.n_leaves) if k is None else k
    )
    labels = to_host(level.labels)
    shown = np.argsort(-level.sizes, stable=True)[:MOST_BRANCHES]
    members = np.unique(labels, return_index=True)[1][shown]
    order, merges = _subtree(tree, to_host(tree.leaves)[members])
    shown, members = shown[order], members[order]

    title = f"{count(level.k, 'cluster')} of {len(labels):,} vertices, and how they join"
    if len(shown) < level.k:
        share = level.sizes[shown].sum() / len(labels)
        title += f"\nThe {len(shown)} largest are drawn, with {share:.0%} of the vertices"
    figure, (branches, bars) = panels(title, 2, 8.5, 2.2 + 0.16 * len(shown))
    branches.get_gridspec().set_width_ratios([3, 1])
    rgb = colours(level.k)[np.zeros(len(shown), int)]
    if level.k > communities.k:  # then each cluster lies within one community
        rgb = colours(communities.k)[to_host(communities.labels)[members]]
    _draw_branches(branches, order, merges, rgb)
    names = hubs(tree.graph, labels, level.k)[shown]
    _draw_sizes(bars, level.sizes[shown], [caption(name) for name in names], rgb)
    return figure


def _subtree(tree: Hierarchy, leaves: np.ndarray) -> tuple[list[int], list[tuple[int, int, float]]]:
    """The tree over some leaves: an order of them in which no branches cross, and its merges.

    A merge is a member of each branch, by its place in ``leaves``, and the resolution.
    """
    below = {int(leaf): [place] for place, leaf in enumerate(leaves)}
    merges = []
    within_components = tree.linkage[: tree.n_leaves - tree.n_components].tolist()
    for node, (a, b, height, _) in enumerate(within_components, tree.n_leaves):
        first, second = sorted(below.pop(int(child), []) for child in (a, b))
        if first:
            merges.append((first[0], second[0], 1 / height))
        if second:
            below[node] = first + second
    return [place for branch in sorted(below.values()) for place in branch], merges


def _draw_branches(
    axes: Any, order: list[int], merges: list[tuple[int, int, float]], rgb: np.ndarray
) -> None:
    resolutions = [resolution for *_, resolution in merges] or [1.0]
    margin = max(max(resolutions) / min(resolutions), 10) ** 0.06
    low, high = min(resolutions) / margin, max(resolutions) * margin
    tips = {place: (high, float(row), tuple(rgb[row])) for row, place in enumerate(order)}
    for a, b, x in merges:
        ends = tips[a], tips.pop(b)
        middle = (ends[0][1] + ends[1][1]) / 2
        joined = ends[0][2] if ends[0][2] == ends[1][2] else INK
        for tip, y, colour in ends:
            axes.plot([tip, x], [y, y], color=colour, lw=1.3)
        axes.plot([x, x], [y for _, y, _ in ends], color=joined, lw=1.3, gid="merge")
        tips[a] = x, middle, joined
    for tip, y, colour in tips.values():  # one for each component
        axes.plot([tip, low], [y, y], color=colour, lw=1.3)
    if low < 1 < high:
        axes.axvline(1, color="0.5", ls="--", lw=0.8, zorder=0)
    axes.set(xscale="log", xlim=(low, high), ylim=(len(order) - 0.4, -0.6), yticks=[])
    axes.set(xlabel="resolution at which two branches join")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axes.xaxis.set(major_formatter=FuncFormatter(lambda x, _: f"{x:g}"))
    axes.xaxis.set(minor_formatter=NullFormatter())
    axes.spines["left"].set_visible(False)


def _draw_sizes(axes: Any, sizes: np.ndarray, names: list[str], rgb: np.ndarray) -> None:
    rows = np.arange(len(sizes))
    bars = axes.barh(rows, sizes, color=rgb, height=0.7)
    axes.bar_label(bars, [f"{size:,}" for size in sizes], padding=2, fontsize="x-small")
    axes.set_yticks(rows, names, fontsize="small", parse_math=False)
    axes.set(ylim=(len(sizes) - 0.4, -0.6), xlim=(0, 1.35 * sizes.max()), xticks=[])
    axes.set(xlabel="hub, and number of vertices")
    axes.tick_params(left=False)
    axes.spines[:].set_visible(False)
