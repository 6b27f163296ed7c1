"""The one place that refuses unsafe moves: before homing, beyond the travel, or sideways while low."""

from jigsaw_core.devices import Gantry
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.machine import Machine

MAX_HOP = 5.0  # mm sideways at hop height, to seat a piece


class GuardedGantry:
    """A `Gantry` that passes on safe moves only. After any failed move it must be homed again."""

    def __init__(self, machine: Machine, gantry: Gantry) -> None:
        self._machine = machine
        self._gantry = gantry
        self._position: tuple[complex, float] | None = None

    @property
    def homed(self) -> bool:
        return self._position is not None

    def home(self) -> None:
        self._position = None
        self._gantry.home()
        self._position = self._gantry.position()

    def position(self) -> tuple[complex, float]:
        if self._position is None:
            raise MachineFault(Fault.NOT_HOMED, "the machine must be homed before it moves")
        return self._position

    def move_to(self, xy: complex, z: float) -> None:
        start_xy, start_z = self.position()
        self.check_reach(xy, z)
        clearance = self._clearance(start_xy, xy)
        if xy != start_xy and min(z, start_z) < clearance:
            raise MachineFault(
                Fault.UNSAFE_MOVE, f"lift the head to z = {clearance:g} mm to move it sideways"
            )
        self._position = None
        self._gantry.move_to(xy, z)
        self._position = xy, z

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
        """Return the lowest z for a sideways move. Only the strips' corner takes a piece that is slid in."""
        machine = self._machine
        if abs(end - start) > MAX_HOP:
            return machine.heights.travel
        if machine.strips and abs(end - machine.strips.point) < machine.piece_size:
            return machine.travel.z[0]
        return machine.heights.hop
