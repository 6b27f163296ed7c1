import json

import cv2
import numpy as np
import pytest

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Pose, as_pairs
from jigsaw_core.solution import Solution
from jigsaw_solver.grid.assembly import as_assemblies
from jigsaw_solver.grid.filling import board_of
from jigsaw_solver.metrics.scores import Scores, compare
from jigsaw_solver.metrics.truth import read_truth, truth_from_picture
from jigsaw_solver.sides import side_after
from support.tiles import as_findings, cut, picture_of

PICTURE = picture_of(3, 3)
TRUE = 4 * np.arange(9).reshape(3, 3)


def solution_of(findings, cells):
    pieces = findings.pieces
    return Solution(
        findings, as_assemblies(pieces, board_of(cells, len(pieces)), [Pose()] * len(pieces), np.zeros(12))
    )


def scores_of(cells, tiles=None):
    findings = as_findings(tiles or cut(PICTURE))
    return compare(solution_of(findings, cells), truth_from_picture(PICTURE, findings))


@pytest.mark.parametrize("turns", range(4))
def test_the_whole_may_be_turned(turns):
    assert scores_of(np.rot90(side_after(TRUE, turns), turns)) == Scores(1, 1, 12, 0, True, None)


def test_a_turned_tile_loses_its_cell_and_its_joins():
    assert scores_of(TRUE + (TRUE == 16)) == Scores(8 / 9, 8 / 12, 8, 4, False, None)


def test_wrapping_round_ruins_direct_but_not_neighbour():
    wrapped = np.roll(TRUE, 1, axis=1)
    assert scores_of(wrapped) == Scores(0, 9 / 12, 9, 3, False, None)


def test_compressed_tiles_are_still_recognised():
    assert scores_of(TRUE, [cv2.imdecode(cv2.imencode(".jpg", tile)[1], 1) for tile in cut(PICTURE)]).perfect


def test_tiles_whose_rims_are_painted_out_are_still_recognised():
    assert scores_of(
        TRUE, [np.pad(tile[2:-2, 2:-2], [(2, 2), (2, 2), (0, 0)]) for tile in cut(PICTURE)]
    ).perfect


def test_compressed_oblong_tiles_are_recognised_either_way_round():
    picture = picture_of(4, 4, 36, 24)
    tiles = [cv2.imdecode(cv2.imencode(".jpg", np.rot90(tile))[1], 1) for tile in cut(picture, 36, 24)]
    truth = truth_from_picture(picture, as_findings(tiles))
    assert truth.places == [{(complex(col, -row), 3)} for row, col in np.ndindex(4, 4)]


@pytest.mark.parametrize(
    "tiles",
    [
        cut(picture_of(3, 3, seed=1)),
        [*cut(PICTURE)[:8], 255 - cut(PICTURE)[8]],
        [tile[2:-2, 2:-2] for tile in cut(PICTURE)],
        [np.zeros((99, 99, 3), np.uint8)] * 2,
    ],
    ids=["another picture", "one stranger", "eroded", "larger than the picture"],
)
def test_tiles_that_are_not_in_the_picture_are_refused(tiles):
    with pytest.raises(InputError, match="are not in the picture"):
        truth_from_picture(PICTURE, as_findings(tiles))


def test_strangers_beyond_the_pictures_cells_are_decoys():
    scores = scores_of(np.where(TRUE, TRUE, 36), [*cut(PICTURE), 255 - cut(PICTURE)[0]])
    assert (scores.wrong_joins, scores.decoy_score) == (2, pytest.approx(100 * 8 / 9))


def test_a_truth_file_with_decoys_gives_the_papers_score(tmp_path):
    findings = as_findings([*cut(PICTURE), np.zeros((28, 28, 3), np.uint8)])
    entries = [
        ({"row": piece.id // 3, "col": piece.id % 3} if piece.id < 9 else {"decoy": True})
        | {"views": [{"photo": "scrambled.png", "corners": as_pairs(piece.photo_corners).tolist()}]}
        for piece in findings.pieces
    ]
    (tmp_path / "truth.json").write_text(json.dumps({"pieces": entries}), "utf-8-sig")
    truth = read_truth(tmp_path / "truth.json", findings)
    assert compare(solution_of(findings, TRUE), truth).decoy_score == 100
    assert compare(solution_of(findings, np.where(TRUE, TRUE, 36)), truth).decoy_score == pytest.approx(
        100 * 8 / 9
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"rows": 3, "cols": 3}', 'needs a "pieces" list'),
        ("[1, ", "is not valid JSON"),
        ('{"format": 99, "pieces": []}', "format"),
        ('{"pieces": [{"row": 0, "col": 0, "views": [{"photo": "other.png"}]}]}', "none of the solution's"),
    ],
)
def test_an_unusable_truth_is_refused(tmp_path, text, message):
    (tmp_path / "truth.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_truth(tmp_path / "truth.json", as_findings(cut(PICTURE)))
