import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jigsaw_core.errors import InputError
from jigsaw_core.solution import SolveOptions
from jigsaw_solver.baseline import mgc_costs, ssd_costs
from jigsaw_solver.grid.assembly import BEST_GUESS
from jigsaw_solver.grid.filling import seams_in
from jigsaw_solver.matching import shortlist
from jigsaw_solver.matching.tile_edges import read_edges
from jigsaw_solver.matching.tile_model import TileModel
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
    assert solution.complete == scores.perfect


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


@pytest.mark.parametrize("grid", [(6, 6), None])
def test_noise_is_no_more_than_a_best_guess(grid):
    noise = np.random.default_rng(0).integers(256, size=(168, 168, 3), dtype=np.uint8)
    solution = solve(as_findings(cut(noise)), SolveOptions(grid))
    assert not solution.complete
    assert all(join.confidence < 0.99 for each in solution.assemblies for join in each.joins)
    assert not grid or (len(solution.assemblies[0].placements), solution.notes) == (36, (BEST_GUESS,))


@pytest.mark.parametrize("flipped", [[40], range(0, 108, 2)])
def test_mirrored_tiles_do_not_pass_as_sure(flipped):
    tiles = [tile[:, ::-1] if at in flipped else tile for at, tile in enumerate(cut(picture_of(9, 12)))]
    assert not solve(as_findings(scrambled(tiles)), SolveOptions((9, 12))).complete


@pytest.mark.parametrize(("suffix", "black"), [(".png", 0), (".jpg", 0), (".png", 1)])
def test_a_scrambled_picture_shows_its_tile_size(tmp_path, suffix, black):
    picture = picture_of(6, 8, 42, 42)
    tiles = np.array(scrambled(cut(picture, 42, 42)))
    if black:
        tiles[:, [0, -1]] = tiles[:, :, [0, -1]] = 0
    whole = tiles.reshape(6, 8, 42, 42, 3).swapaxes(1, 2).reshape(picture.shape)
    unscrambled, path = write_files([picture, whole], tmp_path, suffix)
    findings = find_tiles([path])
    assert compare(solve(findings), truth_from_picture(picture, findings)).neighbour > 0.9
    assert find_tiles([unscrambled]) is None


def test_the_baseline_costs_follow_the_papers_formulas():
    left, right = np.random.default_rng(0).integers(256, size=(2, 9, 9, 3), dtype=np.uint8)
    edges, a, b = read_edges([left, right], False), left.astype(float), right.astype(float)

    def one_way(outer, inner, beyond):
        gradients = outer - inner
        residuals = beyond - outer - gradients.mean(axis=0)
        return np.einsum("pi,ij,pj", residuals, np.linalg.inv(np.cov(gradients.T)), residuals)

    expected = one_way(a[:, -1], a[:, -2], b[:, 0]) + one_way(b[:, 0], b[:, 1], a[:, -1])
    assert np.isclose(mgc_costs(edges)[1, 7], expected, rtol=1e-3)
    assert np.isclose(ssd_costs(edges)[1, 7], ((a[:, -1] - b[:, 0]) ** 2).sum())


def test_the_search_among_many_sides_finds_the_true_seams(monkeypatch):
    monkeypatch.setattr(shortlist, "_BUCKET_SIZE", 12)
    listed = TileModel(read_edges(cut(picture_of(10, 12)), False), False).shortlist(np.arange(480), 7)
    true = seams_in(4 * np.arange(120).reshape(10, 12))[0]
    assert np.isin(true @ [480, 1], np.sort(listed) @ [480, 1]).mean() > 0.95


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
    if grid and not any("is wrong" in note for note in solution.notes):
        assert len({(each.row, each.col) for each in placed}) == min(count, grid[0] * grid[1])
        assert all(each.row < grid[0] and each.col < grid[1] for each in placed)


def test_a_real_photograph_is_perfect(real_data):
    picture = cv2.imread(str(real_data / "mit-432" / "6.png"))
    assert solved(picture, scrambled(cut(picture)))[1].perfect


def test_no_tile_of_an_eroded_smooth_area_is_sure_and_wrong():
    picture = picture_of(8, 10)
    picture[:112] = np.linspace(90, 200, 112)[:, None, None] + np.random.default_rng(0).normal(
        0, 2, (112, 280, 3)
    )
    solution = solve(as_findings([tile[1:-1, 1:-1] for tile in cut(picture)]), SolveOptions((8, 10)))
    sure = [join for join in solution.assemblies[0].joins if join.confidence >= 0.99]
    assert sure
    assert {(join.pieces[1] - join.pieces[0], join.sides) for join in sure} <= {(1, (1, 3)), (10, (2, 0))}
    assert not solution.complete
