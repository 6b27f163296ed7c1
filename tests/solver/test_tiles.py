import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jigsaw_core.errors import InputError
from jigsaw_core.solution import SolveOptions
from jigsaw_solver.metrics.scores import compare
from jigsaw_solver.metrics.truth import truth_from_picture
from jigsaw_solver.solve import solve
from jigsaw_vision.tiles.reading import find_tiles
from support.tiles import as_findings, cut, picture_of, scrambled, write_files


def solved(picture, tiles, **options):
    solution = solve(as_findings(tiles), SolveOptions(**options))
    return solution, compare(solution, truth_from_picture(picture, solution.findings))


@pytest.mark.parametrize("baseline", [False, True])
@pytest.mark.parametrize("grid", [(9, 12), None])
@pytest.mark.parametrize("upright", [False, True])
def test_a_picture_is_restored(upright, grid, baseline):
    picture = picture_of(9, 12, 40, 40)
    tiles = scrambled(cut(picture, 40, 40), (0,) if upright else range(4))
    solution, scores = solved(picture, tiles, grid=grid, upright=upright, baseline=baseline)
    assert scores.neighbour > 0.8 if baseline else scores.perfect
    assert solution.complete


@pytest.mark.parametrize("grid", [(2, 5), (5, 2), (11, 10)])
@pytest.mark.parametrize("upright", [False, True])
def test_unturned_tiles_come_out_unturned(grid, upright):
    picture = picture_of(*grid)
    solution, scores = solved(picture, scrambled(cut(picture), (0,)), grid=grid, upright=upright)
    (assembly,) = solution.assemblies
    assert scores.perfect
    assert (assembly.rows, assembly.cols) == grid
    assert {placed.top_side for placed in assembly.placements} == {0}


@pytest.mark.parametrize("grid", [(10, 11), None])
def test_oblong_tiles_turned_any_way_are_laid_out_corner_to_corner(tmp_path, grid):
    picture = picture_of(10, 11, 40, 24)
    findings = find_tiles(write_files(scrambled(cut(picture, 40, 24)), tmp_path))
    solution = solve(findings, SolveOptions(grid))
    assert compare(solution, truth_from_picture(picture, findings)).perfect
    (assembly,) = solution.assemblies
    corners = np.reshape([each.layout_sides[:, 0] for each in assembly.placements], (assembly.rows, -1, 4))
    assert np.allclose(corners[:, :-1, 1], corners[:, 1:, 0])
    assert np.allclose(corners[:-1, :, 3], corners[1:, :, 0])
    with pytest.raises(InputError, match="leave out --upright"):
        solve(findings, SolveOptions(grid, upright=True))


@pytest.mark.parametrize("grid", [(10, 12), None])
def test_blank_tiles_are_all_placed(grid):
    picture = picture_of(10, 12)
    picture[:98] = 255
    solution, scores = solved(picture, scrambled(cut(picture)), grid=grid)
    assert solution.complete
    assert scores.perfect


def test_without_a_grid_missing_tiles_leave_holes():
    picture = picture_of(10, 12)
    solution, scores = solved(picture, scrambled(cut(picture))[7:])
    assert len(solution.assemblies[0].holes) == 7
    assert scores.wrong_joins == 0
    assert not solution.complete


def test_a_grid_with_too_few_tiles_is_partial():
    picture = picture_of(10, 12)
    solution, scores = solved(picture, scrambled(cut(picture))[5:], grid=(10, 12))
    assert (scores.direct, scores.wrong_joins, solution.complete) == (115 / 120, 0, False)


def test_noise_is_left_loose_unless_a_grid_is_given():
    noise = np.random.default_rng(0).integers(256, size=(168, 168, 3), dtype=np.uint8)
    findings = as_findings(cut(noise))
    assert len(solve(findings).loose) > 30
    assert solve(findings, SolveOptions((6, 6))).complete


def test_two_pictures_are_not_joined_to_each_other():
    first, second = picture_of(8, 10), picture_of(8, 10, seed=5)[..., ::-1]
    solution = solve(as_findings(cut(first) + cut(second)))
    sources = [[placed.piece.id // 80 for placed in assembly.placements] for assembly in solution.assemblies]
    assert sorted(map(set, sources), key=min) == [{0}, {1}]
    assert min(map(len, sources)) > 75


@settings(max_examples=30)
@given(
    st.integers(1, 14),
    st.sampled_from([None, (1, 1), (1, 4), (3, 2), (4, 4)]),
    st.booleans(),
    st.booleans(),
    st.booleans(),
)
def test_every_tile_is_placed_once_or_loose(count, grid, upright, baseline, blank):
    tiles = cut(picture_of(3, 5, 12, 12) * (not blank), 12, 12)[:count]
    solution = solve(as_findings(tiles), SolveOptions(grid, upright, baseline))
    placed = [each for assembly in solution.assemblies for each in assembly.placements]
    assert sorted(each.piece.id for each in [*placed, *solution.loose]) == list(range(count))
    if grid:
        assert len({(each.row, each.col) for each in placed}) == min(count, grid[0] * grid[1])
        assert all(each.row < grid[0] and each.col < grid[1] for each in placed)


def test_a_real_photograph_is_perfect(real_data):
    picture = cv2.imread(str(real_data / "mit-432" / "6.png"))
    assert solved(picture, scrambled(cut(picture)))[1].perfect
