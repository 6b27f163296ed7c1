"""A machine file's twin, whose ports and camera lead to emulators on a mock table."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

import yaml

from jigsaw_bringup.job.mock import MockPuzzle, open_mock
from jigsaw_core.calibration_file import save_calibration
from jigsaw_core.machine import Machine
from jigsaw_core.storage import write_atomically
from jigsaw_sim.careful import careful_calibration
from jigsaw_sim.emulators.rig import Emulation, emulate_machine

MACHINE_NAME = "machine.yaml"
CALIBRATION_NAME = "calibration.yaml"


@contextmanager
def open_emulation(machine: Machine, puzzle: MockPuzzle, folder: Path, firmware: str) -> Iterator[Emulation]:
    """Serve the emulators, and write their own machine file and calibration into the folder."""
    with (
        open_mock(replace(machine, calibration=folder.absolute() / CALIBRATION_NAME), puzzle, folder) as mock,
        emulate_machine(mock.machine, mock.table, folder, firmware) as emulation,
    ):
        twin = emulation.machine
        save_calibration(careful_calibration(twin), twin, twin.calibration)
        plain = json.loads(json.dumps(asdict(twin), default=str))  # paths become text
        write_atomically(
            folder / MACHINE_NAME, yaml.safe_dump(plain, default_flow_style=None, sort_keys=False).encode()
        )
        yield emulation
