"""The reference robot's two boards, down to their byte-by-byte parser."""

import math
from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from jigsaw_core.device_settings import ClearCoreSettings
from jigsaw_sim.emulators.port import Board
from jigsaw_sim.mock.table import MockTable

NUMBER_TIMEOUT = 1.0
AXES = "XYZ"
LIMITS = (397_000, 808_000, 136_000)
HOME = (0, 0, 136_000)
JOGS = {"d": (0, 39142), "a": (0, -39142), "w": (1, 39142), "s": (1, -39142), "o": (2, 6523), "l": (2, -6523)}
TURN_COUNTS = 65_536
FREE_READING = 5173


class _Sketch(Board):
    """Reads a command byte and its numbers, acts, replies, and then discards one byte whatever it is."""

    def _step(self) -> None:
        command = self.port.read()
        if not (command.isascii() and command.isalnum()):
            self.port.say(f"ERROR: Invalid command: {command}")
            return
        if reply := self._execute(command):
            self.port.say(reply)
        self.port.read()

    def _read_number(self) -> int:
        self.port.peek()
        while (byte := self.port.peek(NUMBER_TIMEOUT)) and byte not in "-0123456789":
            self.port.read()
        text = self.port.read() if byte else ""
        while text and (byte := self.port.peek(NUMBER_TIMEOUT)) and byte in "0123456789":
            text += self.port.read()
        return int(text) if text.strip("-") else 0

    @abstractmethod
    def _execute(self, command: str) -> str | None:
        """Return the reply, or None where the firmware gives none."""


class GantryBoard(_Sketch):
    def __init__(self, path: Path, table: MockTable, settings: ClearCoreSettings) -> None:
        super().__init__(path, table)
        self.alerts = ""  # such as "MotorFaulted "
        self._settings = settings
        self._soft_stop = self._emergency_stop = self._cut_short = False
        xy, z = table.position()
        xy *= settings.xy_counts_per_mm
        self._true = np.rint([xy.real, xy.imag, settings.table_z_counts + z * settings.z_counts_per_mm])
        self.restart()

    def restart(self) -> None:
        """Say nothing, switch the vacuum on, and believe the head to be home."""
        self._believed = np.array(HOME)
        self._cut_short = self._request_lost = True
        self.table.set_vacuum(True)

    def soft_stop(self, engaged: bool) -> None:
        self._soft_stop = engaged
        self.port.say("STOP: Soft Stop Engaged" if engaged else "GO: Soft Stop Released")

    def tap_soft_stop(self) -> None:
        """Press and release within one deceleration: no STOP is sent, and the short move is a success."""
        self._cut_short = True
        self.port.say("GO: Soft Stop Released")

    def emergency_stop(self, engaged: bool) -> None:
        self._emergency_stop = engaged
        self.port.say("STOP: E-Stop Engaged" if engaged else "GO: E-Stop Released")

    def _port_opened(self) -> None:
        """Native USB: the board runs on."""

    def _execute(self, command: str) -> str | None:
        axes = {"m": (0, 1, 2), "x": (0,), "y": (1,), "z": (2,)}.get(command, ())
        targets = {axis: self._read_number() for axis in axes}
        if self._soft_stop:
            return None
        for axis, counts in targets.items():
            if not 0 <= counts <= LIMITS[axis]:
                return f"ERROR: {AXES[axis]} Position {counts} out of range (0 to {LIMITS[axis]})"
        if targets:
            name = "moveAbsolute" + "".join(AXES[axis] for axis in axes)
            return self._motion(name, lambda: self._move(targets))
        if command in JOGS:
            axis, step = JOGS[command]
            return self._motion(
                f"moveRelative{AXES[axis]}", lambda: self._move({axis: self._believed[axis] + step})
            )
        if command == "h":
            return self._motion("homeAllAxes", self._home)
        if command == "p":
            return "SUCCESS: printCurrentPosXYZ {}, {}, {}".format(*self._believed)
        if command in "01":
            self.table.set_vacuum(command == "1")
            return "SUCCESS: vacuumOn" if command == "1" else "SUCCESS: vacuumOff"
        return f"ERROR: Invalid command: {command}"

    def _motion(self, name: str, move: Callable[[], None]) -> str | None:
        self._request_lost = False
        if not (self._emergency_stop or self.alerts):
            move()
        if self._soft_stop or self._emergency_stop or self._request_lost:
            return None
        return f"ERROR: Alerts present: {self.alerts}" if self.alerts else f"SUCCESS: {name}"

    def _move(self, targets: dict[int, int]) -> None:
        steps = np.array([targets.get(axis, at) - at for axis, at in enumerate(self._believed)])
        if mishap := self._take_mishap():
            self._step_motors(steps // 2)
            steps -= steps // 2
            self._cut_short = False
            mishap()
            if self._cut_short or self._soft_stop or self._emergency_stop or self.alerts:
                return
        self._step_motors(steps)

    def _home(self) -> None:
        for axis in range(3):  # Z last, so a low head is dragged across the table
            self._step_motors((HOME - self._true) * np.eye(3, dtype=int)[axis])
        self._believed = np.array(HOME)

    def _step_motors(self, steps: ArrayLike) -> None:
        self._believed = self._believed + np.asarray(steps, int)
        wanted = self._true + steps
        self._true = np.clip(wanted, 0, LIMITS)  # the hard stops
        if (wanted != self._true).any():
            self.table.count_crash()
        x, y, z = self._true.tolist()
        height = (z - self._settings.table_z_counts) / self._settings.z_counts_per_mm
        self.table.move(complex(x, y) / self._settings.xy_counts_per_mm, height)


class GripperBoard(_Sketch):
    def __init__(self, path: Path, table: MockTable, settings: ClearCoreSettings) -> None:
        super().__init__(path, table)
        self.hung = False  # as when the motor does not answer on I2C
        self.ignored_turns = 0  # so many are called a success though the motor never starts
        self.encoder_failures: list[str | None] = []  # "unset" or "overrun", or None for no reply
        self._counts_per_mm = settings.encoder_counts_per_z_count * settings.z_counts_per_mm
        self._setpoint = self._angle = 0

    def _port_opened(self) -> None:
        self.hung = False  # the Due restarts

    def _execute(self, command: str) -> str | None:
        number = self._read_number() if command in "re" else 0
        if self.hung:
            return None
        if command == "r":
            return self._rotate(number)
        if command == "h":
            self._setpoint = 0
            self._turn()
        if command == "d":
            return self._read_encoder()
        names = {
            "h": "homeMotor",
            "p": f"printMotorPosition {self._setpoint} {self._angle}",
            "a": "printEncoderAnalogValue 512",
            "e": "moveEye",
            "1": "setLightOn",
            "0": "setLightOff",
        }
        return f"SUCCESS: {names[command]}" if command in names else f"ERROR: Invalid command: {command}"

    def _rotate(self, counts: int) -> str:
        if not 0 <= counts < TURN_COUNTS:
            return f"ERROR: motorCounts outside of valid range (0-0xFFFF): {counts}"
        self._setpoint = counts
        if self.ignored_turns:
            self.ignored_turns -= 1
        else:
            self._turn()
        return "SUCCESS: rotateMotorAbsolute"

    def _turn(self) -> None:
        self._angle = self._setpoint
        self.table.start_turn(math.remainder(-self._angle / TURN_COUNTS * math.tau, math.tau))
        self.table.finish_turn()

    def _read_encoder(self) -> str | None:
        if self.encoder_failures:
            state = self.encoder_failures.pop(0)
            return state and f"ERROR: printEncoderDigitalValue: timer capture is {state}"
        reading = max(0, round(FREE_READING - self.table.cup_lift() * self._counts_per_mm))
        return f"SUCCESS: printEncoderDigitalValue {reading}"
