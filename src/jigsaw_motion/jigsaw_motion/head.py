"""The only way to move a machine: homed first, within its limits, and lifted before it travels."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from jigsaw_core.devices import Devices
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.machine import Machine

MAX_HOP = 5.0  # mm


class Head:
    """The gantry and its cup. `xy` is where the turning axis truly is, given the machine's backlash."""

    def __init__(self, machine: Machine, devices: Devices, backlash: complex = 0j) -> None:
        self._limits, self._heights = machine.travel, machine.heights
        self._gantry, self._gripper = devices.gantry, devices.gripper
        self._backlash = backlash
        self._commanded = 0j
        self.homed = False
        self.xy, self.z, self.angle = 0j, 0.0, 0.0

    def home(self) -> None:
        self.homed = False
        self._gantry.home()
        self._gripper.home()
        self.angle = 0.0
        self.assume_homed()

    def assume_homed(self) -> None:
        """Adopt the position of a controller that has been homed since it was switched on."""
        self._commanded, self.z = self._gantry.position()
        self.xy, self.homed = self._commanded, True

    def reaches(self, xy: complex) -> bool:
        return self._limits.contains(xy)

    def travel(self, xy: complex, z: float | None = None, angle: float | None = None) -> None:
        """Cross the table clear of the pieces, turning on the way, and end at `z` or still lifted."""
        self._cross(xy, max(self.z, self._heights.travel) if z is None else z, angle, self._heights.travel)

    def hop(self, xy: complex, z: float, angle: float | None = None) -> None:
        """Shift a little with only a small lift, between tries at seating a piece."""
        if abs(xy - self.xy) > MAX_HOP:
            raise MachineFault(Fault.UNSAFE_MOVE, f"a hop may be {MAX_HOP:g} mm at most; lift and travel")
        self._cross(xy, z, angle, self._heights.hop)

    def move_z(self, z: float) -> None:
        self._check(self.xy, z)
        self._move(self.xy, z)

    def lift(self) -> None:
        self.move_z(max(self.z, self._heights.travel))

    def _cross(self, xy: complex, z: float, angle: float | None, clearance: float) -> None:
        self._check(xy, z)
        self._move(self.xy, max(self.z, clearance))
        if angle is None or angle == self.angle:
            self._move(xy, max(z, clearance))
        else:
            with self._unhomed_by_faults():
                self._gripper.start_turn(angle)
                self._move(xy, max(z, clearance))
                self._gripper.finish_turn()
            self.angle = angle
        self._move(xy, z)

    def _check(self, xy: complex, z: float) -> None:
        if not self.homed:
            raise MachineFault(Fault.NOT_HOMED, "the machine must be homed before it moves")
        limits = self._limits
        for axis, value, (low, high) in (
            ("x", xy.real, limits.x),
            ("y", xy.imag, limits.y),
            ("z", z, limits.z),
        ):
            if not low <= value <= high:
                raise MachineFault(
                    Fault.OUT_OF_RANGE,
                    f"{axis} = {value:.2f} mm is outside the travel of {low:g} to {high:g}",
                )

    def _move(self, xy: complex, z: float) -> None:
        if (xy, z) == (self.xy, self.z):
            return
        command = self._limits.clamp(
            complex(
                _past_slack(xy.real, self.xy.real, self._commanded.real, self._backlash.real),
                _past_slack(xy.imag, self.xy.imag, self._commanded.imag, self._backlash.imag),
            )
        )
        with self._unhomed_by_faults():
            self._gantry.move_to(command, z)
        self._commanded, self.xy, self.z = command, xy, z

    @contextmanager
    def _unhomed_by_faults(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.homed = False
            raise


def _past_slack(target: float, now: float, commanded: float, backlash: float) -> float:
    """Return the command that brings one axis truly to `target`."""
    return commanded if target == now else target + math.copysign(backlash / 2, target - now)
