"""What Marlin and Klipper send. Both print free text, so only a line with a damaged byte is noise."""

import re
from dataclasses import dataclass

from jigsaw_core.errors import Fault


@dataclass(frozen=True)
class Ok:
    text: str = ""  # the rest of the line


@dataclass(frozen=True)
class Busy:
    pass


@dataclass(frozen=True)
class Coordinates:
    axes: dict[str, float]


@dataclass(frozen=True)
class Switch:
    name: str
    closed: bool


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class Refusal:
    """The last line was not carried out. Its `ok` is still to come."""

    code: Fault
    reason: str


@dataclass(frozen=True)
class Trouble:
    """The board has stopped, or cannot be trusted."""

    code: Fault
    problem: str


Reply = Ok | Busy | Coordinates | Switch | Note | Refusal | Trouble

_PRINTABLE = re.compile(r"[\t -~]*")
_OK = re.compile(r"ok(?: (.*))?")
_NUMBER = r"-?[0-9]{1,9}\.[0-9]{2,9}"
_COORDINATES = re.compile(rf"(X:{_NUMBER} Y:{_NUMBER} Z:{_NUMBER}(?: [A-Z]:{_NUMBER})*)(?: Count .*)?")
_MARLIN_SWITCH = re.compile(r"([a-z][\w ]*): (open|TRIGGERED)")
_KLIPPER_SWITCH = re.compile(r"// (\S+): (RELEASED|PRESSED)")
_SHOWN = 120  # characters of a board's own words

_RESTARTED = Trouble(Fault.CONTROLLER_RESET, "has restarted, so its position is lost")
_MARLIN_LINES: dict[str, Reply] = {
    "start": _RESTARTED,
    "echo:busy: processing": Busy(),
    "echo:busy: paused for": Trouble(Fault.SOFT_STOP, "is waiting for a press of its own button"),
    "echo:endstops hit": Trouble(Fault.ALARM, "ran into a limit switch"),
    "Error:Printer halted": Trouble(
        Fault.EMERGENCY_STOP, "has halted itself; reset it, or switch it off and on"
    ),
    "Error:Printer stopped": Trouble(Fault.ALARM, "has stopped after an error; reset it"),
    "Printer stopped": Trouble(Fault.ALARM, "has stopped after an error; reset it"),
    "Error:checksum": Trouble(Fault.GARBLED_REPLY, "received a damaged line; check the cable"),
    "Error:No Checksum": Trouble(Fault.GARBLED_REPLY, "received a damaged line; check the cable"),
    "Error:Line Number": Trouble(Fault.GARBLED_REPLY, "lost a line, or has restarted; check the cable"),
    "echo:Unknown command": Refusal(Fault.CONTROLLER_ERROR, "this build lacks that command"),
    "echo:Home ": Refusal(Fault.NOT_HOMED, "it must be homed"),
    "echo: cold extrusion prevented": Refusal(Fault.CONTROLLER_ERROR, "it will not turn a cold extruder"),
    "echo: too long extrusion prevented": Refusal(Fault.CONTROLLER_ERROR, "that is too far for its extruder"),
}
_KLIPPER_LINES: dict[str, Reply] = {
    "// Klipper state: Shutdown": Trouble(Fault.EMERGENCY_STOP, "has shut down; its log gives the cause"),
    "// Klipper state: Disconnect": _RESTARTED,
    "// Unknown command": Refusal(Fault.CONTROLLER_ERROR, "its configuration lacks that command"),
    "!! Must home axis first": Refusal(Fault.NOT_HOMED, "it must be homed, as its motors were switched off"),
    "!! Move out of range": Refusal(Fault.OUT_OF_RANGE, "that is beyond position_min or position_max"),
}


def parse_marlin(line: str) -> Reply:
    return _parse(line, _MARLIN_LINES, "Error:", _MARLIN_SWITCH)


def parse_klipper(line: str) -> Reply:
    return _parse(line, _KLIPPER_LINES, "!!", _KLIPPER_SWITCH)


def _parse(line: str, known: dict[str, Reply], error_prefix: str, switch: re.Pattern[str]) -> Reply:
    if not _PRINTABLE.fullmatch(line):
        return Trouble(Fault.GARBLED_REPLY, f"sent {line[:60]!r}; check the cable and the baud rate")
    if match := _OK.fullmatch(line):
        return Ok(match[1] or "")
    if match := _COORDINATES.fullmatch(line):
        return Coordinates({word[0]: float(word[2:]) for word in match[1].split()})
    if match := switch.fullmatch(line):
        return Switch(match[1].replace(" ", "_"), match[2] in ("TRIGGERED", "PRESSED"))
    for start, reply in known.items():
        if line.startswith(start):
            return reply
    if line.startswith(error_prefix):
        return Refusal(Fault.CONTROLLER_ERROR, line.removeprefix(error_prefix).strip()[:_SHOWN])
    return Note(line)
