"""The machine file's `controller` and `camera` sections. No port or device has a default."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from jigsaw_core.errors import InputError
from jigsaw_core.settings import setting

CLEARCORE_JOG_COUNTS = 6523


@dataclass(frozen=True)
class ClearCoreSettings:
    gantry_port: str = setting("the ClearCore's serial device, or its USB id as usb:2890:8022")
    gripper_port: str = setting("the gripper board's serial device, or its USB id as usb:2341:003D")
    xy_counts_per_mm: float = setting("of the X and Y motors", 256.84, low=1)
    z_counts_per_mm: float = setting("of the Z motor", 800.0, low=1)
    table_z_counts: int = setting("Z at which the free cup just touches the table", 6733, low=0)
    turn_counts_per_degree: float = setting("of the cup's motor", 65536 / 360, low=1)
    encoder_counts_per_z_count: float = setting("of the cup's linear encoder", 0.93357, low=0.001)
    blind_lift_jogs: int = setting(
        "upward jogs before homing a board that has just started", 2, low=0, high=20
    )

    def __post_init__(self) -> None:
        if self.gantry_port == self.gripper_port:
            raise InputError("controller.clearcore.gantry_port and gripper_port must be different ports")


@dataclass(frozen=True)
class GrblSettings:
    port: str = setting("the serial device, or its USB id as usb:VENDOR:PRODUCT")
    origin: tuple[float, float, float] = setting(
        "machine coordinates of x = 0, y = 0 and the table's surface"
    )
    baud: int = setting("bits a second", 115200, low=300, high=4_000_000)
    turn_axis: Literal["a", "b", "c", "none"] = setting("the axis that turns the cup", "a")
    turn_units_per_degree: float = setting("negative if the axis counts clockwise, seen from above", 1.0)
    vacuum: Literal["flood", "mist", "digital"] = setting("the output: M8, M7 or M64", "flood")
    vacuum_pin: int = setting("the P number of a digital output", 0, low=0, high=255)
    probe_trip: float = setting("how far the cup is pushed up when its switch closes", 0.3, low=0, high=5)
    probe_feed: float = setting("mm/min while measuring with the switch", 300.0, low=1, high=10_000)
    move_timeout: float = setting("seconds that the longest move may take", 60.0, low=0.01, high=3600)

    def __post_init__(self) -> None:
        if self.turn_units_per_degree == 0:
            raise InputError("controller.grbl.turn_units_per_degree cannot be 0")


@dataclass(frozen=True)
class ControllerSettings:
    driver: Literal["mock", "clearcore", "grbl", "ros"] = setting(
        "which electronics move the machine; ros for gantry and gripper nodes of your own", "mock"
    )
    emulated: bool = setting("set by `jigsaw emulate`, so that results say that they are simulated", False)
    boot_seconds: float = setting(
        "wait after opening a port, which restarts many boards", 2.0, low=0, high=60
    )
    reply_timeout: float = setting("seconds that a board may take to answer", 3.0, low=0.01, high=600)
    homing_timeout: float = setting("seconds that homing may take", 200.0, low=0.01, high=3600)
    clearcore: ClearCoreSettings | None = setting("the reference robot's two boards", None)
    grbl: GrblSettings | None = setting("a Grbl 1.1, grblHAL or FluidNC board", None)

    def __post_init__(self) -> None:
        if self.driver != "ros":
            _require_section("controller", self)

    @property
    def blind_lift(self) -> float:
        """How far homing may raise the head after power-up, when it cannot know how high the head is."""
        if self.driver != "clearcore" or self.clearcore is None:
            return 0.0
        return self.clearcore.blind_lift_jogs * CLEARCORE_JOG_COUNTS / self.clearcore.z_counts_per_mm

    @property
    def can_turn(self) -> bool:
        """Say whether the cup turns. A machine whose cup does not can scan and solve, but not assemble."""
        return not (self.driver == "grbl" and self.grbl is not None and self.grbl.turn_axis == "none")


@dataclass(frozen=True)
class AdbSettings:
    activity: str = setting("the camera app, as package/activity")
    shutter: tuple[int, int] | None = setting(
        "where to tap; without it, the camera key is pressed", None, low=0
    )
    setup_taps: tuple[tuple[int, int], ...] = setting("taps after opening the app, as on a lens", (), low=0)
    app_seconds: float = setting(
        "wait after opening the app and after each of those taps", 2.0, low=0, high=60
    )
    folder: str = setting("where the app saves photos", "/sdcard/DCIM/Camera")
    delete_photos: bool = setting("remove each photo from the phone once it is fetched", False)
    serial: str | None = setting("which phone, as `adb devices` lists it", None)
    program: str = setting("the adb executable", "adb")


@dataclass(frozen=True)
class UsbSettings:
    device: str = setting("a Video4Linux device, best from /dev/v4l/by-id")
    size: tuple[int, int] = setting("width and height in pixels", low=16, high=20_000)
    exposure: int = setting("in steps of 0.1 ms", 100, low=1)
    focus: int = setting("in the camera's own steps; a fixed lens ignores it", 0, low=0)


@dataclass(frozen=True)
class RosCameraSettings:
    topic: str = setting("a sensor_msgs/Image or CompressedImage topic")


@dataclass(frozen=True)
class FolderSettings:
    path: Path = setting("the photos, given out in the order of their batch.json, or else of their names")


@dataclass(frozen=True)
class CameraSettings:
    driver: Literal["mock", "adb", "usb", "ros", "folder"] = setting("where photos come from", "mock")
    settle: float = setting("seconds for the head to stop shaking before an exposure", 0.25, low=0, high=60)
    timeout: float = setting("seconds that a photo may take", 15.0, low=0.01, high=600)
    adb: AdbSettings | None = setting("an Android phone", None)
    usb: UsbSettings | None = setting("a USB camera", None)
    ros: RosCameraSettings | None = setting("a ROS image topic", None)
    folder: FolderSettings | None = setting("recorded photos", None)

    def __post_init__(self) -> None:
        _require_section("camera", self)


def _require_section(name: str, settings: ControllerSettings | CameraSettings) -> None:
    if settings.driver != "mock" and getattr(settings, settings.driver) is None:
        raise InputError(f"{name}.{settings.driver} is missing, and {name}.driver asks for it")
