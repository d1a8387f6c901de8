"""From an image to the graph of its pixels, in which the outlines of objects are bottlenecks."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..backend import Array, Backend, Progress, backend_of, concurrently, execute, report, to_host
from ..errors import InputError
from .arrays import as_array
from .core import Graph, from_pairs
from .limits import require_room
from .names import Names
from .rows import index_dtype

FINE, COARSE, SURROUNDINGS = 0.0036, 0.011, 0.045
"""Blur radii, as shares of the image's side. The fine one places an outline, the coarse one ignores
texture, and contrast is judged against that in the surroundings."""
LOCAL = 0.6
"""How much the surroundings count against the whole image. More finds faint outlines, and noise."""
SHARPNESS = 7.5
"""How fast a weight falls with contrast. Less slices plain areas; more cuts along texture."""
LEAK = 2e-4
"""The scale of the weights across any outline. Less lets single pixels become segments."""
CHROMA = 2.0
"""How much hue counts against lightness, which shadows change too."""
NOISE = 1.25
"""Changes up to this multiple of the median are noise. More drops faint outlines too."""
GRAIN = 10.0
"""Pixels of further blur, for noise as large as the image's range. It matters in small images."""
FLAT = 1e-5
"""A step between pixels under this share of the image's range is rounding."""
ENOUGH_LEVELS = 64
"""A 16-bit image whose top 8 bits span this many levels keeps its outlines in those."""
SRGB_TO_XYZ = np.array(
    [[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0178, 0.1094, 0.8728]], np.float32
)
"""With each row scaled so that white is (1, 1, 1)."""


def image_graph(
    image: Any,
    *,
    mask: Any = None,
    seed: int = 0,
    backend: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Graph:
    """The graph that joins each pixel to the four beside it, weakly where the contrast is high.

    ``image`` is (height, width), or has 1 to 4 channels last: grey or RGB, then perhaps alpha.
    Vertices are the pixels row by row, so labels reshape to the image. Pixels that are transparent
    or false in ``mask`` are isolated. A self-loop brings every other pixel's degree to 4, so that
    volume is area, however busy a region is.
    """
    given = pixels_of(image)
    pixels, inside = _checked(to_host(given), mask, np.ma.getmask(image))
    require_room(inside.size, 2 * inside.size)
    joined = _across(np.logical_and, inside)
    if not joined.any():
        raise InputError("No two pixels lie side by side within the image and its mask.")

    def job(chosen: Backend) -> Graph:
        report("Finding outlines")
        contrast = _contrast(_features(pixels, inside), inside)[joined].astype(np.float64)
        weights = (1 - LEAK) * np.exp(-SHARPNESS * contrast) + LEAK / (1 + contrast) ** 2
        number = np.arange(inside.size, dtype=index_dtype(inside.size)).reshape(inside.shape)
        u, v = (chosen.asarray(_across(end, number)[joined]) for end in (np.minimum, np.maximum))
        graph = from_pairs(Names(range(inside.size)), u, v, weights, direction="undirected")
        spare = chosen.xp.maximum(4 / graph.unit - graph.degree, 0.0)
        loops = chosen.xp.where(graph.degree > 0, spare, 0.0)
        return replace(graph, loops=loops).on(backend_of(given))

    settings: dict[str, Any] = {"backend": backend, "threads": threads, "progress": progress}
    return execute(job, beside=given, work=0, memory=0, **settings)


def pixels_of(image: Any, *, upright: bool = False) -> Array:
    """An array as it is, or a Pillow image in grey or RGB, with alpha if it has any.

    ``upright`` turns a Pillow image as its EXIF orientation says.
    """
    if not hasattr(image, "has_transparency_data"):
        return as_array(image)
    from PIL import ImageOps

    # Until its pixels are loaded, an image tells how its file stores them, as in 'RGB;16B'.
    stored = re.search(r"\b(?:L|LA|RGB[AXa]?);(\d+)", repr(getattr(image, "tile", "")))
    bits, key = int(stored[1]) if stored else 8, image.info.get("transparency")
    image = ImageOps.exif_transpose(image) if upright else image
    if image.mode in ("1", "P", "PA", "CMYK", "YCbCr", "HSV", "LAB"):
        mode = "L" if image.mode == "1" else "RGB"
        return as_array(image.convert(mode + "A" * image.has_transparency_data))
    pixels = as_array(image)
    if bits == 16 and pixels.dtype == np.uint8:
        spread = np.ptp(np.atleast_3d(pixels)[..., :3], axis=(0, 1)).max()
        if spread < ENOUGH_LEVELS or key is not None:
            raise InputError(
                "Pillow keeps only the top 8 of this image's 16 bits a channel, which loses its "
                "detail or its transparent colour. Save it with 8 bits, or as 16-bit grey."
            )
    if key is None:
        return pixels
    if bits < 8 and key < 2**bits:  # older Pillow scales the pixels to 8 bits, but not the key
        key *= 255 // (2**bits - 1)
    return np.dstack([pixels, (np.atleast_3d(pixels) != key).any(axis=2)])


def _checked(pixels: np.ndarray, mask: Any, hidden: Any) -> tuple[np.ndarray, np.ndarray]:
    """The grey or RGB channels, and which pixels count."""
    if pixels.dtype.kind not in "biuf":
        raise InputError(
            f"An image must be an array of real numbers, not of {pixels.dtype}. "
            "Open a file with PIL.Image.open, or use the command gpucluster segment."
        )
    if pixels.ndim not in (2, 3) or not 1 <= np.atleast_3d(pixels).shape[2] <= 4:
        raise InputError(
            f"An image has shape (height, width), or 1 to 4 channels last, not {pixels.shape}."
        )
    pixels = np.atleast_3d(pixels)
    inside = np.ones(pixels.shape[:2], bool)
    if np.ndim(hidden):
        inside &= ~np.atleast_3d(hidden).any(axis=2)
    if pixels.shape[2] in (2, 4):
        pixels, inside = pixels[..., :-1], inside & (pixels[..., -1] != 0)
    if mask is not None:
        mask = to_host(as_array(mask))
        if mask.shape != inside.shape or mask.dtype.kind not in "biuf":
            raise InputError(
                f"The mask must be booleans of the image's shape, {inside.shape}, "
                f"not {mask.dtype} of shape {mask.shape}."
            )
        inside &= mask != 0
    if pixels.dtype.kind == "f" and (bad := inside & ~np.isfinite(pixels).all(axis=2)).any():
        row, column = np.argwhere(bad)[0]
        raise InputError(
            f"The pixel in row {row}, column {column} is NaN or infinite. Leave it out with a mask."
        )
    return pixels, inside


def _across(combine: Callable[[Any, Any], Any], plane: np.ndarray) -> np.ndarray:
    """The values at the two ends of each edge, combined: vertical edges, then horizontal ones."""
    vertical, horizontal = combine(plane[:-1], plane[1:]), combine(plane[:, :-1], plane[:, 1:])
    return np.concatenate([vertical.ravel(), horizontal.ravel()])


def _features(pixels: np.ndarray, inside: np.ndarray) -> list[np.ndarray]:
    """Planes in which distance is perceived difference: the grey level, or CIE L*a*b* / 116."""
    if not inside.all():
        from scipy.ndimage import distance_transform_edt

        # What is masked takes the nearest value that is not, so that no blur brings it in.
        nearest = distance_transform_edt(~inside, return_distances=False, return_indices=True)
        pixels = pixels[nearest[0], nearest[1]]
    grey = pixels.shape[2] == 1 or bool(np.all(pixels[..., 1:] == pixels[..., :1]))
    low, high = float(pixels.min()), float(pixels.max())
    low = low if grey else min(low, 0.0)
    values = (np.subtract(pixels, low, dtype=np.float64) / (high - low or 1)).astype(np.float32)
    if grey:
        return [values[..., 0]]
    linear = np.where(values > 0.04045, ((values + 0.055) / 1.055) ** 2.4, values / 12.92)
    xyz = np.tensordot(SRGB_TO_XYZ, linear, (1, 2))
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return [y, CHROMA * 500 / 116 * (x - y), CHROMA * 200 / 116 * (y - z)]


def _contrast(planes: list[np.ndarray], inside: np.ndarray) -> np.ndarray:
    """For each edge, the change in the image there, as a multiple of the usual change."""
    side, grain = inside.size**0.5, _typical(np.sqrt(_slope_squared(planes[0])), inside)
    spectra = concurrently(_spectrum, planes)

    def at(share: float) -> np.ndarray:
        blurred = [_blur(spectrum, np.hypot(share * side, GRAIN * grain)) for spectrum in spectra]
        slope = np.sqrt(sum(map(_slope_squared, blurred)))
        around = _blur(_spectrum(slope), SURROUNDINGS * side)
        usual = LOCAL * around + (1 - LOCAL) * slope[inside].mean() + FLAT
        # The step across the edge finds an outline's crest. The slope in any direction closes
        # the leaks that run along it.
        steps = sum(_across(np.subtract, plane) ** 2 for plane in blurred)
        change = np.sqrt(steps + _across(np.add, slope / 2) ** 2)
        return np.maximum(change - NOISE * _typical(slope, inside), 0) / _across(np.add, usual)

    return np.add(*concurrently(at, (FINE, COARSE)))


def _typical(plane: np.ndarray, inside: np.ndarray) -> float:
    return float(np.median(plane[inside][:: 1 + inside.size // 50_000]))


def _slope_squared(plane: np.ndarray) -> np.ndarray:
    padded = np.pad(plane, 1, mode="edge")
    down, across = padded[2:, 1:-1] - padded[:-2, 1:-1], padded[1:-1, 2:] - padded[1:-1, :-2]
    return (down**2 + across**2) / 4


def _spectrum(plane: np.ndarray) -> np.ndarray:
    from scipy.fft import dctn

    return dctn(plane)


def _blur(spectrum: np.ndarray, radius: float) -> np.ndarray:
    """A Gaussian blur, as heat flow in the cosine basis: its cost does not grow with the radius."""
    from scipy.fft import idctn

    decays = (np.exp(radius**2 * (np.cos(np.pi * np.arange(n) / n) - 1)) for n in spectrum.shape)
    down, across = (decay[decay > 1e-7].astype(np.float32) for decay in decays)
    return idctn(spectrum[: len(down), : len(across)] * down[:, None] * across, s=spectrum.shape)
