"""Touching, picking and releasing pieces, judged by how far they push the sprung cup up."""

import math
from collections.abc import Callable
from enum import Enum, IntEnum, auto

from jigsaw_core.area import diagonal
from jigsaw_core.calibration import Calibration
from jigsaw_core.devices import Axes, Clock, Position
from jigsaw_core.errors import InputError
from jigsaw_core.machine import Machine
from jigsaw_motion.guard import SAME_PLACE
from jigsaw_motion.head import Head

THINNEST_PIECE, THICKEST_PIECE = 0.5, 1.3  # in piece thicknesses above the table
HOP_CLEARANCE = 0.5  # above what the cup last felt
STRIP_PUSH = 3  # times their accuracy, from clear of the strips to where they should be, and as far again
SENSOR_POLL_SECONDS = 0.02


class Touch(IntEnum):
    """What lies between the cup and the table, a held piece included."""

    NOTHING = 0
    ONE_PIECE = 1
    STACK = 2

    @classmethod
    def of(cls, height: float) -> "Touch":
        """With no seat sensor the height is NaN, and the best is assumed."""
        return (
            cls.NOTHING
            if height < THINNEST_PIECE
            else cls.STACK
            if height > THICKEST_PIECE
            else cls.ONE_PIECE
        )


class Approach(Enum):
    TRAVEL = auto()  # from anywhere, clear of the pieces
    HOP = auto()  # from within 5 mm, lifting less
    SLIDE = auto()  # from within 1 mm, still pressing
    INTO_STRIPS = auto()  # down clear of the strips, and then along the table until they square the piece up


class Hand:
    """Points are the cup's true centre on the table."""

    def __init__(self, machine: Machine, calibration: Calibration, axes: Axes) -> None:
        self.head = Head(machine, axes, calibration.backlash)
        self._machine, self._calibration = machine, calibration
        self._gripper, self._clock = axes.gripper, axes.clock
        self._felt_z = 0.0

    @property
    def position(self) -> Position:
        return self.head.xy, self.head.z

    def home(self) -> None:
        self.head.home()

    def travel(self, xy: complex, z: float) -> None:
        """Bring the turning axis there: straight up or down, or else clear of the pieces."""
        if abs(xy - self.head.xy) > SAME_PLACE:
            self.head.travel(xy, z)
        else:
            self.head.move_z(z)

    def cup_lift(self) -> float:
        return self._gripper.cup_lift()

    def holding(self) -> bool | None:
        return self._gripper.holding()

    def set_vacuum(self, on: bool) -> None:
        self._gripper.set_vacuum(on)

    def press(self, point: complex, angle: float = 0.0, approach: Approach = Approach.TRAVEL) -> float:
        """Press down, and return the height of what is under the cup in piece thicknesses, or else NaN."""
        if approach is Approach.INTO_STRIPS:
            return self._push_into_strips(point, angle)
        self._lower(point, angle, approach)
        return self._feel()

    def place(self, point: complex, angle: float, approach: Approach = Approach.TRAVEL) -> Touch:
        """Press the held piece down, and let go of it if it lies about flat."""
        touch = Touch.of(self.press(point, angle, approach))
        if touch is Touch.ONE_PIECE:
            self.set_vacuum(False)
            await_vacuum(self.holding, False, self._clock, self._machine.speeds.vent_dwell)
        return touch

    def pick(self, point: complex, dwell: float | None = None) -> Touch:
        """Take hold of the top piece at `point`. Return what was there, or NOTHING if the cup is empty."""
        self._lower(point, 0.0, Approach.TRAVEL)
        self._gripper.set_vacuum(True)
        deadline = self._clock.now() + (self._machine.speeds.vacuum_dwell if dwell is None else dwell)
        touch = Touch.of(self._feel())
        if touch is not Touch.NOTHING and await_vacuum(
            self.holding, True, self._clock, deadline - self._clock.now()
        ):
            return touch
        self.set_vacuum(False)
        return Touch.NOTHING

    def _push_into_strips(self, point: complex, angle: float) -> float:
        strips = self._machine.strips
        if strips is None:
            raise InputError("the machine file names no strips")
        clear = STRIP_PUSH * strips.accuracy * diagonal(point - strips.point)
        height = self.press(point + clear, angle)
        if Touch.of(height) is Touch.ONE_PIECE:
            self.head.slide(self.head.xy - 2 * clear)
        return height

    def _lower(self, point: complex, angle: float, approach: Approach) -> None:
        xy = point - self._calibration.cup_offset(angle)
        z = max(self._calibration.table.at(xy) + self._machine.heights.press, self._machine.travel.z[0])
        if approach is Approach.SLIDE:
            self.head.slide(xy, angle)
        elif approach is Approach.HOP:
            self.head.hop(xy, z, angle, above=self._felt_z + HOP_CLEARANCE * self._machine.piece_thickness)
        else:
            self.head.travel(xy, z, angle)

    def _feel(self) -> float:
        if not self._machine.has_seat_sensor:
            return math.nan
        self._felt_z = self.head.z + self._gripper.cup_lift()
        return (self._felt_z - self._calibration.table.at(self.head.xy)) / self._machine.piece_thickness


def await_vacuum(holding: Callable[[], bool | None], sealed: bool, clock: Clock, seconds: float) -> bool:
    """Wait for the cup to seal or to vent, and say whether it has. With no sensor, wait it all and hope."""
    deadline = clock.now() + seconds
    while (reading := holding()) is not sealed:
        left = deadline - clock.now()
        if reading is None:
            clock.sleep(max(left, 0.0))
            return True
        if left <= 0:
            return False
        clock.sleep(SENSOR_POLL_SECONDS)
    return True
