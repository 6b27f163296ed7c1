from itertools import permutations, product

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from jigsaw_solver.grid.beam import EMPTY, Tray, fill_cells, rate_fillings


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_a_wide_beam_finds_the_best_of_all_fillings(seed):
    rng = np.random.default_rng(seed)
    seams = rng.normal(size=(24, 24))
    tray = Tray(seams + seams.T, rng.normal(size=24), free_count=4, hole_score=-1000)
    cells = np.array([[EMPTY, 17], [EMPTY, EMPTY]])
    every = np.array(
        [
            [[4 * a + i, 17], [4 * b + j, 4 * c + k]]
            for a, b, c in permutations(range(4), 3)
            for i, j, k in product(range(4), repeat=3)
        ]
    )
    best = every[rate_fillings(tray, every, cells == EMPTY).sum(axis=1).argmax()]
    assert fill_cells(tray, cells, width=2000)[0].tolist() == best.tolist()


def test_cells_that_no_piece_suits_become_holes():
    tray = Tray(np.zeros((8, 8)), np.array([-9.0] * 4 + [0.0] * 4), free_count=1, hole_score=-2)
    assert fill_cells(tray, np.full((1, 2), EMPTY), width=10)[0].tolist() == [[tray.hole, tray.hole]]
