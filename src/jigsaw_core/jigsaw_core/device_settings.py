"""The machine file's `controller` and `camera` sections."""

from dataclasses import dataclass
from typing import Literal

from jigsaw_core.settings import setting


@dataclass(frozen=True)
class ControllerSettings:
    driver: Literal["mock", "clearcore", "grbl"] = setting("which electronics move the machine", "mock")


@dataclass(frozen=True)
class CameraSettings:
    driver: Literal["mock", "adb", "usb", "ros", "folder"] = setting("where photos come from", "mock")
