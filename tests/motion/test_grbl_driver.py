import time

import pytest

from jigsaw_core.errors import Fault
from support.emulated import IMPATIENT, PATIENT, quick_machine, raises_fault, stop_when, wired
from support.waiting import wait_for

FAR = 600 + 300j
SLOW = 5.0  # simulated seconds a real one
FIRMWARES = ["grbl", "grblhal", "fluidnc"]


def machine_for(firmware, *timeout, **settings):
    return quick_machine("grbl", *timeout, turn_axis="none" if firmware == "grbl" else "a", **settings)


@pytest.fixture
def rig(tmp_path):
    with wired(quick_machine("grbl"), tmp_path) as rig:
        rig.home()
        yield rig


@pytest.mark.parametrize(
    ("firmware", "name"), [(name.lower(), name) for name in ("Grbl", "grblHAL", "FluidNC")]
)
@pytest.mark.parametrize("report", ["1", "0"], ids=["MPos", "WPos"])
def test_a_move_has_ended_when_it_returns(tmp_path, firmware, name, report):
    with wired(machine_for(firmware), tmp_path, firmware, start=(200 + 100j, 0.3)) as rig:
        rig.board.settings["10"] = report
        assert rig.controller.check_firmware() == name
        rig.home()
        assert rig.gantry.position() == (900 + 600j, 80.0)
        rig.gantry.move_to(FAR, 12.5)
        assert rig.table.position() == rig.gantry.position() == (FAR, 12.5)
        assert b"\r" not in rig.board.port.transcript
        assert ("$HZ" in rig.sent()) == (firmware == "fluidnc")


@pytest.mark.parametrize(("axis", "units"), [("a", 1.0), ("c", -0.5)])
def test_a_turn_shares_the_next_move(tmp_path, axis, units):
    with wired(quick_machine("grbl", turn_axis=axis, turn_units_per_degree=units), tmp_path) as rig:
        rig.home()
        rig.board.port.transcript.clear()
        rig.gripper.start_turn(-2.0)
        rig.gantry.move_to(FAR, 10.0)
        rig.gripper.finish_turn()
        assert rig.table.angle() == pytest.approx(-2.0, abs=1e-4)
        assert sum(" G0 " in line for line in rig.sent()) == 1


@pytest.mark.parametrize("output", ["flood", "mist", "spindle", "digital"])
def test_the_vacuum_has_switched_when_the_call_returns(tmp_path, output):
    with wired(quick_machine("grbl", vacuum=output, vacuum_pin=2), tmp_path) as rig:
        rig.home()
        rig.pick()
        assert rig.table.sealed()
        rig.gripper.set_vacuum(False)
        rig.table.clock.sleep(1.0)
        assert not rig.table.sealed()


def test_the_switch_measures_a_piece_and_leaves_the_head_where_it_was(rig):
    at = complex(rig.table.surface.centres[0])
    rig.gantry.move_to(at, 8.0)
    assert rig.gripper.cup_lift() == 0
    rig.gantry.move_to(at, 0.3)
    assert rig.gripper.cup_lift() == pytest.approx(rig.table.surface_height() - 0.3, abs=0.002)
    assert rig.table.position()[1] == pytest.approx(0.3)


def test_a_switch_that_reads_closed_in_the_air_is_named(rig):
    rig.board.pins = "P"
    with raises_fault(Fault.CONTROLLER_ERROR, r"closed in mid-air.*\$6"):
        rig.gripper.cup_lift()


def test_a_three_axis_board_says_what_it_cannot_do(tmp_path):
    with wired(quick_machine("grbl"), tmp_path, "grbl") as rig:
        with raises_fault(Fault.CONTROLLER_ERROR, "three axes, so it cannot turn pieces"):
            rig.home()
        assert "$H" not in rig.sent()
    with wired(machine_for("grbl"), tmp_path, "grbl") as rig:
        rig.home()
        assert not rig.machine.controller.can_turn
        with raises_fault(Fault.CONTROLLER_ERROR, "scan and solve but not assemble"):
            rig.gripper.start_turn(1.0)


@pytest.mark.parametrize(
    ("name", "value", "fix"), [("13", "1", "13=0"), ("44", "3", "44=4"), ("22", "0", "22=1")]
)
def test_a_wrong_setting_is_named_before_anything_moves(tmp_path, name, value, fix):
    with wired(quick_machine("grbl"), tmp_path, start=(FAR, 1.0)) as rig:
        rig.board.settings[name] = value
        with raises_fault(Fault.CONTROLLER_ERROR, fix):
            rig.home()
        assert rig.table.position() == (FAR, 1.0)
        assert (b"!" in rig.board.port.transcript) <= (name == "22")  # which only homing itself shows


MISHAPS = {
    "hard limit": (lambda b: b.alarm(1), None, Fault.ALARM, "ALARM:1 .a limit switch"),
    "reset": (lambda b: b.reset(), None, Fault.CONTROLLER_RESET, "reset while moving"),
    "restart": (lambda b: b.restart(), None, Fault.CONTROLLER_RESET, "has restarted"),
    "hold": (lambda b: b.hold(True), None, Fault.SOFT_STOP, "feed hold"),
    "garbage": (lambda b: b.port.say("o\xffk"), None, Fault.GARBLED_REPLY, "no GRBL reply"),
    "error": (lambda b: b.port.say("error:2"), None, Fault.CONTROLLER_ERROR, "error:2"),
    "unplugged": (lambda b: b.port.unplug(), lambda b: b.port.plug_in(), Fault.DISCONNECTED, "cable"),
    "silence": (
        lambda b: setattr(b.port, "silent", True),
        lambda b: setattr(b.port, "silent", False),
        Fault.TIMEOUT,
        "no answer",
    ),
}


@pytest.mark.parametrize(
    ("firmware", "name"),
    [
        (firmware, name)
        for firmware in FIRMWARES
        for name in MISHAPS
        if name != "silence" or firmware == "grbl"
    ],
)
def test_a_mishap_mid_move_stops_the_machine_until_it_is_mended_and_homed(tmp_path, firmware, name):
    strike, mend, code, message = MISHAPS[name]
    with wired(machine_for(firmware, IMPATIENT), tmp_path, firmware) as rig:
        rig.home()
        rig.board.midway = lambda: strike(rig.board)
        with raises_fault(code, f"the GRBL board on .*grbl-port .*{message}"):
            rig.gantry.move_to(100 + 100j, 70.0)
        with raises_fault(code, message):
            rig.gantry.home()
        rig.stop.release()
        with raises_fault(Fault.NOT_HOMED, "home the machine"):
            rig.gantry.move_to(FAR, 20.0)
        if mend:
            with raises_fault(code, message):
                rig.gantry.home()
            assert rig.sent().count("$H") == 1
            mend(rig.board)
        rig.home()
        rig.gantry.move_to(FAR, 20.0)
        assert rig.table.position() == pytest.approx((FAR, 20.0))


def test_a_soft_limit_is_named(rig):
    with raises_fault(Fault.ALARM, r"ALARM:2 .*\$130"):
        rig.gantry.move_to(-50 + 0j, 20.0)


def test_an_ok_for_a_move_that_fell_short_is_no_success(rig):
    rig.board.midway = rig.board._moves.clear
    with raises_fault(Fault.CONTROLLER_ERROR, "stopped at X-151.000, not X-301.000"):
        rig.gantry.move_to(FAR, 20.0)


def test_a_move_that_outlasts_its_timeout_is_held(tmp_path):
    machine = quick_machine("grbl", move_timeout=IMPATIENT)
    with wired(machine, tmp_path) as rig:
        rig.home()
        rig.board.midway = lambda: time.sleep(2 * IMPATIENT)
        with raises_fault(Fault.TIMEOUT, "did not finish"):
            rig.gantry.move_to(FAR, 20.0)
        rig.home()
        assert b"!" in rig.board.port.transcript
        assert rig.gantry.position() == (900 + 600j, 80.0)


@pytest.mark.parametrize("firmware", FIRMWARES)
def test_a_stop_holds_the_move_keeps_the_piece_and_never_finishes_that_move(tmp_path, firmware):
    with wired(machine_for(firmware, PATIENT, SLOW), tmp_path, firmware) as rig:
        rig.home()
        rig.pick()
        start, far = rig.table.position()[0], 890 + 590j
        stop_when(rig, lambda: abs(rig.gantry.live_position()[0] - start) > 1)
        with raises_fault(Fault.STOPPED, "operator"):
            rig.gantry.move_to(far, 20.0)
        halted = rig.table.position()
        assert start != halted[0] != far
        assert rig.gantry.live_position() == pytest.approx(halted, abs=0.01)
        for command in (rig.gantry.home, lambda: rig.gripper.set_vacuum(False)):
            with raises_fault(Fault.STOPPED, "operator"):
                command()
        assert rig.table.sealed() and rig.table.position() == halted
        rig.home()
        assert b"~" not in rig.board.port.transcript


@pytest.mark.parametrize("firmware", FIRMWARES)
def test_a_stop_interrupts_homing_which_ignores_a_feed_hold(tmp_path, firmware):
    with wired(machine_for(firmware, PATIENT, 1.0), tmp_path, firmware, start=(0j, 80.0)) as rig:
        stop_when(rig, lambda: "$H" in rig.sent())
        with raises_fault(Fault.STOPPED, "operator"):
            rig.home()
        wait_for(lambda: not rig.board._homing)
        assert abs(rig.table.position()[0]) < 500


def test_a_board_that_an_earlier_program_left_on_hold_is_homed_without_its_move(rig):
    rig.board.hold(True)
    rig.controller.dialect.board._in_step = False
    rig.home()
    assert b"\x18" in rig.board.port.transcript.rpartition(b"$H")[0].rpartition(b"$H")[2]


# The tests below hold what grblHAL's own simulator showed.


def test_an_error_is_not_repeated_for_the_next_command(rig):
    with raises_fault(Fault.CONTROLLER_ERROR, "refused 'M99' with error:20"):
        rig.controller.dialect.board.command("M99")
    rig.gripper.set_vacuum(True)


@pytest.mark.parametrize(
    ("pins", "code"), [("H", Fault.SOFT_STOP), ("SD", Fault.SOFT_STOP), ("R", Fault.EMERGENCY_STOP)]
)
def test_a_button_held_in_the_alarm_state_shows_only_as_a_pin_and_prevents_homing(tmp_path, pins, code):
    with wired(quick_machine("grbl"), tmp_path) as rig:
        rig.board.pins = pins
        with raises_fault(code, "release it"):
            rig.home()
        assert "$H" not in rig.sent()


def test_alarm_10_is_an_emergency_stop(rig):
    rig.board.midway = lambda: rig.board.alarm(10)
    with raises_fault(Fault.EMERGENCY_STOP, "emergency stop"):
        rig.gantry.move_to(FAR, 20.0)


@pytest.mark.parametrize(
    ("settings", "fix"),
    [({"133": "200.000"}, r"\$133=0"), ({"21": "1"}, r"\$376=1 and then \$21=5"), ({"21": "5"}, r"\$376=1")],
)
def test_a_limit_on_the_turning_axis_is_refused_before_it_can_drop_a_piece(rig, settings, fix):
    rig.board.settings |= settings
    rig.gripper.start_turn(1.0)
    with raises_fault(Fault.ALARM, "ALARM:[12]"):
        rig.gripper.finish_turn()
    with raises_fault(Fault.CONTROLLER_ERROR, fix):
        rig.home()
    rig.board.settings |= {"133": "0.000", "21": "5", "376": "1"}
    rig.home()
    rig.gripper.start_turn(1.0)
    rig.gripper.finish_turn()


def test_the_vacuum_is_locked_until_homing_and_homing_cuts_it(tmp_path):
    with wired(quick_machine("grbl"), tmp_path) as rig:
        with raises_fault(Fault.NOT_HOMED, "locked until it is homed"):
            rig.gripper.set_vacuum(True)
        rig.home()
        rig.pick()
        rig.home()
        assert not rig.table.sealed()
