import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_solver.grid.board import Board
from jigsaw_solver.grid.loops import Beliefs
from jigsaw_solver.grid.merges import try_merges

COUNT = 12
sides = st.integers(0, 4 * COUNT - 1)
random_joins = st.lists(st.tuples(sides, sides), max_size=14)


def grid_seams(rows, cols):
    pieces = np.arange(rows * cols).reshape(rows, cols)
    across = [(4 * piece + 1, 4 * piece + 7) for piece in pieces[:, :-1].flat]
    down = [(4 * piece + 2, 4 * (piece + cols)) for piece in pieces[:-1].flat]
    return np.array(across + down)


def joined(seams):
    return Board.loose(COUNT).joined(np.array(seams, np.intp).reshape(-1, 2)) or Board.loose(COUNT)


def seam_set(seams):
    return {frozenset(map(int, seam)) for seam in seams}


@given(st.permutations(grid_seams(3, 4).tolist()))
def test_true_seams_give_the_grid_in_any_order(seams):
    board = joined(seams)
    assert np.sort(board.extents).tolist() == [[3, 4]]
    assert seam_set(board.seams) == seam_set(seams)


@given(random_joins)
def test_no_two_pieces_share_a_cell(seams):
    board = joined(seams)
    assert len(set(zip(board.group, board.cell, strict=True))) == COUNT


@given(random_joins, sides, sides)
def test_a_trial_foretells_the_seams_that_a_join_makes(seams, first, second):
    board, seam = joined(seams), np.array([[first, second]])
    if board.is_open[seam].all():
        after = board.joined(seam) or board
        trial = try_merges(board, seam, np.zeros(4 * COUNT, bool), ())
        assert seam_set(trial.seams) == seam_set(after.seams) - seam_set(board.seams)


def test_seams_that_close_loops_are_believed_before_a_stronger_one_that_closes_none():
    seams = np.vstack([grid_seams(3, 4), [[1, 43]]])
    chances = Beliefs(Board.loose(12), seams, np.append(np.zeros(len(seams) - 1), 1)).chances
    assert chances[-1] < 0.5 < chances[:-1].min()


def test_a_merge_may_not_outgrow_the_frame_and_pays_for_passing_the_border():
    board, seam, straight = joined([(1, 7), (5, 11)]), np.array([[0, 14]]), np.zeros(4 * COUNT, bool)
    assert try_merges(board, seam, straight, [(2, 3)]).overruns.tolist() == [0]
    assert not len(try_merges(board, seam, straight, [(1, 9)]).seams)
    straight[[4, 8]] = True
    assert try_merges(board, seam, straight, ()).overruns > 0
