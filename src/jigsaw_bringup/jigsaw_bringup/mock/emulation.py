"""A machine file's twin, whose ports and camera lead to emulators on a mock table."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from jigsaw_bringup.mock.layout import MockPuzzle
from jigsaw_bringup.mock.table import fit_machine, open_mock
from jigsaw_core.calibration_file import save_calibration
from jigsaw_core.errors import InputError
from jigsaw_core.machine import Machine, save_machine
from jigsaw_sim.calibration.careful import careful_calibration
from jigsaw_sim.emulators.rig import Emulation, emulate_machine

MACHINE_NAME = "machine.yaml"
CALIBRATION_NAME = "calibration.yaml"


@contextmanager
def open_emulation(machine: Machine, puzzle: MockPuzzle, folder: Path, firmware: str) -> Iterator[Emulation]:
    """Serve the emulators, and write their own machine file and calibration into the folder."""
    machine = replace(machine, calibration=folder.absolute() / CALIBRATION_NAME)
    if fit_machine(machine, puzzle).travel != machine.travel:
        raise InputError("that puzzle does not fit this machine's staging and assembly areas")
    with (
        open_mock(machine, puzzle, folder) as mock,
        emulate_machine(mock.machine, mock.table, folder, firmware) as emulation,
    ):
        twin = emulation.machine
        save_calibration(careful_calibration(twin), twin, twin.calibration)
        save_machine(twin, folder / MACHINE_NAME)
        yield emulation
