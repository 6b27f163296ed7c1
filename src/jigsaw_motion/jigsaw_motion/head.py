"""Moving the cup: lift, cross while turning, and lower, with backlash taken up."""

import math

from jigsaw_core.devices import Axes
from jigsaw_core.machine import Machine
from jigsaw_motion.guard import SAME_PLACE, GuardedGantry, check_turn


class Head:
    """The gantry and its cup. `xy` is where the turning axis truly is, given the machine's backlash."""

    def __init__(self, machine: Machine, axes: Axes, backlash: complex = 0j) -> None:
        self._travel, self._heights = machine.travel, machine.heights
        self._gantry = GuardedGantry(machine, axes.gantry, axes.stop)
        self._parking_height = machine.parking_height
        self._gripper = axes.gripper
        self._backlash = backlash
        self.xy, self.z, self.angle = 0j, 0.0, 0.0

    @property
    def homed(self) -> bool:
        return self._gantry.homed

    def home(self) -> None:
        self._gantry.home()
        self.xy, self.z = self._gantry.position()
        self._gripper.home()
        self.angle = 0.0

    def catch_up(self, angle: float) -> None:
        """Take account of moves that others have made. A NaN `angle` is unknown, so the next move sets it."""
        commanded = self._gantry.position() if self._gantry.homed else None
        self._gantry.refresh()
        xy, self.z = self._gantry.position()
        if commanded is None or abs(commanded[0] - xy) > SAME_PLACE:
            self.xy = xy
        self.angle = angle

    def reaches(self, xy: complex) -> bool:
        return self._travel.contains(xy)

    def travel(self, xy: complex, z: float | None = None, angle: float | None = None) -> None:
        """Cross the table clear of the pieces, turning on the way, and end at `z` or still lifted."""
        self._cross(xy, max(self.z, self._heights.travel) if z is None else z, angle, self._heights.travel)

    def hop(self, xy: complex, z: float, angle: float | None = None, above: float = 0.0) -> None:
        """Shift a little between tries at seating a piece, lifting only to hop height or to `above`."""
        self._cross(xy, z, angle, max(self._heights.hop, above))

    def slide(self, xy: complex, angle: float | None = None) -> None:
        self._gantry.check_path([(xy, self.z)])
        check_turn(angle or 0.0)
        self._move_and_turn(xy, self.z, angle)

    def move_z(self, z: float) -> None:
        self._move(self.xy, z)

    def lift(self) -> None:
        self.move_z(max(self.z, self._heights.travel))

    def park(self) -> None:
        """Leave the head where it is safe to switch the machine off."""
        self.move_z(self._parking_height(self.z))

    def _cross(self, xy: complex, z: float, angle: float | None, clearance: float) -> None:
        self._gantry.check_reach(xy, z)
        check_turn(angle or 0.0)
        if self.z < clearance and abs(xy - self.xy) > SAME_PLACE and self._gantry.can_blend(clearance):
            self._move_and_turn(xy, max(z, clearance), angle, clearance)
        else:
            self.move_z(max(self.z, clearance))
            self._move_and_turn(xy, max(z, clearance), angle)
        self.move_z(z)  # never blended, so that the controller has first confirmed where the head is

    def _move_and_turn(
        self, xy: complex, z: float, angle: float | None, rise_to: float | None = None
    ) -> None:
        if angle is None or angle == self.angle:
            self._move(xy, z, rise_to)
        else:
            self._gripper.start_turn(angle)
            self._move(xy, z, rise_to)
            self._gripper.finish_turn()
            self.angle = angle

    def _move(self, xy: complex, z: float, rise_to: float | None = None) -> None:
        commanded, _ = self._gantry.position()
        xy = self.xy if abs(xy - self.xy) <= SAME_PLACE else xy
        if (xy, z) == (self.xy, self.z):
            return
        if xy != self.xy:
            x = _past_slack(xy.real, self.xy.real, commanded.real, self._backlash.real)
            y = _past_slack(xy.imag, self.xy.imag, commanded.imag, self._backlash.imag)
            commanded = self._travel.clamp(complex(x, y))
        if rise_to is None:
            self._gantry.move_to(commanded, z)
        else:
            self._gantry.rise_and_move_to(rise_to, commanded, z)
        self.xy, self.z = xy, z


def _past_slack(target: float, now: float, commanded: float, backlash: float) -> float:
    """Return the command that brings one axis truly to `target`."""
    return commanded if target == now else target + math.copysign(backlash / 2, target - now)
