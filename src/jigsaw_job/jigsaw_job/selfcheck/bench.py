"""A machine whose devices open on first use, so that one can be tried while another is broken."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import cached_property

from jigsaw_core.devices import Camera, Devices, WallClock
from jigsaw_core.machine import Machine
from jigsaw_core.stop import StopLatch
from jigsaw_job.rig import Rig
from jigsaw_motion.drivers.controller import Controller, open_controller
from jigsaw_motion.head import Head


@dataclass
class Bench:
    machine: Machine
    opened: ExitStack
    stop: StopLatch
    open_camera: Callable[[Machine], AbstractContextManager[Camera]]
    make_rig: Callable[[Machine, Devices], Rig]
    mock: Devices | None  # stands in for every device, if the machine is one

    @cached_property
    def controller(self) -> Controller:
        return self.opened.enter_context(open_controller(self.machine.controller, self.stop))

    @cached_property
    def devices(self) -> Devices:
        if self.mock:
            return self.mock
        return Devices(self.controller.gantry, self.controller.gripper, WallClock(), self.stop, self)

    @cached_property
    def head(self) -> Head:
        return Head(self.machine, self.devices)

    @property
    def homed(self) -> bool:
        return "head" in vars(self) and self.head.homed  # without opening any port

    def capture(self) -> bytes:
        return self._camera.capture()

    def park(self) -> None:
        """Leave the head where it is safe to switch off, if it was homed, whoever moved it last."""
        if self.homed:
            self.head.catch_up(self.head.angle)
            self.head.park()

    @cached_property
    def _camera(self) -> Camera:
        return self.mock.camera if self.mock else self.opened.enter_context(self.open_camera(self.machine))
