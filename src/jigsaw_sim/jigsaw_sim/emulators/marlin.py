"""A Marlin 2 board without the emergency parser, for as much G-code as a pick-and-place sender uses."""

import operator
import re
from functools import reduce
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from jigsaw_core.device_settings import NONE, MarlinSettings
from jigsaw_sim.emulators.mechanics import TURN, X, Y, Z
from jigsaw_sim.emulators.printer import PrinterBoard, parse_words
from jigsaw_sim.mock.table import MockTable

DEFAULT_LIFT = 5.0
MOTOR_STEPS_A_TURN = 3200
LONGEST_EXTRUSION = 200.0
ACCEPTED = ("G21", "M84", "M110", "M200", "M220", "M221", "M410")

_NUMBERED = re.compile(r"(N([0-9]+) *([^*]*))(?:\*([0-9]+))?")


class MarlinBoard(PrinterBoard):
    def __init__(self, path: Path, table: MockTable, settings: MarlinSettings) -> None:
        super().__init__(path, table, settings)
        self.machine_type = "3D Printer"
        self.turn_limits = -np.inf, np.inf
        self._axes = "XYZ" + settings.turn_axis.upper() * (settings.turn_axis != NONE)
        self.restart()

    def restart(self) -> None:
        self._abort_motion()
        self._late_outputs.clear()
        self._cut_outputs()
        self._position = np.zeros(4)
        self._homed = self._killed = self._turns_cold = self.relative = False
        self._line_number = 0
        for line in ("start", "Marlin 2.1.2", "echo:Hardcoded Default Settings Loaded"):
            self.port.say(line)

    def emergency_stop(self) -> None:
        """As M112 or the kill button does. Only a restart ends it, and the fans run on."""
        self._abort_motion()
        self._killed = True
        self.port.say("Error:Printer halted. kill() called!")

    def _port_opened(self) -> None:
        self.restart()

    def _overtake(self, line: str) -> None:
        """A quick stop does not reach a move that waits in the queue of lines."""
        if self._killed:
            self._lines.clear()
        elif line == "M112":
            self.emergency_stop()
        elif line == "M410":
            self._abort_motion()

    def _execute(self, line: str) -> None:
        if self._killed or not (line := self._checked(line)):
            return
        command, _, rest = line.partition(" ")
        halts = self._halts
        for answer in self._answer(command, parse_words(rest), line):
            self.port.say(answer)
        restarted = self._halts != halts and not self._line_number
        if not (self._killed or restarted):
            self.port.say("ok")

    def _checked(self, line: str) -> str:
        """Return the line without its number and checksum, or nothing if they are wrong."""
        if not (match := _NUMBERED.fullmatch(line)):
            return line
        if int(match[2]) != self._line_number + 1 and "M110" not in line:
            error = "Line Number is not Last Line Number+1"
        elif match[4] is None or int(match[4]) != reduce(operator.xor, match[1].encode()):
            error = "checksum mismatch" if match[4] else "No Checksum with line number"
        else:
            self._line_number = int(match[2])
            return match[3]
        for answer in (
            f"Error:{error}, Last Line: {self._line_number}",
            f"Resend: {self._line_number + 1}",
            "ok",
        ):
            self.port.say(answer)
        return ""

    def _answer(self, command: str, words: dict[str, float], line: str) -> list[str]:
        match command:
            case "G0" | "G1":
                return self._queue_move(words)
            case "G4" | "M400":
                self._wait(dwell=words.get("P", 0))
            case "G28":
                return self._home_all(words.get("R", DEFAULT_LIFT))
            case "G90" | "G91":
                self.relative = command == "G91"
            case "G92":
                self._position[TURN] = words.get("E", self._position[TURN])
            case "M302":
                self._turns_cold = words.get("S") == 0
            case "M106" | "M107":
                self._late_outputs.append(line)
            case _ if self._is_wired(line):
                self._set_output(line)
                return [f"echo:{reading}"] if (reading := self._gauge_reading(line)) else []
            case _ if command not in ACCEPTED:
                return self._report(command) or [f'echo:Unknown command: "{line}"']
        return []

    def _wait(self, dwell: float) -> None:
        """Fans follow their commands only ten times a second."""
        if self._moves:
            self.port.say("echo:busy: processing")
        waiting, self._late_outputs = ([], self._late_outputs) if dwell >= 100 else (self._late_outputs, [])
        self._finish_moves()
        self._late_outputs += waiting

    def _queue_move(self, words: dict[str, float]) -> list[str]:
        """Soft limits shorten a move without a word."""
        target, warnings = self._target(words, self._axes), []
        if self._homed:
            target[:TURN] = target.clip(self._low, self._high)[:TURN]
            target[TURN] = np.clip(target[TURN], *self.turn_limits)
        extrusion = abs(target[TURN] - self._planned()[TURN]) * self._axes.endswith("E")
        if extrusion and (not self._turns_cold or extrusion > LONGEST_EXTRUSION):
            warnings.append(f"echo: {'too long' if self._turns_cold else 'cold'} extrusion prevented")
            self._position[TURN] = target[TURN]
        self._moves.append(target)
        return warnings

    def _home_all(self, lift: float) -> list[str]:
        self.port.say("echo:busy: processing")
        if self._finish_moves() and self._home(
            lift, ((Z,), (X, Y)) if self._homes_upward else ((X, Y), (Z,))
        ):
            return self._report("M114")
        if self._line_number and not self._killed:  # a quick stop makes it miss its switch
            self.emergency_stop()
        return []

    def _report(self, command: str) -> list[str]:
        def words(values: ArrayLike, separator: str = "") -> str:
            pairs = zip(self._axes, np.atleast_1d(values).tolist(), strict=False)
            return " ".join(f"{axis}{separator}{value:.2f}" for axis, value in pairs)

        speeds, units = self.table.machine.speeds, abs(self.wiring.turn_units_per_degree)
        match command:
            case "M114":  # where the queue ends, and not where the head is
                return [f"{words(self._planned(), ':')} Count X:0 Y:0 Z:0"]
            case "M115":
                return [f"FIRMWARE_NAME:Marlin 2.1.2 MACHINE_TYPE:{self.machine_type}", "Cap:EEPROM:1"]
            case "M119":
                homing = dict.fromkeys(("x_min", "y_min", "z_max" if self._homes_upward else "z_min"), False)
                states = (
                    f"{name}: {'TRIGGERED' if on else 'open'}"
                    for name, on in (homing | self._inputs()).items()
                )
                return ["Reporting endstop status", *states]
            case "M211":
                least, greatest = (words(corner[:TURN], ":") for corner in (self._low, self._high))
                return ["  M211 S1 ; ON", f"  Min:  {least}   Max:  {greatest}"]
            case "M503":
                fastest = [speeds.xy_speed] * 2 + [speeds.z_speed, speeds.turn_degrees_per_second * units]
                return [
                    f"echo:  M92 {words([80, 80, 400, MOTOR_STEPS_A_TURN / 360 / units])}",
                    f"echo:  M203 {words(fastest)}",
                    f"echo:  M201 {words([speeds.xy_acceleration] * 2 + [speeds.z_acceleration, 1000])}",
                    "echo:  M204 P3000.00 R3000.00 T3000.00",
                ]
        return []
