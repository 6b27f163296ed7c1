import cv2
import numpy as np
import pytest

from jigsaw_core.errors import InputError
from jigsaw_core.images import list_images
from jigsaw_vision.tiles import reading as tiles_module
from jigsaw_vision.tiles.reading import find_tiles, split_picture
from support.tiles import cut, picture_of, scrambled, write_files


@pytest.mark.parametrize(("rows", "cols", "size"), [(6, 8, 28), (3, 3, 160), (3, 3, 600), (2, 2, 200)])
@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_tiles_of_any_size_are_recognised(tmp_path, rows, cols, size, suffix):
    paths = write_files(scrambled(cut(picture_of(rows, cols, size, size), size, size)), tmp_path, suffix)
    assert [piece.photo for piece in find_tiles(paths).pieces] == list(map(str, paths))


def test_identical_blank_tiles_are_all_kept(tmp_path):
    assert len(find_tiles(write_files([np.full((160, 160), 255, np.uint8)] * 9, tmp_path)).pieces) == 9


def photos_of_discs(count, size, discs, margin):
    rng = np.random.default_rng(0)
    for _ in range(count):
        photo = rng.normal(40, 2, (size, size, 3)) + np.linspace(0, 25, size)[:, None]
        for centre in rng.integers(margin, size - margin, (discs, 2)).tolist():
            cv2.circle(photo, centre, size // 7, rng.uniform(120, 250, 3).tolist(), -1)
        yield photo.astype(np.uint8)


@pytest.mark.parametrize(("size", "discs", "margin"), [(60, 1, 20), (300, 1, 80), (300, 5, 0)])
def test_photos_of_things_on_a_backdrop_are_not_tiles(tmp_path, size, discs, margin):
    assert find_tiles(write_files(list(photos_of_discs(20, size, discs, margin)), tmp_path)) is None


def test_cut_outs_are_not_tiles(tmp_path):
    cut_outs = [cv2.cvtColor(tile, cv2.COLOR_BGR2BGRA) for tile in cut(picture_of(3, 3))]
    for cut_out in cut_outs:
        cut_out[:5, :5, 3] = 0
    assert find_tiles(write_files(cut_outs, tmp_path)) is None


def test_large_photos_are_declined_without_decoding(tmp_path, monkeypatch):
    monkeypatch.setattr(tiles_module, "read_image", None)
    assert find_tiles(write_files([np.zeros((2000, 3000), np.uint8)] * 2, tmp_path, ".jpg")) is None


def test_no_real_photo_set_is_tiles(real_data):
    scans = sorted(real_data.glob("*/scan"))
    assert scans
    assert [scan for scan in scans if find_tiles(list_images([scan]))] == []


def test_odd_and_damaged_files_are_named_and_uneven_tiles_kept(tmp_path):
    picture = picture_of(4, 4)[:-2, :-1]
    tiles = [tile for band in np.array_split(picture, 4) for tile in np.array_split(band, 4, axis=1)]
    paths = write_files([*tiles, picture, picture], tmp_path)
    paths[-1].write_bytes(b"not an image")
    findings = find_tiles(paths)
    assert len(findings.pieces) == 16
    assert len({piece.face.image.shape for piece in findings.pieces}) == 1
    assert [each.photo for each in findings.skipped] == list(map(str, paths[-2:]))


def test_a_scrambled_picture_is_split_where_its_tiles_lie(tmp_path):
    picture = picture_of(2, 3, 30, 20)
    (path,) = write_files([picture], tmp_path)
    last = split_picture(path, (30, 20)).pieces[-1]
    assert np.array_equal(last.face.image, picture[20:, 60:])
    assert last.photo_corners.tolist() == [59.5 + 19.5j, 89.5 + 19.5j, 89.5 + 39.5j, 59.5 + 39.5j]
    assert np.allclose(last.face.to_pixels(last.corners), last.photo_corners - (60 + 20j))
    with pytest.raises(InputError, match=r"90×40 px.*6 px of its width and 12 px of its height"):
        split_picture(path, (28, 28))
    with pytest.raises(InputError, match="at least 5 px"):
        split_picture(path, (2, 2))
