from dataclasses import replace

import numpy as np
import pytest

from jigsaw_core.geometry import fit_pose, signed_area
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_sim.puzzles.findings import simulate_findings
from jigsaw_sim.puzzles.photo_set import write_photo_set
from jigsaw_solver.solve import solve
from jigsaw_vision.inputs import read_inputs


def worst_error(assembly, puzzle, truth):
    """Return how far, in mm, the worst piece is from its true place."""
    index = {tuple(cell): at for at, cell in enumerate(puzzle.cells.tolist())}
    true = np.array(
        [puzzle.sides[index[tuple(truth.cells[each.piece.id])]].mean() for each in assembly.placements]
    )
    laid = np.array([each.layout_sides.mean() for each in assembly.placements])
    return np.abs(fit_pose(laid, true).apply(laid) - true).max()


@pytest.mark.parametrize("seed", [0, 1])
def test_a_free_form_box_is_laid_out_within_the_tightest_snap(seed):
    puzzle = cut_puzzle(4, 6, seed, "free")
    findings, truth = simulate_findings(puzzle, seed=seed)
    solution = solve(findings)
    (assembly,) = solution.assemblies
    assert solution.complete
    assert (assembly.has_grid, len(assembly.placements)) == (False, 24)
    assert worst_error(assembly, puzzle, truth) < 0.13
    assert solution.gap == pytest.approx(0.28, abs=0.04)


@pytest.mark.parametrize("remove", [1, 10])
def test_a_free_form_box_that_lacks_pieces_is_right_and_not_complete(remove):
    puzzle = cut_puzzle(5, 6, 2, "free")
    findings, truth = simulate_findings(puzzle, remove=remove)
    solution = solve(findings)
    assert not solution.complete
    assert len(solution.loose) < remove
    assert max(worst_error(each, puzzle, truth) for each in solution.assemblies) < 1


def test_a_face_down_piece_of_a_free_cut_is_named_beside_its_neighbours():
    findings, _ = simulate_findings(cut_puzzle(3, 4, 3, "free"))
    flipped = replace(findings.pieces[0], sides=findings.pieces[0].sides[::-1, ::-1].conj(), face_down=True)
    solution = solve(replace(findings, pieces=(flipped, *findings.pieces[1:])))
    (loose,) = solution.loose
    assert loose.piece is flipped
    assert "turn it over, and it joins piece" in loose.reason
    assert not solution.complete


@pytest.mark.parametrize("seed", range(3))
def test_a_small_free_cut_whose_pieces_pass_as_four_sided_is_solved(seed):
    puzzle = cut_puzzle(3, 4, seed, "free")
    findings, truth = simulate_findings(puzzle, seed=seed)
    solution = solve(
        replace(findings, pieces=tuple(replace(each, four_sided=True) for each in findings.pieces))
    )
    assert solution.complete
    assert worst_error(solution.assemblies[0], puzzle, truth) < 0.3


def test_a_photographed_free_cut_is_one_assembly_though_its_pieces_show_four_corners(tmp_path):
    write_photo_set(cut_puzzle(6, 8, 0, "free"), tmp_path, 0)
    solution = solve(read_inputs([tmp_path / "scan"]))
    assert [len(each.placements) for each in solution.assemblies] == [48]


def test_nicks_in_pieces_far_apart_are_not_taken_for_a_missing_piece():
    puzzle = cut_puzzle(3, 14, 0, "free")
    findings, truth = simulate_findings(puzzle)
    pieces = list(findings.pieces)
    for at, piece in enumerate(pieces):
        if truth.cells[piece.id][0] == 1 and truth.cells[piece.id][1] % 4 == 1:
            outline, size = piece.sides.ravel(), np.sqrt(abs(signed_area(piece.outline)))
            tip = outline[np.abs(outline - outline.mean()).argmax()]
            inward = (outline.mean() - tip) / abs(outline.mean() - tip)
            depth = (0.2 * size - ((outline - tip) / inward).real).clip(0) * (abs(outline - tip) < 0.4 * size)
            pieces[at] = replace(piece, sides=(outline + depth * inward).reshape(piece.sides.shape))
    assert solve(replace(findings, pieces=tuple(pieces))).complete
