"""Opening the controller that a machine file names."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from jigsaw_core.device_settings import ControllerSettings
from jigsaw_core.errors import InputError
from jigsaw_core.stop import StopLatch
from jigsaw_motion.drivers.clearcore import ClearCoreController
from jigsaw_motion.drivers.gcode import GcodeController
from jigsaw_motion.drivers.grbl import GrblDialect
from jigsaw_motion.drivers.klipper import KlipperDialect
from jigsaw_motion.drivers.marlin import MarlinDialect

Controller = ClearCoreController | GcodeController


@contextmanager
def open_controller(settings: ControllerSettings, stop: StopLatch) -> Iterator[Controller]:
    """Hold the controller's ports exclusively. Nothing is sent until a device is used."""
    controller: Controller
    if settings.driver == "clearcore" and settings.clearcore:
        controller = ClearCoreController(settings, settings.clearcore, stop)
    elif settings.driver == "grbl" and settings.grbl:
        controller = GcodeController(GrblDialect(settings, settings.grbl, stop), settings.grbl)
    elif settings.driver == "marlin" and settings.marlin:
        controller = GcodeController(MarlinDialect(settings, settings.marlin, stop), settings.marlin)
    elif settings.driver == "klipper" and settings.klipper:
        controller = GcodeController(KlipperDialect(settings, settings.klipper, stop), settings.klipper)
    else:
        raise InputError(f"controller.driver is {settings.driver}, which only the launch files can run")
    with ExitStack() as ports:
        for line in controller.lines:
            line.open()
            ports.callback(line.close)
        ports.enter_context(stop.listening(controller.follow_stop))
        yield controller


@contextmanager
def open_gcode_controller(settings: ControllerSettings, stop: StopLatch) -> Iterator[GcodeController]:
    with open_controller(settings, stop) as controller:
        assert isinstance(controller, GcodeController)
        yield controller
