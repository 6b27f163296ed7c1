import math

import numpy as np
import pytest

from jigsaw_core.errors import Fault
from jigsaw_job.controls import Controls
from support.emulated import IMPATIENT, quick_machine, raises_fault, wired

COUNTS_PER_MM = 256.84
FAR = 600 + 700j


@pytest.fixture
def rig(tmp_path):
    with wired(quick_machine("reference"), tmp_path) as rig:
        rig.home()
        yield rig


@pytest.fixture
def impatient(tmp_path):
    with wired(quick_machine("reference", IMPATIENT), tmp_path) as rig:
        rig.home()
        yield rig


def test_the_reference_test_vector_gives_the_same_motor_counts(rig):
    scale = 9.9686
    pick = complex(*np.trunc([225572 + scale * 1877 - 59072.398, 448466 - scale * 1772 + 10974.960]))
    place = complex(78285 + scale * 250, 308000 - scale * 248)
    clockwise = -3.420999977
    heights = rig.machine.heights

    rig.gantry.move_to(pick / COUNTS_PER_MM, heights.press)
    rig.gripper.start_turn(-clockwise)
    rig.gantry.move_to(place / COUNTS_PER_MM, heights.travel)
    rig.gripper.finish_turn()

    moves = [line for line in rig.sent() if line.startswith("m")]
    assert moves[-2:] == ["m 185210,441776,7000", "m 80777,305528,15000"]
    assert "r 29862" in rig.sent(1)


def test_millimetres_and_anticlockwise_angles_reach_the_table(rig):
    rig.gripper.start_turn(0.5)
    rig.gantry.move_to(FAR, 20.0)
    rig.gripper.finish_turn()
    assert rig.table.position() == pytest.approx((FAR, 20.0), abs=0.003)
    assert rig.gantry.position() == rig.table.position()
    assert rig.table.angle() == pytest.approx(0.5, abs=math.radians(0.05))


def test_the_encoder_measures_a_piece(rig):
    assert rig.gripper.cup_lift() < 0.05
    rig.gantry.move_to(complex(rig.table.surface.centres[0]), 10.0)
    rig.gantry.move_to(complex(rig.table.surface.centres[0]), 0.0)
    assert rig.gripper.cup_lift() == pytest.approx(rig.table.surface_height(), abs=0.05)
    assert rig.table.surface_height() > 1.5


@pytest.mark.parametrize("jogs", [2, 0])
def test_a_board_started_with_its_head_down_is_jogged_up_before_homing(tmp_path, jogs):
    machine = quick_machine("reference", blind_lift_jogs=jogs)
    with wired(machine, tmp_path) as rig:
        rig.home()
        rig.gantry.move_to(complex(rig.table.surface.centres[0]) + 30, 10.0)
        rig.gantry.move_to(complex(rig.table.surface.centres[0]) + 30, 0.35)
        rig.board.restart()
        rig.home()
        assert (rig.table.verdict().drags == 0) == (jogs > 0)


def test_homing_that_was_stopped_during_its_jogs_never_lowers_the_head(tmp_path):
    with wired(quick_machine("reference"), tmp_path, start=(FAR, 0.35)) as rig:
        rig.board.midway = rig.board.tap_soft_stop
        with raises_fault(Fault.SOFT_STOP, "soft stop"):
            rig.home()
        rig.home()
        assert [line for line in rig.sent() if line not in ("", "p")][:4] == ["o", "o", "o", "h"]


def test_a_running_board_is_lifted_to_the_top_and_keeps_its_piece(rig):
    rig.pick()
    rig.board.port.transcript.clear()
    rig.home()
    assert [line for line in rig.sent() if line not in ("", "p")][:2] == ["z 136000", "h"]
    assert rig.table.sealed()


def test_nothing_is_sent_before_homing(tmp_path):
    with wired(quick_machine("reference"), tmp_path) as rig:
        with raises_fault(Fault.NOT_HOMED, "home the machine"):
            rig.gantry.move_to(FAR, 20.0)
        with raises_fault(Fault.NOT_HOMED, "home the machine"):
            rig.gripper.start_turn(1.0)
        assert rig.sent(0) == rig.sent(1) == []


def stop_drive(board):
    board.alerts = "MotionCanceledInAlert MotorFaulted "


MISHAPS = {
    "soft stop": (lambda b: b.soft_stop(True), lambda b: b.soft_stop(False), Fault.SOFT_STOP, "release it"),
    "tapped stop": (lambda b: b.tap_soft_stop(), None, Fault.SOFT_STOP, "unfinished"),
    "e-stop": (
        lambda b: b.emergency_stop(True),
        lambda b: b.emergency_stop(False),
        Fault.EMERGENCY_STOP,
        "emergency",
    ),
    "alert": (stop_drive, lambda b: setattr(b, "alerts", ""), Fault.ALARM, "MotorFaulted"),
    "error": (
        lambda b: b.port.say("ERROR: Invalid command: q"),
        None,
        Fault.CONTROLLER_ERROR,
        "Invalid command",
    ),
    "garbage": (
        lambda b: b.port.say("\xfe\x00SUCC\x83SS"),
        None,
        Fault.GARBLED_REPLY,
        "no reply of its firmware",
    ),
    "noise": (lambda b: b.port.say("x" * 3000), None, Fault.GARBLED_REPLY, "noise|no reply of its firmware"),
    "wrong reply": (
        lambda b: b.port.say("SUCCESS: vacuumOn"),
        None,
        Fault.GARBLED_REPLY,
        "not what was asked",
    ),
    "unplugged": (lambda b: b.port.unplug(), lambda b: b.port.plug_in(), Fault.DISCONNECTED, "cable"),
    "silence": (
        lambda b: setattr(b.port, "silent", True),
        lambda b: setattr(b.port, "silent", False),
        Fault.TIMEOUT,
        "no answer",
    ),
}


@pytest.mark.parametrize("name", MISHAPS)
def test_a_mishap_mid_move_stops_the_machine_until_it_is_mended_and_homed(impatient, name):
    rig, (strike, mend, code, message) = impatient, MISHAPS[name]
    rig.board.midway = lambda: strike(rig.board)
    with raises_fault(code, f"the gantry board on .*gantry-port .*({message})"):
        rig.gantry.move_to(60 + 70j, 150.0)
    with raises_fault(code, message):
        rig.gantry.home()
    rig.stop.release()
    with raises_fault(Fault.NOT_HOMED, "home the machine"):
        rig.gantry.move_to(FAR, 20.0)
    if mend:
        with raises_fault(code, message):
            rig.gantry.home()
        assert abs(rig.table.position()[0]) < 100
        mend(rig.board)
    rig.home()
    rig.gantry.move_to(FAR, 20.0)
    assert rig.table.position() == pytest.approx((FAR, 20.0), abs=0.003)


def test_a_silent_restart_is_caught_before_the_next_move(rig):
    rig.gantry.move_to(FAR, 20.0)
    rig.board.restart()
    with raises_fault(Fault.CONTROLLER_RESET, "has restarted"):
        rig.gantry.move_to(FAR + 100, 20.0)
    assert rig.table.position()[0] == pytest.approx(FAR, abs=0.003)


def test_a_restart_mid_move_is_a_timeout(impatient):
    impatient.board.midway = impatient.board.restart
    with raises_fault(Fault.TIMEOUT, "no answer"):
        impatient.gantry.move_to(60 + 70j, 150.0)


def test_a_stop_between_moves_is_a_fault(rig):
    rig.board.emergency_stop(True)
    with raises_fault(Fault.EMERGENCY_STOP, "emergency stop"):
        rig.gantry.move_to(FAR, 20.0)


def test_the_firmware_limits_are_named(rig):
    with raises_fault(Fault.OUT_OF_RANGE, "X Position 410944 out of range.*travel"):
        rig.gantry.move_to(1600 + 0j, 20.0)


def test_a_turn_that_never_started_is_repeated_and_then_a_fault(rig):
    rig.boards[1].ignored_turns = 2
    rig.gripper.start_turn(1.0)
    rig.gripper.finish_turn()
    assert rig.table.angle() == pytest.approx(1.0, abs=0.001)

    rig.boards[1].ignored_turns = 3
    rig.gripper.start_turn(-1.0)
    with raises_fault(Fault.CONTROLLER_ERROR, "stopped 114.6° from its angle"):
        rig.gripper.finish_turn()


def test_the_encoder_is_asked_again_a_bounded_number_of_times(impatient):
    impatient.boards[1].encoder_failures = ["unset", None, "overrun"]
    assert impatient.gripper.cup_lift() < 0.05
    impatient.boards[1].encoder_failures = ["unset"] * 5
    with raises_fault(Fault.CONTROLLER_ERROR, "timer capture is unset"):
        impatient.gripper.cup_lift()


def test_a_hung_gripper_board_is_restarted_by_homing(impatient):
    impatient.boards[1].hung = True
    impatient.gripper.home()
    impatient.gripper.start_turn(1.0)
    impatient.gripper.finish_turn()
    assert impatient.table.angle() == pytest.approx(1.0, abs=0.001)


def test_a_stop_lets_the_move_end_and_starts_no_other(rig):
    rig.pick()
    rig.board.midway = Controls(rig.stop).stop
    with raises_fault(Fault.STOPPED, "operator"):
        rig.gantry.move_to(FAR, 20.0)
    sent = rig.sent(0), rig.sent(1)
    for command in (rig.gantry.home, rig.gripper.home, lambda: rig.gripper.set_vacuum(False)):
        with raises_fault(Fault.STOPPED, "operator"):
            command()
    assert (rig.sent(0), rig.sent(1)) == sent and rig.table.sealed()
    assert rig.table.position() == pytest.approx((FAR, 20.0), abs=0.003)


def test_a_stop_while_lifting_keeps_homing_from_starting(rig):
    rig.gantry.move_to(FAR, 20.0)
    rig.board.port.transcript.clear()
    rig.board.midway = Controls(rig.stop).stop
    with raises_fault(Fault.STOPPED, "operator"):
        rig.gantry.home()
    assert "h" not in rig.sent()


def test_the_blind_lift_crashes_a_head_that_was_left_at_the_top(rig):
    assert rig.table.verdict().limit_breaches == 0
    rig.board.restart()
    rig.home()
    assert rig.table.verdict().limit_breaches > 0
