import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from jigsaw_bringup.cli import main
from jigsaw_core.mock_settings import MockSettings
from jigsaw_core.solution_file import load_solution
from jigsaw_sim.puzzles.cutter import puzzle_for
from jigsaw_vision.earlier import load_earlier, recognise
from jigsaw_web.notes import Notes, load_notes, save_notes
from support.photo_sets import photograph

PUZZLE = puzzle_for(MockSettings(grid=(3, 4)))


def solve(*arguments):
    return CliRunner().invoke(main, ["solve", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    (folder / "photos").mkdir()
    assert (
        solve(photograph(PUZZLE, range(8), folder / "photos/a.jpg"), "--out", folder / "out").exit_code == 3
    )
    return folder / "out"


def test_new_photos_add_to_a_result_whatever_their_scale(first, tmp_path):
    earlier = shutil.copytree(first, tmp_path / "earlier")
    save_notes(Notes(laid=(2, 3)), earlier)
    closer = photograph(PUZZLE, range(8, 12), tmp_path / "b.jpg", scale=5)
    assert solve(earlier, first.parent / "photos", closer, "--out", tmp_path / "out").exit_code == 0
    before, after = load_solution(first), load_solution(tmp_path / "out")
    assert len(after.findings.pieces) == 12
    poses = {placed.piece.id: placed.pose for placed in after.assemblies[0].placements}
    for placed in before.assemblies[0].placements:
        assert np.array_equal(after.findings.pieces[placed.piece.id].sides, placed.piece.sides)
        assert np.cos(poses[placed.piece.id].angle - placed.pose.angle) > 0.99
    assert load_notes(tmp_path / "out").laid == (2, 3)


def test_a_photo_with_nothing_new_loses_nothing(first, tmp_path):
    again = photograph(PUZZLE, [5, 1], tmp_path / "again.jpg", scale=6, seed=3)
    (tmp_path / "cut.jpg").write_bytes(again.read_bytes()[:-99])
    assert solve(first, again, tmp_path / "cut.jpg", "--out", tmp_path / "out").exit_code == 3
    written = json.loads((tmp_path / "out/solution.json").read_text())
    assert ([len(each["pieces"]) for each in written["assemblies"]], written["loose"]) == ([8], [])
    assert "damaged" in written["skipped_photos"][0]["reason"]


def test_a_piece_that_was_face_down_keeps_its_number(first):
    pieces = load_solution(first).findings.pieces
    back = replace(pieces[3], sides=pieces[3].sides[::-1, ::-1].conj(), face=None, face_down=True)
    assert recognise([*pieces[:3], back], [replace(pieces[3], id=0, photo="new")]) == {0: 3}


def test_a_result_finds_its_photos_after_a_move(tmp_path):
    (tmp_path / "old/photos").mkdir(parents=True)
    solve(photograph(PUZZLE, range(2), tmp_path / "old/photos/a.jpg"), "--out", tmp_path / "old/out")
    (tmp_path / "old").rename(tmp_path / "new")
    assert load_earlier(tmp_path / "new/out").findings.pieces[0].photo == str(tmp_path / "new/photos/a.jpg")
