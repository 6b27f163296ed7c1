"""Opening the controller that a machine file names."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from jigsaw_core.device_settings import ControllerSettings
from jigsaw_core.errors import InputError
from jigsaw_core.stop import StopLatch
from jigsaw_motion.drivers.clearcore import ClearCoreController
from jigsaw_motion.drivers.grbl import GrblController

Controller = ClearCoreController | GrblController


@contextmanager
def open_controller(settings: ControllerSettings, stop: StopLatch) -> Iterator[Controller]:
    """Hold the controller's ports exclusively. Nothing is sent until a device is used."""
    controller: Controller
    if settings.driver == "clearcore" and settings.clearcore:
        controller = ClearCoreController(settings, settings.clearcore, stop)
    elif settings.driver == "grbl" and settings.grbl:
        controller = GrblController(settings, settings.grbl, stop)
    else:
        raise InputError(f"controller.driver is {settings.driver}, which only the launch files can run")
    with ExitStack() as ports:
        for line in controller.lines:
            line.open()
            ports.callback(line.close)
        ports.enter_context(stop.listening(controller.follow_stop))
        yield controller
