"""The motors, vacuum valve and switches that an emulated G-code board is wired to."""

import math
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from jigsaw_core.device_settings import NONE, GcodeSettings
from jigsaw_core.geometry import Floats
from jigsaw_sim.emulators.port import Board
from jigsaw_sim.mock.table import MockTable

X, Y, Z, TURN = range(4)
HOMING_SLOWNESS = 3  # times the time of a rapid move
LISTEN_SECONDS = 0.005
SLACK = 1e-3  # mm

_POWER_OR_FIRST_PIN = re.compile(r"(?<=[0-9])(?:[SO][1-9][0-9]*|P0(?![0-9]))")


class GcodeBoard(Board):
    """Positions are machine coordinates: X, Y, Z and the turning axis."""

    def __init__(self, path: Path, table: MockTable, settings: GcodeSettings) -> None:
        super().__init__(path, table)
        self.cup_pushed = False  # by a finger
        self.wiring = settings
        self._origin = np.array([*settings.origin, 0.0])
        travel = table.machine.travel
        self._low, self._high = self._origin + np.transpose([travel.x, travel.y, travel.z, (0, 0)])
        xy, z = table.position()
        self._true = self._origin + np.array([xy.real, xy.imag, z, 0.0])
        self._position: Floats = np.zeros(4)  # as the board believes
        self._switched_on: set[str] = set()

    def _within_limits(self, target: Floats) -> bool:
        return bool(np.all((self._low - SLACK <= target)[:TURN] & (target <= self._high + SLACK)[:TURN]))

    def _jump(self, target: Floats) -> None:
        self._true = self._true + target - self._position
        self._position = target.copy()
        x, y, z, turn = (self._true - self._origin).round(6).tolist()
        self.table.start_turn(math.radians(turn / self.wiring.turn_units_per_degree))
        self.table.move(complex(x, y), z)
        self.table.finish_turn()

    def _glide(self, target: Floats, interrupted: Callable[[float], bool], homing: bool) -> bool:
        """Move, in real time if the mock has a speed, and say whether nothing interrupted it."""
        start = self._position
        x, y, z, _ = (target - start).tolist()
        seconds = self.table.machine.speeds.move_seconds(complex(x, y), z) * (
            HOMING_SLOWNESS if homing else 1
        )
        with self.table.clock.interruptible(seconds, interrupted) as share:
            self._jump(target if share == 1 else start + (target - start) * share)
        return share == 1

    def _towards(self, switches: Floats, axes: tuple[int, ...]) -> Floats:
        """Return the position at which these axes would meet their homing switches."""
        return self._position + (switches - self._true) * np.isin(range(4), axes)

    def _zero(self, switches: Floats, axes: tuple[int, ...]) -> None:
        self._position = np.where(np.isin(range(4), axes), switches, self._position)

    def _switch_height(self) -> float:
        """Return the Z below which the cup's switch is closed."""
        above = self._true[Z] - self._origin[Z] - self.table.surface_height()
        return float(self._position[Z] - above - self.wiring.probe_trip)

    def _inputs(self) -> dict[str, bool]:
        senses: dict[str, Callable[[], bool]] = {
            self.wiring.seat_switch: lambda: (
                self.cup_pushed or bool(self._position[Z] < self._switch_height())
            ),
            self.wiring.vacuum_switch: self.table.sealed,
        }
        return {
            name.removeprefix("not "): sense() != name.startswith("not ")
            for name, sense in senses.items()
            if name != NONE
        }

    def _gauge_reading(self, line: str) -> str | None:
        """Return what the pressure sensor prints, if this is the last line of its query."""
        gauge = self.wiring.vacuum_gauge
        if gauge is None or _canonical(line) != _canonical(gauge.query[-1]):
            return None
        return f"{gauge.label}{sum(gauge.sealed) / 2 if self.table.sealed() else max(gauge.sealed) + 10:g}"

    def _is_wired(self, line: str) -> bool:
        on, off = self.wiring.vacuum_codes
        query = self.wiring.vacuum_gauge.query if self.wiring.vacuum_gauge else ()
        return _canonical(line) in map(_canonical, (*on, *off, *query))

    def _set_output(self, line: str) -> None:
        """The cup sucks once every one of its outputs is on. A code for another output does nothing."""
        on, off = (
            {_canonical(code) for code in codes if not code.upper().startswith("G4")}
            for codes in self.wiring.vacuum_codes
        )
        if _canonical(line) in on:
            self._switched_on.add(_canonical(line))
            self.table.set_vacuum(self._switched_on == on)
        elif _canonical(line) in off:
            self._cut_outputs()

    def _cut_outputs(self) -> None:
        self._switched_on.clear()
        self.table.set_vacuum(False)


def _canonical(line: str) -> str:
    return _POWER_OR_FIRST_PIN.sub("", line.upper().replace(" ", ""))
