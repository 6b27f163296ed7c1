"""The mock table behind the device protocols, with a controller that can fail."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from jigsaw_core.devices import Devices, Position
from jigsaw_core.errors import Fault, MachineFault
from jigsaw_core.move_estimate import MoveEstimate
from jigsaw_core.stop import StopLatch
from jigsaw_sim.mock.table import MockTable

_STRIKES_WITHIN = 5  # moves after the pick or photo at which it is drawn
_FETCH_SHARE = 0.2  # of a photo's time, assumed, for copying it from a phone and deleting it there


@dataclass(frozen=True)
class _Outage:
    code: Fault
    message: str
    seconds: tuple[float, float]


_OUTAGES = {
    "dropout": _Outage(Fault.DISCONNECTED, "the mock's serial link has dropped", (1, 3)),
    "reset": _Outage(Fault.CONTROLLER_RESET, "the mock's controller has reset", (0, 0)),
    "soft_stop": _Outage(Fault.SOFT_STOP, "the mock's soft stop is pressed", (2, 10)),
    "emergency_stop": _Outage(Fault.EMERGENCY_STOP, "the mock's emergency stop is pressed", (5, 20)),
}


def mock_devices(table: MockTable, stop: StopLatch | None = None) -> Devices:
    controller = _Controller(table, stop := stop or StopLatch())
    return Devices(controller, _Gripper(table, controller), table.clock, stop, _Camera(table, controller))


class _Controller:
    """The gantry, whose outages also silence the gripper."""

    def __init__(self, table: MockTable, stop: StopLatch) -> None:
        self._table, self._rng, self._stop = table, table.chance.rng, stop
        self._stops_when_homed: int | None = None
        self._moving = MoveEstimate.at_rest(table.position())
        self._coming: list[_Outage] = []
        self._outage, self._outage_end = _OUTAGES["reset"], 0.0

    def home(self) -> None:
        self.check_running()
        travel, stops = self._table.machine.travel, self._stop.count
        with self._under_way((travel.low, travel.z[1]), self._table.homing_seconds()) as share:
            self._table.home(share)
        self._stops_when_homed = stops

    def move_to(self, xy: complex, z: float) -> None:
        self.check_running()
        if self._stops_when_homed != self._stop.count:
            raise MachineFault(Fault.NOT_HOMED, "the mock gantry must be homed before it moves")
        start, start_z = self._table.position()
        outage = self._coming.pop(0) if self._coming and self._rng.integers(_STRIKES_WITHIN) == 0 else None
        if outage:
            share = self._rng.random()
            xy, z = start + (xy - start) * share, start_z + (z - start_z) * share
        with self._under_way(
            (xy, z), self._table.machine.speeds.move_seconds(xy - start, z - start_z)
        ) as share:
            self._table.move(*((xy, z) if share == 1 else self._moving.now()))
        if outage:
            self._begin(outage)
        if self._table.position() != (xy, z):
            raise MachineFault(Fault.OUT_OF_RANGE, "the mock gantry has run into the end of its travel")

    def position(self) -> Position:
        self.check_running()
        return self._table.position()

    def live_position(self) -> Position:
        return self._moving.now()

    def draw_outages(self) -> None:
        self._coming += [outage for name, outage in _OUTAGES.items() if self._table.chance.strikes(name)]

    def check_running(self) -> None:
        if self._table.clock.now() < self._outage_end:
            self._stop.engage(MachineFault(self._outage.code, self._outage.message))
        self._stop.check()

    @contextmanager
    def _under_way(self, end: Position, seconds: float) -> Iterator[float]:
        clock = self._table.clock
        self._moving = MoveEstimate(self._table.position(), end, clock.real_seconds(seconds))
        with clock.interruptible(seconds, self._stop.wait) as share:
            yield share
        self._moving = MoveEstimate.at_rest(self._table.position())
        self._stop.check()

    def _begin(self, outage: _Outage) -> None:
        if outage.code is Fault.CONTROLLER_RESET:
            self._table.set_vacuum(False)
        self._outage, self._outage_end = outage, self._table.clock.now() + self._rng.uniform(*outage.seconds)
        self._stop.engage(MachineFault(outage.code, outage.message))
        self._stop.check()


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
        self.controller.check_running()
        if on:
            self.controller.draw_outages()
        self.table.set_vacuum(on)

    def cup_lift(self) -> float:
        self.controller.check_running()
        return self.table.cup_lift()

    def holding(self) -> bool | None:
        self.controller.check_running()
        return self.table.sealed() if self.table.machine.mock.vacuum_sensor else None


@dataclass(frozen=True)
class _Camera:
    table: MockTable
    controller: _Controller

    def capture(self) -> bytes:
        return self._shoot(1.0)

    def expose(self) -> Callable[[], bytes]:
        clock, data = self.table.clock, self._shoot(1 - _FETCH_SHARE)
        fetched_at = clock.now() + _FETCH_SHARE * self.table.machine.mock.photo_seconds

        def fetch() -> bytes:
            clock.sleep(fetched_at - clock.now())
            return data

        return fetch

    def _shoot(self, share: float) -> bytes:
        self.controller.draw_outages()
        if self.table.chance.strikes("lost_photo"):
            self.table.clock.sleep(self.table.machine.mock.photo_seconds)
            raise MachineFault(Fault.CAMERA, "the mock camera lost a photo")
        return self.table.photograph(share)
