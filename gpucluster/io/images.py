"""Images in, and segments out, through Pillow."""

import os
import sys

import numpy as np

from ..backend.session import note
from ..errors import InputError
from ..graph.images import pixels_of
from .atomic import Destination, replacing

OKABE_ITO = ("0072B2", "E69F00", "009E73", "CC79A7", "56B4E9", "D55E00", "F0E442", "444444")
"""Okabe and Ito's colours, which colour-blind readers can tell apart."""
PNG_SEGMENTS = 255
"""A palette has 256 entries, and the last stands for no segment."""


def palette(k: int) -> np.ndarray:
    """A row of 8-bit RGB for each of k clusters. Past eight, the hues return in other shades."""
    base = np.array([list(bytes.fromhex(colour)) for colour in OKABE_ITO], np.float64)
    turn, hue = np.divmod(np.arange(k), len(base))
    shade = ((turn * 0.382 + 0.5) % 1 - 0.5)[:, None] * 1.3
    return np.rint(base[hue] + shade * np.where(shade > 0, 255 - base[hue], base[hue])).astype("u1")


def read_image(path: str) -> np.ndarray:
    """An image's pixels, turned upright as a viewer shows them."""
    from PIL import Image

    try:
        with Image.open(sys.stdin.buffer if path == "-" else os.path.expanduser(path)) as file:
            if getattr(file, "n_frames", 1) > 1:
                note(f"{path} holds several images; this is the first")
            return pixels_of(file, upright=True)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Image.UnidentifiedImageError as error:
        raise InputError(f"{path} is no image that Pillow reads. Save it as PNG.") from error
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read the image {path}: {cause}") from error


def read_mask(path: str) -> np.ndarray:
    """True where an image is bright and not transparent."""
    pixels = np.atleast_3d(read_image(path))
    opaque = True
    if pixels.shape[2] in (2, 4):
        pixels, opaque = pixels[..., :-1], pixels[..., -1] != 0
    brightness = pixels.max(axis=2)
    return (brightness > brightness.max() / 2) & opaque


def write_segments(path: Destination, labels: np.ndarray) -> None:
    """A PNG whose palette indices are the labels. −1 becomes 255, which is transparent."""
    from PIL import Image

    image = Image.fromarray(labels.astype(np.uint8))
    image.putpalette(palette(PNG_SEGMENTS).tobytes() + bytes(3))
    with replacing(path) as file:
        image.save(file, "PNG", **({"transparency": PNG_SEGMENTS} if labels.min() < 0 else {}))
