import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_solver.search.cuts import cut_margins, less_rivals
from jigsaw_solver.search.posterior import against_rivals, probability

SQUARE = np.array([(0, 1), (1, 2), (2, 3), (3, 0)])


@given(st.lists(st.floats(3, 20), min_size=1, max_size=8))
def test_each_link_of_a_chain_holds_by_its_own_evidence(values):
    pairs = np.arange(len(values))[:, None] + [0, 1]
    assert cut_margins(pairs, np.array(values), 3.0) == pytest.approx(np.array(values) - 3)


def test_a_loop_holds_better_than_its_seams():
    assert cut_margins(SQUARE, np.full(4, 6.0), 3.0).tolist() == [9] * 4


def test_a_loop_of_seams_that_are_each_unlikely_is_undone_as_a_whole():
    assert cut_margins(SQUARE, np.full(4, 6.0), 7.0).tolist() == [3] * 4


def test_firm_groups_are_no_surer_of_each_other_than_the_seam_between():
    margins = cut_margins(np.vstack([SQUARE, SQUARE + 4, [(0, 4)]]), np.array([12.0] * 8 + [4]), 3.0)
    assert margins[-1] == 1
    assert margins[:-1].min() > 15


def test_a_rival_counts_only_as_far_as_it_can_get_free():
    margins = np.array([8.0, 20.0])
    assert less_rivals(margins, np.array([[0, -1]]), np.array([5.0])).tolist() == [3, 20]
    assert less_rivals(margins, np.array([[0, 1]]), np.array([5.0])).tolist() == [8, 20]


@given(st.lists(st.floats(-20, 20), min_size=1, max_size=6))
def test_the_chances_of_rivals_for_one_side_sum_to_at_most_one(weights):
    claims = np.column_stack([np.zeros(len(weights), int), np.arange(len(weights)) + 1])
    assert probability(against_rivals(claims, np.array(weights))).sum() <= 1 + 1e-6
