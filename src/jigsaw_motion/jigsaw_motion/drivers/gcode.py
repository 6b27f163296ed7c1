"""One driver for GRBL, Marlin and Klipper: vacuum on any output, a turning axis, and switches as sensors."""

import math
import re

from jigsaw_core.device_settings import NONE, GcodeSettings
from jigsaw_core.devices import Position
from jigsaw_core.errors import Fault
from jigsaw_motion.drivers.dialect import Dialect
from jigsaw_motion.drivers.homing import HomingGuard

ARRIVAL_TOLERANCE = 0.1  # mm: more than one step of any machine fit for the job
GREATEST_LIFT = 15.0  # mm of rising for the seat switch to open
LEAST_STEP = 0.2  # mm of that rise between looks at the switch
LIFT_RESOLUTION = 0.04  # mm


class GcodeGantry:
    """Owns the board, so the gripper's calls pass through it."""

    def __init__(self, dialect: Dialect, settings: GcodeSettings) -> None:
        self.dialect = dialect
        self.guard = HomingGuard(dialect.line)
        self.pending_turn: float | None = None  # joins the next move
        self.origin = settings.origin

    def check_setup(self, thorough: bool = False) -> None:
        with self.guard.any_state():
            self.dialect.connect()
        # This is no stop, as a board on hold would not take the corrected setting.
        if problem := self.dialect.setup_problem(thorough):
            raise self.dialect.line.fault(Fault.CONTROLLER_ERROR, problem)

    def home(self) -> None:
        self.check_setup()
        with self.guard.homing():
            self.pending_turn = None
            self.dialect.home()

    def move_to(self, xy: complex, z: float) -> None:
        with self.guard.homed():
            self.rapid(**self._in_machine(xy, z))

    def rise_and_move_to(self, clearance: float, xy: complex, z: float) -> None:
        with self.guard.homed():
            self.rapid(self.origin[2] + clearance, **self._in_machine(xy, z))

    def can_blend(self, clearance: float) -> bool:
        """A rise that the board might cut short must be confirmed before the head goes sideways."""
        return self.dialect.halts_whole_queue and self.origin[2] + clearance <= self.dialect.top

    def position(self) -> Position:
        with self.guard.homed():
            return self._on_table(*map(self.dialect.position().__getitem__, "XYZ"))

    def live_position(self) -> Position:
        return self._on_table(*self.dialect.live_position())

    def rapid(self, rise_to: float | None = None, /, **target: float) -> None:
        """Move in machine coordinates, and confirm the arrival: some boards cut a move short in silence."""
        turn, self.pending_turn = self.pending_turn, None
        self.dialect.move(target, turn, rise_to)
        reached = self.dialect.position()
        for axis, value in target.items():
            if abs(reached[axis] - value) > ARRIVAL_TOLERANCE:
                raise self.dialect.line.fault(
                    Fault.CONTROLLER_ERROR, f"stopped at {axis}{reached[axis]:.3f}, not {axis}{value:.3f}"
                )

    def _in_machine(self, xy: complex, z: float) -> dict[str, float]:
        return {"X": self.origin[0] + xy.real, "Y": self.origin[1] + xy.imag, "Z": self.origin[2] + z}

    def _on_table(self, x: float, y: float, z: float) -> Position:
        return complex(x - self.origin[0], y - self.origin[1]), round(z - self.origin[2], 6)


class GcodeGripper:
    def __init__(self, gantry: GcodeGantry, settings: GcodeSettings) -> None:
        self._gantry, self._dialect, self._settings = gantry, gantry.dialect, settings

    def home(self) -> None:
        """The board homed the turning axis with the others."""
        self.start_turn(0.0)
        self.finish_turn()

    def start_turn(self, angle: float) -> None:
        with self._gantry.guard.homed():
            if self._settings.turn_axis != NONE:
                self._gantry.pending_turn = math.degrees(angle) * self._settings.turn_units_per_degree
            elif angle != 0:
                raise self._dialect.line.fault(
                    Fault.CONTROLLER_ERROR,
                    "has no axis to turn the cup, so it can scan and solve but not assemble",
                )

    def finish_turn(self) -> None:
        with self._gantry.guard.homed():
            if self._gantry.pending_turn is not None:
                self._gantry.rapid()

    def set_vacuum(self, on: bool) -> None:
        with self._gantry.guard.any_state():
            self._dialect.switch_outputs(self._settings.vacuum_codes[0 if on else 1])

    def cup_lift(self) -> float:
        """A lift too small to close the switch reads as 0. A larger one is measured by rising."""
        switch = self._settings.seat_switch
        with self._gantry.guard.homed():
            self.finish_turn()
            if switch == NONE or not self._is_closed(switch):
                return 0.0
            start = self._dialect.position()["Z"]
            highest = min(start + GREATEST_LIFT, self._dialect.top)
            if highest > start and self._dialect.has_probing(switch):
                opens_at = self._dialect.probe_upward(highest - start)
            else:
                opens_at = self._step_upward(start, highest)
            if opens_at is None:
                raise self._dialect.line.fault(
                    Fault.CONTROLLER_ERROR,
                    "reads the cup's switch as closed in mid-air;"
                    f" free the cup, or {self._dialect.inverting_advice}",
                )
            self._gantry.rapid(Z=start)
            return self._settings.probe_trip + opens_at - start

    def holding(self) -> bool | None:
        gauge, switch = self._settings.vacuum_gauge, self._settings.vacuum_switch
        if gauge is None and switch == NONE:
            return None
        with self._gantry.guard.any_state():
            if gauge is None:
                return self._is_closed(switch)
            printed = "\n".join(self._dialect.run(gauge.query))
            reading = re.search(rf"{re.escape(gauge.label)} *(-?[0-9]+(\.[0-9]+)?)", printed)
            if reading is None:
                raise self._dialect.line.fault(
                    Fault.GARBLED_REPLY, f"gave no number after {gauge.label!r}; check vacuum_gauge"
                )
            return min(gauge.sealed) <= float(reading[1]) <= max(gauge.sealed)

    def _is_closed(self, switch: str) -> bool:
        return self._dialect.is_closed(switch.removeprefix("not ")) != switch.startswith("not ")

    def _step_upward(self, closed: float, highest: float) -> float | None:
        """Find the Z at which the switch opens, in steps so short that the cup never lifts its piece."""

        def is_open_at(z: float) -> bool:
            self._gantry.rapid(Z=z)
            return not self._is_closed(self._settings.seat_switch)

        step = max(self._settings.probe_trip, LEAST_STEP)
        while not is_open_at(opened := min(closed + step, highest)):
            if opened == highest:
                return None
            closed = opened
        while opened - closed > LIFT_RESOLUTION:
            middle = (closed + opened) / 2
            closed, opened = (closed, middle) if is_open_at(middle) else (middle, opened)
        return (closed + opened) / 2


class GcodeController:
    def __init__(self, dialect: Dialect, settings: GcodeSettings) -> None:
        self.dialect, self.lines = dialect, [dialect.line]
        self.gantry = GcodeGantry(dialect, settings)
        self.gripper = GcodeGripper(self.gantry, settings)

    def follow_stop(self) -> None:
        if self.dialect.line.stop.cause:
            self.dialect.halt()

    def check_firmware(self) -> str:
        self.gantry.check_setup(thorough=True)
        return self.dialect.firmware
