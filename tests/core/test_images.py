import struct
import sys
import zlib

import cv2
import numpy as np
import PIL.Image
import PIL.TiffImagePlugin
import pytest

from jigsaw_core.errors import InputError
from jigsaw_core.images import as_bgr, encode_image, list_images, read_image, read_preview

RGB = np.kron(np.random.default_rng(0).integers(0, 256, (2, 3, 3)), np.ones((32, 32, 1))).astype(np.uint8)
BGR = RGB[..., ::-1]
# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    1: RGB,
    2: RGB[:, ::-1],
    3: RGB[::-1, ::-1],
    4: RGB[::-1],
    5: RGB.swapaxes(0, 1),
    6: np.rot90(RGB),
    7: RGB[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(RGB, -1),
}


def difference(image, expected):
    assert image.shape == expected.shape
    return np.abs(image.astype(int) - expected).mean()


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize(
    ("suffix", "mode"),
    [
        (".jpg", "RGB"),
        (".png", "RGB"),
        (".png", "RGBA"),
        (".tiff", "RGB"),
        (".tiff", "RGBA"),
        (".webp", "RGB"),
    ],
)
def test_every_orientation_comes_out_upright(tmp_path, suffix, mode, orientation):
    path, exif = tmp_path / f"a{suffix}", PIL.Image.Exif()
    exif[0x0112] = orientation
    PIL.Image.fromarray(STORED[orientation]).convert(mode).save(path, exif=exif, lossless=True)
    assert difference(read_image(path), BGR) < 4
    preview, size = read_preview(path, 48 * 32)
    assert size == (96, 64)
    assert difference(preview, BGR[::2, ::2]) < 6


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_sixteen_bits_read_as_eight(tmp_path, suffix):
    opaque = np.dstack([BGR, np.full(BGR.shape[:2], 255, np.uint8)])
    for stored, expected in [(BGR, BGR), (BGR[..., 0], BGR[..., 0]), (opaque, BGR)]:
        cv2.imwrite(str(tmp_path / f"a{suffix}"), stored.astype(np.uint16) * 257)
        assert difference(read_image(tmp_path / f"a{suffix}"), expected) == 0


def test_palette_and_cmyk(tmp_path):
    PIL.Image.fromarray(RGB).quantize(16).save(tmp_path / "a.png")
    PIL.Image.fromarray(RGB).convert("CMYK").save(tmp_path / "a.jpg")
    assert difference(read_image(tmp_path / "a.png"), BGR) == 0
    assert difference(read_image(tmp_path / "a.jpg"), BGR) < 4


def test_transparency_is_kept(tmp_path):
    PIL.Image.fromarray(RGB).quantize(16).save(tmp_path / "a.png", transparency=0)
    image = read_image(tmp_path / "a.png")
    assert (image[..., 3] == 0).mean() == pytest.approx(1 / 6)
    assert difference(as_bgr(image), BGR) == 0


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tiff", ".webp", ".bmp"])
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("share", [0, 0.5, 0.9])
def test_a_file_cut_short_is_named(tmp_path, suffix, share):
    data = encode_image(np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8), suffix)
    path = tmp_path / f"cut{suffix}"
    path.write_bytes(data[: int(share * len(data))])
    with pytest.raises(InputError, match=path.name):
        read_image(path)


def test_a_tiff_may_have_a_thumbnail_but_no_second_page(tmp_path):
    for name, subfile_type in [("thumbnail.tif", 1), ("pages.tif", 2)]:
        with PIL.TiffImagePlugin.AppendingTiffWriter(tmp_path / name, new=True) as file:
            for picture, tags in [(RGB, {}), (RGB[::4, ::4], {254: subfile_type})]:
                PIL.Image.fromarray(picture).save(file, "TIFF", tiffinfo=tags)
                file.newFrame()
    assert difference(read_image(tmp_path / "thumbnail.tif"), BGR) == 0
    with pytest.raises(InputError, match=r"pages\.tif has several pages"):
        read_image(tmp_path / "pages.tif")


def test_heic_is_read_upright(tmp_path):
    pillow_heif = pytest.importorskip("pillow_heif")
    pillow_heif.register_heif_opener()
    picture, exif = PIL.Image.new("RGB", (128, 64), "blue"), PIL.Image.Exif()
    picture.paste("red", (0, 0, 64, 64))
    exif[0x0112] = 6  # to be turned a quarter clockwise
    picture.save(tmp_path / "a.HEIC", exif=exif.tobytes())
    image = read_image(*list_images([tmp_path]))
    assert image.shape == (128, 64, 3)
    assert np.abs(image[[20, 100], 30] - np.array([(0, 0, 255), (255, 0, 0)])).max() < 10
    (tmp_path / "a.HEIC").write_bytes((tmp_path / "a.HEIC").read_bytes()[:-30])
    with pytest.raises(InputError, match=r"a\.HEIC"):
        read_image(tmp_path / "a.HEIC")


def test_heic_without_its_library_names_the_library(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    (tmp_path / "a.HEIC").write_bytes(b"\0\0\0\x18ftypheic" + bytes(100))
    with pytest.raises(InputError, match="pillow-heif"):
        read_image(*list_images([tmp_path]))


def test_a_huge_image_is_refused_by_its_header(tmp_path):
    data = bytearray(encode_image(BGR, ".png"))
    data[16:24] = struct.pack(">II", 60_000, 60_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(InputError, match="limit is 250 megapixels"):
        read_image(tmp_path / "a.png")


def test_listing_skips_clutter_and_repeats(tmp_path):
    for name in ["10.JPG", "2.png", "é 1.tif", "._2.png", ".DS_Store", "Thumbs.db", "notes.txt"]:
        (tmp_path / name).touch()
    assert [path.name for path in list_images([tmp_path, tmp_path / "2.png"])] == [
        "2.png",
        "10.JPG",
        "é 1.tif",
    ]


def test_too_many_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("jigsaw_core.images.MAX_FILES", 1)
    for name in ["1.png", "2.png"]:
        (tmp_path / name).touch()
    with pytest.raises(InputError, match="limit of 1"):
        list_images([tmp_path])
