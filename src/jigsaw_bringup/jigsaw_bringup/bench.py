"""A machine whose devices open on first use, so that one can be tried while another is broken."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from jigsaw_bringup.hardware import open_camera, open_devices
from jigsaw_bringup.lock import hold_machine
from jigsaw_bringup.mock.layout import MockPuzzle
from jigsaw_bringup.mock.table import fit_machine
from jigsaw_core.devices import Camera, Devices, WallClock
from jigsaw_core.machine import Machine, load_machine
from jigsaw_motion.drivers.controller import Controller, open_controller
from jigsaw_motion.head import Head


class Bench:
    def __init__(self, machine: Machine, opened: ExitStack) -> None:
        self.machine = machine
        self._opened = opened

    @cached_property
    def controller(self) -> Controller:
        return self._opened.enter_context(open_controller(self.machine.controller))

    @cached_property
    def devices(self) -> Devices:
        if self.machine.is_mock:
            return self._opened.enter_context(open_devices(self.machine))
        return Devices(self, self.controller.gantry, self.controller.gripper, WallClock())

    @cached_property
    def head(self) -> Head:
        return Head(self.machine, self.devices)

    def capture(self) -> bytes:
        return self._camera.capture()

    @cached_property
    def _camera(self) -> Camera:
        return (
            self.devices.camera
            if self.machine.is_mock
            else self._opened.enter_context(open_camera(self.machine))
        )


@contextmanager
def open_bench(machine_file: Path) -> Iterator[Bench]:
    machine = load_machine(machine_file)
    if machine.is_mock:
        machine = fit_machine(machine, MockPuzzle())  # its pieces then lie together, in view
    with hold_machine(machine_file), ExitStack() as opened:
        yield Bench(machine, opened)
