import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from jigsaw_bringup.cli import main
from jigsaw_core.geometry import apply_homography
from jigsaw_core.mock_settings import MockSettings
from jigsaw_core.solution import Box, Solution
from jigsaw_job.guided import solve_guided
from jigsaw_job.validation import check_solution
from jigsaw_sim.puzzles.cutter import puzzle_for
from jigsaw_sim.puzzles.findings import simulate_findings
from jigsaw_solver.solve import solve
from jigsaw_vision.box.locating import Locator
from jigsaw_vision.box.matching import Plane
from jigsaw_vision.box.patches import squared_up
from support.photo_sets import tilted_lid

PUZZLE = puzzle_for(MockSettings(grid=(4, 5)))


def misplacements(solution, truth, puzzle, view):
    """Return how far each placed piece is from its place, in piece sizes."""
    at = dict(zip(map(tuple, puzzle.cells.tolist()), puzzle.centres, strict=True))
    return [
        abs(
            apply_homography(np.linalg.inv(view), corners).mean()
            - puzzle.picture.to_pixels(at[tuple(truth.cells[piece])])
        )
        * abs(puzzle.picture.step)
        / solution.findings.pieces[piece].size
        for piece, corners in solution.box.corners.items()
    ]


def test_a_tilted_lid_places_every_piece_and_turns_the_puzzle_upright():
    findings, truth = simulate_findings(PUZZLE)
    photo, view = tilted_lid(PUZZLE.picture.image)
    for lid, cells in ((photo, truth.cells), (photo[::-1, ::-1].copy(), [3, 4] - truth.cells)):
        solution = solve_guided(findings, box=lid)
        check_solution(solution)
        for placed in solution.assemblies[0].placements:
            assert [placed.row, placed.col] == cells[placed.piece.id].tolist()
        if lid is photo:
            errors = misplacements(solution, truth, PUZZLE, view)
            assert len(errors) == 20 and max(errors) < 0.2


def test_a_cut_with_no_grid_is_turned_upright():
    puzzle = puzzle_for(MockSettings(grid=(3, 3), style="free"))
    solution = solve_guided(simulate_findings(puzzle)[0], box=puzzle.picture.image)
    assert len(solution.box.corners) == 9
    for placed in solution.assemblies[0].placements:
        laid, shown = np.diff(placed.layout_sides[:, 0]), np.diff(solution.box.corners[placed.piece.id])
        assert abs(np.angle((laid * shown).sum())) < 0.05


def test_the_box_joins_pieces_whose_seam_alone_is_not_sure():
    findings, truth = simulate_findings(
        puzzle := puzzle_for(MockSettings(grid=(4, 5))), noise=0.45, remove=13
    )
    alone, guided = (
        truth.count_joins(solve_guided(findings, box=box)) for box in (None, puzzle.picture.image)
    )
    assert guided[0] > alone[0] and guided[1] == 0


def test_a_joined_pair_is_placed_though_its_photos_differ_in_exposure():
    findings, truth = simulate_findings(PUZZLE)
    cells = solve(findings).assemblies[0].by_cell
    bright, dark = cells.pop((1, 1)), cells.pop((1, 2))
    dimmed = replace(dark.piece, face=replace(dark.piece.face, image=dark.piece.face.image // 3))
    pair = [(bright.piece, bright.pose), (dimmed, dark.pose)]
    others = [(placed.piece, placed.pose) for placed in cells.values()]
    picture = PUZZLE.picture.image
    places = Locator(picture, [others, pair], {}).locate([pair], {})
    solution = Solution(findings, (), box=Box(picture, places))
    errors = misplacements(solution, truth, PUZZLE, np.eye(3))
    assert len(errors) == 2 and max(errors) < 0.2


def test_a_mistaken_place_on_the_box_forces_no_join():
    findings, truth = simulate_findings(PUZZLE, remove=10)
    apart = np.argwhere(np.triu(np.abs(truth.cells[:, None] - truth.cells).sum(axis=2) > 1)).tolist()
    wrong = [tuple(pair) for pair in apart[::7]]
    assert truth.count_joins(solve(findings, likely=wrong))[1] == 0
    assert truth.count_joins(solve(findings, confirmed=wrong))[1] > 0


def test_a_piece_whose_place_is_hidden_is_not_put_on_a_look_alike():
    puzzle = puzzle_for(MockSettings(grid=(8, 10), seed=7))  # two look-alikes' textures correlate over 0.85
    findings, truth = simulate_findings(puzzle)
    left = puzzle.picture.image[:, : puzzle.picture.image.shape[1] // 2]
    shown, hidden = (
        [[(piece, squared_up(piece))] for piece in findings.pieces if truth.cells[piece.id, 1] in cols]
        for cols in ([1], range(6, 10))
    )
    locator = Locator(left, shown, {})
    assert len(locator.locate(shown, {})) == len(shown)
    assert not locator.locate(hidden, {})


def test_added_pieces_are_placed_from_the_earlier_ones_with_no_search(monkeypatch):
    findings, truth = simulate_findings(PUZZLE)
    photo, view = tilted_lid(PUZZLE.picture.image)
    earlier = solve_guided(replace(findings, pieces=findings.pieces[:18]), box=photo)
    monkeypatch.delattr(Plane, "find")
    errors = misplacements(solve_guided(findings, earlier=earlier), truth, PUZZLE, view)
    assert len(errors) == 20 and max(errors) < 0.2


def test_another_puzzles_picture_places_nothing():
    other = puzzle_for(MockSettings(grid=(4, 5), seed=1)).picture.image[::3, ::3].copy()
    assert not solve_guided(simulate_findings(PUZZLE, remove=14)[0], box=other).box.corners


def test_real_close_ups_are_placed_on_a_maze(real_data, tmp_path):
    folder = real_data / "maze-14"
    arguments = [folder / "scan", "--box", folder / "box.jpg", "--grid", "28x36", "--out", tmp_path]
    assert CliRunner().invoke(main, ["solve", *map(str, arguments)]).exit_code == 3
    written, truth = (
        json.loads(path.read_text()) for path in (tmp_path / "solution.json", folder / "truth.json")
    )
    cells = {each["views"][0]["photo"]: [each["col"] + 0.5, each["row"] + 0.5] for each in truth["pieces"]}
    pieces = written["loose"] + [each for assembly in written["assemblies"] for each in assembly["pieces"]]
    placed = [each for each in pieces if "box_centre" in each]
    assert len(placed) >= 13
    for each in placed:
        assert np.divide(each["box_centre"], 45) == pytest.approx(cells[each["photo"]], abs=0.5)
