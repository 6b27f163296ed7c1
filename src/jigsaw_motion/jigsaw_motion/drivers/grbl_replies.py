"""What Grbl 1.1, grblHAL and FluidNC send, and what their numbered errors and alarms mean."""

import re
from dataclasses import dataclass
from enum import Enum

from jigsaw_core.errors import Fault

MOVING_STATES = ("Run", "Jog", "Home")


class Firmware(Enum):
    GRBL = "Grbl"
    GRBLHAL = "grblHAL"
    FLUIDNC = "FluidNC"


@dataclass(frozen=True)
class Ok:
    pass


@dataclass(frozen=True)
class Error:
    code: str  # a number, or words when FluidNC's verbose errors are on


@dataclass(frozen=True)
class Alarm:
    code: int


@dataclass(frozen=True)
class Banner:
    pass


@dataclass(frozen=True)
class Status:
    state: str
    position: tuple[float, ...]
    in_work_coordinates: bool
    work_offset: tuple[float, ...] | None  # sent only now and then
    pins: str
    moving: bool = False


@dataclass(frozen=True)
class Probe:
    position: tuple[float, ...]
    tripped: bool


@dataclass(frozen=True)
class Setting:
    name: str
    value: str


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class Noise:
    text: str


Reply = Ok | Error | Alarm | Banner | Status | Probe | Setting | Note | Noise

_NUMBER = r"-?[0-9]{1,9}(?:\.[0-9]{1,9})?"
_COORDINATES = rf"{_NUMBER}(?:,{_NUMBER}){{2,8}}"
_STATUS = re.compile(rf"<([A-Z][a-z]+)(:[0-9]+)?\|([MW])Pos:({_COORDINATES})((?:\|[^|<>]*)*)>")
_WORK_OFFSET = re.compile(rf"\|WCO:({_COORDINATES})(?:\||$)")
_PINS = re.compile(r"\|Pn:([A-Za-z]*)")
_PROBE = re.compile(rf"\[PRB:({_COORDINATES}):([01])\]")
_ALARM = re.compile(r"ALARM:([0-9]{1,3})")
_SETTING = re.compile(r"\$([\w/]+)=(.*)")
_BANNER = re.compile(r"Grbl(?:HAL)? [0-9]")
_NOTE = re.compile(r"\[(?!PRB:).*\]|>.*:ok")


def parse_reply(line: str) -> Reply:
    if line == "ok":
        return Ok()
    if line.startswith("error:"):
        return Error(line.removeprefix("error:").strip())
    if match := _ALARM.fullmatch(line):
        return Alarm(int(match[1]))
    if match := _STATUS.fullmatch(line):
        state, substate, frame, position, fields = match.groups("")
        offset, pins = _WORK_OFFSET.search(fields), _PINS.search(fields)
        moving = state in MOVING_STATES or state + substate in ("Hold:1", "Door:2")
        work_offset = _numbers(offset[1]) if offset else None
        return Status(state, _numbers(position), frame == "W", work_offset, pins[1] if pins else "", moving)
    if match := _PROBE.fullmatch(line):
        return Probe(_numbers(match[1]), match[2] == "1")
    if match := _SETTING.fullmatch(line):
        return Setting(match[1], match[2])
    if _BANNER.match(line):
        return Banner()
    return Note(line) if _NOTE.fullmatch(line) else Noise(line)


def _numbers(text: str) -> tuple[float, ...]:
    return tuple(map(float, text.split(",")))


_ERRORS = {
    "5": "homing is switched off; fit limit switches and set $22=1",
    "8": "it is still busy",
    "9": "it is locked until it is homed",
    "20": "this build lacks that command; check `vacuum` and `turn_axis` in the machine file",
}
_HOMING_FAILED = "homing failed; check the limit switches"
_ALARMS = {
    1: "a limit switch tripped",
    2: "a move passed its soft limits; make `travel` and `origin` agree with $130 to $132",
    3: "it was reset while moving",
    4: "the cup's switch changed just before probing; check its wiring",
    5: "the probe found nothing",
    6: "it was reset while homing",
    7: "its door opened while homing",
    8: "a limit switch stayed closed after homing; raise $27 or check the switch",
    9: _HOMING_FAILED,
}
_OWN_ALARMS = {
    (Firmware.GRBL, 10): _HOMING_FAILED,
    (Firmware.GRBLHAL, 10): "its emergency stop was pressed",
    (Firmware.GRBLHAL, 11): "it must be homed",
    (Firmware.GRBLHAL, 17): "a motor driver faulted",
    (Firmware.FLUIDNC, 10): "its spindle failed",
    (Firmware.FLUIDNC, 14): "it must be homed",
}
_UNLISTED = "see the firmware's list of codes"


def explain_error(error: Error) -> tuple[Fault, str]:
    code = Fault.NOT_HOMED if error.code == "9" else Fault.CONTROLLER_ERROR
    return code, f"error:{error.code[:60]} ({_ERRORS.get(error.code, _UNLISTED)})"


def explain_alarm(alarm: Alarm, firmware: Firmware) -> tuple[Fault, str]:
    meaning = _ALARMS.get(alarm.code) or _OWN_ALARMS.get((firmware, alarm.code), _UNLISTED)
    if (firmware, alarm.code) == (Firmware.GRBLHAL, 10):
        code = Fault.EMERGENCY_STOP
    else:
        code = Fault.CONTROLLER_RESET if alarm.code in (3, 6) else Fault.ALARM
    return code, f"ALARM:{alarm.code} ({meaning})"
