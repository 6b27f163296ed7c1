from dataclasses import replace

import pytest

from jigsaw_core.solution import SolveOptions
from jigsaw_sim.puzzles.artwork import paint_picture
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_sim.puzzles.decoys import look_alikes
from jigsaw_sim.puzzles.findings import simulate_findings
from jigsaw_sim.puzzles.photo_set import write_cutouts
from jigsaw_solver.metrics.scores import compare
from jigsaw_solver.metrics.truth import read_truth, truth_from_picture
from jigsaw_solver.solve import solve
from jigsaw_vision.inputs import read_inputs
from support.tiles import as_findings, cut, picture_of, scrambled


@pytest.mark.parametrize("grid", [(3, 3), (2, 4), (5, 6), (10, 12)])
def test_square_decoys_come_out_loose(grid):
    picture = picture_of(*grid, 40, 40)
    decoys = cut(picture_of(*grid, 40, 40, seed=1), 40, 40)[::3]
    solution = solve(as_findings(scrambled(cut(picture, 40, 40) + decoys)), SolveOptions(grid))
    assert compare(solution, truth_from_picture(picture, solution.findings)).perfect
    assert solution.complete
    assert ["decoy" in each.reason for each in solution.loose] == [True] * len(decoys)


def look_alike_puzzle(folder, grid, upright):
    puzzle = cut_puzzle(*grid, picture=paint_picture(600, 450), gap=0)
    write_cutouts(puzzle, folder, 0, upright, look_alikes(puzzle, [paint_picture(600, 450, 1)], 3))
    findings = read_inputs([folder / "scan"])
    return findings, read_truth(folder / "truth.json", findings)


@pytest.mark.parametrize(("grid", "upright"), [((3, 3), False), ((3, 4), True), ((4, 5), False)])
def test_the_print_tells_shaped_pieces_from_look_alikes(tmp_path, grid, upright):
    findings, truth = look_alike_puzzle(tmp_path, grid, upright)
    solution = solve(findings, SolveOptions(grid, upright))
    assert compare(solution, truth).decoy_score == 100
    assert solution.complete
    assert len(solution.loose) == 3


def test_the_rules_relax_for_a_side_that_was_misread(tmp_path):
    findings, truth = look_alike_puzzle(tmp_path, (3, 3), False)
    pieces = [
        piece if any(piece.straight) else replace(piece, straight=(True, False, False, False))
        for piece in findings.pieces
    ]
    assert compare(solve(replace(findings, pieces=tuple(pieces)), SolveOptions((3, 3))), truth).perfect


@pytest.mark.parametrize("style", ["curved", "ribbon"])
def test_no_stranger_is_forced_into_the_place_of_a_missing_piece(style):
    findings, truth = simulate_findings(cut_puzzle(4, 4, 0, style), cut_puzzle(3, 3, 50, style), remove=3)
    _, wrong = truth.count_joins(solve(findings, SolveOptions((4, 4))))
    assert wrong == 0
