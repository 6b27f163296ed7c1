"""Shipped machines on emulated boards, with their waits shortened."""

import re
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from jigsaw_bringup.machines import SHIPPED_MACHINES
from jigsaw_bringup.mock.emulation import MACHINE_NAME, open_emulation
from jigsaw_bringup.mock.layout import MockPuzzle
from jigsaw_bringup.mock.table import fit_machine
from jigsaw_core.calibration_file import save_calibration
from jigsaw_core.errors import MachineFault
from jigsaw_core.machine import load_machine
from jigsaw_core.stop import StopLatch
from jigsaw_job.controls import Controls
from jigsaw_motion.drivers.controller import open_controller
from jigsaw_sim.calibration.careful import careful_calibration
from jigsaw_sim.emulators.rig import Emulation, emulate_machine
from jigsaw_sim.mock.table import MockTable
from support.waiting import in_background, wait_for

HALTS = re.compile(rb"!|M410|M112")
PATIENT = 20.0  # a reply timeout that no load on the test computer reaches
IMPATIENT = 1.0  # for tests that wait for it to pass


def quick_machine(name, reply_timeout=PATIENT, speed=0.0, **driver_settings):
    """A shipped machine file, which still names real ports: never open it without emulators."""
    machine = load_machine(SHIPPED_MACHINES[name])
    driver = machine.controller.driver
    section = replace(getattr(machine.controller, driver), **driver_settings)
    return replace(
        machine,
        controller=replace(machine.controller, reply_timeout=reply_timeout, **{driver: section}),
        speeds=replace(machine.speeds, vacuum_dwell=0.0),
        mock=replace(machine.mock, seal_seconds=0.0, grid=(2, 2), printed=False, speed=speed),
    )


@dataclass
class EmulatedJob:
    machine_file: Path
    emulation: Emulation

    def verdict(self):
        return self.emulation.table.verdict()


@contextmanager
def emulated_job(name, tmp_path, grid=(4, 6), firmware="grblhal", speed=0.0, **driver_settings):
    """Serve a calibrated machine, with small areas, for `jigsaw run` or a launch file in any process."""
    folder = tmp_path / "emulators"
    folder.mkdir()
    machine = fit_machine(quick_machine(name, speed=speed, **driver_settings), MockPuzzle(grid))
    with open_emulation(machine, folder, firmware) as emulation:
        twin = emulation.machine
        save_calibration(careful_calibration(twin), twin, twin.calibration)
        yield EmulatedJob(folder / MACHINE_NAME, emulation)


class Wired:
    """A real driver, its emulated boards and their table."""

    def __init__(self, emulation, controller, stop):
        self.stop = stop
        self.machine, self.table, self.boards = emulation.machine, emulation.table, emulation.boards
        self.board = self.boards[0]
        self.controller, self.gantry, self.gripper = controller, controller.gantry, controller.gripper

    def home(self):
        """As a person does, after any stop."""
        self.stop.release()
        self.gantry.home()
        self.gripper.home()

    def sent(self, board=0):
        return self.boards[board].port.transcript.decode().replace("?", "").splitlines()

    def pick(self):
        """Lift the first piece."""
        at, heights = complex(self.table.surface.centres[0]), self.machine.heights
        self.gantry.move_to(at, heights.travel)
        self.gantry.move_to(at, heights.press)
        self.gripper.set_vacuum(True)
        self.gantry.move_to(at, heights.travel)


@contextmanager
def wired(machine, folder, firmware="grblhal", start=None):
    table = MockTable.create(machine)
    if start:
        table.move(start[0], machine.travel.z[1])
        table.move(*start)
    with (
        emulate_machine(machine, table, folder, firmware) as emulation,
        open_controller(emulation.machine.controller, stop := StopLatch()) as controller,
    ):
        yield Wired(emulation, controller, stop)


@contextmanager
def raises_fault(code, message):
    with pytest.raises(MachineFault, match=message) as caught:
        yield
    assert caught.value.code is code
    assert "\n" not in str(caught.value)


def stop_when(rig, condition):
    in_background(lambda: (wait_for(condition), Controls(rig.stop).stop()))


def once_carrying(rig, act, until_held=False):
    """Act halfway through a move with a piece. With `until_held`, that move lasts until a hold arrives."""
    board = rig.emulation.boards[0]

    def midway():
        if rig.verdict().on_cup and rig.emulation.table.position()[1] >= rig.emulation.machine.heights.travel:
            board.port.transcript.clear()
            act()
            while until_held and not HALTS.search(board.port.transcript):
                board.port.receive(0.01)
        else:
            board.midway = midway

    board.midway = midway


def assert_stands_still(rig):
    board = rig.emulation.boards[0]
    wait_for(lambda: HALTS.search(board.port.transcript))
    time.sleep(0.1)
    position = rig.emulation.table.position()
    time.sleep(0.6)
    after_hold = HALTS.split(board.port.transcript, 1)[1]
    assert rig.emulation.table.position() == position and not re.sub(
        rb"[!?\n]|M410|M11[245]", b"", after_hold
    )
