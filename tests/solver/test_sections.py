"""Places beside a built section, whose outline comes at the wrong scale and tilt."""

from dataclasses import replace

import numpy as np
import pytest

from jigsaw_core.geometry import apply_homography
from jigsaw_core.pieces import Reject
from jigsaw_sim.puzzles.cutter import PITCH, cut_puzzle
from jigsaw_sim.puzzles.findings import simulate_findings
from jigsaw_solver.solve import solve


def in_photo(points):
    return apply_homography(np.array([[4, 0.3, 50], [0, -4, 50], [2e-4, 1e-4, 1]]), points)


def section_of(puzzle, rows, holes=(), seed=0, photo="built.jpg"):
    """The first rows, as vision hands them over: up to 4% off in scale, and a little stretched."""
    sides = puzzle.sides.reshape(*puzzle.grid, 4, -1)[:rows]
    rim = np.concatenate([sides[0, :, 0], sides[:, -1, 1], sides[-1, ::-1, 2], sides[::-1, 0, 3]]).ravel()
    rng = np.random.default_rng(seed)
    scale, stretch = 1 + rng.choice([-0.04, 0.04]), 0.01 * np.exp(2j * np.pi * rng.random())
    rim_seen, *holes = (scale * loop + stretch * loop.conj() for loop in (rim, *puzzle.outlines[list(holes)]))
    return Reject(photo, in_photo(rim), rim_seen, "it is built", "section", tuple(holes))


def errors(puzzle, chosen, *sections):
    """Return how far each chosen piece's place is from the truth, in pieces, or NaN if it has none."""
    findings, truth = simulate_findings(puzzle)
    numbers = truth.cells @ [puzzle.grid[1], 1]
    kept = np.flatnonzero(np.isin(numbers, chosen))
    loose = tuple(replace(findings.pieces[old], id=new) for new, old in enumerate(kept))
    solution = solve(replace(findings, pieces=loose, rejects=sections))
    assert not solution.complete
    found = [solution.goes_at[at].centre if at in solution.goes_at else np.nan for at in range(len(kept))]
    return np.abs(found - in_photo(puzzle.outlines[numbers[kept]].mean(axis=1))) / (4 * PITCH)


@pytest.mark.parametrize("seed", range(2))
def test_an_assembly_follows_the_pieces_that_join_the_section(seed):
    puzzle = cut_puzzle(11, 12, seed)
    assert errors(puzzle, range(84, 132), section_of(puzzle, 7, seed=seed)).max() < 0.1


@pytest.mark.parametrize("seed", range(2))
def test_each_hole_of_a_white_puzzle_gets_its_piece(seed):
    puzzle, holes = cut_puzzle(8, 10, seed), [12, 17, 34, 51, 58, 65]
    assert errors(puzzle, holes, section_of(puzzle, 8, holes, seed)).max() < 0.05


def test_a_single_piece_finds_its_hole():
    puzzle = cut_puzzle(5, 6, 3)
    assert errors(puzzle, [8], section_of(puzzle, 5, [8, 21])).max() < 0.05


@pytest.mark.parametrize(("seed", "count"), [(1, 3), (3, 48)])
def test_pieces_that_do_not_adjoin_the_section_get_no_place(seed, count):
    puzzle, rng = cut_puzzle(9, 12, seed), np.random.default_rng(seed)
    chosen = rng.choice(range(60, 108), count, replace=False)
    assert np.isnan(errors(puzzle, chosen, section_of(puzzle, 4, [14, 17, 32], seed))).all()


def test_places_far_from_a_short_rim_are_not_guessed():
    puzzle = cut_puzzle(16, 4, 1)
    found = errors(puzzle, range(8, 64), section_of(puzzle, 2))
    assert 4 <= np.isfinite(found).sum() <= 20
    assert np.nanmax(found) < 0.15


def test_two_photos_of_one_section_are_no_rivals():
    puzzle = cut_puzzle(4, 5, 4)
    sections = (section_of(puzzle, 2, seed=seed, photo=f"{seed}.jpg") for seed in range(2))
    assert errors(puzzle, range(10, 20), *sections).max() < 0.1


def test_a_section_with_no_seam_places_nothing():
    disc = 60 * np.exp(2j * np.pi * np.arange(200) / 200)
    section = Reject("plate.jpg", in_photo(disc), disc, "it is built", "section")
    assert np.isnan(errors(cut_puzzle(4, 5, 4), [6, 13], section)).all()


def test_a_guessed_scale_may_be_a_quarter_off():
    puzzle = cut_puzzle(4, 5, 4)
    section = section_of(puzzle, 2)
    assert errors(puzzle, range(10, 20), replace(section, outline=0.8 * section.outline)).max() < 0.1
