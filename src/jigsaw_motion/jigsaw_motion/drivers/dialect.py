"""What the G-code driver needs from a firmware. Positions are in machine coordinates."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from jigsaw_motion.drivers.serial_line import SerialLine

Point = tuple[float, float, float]


@dataclass(frozen=True)
class AxisLimits:
    least: float
    greatest: float
    speed: float  # mm/s
    acceleration: float  # mm/s²


@dataclass(frozen=True)
class Description:
    """What a board tells of its machine. Settings are those of the driver's section of a machine file."""

    axes: Sequence[AxisLimits]  # X, Y and Z
    outputs: dict[str, dict[str, object]]  # the settings for each output that could switch the vacuum
    settings: dict[str, object]
    turn_degrees_per_second: float | None = None


class Dialect(ABC):
    """Every call but `halt` and `live_position` returns when the board has done it, or raises."""

    line: SerialLine
    top = math.inf  # the greatest Z, once homed
    halts_whole_queue = True  # so that no move can run after a stop has cut the one before it short
    inverting_advice = "put `not` before its name in seat_switch"

    @property
    @abstractmethod
    def firmware(self) -> str: ...

    @abstractmethod
    def connect(self) -> None:
        """Bring the board to rest and in step, and read its settings."""

    @abstractmethod
    def setup_problem(self, thorough: bool) -> str | None:
        """Name a setting with which the board would move wrongly or, if `thorough`, unreliably."""

    @abstractmethod
    def describe(self) -> Description:
        """Only the axes' limits need the board to have been homed."""

    @abstractmethod
    def halt(self) -> None:
        """Interrupt any motion, from any thread and without waiting."""

    @abstractmethod
    def home(self) -> None:
        """Lift the head, home every axis that can be, and leave the head clear of the table."""

    @abstractmethod
    def move(self, target: dict[str, float], turn: float | None, rise_to: float | None = None) -> None:
        """Move some of X, Y and Z, and the turning axis with them.

        A rise to the Z `rise_to` is queued just ahead of it, so that the board runs from one into the other.
        """

    @abstractmethod
    def position(self) -> dict[str, float]: ...

    @abstractmethod
    def live_position(self) -> Point: ...

    @abstractmethod
    def run(self, codes: Sequence[str]) -> list[str]:
        """Send lines from the machine file, and return what the board printed."""

    def switch_outputs(self, codes: Sequence[str]) -> None:
        self.run(codes)

    @abstractmethod
    def closed_inputs(self) -> set[str]: ...

    @abstractmethod
    def is_closed(self, name: str) -> bool: ...

    def has_probing(self, switch: str) -> bool:
        """Say whether `probe_upward` can watch that switch."""
        return False

    def probe_upward(self, reach: float) -> float | None:
        """Rise until the probe opens, and return the Z at which it did, if it did."""
        raise NotImplementedError


def axis_words(target: dict[str, float]) -> str:
    return " ".join(f"{axis}{value:.{3 if axis in 'XYZ' else 4}f}" for axis, value in target.items())
