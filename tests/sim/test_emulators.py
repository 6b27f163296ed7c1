"""The emulators must have the firmware's traps, or the drivers' tests prove little."""

from contextlib import contextmanager

import pytest
import serial

from jigsaw_sim.emulators import clearcore
from jigsaw_sim.emulators.rig import emulate_machine
from jigsaw_sim.mock.table import MockTable
from support.emulated import PATIENT, quick_machine

MOVE = "G53 G0 X-100 Y-100 Z-10\n"


class Terminal:
    def __init__(self, emulation, board, port):
        self.table, self.board, self.port = emulation.table, board, port

    def ask(self, text, lines=1):
        self.port.write(text.encode())
        return [self.port.readline().decode().strip() for _ in range(lines)]

    def skip_to(self, text):
        assert self.port.read_until(f"{text}\r\n".encode()).endswith(f"{text}\r\n".encode())


@contextmanager
def terminal(folder, name, board=0, firmware="grblhal", **settings):
    machine = quick_machine(name, **settings)
    with (
        emulate_machine(machine, MockTable.create(machine), folder, firmware) as emulation,
        serial.Serial(str(emulation.boards[board].port.path), timeout=PATIENT) as port,
    ):
        yield Terminal(emulation, emulation.boards[board], port)


@contextmanager
def homed_grbl(folder, firmware, **settings):
    with terminal(folder, "grbl", firmware=firmware, **settings) as grbl:
        grbl.port.write(b"$H\n")
        grbl.skip_to("ok")
        yield grbl


@pytest.fixture
def gantry(tmp_path, monkeypatch):
    monkeypatch.setattr(clearcore, "NUMBER_TIMEOUT", 0.2)
    with terminal(tmp_path, "reference") as gantry:
        yield gantry


def test_a_cr_lf_ending_draws_an_error_and_an_empty_line(gantry):
    assert gantry.ask("x 100\r\n", 3) == ["SUCCESS: moveAbsoluteX", "ERROR: Invalid command:", ""]


def test_a_missing_z_is_the_lowest_and_the_next_request_loses_a_byte(gantry):
    assert gantry.ask("m 100,200\n") == ["SUCCESS: moveAbsoluteXYZ"]
    assert gantry.table.position()[1] == pytest.approx(-8.4)
    assert gantry.ask("1p\n") == ["SUCCESS: printCurrentPosXYZ 100, 200, 0"]


def test_a_decimal_point_switches_the_vacuum_off(gantry):
    assert gantry.ask("x 12.0\n", 2) == ["SUCCESS: moveAbsoluteX", "SUCCESS: vacuumOff"]


def test_only_the_first_axis_out_of_range_is_reported_and_jogs_are_not_checked(gantry):
    assert gantry.ask("m 5,900000,-1\n") == ["ERROR: Y Position 900000 out of range (0 to 808000)"]
    assert gantry.ask("a\np\n", 2)[1] == "SUCCESS: printCurrentPosXYZ -39142, 0, 136000"


def test_an_emergency_stop_swallows_moves_only(gantry):
    gantry.board.emergency_stop(True)
    assert gantry.ask("x 500\nh\n0\n", 2) == ["STOP: E-Stop Engaged", "SUCCESS: vacuumOff"]
    assert gantry.table.position()[0] == 0


def test_the_gripper_boards_digits_are_its_lights(tmp_path):
    with terminal(tmp_path, "reference", board=1) as gripper:
        assert gripper.ask("0\nr 65536\n", 2) == [
            "SUCCESS: setLightOff",
            "ERROR: motorCounts outside of valid range (0-0xFFFF): 65536",
        ]


def test_a_grbl_ok_means_queued(tmp_path):
    with homed_grbl(tmp_path, "grblhal") as grbl:
        ok, status = grbl.ask(MOVE + "?", 2)
        assert ok == "ok"
        assert status.startswith("<Run|MPos:-1.000,")
        assert grbl.ask("G4 P0.01\n?", 2)[1].startswith("<Idle|MPos:-100.000,")


def test_grbl_answers_cr_lf_twice_and_lacks_a_fourth_axis_and_outputs(tmp_path):
    with homed_grbl(tmp_path, "grbl") as grbl:
        assert grbl.ask("G21\r\n", 2) == ["ok", "ok"]
        assert grbl.ask("G0 A5\nM7\nM64 P0\n" + "G21" * 30 + "\n", 4) == ["error:20"] * 3 + ["error:11"]


def test_grbl_is_mute_after_a_limit_until_reset(tmp_path):
    with homed_grbl(tmp_path, "grbl") as grbl:
        assert grbl.ask("G53 G0 X5\n", 2) == ["ALARM:2", "[MSG:Reset to continue]"]
        assert grbl.ask("?$X\n\x18", 2) == ["", "Grbl 1.1h ['$' for help]"]


def test_grblhal_repeats_an_error_until_an_empty_line(tmp_path):
    with homed_grbl(tmp_path, "grblhal") as grbl:
        assert grbl.ask("G99\nG21\n\nG21\n", 4) == ["error:20", "error:20", "ok", "ok"]


def test_a_missed_probe_is_an_alarm_and_still_ok(tmp_path):
    with homed_grbl(tmp_path, "fluidnc") as grbl:
        assert grbl.ask("G91 G38.2 Z-5 F100\n", 3) == ["ALARM:5", "[PRB:-1.000,-1.000,-6.000,0.000:0]", "ok"]


@pytest.mark.parametrize(("firmware", "at_once"), [("grblhal", False), ("fluidnc", True)])
def test_m62_waits_for_the_next_move_on_grblhal(tmp_path, monkeypatch, firmware, at_once):
    with homed_grbl(tmp_path, firmware, vacuum="digital") as grbl:
        switched = []
        monkeypatch.setattr(grbl.table, "set_vacuum", switched.append)
        grbl.ask("M62 P0\nG4 P0\n", 2)
        assert switched == [True] * at_once
        grbl.ask(MOVE + "G4 P0\n", 2)
        assert switched == [True]
