import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_core.errors import InputError
from jigsaw_sim.puzzles.artwork import paint_picture
from jigsaw_solver.difficulty.estimate import estimate_difficulty
from jigsaw_solver.difficulty.nucleation import Puzzler
from jigsaw_solver.difficulty.perception import (
    Parameters,
    edge_sections,
    entropy,
    name_colours,
    perceive,
    resemblance,
)

BLANK = np.full((120, 120, 3), 255, np.uint8)
MODELS = st.builds(Parameters, st.integers(1, 6), st.floats(0, 1), st.floats(0, 0.99))


def test_detail_lowers_the_exponent_of_a_blank_picture():
    blank, detailed = estimate_difficulty(BLANK), estimate_difficulty(paint_picture(400, 300))
    assert blank.exponent == pytest.approx(1.85, abs=0.05)
    assert blank.class_shares == (0, 0, 1)
    assert detailed.exponent < blank.exponent - 0.05
    assert detailed.attempts < blank.attempts / 2
    assert 0 < detailed.exponent_spread < 0.02


def test_people_start_on_the_detail_and_leave_the_blank_part():
    picture = paint_picture(400, 300)
    picture[:, 200:] = 255
    result = estimate_difficulty(picture, (6, 8))
    assert result.stages[0, :, :4].mean() > 4 * result.stages[0, :, 4:].mean()
    assert result.stages[-1, :, 4:].mean() > 4 * result.stages[-1, :, :4].mean()
    assert np.allclose(result.stages.sum(axis=0), 1)


def test_several_nuclei_reach_separate_objects_before_the_blank_between_them():
    picture = np.full((300, 600, 3), 255, np.uint8)
    picture[:, :150], picture[:, -150:] = paint_picture(150, 300), paint_picture(150, 300, 1)[..., ::-1]
    one, several = (estimate_difficulty(picture, (4, 8), nuclei).order[:, 2:6].mean() for nuclei in (1, 3))
    assert several > one + 0.05


def test_a_stricter_threshold_saves_attempts_and_the_exponent_is_the_curves_slope():
    lax, strict = (
        estimate_difficulty(paint_picture(400, 300), model=Parameters(threshold=each)) for each in (0.2, 0.8)
    )
    assert strict.curve[100] == strict.attempts < lax.attempts / 1.5
    assert np.polyfit(*np.log(list(lax.curve.items())).T, 1)[0] == pytest.approx(lax.exponent)


@pytest.mark.parametrize(
    "wrong",
    [{"sections": 0}, {"threshold": np.nan}, {"alpha": 1}, {"chances": (96, 4, 0)}, {"chances": (9, 4, 2)}],
)
def test_impossible_parameters_are_refused(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        Parameters(**wrong)


def test_resemblance_and_entropy_of_known_edges():
    picture = np.zeros((12, 24, 3), np.uint8)
    picture[::2, 12:] = (0, 0, 250)
    counts = edge_sections(name_colours(picture), 1, 2, 6)
    assert entropy(counts) == pytest.approx([0] * 4 + [6 * np.log(2)] * 4)
    assert resemblance(counts[1:2], counts[[3, 7]])[0] == pytest.approx([1, 0.5**0.5])


@given(st.integers(1, 5), st.integers(2, 5), st.integers(1, 4), st.integers(0, 1000), MODELS)
def test_everyone_finishes_even_where_no_neighbours_look_alike(rows, cols, nuclei, seed, model):
    colours = np.random.default_rng(seed).integers(16, size=(6 * rows, 6 * cols), dtype=np.uint8)
    trial = Puzzler(
        perceive(colours, rows, cols, model), model.chances, nuclei, random.Random(seed)
    ).assemble()
    assert sorted(trial.order) == list(range(rows * cols))
    assert rows * cols - 1 <= trial.attempts <= 4 * (rows * cols) ** 2


@pytest.mark.parametrize(
    ("grid", "message"), [((1, 1), "2 to"), ((100, 100), "2 to"), ((30, 30), "at least 180")]
)
def test_impossible_grids_are_refused(grid, message):
    with pytest.raises(InputError, match=message):
        estimate_difficulty(BLANK, grid)
