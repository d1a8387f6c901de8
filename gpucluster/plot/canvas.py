"""The figure, its colours, and saving it."""

import io
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from ..errors import InputError
from ..io.atomic import Destination, replacing
from ..io.images import palette

BLUE, ORANGE, GREEN, PINK, _, RED, _, INK = (tuple(rgb) for rgb in palette(8) / 255)
GREY = (0.7, 0.7, 0.7)
FORMATS = ("png", "svg", "pdf")
DPI, SAVED_DPI = 110, 200
LONGEST_NAME = 18


class Picture(Figure):
    """A figure that a notebook shows, although pyplot does not keep it."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def panels(title: str, count: int, width: float, height: float = 4.8) -> tuple[Figure, Any]:
    """A figure with a row of axes."""
    figure = Picture(figsize=(width, height), dpi=DPI, layout="constrained")
    figure.suptitle(title, fontweight="bold", parse_math=False, wrap=True)
    axes = figure.subplots(1, count, squeeze=False)[0]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def require_panel(panel: str | None, names: Collection[str]) -> None:
    if panel is not None and not (isinstance(panel, str) and panel in names):
        raise InputError(f"This picture has no panel {panel!r}. Choose from: {', '.join(names)}.")


def compose(
    title: str, drawers: dict[str, Callable[[Any], None]], usual: Sequence[str], panel: str | None
) -> Figure:
    """A figure of the one panel that was asked for, or else of the usual ones in a row."""
    require_panel(panel, drawers)
    names = usual if panel is None else [panel]
    figure, axes = panels(title, len(names), 2 + 4.6 * len(names), 5.4)
    for name, place in zip(names, axes, strict=True):
        drawers[name](place)
    return figure


def bare(axes: Any, title: str, key: str = "") -> None:
    """Finish a drawing whose coordinates mean nothing: no axes, and one scale for both."""
    axes.spines[:].set_visible(False)
    axes.set(title=title, xticks=[], yticks=[])
    axes.set_xlabel(key, fontsize="small", color="0.3")
    axes.margins(0.03)
    axes.set_aspect("equal", adjustable="datalim")


def caption(name: Any) -> str:
    """A user's name, shortened, and without the control characters that SVG forbids."""
    text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(name)[: LONGEST_NAME + 1])
    return text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 1] + "…"


def legend_below(axes: Any, columns: int = 2, drop: float = 0.14) -> None:
    """A legend that hides no data."""
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, -drop)}
    axes.legend(**place, ncols=columns, frameon=False, fontsize="small")


def colours(k: int) -> np.ndarray:
    """RGB for each label, with grey last, where the label −1 finds it."""
    return np.vstack([palette(k) / 255, GREY])


def require(result: Any, kind: type, source: str) -> None:
    if not isinstance(result, kind):
        raise InputError(
            f"This picture takes what {source} returns, not a {type(result).__name__}."
        )


def format_of(path: Destination) -> str:
    if (suffix := Path(path).suffix.lower()[1:]) not in FORMATS:
        raise InputError(f"Cannot draw to {path}. Give a name that ends in .png, .svg or .pdf.")
    return suffix


def save(figure: Figure, path: Destination) -> None:
    """Write a figure as PNG, SVG or PDF, whole or not at all."""
    suffix = format_of(path)
    with replacing(path) as file, matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format=suffix, dpi=SAVED_DPI)
