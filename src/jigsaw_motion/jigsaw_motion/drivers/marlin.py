"""The dialect of Marlin 2."""

import math
import operator
import re
from collections.abc import Sequence
from functools import reduce

from jigsaw_core.device_settings import NONE, ControllerSettings, MarlinSettings
from jigsaw_core.errors import Fault
from jigsaw_core.stop import StopLatch
from jigsaw_motion.drivers.dialect import AxisLimits, Description, axis_words
from jigsaw_motion.drivers.printer import PrinterDialect
from jigsaw_motion.drivers.printer_replies import Coordinates, Ok, Reply, Switch, parse_marlin
from jigsaw_motion.drivers.serial_line import SerialLine

QUICK_STOP = "M410\n"
KILL = QUICK_STOP + "M112\n"  # alone, it lets the motors run for 0.6 s while its message goes out
QUICK_STOP_SECONDS = 2  # it blocks for a second as it arrives, and again when its turn in the queue comes
HALTED = "Error:Printer halted"
FAN_UPDATE = "G4 P110"  # fan outputs follow their commands ten times a second
TURN_TOLERANCE = 0.5  # degrees
MOTOR_STEPS_A_TURN = 3200  # of an extruder's motor, as boards are shipped
LUMENPNP = "LumenPnP"

_WORD = re.compile(r"([A-Z]):? ?(-?[0-9]+(?:\.[0-9]+)?)")


class MarlinDialect(PrinterDialect):
    halts_whole_queue = False

    def __init__(self, controller: ControllerSettings, settings: MarlinSettings, stop: StopLatch) -> None:
        line = SerialLine("Marlin board", settings.port, settings.baud, controller, stop)
        super().__init__(line, parse_marlin, controller, settings)
        self._settings, self._turn_axis = settings, settings.turn_axis.upper()
        self._identity, self._axes = "", ""
        self._line_number = 0
        self._homing = self._halted = False

    @property
    def firmware(self) -> str:
        return " ".join(self._identity.split()[:2])

    def connect(self) -> None:
        self._synchronise()
        self._axes = "".join(self.position())

    def setup_problem(self, thorough: bool) -> str | None:
        if self._settings.turn_axis != NONE and self._turn_axis not in self._axes:
            return f"has no {self._turn_axis} axis, only {', '.join(self._axes)}; correct turn_axis"
        return None

    def describe(self) -> Description:
        least, greatest = (self._report("M211", label) for label in ("Min:", "Max:"))
        steps, speeds, accelerations = (self._report("M503", code) for code in ("M92 ", "M203 ", "M201 "))
        travel_acceleration = self._report("M503", "M204 ", "T")["T"]
        outputs: dict[str, dict[str, object]] = {
            "fan": {"vacuum_on": ["M106 S255"], "vacuum_off": ["M107"]},
            "second fan": {"vacuum_on": ["M106 P1 S255"], "vacuum_off": ["M107 P1"]},
            "both fans": {"vacuum_on": ["M106 P1 S255", "M106 S255"], "vacuum_off": ["M107 P1", "M107"]},
            "spindle": {"vacuum_on": ["M3 O255"], "vacuum_off": ["M5"]},
        }
        if LUMENPNP in self._identity:  # above the middle of Z, its second nozzle goes down
            greatest["Z"] = (least["Z"] + greatest["Z"]) / 2
            outputs = {"both fans": outputs["both fans"]}
        axes = [
            AxisLimits(
                least[axis], greatest[axis], speeds[axis], min(accelerations[axis], travel_acceleration)
            )
            for axis in "XYZ"
        ]
        settings: dict[str, object] = {"turn_axis": NONE}
        if LUMENPNP in self._identity or {"z_min", "z_max"} & set(self._inputs()) == {"z_max"}:
            settings["homing_lift"] = 0.0
        turning = next((axis for axis in "ABCE" if axis in self._axes), None)
        if turning is None:
            return Description(axes, outputs, settings)
        units = MOTOR_STEPS_A_TURN / 360 / steps["E"] if turning == "E" else 1.0
        settings |= {"turn_axis": turning.lower(), "turn_units_per_degree": round(units, 7)}
        return Description(axes, outputs, settings, min(speeds[turning], self._feed / 60) / units)

    def halt(self) -> None:
        """A quick stop keeps the motors and outputs on. It ends only one move, so homing is killed."""
        if self._moving:
            self.line.send_urgent(KILL if self._homing else QUICK_STOP)

    def home(self) -> None:
        for line in ("G21", "M220 S100", "M84 S0"):  # the last keeps idle motors on
            self._command(line)
        self._homing = True
        try:
            with self._in_motion():
                self._command(f"G28 R{self._settings.homing_lift:g}", self._homing_timeout)
                self._command("M400", self._homing_timeout)
        finally:
            self._homing = False
        self._command("M420 S0", optional=True)  # a stored bed mesh would bend every height
        if self._turn_axis == "E":
            self._free_extruder()
        self._rise_clear()

    def move(self, target: dict[str, float], turn: float | None, rise_to: float | None = None) -> None:
        # As it reports positions, so that lifting from a reported one moves nothing sideways.
        target = {axis: round(value, 2) for axis, value in target.items()}
        turning = {} if turn is None else {self._turn_axis: turn}
        self._travel([f"G1 {axis_words(target | turning)} F{self._feed:g}"], target, rise_to)
        if turn is not None:
            reached = self.position()[self._turn_axis]
            if abs(reached - turn) > TURN_TOLERANCE * abs(self._settings.turn_units_per_degree) + 0.01:
                raise self.line.fault(
                    Fault.CONTROLLER_ERROR,
                    f"turned to {self._turn_axis}{reached:g}, not {self._turn_axis}{turn:.2f};"
                    " that axis's limits must allow half a turn each way from 0",
                )

    def switch_outputs(self, codes: Sequence[str]) -> None:
        self.run([*codes, FAN_UPDATE])

    def closed_inputs(self) -> set[str]:
        return {name for name, closed in self._inputs().items() if closed}

    def is_closed(self, name: str) -> bool:
        if name not in (inputs := self._inputs()):
            raise self.line.fault(Fault.CONTROLLER_ERROR, f"has no input {name}, only {', '.join(inputs)}")
        return inputs[name]

    def _inputs(self) -> dict[str, bool]:
        return {each.name: each.closed for each in self._command("M119") if isinstance(each, Switch)}

    def _free_extruder(self) -> None:
        """Let it turn cold and unscaled, and forget whole turns, as a print leaves thousands."""
        for line in ("M302 S0", "M221 S100", "M200 D0"):
            self._command(line, optional=True)
        within_a_turn = math.remainder(self.position()["E"], 360 * self._settings.turn_units_per_degree)
        self._command(f"G92 E{within_a_turn:.4f}")

    def _report(self, command: str, label: str, needed: str = "XYZ") -> dict[str, float]:
        """Return the numbers after a label in the answer to a command, by their letters."""
        parts = [text.partition(label)[2] for text in self.run([command])]
        words = [word for part in parts for word in _WORD.findall(part.partition("Max:")[0])]
        values = {letter: float(number) for letter, number in words}
        if not set(needed) <= set(values):
            raise self.line.fault(Fault.CONTROLLER_ERROR, f"answers {command} with no {label.strip(': ')}")
        return values

    def _frame(self, line: str) -> str:
        """With a number and a checksum, the board refuses a line that noise has changed."""
        self._line_number += 1
        numbered = f"N{self._line_number} {line}"
        return f"{numbered}*{reduce(operator.xor, numbered.encode())}\n"

    def _synchronise(self) -> None:
        self._in_step, halted, self._halted = False, self._halted, False
        if halted or (identity := self._identify()) is None:
            self.line.close()  # only a reset wakes a halted board, and reopening the port resets many
            identity = self._identify()
        if identity is None:
            raise self.line.fault(
                Fault.TIMEOUT,
                f"gave no answer in {self._reply_timeout:g} s; reset it, and check the baud rate",
            )
        if "Klipper" in identity:
            raise self.line.fault(Fault.GARBLED_REPLY, "runs Klipper; set controller.driver to klipper")
        self._identity, self._line_number = identity, -1
        self._command("M110 N0")
        self._command("M400", self._move_timeout)

    def _heed(self, text: str) -> Reply:
        self._halted |= text.startswith(HALTED)
        return super()._heed(text)

    def _await_rest(self) -> None:
        self._in_step = False
        if self._halted:
            return
        if self._homing:
            self._halted = any(text.startswith(HALTED) for text in self.line.lines(self._reply_timeout))
            return
        seconds = self._reply_timeout + QUICK_STOP_SECONDS
        if self._unanswered not in ("", "M400"):
            # A quick stop overtakes a move that is not yet planned, which would then run in full.
            next((text for text in self.line.lines(seconds) if isinstance(parse_marlin(text), Ok)), None)
        if self._unanswered != "M400":
            self.line.send_urgent(QUICK_STOP)
        self.line.send_urgent("M114\n")
        for text in self.line.lines(2 * seconds):
            if isinstance(reply := parse_marlin(text), Coordinates):
                self._rest_at(reply)
                return
