"""The machine file's `controller` and `camera` sections. No port or device has a default."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from jigsaw_core.errors import InputError
from jigsaw_core.settings import setting

CLEARCORE_JOG_COUNTS = 6523
NONE = "none"

_INPUT_NAME = re.compile(r"(not )?[\w.-]+", re.ASCII)
# It leaves out comments, checksums, `$` settings, and the characters that GRBL acts on at once.
_PLAIN_CODE = re.compile(r"[A-Za-z][\w .=+-]{0,68}", re.ASCII)
_G_CODE_BUT_DWELL = re.compile(r"^(?![A-Z_]{2}).*G *(?!0*4(?![0-9]))[0-9]", re.IGNORECASE)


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
class GaugeSettings:
    query: tuple[str, ...] = setting("the G-code lines that make the board report the pressure")
    label: str = setting("the text that comes just before the reading")
    sealed: tuple[float, float] = setting("least and greatest reading with a piece on the cup")


@dataclass(frozen=True, kw_only=True)
class GcodeSettings:
    """What GRBL, Marlin and Klipper share. A switch is an input's name, after `not` if it reads reversed."""

    port: str = setting("the serial device, or its USB id as usb:VENDOR:PRODUCT")
    origin: tuple[float, float, float] = setting(
        "machine coordinates of x = 0, y = 0 and the table's surface"
    )
    baud: int = setting("bits a second", 115200, low=300, high=4_000_000)
    turn_axis: str = setting("the axis that turns the cup, or none")
    turn_units_per_degree: float = setting("negative if the axis counts clockwise, seen from above", 1.0)
    turn_homes: bool = setting("false if that axis has no switch, so that its zero does not repeat", True)
    vacuum_on: tuple[str, ...] = setting("G-code lines that make the cup suck")
    vacuum_off: tuple[str, ...] = setting("G-code lines that vent it")
    vacuum_switch: str = setting("the input that closes once the cup has sealed", NONE)
    vacuum_gauge: GaugeSettings | None = setting("a pressure sensor, in place of that switch", None)
    seat_switch: str = setting("the input that closes when the cup is pushed up", NONE)
    probe_trip: float = setting("how far the cup is pushed up when its switch closes", 0.3, low=0, high=5)
    move_timeout: float = setting("seconds that the longest move may take", 60.0, low=0.01, high=3600)

    def __post_init__(self) -> None:
        section = f"controller.{type(self).__name__.removesuffix('Settings').lower()}"
        if self.turn_units_per_degree == 0:
            raise InputError(f"{section}.turn_units_per_degree cannot be 0")
        for name in ("turn_axis", "seat_switch", "vacuum_switch"):
            if not _INPUT_NAME.fullmatch(value := getattr(self, name)):
                raise InputError(f"{section}.{name} must be one name, or none, and not {value!r}")
        on, off = self.vacuum_codes
        if not (on and off):
            raise InputError(f"{section}.vacuum_on and vacuum_off must each have a line of G-code")
        for code in (*on, *off, *(self.vacuum_gauge.query if self.vacuum_gauge else ())):
            if not _PLAIN_CODE.fullmatch(code) or _G_CODE_BUT_DWELL.search(code):
                raise InputError(
                    f"{section} cannot send {code!r}: a vacuum code is one command with no comment,"
                    " and no G-word but G4"
                )

    @property
    def vacuum_codes(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The lines for on, and those for off."""
        return self.vacuum_on, self.vacuum_off


@dataclass(frozen=True, kw_only=True)
class GrblSettings(GcodeSettings):
    turn_axis: Literal["a", "b", "c", "none"] = setting("the axis that turns the cup", "a")
    vacuum: Literal["flood", "mist", "spindle", "digital"] = setting("the output: M8, M7, M3 or M64", "flood")
    vacuum_pin: int = setting("the P number of a digital output", 0, low=0, high=255)
    vacuum_on: tuple[str, ...] = setting("G-code lines that make the cup suck, in place of `vacuum`", ())
    vacuum_off: tuple[str, ...] = setting("G-code lines that vent it", ())
    seat_switch: str = setting("the letter of its pin in a status report; P is the probe", "P")
    probe_feed: float = setting("mm/min while measuring with the switch", 300.0, low=1, high=10_000)

    @property
    def vacuum_codes(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        if self.vacuum_on or self.vacuum_off:
            return self.vacuum_on, self.vacuum_off
        # M64 acts at once, as no move is ever left queued; M62 would wait for the next move on grblHAL.
        on, off = {
            "flood": ("M8", "M9"),
            "mist": ("M7", "M9"),
            "spindle": ("M3 S100000", "M5"),  # any speed over the board's greatest is full power
            "digital": (f"M64 P{self.vacuum_pin}", f"M65 P{self.vacuum_pin}"),
        }[self.vacuum]
        return (on,), (off,)


@dataclass(frozen=True, kw_only=True)
class PrinterSettings(GcodeSettings):
    """Firmware made for 3D printers, which has no rapid move of its own and may home Z downward."""

    feed: float = setting("mm/min; the board keeps each axis within its own limit", 9000.0, low=1, high=1e6)
    homing_lift: float = setting(
        "how far the head rises before it homes sideways; 0 if Z homes first and upward", 10.0, low=0, high=50
    )


@dataclass(frozen=True, kw_only=True)
class MarlinSettings(PrinterSettings):
    turn_axis: Literal["a", "b", "c", "e", "none"] = setting("the axis that turns the cup", "e")
    vacuum_on: tuple[str, ...] = setting("G-code lines that make the cup suck", ("M106 S255",))
    vacuum_off: tuple[str, ...] = setting("G-code lines that vent it", ("M107",))


@dataclass(frozen=True, kw_only=True)
class KlipperSettings(PrinterSettings):
    """`port` is the pseudo-terminal of Klipper's host program, and `turn_axis` names a manual_stepper."""

    api_socket: Path = setting("the host program's socket, from which its configuration is read")


@dataclass(frozen=True)
class ControllerSettings:
    driver: Literal["mock", "clearcore", "grbl", "marlin", "klipper", "ros"] = setting(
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
    marlin: MarlinSettings | None = setting("a Marlin 2 board", None)
    klipper: KlipperSettings | None = setting("Klipper, on this computer", None)

    def __post_init__(self) -> None:
        if self.driver != "ros":
            _require_section("controller", self)

    @property
    def gcode(self) -> GcodeSettings | None:
        """The driver's section, if it speaks G-code."""
        return {"grbl": self.grbl, "marlin": self.marlin, "klipper": self.klipper}.get(self.driver)

    @property
    def blind_lift(self) -> float:
        """How far homing may raise the head after power-up, when it cannot know how high the head is."""
        if isinstance(self.gcode, PrinterSettings):
            return self.gcode.homing_lift
        if self.driver != "clearcore" or self.clearcore is None:
            return 0.0
        return self.clearcore.blind_lift_jogs * CLEARCORE_JOG_COUNTS / self.clearcore.z_counts_per_mm

    @property
    def can_turn(self) -> bool:
        """Say whether the cup turns. A machine whose cup does not can scan and solve, but not assemble."""
        return self.gcode is None or self.gcode.turn_axis != NONE

    @property
    def turn_is_homed(self) -> bool:
        return self.gcode is None or (self.gcode.turn_homes and self.gcode.turn_axis != "e")

    @property
    def has_seat_sensor(self) -> bool:
        return self.gcode is None or self.gcode.seat_switch != NONE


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
