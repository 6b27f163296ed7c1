import multiprocessing
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest

from jigsaw_core.errors import InputError
from jigsaw_core.geometry import Pose, as_pairs, as_points
from jigsaw_core.images import decode_image
from jigsaw_core.machine import Strips
from jigsaw_core.mock_settings import MockErrors
from jigsaw_sim.calibration.careful import careful_calibration
from jigsaw_sim.mock.hidden import hidden_machine
from jigsaw_sim.mock.seams import SNAP_TOLERANCES
from jigsaw_sim.mock.table import MockTable
from support.mock_rig import FRAME, STEADY, Hand, mock_machine

ALL = range(6)


def test_a_careful_calibration_seats_every_piece_on_a_steady_machine():
    machine = mock_machine()
    verdict = Hand(machine, careful_calibration(machine)).place(*ALL)
    assert (verdict.seated, verdict.first_try, verdict.riding, verdict.drags, verdict.limit_breaches) == (
        6,
        6,
        0,
        0,
        0,
    )


def test_default_slip_makes_some_first_tries_miss():
    verdict = Hand(mock_machine(grid=(6, 8), errors=MockErrors())).place(*range(48))
    assert 20 < verdict.seated < 48


@pytest.mark.parametrize("wrong", [{"runout": np.zeros(2)}, {"backlash": -0.4 - 0.4j}])
def test_a_wrong_calibration_leaves_pieces_unseated(wrong):
    machine = mock_machine(grid=(4, 4), errors=replace(STEADY, runout=0.2))
    true = hidden_machine(machine).geometry
    assert Hand(machine, true).place(*range(16)).seated == 16
    assert Hand(machine, replace(true, **wrong)).place(*range(16)).seated < 14


def test_a_swapped_pair_rides_high():
    hand = Hand(mock_machine())
    hand.place(0, 2, 3, 5)
    hand.place(1, instead_of=4)
    verdict = hand.place(4, instead_of=1)
    assert (verdict.seated, verdict.riding) == (4, 2)


def test_a_piece_seats_just_inside_its_seams_tolerance_and_snaps():
    hand = Hand(mock_machine())
    surface = hand.table.surface
    tolerance = surface.seams[1][0].across
    assert (surface.seams[1][0].other, tolerance) == (0, surface.seams[0][0].across)
    assert SNAP_TOLERANCES[0] <= tolerance <= SNAP_TOLERANCES[1]
    hand.place(0)
    hand.pick(1)
    assert hand.press(miss=tolerance + 0.005) == 2
    assert hand.press(miss=tolerance - 0.005) == 1
    assert hand.table.verdict().seated == 1  # it is still on the cup
    hand.release()
    assert surface.pose(1).as_numbers() == pytest.approx(surface.pose(0).as_numbers())
    assert (hand.table.verdict().seated, hand.table.verdict().first_try) == (2, 1)


def test_a_riding_piece_slides_home_and_then_drags_its_neighbours():
    hand = Hand(mock_machine())
    hand.place(0)
    before = hand.table.surface.centres[0]
    hand.pick(1)
    assert hand.press(miss=1) == 2
    xy, z = hand.table.position()
    hand.table.move(xy - 3, z)
    hand.gripper.set_vacuum(False)
    assert hand.table.verdict().seated == 2
    assert 1.9 < (before - hand.table.surface.centres[0]).real < 2.4


def test_strips_square_up_a_pushed_piece_and_hold_off_one_put_on_them():
    machine = replace(mock_machine(), strips=Strips((400, 1100), accuracy=0.3))
    hand = Hand(machine)
    hand.pick(0)
    assert hand.press(miss=-2) == 2
    assert hand.press(frame=Pose(401.5 + 1098.5j, 0.01)) == 1
    xy, z = hand.table.position()
    hand.table.move(xy - 3 + 3j, z)
    surface = hand.table.surface
    assert surface.pose(0).angle == pytest.approx(0, abs=1e-9)
    assert surface.strips.overlap(surface.outline(0)) == pytest.approx((0, 0), abs=1e-9)
    assert 0 < abs(surface.strips.corner - FRAME.shift) <= 0.3


def test_a_cup_lifted_before_it_seals_comes_up_empty():
    hand = Hand(mock_machine(vacuum_sensor=True))
    hand.pick(0, dwell=0.05)
    assert hand.gripper.holding() is False
    assert hand.press() == 0


def test_lifting_a_piece_lets_its_rider_fall():
    hand = Hand(mock_machine())
    hand.place(0)
    assert hand.place(5, instead_of=0, miss=20).riding == 1
    hand.grips[0] -= 5
    hand.pick(0)
    assert (hand.table.verdict().riding, hand.table.verdict().on_cup) == (0, 1)


def test_low_moves_and_moves_past_the_limits_are_counted():
    table = MockTable.create(mock_machine())
    piece = complex(table.surface.centres[0])
    table.move(piece - 200, 10.3)
    table.move(piece + 200, 10.3)
    assert table.verdict().drags == 0
    table.move(piece + 200, 1)
    table.move(piece, 1)
    table.move(piece, 500)
    assert (table.verdict().drags, table.verdict().limit_breaches) == (1, 1)


def test_backlash_depends_on_the_side_of_arrival():
    table = MockTable.create(mock_machine())
    stops = []
    for start in (90 + 90j, 110 + 110j):
        table.move(start, 100)
        table.move(100 + 100j, 100)
        stops.append(table.cup_position())
    assert stops[1] - stops[0] == pytest.approx(0.06 + 0.06j)


def test_the_clock_counts_moves_commands_and_photos_and_hides_a_turn_in_a_move():
    table = MockTable.create(mock_machine())
    table.start_turn(np.pi / 2)
    table.move(934.4 + 10j, 161.5)
    table.finish_turn()
    assert table.clock.now() == pytest.approx(2 + 3 * 0.02)
    table.start_turn(-np.pi / 2)
    table.finish_turn()
    assert table.clock.now() == pytest.approx(3.08)
    table.photograph()
    assert table.clock.now() == pytest.approx(5.8)


def test_the_clock_counts_computing_and_a_speed_setting_paces_it():
    table = MockTable.create(mock_machine(computing="wall", speed=100))
    time.sleep(0.05)
    started = time.perf_counter()
    table.clock.sleep(5)
    assert time.perf_counter() - started >= 0.05
    assert table.verdict().machine_seconds >= 5.05


def test_the_hidden_camera_agrees_with_opencvs_own_projection():
    true = hidden_machine(mock_machine(errors=MockErrors(tilt_degrees=3, distortion=-0.05))).geometry
    rng = np.random.default_rng(0)
    offsets, rises = true.camera_centre + as_points(rng.uniform(-50, 50, (30, 2))), rng.uniform(-20, 20, 30)
    world, pixels = np.c_[as_pairs(offsets), rises], as_pairs(true.project(offsets, rises))
    _, turn, shift = cv2.solvePnP(world, pixels, true.lens.matrix, true.lens.distortion)
    projected, _ = cv2.projectPoints(world, turn, shift, true.lens.matrix, true.lens.distortion)
    assert np.abs(projected[:, 0] - pixels).max() < 1e-3
    assert (-cv2.Rodrigues(turn)[0].T @ shift).ravel() == pytest.approx(
        [*as_pairs(true.camera_centre), 536], abs=0.01
    )


def test_a_photo_shows_a_piece_where_the_true_calibration_says():
    machine = mock_machine(grid=(1, 1))
    hand = Hand(machine)
    hand.head.travel(hand.table.surface.centres[0] - hand.calibration.camera_centre + 45 + 25j, 161.5)
    image = decode_image(hand.devices.camera.capture(), "photo")[..., 1]
    row, col = np.nonzero(cv2.medianBlur(image, 3) > 120)
    seen = hand.calibration.to_table(col + 1j * row, hand.head.xy).mean()
    assert abs(seen - hand.table.surface.centres[0]) < 0.04


def _shuttle(folder, ready):
    hand = Hand(mock_machine(), folder=folder)
    while True:
        hand.place(*ALL)
        ready.set()


@pytest.mark.parametrize("delay", [0.0, 0.003, 0.011])
def test_the_table_outlives_a_killed_process(tmp_path, delay):
    context = multiprocessing.get_context("fork")
    ready = context.Event()
    process = context.Process(target=_shuttle, args=(tmp_path, ready))
    process.start()
    try:
        assert ready.wait(60)
        time.sleep(delay)
    finally:
        process.kill()
        process.join()
    verdict = MockTable.open(mock_machine(), tmp_path).verdict()
    assert verdict.seated + verdict.on_cup == 6
    assert verdict.machine_seconds > 30


def test_a_reopened_table_keeps_its_print_and_the_piece_on_the_cup(tmp_path):
    hand = Hand(mock_machine(printed=True), folder=tmp_path)
    hand.place(0, 1)
    hand.pick(2)
    reopened = MockTable.open(hand.machine, tmp_path)
    assert reopened.verdict() == hand.table.verdict()
    assert np.array_equal(reopened.overview(), hand.table.overview())
    reopened.power_cut()
    assert (hand.table.verdict().on_cup, reopened.verdict().on_cup) == (1, 0)


def test_a_damaged_table_is_named(tmp_path):
    MockTable.create(mock_machine(), folder=tmp_path)
    (tmp_path / "puzzle.npz").write_bytes(b"PK\x03\x04")
    with pytest.raises(InputError, match="damaged"):
        MockTable.open(mock_machine(), tmp_path)
