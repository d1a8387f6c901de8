"""Image files whose depth or transparency Pillow does not pass on by itself."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from gpucluster import InputError, image_graph
from gpucluster.io.images import read_image

LEFT = np.tile(np.arange(8) < 3, (6, 1))


def png(path, left, right, bits, key=None):
    """A PNG of two colours, grey or RGB, as the specification lays it out."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    samples = "".join(f"{x:0{bits}b}" for is_left in LEFT[0] for x in (left if is_left else right))
    row = b"\0" + int(samples, 2).to_bytes(len(samples) // 8)
    header = struct.pack(">IIBBBBB", 8, 6, bits, 2 * (len(left) == 3), 0, 0, 0)
    keyed = b"" if key is None else chunk(b"tRNS", struct.pack(f">{len(key)}H", *key))
    body = chunk(b"IHDR", header) + keyed + chunk(b"IDAT", zlib.compress(row * 6))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + body + chunk(b"IEND", b""))
    return str(path)


@pytest.mark.parametrize(
    ("left", "right", "bits"),
    [
        ((9, 8, 7), (9, 8, 6), 8),
        ((9,), (200,), 8),
        ((20,), (240,), 16),
        ((1,), (2,), 2),
        ((1,), (0,), 1),
    ],
)
def test_a_transparent_colour_is_left_out(tmp_path, left, right, bits):
    path = png(tmp_path / "i.png", left, right, bits, key=left)
    with Image.open(path) as image:
        for source in (image, read_image(path)):
            np.testing.assert_array_equal(image_graph(source).degree.reshape(6, 8) == 0, LEFT)


def test_16_bit_colour_is_refused_where_8_bits_lose_it(tmp_path):
    with pytest.raises(InputError, match="16 bits"):
        read_image(png(tmp_path / "i.png", (20,) * 3, (240,) * 3, 16))
    bright = read_image(png(tmp_path / "i.png", (20 * 257,) * 3, (240 * 257,) * 3, 16))
    np.testing.assert_array_equal(bright[..., 0], np.where(LEFT, 20, 240))
    grey = read_image(png(tmp_path / "i.png", (20,), (240,), 16))
    np.testing.assert_array_equal(grey, np.where(LEFT, 20, 240))
