import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from jigsaw_core.progress import no_progress
from jigsaw_solver.grid.evolution import evolve
from jigsaw_solver.grid.filling import cell_scores, turned_like
from jigsaw_solver.grid.frames import ways_round
from jigsaw_solver.matching.evidence import Evidence
from jigsaw_solver.matching.tile_edges import read_edges
from jigsaw_solver.matching.tile_model import TileModel
from support.tiles import cut, picture_of


def evolved(tiles, start, upright):
    evidence = Evidence(TileModel(read_edges(tiles, upright), upright), True)
    frames = ways_round(start.shape, upright)
    return evidence, evolve(evidence, start, frames, np.random.default_rng(0), no_progress)


def test_strips_that_slid_are_put_back():
    truth = 4 * np.arange(48).reshape(6, 8)
    slid = np.vstack([np.roll(truth[:2], 3, axis=1), truth[4:], truth[2:4]])
    _, fillings = evolved(cut(picture_of(6, 8)), slid, upright=False)
    assert (turned_like(fillings[0], truth) == truth).all()


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(2, 14), st.integers(1, 3), st.integers(2, 4), st.booleans())
def test_every_filling_uses_each_tile_once_and_the_best_is_no_worse(count, rows, cols, upright):
    start = np.arange(rows * cols)
    start = np.where(start < count, 4 * start, -1)[::-1].reshape(rows, cols)
    evidence, fillings = evolved(cut(picture_of(4, 4))[:count], start, upright)
    for cells in fillings:
        tops = cells[cells >= 0]
        assert len(set(tops // 4)) == len(tops) == min(count, rows * cols)
        assert not (upright and (tops % 4).any())
    assert cell_scores(evidence, fillings[0]).sum() >= cell_scores(evidence, start).sum()
