import json

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from jigsaw_bringup.cli import main
from jigsaw_core.geometry import as_points, signed_area
from jigsaw_core.images import read_image


def cut(folder, *arguments):
    return CliRunner().invoke(main, ["cut", "--out", str(folder), *map(str, arguments)])


def views(folder):
    for piece in json.loads((folder / "truth.json").read_text())["pieces"]:
        [view] = piece["views"]
        yield piece, view, read_image(folder / "scan" / view["photo"])


def test_truth_says_where_each_part_of_the_picture_lies(tmp_path):
    shades = np.arange(60, 240, 30, dtype=np.uint8).reshape(2, 3)
    cv2.imwrite(str(tmp_path / "picture.png"), np.kron(shades, np.ones((50, 50), np.uint8)))
    assert cut(tmp_path / "set", tmp_path / "picture.png", "--grid", "2x3").exit_code == 0
    cells = set()
    for piece, view, image in views(tmp_path / "set"):
        x, y = np.rint(view["centre"]).astype(int)
        assert image[y, x].mean() == pytest.approx(shades[piece["row"], piece["col"]], abs=20)
        assert signed_area(as_points(view["corners"])) > 0  # clockwise, with y down
        cells.add((piece["row"], piece["col"]))
    assert len(cells) == 6


def test_cutouts_are_transparent_and_each_decoy_has_a_true_pieces_shape(tmp_path):
    assert cut(tmp_path, "--grid", "3x3", "--cutouts", "--upright", "--decoys", 3).exit_code == 0
    true = [image for piece, _, image in views(tmp_path) if "decoy" not in piece]
    decoys = [image for piece, _, image in views(tmp_path) if "decoy" in piece]
    assert (len(true), len(decoys)) == (9, 3)
    for decoy in decoys:
        [model] = [image for image in true if np.array_equal(image[..., 3], decoy[..., 3])]
        assert not np.array_equal(model, decoy)
        assert not decoy[0].any()


@pytest.fixture
def noise(tmp_path):
    picture = np.random.default_rng(0).integers(256, size=(50, 100, 3), dtype=np.uint8)
    cv2.imwrite(str(tmp_path / "noise.png"), picture)
    return picture


def test_tiles_are_the_pictures_own_pixels_eroded_and_turned_as_the_truth_says(tmp_path, noise):
    assert cut(tmp_path / "set", tmp_path / "noise.png", "--tile", "24x16", "--erode", 2).exit_code == 0
    turns = []
    for piece, view, image in views(tmp_path / "set"):
        turns.append(int(np.sum(view["corners"], axis=1).argmin()))
        original = noise[16 * piece["row"] :, 24 * piece["col"] :][2:14, 2:22]
        assert np.array_equal(image, np.rot90(original, turns[-1]))
    assert len(turns) == 12 and len(set(turns)) > 2


def test_tiles_can_be_upright_jpegs_of_a_part_with_decoys(tmp_path, noise):
    options = "--tile", 16, "--grid", "2x3", "--upright", "--jpeg", 50, "--decoys", 2
    assert cut(tmp_path / "set", tmp_path / "noise.png", *options).exit_code == 0
    assert [path.read_bytes()[:2] for path in (tmp_path / "set" / "scan").glob("*.jpg")] == [b"\xff\xd8"] * 8
    found = [("decoy" in piece, view["corners"][0]) for piece, view, _ in views(tmp_path / "set")]
    assert sorted(found) == [(False, [-0.5, -0.5])] * 6 + [(True, [-0.5, -0.5])] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--tile", 60], "need 60×60"),
        (["--tile", 20, "--grid", "3x3"], "need 60×60"),
        (["--tile", 8, "--erode", 4], "leaves nothing"),
        (["--tile", 50, "--decoys", 3], "at most 2"),
        (["--tile", 8, "--cutouts"], "neither"),
        (["--jpeg", 90], "need --tile"),
    ],
)
def test_impossible_tiles_are_refused(tmp_path, noise, arguments, message):
    result = cut(tmp_path / "set", tmp_path / "noise.png", *arguments)
    assert result.exit_code == 2 and message in result.output
    assert not (tmp_path / "set").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--grid", "999x999"], "limit"),
        (["missing.png"], "cannot read"),
        (["--white", "--decoys", "1"], "white puzzle"),
        (["--grid", "1x2", "--decoys", "3"], "at most 2"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_folder(tmp_path, arguments, message):
    result = cut(tmp_path / "set", *arguments)
    assert result.exit_code == 2 and message in result.output
    assert not (tmp_path / "set").exists()
