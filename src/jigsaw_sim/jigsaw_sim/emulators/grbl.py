"""A Grbl 1.1, grblHAL or FluidNC board, for as much G-code as a pick-and-place sender uses."""

import re
import time
from collections import deque
from pathlib import Path

import numpy as np

from jigsaw_core.device_settings import NONE, GrblSettings
from jigsaw_core.geometry import Floats
from jigsaw_sim.emulators.grbl_dialects import Dialect
from jigsaw_sim.emulators.mechanics import LISTEN_SECONDS, TURN, GcodeBoard, X, Y, Z
from jigsaw_sim.mock.table import MockTable

QUEUE_SECONDS = 0.1  # of silence, after which queued moves are done unasked
WORK_OFFSET = np.array([-12.0, -34.0, -5.0, 0.0])  # as some earlier job might have left it
WORK_OFFSET_EVERY = 10
MODES = {0, 1, 4, 17, 21, 53, 90, 91, 94}
PROBES = {38.2, 38.3, 38.4, 38.5}
PULL_OFF = 1.0

_WORD = re.compile(r"([A-Z])([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))")


class GrblBoard(GcodeBoard):
    def __init__(self, path: Path, table: MockTable, settings: GrblSettings, dialect: Dialect) -> None:
        super().__init__(path, table, settings)
        self.settings = self._limits() | dialect.settings
        self.pins = ""  # buttons held down, as the status report names them
        self._dialect = dialect
        self._axes = ("XYZ" + ("A" if settings.turn_axis == NONE else settings.turn_axis.upper()))[
            : dialect.axes
        ]
        self._moves: deque[Floats] = deque()
        self._held = self._homing = False
        self.restart()

    def restart(self) -> None:
        self._position = np.zeros(4)
        self._moves.clear()
        self._homed, self._locked, self._homing = False, True, False
        self.reset()

    def reset(self) -> None:
        if self._homing or (self._moves and not self._held):
            self.alarm(6 if self._homing else 3)
        self._moves.clear()
        self._cut_coolant_and_spindle()
        self._received = ""
        self._held = self._homing = self._tripped = self._relative = False
        self._last_error = self._reports = 0
        self._late_output: str | None = None
        self.port.say(f"\r\n{self._dialect.banner}")
        if self._dialect.homing_alarm and not self._homed:
            self.port.say(f"ALARM:{self._dialect.homing_alarm}")
        if self._locked:
            self.port.say("[MSG:'$H'|'$X' to unlock]")

    def alarm(self, code: int) -> None:
        self._locked = True
        self._moves.clear()
        self.port.say(f"ALARM:{code}")
        if code in (1, 2, 10):
            self._tripped = True
            self._cut_coolant_and_spindle()
            self.port.say("[MSG:Reset to continue]")

    def hold(self, engaged: bool) -> None:
        """A feed hold, which the board does not announce, or the cycle start that ends it."""
        self._held = engaged and not (self._locked or self._homing)

    def _port_opened(self) -> None:
        if self._dialect.restarts_on_open:
            self.restart()

    def _limits(self) -> dict[str, str]:
        speeds = self.table.machine.speeds
        groups = {
            110: 60 * np.array([*[speeds.xy_speed] * 2, speeds.z_speed, speeds.turn_degrees_per_second]),
            120: np.array([*[speeds.xy_acceleration] * 2, speeds.z_acceleration]),
            130: (self._high - self._low)[:TURN] + 2 * PULL_OFF,
        }
        values = {first + axis: value for first, row in groups.items() for axis, value in enumerate(row)}
        return {"23": "0", "27": f"{PULL_OFF:.3f}"} | {
            str(name): f"{each:.3f}" for name, each in values.items()
        }

    def _cut_coolant_and_spindle(self) -> None:
        self._set_output("M9")
        self._set_output("M5")

    def _step(self) -> None:
        self._take_strikes()
        if byte := self.port.read(QUEUE_SECONDS):
            self._take(byte, self._position)
        else:
            self._finish_moves()
        while "\n" in self._received and not self._tripped and not self._held:
            line = self._received.partition("\n")[0]
            error = self._execute(line.replace(" ", "").upper())
            if error is None:
                return
            self._received = self._received.partition("\n")[2]
            self._last_error = error
            self.port.say(f"error:{error}" if error else "ok")

    def _take(self, byte: str, position: Floats) -> None:
        if byte == "\x18":
            self.reset()
        elif byte == "?":
            self._report(position)
        elif byte in ("!", "~"):
            self.hold(byte == "!")
        elif byte.isascii():
            self._received += byte.replace("\r", "\n")

    def _travel(self, target: Floats) -> bool:
        start = self._position
        halts = ("\x18",) if self._homing else ("\x18", "!")

        def interrupted(seconds: float) -> bool:
            began = time.monotonic()
            while (elapsed := time.monotonic() - began) < seconds:
                byte = self.port.peek(min(seconds - elapsed, LISTEN_SECONDS))
                if byte in halts or self._strikes:
                    return True
                self._take(self.port.read(0), start + (target - start) * elapsed / seconds)
            return False

        return self._glide(target, interrupted, self._homing)

    def _report(self, position: Floats) -> None:
        if self._homing or (self._tripped and self._dialect.mute_when_tripped):
            return
        state = "Alarm" if self._locked else "Hold:0" if self._held else "Run" if self._moves else "Idle"
        if int(self.settings["10"]) & 1:
            fields = [state, f"MPos:{self._format(position)}", "FS:0,0"]
        else:
            fields = [state, f"WPos:{self._format(position - WORK_OFFSET)}", "FS:0,0"]
        if pins := self.pins + "".join(pin for pin, closed in self._inputs().items() if closed):
            fields.append(f"Pn:{pins}")
        self._reports += 1
        if self._reports % WORK_OFFSET_EVERY == 0:
            fields.append(f"WCO:{self._format(WORK_OFFSET)}")
        self.port.say(f"<{'|'.join(fields)}>")

    def _format(self, position: Floats) -> str:
        return ",".join(f"{value:.3f}" for value in position[: self._dialect.axes])

    def _execute(self, line: str) -> int | None:
        """Return the error number, 0 for `ok`, or None if a hold or an alarm came first."""
        if len(line) >= self._dialect.longest_line:
            return 11
        if not line or line.startswith("$"):
            return self._system_command(line)
        if self._last_error and self._dialect.repeats_errors:
            return self._last_error
        if _WORD.sub("", line):
            return 1
        return (
            9
            if self._locked
            else self._gcode([(letter, float(number)) for letter, number in _WORD.findall(line)])
        )

    def _system_command(self, line: str) -> int | None:
        answers = {
            "": (),
            "$$": [f"${name}={value}" for name, value in self.settings.items()],
            "$I": self._dialect.build_info,
            "$G": ["[GC:G0 G54 G17 G21 G90 G94 M5 M9 T0 F0 S0]"],
            "$X": ["[MSG:Caution: Unlocked]"],
        }
        if line == "$H" or (line == "$HZ" and self._dialect.homes_single_axes):
            return self._home(z_only=line == "$HZ")
        if line not in answers:
            return 3
        self._locked &= line != "$X"
        for answer in answers[line]:
            self.port.say(answer)
        return 0

    def _home(self, z_only: bool) -> int | None:
        if not int(self.settings["22"]) & 1:
            return 5
        if self._moves:
            return 8
        if self._dialect.homing_cuts_coolant:
            self._cut_coolant_and_spindle()
        self._homing = True
        for axes in [(Z,)] if z_only else [(Z,), (X, Y, TURN)]:
            if not self._travel(self._towards(self._high, axes)):
                return None
            self._zero(self._high, axes)
        self._homing = False
        if not z_only:
            self._homed, self._locked = True, False
        return 0

    def _gcode(self, words: list[tuple[str, float]]) -> int | None:
        modes = {number for letter, number in words if letter == "G"}
        values = {letter: number for letter, number in words if letter != "G"}
        if not (modes <= MODES | PROBES and set(values) <= set(self._axes + "FMPS")):
            return 20
        if "M" in values:
            return self._switch_output(round(values["M"]), values.get("P"))
        if modes & {90, 91}:
            self._relative = 91 in modes
        if (4 in modes or modes & PROBES) and not self._finish_moves():
            return None
        if not set(values) & set(self._axes):
            return 0
        target = self._target(values, in_machine_coordinates=53 in modes)
        if alarm := self._limit_alarm(target, turning=bool(set(values) & set(self._axes[TURN:]))):
            self.alarm(alarm)
            return None
        if modes & PROBES:
            return self._probe(max(modes & PROBES), target) if "F" in values else 22
        self._moves.append(target)
        return 0

    def _limit_alarm(self, target: Floats, turning: bool) -> int | None:
        """The turning axis has its switch at 0, and limits like any other axis unless they are lifted."""
        soft, hard, rotary = (int(self.settings.get(name, 0)) for name in ("20", "21", "376"))
        turn_travel = float(self.settings.get("133", 0))
        if not self._within_limits(target) or (
            soft and turn_travel and not -turn_travel <= target[TURN] <= 0
        ):
            return 2
        meets_switch = turning and self._position[TURN] * target[TURN] <= 0
        return 1 if meets_switch and hard & 1 and not (hard & 4 and rotary & 1) else None

    def _target(self, values: dict[str, float], in_machine_coordinates: bool) -> Floats:
        target = (self._moves[-1] if self._moves else self._position).copy()
        base = np.zeros(4) if in_machine_coordinates else target if self._relative else WORK_OFFSET
        for axis, letter in enumerate(self._axes):
            if letter in values:
                target[axis] = base[axis] + values[letter]
        return target

    def _switch_output(self, code: int, pin: float | None) -> int | None:
        if code not in self._dialect.outputs:
            return 20
        line = f"M{code + 2 * (code in (62, 63))}" + ("" if pin is None else f"P{pin:g}")
        if code in (62, 63) and self._dialect.outputs_wait_for_next_move:
            self._late_output = line
        elif code in (64, 65) or self._finish_moves():
            self._set_output(line)
        else:
            return None
        return 0

    def _probe(self, mode: float, target: Floats) -> int:
        if self._inputs().get("P", False) != (mode >= 38.4):
            self.alarm(4)
            return 0
        lowest, highest = sorted((self._position[Z], target[Z]))
        tripped = lowest <= (height := self._switch_height()) <= highest
        if tripped:
            target[Z] = height
        self._jump(target)
        if not tripped and mode in (38.2, 38.4):
            self.alarm(5)
        self.port.say(f"[PRB:{self._format(target)}:{tripped:d}]")
        return 0

    def _finish_moves(self) -> bool:
        """Work through the queue, and say whether nothing interrupted it."""
        while self._moves and not self._held:
            if self._late_output:
                self._set_output(self._late_output)
                self._late_output = None
            if mishap := self._take_mishap():
                self._jump((self._position + self._moves[0]) / 2)
                mishap()
            if self._moves and not self._held:
                if not self._travel(self._moves[0]):
                    return False
                self._moves.popleft()
        return not (self._held or self._locked)
