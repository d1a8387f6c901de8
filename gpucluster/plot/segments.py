"""Segments over their photograph."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..backend import to_host
from ..clusters import Clustering
from ..errors import InputError
from ..graph.images import pixels_of
from ..graph.rules import count
from .canvas import colours, panels, require

PIXELS = 800
"""A longer side is thinned to at most this, which is about what the figure can show."""
TINT = 0.22


def segment(image: Any, result: Clustering) -> Figure:
    """The image, with the segments of its :func:`image_graph` tinted and outlined."""
    require(result, Clustering, "spectral_clustering")
    pixels = np.atleast_3d(to_host(pixels_of(image)))
    height, width = pixels.shape[:2]
    if height * width != result.graph.n_vertices:
        raise InputError(
            f"The image has {height * width:,} pixels, and the graph {result.graph.n_vertices:,}."
        )
    step, zoom = -(-max(height, width) // PIXELS), max(1, PIXELS // max(height, width))
    labels, pixels = (
        array[::step, ::step].repeat(zoom, axis=0).repeat(zoom, axis=1)
        for array in (to_host(result.labels).reshape(height, width), pixels)
    )
    shown = (1 - TINT) * _photograph(pixels, labels >= 0) + TINT * colours(result.k)[labels]
    # White between two black edges shows on any ground.
    shown[_outlines(labels, 2)], shown[_outlines(labels, 1)] = 0.0, 1.0
    tall = float(np.clip(7 * height / width, 2, 9))
    figure, (axes,) = panels(count(result.k, "segment"), 1, 7.6, tall + 0.8)
    axes.imshow(shown, extent=(0, width, height, 0))
    axes.set(xlabel="column (pixels)", ylabel="row (pixels)")
    return figure


def _photograph(pixels: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Grey or RGB from 0 to 1, with white for what was left out."""
    values = pixels[..., : 3 if pixels.shape[2] > 2 else 1].astype(np.float64)
    seen = values[inside] if inside.any() else np.zeros(1)
    low, high = (0, 255) if pixels.dtype == np.uint8 else (seen.min(), seen.max())
    return np.where(inside[..., None], (values - low) / (high - low or 1), 1.0)


def _outlines(labels: np.ndarray, reach: int) -> np.ndarray:
    from scipy.ndimage import maximum_filter, minimum_filter

    return maximum_filter(labels, 2 * reach + 1) != minimum_filter(labels, 2 * reach + 1)
