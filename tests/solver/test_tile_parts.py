import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_solver.grid.mosaic import cells_of, mosaic_seams, moved
from jigsaw_solver.tiles import matches as matches_module
from jigsaw_solver.tiles import shortlist
from jigsaw_solver.tiles.baseline import mgc_costs, ssd_costs
from jigsaw_solver.tiles.edges import read_edges
from jigsaw_solver.tiles.frame import Frame
from jigsaw_solver.tiles.matches import Matches
from jigsaw_solver.tiles.moves import Attempt
from jigsaw_solver.tiles.refinement import refine
from support.tiles import cut, picture_of

GRID = (10, 12)
TRUE = {cell: 4 * tile for tile, cell in enumerate(cells_of(GRID))}


def matches():
    return Matches(read_edges(cut(picture_of(*GRID)), upright=False))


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


def test_the_search_for_large_puzzles_finds_the_true_seams(monkeypatch):
    seams, stored = mosaic_seams(TRUE)[1], matches()
    monkeypatch.setattr(matches_module, "_MAX_STORED_SIDES", 0)
    monkeypatch.setattr(shortlist, "_BUCKET_SIZE", 12)
    searched = matches()
    listed = set(map(tuple, searched.candidates.seams.tolist()))
    assert np.mean([tuple(seam) in listed for seam in np.sort(seams).tolist()]) > 0.95
    assert np.median(np.abs(searched.scores(seams) - stored.scores(seams))) < 0.1


def test_refinement_mends_swapped_and_turned_tiles():
    spoilt = TRUE | {3 - 2j: TRUE[9 - 7j] + 1, 9 - 7j: TRUE[3 - 2j], 5 - 5j: TRUE[5 - 5j] + 2}
    mended = refine(matches(), spoilt, Frame((GRID,)), np.random.default_rng(0), lambda *_: None)
    assert sorted(map(sorted, mosaic_seams(mended)[1].tolist())) == sorted(
        map(sorted, mosaic_seams(TRUE)[1].tolist())
    )


def test_reframing_undoes_a_picture_that_is_wrapped_round():
    wrapped = {complex(cell.real, -((3 - cell.imag) % GRID[0])): top for cell, top in TRUE.items()}
    attempt = Attempt(matches(), wrapped, Frame((GRID,)), np.random.default_rng(0))
    assert moved(TRUE, 0, -3j) in [attempt.reframe() for _ in range(6)]


@given(
    st.sets(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1), st.integers(1, 5), st.integers(1, 5)
)
def test_trimming_keeps_as_many_tiles_as_any_position_of_the_frame(spots, rows, cols):
    mosaic = {complex(*spot): 0 for spot in spots}
    frames = (cells_of((rows, cols), complex(x, y)) for x in range(-4, 7) for y in range(11))
    assert len(Frame(((rows, cols),)).trim(mosaic)) == max(len(mosaic.keys() & frame) for frame in frames)
