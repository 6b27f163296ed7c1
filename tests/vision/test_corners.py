from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_core.geometry import as_points, resample
from jigsaw_sim.puzzles.cutter import cut_puzzle
from jigsaw_sim.puzzles.findings import simulate_findings
from jigsaw_vision.merging.mending import with_mended_corners
from jigsaw_vision.outlines.corners import find_corners, split_at
from jigsaw_vision.outlines.curves import respace, smooth, tidy
from jigsaw_vision.outlines.sides import find_grip, trace_sides
from support.scenes import distances

PUZZLES = {style: cut_puzzle(4, 4, 1, style) for style in ("curved", "ribbon", "straight")}
PIXELS_PER_MM = 6
CIRCLE = np.exp(2j * np.pi * np.arange(512) / 512)


def seen(style="curved", piece=5):
    return PUZZLES[style].sides[piece].conj() * PIXELS_PER_MM


def worst_miss(found, true):
    return np.abs(found[:, None] - true).min(axis=0).max()


@given(
    st.sampled_from(sorted(PUZZLES)),
    st.integers(0, 15),
    st.floats(0, 6.3),
    st.complex_numbers(max_magnitude=0.12),
    st.integers(0, 511),
)
def test_corners_are_found_at_any_turn_skew_and_starting_point(style, piece, angle, skew, start):
    sides = seen(style, piece)
    sides = (sides + skew * sides.conj()) * np.exp(1j * angle)
    outline = np.roll(respace(smooth(respace(sides.ravel()), 1.5)), start)
    traced, straight = trace_sides(outline, find_corners(outline).indices)
    assert worst_miss(traced[:, 0], sides[:, 0]) < 2.5
    assert sum(straight) == (PUZZLES[style].neighbours[piece] < 0).sum()


def test_a_dented_corner_is_put_where_its_sides_would_meet():
    sides = seen("ribbon")
    points = sides.ravel()
    outline = respace(points[np.abs(points - sides[0, 0]) > 6])
    assert np.abs(outline - sides[0, 0]).min() > 3
    assert worst_miss(trace_sides(outline, find_corners(outline).indices)[0][:, 0], sides[:, 0]) < 1


@pytest.mark.parametrize(
    "outline",
    [50 * CIRCLE, as_points([(0, 0), (100, 0), (50, 80)]), as_points([(0, 0), (300, 0), (300, 20), (0, 20)])],
    ids=["coin", "triangle", "pencil"],
)
def test_other_things_have_no_corners(outline):
    assert find_corners(respace(outline)) is None


@pytest.mark.parametrize("piece", range(0, 16, 3))
def test_the_grip_is_as_far_from_the_edge_as_any_point(piece):
    outline = PUZZLES["curved"].outlines[piece]
    steps = np.linspace(-10, 10, 21)
    probes = outline.mean() + (steps + 1j * steps[:, None]).ravel()
    assert distances(np.array([find_grip(outline)]), outline)[0] < distances(probes, outline).min() + 0.6


def test_tidying_removes_a_hair_and_keeps_the_tabs():
    outline = respace(seen().ravel())
    spike = outline[40] + (outline[41] - outline[40]) * -1j * np.r_[0:12, 12:0:-1]
    hairy = respace(np.insert(outline, 41, spike))
    assert distances(hairy, outline).max() > 10
    assert np.abs(distances(tidy(hairy), outline)).max() < 3
    assert np.abs(distances(outline, tidy(outline))).max() < 0.1


def test_a_tab_taken_for_a_corner_is_put_right_by_the_rest_of_the_puzzle():
    pieces = list(simulate_findings(cut_puzzle(4, 5, 1, "ribbon"))[0].pieces)
    true = pieces[7]
    stretches = split_at(true.outline, np.array([48, 95, 190, 285]))
    sides = np.array([resample(stretch, 96) for stretch in stretches])
    pieces[7] = replace(true, sides=sides, photo_corners=sides[:, 0].conj())
    mended = with_mended_corners(pieces)
    assert worst_miss(mended[7].corners, true.corners) < 0.3
    assert mended[7].photo_corners == pytest.approx(mended[7].corners.conj())
    assert mended[:7] + mended[8:] == pieces[:7] + pieces[8:]
