"""The mock table that lives in a job's folder."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from jigsaw_bringup.mock.files import AFTER_NAME, BEFORE_NAME, SAVED_MACHINE, TABLE_FOLDER, VERDICT_NAME
from jigsaw_bringup.mock.layout import MockPuzzle, lay_out
from jigsaw_core.calibration_file import save_calibration
from jigsaw_core.device_settings import CameraSettings, ControllerSettings
from jigsaw_core.devices import Devices
from jigsaw_core.errors import InputError
from jigsaw_core.images import encode_image
from jigsaw_core.machine import Machine, load_machine, save_machine
from jigsaw_core.settings import read_yaml
from jigsaw_core.stop import StopLatch
from jigsaw_core.storage import write_atomically
from jigsaw_sim.calibration.careful import careful_calibration
from jigsaw_sim.mock.devices import mock_devices
from jigsaw_sim.mock.table import MockTable

GCODE_SYNC_SECONDS = 0.05  # for a G-code board to report that it is idle


@dataclass(frozen=True)
class Mock:
    machine: Machine
    table: MockTable
    devices: Devices


def fit_machine(machine: Machine, puzzle: MockPuzzle, resumed: Path | None = None) -> Machine:
    """Return the machine that `open_mock` would give, for a new job or the one in the folder `resumed`."""
    return (resumed and _saved_machine(machine, resumed)) or lay_out(machine, puzzle)[0]


def mock_of(machine: Machine, puzzle: MockPuzzle, folder: Path) -> Machine:
    """Return a mock with a real machine's table, speeds and sensors, and keep its calibration in `folder`."""
    if not machine.controller.can_turn:
        raise InputError("this machine cannot turn a piece, so it has no assembly to estimate")
    mock = replace(
        machine.mock,
        fit_areas=False,
        seat_sensor=machine.has_seat_sensor,
        command_seconds=machine.mock.command_seconds
        if machine.controller.driver == "clearcore"
        else GCODE_SYNC_SECONDS,
        seal_seconds=min(machine.mock.seal_seconds, machine.speeds.vacuum_dwell / 1.5),
    )
    calibration = folder.absolute() / TABLE_FOLDER / "calibration.yaml"
    twin = replace(
        machine, controller=ControllerSettings(), camera=CameraSettings(), mock=mock, calibration=calibration
    )
    fit_machine(twin, puzzle, folder)  # a puzzle that is too large is refused before anything is written
    calibration.parent.mkdir(exist_ok=True)
    save_calibration(careful_calibration(twin), twin, calibration)
    return twin


@contextmanager
def open_mock(
    machine: Machine, puzzle: MockPuzzle, folder: Path, resume: bool = False, stop: StopLatch | None = None
) -> Iterator[Mock]:
    """Yield a new table, or with `resume` the folder's saved one. On exit, write its picture and verdict."""
    saved = _saved_machine(machine, folder)
    if saved and not resume:
        raise InputError(f"{folder} already holds a mock table; resume its job, or choose a new folder")
    if saved:
        machine, table = saved, MockTable.open(saved, folder / TABLE_FOLDER)
    else:
        machine, pieces, poses = lay_out(machine, puzzle)
        table = MockTable.create(machine, pieces, folder / TABLE_FOLDER, poses, in_batches=True)
        write_atomically(folder / BEFORE_NAME, encode_image(table.overview(), ".jpg"))
        save_machine(machine, folder / SAVED_MACHINE)
    try:
        yield Mock(machine, table, mock_devices(table, stop))
    finally:
        write_atomically(folder / VERDICT_NAME, json.dumps(asdict(table.verdict()), indent=1).encode())
        write_atomically(folder / AFTER_NAME, encode_image(table.overview(), ".jpg"))


def _saved_machine(machine: Machine, folder: Path) -> Machine | None:
    if not (folder / SAVED_MACHINE).exists():
        return None
    saved = load_machine(folder / SAVED_MACHINE)
    # A file that names no table is older than the rough one.
    table = saved.mock.table if "table" in read_yaml(folder / SAVED_MACHINE)["mock"] else "ideal"
    mock = replace(saved.mock, speed=machine.mock.speed, table=table)
    return replace(saved, calibration=machine.calibration, mock=mock)
