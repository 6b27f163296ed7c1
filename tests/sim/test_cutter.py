from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_core.area import Area
from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Pose, fit_pose, signed_area
from jigsaw_core.mock_settings import MockSettings
from jigsaw_core.solution import Assembly, Placement, Solution
from jigsaw_sim.drawing.paint import coverage
from jigsaw_sim.mock.scatter import scatter, staging_side
from jigsaw_sim.puzzles.artwork import paint_picture
from jigsaw_sim.puzzles.cutter import GAP, PITCH, cut_puzzle
from jigsaw_sim.puzzles.findings import OUTLINE_NOISE, simulate_findings
from jigsaw_sim.puzzles.puzzle import NO_PIECE
from jigsaw_sim.puzzles.rehearsal import rehearsal_puzzle, scanned_poses

STYLES = ("curved", "ribbon", "straight", "square")


def true_solution(puzzle, findings, truth):
    placements = []
    for piece, (row, col), top in zip(findings.pieces, truth.cells.tolist(), truth.top_sides, strict=True):
        true = puzzle.sides[row * puzzle.grid[1] + col]
        pose = fit_pose(np.roll(piece.sides, -top, axis=0).ravel(), true.ravel())
        placements.append(Placement(piece, row, col, int(top), pose))
    return Solution(findings, (Assembly(*puzzle.grid, tuple(placements)),))


@given(st.integers(1, 4), st.integers(1, 4), st.integers(0, 10**6), st.sampled_from(STYLES))
def test_pieces_run_clockwise_and_tile_the_rectangle(rows, cols, seed, style):
    areas = [-signed_area(outline) for outline in cut_puzzle(rows, cols, seed, style, gap=0).outlines]
    assert min(areas) > 0.4 * PITCH**2
    assert sum(areas) == pytest.approx(rows * cols * PITCH**2, rel=1e-6)


@pytest.mark.parametrize("style", STYLES)
def test_neighbours_are_one_gap_apart(style):
    puzzle = cut_puzzle(2, 2, 5, style)
    distances = np.abs(puzzle.sides[0, 1, :, None] - puzzle.sides[1, 3]).min(axis=1)
    assert distances.min() > 0.5 * GAP
    assert np.median(distances) == pytest.approx(GAP, abs=0.08)


@pytest.mark.parametrize("style", ["curved", "straight"])
def test_no_piece_is_pinched(style):
    outlines = cut_puzzle(20, 20, 1, style).outlines[:, ::5]
    index = np.arange(outlines.shape[1])
    apart = np.abs((index[:, None] - index + len(index) // 2) % len(index) - len(index) // 2) > 7
    assert np.abs(outlines[:, :, None] - outlines[:, None])[:, apart].min() > 0.8


def test_the_seed_decides_the_cut_and_ribbon_tabs_barely_differ():
    def change(style):
        return np.abs(cut_puzzle(3, 3, 1, style).sides - cut_puzzle(3, 3, 2, style).sides).mean()

    assert np.array_equal(cut_puzzle(3, 3, 1).sides, cut_puzzle(3, 3, 1).sides)
    assert 0 < change("ribbon") < 0.2 < 1 < change("curved")


def test_a_huge_grid_is_refused():
    with pytest.raises(InputError, match="limit"):
        cut_puzzle(1000, 1000)


def test_findings_match_their_truth_within_the_stated_noise():
    puzzle = cut_puzzle(5, 6, 2)
    findings, truth = simulate_findings(puzzle, seed=3)
    solution = true_solution(puzzle, findings, truth)
    assert truth.is_perfect(solution) and truth.joins == 49
    errors = []
    for placed in solution.assemblies[0].placements:
        index = placed.row * 6 + placed.col
        errors.append(placed.layout_sides - puzzle.sides[index])
        assert list(np.roll(placed.piece.straight, -placed.top_side)) == list(
            puzzle.neighbours[index] == NO_PIECE
        )
    assert OUTLINE_NOISE < np.std(errors) < 3 * OUTLINE_NOISE


def test_truth_counts_a_turned_piece_as_wrong():
    puzzle = cut_puzzle(2, 2)
    findings, truth = simulate_findings(puzzle)
    first, *others = true_solution(puzzle, findings, truth).assemblies[0].placements
    turned = replace(first, top_side=(first.top_side + 1) % 4)
    assert truth.count_joins(Solution(findings, (Assembly(2, 2, (turned, *others)),))) == (2, 2)


def test_a_rehearsal_closes_seams_that_the_layout_left_open_and_keeps_the_print():
    puzzle = cut_puzzle(3, 4, 1, picture=paint_picture(400, 300))
    findings, truth = simulate_findings(puzzle, noise=0)
    solution = true_solution(puzzle, replace(findings, on_table=True), truth)
    first, *others = solution.assemblies[0].placements
    assembly = Assembly(3, 4, (replace(first, pose=first.pose.then(Pose(0.3 + 0.2j))), *others))
    solution = replace(solution, assemblies=(assembly,))
    rehearsed = rehearsal_puzzle(solution, MockSettings(table="ideal"))
    poses = scanned_poses(solution, rehearsed, Area((0, 500), (0, 500)))

    true = puzzle.sides[rehearsed.cells @ [4, 1]].ravel()
    assert np.abs(fit_pose(rehearsed.sides.ravel(), true).apply(rehearsed.sides.ravel()) - true).max() < 0.06
    moved = [
        pose.apply(sides).mean() - placed.piece.sides.mean()
        for pose, sides, placed in zip(poses, rehearsed.sides, assembly.placements, strict=True)
    ]
    assert np.std(moved) < 1e-6
    assert rehearsed.picture.image.mean(axis=(0, 1)) == pytest.approx(
        puzzle.picture.image.mean(axis=(0, 1)), abs=8
    )


@pytest.mark.parametrize("grid", [(1, 1), (2, 3), (6, 6)])
def test_scattered_pieces_lie_apart_inside_the_area(grid):
    puzzle = cut_puzzle(*grid)
    area = Area((10, 10 + staging_side(puzzle)), (20, 20 + staging_side(puzzle)))
    poses = scatter(puzzle, area, np.random.default_rng(0))
    outlines = np.array(
        [pose.apply(outline[::4]) for pose, outline in zip(poses, puzzle.outlines, strict=True)]
    )
    bounds = Area.around(outlines)
    assert area.contains(bounds.low) and area.contains(bounds.high)
    assert all(np.abs(outlines[:n, :, None] - outlines[n]).min() > 1.5 for n in range(1, len(puzzle)))


def test_too_small_a_staging_area_is_named():
    with pytest.raises(InputError, match="do not fit"):
        scatter(cut_puzzle(6, 6), Area((0, 100), (0, 100)), np.random.default_rng(0))


@given(st.floats(12, 18), st.floats(12, 18), st.floats(5, 10), st.floats(0, 7))
def test_drawn_edges_are_unbiased(x, y, radius, angle):
    polygon = complex(x, y) + radius * np.exp(1j * (angle + np.arange(7) * 2 * np.pi / 7))
    share = coverage(polygon, 30, 30)
    row, col = np.indices(share.shape)
    assert share.sum() == pytest.approx(signed_area(polygon), rel=0.01)
    assert abs((share * (col + 1j * row)).sum() / share.sum() - complex(x, y)) < 0.05


@given(st.integers(1, 5), st.integers(1, 5), st.integers(0, 10**6))
def test_a_free_form_cut_tiles_its_sheet_and_knows_its_neighbours(rows, cols, seed):
    puzzle = cut_puzzle(rows, cols, seed, "free", gap=0)
    areas = [-signed_area(outline) for outline in puzzle.outlines]
    assert min(areas) > 0.25 * PITCH**2
    assert sum(areas) == pytest.approx(rows * cols * PITCH**2, rel=1e-3)
    assert not puzzle.has_grid
    for piece, others in enumerate(puzzle.neighbours):
        for other in others[others != NO_PIECE]:
            assert piece in puzzle.neighbours[other]
            assert np.abs(puzzle.outlines[piece, :, None] - puzzle.outlines[other]).min() < 0.3
