"""Opening the controller that a machine file names."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from jigsaw_core.device_settings import ControllerSettings
from jigsaw_motion.drivers.clearcore import ClearCoreController
from jigsaw_motion.drivers.grbl import GrblController

Controller = ClearCoreController | GrblController


@contextmanager
def open_controller(settings: ControllerSettings) -> Iterator[Controller]:
    """Hold the controller's ports exclusively. Nothing is sent until a device is used."""
    controller: Controller
    if settings.driver == "clearcore" and settings.clearcore:
        controller = ClearCoreController(settings, settings.clearcore)
    elif settings.driver == "grbl" and settings.grbl:
        controller = GrblController(settings, settings.grbl)
    else:
        raise ValueError(f"{settings.driver} is not a serial controller")
    with ExitStack() as ports:
        for line in controller.lines:
            line.open()
            ports.callback(line.close)
        yield controller
