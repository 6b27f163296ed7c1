import json

import numpy as np
import pytest

from jigsaw_core.errors import InputError
from jigsaw_core.solution_file import encode_solution, load_solution, save_solution
from jigsaw_core.storage import claim_output_folder
from support.squares import three_of_four


def test_a_saved_solution_opens_whole(tmp_path):
    solution = three_of_four()
    save_solution(solution, tmp_path)
    loaded = load_solution(tmp_path)
    assert encode_solution(loaded) == encode_solution(solution)
    for before, after in zip(solution.findings.pieces, loaded.findings.pieces, strict=True):
        assert np.array_equal(before.sides, after.sides)
        assert np.array_equal(before.face.image, after.face.image)
        assert (before.grip, before.face.origin) == (after.grip, after.face.origin)
        assert (before.four_sided, before.face_down) == (after.four_sided, after.face_down)
        assert np.array_equal(before.corner_candidates, after.corner_candidates)
    (before,), (after,) = solution.findings.sections, loaded.findings.sections
    assert np.array_equal(before.holes, after.holes)
    assert np.array_equal(before.face.image, after.face.image)


def test_outlines_list_the_same_points_in_the_photo_and_as_assembled():
    document = json.loads(encode_solution(three_of_four()))
    placed = document["assemblies"][0]["pieces"][0]
    assert placed["photo_outline"][::2] == placed["photo_corners"]
    assert placed["layout_outline"][::2] == placed["layout_corners"]
    assert "face_down" not in placed
    assert document["loose"][0]["face_down"] is True


def test_corners_start_top_left_as_assembled():
    placed = json.loads(encode_solution(three_of_four()))["assemblies"][0]["pieces"][0]
    assert placed["photo"] == "a.png"
    assert placed["photo_corners"] == [[25, 5], [25, 25], [5, 25], [5, 5]]
    assert placed["layout_corners"] == [[-10, 10], [10, 10], [10, -10], [-10, -10]]


@pytest.mark.parametrize("name", ["solution.json", "pieces.npz"])
def test_a_file_cut_short_is_named(tmp_path, name):
    save_solution(three_of_four(), tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:200])
    with pytest.raises(InputError, match=f"{name} is damaged"):
        load_solution(tmp_path)


def test_a_newer_format_is_refused(tmp_path):
    save_solution(three_of_four(), tmp_path)
    (tmp_path / "solution.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="upgrade"):
        load_solution(tmp_path)


def test_an_earlier_run_keeps_its_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = claim_output_folder(None, "solve"), claim_output_folder(None, "solve")
    assert first != second
    save_solution(three_of_four(), first)
    with pytest.raises(InputError, match="not empty"):
        claim_output_folder(first, "solve")
