"""Grbl 1.1, grblHAL and FluidNC: vacuum on an output, turning on a fourth axis, seat sensing by switch."""

import math

from jigsaw_core.device_settings import ControllerSettings, GrblSettings
from jigsaw_core.devices import Position
from jigsaw_core.errors import Fault
from jigsaw_core.stop import StopLatch
from jigsaw_motion.drivers.grbl_board import GrblBoard
from jigsaw_motion.drivers.grbl_replies import Firmware, Probe, Setting
from jigsaw_motion.drivers.homing import HomingGuard
from jigsaw_motion.drivers.serial_line import SerialLine

ARRIVAL_TOLERANCE = 0.1  # mm: more than one step of any machine fit for the job
GREATEST_LIFT = 15.0  # mm of probing for the switch to open
PROBE_PIN = "P"
REPORT_INCHES, FIRST_HOMING_CYCLE, IDLE_DELAY = "13", "44", "1"
SOFT_LIMITS, HARD_LIMITS, FIRST_TURN_TRAVEL, ROTARY_AXES = 20, 21, 133, 376
EXEMPT_ROTARY = 4  # a bit of HARD_LIMITS
Z_ONLY, NEVER_IDLE = "4", "255"


class GrblGantry:
    """Owns the board, so the gripper's calls pass through it."""

    def __init__(self, line: SerialLine, controller: ControllerSettings, settings: GrblSettings) -> None:
        self.board = GrblBoard(line, controller.reply_timeout, settings.move_timeout)
        self.guard = HomingGuard(line)
        self.pending_turn = ""  # a G-code word that joins the next move
        self._homing_timeout = controller.homing_timeout
        self._settings = settings
        self._top = 0.0

    def read_setup(self) -> dict[str, str]:
        """Return the board's settings, having refused those with which it would move wrongly."""
        with self.guard.any_state():
            self.board.synchronise()
            setup = {each.name: each.value for each in self.board.command("$$") if isinstance(each, Setting)}
            problem = self._setup_problem(setup, axes=len(self.board.status().position))
        if problem:  # this is no stop, as a board on hold would not take the corrected setting
            raise self.board.line.fault(Fault.CONTROLLER_ERROR, problem)
        return setup

    def home(self) -> None:
        self.read_setup()
        with self.guard.homing():
            self.pending_turn = ""
            if self.board.firmware is Firmware.FLUIDNC:  # its order of homing is not among the `$$` settings
                self.board.home("$HZ", self._homing_timeout)
            self.board.home("$H", self._homing_timeout)
            self._top = self.board.machine_position()[2]

    def move_to(self, xy: complex, z: float) -> None:
        with self.guard.homed():
            origin = self._settings.origin
            self.rapid(X=origin[0] + xy.real, Y=origin[1] + xy.imag, Z=origin[2] + z)

    def position(self) -> Position:
        with self.guard.homed():
            return self._on_table(self.board.machine_position())

    def live_position(self) -> Position:
        return self._on_table(self.board.last_position or (0.0, 0.0, 0.0))

    def _on_table(self, machine_position: tuple[float, ...]) -> Position:
        (x, y, z, *_), origin = machine_position, self._settings.origin
        return complex(x - origin[0], y - origin[1]), round(z - origin[2], 6)

    def rapid(self, **target: float) -> None:
        """Move in machine coordinates. The line sets its own modes, so no stored offset can shift it."""
        words = [f"{axis}{value:.3f}" for axis, value in target.items()]
        turn, self.pending_turn = self.pending_turn, ""
        self.board.move(" ".join(["G21 G90 G53 G0", *words, turn]).strip())
        reached = dict(zip("XYZ", self.board.machine_position(), strict=False))
        for axis, value in target.items():
            if abs(reached[axis] - value) > ARRIVAL_TOLERANCE:
                raise self.board.line.fault(
                    Fault.CONTROLLER_ERROR, f"stopped at {axis}{reached[axis]:.3f}, not {axis}{value:.3f}"
                )

    def rise_until_switch_opens(self) -> float:
        """Return how far the head had to rise, having put it back."""
        start = self.board.machine_position()[2]
        reach = min(GREATEST_LIFT, self._top - start)
        heard = (
            self.board.move(f"G21 G91 G94 G38.5 Z{reach:.3f} F{self._settings.probe_feed:g}")
            if reach > 0
            else []
        )
        probe = next((reply for reply in heard if isinstance(reply, Probe) and reply.tripped), None)
        if probe is None:
            raise self.board.line.fault(
                Fault.CONTROLLER_ERROR,
                "reads the cup's switch as closed in mid-air; free the cup, or invert $6",
            )
        self.rapid(Z=start)
        return probe.position[2] - start

    def _setup_problem(self, setup: dict[str, str], axes: int) -> str | None:
        turn_axis = self._settings.turn_axis.upper()
        if setup.get(REPORT_INCHES) == "1":
            return "reports in inches; set $13=0"
        if setup.get(FIRST_HOMING_CYCLE, Z_ONLY) != Z_ONLY:
            return "would home sideways before lifting the head; set $44=4"
        if turn_axis != "NONE" and axes < 4:
            return (
                f"has three axes, so it cannot turn pieces; use grblHAL or FluidNC with an {turn_axis} axis,"
                " or set turn_axis to none to scan and solve only"
            )
        if turn_axis != "NONE" and self.board.firmware is Firmware.GRBLHAL:
            return _turn_limits_problem(setup, "ABC".index(turn_axis))
        return None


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


class GrblGripper:
    def __init__(self, gantry: GrblGantry, settings: GrblSettings) -> None:
        self._gantry = gantry
        self._settings = settings

    def home(self) -> None:
        """The board homed the turning axis with the others."""
        self.start_turn(0.0)
        self.finish_turn()

    def start_turn(self, angle: float) -> None:
        with self._gantry.guard.homed():
            if self._settings.turn_axis != "none":
                units = math.degrees(angle) * self._settings.turn_units_per_degree
                self._gantry.pending_turn = f"{self._settings.turn_axis.upper()}{units:.4f}"
            elif angle != 0:
                raise self._gantry.board.line.fault(
                    Fault.CONTROLLER_ERROR,
                    "has no axis to turn the cup, so it can scan and solve but not assemble",
                )

    def finish_turn(self) -> None:
        with self._gantry.guard.homed():
            if self._gantry.pending_turn:
                self._gantry.rapid()

    def set_vacuum(self, on: bool) -> None:
        # M64 acts at once, as no move is ever left queued; M62 would wait for the next move on grblHAL.
        pin = self._settings.vacuum_pin
        codes = {"flood": ("M9", "M8"), "mist": ("M9", "M7"), "digital": (f"M65 P{pin}", f"M64 P{pin}")}
        with self._gantry.guard.any_state():
            self._gantry.board.command(codes[self._settings.vacuum][on])

    def cup_lift(self) -> float:
        """A lift too small to close the switch reads as 0. Probing is only ever upward."""
        with self._gantry.guard.homed():
            self.finish_turn()
            if PROBE_PIN not in self._gantry.board.status().pins:
                return 0.0
            return self._settings.probe_trip + self._gantry.rise_until_switch_opens()

    def holding(self) -> None:
        """There is no pressure sensor."""


class GrblController:
    def __init__(self, controller: ControllerSettings, settings: GrblSettings, stop: StopLatch) -> None:
        line = SerialLine("GRBL board", settings.port, settings.baud, controller, stop)
        self.lines = [line]
        self.gantry = GrblGantry(line, controller, settings)
        self.gripper = GrblGripper(self.gantry, settings)

    def follow_stop(self) -> None:
        if self.lines[0].stop.cause:
            self.gantry.board.halt()

    def check_firmware(self) -> str:
        if self.gantry.read_setup().get(IDLE_DELAY, NEVER_IDLE) != NEVER_IDLE:
            raise self.lines[0].fault(
                Fault.CONTROLLER_ERROR, "releases its motors when idle, so the head can slip; set $1=255"
            )
        return self.gantry.board.firmware.value
