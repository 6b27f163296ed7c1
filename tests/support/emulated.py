"""Shipped machines on emulated boards, with their waits shortened."""

from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from jigsaw_bringup.machines import SHIPPED_MACHINES
from jigsaw_bringup.mock.emulation import MACHINE_NAME, open_emulation
from jigsaw_bringup.mock.layout import MockPuzzle
from jigsaw_core.errors import MachineFault
from jigsaw_core.machine import load_machine
from jigsaw_motion.drivers.controller import open_controller
from jigsaw_sim.emulators.rig import Emulation, emulate_machine
from jigsaw_sim.mock.table import MockTable

PATIENT = 20.0  # a reply timeout that no load on the test computer reaches
IMPATIENT = 1.0  # for tests that wait for it to pass


def quick_machine(name, reply_timeout=PATIENT, **driver_settings):
    """A shipped machine file, which still names real ports: never open it without emulators."""
    machine = load_machine(SHIPPED_MACHINES[name])
    driver = machine.controller.driver
    section = replace(getattr(machine.controller, driver), **driver_settings)
    return replace(
        machine,
        controller=replace(machine.controller, reply_timeout=reply_timeout, **{driver: section}),
        speeds=replace(machine.speeds, vacuum_dwell=0.0),
        mock=replace(machine.mock, seal_seconds=0.0, grid=(2, 2), printed=False),
    )


@dataclass
class EmulatedJob:
    machine_file: Path
    emulation: Emulation

    def verdict(self):
        return self.emulation.table.verdict()


@contextmanager
def emulated_job(name, tmp_path, grid=(4, 6), firmware="grblhal"):
    """Serve a machine from threads, for `jigsaw run` or a launch file in any process."""

    folder = tmp_path / "emulators"
    folder.mkdir()
    with open_emulation(quick_machine(name), MockPuzzle(grid), folder, firmware) as emulation:
        yield EmulatedJob(folder / MACHINE_NAME, emulation)


class Wired:
    """A real driver, its emulated boards and their table."""

    def __init__(self, emulation, controller):
        self.machine, self.table, self.boards = emulation.machine, emulation.table, emulation.boards
        self.board = self.boards[0]
        self.controller, self.gantry, self.gripper = controller, controller.gantry, controller.gripper

    def home(self):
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
        open_controller(emulation.machine.controller) as controller,
    ):
        yield Wired(emulation, controller)


@contextmanager
def raises_fault(code, message):
    with pytest.raises(MachineFault, match=message) as caught:
        yield
    assert caught.value.code is code
    assert "\n" not in str(caught.value)
