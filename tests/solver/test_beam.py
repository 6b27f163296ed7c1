from itertools import permutations, product

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from jigsaw_solver.grid.beam import EMPTY, HOLE, Pool, fill_cells
from jigsaw_solver.grid.filling import seams_in
from jigsaw_solver.sides import side_after


def total(pool, cells):
    outer = cells[0], cells[:, -1], cells[-1], cells[:, 0]
    border = sum(pool.border[side_after(edge, way)].sum() for way, edge in enumerate(outer))
    return pool.seams[*seams_in(cells)[0].T].sum() + border


@settings(max_examples=5)
@given(st.integers(0, 999))
def test_a_wide_beam_finds_the_best_of_all_fillings(seed):
    rng = np.random.default_rng(seed)
    seams = rng.normal(size=(20, 20))
    pool = Pool(seams + seams.T, rng.normal(size=20), np.arange(16), holes=0)
    every = (
        np.array([[4 * a + i, 17], [4 * b + j, 4 * c + k]])
        for a, b, c in permutations(range(4), 3)
        for i, j, k in product(range(4), repeat=3)
    )
    best = max(every, key=lambda cells: total(pool, cells))
    found = fill_cells(pool, np.array([[EMPTY, 17], [EMPTY, EMPTY]]), [(0, 0), (1, 0), (1, 1)], 2000)
    assert found[0].tolist() == [best[0, 0], *best[1]]


def test_the_cell_that_no_piece_suits_becomes_the_hole():
    pool = Pool(np.zeros((4, 4)), np.array([0, -9.0, 0, 0]), np.array([0]), holes=1)
    assert fill_cells(pool, np.full((1, 2), EMPTY), [(0, 1), (0, 0)], 10)[0].tolist() == [HOLE, 0]
