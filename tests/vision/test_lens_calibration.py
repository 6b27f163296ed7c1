import re

import cv2
import numpy as np
import pytest

from jigsaw_core.calibration_target import BOARD, Target
from jigsaw_core.errors import InputError
from jigsaw_core.images import decode_image, encode_image, list_images
from jigsaw_sim.calibration.target import tilted_photos
from jigsaw_sim.mock.hidden import hidden_machine
from jigsaw_vision.calibrate.corners import find_corners
from jigsaw_vision.calibrate.lens import calibrate_lens
from jigsaw_vision.calibrate.sheet import draw_pdf, draw_svg
from support.mock_rig import mock_machine

MACHINE = mock_machine(lens_height=200)


@pytest.fixture(scope="module")
def photos():
    return list(tilted_photos(MACHINE, 8))


def write(folder, files):
    for number, data in enumerate(files):
        (folder / f"{number}.jpg").write_bytes(data)
    return list_images([folder])


def test_the_real_chessboard_set_beats_its_published_fit(real_data):
    fit = calibrate_lens(list_images([real_data / "chessboard"]), BOARD, 25)
    assert fit.photos == 13 and fit.rms <= 0.2
    assert fit.lens.matrix[0, 0] == pytest.approx(535.9, rel=0.01)


def test_the_focal_length_is_found_and_unusable_photos_are_named(tmp_path, photos):
    smaller = encode_image(decode_image(photos[0], "")[:-2], ".jpg")
    blank = encode_image(np.zeros((4, 6), np.uint8), ".jpg")
    fit = calibrate_lens(write(tmp_path, [*photos, blank, b"text", smaller]), BOARD, 6)
    assert fit.lens.matrix[0, 0] == pytest.approx(
        hidden_machine(MACHINE).geometry.lens.matrix[0, 0], rel=0.003
    )
    for skipped, cause in zip(
        fit.skipped, ("8.jpg shows no", "9.jpg is not", "10.jpg has 930×694"), strict=True
    ):
        assert cause in skipped.reason


@pytest.mark.parametrize(("copies", "message"), [(2, "3 are needed"), (5, "too alike")])
def test_photos_that_cannot_give_a_focal_length_are_refused(tmp_path, photos, copies, message):
    with pytest.raises(InputError, match=message):
        calibrate_lens(write(tmp_path, photos[:1] * copies), BOARD, 6)


def test_corners_keep_their_order_in_a_turned_and_enlarged_photo(photos):
    image = decode_image(photos[0], "")
    changed = cv2.resize(image[::-1, ::-1].copy(), None, fx=3, fy=3)
    restored = (929 + 695j) - (find_corners(changed, BOARD) - (1 + 1j)) / 3
    assert np.abs(restored - find_corners(image, BOARD)).max() < 0.05


def test_the_target_is_drawn_at_true_size():
    page = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+) \]", draw_pdf(Target(10)))
    assert [float(points) * 25.4 / 72 for points in page.groups()] == pytest.approx([140, 110])
    svg = draw_svg(Target(10)).decode()
    assert 'width="140mm" height="110mm" viewBox="-1 -1 14 11"' in svg
    assert svg.count("h1v1") == 35


def test_of_very_many_photos_fifty_are_used_from_first_to_last(tmp_path, photos):
    files = [photos[0]] * 55 + photos
    for number, data in enumerate(files):
        (tmp_path / f"{number:02}.jpg").write_bytes(data)
    assert calibrate_lens(list_images([tmp_path]), BOARD, Target.square).photos == 50
