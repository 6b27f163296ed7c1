import os
from dataclasses import replace
from types import SimpleNamespace

import pytest

from jigsaw_core.errors import Fault
from jigsaw_core.stop import StopLatch
from jigsaw_motion.drivers import serial_line
from jigsaw_motion.drivers.controller import open_controller
from jigsaw_sim.emulators.rig import emulate_machine
from jigsaw_sim.mock.table import MockTable
from support.emulated import IMPATIENT, quick_machine, raises_fault


@pytest.fixture
def controller(tmp_path):
    machine = quick_machine("reference", IMPATIENT)
    with emulate_machine(machine, MockTable.create(machine), tmp_path) as emulation:
        yield emulation.machine.controller


def with_ports(controller, **ports):
    return replace(controller, clearcore=replace(controller.clearcore, **ports))


def test_a_port_is_held_exclusively_and_then_released(controller):
    with (
        open_controller(controller, StopLatch()),
        raises_fault(Fault.BUSY, "in use by another"),
        open_controller(controller, StopLatch()),
    ):
        pass
    with open_controller(controller, StopLatch()) as again:
        assert "reference" in again.check_firmware()


def test_a_missing_second_port_is_named_and_frees_the_first(controller, tmp_path):
    missing = with_ports(controller, gripper_port=str(tmp_path / "absent"))
    with (
        raises_fault(Fault.DISCONNECTED, "gripper board on .*absent cannot be opened"),
        open_controller(missing, StopLatch()),
    ):
        pass
    with open_controller(controller, StopLatch()) as again:
        again.gantry.home()


def test_a_file_that_is_no_port_is_refused(controller, tmp_path):
    (tmp_path / "notes").write_text("mine")
    wrong = with_ports(controller, gantry_port=str(tmp_path / "notes"))
    with raises_fault(Fault.DISCONNECTED, "cannot be opened"), open_controller(wrong, StopLatch()):
        pass
    assert (tmp_path / "notes").read_text() == "mine"


def test_swapped_ports_are_named_before_anything_moves(controller):
    ports = controller.clearcore
    swapped = with_ports(controller, gantry_port=ports.gripper_port, gripper_port=ports.gantry_port)
    with (
        open_controller(swapped, StopLatch()) as opened,
        raises_fault(Fault.GARBLED_REPLY, "swap the two ports"),
    ):
        opened.gantry.home()


def test_a_board_with_other_firmware_is_named(controller, tmp_path):
    grbl = quick_machine("grbl")
    (tmp_path / "other").mkdir()
    with emulate_machine(grbl, MockTable.create(grbl), tmp_path / "other") as other:
        wrong = with_ports(controller, gantry_port=other.machine.controller.grbl.port)
        with (
            open_controller(wrong, StopLatch()) as opened,
            raises_fault(Fault.GARBLED_REPLY, "no reply of its firmware"),
        ):
            opened.gantry.home()


@pytest.mark.parametrize(("boards", "problem"), [(0, "not plugged in"), (1, None), (2, "name one")])
def test_a_usb_id_must_match_exactly_one_port(controller, monkeypatch, boards, problem):
    listed = [SimpleNamespace(device=os.devnull, vid=None, pid=None)]
    listed += [SimpleNamespace(device=controller.clearcore.gripper_port, vid=0x2341, pid=0x3D)] * boards
    monkeypatch.setattr(serial_line.list_ports, "comports", lambda: listed)
    by_id = with_ports(controller, gripper_port="usb:2341:003D")
    if problem:
        with raises_fault(Fault.DISCONNECTED, problem), open_controller(by_id, StopLatch()):
            pass
    else:
        with open_controller(by_id, StopLatch()) as opened:
            assert "reference" in opened.check_firmware()
