"""The G-code driver in the dialects of Marlin and Klipper, and what all three dialects share."""

import re
from dataclasses import replace

import pytest

from jigsaw_core.device_settings import GaugeSettings, GrblSettings, MarlinSettings
from jigsaw_core.devices import Axes, WallClock
from jigsaw_core.errors import Fault, InputError
from jigsaw_core.settings import parse_settings
from jigsaw_core.stop import StopLatch
from jigsaw_job.controls import Controls
from jigsaw_motion.drivers.controller import open_controller
from jigsaw_motion.head import Head
from support.emulated import HALTS, quick_machine, raises_fault, wired

NEAR, FAR = 60 + 50j, 360 + 350j
PRINTERS = ["marlin", "klipper"]


@pytest.fixture(params=PRINTERS)
def rig(request, tmp_path):
    with wired(quick_machine(request.param), tmp_path) as rig:
        rig.home()
        yield rig


@pytest.fixture
def marlin(tmp_path):
    with wired(quick_machine("marlin"), tmp_path) as rig:
        rig.home()
        yield rig


@pytest.fixture
def klipper(tmp_path):
    with wired(quick_machine("klipper"), tmp_path) as rig:
        yield rig


def stop_midway(rig):
    """The move lasts until the board has been sent a halt."""

    def stop():
        rig.board.port.transcript.clear()
        Controls(rig.stop).stop()
        while not HALTS.search(rig.board.port.transcript):
            rig.board.port.receive(0.01)

    rig.board.midway = stop


@pytest.mark.parametrize("name", PRINTERS)
@pytest.mark.parametrize("lift", [10.0, 0.0], ids=["Z homes down", "Z homes up"])
def test_homing_lifts_a_low_head_first_and_leaves_it_clear(tmp_path, name, lift):
    with wired(quick_machine(name, homing_lift=lift), tmp_path, start=(200 + 330j, 0.3)) as rig:
        assert rig.controller.check_firmware().lower().startswith(name)
        rig.home()
        assert rig.gantry.position() == rig.table.position() == (0j, lift or 200.0)
        assert rig.table.verdict().drags == rig.table.verdict().limit_breaches == 0


def test_a_move_and_its_turn_have_ended_on_return_whatever_mode_the_board_was_left_in(rig):
    rig.board.relative = True
    rig.gripper.start_turn(-2.0)
    rig.gantry.move_to(FAR, 12.5)
    assert rig.table.position() == rig.gantry.position() == rig.gantry.live_position() == (FAR, 12.5)
    assert rig.table.angle() == pytest.approx(-2.0, abs=1e-3)


def test_lifting_from_the_reported_position_moves_nothing_sideways(rig):
    rig.gantry.move_to(60.1234 + 50.9876j, 12.0)
    before = rig.table.position()[0]
    rig.gantry.move_to(rig.gantry.position()[0], 20.0)
    assert rig.table.position()[0] == before


def test_a_plain_switch_measures_a_piece_without_lifting_it(rig):
    at, heights = complex(rig.table.surface.centres[0]), []
    rig.gantry.move_to(at, 8.0)
    assert rig.gripper.cup_lift() == 0
    rig.gantry.move_to(at, 0.3)
    move, rig.table.move = rig.table.move, lambda xy, z: (heights.append(z), move(xy, z))
    assert rig.gripper.cup_lift() == pytest.approx(rig.table.surface_height() - 0.3, abs=0.025)
    assert max(heights) <= rig.table.surface_height() and heights[-1] == pytest.approx(0.3)


def test_a_switch_that_reads_closed_in_the_air_is_named(rig):
    rig.board.cup_pushed = True
    with raises_fault(Fault.CONTROLLER_ERROR, "closed in mid-air.*`not`"):
        rig.gripper.cup_lift()


GAUGE = GaugeSettings(("M260 A109 B6 S1", "M261 A109 B1 S2"), "data:", (220, 240))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        (
            "grbl",
            {"vacuum_on": ("M3 S1000", "M64 P1"), "vacuum_off": ("M5", "G4 P0.1"), "vacuum_switch": "not A"},
        ),
        ("lumenpnp", {"vacuum_gauge": GAUGE}),
        (
            "marlin",
            {"vacuum_on": ("M42 P4 S255",), "vacuum_off": ("M42 P4 S0",), "vacuum_switch": "not z_max"},
        ),
        ("klipper", {"vacuum_switch": "sealed"}),
    ],
)
def test_any_outputs_have_switched_on_return_and_any_sensor_tells_the_seal(tmp_path, name, settings):
    with wired(quick_machine(name, **settings), tmp_path) as rig:
        rig.home()
        assert rig.gripper.holding() is False
        rig.pick()
        assert rig.table.sealed() and rig.gripper.holding() is True
        rig.gripper.set_vacuum(False)
        rig.table.clock.sleep(1.0)
        assert not rig.table.sealed() and rig.gripper.holding() is False


@pytest.mark.parametrize(
    "code", ["G0 Z-50", "M8 g1x5", "G28", "M8\nG0 X5", "M8 ; on", "M8!", "$X", "M8*12", ""]
)
def test_a_vacuum_code_can_neither_move_the_machine_nor_hide_another(code):
    for kind in (GrblSettings, MarlinSettings):
        with pytest.raises(InputError, match="cannot send"):
            parse_settings(
                kind, {"port": "p", "origin": [0, 0, 0], "vacuum_on": [code], "vacuum_off": ["M9"]}
            )


def test_a_stop_ends_the_move_keeps_the_piece_and_latches(rig):
    rig.pick()
    start = rig.table.position()[0]
    stop_midway(rig)
    with raises_fault(Fault.STOPPED, "operator"):
        rig.gantry.move_to(NEAR, 20.0)
    halted = rig.table.position()
    assert start != halted[0] != NEAR
    for command in (rig.gantry.home, lambda: rig.gripper.set_vacuum(False)):
        with raises_fault(Fault.STOPPED, "operator"):
            command()
    rig.table.clock.sleep(1.0)
    assert rig.table.sealed() and rig.table.position() == halted
    rig.stop.release()
    with raises_fault(Fault.NOT_HOMED, "home the machine"):
        rig.gantry.move_to(FAR, 20.0)
    rig.home()
    rig.gantry.move_to(FAR, 20.0)
    assert rig.table.position() == pytest.approx((FAR, 20.0))


@pytest.mark.parametrize("name", PRINTERS)
def test_a_stop_interrupts_homing(tmp_path, name):
    with wired(quick_machine(name), tmp_path, start=(FAR, 30.0)) as rig:
        stop_midway(rig)
        with raises_fault(Fault.STOPPED, "operator"):
            rig.home()
        assert rig.table.position()[0] == FAR
        rig.home()
        assert rig.table.position()[0] == 0


def test_a_stop_at_rest_sends_nothing(rig):
    sent = len(rig.board.port.transcript)
    Controls(rig.stop).stop()
    rig.home()
    assert not HALTS.search(rig.board.port.transcript[sent:])


def test_a_quick_stop_that_overtakes_its_move_is_repeated(marlin):
    send = marlin.controller.dialect.line.send

    def send_and_stop(text):
        send(f"{text}M410\n" if "G1 " in text else text)  # in one packet, as they may arrive
        if "G1 " in text:
            marlin.controller.dialect.halt = lambda: None
            Controls(marlin.stop).stop()
            marlin.stop.check()

    marlin.controller.dialect.line.send = send_and_stop
    with raises_fault(Fault.STOPPED, "operator"):
        marlin.gantry.move_to(FAR, 20.0)
    assert marlin.board.port.transcript.count(b"M410") == 2


MISHAPS = {
    "restart": (lambda b: b.restart(), Fault.CONTROLLER_RESET, "has restarted"),
    "emergency stop": (lambda b: b.emergency_stop(), Fault.EMERGENCY_STOP, "halted|shut down"),
    "garbage": (lambda b: b.port.say("o\xffk"), Fault.GARBLED_REPLY, "check the cable"),
    "unplugged": (lambda b: b.port.unplug(), Fault.DISCONNECTED, "cable"),
}


@pytest.mark.parametrize("name", PRINTERS)
@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_mishap_mid_move_stops_the_machine_until_it_is_homed(tmp_path, name, mishap):
    strike, code, message = MISHAPS[mishap]
    with wired(quick_machine(name), tmp_path) as rig:
        rig.home()
        rig.board.midway = lambda: strike(rig.board)
        for command in (lambda: rig.gantry.move_to(FAR, 70.0), rig.gantry.home):
            with raises_fault(code, message):
                command()
        if mishap == "unplugged":
            rig.board.port.plug_in()
        rig.home()
        rig.gantry.move_to(NEAR, 20.0)
        assert rig.table.position() == pytest.approx((NEAR, 20.0))


def test_an_unknown_command_is_a_fault_though_the_board_says_ok(rig):
    with raises_fault(Fault.CONTROLLER_ERROR, "refused 'M9876'.*lacks that command"):
        rig.controller.dialect.run(["M9876"])


def test_marlins_silent_soft_limits_are_no_success(marlin):
    with raises_fault(Fault.CONTROLLER_ERROR, "stopped at X0.000, not X-50.000"):
        marlin.gantry.move_to(-50 + 0j, 20.0)
    marlin.board.turn_limits = 0, 720
    marlin.home()
    marlin.gripper.start_turn(-1.0)
    with raises_fault(Fault.CONTROLLER_ERROR, "half a turn each way"):
        marlin.gripper.finish_turn()


def test_a_line_that_noise_changed_moves_nothing(marlin):
    line = marlin.controller.dialect.line
    send, line.send = line.send, lambda text: send(text.replace("X60.", "X90."))
    with raises_fault(Fault.GARBLED_REPLY, "damaged line"):
        marlin.gantry.move_to(NEAR, 10.0)
    assert marlin.table.position()[0] == 0


def test_an_extruder_that_a_print_wound_far_is_not_wound_back(marlin):
    marlin.board._position[3] = 5000.0
    marlin.home()
    assert marlin.controller.dialect.position()["E"] == 0


def test_klipper_names_a_move_out_of_range_and_motors_that_were_released(klipper):
    klipper.home()
    with raises_fault(Fault.OUT_OF_RANGE, "position_min"):
        klipper.gantry.move_to(-50 + 0j, 20.0)
    klipper.home()
    klipper.board.release_motors()
    with raises_fault(Fault.NOT_HOMED, "motors were switched off"):
        klipper.gantry.move_to(NEAR, 20.0)


@pytest.mark.parametrize(
    ("section", "options", "fix"),
    [
        ("safe_z_home", None, "add .safe_z_home. with z_hop"),
        ("safe_z_home", {"z_hop": 25}, "set homing_lift"),
        ("output_pin vacuum", {"shutdown_value": 0}, "add `shutdown_value: 1`"),
        ("output_pin vacuum", None, "correct vacuum_on"),
        ("manual_stepper cup", None, "correct turn_axis"),
        ("printer", {"kinematics": "delta"}, "delta kinematics"),
    ],
)
def test_an_unsafe_printer_cfg_is_named_before_anything_moves(klipper, section, options, fix):
    klipper.board.config.pop(section)
    klipper.board.config |= {section: options} if options else {}
    with raises_fault(Fault.CONTROLLER_ERROR, fix):
        klipper.home()
    assert not any(line.startswith("G28") for line in klipper.sent())


def test_a_print_in_progress_is_left_alone(klipper):
    klipper.board.print_state = "printing"
    with raises_fault(Fault.BUSY, "middle of a print"):
        klipper.home()
    assert set(klipper.sent()) == {"", "M115", "STATUS"}


def test_the_wrong_driver_is_named(klipper):
    klipper.controller.dialect.line.close()
    controller = klipper.machine.controller
    marlin = MarlinSettings(port=controller.klipper.port, origin=(0, 0, 0))
    with (
        open_controller(replace(controller, driver="marlin", marlin=marlin), StopLatch()) as opened,
        raises_fault(Fault.GARBLED_REPLY, "set controller.driver to klipper"),
    ):
        opened.gantry.home()


@pytest.mark.parametrize(("name", "waits"), [("grbl", 2), ("klipper", 2), ("marlin", 3)])
def test_a_rise_runs_on_into_its_crossing_only_where_a_stop_ends_both(name, waits, tmp_path, monkeypatch):
    with wired(machine := quick_machine(name), tmp_path) as rig:
        head, moves, move = (
            Head(machine, Axes(rig.gantry, rig.gripper, WallClock(), rig.stop)),
            [],
            rig.table.move,
        )
        head.home()
        head.travel(NEAR, 0.3)
        monkeypatch.setattr(rig.table, "move", lambda *to: (move(*to), moves.append(to)))
        rig.board.port.transcript.clear()
        head.travel(FAR, 0.3, 1.0)
        top = machine.heights.travel
        assert list(dict.fromkeys(moves)) == [(NEAR, top), (FAR, top), (FAR, 0.3)]
        assert len(re.findall(rb"M400|G4 P0.01", rig.board.port.transcript)) == waits
        assert rig.table.angle() == pytest.approx(1.0, abs=1e-3)
