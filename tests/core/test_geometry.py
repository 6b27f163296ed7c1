import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jigsaw_core.geometry import (
    Pose,
    as_pairs,
    as_points,
    fit_pose,
    outward_normals,
    resample,
    signed_area,
    wrap_angle,
)

points = st.complex_numbers(max_magnitude=1e4)
angles = st.floats(-20, 20)
poses = st.builds(Pose, points, angles)
CLOCKWISE = np.array([0, 3j, 2 + 3j, 2])


@given(poses, poses, points)
def test_poses_compose_and_invert(first, second, point):
    assert first.then(second).apply(point) == pytest.approx(second.apply(first.apply(point)), abs=1e-6)
    assert first.inverse().apply(first.apply(point)) == pytest.approx(point, abs=1e-6)


@given(poses)
def test_fit_recovers_a_pose(pose):
    fitted = fit_pose(CLOCKWISE, pose.apply(CLOCKWISE))
    assert fitted.apply(50j) == pytest.approx(pose.apply(50j), abs=1e-6)


@given(poses)
def test_area_survives_motion_and_flips_in_a_mirror(pose):
    assert signed_area(pose.apply(CLOCKWISE)) == pytest.approx(-6, abs=1e-5)
    assert signed_area(pose.apply(CLOCKWISE).conj()) == pytest.approx(6, abs=1e-5)


@given(angles)
def test_wrapping_keeps_the_direction(angle):
    assert abs(wrap_angle(angle)) <= np.pi
    assert np.exp(1j * wrap_angle(angle)) == pytest.approx(np.exp(1j * angle))


@given(st.lists(points, min_size=1, max_size=5))
def test_pairs_round_trip(values):
    assert as_points(as_pairs(values)).tolist() == values


def test_resampling_is_even_along_the_curve():
    assert resample(np.array([0, 1, 1 + 3j]), 5) == pytest.approx([0, 1, 1 + 1j, 1 + 2j, 1 + 3j])


def test_the_top_side_faces_up():
    assert outward_normals(np.array([0j, 1, 2])) == pytest.approx([1j] * 3)
