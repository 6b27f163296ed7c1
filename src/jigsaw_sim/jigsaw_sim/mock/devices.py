"""The mock table behind the device protocols, with a controller that can fail."""

from dataclasses import dataclass

from jigsaw_core.devices import Devices
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_sim.mock.table import MockTable

_STRIKES_WITHIN = 5  # moves after the pick or photo at which it is drawn


@dataclass(frozen=True)
class _Outage:
    code: Fault
    message: str
    seconds: tuple[float, float]
    loses_position: bool


_OUTAGES = {
    "dropout": _Outage(Fault.DISCONNECTED, "the mock's serial link has dropped", (1, 3), False),
    "reset": _Outage(Fault.CONTROLLER_RESET, "the mock's controller has reset", (0, 0), True),
    "soft_stop": _Outage(Fault.SOFT_STOP, "the mock's soft stop is pressed", (2, 10), False),
    "emergency_stop": _Outage(Fault.EMERGENCY_STOP, "the mock's emergency stop is pressed", (5, 20), True),
}


def mock_devices(table: MockTable) -> Devices:
    controller = _Controller(table)
    return Devices(_Camera(table, controller), controller, _Gripper(table, controller), table.clock)


class _Controller:
    """The gantry, whose outages also silence the gripper."""

    def __init__(self, table: MockTable) -> None:
        self._table, self._rng = table, table.chance.rng
        self._homed = False
        self._coming: list[_Outage] = []
        self._outage, self._outage_end = _OUTAGES["reset"], 0.0

    def home(self) -> None:
        self.check_running()
        self._table.home()
        self._homed = True

    def move_to(self, xy: complex, z: float) -> None:
        self.check_running()
        if not self._homed:
            raise MachineFault(Fault.NOT_HOMED, "the mock gantry must be homed before it moves")
        if self._coming and self._rng.integers(_STRIKES_WITHIN) == 0:
            self._fail_on_the_way(xy, z, self._coming.pop(0))
        self._table.move(xy, z)
        if self._table.position() != (xy, z):
            raise MachineFault(Fault.OUT_OF_RANGE, "the mock gantry has run into the end of its travel")

    def position(self) -> tuple[complex, float]:
        self.check_link()
        return self._table.position()

    def draw_outages(self) -> None:
        self._coming += [outage for name, outage in _OUTAGES.items() if self._table.chance.strikes(name)]

    def check_running(self) -> None:
        if self._table.clock.now() < self._outage_end:
            raise MachineFault(self._outage.code, self._outage.message)

    def check_link(self) -> None:
        if self._outage.code is Fault.DISCONNECTED:
            self.check_running()

    def _fail_on_the_way(self, xy: complex, z: float, outage: _Outage) -> None:
        (start, start_z), share = self._table.position(), self._rng.random()
        self._table.move(start + (xy - start) * share, start_z + (z - start_z) * share)
        if outage.code is Fault.CONTROLLER_RESET:
            self._table.set_vacuum(False)
        self._homed &= not outage.loses_position
        self._outage, self._outage_end = outage, self._table.clock.now() + self._rng.uniform(*outage.seconds)
        raise MachineFault(outage.code, outage.message)


@dataclass(frozen=True)
class _Gripper:
    table: MockTable
    controller: _Controller

    def home(self) -> None:
        self.start_turn(0.0)
        self.finish_turn()

    def start_turn(self, angle: float) -> None:
        self.controller.check_running()
        self.table.start_turn(angle)

    def finish_turn(self) -> None:
        self.controller.check_running()
        self.table.finish_turn()

    def set_vacuum(self, on: bool) -> None:
        self.controller.check_link()
        if on:
            self.controller.draw_outages()
        self.table.set_vacuum(on)

    def cup_lift(self) -> float:
        self.controller.check_link()
        return self.table.cup_lift()

    def holding(self) -> bool | None:
        self.controller.check_link()
        return self.table.sealed() if self.table.machine.mock.vacuum_sensor else None


@dataclass(frozen=True)
class _Camera:
    table: MockTable
    controller: _Controller

    def capture(self) -> bytes:
        self.controller.draw_outages()
        if self.table.chance.strikes("lost_photo"):
            self.table.clock.sleep(self.table.machine.mock.photo_seconds)
            raise MachineFault(Fault.CAMERA, "the mock camera lost a photo")
        return self.table.photograph()
