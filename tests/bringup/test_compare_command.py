"""`jigsaw compare` on a bare solution.json, as another solver writes it."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_bringup.cli import main
from support.tiles import cut, picture_of, scrambled, write_files

PERFECT = {"direct": 1, "neighbour": 1, "right_joins": 17, "wrong_joins": 0, "perfect": True}


def jigsaw(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def scores(*arguments):
    result = jigsaw("compare", *arguments)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def tiles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiles")
    write_files([picture_of(3, 4), picture_of(3, 4, seed=1)], folder)
    assert jigsaw("cut", folder / "000.png", "--tile", 28, "--out", folder / "set").exit_code == 0
    return folder


def true_pieces(tiles):
    pieces = json.loads((tiles / "set" / "truth.json").read_text())["pieces"]
    return [
        {"row": piece["row"], "col": piece["col"], "photo": view["photo"], "photo_corners": view["corners"]}
        for piece in pieces
        for view in piece["views"]
    ]


def hand_in(tiles, pieces):
    (tiles / "mine.json").write_text(json.dumps({"assemblies": [{"pieces": pieces}]}))
    return tiles / "mine.json"


@pytest.mark.parametrize("by_corners", [True, False])
def test_a_turn_is_given_by_corners_or_by_the_top_side(tiles, by_corners):
    pieces = true_pieces(tiles)
    for piece in [] if by_corners else pieces:
        piece["top_side"] = -int(np.sum(piece.pop("photo_corners"), axis=1).argmin()) % 4
    mine = hand_in(tiles, pieces)
    assert scores(mine, tiles / "set" / "truth.json") == PERFECT
    assert scores(mine, tiles / "000.png", "--tiles", tiles / "set" / "scan") == PERFECT
    result = jigsaw("compare", mine, tiles / "001.png", "--tiles", tiles / "set" / "scan")
    assert result.exit_code == 2 and "not in the picture" in result.output
    assert "with --tiles" in jigsaw("compare", mine, tiles / "000.png").output


def test_two_swapped_corners_lose_their_cells_and_joins(tiles):
    pieces = true_pieces(tiles)
    pieces[0]["col"], pieces[3]["col"] = 3, 0
    expected = {
        "direct": 10 / 12,
        "neighbour": 13 / 17,
        "right_joins": 13,
        "wrong_joins": 4,
        "perfect": False,
    }
    assert scores(hand_in(tiles, pieces), tiles / "set" / "truth.json") == expected


def test_our_own_solution_of_a_scrambled_picture_scores_the_same_without_its_pieces(tiles, tmp_path):
    rows = np.reshape(scrambled(cut(picture_of(3, 4))), (3, 4, 28, 28, 3))
    (puzzle,) = write_files([np.vstack([np.hstack(row) for row in rows])], tmp_path)
    jigsaw("solve", puzzle, "--tile", 28, "--out", tmp_path / "out")
    shutil.copy(tmp_path / "out" / "solution.json", tmp_path)
    bare = scores(tmp_path, tiles / "000.png")
    assert bare == scores(tmp_path / "out", tiles / "000.png") and bare["neighbour"] > 0.5


def test_the_stored_sample_opens(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "stored" / "bare-solution" / "solution.json", tmp_path)
    left, right = cut(picture := picture_of(1, 2))
    for name, image in {"b": left, "a": np.rot90(right), "picture": picture}.items():
        cv2.imwrite(str(tmp_path / f"{name}.png"), image)
    assert scores(tmp_path / "solution.json", tmp_path / "picture.png")["perfect"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda pieces: pieces.append(pieces[0] | {"row": 3}), "placed twice"),
        (lambda pieces: pieces[0].update(col=1), "two pieces are in row 0, column 1"),
        (lambda pieces: pieces[0].update(row=-1), '"row" is a whole number'),
        (lambda pieces: pieces[0].pop("col"), 'lacks a "col"'),
        (lambda pieces: pieces[0]["photo_corners"].reverse(), "clockwise"),
        (lambda pieces: pieces.clear(), "places no piece"),
    ],
)
def test_an_impossible_solution_is_refused(tiles, change, message):
    change(pieces := true_pieces(tiles))
    result = jigsaw("compare", hand_in(tiles, pieces), tiles / "set" / "truth.json")
    assert result.exit_code == 2 and message in result.output


def test_paths_may_be_written_as_on_windows(tiles):
    pieces = [piece | {"photo": "scan\\" + piece["photo"]} for piece in true_pieces(tiles)]
    assert scores(mine := hand_in(tiles, pieces), tiles / "000.png", "--tiles", tiles / "set") == PERFECT
    truth = (tiles / "set" / "truth.json").read_text().replace('"tile-', r'"C:\\scan\\tile-')
    (tiles / "windows.json").write_text(truth)
    assert scores(mine, tiles / "windows.json") == PERFECT


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("27.5", "Infinity", '"corners" is 4 pairs of numbers'),
        ("27.5", "null", '"corners" is 4 pairs of numbers'),
        ('"col": 1', '"col": 1.5', '"col" is a whole number from 0, not 1.5'),
        ('"col": 1', '"col": 1, "decoy": "false"', '"decoy" is true or false'),
        ('"format": 1', '"format": "1"', "is a number, not '1'"),
    ],
)
def test_a_bad_value_in_a_truth_is_named_and_not_scored(tiles, old, new, message):
    (tiles / "bad.json").write_text((tiles / "set" / "truth.json").read_text().replace(old, new, 1))
    result = jigsaw("compare", hand_in(tiles, true_pieces(tiles)), tiles / "bad.json")
    assert result.exit_code == 2 and message in result.output


JSON = st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4), st.lists)


@given(st.sampled_from(["row", "col", "photo", "photo_corners"]), JSON)
def test_no_value_of_a_field_crashes(tiles, field, value):
    pieces = true_pieces(tiles)
    pieces[0][field] = value
    result = jigsaw("compare", hand_in(tiles, pieces), tiles / "000.png", "--tiles", tiles / "set" / "scan")
    assert result.exit_code in (0, 2)
