"""The one place that refuses unsafe moves: stopped, unhomed, out of range, or sideways while low."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Protocol, runtime_checkable

from jigsaw_core.devices import Gantry, Position
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.machine import Machine
from jigsaw_core.stop import StopLatch

MAX_HOP = 5.0  # mm sideways at hop height, to seat a piece
MAX_SLIDE = 1.0  # mm sideways while pressing, likewise
SAME_PLACE = 1e-6  # mm; what a position may change by on its way through metres and back


def check_turn(angle: float) -> None:
    if not abs(angle) <= math.tau:
        raise MachineFault(Fault.OUT_OF_RANGE, f"a yaw of {angle:g} rad is more than a whole turn")


@runtime_checkable
class BlendingGantry(Protocol):
    """A `Gantry` whose controller plans ahead."""

    def can_blend(self, clearance: float) -> bool: ...

    def rise_and_move_to(self, clearance: float, xy: complex, z: float) -> None:
        """Rise straight to the z `clearance`, and run on into the move. A turn starts after the rise."""


class GuardedGantry:
    """A `Gantry` that passes on safe moves only. After a stop or a failed move it must be homed again."""

    def __init__(self, machine: Machine, gantry: Gantry, stop: StopLatch) -> None:
        self._machine, self._gantry, self._stop = machine, gantry, stop
        self._blending = gantry if isinstance(gantry, BlendingGantry) else None
        self._position: Position | None = None
        self._stops = stop.count  # when the position was learnt

    @property
    def homed(self) -> bool:
        return self._position is not None and self._stops == self._stop.count

    def home(self) -> None:
        self._stop.check()
        self._position = None
        self._gantry.home()
        self.refresh()

    def refresh(self) -> None:
        """Ask the gantry where it is, as when somebody else may have moved it."""
        self._position, self._stops = None, self._stop.count
        self._position = self._gantry.position()

    def position(self) -> Position:
        self._stop.check()
        if not (self._position and self.homed):
            raise MachineFault(Fault.NOT_HOMED, "the machine must be homed before it moves")
        return self._position

    def live_position(self) -> Position:
        return self._gantry.live_position()

    def move_to(self, xy: complex, z: float) -> None:
        self.check_path([(xy, z)])
        self._position = None
        self._gantry.move_to(xy, z)
        self._position = xy, z

    def can_blend(self, clearance: float) -> bool:
        return self._blending is not None and self._blending.can_blend(clearance)

    def rise_and_move_to(self, clearance: float, xy: complex, z: float) -> None:
        assert self._blending
        self.check_path([(self.position()[0], clearance), (xy, z)])
        self._position = None
        self._blending.rise_and_move_to(clearance, xy, z)
        self._position = xy, z

    def check_path(self, waypoints: Sequence[Position]) -> None:
        for (start_xy, start_z), (xy, z) in pairwise([self.position(), *waypoints]):
            self.check_reach(xy, z)
            clearance = self._clearance(start_xy, xy)
            if abs(xy - start_xy) > SAME_PLACE and min(z, start_z) < clearance:
                raise MachineFault(
                    Fault.UNSAFE_MOVE, f"lift the head to z = {clearance:g} mm to move it sideways"
                )

    def check_reach(self, xy: complex, z: float) -> None:
        travel = self._machine.travel
        limits = travel.x, travel.y, travel.z
        for axis, value, (low, high) in zip("xyz", (xy.real, xy.imag, z), limits, strict=True):
            if not low <= value <= high:
                raise MachineFault(
                    Fault.OUT_OF_RANGE,
                    f"{axis} = {value:.2f} mm is outside the travel of {low:g} to {high:g}",
                )

    def _clearance(self, start: complex, end: complex) -> float:
        """Return the lowest z for a sideways move. A piece may be slid only into its seat or the strips."""
        machine = self._machine
        if abs(end - start) > MAX_HOP:
            return machine.heights.travel
        if machine.strips and abs(end - machine.strips.point) < machine.piece_size:
            return machine.travel.z[0]
        if abs(end - start) <= MAX_SLIDE and machine.assembly.contains(end):
            return machine.travel.z[0]
        return machine.heights.hop
