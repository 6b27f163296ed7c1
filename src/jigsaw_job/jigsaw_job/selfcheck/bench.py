"""A machine whose devices open on first use, so that one can be tried while another is broken."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property

from jigsaw_core.devices import Camera, Devices, WallClock
from jigsaw_core.machine import Machine
from jigsaw_motion.drivers.controller import Controller, open_controller
from jigsaw_motion.head import Head


class Bench:
    """`mock` stands in for every device, if the machine is one."""

    def __init__(
        self,
        machine: Machine,
        opened: ExitStack,
        open_camera: Callable[[Machine], AbstractContextManager[Camera]],
        mock: Devices | None,
    ) -> None:
        self.machine = machine
        self._opened, self._open_camera, self._mock = opened, open_camera, mock

    @cached_property
    def controller(self) -> Controller:
        return self._opened.enter_context(open_controller(self.machine.controller))

    @cached_property
    def devices(self) -> Devices:
        return self._mock or Devices(self, self.controller.gantry, self.controller.gripper, WallClock())

    @cached_property
    def head(self) -> Head:
        return Head(self.machine, self.devices)

    def capture(self) -> bytes:
        return self._camera.capture()

    @cached_property
    def _camera(self) -> Camera:
        return (
            self._mock.camera if self._mock else self._opened.enter_context(self._open_camera(self.machine))
        )
