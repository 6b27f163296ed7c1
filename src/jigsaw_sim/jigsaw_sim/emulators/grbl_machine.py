"""The motors, vacuum valve and cup switch that an emulated GRBL board is wired to."""

import math

import numpy as np

from jigsaw_core.device_settings import GrblSettings
from jigsaw_core.geometry import Floats
from jigsaw_core.machine import Travel
from jigsaw_sim.mock.table import MockTable

X, Y, Z, TURN = range(4)


class GrblMachine:
    """Positions are machine coordinates: X, Y, Z and the turning axis."""

    def __init__(self, table: MockTable, travel: Travel, settings: GrblSettings) -> None:
        self._table = table
        self._settings = settings
        self._origin = np.array([*settings.origin, 0.0])
        self._low, self._home = self._origin + np.transpose([travel.x, travel.y, travel.z, (0, 0)])
        xy, z = table.position()
        self._true = self._origin + np.array([xy.real, xy.imag, z, 0.0])
        self.position: Floats = np.zeros(4)  # as the board believes

    def within_soft_limits(self, target: Floats) -> bool:
        slack = 1e-3
        return bool(np.all((self._low - slack <= target)[:TURN] & (target <= self._home + slack)[:TURN]))

    def move(self, target: Floats) -> None:
        self._true = self._true + target - self.position
        self.position = target
        x, y, z, turn = (self._true - self._origin).round(6).tolist()
        self._table.start_turn(math.radians(turn / self._settings.turn_units_per_degree))
        self._table.move(complex(x, y), z)
        self._table.finish_turn()

    def seconds_to(self, target: Floats) -> float:
        x, y, z, _ = (target - self.position).tolist()
        return self._table.machine.speeds.move_seconds(complex(x, y), z)

    def switches(self, axes: tuple[int, ...]) -> Floats:
        """Return the position at which these axes would meet their homing switches."""
        return self.position + (self._home - self._true) * np.isin(range(4), axes)

    def zero(self, axes: tuple[int, ...]) -> None:
        self.position = np.where(np.isin(range(4), axes), self._home, self.position)

    def switch_height(self) -> float:
        """Return the Z below which the cup's switch is closed."""
        above = self._true[Z] - self._origin[Z] - self._table.surface_height()
        return float(self.position[Z] - above - self._settings.probe_trip)

    def switch_closed(self) -> bool:
        return bool(self.position[Z] < self.switch_height())

    def set_output(self, code: int, pin: float | None = None) -> None:
        """Act on an M code. One for an output that the valve is not wired to does nothing."""
        if self._settings.vacuum == "digital":
            if code >= 62 and pin == self._settings.vacuum_pin:
                self._table.set_vacuum(code in (62, 64))
        elif code in (9, 8 if self._settings.vacuum == "flood" else 7):
            self._table.set_vacuum(code != 9)
