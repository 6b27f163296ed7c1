import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_solver.grid.assembly import extent, turn_group
from jigsaw_solver.grid.board import Board, seams_of
from jigsaw_solver.grid.forest import Forest
from jigsaw_solver.grid.loops import find_loops
from jigsaw_solver.shaped.merges import find_merges

COUNT = 12
sides = st.integers(0, 4 * COUNT - 1)
random_joins = st.lists(st.tuples(sides, sides), max_size=14)


def grid_seams(rows, cols):
    pieces = np.arange(rows * cols).reshape(rows, cols)
    across = [(4 * piece + 1, 4 * piece + 7) for piece in pieces[:, :-1].flat]
    down = [(4 * piece + 2, 4 * (piece + cols)) for piece in pieces[:-1].flat]
    return np.array(across + down)


def joined(seams):
    forest = Forest(COUNT)
    for first, second in seams:
        forest.join(int(first), int(second))
    return forest


def seam_set(seams):
    return {frozenset(map(int, seam)) for seam in seams}


def made_seams(forest):
    return seam_set(seam for group in forest.groups() for seam in forest.seams(group))


@given(st.permutations(grid_seams(3, 4).tolist()), st.integers(0, 3))
def test_true_seams_give_the_grid_in_any_order_and_turn(seams, turns):
    forest = joined(seams)
    (group,) = forest.groups()
    turn_group(forest, group, turns)
    origin, *size = extent(group)
    assert (origin, sorted(size)) == (0, [3, 4])
    assert made_seams(forest) == seam_set(seams)


@given(random_joins)
def test_no_join_loses_a_piece_or_shares_a_cell(seams):
    forest = joined(seams)
    assert sorted(piece for group in forest.groups() for piece in group.values()) == list(range(COUNT))
    assert seam_set(seams_of(Board(forest).partner)) == made_seams(forest)


@given(random_joins, sides, sides)
def test_contacts_and_merges_foretell_what_a_join_makes(seams, first, second):
    forest = joined(seams)
    board, before, contacts = Board(forest), made_seams(forest), forest.contacts(first, second)
    after = forest.copy()
    assert after.join(first, second) == (contacts is not None)
    assert made_seams(after) - before == seam_set(contacts or ())
    assert made_seams(forest) == before
    if board.is_open[[first, second]].all():
        merges = find_merges(board, np.array([[first, second]]), np.zeros(4 * COUNT, bool), None)
        assert seam_set(merges.seams) == seam_set(contacts or ())


def test_each_inner_junction_is_one_loop_until_a_seam_is_lost():
    seams = grid_seams(3, 4)
    assert len(find_loops(seams)) == 6
    assert len(find_loops(seams[1:])) == 5


def test_a_merge_past_a_straight_side_or_the_grid_trespasses():
    board, seam = Board(joined([(1, 7), (5, 11)])), np.array([[0, 14]])
    straight = np.zeros(4 * COUNT, bool)
    assert find_merges(board, seam, straight, (3, 2)).trespass == 0
    assert find_merges(board, seam, straight, (1, 9)).trespass > 0
    straight[[4, 8]] = True
    assert find_merges(board, seam, straight, None).trespass > 0
