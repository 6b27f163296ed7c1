"""A whole emulated machine: its boards and a camera, on one mock table."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from jigsaw_core.device_settings import AdbSettings, CameraSettings, ControllerSettings
from jigsaw_core.errors import InputError
from jigsaw_core.machine import Machine
from jigsaw_sim.emulators.clearcore import GantryBoard, GripperBoard
from jigsaw_sim.emulators.grbl import GrblBoard
from jigsaw_sim.emulators.grbl_dialects import DIALECTS
from jigsaw_sim.emulators.klipper import API_SOCKET, KlipperBoard
from jigsaw_sim.emulators.marlin import MarlinBoard
from jigsaw_sim.emulators.phone import ACTIVITY, Phone
from jigsaw_sim.emulators.port import Board
from jigsaw_sim.emulators.webcam import Webcam
from jigsaw_sim.mock.hidden import hidden_machine
from jigsaw_sim.mock.table import MockTable

BOOT_SECONDS = 0.1
PORTS = "*-port"
WEBCAM_NAME = "camera"


class Emulation:
    def __init__(self, machine: Machine, table: MockTable, folder: Path, firmware: str) -> None:
        self.table = table
        controller, self.boards = _make_boards(machine, table, folder, firmware)
        self.camera: Phone | Webcam
        self.serving_camera: AbstractContextManager[None]
        if machine.camera.driver == "usb" and machine.camera.usb:
            lens = hidden_machine(machine).geometry.lens
            usb = replace(
                machine.camera.usb, device=str(folder / WEBCAM_NAME), size=(lens.width, lens.height)
            )
            camera = CameraSettings("usb", settle=0, timeout=machine.camera.timeout, usb=usb)
            self.camera = Webcam(self._photograph, usb)
            self.serving_camera = self.camera.serving(folder / WEBCAM_NAME)
        else:
            adb = AdbSettings(ACTIVITY, app_seconds=0, delete_photos=True, program=str(folder / "adb"))
            camera = CameraSettings("adb", settle=0, timeout=machine.camera.timeout, adb=adb)
            self.camera = Phone(self._photograph)
            self.serving_camera = self.camera.serving(folder / "adb")
        self.machine = replace(machine, controller=controller, camera=camera)  # names no real port or camera

    def swap_table(self, table: MockTable) -> None:
        """Put other things on the table, while the machine stands still."""
        table.take_over(self.table)
        self.table = table
        for board in self.boards:
            board.table = table

    def _photograph(self) -> bytes:
        return self.table.photograph()


@contextmanager
def emulate_machine(
    machine: Machine, table: MockTable, folder: Path, firmware: str = "grblhal"
) -> Iterator[Emulation]:
    """Serve the machine's controller and camera from threads, through paths in `folder`."""
    xy, z = table.position()
    if z > machine.parking_height(z):
        table.move(xy, machine.parking_height(z))  # as the last command would have left it
    emulation = Emulation(machine, table, folder.absolute(), firmware)
    with ExitStack() as running:
        for board in emulation.boards:
            running.enter_context(board.running())
        running.enter_context(emulation.serving_camera)
        yield emulation


def find_emulated(folder: Path) -> tuple[Path, Path]:
    """Return the G-code port and the USB camera of the emulation that runs in a folder."""
    ports, camera = list(folder.glob(PORTS)), folder / WEBCAM_NAME
    if len(ports) != 1 or not camera.is_socket():
        raise InputError(f"no G-code board with a USB camera is emulated in {folder}; start `jigsaw emulate`")
    return ports[0], camera


def _make_boards(
    machine: Machine, table: MockTable, folder: Path, firmware: str
) -> tuple[ControllerSettings, list[Board]]:
    real = machine.controller
    emulated = replace(real, boot_seconds=BOOT_SECONDS, emulated=True)
    port = folder / f"{real.driver}-port"
    if real.driver == "clearcore" and real.clearcore:
        gantry = GantryBoard(folder / "gantry-port", table, real.clearcore)
        gripper = GripperBoard(folder / "gripper-port", table, real.clearcore)
        ports = replace(
            real.clearcore, gantry_port=str(gantry.port.path), gripper_port=str(gripper.port.path)
        )
        return replace(emulated, clearcore=ports), [gantry, gripper]
    if real.driver == "grbl" and real.grbl:
        grbl = replace(real.grbl, port=str(port))
        return replace(emulated, grbl=grbl), [GrblBoard(port, table, grbl, DIALECTS[firmware])]
    if real.driver == "marlin" and real.marlin:
        marlin = replace(real.marlin, port=str(port))
        return replace(emulated, marlin=marlin), [MarlinBoard(port, table, marlin)]
    if real.driver == "klipper" and real.klipper:
        klipper = replace(real.klipper, port=str(port), api_socket=folder / API_SOCKET)
        return replace(emulated, klipper=klipper), [KlipperBoard(port, table, klipper)]
    raise InputError(f"a {real.driver} controller cannot be emulated; `jigsaw demo` runs the mock")
