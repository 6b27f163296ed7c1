"""A whole emulated machine: its boards and a phone, on one mock table."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from jigsaw_core.device_settings import AdbSettings, CameraSettings, ControllerSettings
from jigsaw_core.errors import InputError
from jigsaw_core.machine import Machine
from jigsaw_sim.emulators.clearcore import GantryBoard, GripperBoard
from jigsaw_sim.emulators.grbl import GrblBoard
from jigsaw_sim.emulators.grbl_dialects import DIALECTS
from jigsaw_sim.emulators.phone import ACTIVITY, Phone
from jigsaw_sim.emulators.port import Board
from jigsaw_sim.mock.table import MockTable

BOOT_SECONDS = 0.1


@dataclass(frozen=True)
class Emulation:
    machine: Machine  # names the emulators in place of every real port and camera
    table: MockTable
    boards: list[Board]
    phone: Phone


@contextmanager
def emulate_machine(
    machine: Machine, table: MockTable, folder: Path, firmware: str = "grblhal"
) -> Iterator[Emulation]:
    """Serve the machine's controller and a phone from threads, through paths in `folder`."""
    folder = folder.absolute()
    xy, z = table.position()
    if z > machine.parking_height(z):
        table.move(xy, machine.parking_height(z))  # as the last command would have left it
    controller, boards = _make_boards(machine, table, folder, firmware)
    adb = AdbSettings(ACTIVITY, app_seconds=0, delete_photos=True, program=str(folder / "adb"))
    camera = CameraSettings("adb", settle=0, timeout=machine.camera.timeout, adb=adb)
    phone = Phone(table.photograph)
    with ExitStack() as running:
        for board in boards:
            running.enter_context(board.running())
        running.enter_context(phone.serving(folder / "adb"))
        yield Emulation(replace(machine, controller=controller, camera=camera), table, boards, phone)


def _make_boards(
    machine: Machine, table: MockTable, folder: Path, firmware: str
) -> tuple[ControllerSettings, list[Board]]:
    real = machine.controller
    emulated = replace(real, boot_seconds=BOOT_SECONDS, emulated=True)
    if real.driver == "clearcore" and real.clearcore:
        gantry = GantryBoard(folder / "gantry-port", table, real.clearcore)
        gripper = GripperBoard(folder / "gripper-port", table, real.clearcore)
        ports = replace(
            real.clearcore, gantry_port=str(gantry.port.path), gripper_port=str(gripper.port.path)
        )
        return replace(emulated, clearcore=ports), [gantry, gripper]
    if real.driver == "grbl" and real.grbl:
        board = GrblBoard(folder / "grbl-port", table, machine.travel, real.grbl, DIALECTS[firmware])
        return replace(emulated, grbl=replace(real.grbl, port=str(board.port.path))), [board]
    raise InputError("only a clearcore or grbl controller can be emulated; `jigsaw demo` runs the mock")
