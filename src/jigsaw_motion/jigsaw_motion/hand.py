"""Touching, picking and releasing pieces, judged by how far they push the sprung cup up."""

from enum import IntEnum

from jigsaw_core.area import diagonal
from jigsaw_core.calibration import Calibration
from jigsaw_core.devices import Devices
from jigsaw_core.machine import Machine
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

    def __init__(self, machine: Machine, calibration: Calibration, devices: Devices) -> None:
        self.head = Head(machine, devices, calibration.backlash)
        self._machine, self._calibration = machine, calibration
        self._gripper, self._clock = devices.gripper, devices.clock
        self._felt_z = 0.0

    def reaches(self, point: complex) -> bool:
        return self.head.reaches(point - self._calibration.cup_offset(0.0))

    def press(self, point: complex, angle: float = 0.0, hop: bool = False) -> Touch:
        self._lower(point, angle, hop)
        return self._feel()

    def push_into_strips(self, point: complex, angle: float) -> Touch:
        """Set the held corner piece down clear of the strips, and slide it until they square it up."""
        strips = self._machine.strips
        assert strips
        clear = STRIP_PUSH * strips.accuracy * diagonal(point - strips.point)
        touch = self.press(point + clear, angle)
        if touch is Touch.ONE_PIECE:
            self.head.slide(self.head.xy - 2 * clear)
        return touch

    def pick(self, point: complex) -> Touch:
        """Take hold of the top piece at `point`. Return what was there, or NOTHING if the cup is empty."""
        self._lower(point, 0.0, hop=False)
        self._gripper.set_vacuum(True)
        deadline = self._clock.now() + self._machine.speeds.vacuum_dwell
        touch = self._feel()
        if touch is not Touch.NOTHING and self._wait_for_seal(deadline):
            return touch
        self.release()
        return Touch.NOTHING

    def release(self) -> None:
        self._gripper.set_vacuum(False)

    def shake_off(self) -> None:
        """Release with a pulse of vacuum first, which frees a piece that clings to the cup."""
        self._gripper.set_vacuum(True)
        self._clock.sleep(self._machine.speeds.vacuum_dwell)
        self.release()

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
