"""The dialect of Grbl 1.1, grblHAL and FluidNC."""

import re
from collections.abc import Sequence

from jigsaw_core.device_settings import NONE, ControllerSettings, GrblSettings
from jigsaw_core.errors import Fault
from jigsaw_core.stop import StopLatch
from jigsaw_motion.drivers.dialect import AxisLimits, Description, Dialect, Point, axis_words
from jigsaw_motion.drivers.grbl_board import GrblBoard
from jigsaw_motion.drivers.grbl_replies import Firmware, Note, Probe, Setting
from jigsaw_motion.drivers.serial_line import SerialLine

PROBE_PIN = "P"
IDLE_DELAY, REPORT_INCHES, LASER_MODE, FIRST_HOMING_CYCLE = "1", "13", "32", "44"
SOFT_LIMITS, HARD_LIMITS, HOMING_DIRECTIONS, PULL_OFF, ROTARY_AXES = 20, 21, 23, 27, 376
FIRST_RATE, FIRST_ACCELERATION, FIRST_TRAVEL, FIRST_TURN_TRAVEL = 110, 120, 130, 133
EXEMPT_ROTARY = 4  # a bit of HARD_LIMITS
Z_ONLY, NEVER_IDLE = "4", "255"

_SPINDLE_ON = re.compile(r"M0?[34](?![0-9])", re.IGNORECASE)


class GrblDialect(Dialect):
    inverting_advice = "invert $6"

    def __init__(self, controller: ControllerSettings, settings: GrblSettings, stop: StopLatch) -> None:
        self.line = SerialLine("GRBL board", settings.port, settings.baud, controller, stop)
        self.board = GrblBoard(self.line, controller.reply_timeout, settings.move_timeout)
        self._settings, self._homing_timeout = settings, controller.homing_timeout
        self._setup: dict[str, str] = {}
        self._axes = 0
        self._home: Point = (0.0, 0.0, 0.0)

    @property
    def firmware(self) -> str:
        return self.board.firmware.value

    def connect(self) -> None:
        self.board.synchronise()
        replies = self.board.command("$$")
        self._setup = {each.name: each.value for each in replies if isinstance(each, Setting)}
        self._axes = len(self.board.status().position)

    def setup_problem(self, thorough: bool) -> str | None:
        setup, turn_axis = self._setup, self._settings.turn_axis.upper()
        if setup.get(REPORT_INCHES) == "1":
            return "reports in inches; set $13=0"
        if setup.get(FIRST_HOMING_CYCLE, Z_ONLY) != Z_ONLY:
            return "would home sideways before lifting the head; set $44=4"
        if int(setup.get(str(HOMING_DIRECTIONS), 0)) & int(Z_ONLY):
            return "would home the head downward; put Z's switch at the top, and take 4 from $23"
        if setup.get(LASER_MODE) == "1" and any(map(_SPINDLE_ON.search, self._settings.vacuum_codes[0])):
            return "is in laser mode, which cuts the spindle output during every move; set $32=0"
        if thorough and setup.get(IDLE_DELAY, NEVER_IDLE) != NEVER_IDLE:
            return "releases its motors when idle, so the head can slip; set $1=255"
        if self._settings.turn_axis == NONE:
            return None
        if self._axes < 4:
            return (
                f"has three axes, so it cannot turn pieces; use grblHAL or FluidNC with an {turn_axis} axis,"
                " or set turn_axis to none to scan and solve only"
            )
        if self.board.firmware is Firmware.GRBLHAL:
            return _turn_limits_problem(setup, "ABC".index(turn_axis))
        return None

    def describe(self) -> Description:
        """Travel is counted from where homing ends, as builds differ in where they put their zero."""
        pull_off = float(self._setup.get(str(PULL_OFF), 1))
        homes_to_least = int(self._number(HOMING_DIRECTIONS))
        axes = []
        for axis, home in enumerate(self._home):
            length = self._number(FIRST_TRAVEL + axis) - 2 * pull_off
            least = home if homes_to_least >> axis & 1 else home - length
            rates = self._number(FIRST_RATE + axis) / 60, self._number(FIRST_ACCELERATION + axis)
            axes.append(AxisLimits(least, least + length, *rates))
        outputs: dict[str, dict[str, object]] = {
            name: {"vacuum": name} for name in ("flood", "mist", "spindle")
        }
        if self.board.firmware is not Firmware.GRBL:
            outputs["digital"] = {"vacuum": "digital", "vacuum_pin": 0}
        if self._axes < 4:
            return Description(axes, outputs, {"turn_axis": NONE})
        return Description(axes, outputs, {"turn_axis": "a"}, self._number(FIRST_RATE + 3) / 60)

    def halt(self) -> None:
        self.board.halt()

    def home(self) -> None:
        if self.board.firmware is Firmware.FLUIDNC:  # its order of homing is not among the `$$` settings
            self.board.home("$HZ", self._homing_timeout)
        self.board.home("$H", self._homing_timeout)
        x, y, z, *_ = self.board.machine_position()
        self._home, self.top = (x, y, z), z

    def move(self, target: dict[str, float], turn: float | None, rise_to: float | None = None) -> None:
        """Each line sets its own modes, so no stored offset can shift it."""
        turning = {} if turn is None else {self._settings.turn_axis.upper(): turn}
        moves = [target | turning] if rise_to is None else [{"Z": rise_to}, target | turning]
        self.board.move(*(f"G21 G90 G53 G0 {axis_words(each)}" for each in moves))

    def position(self) -> dict[str, float]:
        return dict(zip("XYZ", self.board.machine_position(), strict=False))

    def live_position(self) -> Point:
        x, y, z, *_ = self.board.last_position or (0.0, 0.0, 0.0)
        return x, y, z

    def run(self, codes: Sequence[str]) -> list[str]:
        replies = [reply for code in codes for reply in self.board.command(code, "G4" in code.upper())]
        return [reply.text for reply in replies if isinstance(reply, Note)]

    def closed_inputs(self) -> set[str]:
        return set(self.board.status().pins)

    def is_closed(self, name: str) -> bool:
        return name.upper() in self.closed_inputs()

    def has_probing(self, switch: str) -> bool:
        return switch.upper() == PROBE_PIN

    def probe_upward(self, reach: float) -> float | None:
        heard = self.board.move(f"G21 G91 G94 G38.5 Z{reach:.3f} F{self._settings.probe_feed:g}")
        return next((each.position[2] for each in heard if isinstance(each, Probe) and each.tripped), None)

    def _number(self, setting: int) -> float:
        try:
            return float(self._setup[str(setting)])
        except (KeyError, ValueError):
            raise self.line.fault(Fault.CONTROLLER_ERROR, f"does not report its setting ${setting}") from None


def _turn_limits_problem(setup: dict[str, str], number: int) -> str | None:
    """grblHAL limits the turning axis too, to one side of its switch, but the cup turns both ways."""

    def value(name: int) -> float:
        return float(setup.get(str(name), 0))

    travel, rotary = FIRST_TURN_TRAVEL + number, int(value(ROTARY_AXES))
    if value(SOFT_LIMITS) and value(travel):
        return f"has a soft limit on its turning axis, and would alarm at a turn; set ${travel}=0"
    hard = int(value(HARD_LIMITS))
    if hard & 1 and not (hard & EXEMPT_ROTARY and rotary & 1 << number):
        return (
            "has a hard limit on its turning axis, and would alarm at that axis's switch;"
            f" set ${ROTARY_AXES}={rotary | 1 << number} and then ${HARD_LIMITS}={hard | EXEMPT_ROTARY}"
        )
    return None
