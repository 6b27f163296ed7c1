import json

import cv2
import numpy as np
from click.testing import CliRunner

from jigsaw_bringup.cli import main
from support.tiles import cut, picture_of, scrambled, write_files


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_scrambled_picture_is_solved_and_compared_with_the_original(tmp_path):
    picture = picture_of(4, 6, 36, 24)
    rows = np.reshape(scrambled(cut(picture, 36, 24), (0, 2)), (4, 6, 24, 36, 3))
    original, puzzle = write_files([picture, np.vstack([np.hstack(row) for row in rows])], tmp_path)
    run("solve", puzzle, "--tile", "36x24", "--out", tmp_path / "out")
    scores = json.loads(run("compare", tmp_path / "out", original))
    assert scores == {"direct": 1, "neighbour": 1, "right_joins": 38, "wrong_joins": 0, "perfect": True}


def test_difficulty_prints_its_figures_and_draws_its_maps(tmp_path):
    (picture,) = write_files([picture_of(6, 8)], tmp_path)
    model = "--sections", 4, "--threshold", 0.7, "--alpha", 0.5, "--chances", 90, 8, 2
    printed = run("difficulty", picture, "--grid", "4x5", "--nuclei", 2, *model, "--out", tmp_path / "out")
    figures = json.loads((tmp_path / "out" / "difficulty.json").read_text())
    assert f"λ: {figures['exponent']:.3f}" in printed
    assert figures["parameters"] == {"sections": 4, "threshold": 0.7, "alpha": 0.5, "chances": [90, 8, 2]}
    assert list(figures["curve"]) == [str(side**2) for side in range(2, 11)]
    assert np.shape(figures["stages"]) == (5, 4, 5)
    start, last = (cv2.imread(str(tmp_path / "out" / f"{name}.png")) for name in ("start", "last"))
    assert cv2.absdiff(start, last).mean() > 10
