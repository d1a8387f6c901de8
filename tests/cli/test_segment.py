import json

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from gpucluster.cli import app
from gpucluster.io.images import PNG_SEGMENTS, palette

TRUTH = np.tile(np.digitize(np.arange(48), [24, 40]), (20, 1))
PHOTO = Image.fromarray(np.array([[200, 30, 30], [30, 160, 60], [40, 40, 220]], np.uint8)[TRUTH])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PHOTO.save("photo.png")
    return tmp_path


def segment(line, code=0, **options):
    done = CliRunner().invoke(app, ["segment", *line.split()], catch_exceptions=False, **options)
    assert done.exit_code == code, done.output
    return done


def saved(path):
    with Image.open(path) as image:
        return np.asarray(image)


def test_every_output_holds_the_labels(backend):
    done = segment(f"photo.png -k 3 -o out.png --json --backend {backend}")
    assert json.loads(done.stdout)["sizes"] == [480, 320, 160]
    np.testing.assert_array_equal(saved("out.png"), TRUTH)
    segment("photo.png -k 3 -o out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), TRUTH)
    segment("photo.png -k 3 -o out.csv")
    table = np.loadtxt("out.csv", delimiter=",", skiprows=1)
    np.testing.assert_array_equal(table.T, [np.arange(TRUTH.size), TRUTH.ravel()])


def test_each_segment_has_its_own_colour():
    assert len(np.unique(palette(PNG_SEGMENTS), axis=0)) == PNG_SEGMENTS


@pytest.mark.parametrize(
    ("mode", "name"),
    [("RGB", "a.jpg"), ("CMYK", "a.tif"), ("P", "a.gif"), ("L", "a.bmp"), ("F", "a.tif")],
)
def test_reads_images_as_they_are_saved(mode, name):
    PHOTO.convert(mode, dither=Image.Dither.NONE).save(name)
    segment(f"{name} -k 3 -o out.npy")
    assert np.mean(np.load("out.npy") == TRUTH) > 0.95


def test_a_phone_photograph_is_turned_upright(folder):
    exif = Image.Exif()
    exif[0x0112] = 6
    PHOTO.transpose(Image.Transpose.ROTATE_90).save("phone.png", exif=exif)
    segment("- -k 3 -o out.npy", input=(folder / "phone.png").read_bytes())
    np.testing.assert_array_equal(np.load("out.npy"), TRUTH)


def test_masked_pixels_are_transparent():
    Image.fromarray(TRUTH < 2).save("mask.png")
    segment("photo.png -k 2 --mask mask.png -o out.png")
    np.testing.assert_array_equal(saved("out.png"), np.where(TRUTH < 2, TRUTH, 255))
    with Image.open("out.png") as image:
        np.testing.assert_array_equal(np.asarray(image.convert("RGBA"))[..., 3] > 0, TRUTH < 2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("none.png -k 2", "No such file"),
        ("text.png -k 2", "no image"),
        ("half.png -k 2", "truncated"),
        ("photo.png -k 2 -o photo.png", "also uses that file"),
        ("photo.png -k 2 -o out.jpg", "keep every label"),
        ("photo.png -k 300 -o out.png", "use .npy"),
        ("photo.png -k 0", "k must"),
        ("photo.png -k 2 --mask small.png", "image's shape"),
    ],
)
def test_bad_input_is_refused(line, message, folder):
    whole = (folder / "photo.png").read_bytes()
    (folder / "text.png").write_text("1 2\n")
    (folder / "half.png").write_bytes(whole[: len(whole) // 2])
    PHOTO.resize((5, 5)).save("small.png")
    assert message in segment(line, 2).stderr
    assert (folder / "photo.png").read_bytes() == whole


def test_takes_a_regularization():
    found = json.loads(segment("photo.png -k 3 --regularization 0.001 --json").stdout)
    assert found["regularization"] == pytest.approx(0.001)
