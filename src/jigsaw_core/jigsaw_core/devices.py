"""What a job needs from a machine. Every call returns when done, or raises `MachineFault`.

The gantry and gripper obey a `StopLatch`, and engage it on any fault of their own.

Lengths are millimetres. x and y are where the gripper's turning axis is meant to be; z is the height of
the free-hanging cup above the table's nominal surface, so a negative z presses the spring on bare table.
"""

import time
from dataclasses import dataclass
from typing import Protocol

from jigsaw_core.stop import StopLatch

Position = tuple[complex, float]  # x + iy, and z


@dataclass(frozen=True)
class Photo:
    """An encoded image, and where the gantry stood if that is known."""

    name: str
    data: bytes
    position: complex | None = None


class Camera(Protocol):
    def capture(self) -> bytes:
        """Return an encoded image whose exposure began after this call did."""


class Gantry(Protocol):
    def home(self) -> None:
        """Lift the head, then find the origin. The head ends clear of the pieces."""

    def move_to(self, xy: complex, z: float) -> None:
        """Move all axes at once. The path between the ends need not be straight."""

    def position(self) -> Position: ...

    def live_position(self) -> Position:
        """Return the latest report or estimate at once, from any thread, even during a move."""


class Gripper(Protocol):
    def home(self) -> None:
        """Find the turning axis's zero."""

    def start_turn(self, angle: float) -> None:
        """Begin turning to an absolute anticlockwise angle, so that a gantry move can overlap it."""

    def finish_turn(self) -> None:
        """Wait until the cup is at the angle last asked for."""

    def set_vacuum(self, on: bool) -> None: ...

    def cup_lift(self) -> float:
        """Measure how far the sprung cup is pushed up; 0 when it hangs free."""

    def holding(self) -> bool | None:
        """Say whether the vacuum has sealed on something, or None on a machine with no such sensor."""


class Clock(Protocol):
    def now(self) -> float: ...

    def sleep(self, seconds: float) -> None: ...


class WallClock:
    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


@dataclass(frozen=True)
class Axes:
    """A machine's moving parts, with their clock and stop latch."""

    gantry: Gantry
    gripper: Gripper
    clock: Clock
    stop: StopLatch


@dataclass(frozen=True)
class Devices(Axes):
    camera: Camera
