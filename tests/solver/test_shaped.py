from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jigsaw_core.errors import Cancelled
from jigsaw_core.geometry import fit_pose, outward_normals, resample
from jigsaw_core.pieces import Findings
from jigsaw_core.progress import no_progress
from jigsaw_core.solution import SolveOptions
from jigsaw_sim.puzzles.artwork import paint_picture, with_clear_sky
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_sim.puzzles.findings import simulate_findings
from jigsaw_solver.grid.frames import counted_grids
from jigsaw_solver.grid.search import assemble
from jigsaw_solver.matching.shaped_model import ShapedModel
from jigsaw_solver.solve import solve


def altered(findings, change):
    return replace(findings, pieces=tuple(map(change, findings.pieces)))


def sizes(solution):
    return [(assembly.rows, assembly.cols) for assembly in solution.assemblies]


@settings(max_examples=10)
@given(st.integers(3, 7), st.integers(3, 7), st.integers(0, 999), st.sampled_from(["curved", "straight"]))
def test_a_whole_box_is_solved_with_no_grid_given(rows, cols, seed, style):
    findings, truth = simulate_findings(cut_puzzle(rows, cols, seed, style), seed=seed)
    solution = solve(findings)
    assert truth.is_perfect(solution)
    assert solution.complete
    assert sizes(solution) == [(min(rows, cols), max(rows, cols))]
    assert all(0.99 < join.confidence <= 1 for join in solution.assemblies[0].joins)


def test_the_layout_puts_each_piece_within_the_tightest_snap_of_its_true_place():
    puzzle = cut_puzzle(6, 8, seed=1)
    findings, truth = simulate_findings(puzzle, upright=True)
    solution = solve(findings, SolveOptions(upright=True))
    placements = solution.assemblies[0].placements
    assert [(placed.row, placed.col) for placed in placements] == [
        tuple(truth.cells[placed.piece.id]) for placed in placements
    ]
    laid = np.array([placed.layout_sides for placed in placements])
    laid = fit_pose(laid.ravel(), puzzle.sides.ravel()).apply(laid)
    assert np.abs((laid - puzzle.sides).mean(axis=(1, 2))).max() < 0.13
    assert solution.gap == pytest.approx(0.28, abs=0.02)


@pytest.mark.parametrize("style", ["ribbon", "square"])
def test_the_print_decides_between_identical_sides(style):
    findings, truth = simulate_findings(cut_puzzle(8, 10, 2, style, paint_picture(1000, 800, 2)))
    flat = (style == "square",) * 4
    solution = solve(altered(findings, lambda piece: replace(piece, straight=max(piece.straight, flat))))
    assert truth.is_perfect(solution)
    assert solution.complete


def test_blank_pieces_with_identical_tabs_stay_loose():
    findings, truth = simulate_findings(cut_puzzle(6, 7, 2, "ribbon"))
    solution = solve(findings)
    assert truth.count_joins(solution)[1] == 0
    assert len(solution.loose) > 30
    assert not solution.complete
    assert all(join.confidence < 0.999 for join in solution.doubtful)


def test_missing_pieces_leave_holes():
    findings, truth = simulate_findings(cut_puzzle(10, 12, 3), remove=12)
    solution = solve(findings)
    assert truth.is_perfect(solution)
    assert len(solution.assemblies[0].holes) == 12
    assert not solution.complete


@pytest.mark.parametrize(("seed", "remove"), [(24, 14), (47, 14), (93, 14), (11, 6), (87, 6)])
def test_the_most_tempting_skies_get_no_wrong_join(seed, remove):
    puzzle = cut_puzzle(8, 10, seed, "ribbon", with_clear_sky(paint_picture(800, 640, seed)))
    findings, truth = simulate_findings(puzzle, seed=seed, remove=remove)
    right, wrong = truth.count_joins(solve(findings))
    assert right > wrong == 0


@pytest.mark.parametrize("seed", [4, 11, 18, 28])
def test_no_look_alike_takes_the_place_of_a_missing_piece_of_sky(seed):
    picture = with_clear_sky(paint_picture(800, 640, seed))
    findings, truth = simulate_findings(cut_puzzle(8, 10, seed, "ribbon", picture), seed=seed, remove=14)
    right, wrong = truth.count_joins(solve(findings))
    ground = truth.cells[:, 0] >= 4
    assert wrong == 0
    assert right > 0.85 * replace(truth, puzzles=truth.puzzles[ground], cells=truth.cells[ground]).joins


def test_a_whole_box_is_filled_though_part_of_its_border_looks_rough():
    picture = with_clear_sky(paint_picture(800, 640, 3))
    findings, truth = simulate_findings(cut_puzzle(8, 10, 3, "ribbon", picture))
    hidden = altered(findings, lambda piece: piece if piece.id % 4 else replace(piece, straight=(False,) * 4))
    assert truth.is_perfect(solve(hidden))


@pytest.mark.parametrize("seed", range(5))
def test_a_handful_gives_right_fragments(seed):
    findings, truth = simulate_findings(cut_puzzle(10, 12, seed), seed=seed, remove=80)
    right, wrong = truth.count_joins(solve(findings))
    assert wrong == 0
    assert right >= 0.8 * truth.joins


@pytest.mark.parametrize("pitch", [24.0, 35.0])
def test_two_boxes_in_one_heap_come_out_apart(pitch):
    findings, truth = simulate_findings(cut_puzzle(7, 8, 4), cut_puzzle(5, 6, 5, pitch=pitch))
    solution = solve(findings)
    assert truth.is_perfect(solution)
    assert solution.complete
    assert sizes(solution) == [(7, 8), (5, 6)]


@pytest.mark.parametrize("missing", [0, 1])
@pytest.mark.parametrize("grid", [None, (9, 9)])
def test_a_stray_stays_loose_even_if_it_makes_up_the_count(missing, grid):
    findings, truth = simulate_findings(cut_puzzle(9, 9, 6), remove=missing)
    others, _ = simulate_findings(cut_puzzle(5, 5, 7))
    stray = replace(next(piece for piece in others.pieces if not any(piece.straight)), id=81 - missing)
    solution = solve(replace(findings, pieces=(*findings.pieces, stray)), SolveOptions(grid))
    assert [loose.piece for loose in solution.loose] == [stray]
    assert truth.is_perfect(solution)
    assert solution.complete == (not missing)


def test_bites_wrong_flags_and_photo_scales_are_survived():
    findings, truth = simulate_findings(cut_puzzle(7, 8, 8))
    rng = np.random.default_rng(0)

    def spoil(piece):
        sides, straight = piece.sides * rng.choice([0.98, 1, 1.02]), list(piece.straight)
        if piece.id % 4 == 0:
            bite = np.exp(-(((np.arange(96) - rng.integers(96)) / 5) ** 2))
            sides[0] -= 0.06 * piece.size * bite * outward_normals(sides[0])
        if piece.id % 14 == 1:
            straight[1] = not straight[1]
        return replace(piece, sides=sides, straight=tuple(straight))

    assert truth.is_perfect(solve(altered(findings, spoil)))


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_the_unit_of_length_does_not_matter(scale):
    findings, truth = simulate_findings(cut_puzzle(4, 5, 9))
    solution = solve(altered(findings, lambda piece: replace(piece, sides=piece.sides * scale)))
    assert truth.is_perfect(solution)
    assert solution.gap / scale == pytest.approx(solve(findings).gap, rel=0.01)


@pytest.mark.parametrize(("grid", "size", "complete"), [((6, 4), (6, 4), True), ((5, 7), (4, 6), False)])
def test_a_grid_turns_the_puzzle_but_a_wrong_one_does_not_garble_it(grid, size, complete):
    findings, truth = simulate_findings(cut_puzzle(4, 6, 10))
    solution = solve(findings, SolveOptions(grid))
    assert truth.is_perfect(solution)
    assert (sizes(solution), solution.complete) == ([size], complete)
    assert solution.notes == (() if complete else ("the grid 5×7 is wrong: the pieces make 4×6",))


@pytest.mark.parametrize("count", range(5))
@pytest.mark.parametrize("style", ["curved", "square"])
def test_a_few_unrelated_pieces_all_stay_loose(count, style):
    pieces = [
        simulate_findings(cut_puzzle(3, 3, seed, style), seed=seed)[0].pieces[0] for seed in range(count)
    ]
    solution = solve(Findings(tuple(replace(piece, id=k) for k, piece in enumerate(pieces)), "mm"))
    assert len(solution.loose) == count
    assert not solution.complete


def test_more_sides_than_one_block_holds_are_solved():
    findings, truth = simulate_findings(cut_puzzle(36, 40, 11))
    assert truth.is_perfect(solve(findings))


def test_progress_can_cancel():
    def cancel(phase, done, total):
        raise Cancelled(phase)

    with pytest.raises(Cancelled):
        solve(simulate_findings(cut_puzzle(3, 3))[0], progress=cancel)


@pytest.mark.parametrize(("seen", "grids"), [(22, [(6, 9)]), (30, [(6, 9)]), (40, [(3, 18)]), (15, [])])
def test_a_count_that_fills_a_frame_suggests_it_if_most_of_its_border_is_seen(seen, grids):
    assert [grid for grid in counted_grids(np.arange(4 * 54) < seen) if grid[0] < grid[1]] == grids


def test_a_face_down_piece_is_named_with_the_place_that_it_takes():
    findings, truth = simulate_findings(cut_puzzle(4, 5, 1, picture=paint_picture(500, 400)), upright=True)
    piece = findings.pieces[2]
    flipped = replace(
        piece, sides=-piece.sides[::-1, ::-1].conj(), straight=piece.straight[::-1], face_down=True
    )
    solution = solve(altered(findings, lambda each: flipped if each is piece else each))
    (loose,), (row, col) = solution.loose, truth.cells[2]
    assert solution.assemblies[0].holes == [(row, col)]
    assert loose.piece is flipped
    assert loose.reason.endswith(f"turn it over, and it goes in row {row + 1}, column {col + 1}")
    assert not solution.complete


def test_a_misplaced_corner_is_moved_to_the_junction():
    findings, truth = simulate_findings(cut_puzzle(5, 5, 2))
    piece = next(each for each in findings.pieces if not any(each.straight))
    both, sides = piece.sides[:2].ravel(), piece.sides.copy()
    sides[:2] = resample(both[:125], 96), resample(both[124:], 96)
    solution = solve(altered(findings, lambda each: replace(each, sides=sides) if each is piece else each))
    assert truth.is_perfect(solution)
    assert np.abs(solution.findings.pieces[piece.id].corners - piece.corners).max() < 0.5


def test_a_rejected_join_is_not_made():
    findings, truth = simulate_findings(cut_puzzle(4, 4, 3))
    pair = solve(findings).assemblies[0].joins[0].pieces
    solution = solve(findings, rejected=[pair[::-1]])
    assert set(pair) not in [set(join.pieces) for each in solution.assemblies for join in each.joins]
    assert truth.count_joins(solution)[0] > 12


def test_a_confirmed_join_is_made_though_it_was_in_doubt():
    picture = with_clear_sky(paint_picture(800, 640, 2))
    findings, _ = simulate_findings(cut_puzzle(8, 10, 2, "ribbon", picture), seed=2, remove=14)
    pair = solve(findings).doubtful[0].pieces
    assert pair in [
        join.pieces for each in solve(findings, confirmed=[pair]).assemblies for join in each.joins
    ]


@pytest.mark.parametrize("seed", range(3))
def test_a_handful_with_no_border_is_not_taken_for_a_whole_box(seed):
    findings, truth = simulate_findings(cut_puzzle(9, 9, seed), seed=seed)
    apart = [piece for piece in findings.pieces if (truth.cells[piece.id] % 2).all()]
    outcome = assemble(ShapedModel(apart, False), None, False, no_progress)
    assert len(apart) == 16
    assert not outcome.evidence.is_whole_box
    assert outcome.cells is None
    assert not len(outcome.sure.seams)
