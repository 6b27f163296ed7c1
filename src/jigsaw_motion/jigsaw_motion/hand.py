"""Touching, picking and releasing pieces, judged by how far they push the sprung cup up."""

from enum import IntEnum

from jigsaw_core.area import diagonal
from jigsaw_core.calibration import Calibration
from jigsaw_core.devices import Axes, Position
from jigsaw_core.errors import InputError
from jigsaw_core.machine import Machine
from jigsaw_motion.guard import SAME_PLACE
from jigsaw_motion.head import Head

# In piece thicknesses above the table. A piece that is only partly in its seat counts as riding high.
THINNEST_PIECE, THICKEST_PIECE = 0.5, 1.3
HOP_CLEARANCE = 0.5  # above what the cup last felt
STRIP_PUSH = 3  # times their accuracy, from clear of the strips to where they should be, and as far again
SENSOR_POLL_SECONDS = 0.02


class Touch(IntEnum):
    """What lies between the cup and the table, a held piece included."""

    NOTHING = 0
    ONE_PIECE = 1
    STACK = 2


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

    def press(self, point: complex) -> Touch:
        self._lower(point, 0.0, hop=False)
        return self._feel()

    def place(self, point: complex, angle: float, *, hop: bool = False, into_strips: bool = False) -> Touch:
        """Press the held piece down, and let go of it if it lies flat."""
        if into_strips:
            touch = self._push_into_strips(point, angle)
        else:
            self._lower(point, angle, hop)
            touch = self._feel()
        if touch is Touch.ONE_PIECE:
            self.set_vacuum(False)
        return touch

    def pick(self, point: complex) -> Touch:
        """Take hold of the top piece at `point`. Return what was there, or NOTHING if the cup is empty."""
        self._lower(point, 0.0, hop=False)
        self._gripper.set_vacuum(True)
        deadline = self._clock.now() + self._machine.speeds.vacuum_dwell
        touch = self._feel()
        if touch is not Touch.NOTHING and self._wait_for_seal(deadline):
            return touch
        self.set_vacuum(False)
        return Touch.NOTHING

    def set_vacuum(self, on: bool) -> None:
        self._gripper.set_vacuum(on)

    def _push_into_strips(self, point: complex, angle: float) -> Touch:
        """Set the held corner piece down clear of the strips, and slide it until they square it up."""
        strips = self._machine.strips
        if strips is None:
            raise InputError("the machine file names no strips")
        clear = STRIP_PUSH * strips.accuracy * diagonal(point - strips.point)
        self._lower(point + clear, angle, hop=False)
        touch = self._feel()
        if touch is Touch.ONE_PIECE:
            self.head.slide(self.head.xy - 2 * clear)
        return touch

    def _lower(self, point: complex, angle: float, hop: bool) -> None:
        xy = point - self._calibration.cup_offset(angle)
        z = max(self._calibration.table.at(xy) + self._machine.heights.press, self._machine.travel.z[0])
        if hop:
            self.head.hop(xy, z, angle, above=self._felt_z + HOP_CLEARANCE * self._machine.piece_thickness)
        else:
            self.head.travel(xy, z, angle)

    def _feel(self) -> Touch:
        self._felt_z = self.head.z + self._gripper.cup_lift()
        height = (self._felt_z - self._calibration.table.at(self.head.xy)) / self._machine.piece_thickness
        if height < THINNEST_PIECE:
            return Touch.NOTHING
        return Touch.ONE_PIECE if height < THICKEST_PIECE else Touch.STACK

    def _wait_for_seal(self, deadline: float) -> bool:
        """Wait out the dwell, unless a sensor ends it early. With no sensor, assume the best."""
        while not (holding := self._gripper.holding()):
            left = deadline - self._clock.now()
            if holding is None:
                self._clock.sleep(max(left, 0.0))
                return True
            if left <= 0:
                return False
            self._clock.sleep(SENSOR_POLL_SECONDS)
        return True
